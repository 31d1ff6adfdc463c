"""Choosing the number of adaptive kernels by trial fits to the training rows."""

from collections.abc import Callable

from bayesmdn.model.pilot import TRIAL_ROWS, TRIAL_WEIGHTS, Pilot
from bayesmdn.model.problem import Problem

COUNTS = (1, 2, 3, 5, 8, 12)
ROWS_PER_KERNEL = 10
SMALL_WEIGHTS = 250  # after a trial this cheap, the search goes one count further
FAILED = 0.3  # in nats a row: added kernels cost less than this, unless their start was poor
CHEAP_COUNT = 3  # in a larger model, more kernels than this must earn their time
LEAST_GAIN = 0.004  # in nats for each row and added kernel
NOISE = 2.0  # in nats over all rows, for each added kernel


def _price(problem: Problem) -> float:
    """What its kernels must gain to be worth their time, in nats a row."""
    is_dear = problem.n_weights > SMALL_WEIGHTS
    return LEAST_GAIN * max(problem.kernels.n_kernels - CHEAP_COUNT, 0) * is_dear


def choose_kernel_count(
    with_count: Callable[[int], Problem], trial: Callable[[Problem, int], Pilot]
) -> tuple[int, tuple[tuple[int, float], ...]]:
    """The count whose trial fit promises the lowest loss on new rows, and each trial's loss.

    `trial` takes a problem and the number of the attempt. The evidence would choose too few: its
    Occam factor counts each kernel's weights as if every row's kernel were known, and it rates one
    mode, where a committee gains from several. So where it does favour more, a gain is no noise.
    """
    chosen = last = with_count(COUNTS[0])
    n_rows, best = len(chosen.rows.x), trial(chosen, 1)
    losses = {COUNTS[0]: best.loss}
    for place, count in enumerate(COUNTS[1:], 1):
        # One count that gains nothing may be a poor start, or a symmetry that it cannot match.
        patience = 2 if count <= 5 or last.n_weights <= SMALL_WEIGHTS else 1
        stalled = place - COUNTS.index(chosen.kernels.n_kernels) > patience
        too_few_rows = count > max(n_rows / ROWS_PER_KERNEL, 2)
        if stalled or too_few_rows or (count > 3 and last.n_weights > TRIAL_WEIGHTS):
            break
        found = trial(last := with_count(count), 1)
        if found.loss > best.loss + FAILED:
            found = min(found, trial(last, 2), key=lambda pilot: pilot.loss)
        losses[count], margin = found.loss, _price(last) - _price(chosen)
        if found.log_evidence <= best.log_evidence:
            margin += NOISE * (count - chosen.kernels.n_kernels) / min(n_rows, TRIAL_ROWS)
        if found.loss < best.loss - margin:
            chosen, best = last, found
    return chosen.kernels.n_kernels, tuple(losses.items())
