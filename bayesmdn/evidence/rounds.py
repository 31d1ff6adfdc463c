"""The evidence procedure: minimise the misfit, re-estimate the alphas, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature import Curvature, CurvatureBackend
from bayesmdn.evidence.laplace import Factorised
from bayesmdn.evidence.settings import Settings
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import Point, bfgs, evaluate, quasi_newton

LEAST_GAIN = 4e-4  # in log evidence, for each row and round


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
    mean_covariance: Array | None = None
    mean_covariance_change: float = np.inf  # relative, at its last refresh
    curvature: Curvature = None  # the last one computed
    gaussian: Factorised | None = None
    damping: float = 1.0
    rounds: int = 0  # so far, on any sample of the rows
    dtype: type = float  # of the last descent's gradients
    inverse_hessian: Array | None = None  # the quasi-Newton schedule's
    step: Array | float = 0.0  # the change in log alpha that the rule last asked for
    rates: Array | float = 1.0


def _refresh_mean_covariance(backend: CurvatureBackend, state: State) -> State:
    """Move halfway to the means' present covariance."""
    assert state.gaussian is not None
    fresh = backend.rows.mean_covariance(
        backend.prior.basis.weights(state.u),
        backend.covariance(state.gaussian),
        state.gaussian.dtype,
    )
    if state.mean_covariance is None:
        return replace(state, mean_covariance=fresh)
    change = float(
        np.abs(fresh - state.mean_covariance).sum() / np.abs(fresh + state.mean_covariance).sum()
    )
    return replace(
        state, mean_covariance=(state.mean_covariance + fresh) / 2, mean_covariance_change=change
    )


def _descend(
    backend: CurvatureBackend, objective: NegativeLogPosterior, state: State
) -> tuple[Point, State]:
    settings, curvature, damping = backend.settings, state.curvature, state.damping
    if settings.schedule == "quasi-newton":
        point = evaluate(objective, state.u)
        point, estimate = bfgs(objective, point, state.inverse_hessian, settings.update_every)
        return point, replace(state, u=point.position, inverse_hessian=estimate)
    if curvature is None:
        curvature = backend.at(state.u, objective.precision, None)
    objective = replace(objective, dtype=backend.gradient_dtype(curvature, state.u))
    point = evaluate(objective, state.u)
    if np.isinf(point.value):  # beyond the range of single precision
        objective = replace(objective, dtype=float)
        point = evaluate(objective, state.u)
    for step in range(settings.newton_steps):
        if step:
            curvature = backend.at(point.position, objective.precision, curvature)
        point, damping, solve = backend.step(
            objective, point, curvature, objective.precision, damping
        )
        steps = settings.reuse_steps_after(state.rounds)
        point = quasi_newton(objective, point, solve, steps, 0.01 * settings.slack)
        if step + 1 < settings.newton_steps and point.gradient @ solve(point.gradient) < 0.1:
            break
    return point, replace(
        state, u=point.position, curvature=curvature, damping=damping, dtype=objective.dtype
    )


def _measure(backend: CurvatureBackend, state: State, precision: Array, last: bool) -> State:
    curvature = backend.at(state.u, precision, state.curvature, last)
    return replace(state, curvature=curvature, gaussian=backend.gaussian(curvature, precision))


def _mean_shift(backend: CurvatureBackend, u: Array, gaussian: Factorised) -> Array:
    """The first-order move from the posterior's mode to its mean."""
    basis, covariance = backend.prior.basis, backend.covariance(gaussian)
    trace_gradient = backend.rough.trace_gradient(
        basis.weights(u), covariance, backend.settings.exact
    )
    return -0.5 * gaussian.times(basis.coordinates(trace_gradient))


def one_round(
    backend: CurvatureBackend, state: State, last: bool = False, descend: bool = True
) -> tuple[State, Round]:
    """The last round's curvature is of every row, in double precision."""
    rows, settings, prior = backend.rows, backend.settings, backend.prior
    alpha = updates.moved(prior, state.alpha, np.asarray(state.step * state.rates))
    objective = NegativeLogPosterior(
        rows, prior.basis, prior.precision(alpha), state.mean_covariance
    )
    if descend:
        point, state = _descend(backend, objective, replace(state, alpha=alpha))
    else:
        point = evaluate(objective, state.u)
    if last or settings.needs_hessian:
        state = _measure(backend, state, objective.precision, last)

    count, shift, gaussian = updates.gamma(prior, alpha, 0.0), None, state.gaussian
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
            shift = _mean_shift(backend, state.u, gaussian)

    balance = updates.balance(prior, alpha, count, state.u, shift)
    if settings.schedule == "newton":
        step = balance.log_step()
        rates = updates.next_rates(np.asarray(state.rates), step, state.step, settings.stride)
        state = replace(state, step=step, rates=rates)
    else:  # Hjorth applies the rule as it stands
        state = replace(state, step=balance.log_step(np.inf))

    penalty = 0.5 * float(objective.precision @ state.u**2)
    error = point.value - penalty
    if state.mean_covariance is not None:
        plain = replace(objective, mean_covariance=None, dtype=float if last else state.dtype)
        error = plain(state.u)[0] - penalty
    log_evidence = -error - penalty - 0.5 * log_volume
    record = Round(alpha, gamma, error, log_evidence, balance.residual(), remaining, clipped)
    return replace(state, rounds=state.rounds + 1), record


def run(
    backend: CurvatureBackend, state: State, tick: Callable[[], None]
) -> tuple[State, list[Round], str]:
    """Rounds until they settle: the state to end at, the records, and why they stopped."""
    settings, rows = backend.settings, backend.rows
    refresh_every = 1 if backend.rough is rows else 3  # many rows leave little of it
    history: list[Round] = []
    settled, balanced, best, highest = False, False, state, -np.inf
    while not settled and len(history) + 1 < settings.max_rounds:
        if settings.point == "marginal" and history and (len(history) - 1) % refresh_every == 0:
            state = _refresh_mean_covariance(backend, state)
        state, record = one_round(backend, state)
        history.append(record)
        tick()
        if len(history) <= settings.warm_up:
            state = best = replace(state, step=0.0)
            continue
        balanced = _is_balanced(record, state, settings)
        settled = balanced or _evidence_has_peaked(history, settings, rows.n_rows)
        early = len(history) <= settings.patience  # the mean covariance has yet to act
        if not settings.patience:
            best = state
        elif balanced or early or record.log_evidence > highest:
            best = replace(state, curvature=None, gaussian=None)  # which may be large
            highest = -np.inf if early else record.log_evidence
    reason = "tolerance" if balanced else "plateau" if settled else "max_rounds"
    return replace(best, step=0.0), history, reason


def _is_balanced(record: Round, state: State, settings: Settings) -> bool:
    return (
        record.residual < settings.tolerance
        and record.remaining < settings.slack
        and (settings.point == "mode" or state.mean_covariance_change < settings.tolerance)
    )


def _evidence_has_peaked(history: list[Round], settings: Settings, n_rows: int) -> bool:
    """The updates ignore how hidden units change the curvature, so the evidence can fall as they
    go on, and the predictions worsen with it. Such a fit ends at its round of highest evidence."""
    window = settings.patience
    if not window or len(history) < 2 * window:
        return False
    evidence = [record.log_evidence for record in history[window - 1 :]]
    return max(evidence[-window:]) < max(evidence[:-window]) + window * LEAST_GAIN * n_rows
