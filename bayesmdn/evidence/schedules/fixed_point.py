"""Newton rounds until the alphas solve their rule."""

from collections.abc import Callable

from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.rounds import Iterate, Outcome, Round, is_fixed_point
from bayesmdn.evidence.schedules.newton import NewtonRounds


def to_fixed_point(
    backend: CurvatureBackend[C, F], start: Iterate, tick: Callable[[], None]
) -> Outcome:
    """Stops at "tolerance" or "max_rounds"."""
    rounds, reason = NewtonRounds(backend, start), "max_rounds"
    history: list[Round] = []
    while len(history) + 1 < backend.regime.max_rounds:
        history.append(rounds.advance(len(history)))
        tick()
        if is_fixed_point(backend, rounds.at, history[-1]):
            reason = "tolerance"
            break
    rounds.descend()
    return rounds.at, history, reason
