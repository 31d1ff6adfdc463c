"""From the Laplace fit to a variational Gaussian, for the moderated output.

The posterior of a mixture is one-sided wherever a kernel is switched off, and a Gaussian centred
on the mode switches it back on. Here the gradient and the curvature are averaged over the
Gaussian itself, until they agree with it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature import ROUGH_SHARE, Curvature, CurvatureBackend
from bayesmdn.evidence.laplace import Factorised
from bayesmdn.evidence.rounds import State
from bayesmdn.priors import WeightPrior

RATE, ALPHA_RATE = 0.3, 0.5
RAMP = 8  # steps over which the draws' spread grows, before which the alphas stay
LONGEST = 5.0  # step, in standard deviations
NARROWING = 3.0
AVERAGED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Refined:
    """In the prior's basis."""

    u: Array
    alpha: Array
    gaussian: Factorised
    sd_factor: float = 1.0  # multiplies the Gaussian's standard deviations


class Averages:
    """Of many rows, a sample gives what the averaging changes, and all give the rest."""

    def __init__(self, backend: CurvatureBackend, state: State) -> None:
        self.backend, rows, basis = backend, backend.rows, backend.prior.basis
        self.sample = rows.sample(max(AVERAGED_ROWS, rows.n_rows // ROUGH_SHARE), backend.rng)
        self.missed: Array | None = None
        if self.sample is not rows and not backend.settings.sketched:
            seen = self.sample.curvature(basis.weights(state.u), backend.settings.exact)
            self.missed = state.curvature - basis.matrix_coordinates(seen)

    def __call__(
        self, now: Refined, sd_factor: float, rng: np.random.Generator
    ) -> tuple[float, Array, Curvature]:
        rows, basis = self.backend.rows, self.backend.prior.basis
        error, gradient, curvature = self.backend.averaged(
            self.sample, now.u, now.gaussian, sd_factor, rng
        )
        if self.sample is not rows:
            whole, seen = (own.nll_and_grad(basis.weights(now.u)) for own in (rows, self.sample))
            error += whole[0] - seen[0]
            gradient += basis.coordinates(whole[1] - seen[1])
        return error, gradient, curvature if self.missed is None else curvature + self.missed


def _free_energy(prior: WeightPrior, refined: Refined, averages: Averages) -> float:
    """Minus the variational bound on the evidence, with the hyperprior, up to a constant."""
    gaussian, sd_factor = refined.gaussian, refined.sd_factor
    error = averages(refined, sd_factor, np.random.default_rng(0))[0]
    penalty = prior.precision(refined.alpha) @ (refined.u**2 + sd_factor**2 * gaussian.variances)
    log_volume = gaussian.log_volume - 2 * len(refined.u) * np.log(sd_factor)
    log_hyperprior = prior.log_hyperprior(np.log(refined.alpha[prior.free]))
    return float(error + 0.5 * (penalty + log_volume) - log_hyperprior)


def _narrowed(prior: WeightPrior, now: Refined, averages: Averages) -> tuple[Refined, float]:
    """Laplace's Gaussian, narrowed for as long as the bound improves, and its free energy."""
    energy = _free_energy(prior, now, averages)
    while True:
        trial = replace(now, sd_factor=now.sd_factor / NARROWING)
        trial_energy = _free_energy(prior, trial, averages)
        if not trial_energy < energy:
            return now, energy
        now, energy = trial, trial_energy


def _move(gaussian: Factorised, gradient: Array) -> Array:
    """Part of Newton's step, cut short where the averages say nothing of the place it reaches."""
    step = -RATE * gaussian.times(gradient)
    squared_length = -RATE * float(step @ gradient)
    return step * np.sqrt(LONGEST**2 / max(squared_length, LONGEST**2))


def refine(backend: CurvatureBackend, state: State, tick: Callable[[], None]) -> Refined | None:
    """The refined Gaussian, or a narrowed Laplace's if that is better, or None if Laplace's is.

    Refinement fails where the Jacobian changes much over one step, and under a prior so weak that
    draws land far outside the posterior.
    """
    assert state.gaussian is not None
    prior, curvature, steps = backend.prior, state.curvature, backend.settings.refine
    averages, now = Averages(backend, state), Refined(state.u, state.alpha, state.gaussian)
    narrowed, least_energy = _narrowed(prior, now, averages)
    fallback = None if narrowed is now else narrowed
    for step in range(steps):
        _, gradient, averaged = averages(now, min(1.0, (step + 1) / min(RAMP, steps)), backend.rng)
        # On a sample of many rows it can diverge, and each further step is dear.
        is_checked = step == RAMP + 2 and averages.sample is not backend.rows
        if is_checked and not _free_energy(prior, now, averages) < least_energy + len(now.u):
            return fallback
        if not np.isfinite(backend.diagonal(averaged).sum() + gradient.sum()):
            return fallback
        curvature, alpha = backend.blend(curvature, averaged, RATE), now.alpha
        if step >= RAMP:
            gamma = updates.gamma(prior, alpha, now.gaussian.variances)
            balance = updates.balance(prior, alpha, gamma, now.u, None)
            alpha = updates.moved(prior, alpha, ALPHA_RATE * balance.log_step())
        precision = prior.precision(alpha)
        gaussian = backend.gaussian(curvature, precision, clip=False)
        now = Refined(now.u + _move(gaussian, gradient + precision * now.u), alpha, gaussian)
        tick()
    return now if _free_energy(prior, now, averages) < least_energy else fallback
