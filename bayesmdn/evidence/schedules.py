"""The loops over rounds. Each leaves the last round's measurement to its caller."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.regimes import Regime
from bayesmdn.evidence.rounds import Iterate, NewtonRounds, Round, measure, refreshed
from bayesmdn.evidence.splitting import revived
from bayesmdn.optimise import bfgs, evaluate

PATIENCE, WARM_PATIENCE = 4, 2  # rounds without a gain; the second follows a sample of the rows
LEARNING = 0.05  # the growth of gamma in a round that shows a pause in the evidence to be no peak

Tick = Callable[[], None]  # called after each round
Outcome = tuple[Iterate, list[Round], str]  # where a schedule ends, its rounds and why it stopped


def _is_fixed_point(backend: CurvatureBackend[C, F], at: Iterate, record: Round) -> bool:
    """Whether the alphas, the weights and the means' covariance have all settled."""
    regime = backend.regime
    return (
        record.residual < regime.tolerance
        and record.remaining < regime.slack
        and (regime.point == "mode" or at.drift < regime.tolerance)
    )


def to_fixed_point(backend: CurvatureBackend[C, F], start: Iterate, tick: Tick) -> Outcome:
    """Newton rounds until the alphas solve their rule, within the "tolerance"."""
    # Only the end counts here, so quasi-Newton steps that late rounds would take begin at once.
    reuse_steps = tuple(filter(None, backend.regime.reuse_steps)) or (0,)
    rounds, reason = NewtonRounds(backend, start, reuse_steps), "max_rounds"
    history: list[Round] = []
    while len(history) + 1 < backend.regime.max_rounds:
        history.append(rounds.advance(len(history)))
        tick()
        if _is_fixed_point(backend, rounds.at, history[-1]):
            reason = "tolerance"
            break
    rounds.descend()
    return rounds.at, history, reason


def _merit(record: Round, loss_weight: float) -> float:
    return record.log_evidence - loss_weight * (record.error + record.gamma.sum())


def _has_peaked(history: list[Round], regime: Regime, patience: int, n_rows: int) -> bool:
    if len(history) < 2 * patience:
        return False
    if history[-1].gamma.sum() > (1 + patience * LEARNING) * history[-1 - patience].gamma.sum():
        return False
    merits = [_merit(record, regime.loss_weight) for record in history[patience - 1 :]]
    return max(merits[-patience:]) < max(merits[:-patience]) + patience * regime.least_gain * n_rows


def _climb(
    backend: CurvatureBackend[C, F], start: Iterate, most_rounds: int, tick: Tick
) -> tuple[Outcome, float]:
    """With the merit of the round at which it ends."""
    regime, n_rows = backend.regime, backend.rows.n_rows
    rounds = NewtonRounds(backend, start, regime.reuse_steps, regime.single)
    patience, best, highest = WARM_PATIENCE if start.rounds else PATIENCE, start, -np.inf
    history: list[Round] = []
    while len(history) < most_rounds:
        history.append(record := rounds.advance(len(history)))
        tick()
        merit = _merit(record, regime.loss_weight)
        if _is_fixed_point(backend, rounds.at, record):
            return (rounds.at, history, "tolerance"), merit
        if len(history) <= patience:  # too early to count: the means' covariance has yet to act
            best = rounds.at
        elif merit > highest:
            best, highest = rounds.at, merit
        if _has_peaked(history, regime, patience, n_rows):
            return (best, history, "plateau"), highest
    if not history:
        rounds.descend()
    return (best if history else rounds.at, history, "max_rounds"), highest


def to_best_round(backend: CurvatureBackend[C, F], start: Iterate, tick: Tick) -> Outcome:
    """Newton rounds until the evidence stops rising, at a "plateau".

    The alphas' rule ignores how hidden units change the curvature, so the evidence can fall as the
    rounds go on, and the predictions worsen with it. The end is the round of highest evidence,
    less the regime's `loss_weight` times the loss expected on new rows. From there faded kernels
    are revived, for as long as that leads higher.
    """
    most = backend.regime.max_rounds - 1
    (at, history, reason), merit = _climb(backend, start, most, tick)
    while len(history) + 2 * PATIENCE <= most and (split := revived(backend.rows, at, backend.rng)):
        (reached, more, why), higher = _climb(backend, split, most - len(history), tick)
        history += more
        if not higher > merit:
            break
        at, reason, merit = reached, why, higher
    return at, history, reason


def hjorth(backend: CurvatureBackend[C, F], at: Iterate, tick: Tick) -> Outcome:
    """Hjorth's (1999): BFGS keeps its inverse Hessian while the alphas change under it."""
    prior, regime, reason = backend.prior, backend.regime, "max_rounds"
    inverse_hessian, latest = None, None
    history: list[Round] = []
    while True:
        objective = at.objective(backend)
        point = evaluate(objective, at.u)
        point, inverse_hessian = bfgs(objective, point, inverse_hessian, regime.update_every)
        at = replace(at, u=point.position)
        if reason == "tolerance" or len(history) + 1 == regime.max_rounds:
            return at, history, reason
        if (regime.update, regime.point) == ("cheap", "mode"):  # this needs no curvature
            sizes = updates.gamma(prior, at.alpha, 0.0)
            balance = updates.balance(prior, at.alpha, sizes, at.u, None)
            error = point.value - 0.5 * float(objective.precision @ at.u**2)
            remaining = 0.5 * float(point.gradient @ inverse_hessian @ point.gradient)
            record = Round(
                at.alpha, np.nan * sizes, error, np.nan, balance.residual(), remaining, 0
            )
        else:
            curvature = backend.at(at.u, objective.precision, latest.curvature if latest else None)
            latest = measure(backend, at, point, curvature)
            balance, record = latest.balance, latest.record
        history.append(record)
        tick()
        if _is_fixed_point(backend, at, record):
            reason = "tolerance"
        elif len(history) + 1 < regime.max_rounds:  # the rule as it stands, with no limit on a step
            at = refreshed(backend, at, latest.factorisation, len(history)) if latest else at
            at = replace(at, alpha=updates.moved(prior, at.alpha, balance.log_step(np.inf)))


SCHEDULES = {"fixed-point": to_fixed_point, "best-round": to_best_round, "quasi-newton": hjorth}
