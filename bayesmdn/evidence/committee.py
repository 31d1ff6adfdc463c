"""Which of a committee's members predict."""

from collections.abc import Sequence

from bayesmdn.evidence.member import Member

MOST_GAP = 0.25  # behind the best member, in nats a row: the cost of kernels 1.3 times too wide
GAP_NOISE = 5.0  # in nats over all rows: what the start alone changes in a sound fit


def sound_members(members: Sequence[Member], n_rows: float) -> tuple[bool, ...]:
    """Which members did not fail, for members in order of falling evidence.

    One that is stuck on the wrong branches, or never found the signal, would put its whole share
    of the mass where there are no data. The evidence favours simple fits and the expected loss
    flexible ones, so members are judged by the mean of the two.
    """
    losses = [(member.expected_loss() - member.log_evidence) / 2 for member in members]
    return tuple(loss - losses[0] <= MOST_GAP * n_rows + GAP_NOISE for loss in losses)
