"""From the Laplace fit to a variational Gaussian, for the moderated output.

The posterior of a mixture is one-sided wherever a kernel is switched off, and a Gaussian centred
on the mode switches it back on. Here the gradient and the curvature are averaged over the
Gaussian itself, until they agree with it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature import ROUGH_SHARE, Curvature, Curvatures
from bayesmdn.evidence.laplace import Gaussian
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
    gaussian: Gaussian
    spread: float = 1.0  # multiplies the Gaussian's standard deviations


class Averages:
    """Of many rows, a sample gives what the averaging changes, and all give the rest."""

    def __init__(self, curvatures: Curvatures, state: State) -> None:
        self.curvatures, rows, basis = curvatures, curvatures.rows, curvatures.prior.basis
        self.sample = rows.sample(max(AVERAGED_ROWS, rows.n_rows // ROUGH_SHARE), curvatures.rng)
        self.missed: Array | None = None
        if self.sample is not rows and not curvatures.settings.sketched:
            seen = self.sample.curvature(basis.weights(state.u), curvatures.settings.exact)
            self.missed = state.curvature - basis.matrix_coordinates(seen)

    def __call__(
        self, now: Refined, spread: float, rng: np.random.Generator
    ) -> tuple[float, Array, Curvature]:
        rows, basis = self.curvatures.rows, self.curvatures.prior.basis
        error, gradient, curvature = self.curvatures.averaged(
            self.sample, now.u, now.gaussian, spread, rng
        )
        if self.sample is not rows:
            whole, seen = (own.error_gradient(basis.weights(now.u)) for own in (rows, self.sample))
            error += whole[0] - seen[0]
            gradient += basis.coordinates(whole[1] - seen[1])
        return error, gradient, curvature if self.missed is None else curvature + self.missed


def _free_energy(prior: WeightPrior, refined: Refined, averages: Averages) -> float:
    """Minus the variational bound on the evidence, with the hyperprior, up to a constant."""
    gaussian, spread = refined.gaussian, refined.spread
    error = averages(refined, spread, np.random.default_rng(0))[0]
    penalty = prior.precision(refined.alpha) @ (refined.u**2 + spread**2 * gaussian.variances)
    log_volume = gaussian.log_volume - 2 * len(refined.u) * np.log(spread)
    log_hyperprior = prior.log_hyperprior(np.log(refined.alpha[prior.free]))
    return float(error + 0.5 * (penalty + log_volume) - log_hyperprior)


def _narrowed(prior: WeightPrior, now: Refined, averages: Averages) -> tuple[Refined, float]:
    """Laplace's Gaussian, narrowed for as long as the bound improves, and its free energy."""
    energy = _free_energy(prior, now, averages)
    while True:
        trial = replace(now, spread=now.spread / NARROWING)
        trial_energy = _free_energy(prior, trial, averages)
        if not trial_energy < energy:
            return now, energy
        now, energy = trial, trial_energy


def _move(gaussian: Gaussian, gradient: Array) -> Array:
    """Part of Newton's step, cut short where the averages say nothing of the place it reaches."""
    step = -RATE * gaussian.times(gradient)
    squared_length = -RATE * float(step @ gradient)
    return step * np.sqrt(LONGEST**2 / max(squared_length, LONGEST**2))


def refine(curvatures: Curvatures, state: State, tick: Callable[[], None]) -> Refined | None:
    """The refined Gaussian, or a narrowed Laplace's if that is better, or None if Laplace's is.

    Refinement fails where the Jacobian changes much over one step, and under a prior so weak that
    draws land far outside the posterior.
    """
    assert state.gaussian is not None
    prior, curvature, steps = curvatures.prior, state.curvature, curvatures.settings.refine
    averages, now = Averages(curvatures, state), Refined(state.u, state.alpha, state.gaussian)
    narrowed, least_energy = _narrowed(prior, now, averages)
    fallback = None if narrowed is now else narrowed
    for step in range(steps):
        _, gradient, averaged = averages(
            now, min(1.0, (step + 1) / min(RAMP, steps)), curvatures.rng
        )
        # On a sample of many rows it can diverge, and each further step is dear.
        is_checked = step == RAMP + 2 and averages.sample is not curvatures.rows
        if is_checked and not _free_energy(prior, now, averages) < least_energy + len(now.u):
            return fallback
        if not np.isfinite(curvatures.diagonal(averaged).sum() + gradient.sum()):
            return fallback
        curvature, alpha = curvatures.blend(curvature, averaged, RATE), now.alpha
        if step >= RAMP:
            gamma = updates.gamma(prior, alpha, now.gaussian.variances)
            balance = updates.balance(prior, alpha, gamma, now.u, None)
            alpha = updates.moved(prior, alpha, ALPHA_RATE * balance.log_step())
        precision = prior.precision(alpha)
        gaussian = curvatures.gaussian(curvature, precision, clip=False)
        now = Refined(now.u + _move(gaussian, gradient + precision * now.u), alpha, gaussian)
        tick()
    return now if _free_energy(prior, now, averages) < least_energy else fallback
