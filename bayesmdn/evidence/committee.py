"""Which of a committee's members predict."""

from collections.abc import Sequence

from bayesmdn.evidence.member import Member

# How far behind the best member one may be, in nats for each row.
MOST_EVIDENCE_GAP, MOST_LOSS_GAP = 0.5, 0.15
LOSS_NOISE = 5.0  # in nats over all rows: what the start alone changes in a sound fit


def sound_members(members: Sequence[Member], n_rows: float) -> tuple[bool, ...]:
    """Which members did not fail, for members in order of falling evidence.

    One that is stuck on the wrong branches, or never found the signal, would put its whole share
    of the mass where there are no data. The evidence alone misses some, as it favours the simple.
    """
    best = members[0]
    return tuple(
        best.log_evidence - member.log_evidence <= MOST_EVIDENCE_GAP * n_rows
        and member.expected_loss() - best.expected_loss() <= MOST_LOSS_GAP * n_rows + LOSS_NOISE
        for member in members
    )
