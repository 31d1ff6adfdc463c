"""Moves of the alphas. Alternating them is Yu and Meng's (2011) interweaving.

`Gibbs` holds the weights still, and mixes well where the data determine them. `stretch` carries
them along, and mixes well where the prior does. `carry` moves each direction as far as the prior
governs it, which needs a likelihood that stays near one Gaussian.
"""

import numpy as np
from scipy.linalg import blas
from scipy.special import gammaln

from bayesmdn._core.types import Array
from bayesmdn.mcmc.mass import factorise
from bayesmdn.mcmc.posterior import Point, Posterior
from bayesmdn.mcmc.state import Tuning
from bayesmdn.model import Problem
from bayesmdn.priors import LogNormal


class Gibbs:
    """Draws each alpha given the weights, from a gamma distribution with a Metropolis test.

    The proposal has the conditional's slope and about its curvature. Under a gamma hyperprior,
    for a class that overlaps no other, it is the conditional itself.
    """

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.groups = [(g, posterior.spectra[g]) for g in _disjoint_groups(posterior.spectra > 0)]

    def __call__(self, u: Array, log_alpha: Array, rng: np.random.Generator) -> Array:
        for group, spectra in self.groups:
            sizes, trial = spectra @ (u * u) / 2, log_alpha.copy()
            height, shape, rate = self._conditional(log_alpha, group, spectra, sizes)
            # This form of a gamma draw cannot underflow at a small shape.
            trial[group] = np.log(rng.gamma(shape + 1) / rate) - rng.exponential(1 / shape)
            new_height, *back = self._conditional(trial, group, spectra, sizes)
            gain = new_height - height + _log_gamma(log_alpha[group], *back)
            gain -= _log_gamma(trial[group], shape, rate)
            refused = group[~(gain > -rng.exponential(size=len(group)))]
            trial[refused] = log_alpha[refused]
            log_alpha = trial
        return log_alpha

    def _conditional(
        self, log_alpha: Array, group: Array, spectra: Array, sizes: Array
    ) -> tuple[Array, Array, Array]:
        """Each class's log density, and the shape and rate of its proposal."""
        hyperprior = self.posterior.problem.prior.proper_hyperprior()
        own, precision = log_alpha[group], self.posterior.precision(log_alpha)
        alpha, (up, down) = np.exp(own), hyperprior.gradient_parts(own)
        second_derivative = hyperprior.sigma**-2 if isinstance(hyperprior, LogNormal) else 0.0
        height = (spectra > 0) @ np.log(precision) / 2 - alpha * sizes + hyperprior.log_density(own)
        shape = alpha * (spectra @ (0.5 / precision)) + up + second_derivative
        return height, shape, sizes + (down + second_derivative) / alpha


def _log_gamma(log_alpha: Array, shape: Array, rate: Array) -> Array:
    return shape * (log_alpha + np.log(rate)) - rate * np.exp(log_alpha) - gammaln(shape)


def _disjoint_groups(members: Array) -> list[Array]:
    """Classes that share no weight are independent given the weights, and so move at once."""
    groups, left = [], list(range(len(members)))
    while left:
        group, taken = [], np.zeros(members.shape[1], dtype=bool)
        for index in left:
            if not (taken & members[index]).any():
                group.append(index)
                taken |= members[index]
        groups.append(np.array(group))
        left = sorted(set(left) - set(group))
    return groups


def directions(problem: Problem) -> Array:
    """In which the free log alphas move: (directions, free classes).

    Each moves alone. Hidden units give the posterior two long ridges as well: they all sharpen
    together, and they shrink while the weights that leave them grow.
    """
    members = problem.prior.spectra[problem.prior.free] > 0
    roles = problem.network.labels()["role"]
    entering = ~members[:, ~np.isin(roles, ("input", "hidden", "hidden bias"))].any(axis=1)
    leaving = ~members[:, roles != "output"].any(axis=1)
    ridges = [1.0 * entering, 1.0 * entering - leaving] if entering.any() else []
    return np.vstack([np.eye(len(members)), *ridges])


def stretch(posterior: Posterior, point: Point, log_alpha: Array) -> tuple[Point, float]:
    """Propose these alphas, with each weight the same in prior standard deviations.

    Gives the proposal and its log Metropolis ratio. The Jacobian cancels the weights' prior.
    """
    ratio = posterior.precision(point.log_alpha) / posterior.precision(log_alpha)
    trial = posterior.at(point.u * np.sqrt(ratio), log_alpha)
    log_hyperprior = posterior.problem.prior.log_hyperprior
    gain = log_hyperprior(log_alpha) - log_hyperprior(point.log_alpha)
    return trial, gain + point.error - trial.error


def carry(
    posterior: Posterior,
    point: Point,
    log_alpha: Array,
    factor: Array,
    tuning: Tuning,
) -> tuple[Point, float, Array]:
    """As `stretch`, in the standard deviations of a Gaussian posterior; also gives its factor.

    The Gaussian's precision is the mass matrix, whose `factor` is that at `point`, and its
    precision times its mean is `tuning.information_vector`.
    """
    information_vector, new = (
        tuning.information_vector,
        factorise(tuning.information, posterior.precision(log_alpha)),
    )
    white = point.u @ factor - blas.dtrsv(factor.T, information_vector, trans=1)
    trial = posterior.at(
        blas.dtrsv(new.T, white + blas.dtrsv(new.T, information_vector, trans=1)), log_alpha
    )
    log_jacobian = np.log(factor.diagonal() / new.diagonal()).sum()
    return trial, posterior.log_density(trial) - posterior.log_density(point) + log_jacobian, new
