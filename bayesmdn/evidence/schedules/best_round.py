"""Newton rounds until the evidence stops rising.

The alphas' rule ignores how hidden units change the curvature, so the evidence can fall as the
rounds go on, and the predictions worsen with it. Such a fit ends at its round of highest evidence.
"""

from collections.abc import Callable

import numpy as np

from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.rounds import Iterate, Outcome, Round, is_fixed_point
from bayesmdn.evidence.schedules.newton import NewtonRounds

PATIENCE, WARM_PATIENCE = 4, 2  # rounds without a gain; the second follows a sample of the rows
LEAST_GAIN = 4e-4  # in log evidence, for each row and round


def _has_peaked(history: list[Round], patience: int, n_rows: int) -> bool:
    if len(history) < 2 * patience:
        return False
    evidence = [record.log_evidence for record in history[patience - 1 :]]
    return max(evidence[-patience:]) < max(evidence[:-patience]) + patience * LEAST_GAIN * n_rows


def to_best_round(
    backend: CurvatureBackend[C, F], start: Iterate, tick: Callable[[], None]
) -> Outcome:
    """Stops at "plateau" or "max_rounds", or at "tolerance" if it meets a fixed point."""
    regime, n_rows = backend.regime, backend.rows.n_rows
    rounds = NewtonRounds(backend, start, regime.reuse_steps, regime.single)
    patience, best, highest = WARM_PATIENCE if start.rounds else PATIENCE, start, -np.inf
    history: list[Round] = []
    while len(history) + 1 < regime.max_rounds:
        history.append(record := rounds.advance(len(history)))
        tick()
        if is_fixed_point(backend, rounds.at, record):
            return rounds.at, history, "tolerance"
        if len(history) <= patience:  # too early to count: the means' covariance has yet to act
            best = rounds.at
        elif record.log_evidence > highest:
            best, highest = rounds.at, record.log_evidence
        if _has_peaked(history, patience, n_rows):
            return best, history, "plateau"
    if not history:
        rounds.descend()
    return best if history else rounds.at, history, "max_rounds"
