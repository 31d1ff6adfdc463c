"""Choosing the number of adaptive kernels by trial fits to the training rows."""

from collections.abc import Callable

from bayesmdn.model.pilot import TRIAL_ROWS, TRIAL_WEIGHTS
from bayesmdn.model.problem import Problem

COUNTS = (1, 2, 3, 5, 8, 12)
ROWS_PER_KERNEL = 10
SMALL_WEIGHTS = 250  # after a trial this cheap, the search goes one count further
FAILED = 0.3  # in nats a row: added kernels cost less than this, unless their start was poor
CHEAP_COUNT = 3  # in a larger model, more kernels than this must earn their time
LEAST_GAIN = 0.004  # in nats for each row and added kernel
NOISE = 2.0  # in nats over all rows, for each added kernel


def _margin(problem: Problem) -> float:
    """What its kernels must gain, in nats a row."""
    count = problem.kernels.n_kernels
    dear = max(count - CHEAP_COUNT, 0) if problem.n_weights > SMALL_WEIGHTS else 0
    return NOISE * count / min(len(problem.rows.x), TRIAL_ROWS) + LEAST_GAIN * dear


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
    costs = {chosen: losses[chosen] + _margin(problem)}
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
        costs[count] = losses[count] + _margin(problem)
        chosen = min(costs, key=costs.__getitem__)
    return chosen, tuple(losses.items())
