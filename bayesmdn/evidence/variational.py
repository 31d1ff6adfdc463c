"""From the Laplace fit to a variational Gaussian, for the moderated output.

The posterior of a mixture is one-sided wherever a kernel is switched off, and a Gaussian centred
on the mode switches it back on. Here the gradient and the curvature are averaged over the
Gaussian itself, until they agree with it.
"""

from collections.abc import Callable

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import ROUGH_SHARE, C, CurvatureBackend, F, Factorisation
from bayesmdn.evidence.rounds import Iterate, Measurement
from bayesmdn.posterior.gaussian import GaussianPosterior

RATE, ALPHA_RATE = 0.3, 0.5
RAMP = 8  # steps over which the draws' sd grows, before which the alphas stay
LONGEST = 5.0  # step, in standard deviations
NARROWING = 3.0
AVERAGED_ROWS = 10_000


def _move(factorisation: Factorisation, gradient: Array) -> Array:
    """Part of Newton's step, cut short where the averages say nothing of the place it reaches."""
    step = -RATE * factorisation.solve(gradient)
    squared_length = -RATE * float(step @ gradient)
    return step * np.sqrt(LONGEST**2 / max(squared_length, LONGEST**2))


def refine(
    backend: CurvatureBackend[C, F], at: Iterate, last: Measurement[C, F], tick: Callable[[], None]
) -> GaussianPosterior | None:
    """The refined Gaussian, or a narrowed Laplace's if that is better, or None if Laplace's is.

    Refinement fails where the Jacobian changes much over one step, and under a prior so weak that
    draws land far outside the posterior.
    """
    rows, prior, steps = backend.rows, backend.prior, backend.regime.refine
    u, alpha, curvature, factorisation = at.u, at.alpha, last.curvature, last.factorisation
    # Of many rows, a sample gives what the averaging changes, and all give the rest.
    sample = rows.sample(max(AVERAGED_ROWS, rows.n_rows // ROUGH_SHARE), backend.rng)
    complete = None if sample is rows else backend.completion(sample, u, curvature)

    def averages(sd_factor: float, rng: np.random.Generator) -> tuple[float, Array, C]:
        """Over the present Gaussian."""
        error, gradient, averaged = backend.averaged(sample, u, factorisation, sd_factor, rng)
        if complete is None:
            return error, gradient, averaged
        whole, seen = (own.nll_and_grad(prior.basis.weights(u)) for own in (rows, sample))
        gradient += prior.basis.coordinates(whole[1] - seen[1])
        return error + (whole[0] - seen[0]), gradient, complete(averaged)

    def free_energy(sd_factor: float = 1.0) -> float:
        """Minus its variational bound on the evidence, with the hyperprior, up to a constant."""
        error = averages(sd_factor, np.random.default_rng(0))[0]
        penalty = prior.precision(alpha) @ (u**2 + sd_factor**2 * factorisation.variances)
        log_volume = factorisation.log_volume - 2 * len(u) * np.log(sd_factor)
        log_hyperprior = prior.log_hyperprior(np.log(alpha[prior.free]))
        return float(error + 0.5 * (penalty + log_volume) - log_hyperprior)

    narrowed, least_energy = 1.0, free_energy()
    while (energy := free_energy(narrowed / NARROWING)) < least_energy:
        narrowed, least_energy = narrowed / NARROWING, energy

    for step in range(steps):
        _, gradient, averaged = averages(min(1.0, (step + 1) / min(RAMP, steps)), backend.rng)
        # On a sample of many rows it can diverge, and each further step is dear.
        if step == RAMP + 2 and complete and not free_energy() < least_energy + len(u):
            break
        if not np.isfinite(backend.diagonal(averaged).sum() + gradient.sum()):
            break
        curvature = backend.blend(curvature, averaged, RATE)
        if step >= RAMP:
            gamma = updates.gamma(prior, alpha, factorisation.variances)
            balance = updates.balance(prior, alpha, gamma, u, None)
            alpha = updates.moved(prior, alpha, ALPHA_RATE * balance.log_step())
        precision = prior.precision(alpha)
        factorisation = backend.factorise(curvature, precision, clip=False)
        u = u + _move(factorisation, gradient + precision * u)
        tick()
    else:
        if free_energy() < least_energy:
            return backend.posterior(u, alpha, factorisation)
    if narrowed == 1:
        return None
    return backend.posterior(at.u, at.alpha, last.factorisation).scaled(narrowed)
