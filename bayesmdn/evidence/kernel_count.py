"""Choosing the number of adaptive kernels by trial fits to the training rows."""

from collections.abc import Callable

from bayesmdn.evidence.trials import TRIAL_ROWS, TRIAL_WEIGHTS
from bayesmdn.model import Problem

COUNTS = (1, 2, 3, 5, 8, 12)
ROWS_PER_KERNEL = 10
SMALL_WEIGHTS = 250  # after a trial this cheap, the search goes one count further
FAILED = 0.3  # in nats a row: added kernels cost less than this, unless their start was poor
CHEAP_COUNT = 3  # more kernels than this are dear, and must earn their time
LEAST_GAIN = 0.004  # in nats for each row and added kernel
NOISE = 1.0  # in nats over all rows, for each added kernel


def choose_kernel_count(
    with_count: Callable[[int], Problem], loss: Callable[[Problem, int], float]
) -> tuple[int, tuple[tuple[int, float], ...]]:
    """The count whose trial fit promises the lowest loss on new rows, and each trial's loss.

    `loss` takes a problem and the number of the attempt. The evidence would choose too few: its
    Occam factor counts each kernel's weights as if every row's kernel were known, and it rates one
    mode, where a committee gains from several.
    """
    chosen, problem = COUNTS[0], with_count(COUNTS[0])
    n_rows, losses = len(problem.rows.x), {chosen: loss(problem, 1)}
    margin = LEAST_GAIN + NOISE / min(n_rows, TRIAL_ROWS)
    for place, count in enumerate(COUNTS[1:], 1):
        # One count that gains nothing may be a poor start, or a symmetry that it cannot match.
        is_small = problem.n_weights <= SMALL_WEIGHTS
        stalled = place - COUNTS.index(chosen) > (2 if count <= 5 or is_small else 1)
        too_few_rows = count > max(n_rows / ROWS_PER_KERNEL, 2)
        if stalled or too_few_rows or (count > 3 and problem.n_weights > TRIAL_WEIGHTS):
            break
        problem = with_count(count)
        losses[count] = loss(problem, 1)
        if losses[count] > losses[chosen] + FAILED:
            losses[count] = min(losses[count], loss(problem, 2))
        if losses[count] < losses[chosen] - margin * max(count - max(chosen, CHEAP_COUNT), 0):
            chosen = count
    return chosen, tuple(losses.items())
