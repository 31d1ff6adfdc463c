"""Hjorth's (1999) schedule: BFGS keeps its inverse Hessian while the alphas change under it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.rounds import Iterate, Outcome, Round, is_fixed_point, measure, refreshed
from bayesmdn.optimise import bfgs, evaluate


def by_quasi_newton(
    backend: CurvatureBackend[C, F], at: Iterate, tick: Callable[[], None]
) -> Outcome:
    """Stops at "tolerance" or "max_rounds"."""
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
        if is_fixed_point(backend, at, record):
            reason = "tolerance"
        elif len(history) + 1 < regime.max_rounds:  # the rule as it stands, with no limit on a step
            at = refreshed(backend, at, latest.factorisation, len(history)) if latest else at
            at = replace(at, alpha=updates.moved(prior, at.alpha, balance.log_step(np.inf)))
