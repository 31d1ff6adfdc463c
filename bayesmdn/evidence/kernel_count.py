"""Choosing the number of adaptive kernels by trial fits to the training rows."""

from collections.abc import Callable

import numpy as np

from bayesmdn.evidence.member import fit_member
from bayesmdn.evidence.regimes import resolve
from bayesmdn.model import Problem

COUNTS = (1, 2, 3, 5, 8, 12)
TRIAL_ROWS, TRIAL_ROUNDS, TRIAL_WEIGHTS = 1500, 40, 1500
ROWS_PER_KERNEL = 10
COMMITTEE_NOISE = 0.5  # the share of one fit's noise that averaging several leaves
SMALL_WEIGHTS = 250  # after a trial this cheap, the search goes one count further
FAILED = 0.3  # in nats a row: added kernels cost less than this, unless their start was poor
CHEAP_COUNT = 3  # more kernels than this are dear, and must earn their time
LEAST_GAIN = 0.004  # in nats for each row and added kernel
NOISE = 1.0  # in nats over all rows, for each added kernel


def _trial(problem: Problem, attempt: int = 1) -> float:
    """The expected loss of a new row for a committee fitted to all rows, from one fit to some."""
    rows, seed = problem.rows, problem.settled.seed
    kept = np.sort(np.random.default_rng(seed).permutation(len(rows.x))[:TRIAL_ROWS])
    sample = problem.on_rows(kept)
    regime = resolve(sample, max_rounds=TRIAL_ROUNDS)
    member = fit_member(sample, regime, np.random.SeedSequence([seed, attempt]))
    noise_left = COMMITTEE_NOISE * sample.rows_counted / problem.rows_counted
    return member.expected_loss(noise_left) / sample.rows_counted


def choose_kernel_count(
    with_count: Callable[[int], Problem],
) -> tuple[int, tuple[tuple[int, float], ...]]:
    """The count whose trial fit promises the lowest loss on new rows, and each trial's loss.

    The evidence would choose too few: its Occam factor counts each kernel's weights as if every
    row's kernel were known, and it rates one mode, where a committee gains from several.
    """
    chosen, problem = COUNTS[0], with_count(COUNTS[0])
    n_rows, losses = len(problem.rows.x), {chosen: _trial(problem)}
    margin = LEAST_GAIN + NOISE / min(n_rows, TRIAL_ROWS)
    for place, count in enumerate(COUNTS[1:], 1):
        # One count that gains nothing may be a poor start, or a symmetry that it cannot match.
        is_small = problem.n_weights <= SMALL_WEIGHTS
        stalled = place - COUNTS.index(chosen) > (2 if count <= 5 or is_small else 1)
        too_few_rows = count > max(n_rows / ROWS_PER_KERNEL, 2)
        if stalled or too_few_rows or (count > 3 and problem.n_weights > TRIAL_WEIGHTS):
            break
        problem = with_count(count)
        losses[count] = _trial(problem)
        if losses[count] > losses[chosen] + FAILED:
            losses[count] = min(losses[count], _trial(problem, attempt=2))
        if losses[count] < losses[chosen] - margin * max(count - max(chosen, CHEAP_COUNT), 0):
            chosen = count
    return chosen, tuple(losses.items())
