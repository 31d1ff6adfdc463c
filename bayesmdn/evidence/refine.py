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
RATE = 0.3
RAMP = 8
ALPHA_RATE = 0.5
EXACT = None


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


def refine(
    problem: Problem,
    state: State,
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Refined:
    assert state.gaussian is not None and state.curvature is not None
    prior, u, alpha, curvature, gaussian = (
        problem.prior,
        state.u,
        state.alpha,
        state.curvature,
        state.gaussian,
    )
    exact = settings.exact if EXACT is None else EXACT
    for step in range(settings.refine):
        spread = min(1.0, (step + 1) / RAMP)
        error, gradient, averaged = averages(
            problem, u, spread**2 * gaussian.covariance, exact, rng
        )
        curvature = (1 - RATE) * curvature + RATE * averaged
        if step >= RAMP:
            gamma = updates.gamma(prior, alpha, gaussian.variances)
            alpha = updates.moved(
                prior, alpha, ALPHA_RATE * updates.balance(prior, alpha, gamma, u, None).log_step()
            )
        precision = prior.precision(alpha)
        gaussian = laplace.by_cholesky(curvature, precision)
        u = u - RATE * gaussian.times(gradient + precision * u)
        tick()
    return Refined(u, alpha, gaussian)
