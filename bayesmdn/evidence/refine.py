"""From the Laplace fit to a variational Gaussian, for the moderated output.

The posterior of a mixture is one-sided wherever a kernel is switched off, and a Gaussian centred
on the mode switches it back on. Here the gradient and the curvature are averaged over the
Gaussian itself, with draws made in output space, until they agree with it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.evidence import laplace, updates
from bayesmdn.evidence.rounds import State
from bayesmdn.evidence.settings import Settings
from bayesmdn.model import Problem
from bayesmdn.model.outputs import cholesky_by_row
from bayesmdn.networks.chain import CurvatureSum

DRAWS = 32
POINT_SETS = 61  # neighbouring rows use different draws, so that their errors cancel
RATE, ALPHA_RATE = 0.3, 0.5
RAMP = 8  # steps over which the draws' spread grows, before which the alphas stay


@dataclass(frozen=True, eq=False)
class Refined:
    """In the prior's basis."""

    u: Array
    alpha: Array
    gaussian: laplace.Laplace


def averages(
    problem: Problem, u: Array, covariance: Array, exact: bool, rng: np.random.Generator
) -> tuple[float, Array, Array]:
    """The error, its gradient and its curvature, averaged over a Gaussian in the prior's basis."""
    rows, basis, outputs = problem.likelihood, problem.prior.basis, problem.kernels.n_outputs
    half = rng.normal(size=(POINT_SETS, outputs, DRAWS // 2))
    points = np.concatenate([half, -half], axis=2)
    error, gradient, curvature = 0.0, np.zeros(len(u)), CurvatureSum(len(u))
    chunks = rows.with_covariances(
        basis.weights(u), basis.matrix_weights(covariance), outputs * DRAWS
    )
    for own, trace, t, spread in chunks:
        noise = cholesky_by_row(spread) @ points[np.arange(t.shape[1]) % POINT_SETS]
        z = np.ascontiguousarray(noise.transpose(1, 2, 0)) + trace.z[:, None]
        errors, slopes, bends = (
            rows.weighted(a, own) for a in problem.kernels.averaged(z, t, exact)
        )
        error += errors.sum()
        gradient += trace.gradient(slopes)
        curvature.add(trace.blocks(), bends, outputs)
    return error, basis.coordinates(gradient), basis.matrix_coordinates(curvature.matrix())


def _free_energy(problem: Problem, refined: Refined, error: float) -> float:
    """Minus the variational bound on the evidence, with the hyperprior, up to a constant."""
    prior, gaussian = problem.prior, refined.gaussian
    spread = prior.precision(refined.alpha) @ (refined.u**2 + gaussian.variances)
    log_hyperprior = prior.log_hyperprior(np.log(refined.alpha[prior.free]))
    return float(error + 0.5 * (spread + gaussian.log_volume) - log_hyperprior)


def refine(
    problem: Problem,
    state: State,
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Refined | None:
    """The refined Gaussian, or None if it is no better than the one that it began from.

    That happens in networks whose Jacobian changes much over one step.
    """
    assert state.gaussian is not None and state.curvature is not None
    prior, curvature, exact = problem.prior, state.curvature, settings.exact
    first = now = Refined(state.u, state.alpha, state.gaussian)
    for step in range(settings.refine):
        spread = min(1.0, (step + 1) / min(RAMP, settings.refine))
        _, gradient, averaged = averages(
            problem, now.u, spread**2 * now.gaussian.covariance, exact, rng
        )
        if not np.isfinite(averaged).all():
            return None
        curvature, alpha = (1 - RATE) * curvature + RATE * averaged, now.alpha
        if step >= RAMP:
            gamma = updates.gamma(prior, alpha, now.gaussian.variances)
            balance = updates.balance(prior, alpha, gamma, now.u, None)
            alpha = updates.moved(prior, alpha, ALPHA_RATE * balance.log_step())
        precision = prior.precision(alpha)
        gaussian = laplace.by_cholesky(curvature, precision)
        now = Refined(now.u - RATE * gaussian.times(gradient + precision * now.u), alpha, gaussian)
        tick()

    def energy(refined: Refined) -> float:
        same_draws = np.random.default_rng(0)
        error = averages(problem, refined.u, refined.gaussian.covariance, exact, same_draws)[0]
        return _free_energy(problem, refined, error)

    return now if energy(now) < energy(first) else None
