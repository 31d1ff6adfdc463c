"""The evidence procedure: minimise the misfit, re-estimate the alphas, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.evidence import laplace, updates
from bayesmdn.evidence.misfit import Misfit
from bayesmdn.evidence.settings import Settings
from bayesmdn.model import Problem
from bayesmdn.optimise import Point, bfgs, evaluate, newton_step, quasi_newton


@dataclass(frozen=True)
class Round:
    """What one round measured. Cheap quasi-Newton rounds have no Hessian, and so hold NaNs."""

    alpha: Array
    gamma: Array
    error: float
    log_evidence: float
    residual: float  # of the alphas' rule
    remaining: float  # the fall in the misfit that one more Newton step promises
    clipped: int


@dataclass(frozen=True, eq=False)
class State:
    """Vectors and matrices are in the prior's basis."""

    u: Array
    alpha: Array
    blur: Array | None = None
    curvature: Array | None = None  # at `u`, if known
    gaussian: laplace.Laplace | None = None
    damping: float = 1.0
    inverse_hessian: Array | None = None  # the quasi-Newton schedule's
    step: Array | float = 0.0  # the change in log alpha that the rule last asked for
    rates: Array | float = 1.0


def curvature_at(problem: Problem, u: Array, settings: Settings) -> Array:
    basis = problem.prior.basis
    return basis.matrix_coordinates(problem.likelihood.curvature(basis.weights(u), settings.exact))


def _descend(
    problem: Problem, misfit: Misfit, state: State, settings: Settings
) -> tuple[Point, State]:
    point, curvature, damping = evaluate(misfit, state.u), state.curvature, state.damping
    if settings.schedule == "quasi-newton":
        point, estimate = bfgs(misfit, point, state.inverse_hessian, settings.update_every)
        return point, replace(state, u=point.position, curvature=None, inverse_hessian=estimate)
    for _ in range(settings.newton_steps):
        if curvature is None:
            curvature = curvature_at(problem, point.position, settings)
        point, damping, solve = newton_step(misfit, point, curvature, misfit.precision, damping)
        point = quasi_newton(misfit, point, solve, settings.update_every, 0.01 * settings.slack)
        curvature = None
        if point.gradient @ solve(point.gradient) < 0.1:
            break
    return point, replace(state, u=point.position, curvature=None, damping=damping)


def _with_gaussian(problem: Problem, state: State, settings: Settings) -> State:
    curvature, precision = (
        curvature_at(problem, state.u, settings),
        problem.prior.precision(state.alpha),
    )
    if settings.curvature == "blocks":
        parts = np.append(problem.kernels.parts, "")[problem.network.labels()["output"]]
        gaussian = laplace.by_blocks(curvature, precision, parts)
    elif settings.exact:
        gaussian = laplace.by_eigenvalues(curvature, precision)
    else:
        gaussian = laplace.by_cholesky(curvature, precision)
    return replace(state, curvature=curvature, gaussian=gaussian)


def mean_shift(problem: Problem, u: Array, gaussian: laplace.Laplace, exact: bool) -> Array:
    """The first-order move from the posterior's mode to its mean."""
    basis = problem.prior.basis
    skew = problem.likelihood.skew(
        basis.weights(u), basis.matrix_weights(gaussian.covariance), exact
    )
    return -0.5 * gaussian.times(basis.coordinates(skew))


def one_round(
    problem: Problem, state: State, settings: Settings, last: bool
) -> tuple[State, Round]:
    prior, basis = problem.prior, problem.prior.basis
    alpha, blur = (
        updates.moved(prior, state.alpha, np.asarray(state.step * state.rates)),
        state.blur,
    )
    if settings.point == "marginal" and state.gaussian is not None:
        covariance = basis.matrix_weights(state.gaussian.covariance)
        fresh = problem.likelihood.blur(basis.weights(state.u), covariance)
        blur = fresh if blur is None else (blur + fresh) / 2
    misfit = Misfit(problem.likelihood, basis, prior.precision(alpha), blur)
    point, state = _descend(problem, misfit, replace(state, alpha=alpha, blur=blur), settings)

    penalty = 0.5 * float(misfit.precision @ state.u**2)
    error = point.value - penalty if blur is None else problem.error(basis.weights(state.u))
    count, shift = updates.gamma(prior, alpha, 0.0), None
    if last or (settings.update, settings.schedule, settings.point) != (
        "cheap",
        "quasi-newton",
        "mode",
    ):
        state = _with_gaussian(problem, state, settings)
    gaussian = state.gaussian
    if gaussian is None:
        assert state.inverse_hessian is not None
        gamma, log_volume, clipped = np.nan * count, np.nan, 0
        remaining = 0.5 * float(point.gradient @ state.inverse_hessian @ point.gradient)
    else:
        gamma = updates.gamma(prior, alpha, gaussian.variances)
        log_volume, clipped = gaussian.log_volume, gaussian.clipped
        remaining = 0.5 * float(point.gradient @ gaussian.times(point.gradient))
        count = count if settings.update == "cheap" else gamma
        if settings.update == "exact" and prior.free.any():
            shift = mean_shift(problem, state.u, gaussian, settings.exact)

    balance = updates.balance(prior, alpha, count, state.u, shift)
    if settings.schedule == "newton":
        step = balance.log_step()
        rates = updates.next_rates(np.asarray(state.rates), step, state.step, settings.stride)
        state = replace(state, step=step, rates=rates)
    else:  # Hjorth applies the rule as it stands
        state = replace(state, step=balance.log_step(np.inf))
    log_evidence = -error - penalty - 0.5 * log_volume
    return state, Round(alpha, gamma, error, log_evidence, balance.residual(), remaining, clipped)


def run(
    problem: Problem, w: Array, settings: Settings, tick: Callable[[], None]
) -> tuple[State, list[Round], bool]:
    """Rounds from these weights until they settle, and whether they did."""
    state = State(problem.prior.basis.coordinates(w), problem.prior.start(settings.start_alpha))
    history: list[Round] = []
    settled = False
    while len(history) < settings.max_rounds and not (settled and state.gaussian):
        before = state.blur
        state, record = one_round(
            problem, state, settings, settled or len(history) + 1 == settings.max_rounds
        )
        history.append(record)
        tick()
        if len(history) <= settings.warm_up:
            state = replace(state, step=0.0)
            continue
        settled = settled or (
            record.residual < settings.tolerance
            and record.remaining < settings.slack
            and (settings.point == "mode" or _blur_settled(before, state.blur, settings.tolerance))
        )
    return state, history, settled


def _blur_settled(before: Array | None, after: Array | None, tolerance: float) -> bool:
    if before is None or after is None:
        return False
    return bool(np.median(np.abs(after - before)) <= tolerance * np.median(np.abs(after)))
