"""Newton rounds until the alphas solve their rule."""

from collections.abc import Callable

from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.rounds import Iterate, Outcome, Round, is_fixed_point
from bayesmdn.evidence.schedules.newton import NewtonRounds


def to_fixed_point(
    backend: CurvatureBackend[C, F], start: Iterate, tick: Callable[[], None]
) -> Outcome:
    """Stops at "tolerance" or "max_rounds"."""
    # Only the end counts here, so quasi-Newton steps that late rounds would take begin at once.
    reuse_steps = tuple(filter(None, backend.regime.reuse_steps)) or (0,)
    rounds, reason = NewtonRounds(backend, start, reuse_steps), "max_rounds"
    history: list[Round] = []
    while len(history) + 1 < backend.regime.max_rounds:
        history.append(rounds.advance(len(history)))
        tick()
        if is_fixed_point(backend, rounds.at, history[-1]):
            reason = "tolerance"
            break
    rounds.descend()
    return rounds.at, history, reason
