"""How many members a committee has, and which of them predict."""

from collections.abc import Sequence

from bayesmdn.evidence.member import Member
from bayesmdn.evidence.regimes import CHEAP_WORK, FEW_WEIGHTS, SKETCHED_WEIGHTS
from bayesmdn.model import Problem

MOST_GAP = 0.25  # behind the best member, in nats a row: the cost of kernels 1.3 times too wide
GAP_NOISE = 5.0  # in nats over all rows: what the start alone changes in a sound fit
CHEAP_ROWS = 5000  # for a few weights


def committee_size(problem: Problem) -> int:
    """Eight where members are cheap and four where they are dear; one if it has one optimum."""
    n_rows, n_weights = problem.settled.n_rows, problem.n_weights
    if (problem.network.linear and problem.kernels.identifiable) or n_weights > SKETCHED_WEIGHTS:
        return 1
    is_cheap = n_rows * n_weights <= CHEAP_WORK
    return 8 if is_cheap or (n_weights <= FEW_WEIGHTS and n_rows <= CHEAP_ROWS) else 4


def sound_members(members: Sequence[Member], n_rows: float) -> tuple[bool, ...]:
    """Which members did not fail, for members in order of falling evidence.

    One that is stuck on the wrong branches, or never found the signal, would put its whole share
    of the mass where there are no data. The evidence favours simple fits and the expected loss
    flexible ones, so a member has failed only if it is far behind by both.
    """
    best, most = members[0], MOST_GAP * n_rows + GAP_NOISE
    return tuple(
        min(best.log_evidence - m.log_evidence, m.expected_loss() - best.expected_loss()) <= most
        for m in members
    )
