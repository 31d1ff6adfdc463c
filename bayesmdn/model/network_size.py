"""The depth and width of a network that is left out, from trial fits and from the rows.

The evidence cannot choose: it favours the smaller network even where the larger predicts better.
"""

from collections.abc import Callable
from itertools import pairwise

from bayesmdn.model.defaults import first_layer_limit
from bayesmdn.model.problem import Problem
from bayesmdn.model.target_choice import Pilot
from bayesmdn.model.training_rows import TrainingRows
from bayesmdn.networks import MLP, Architecture

DEEP_GAMMA = 60.0  # for each target; with less, a second layer gains nothing
FULL = 0.8  # the share of a network's weights past which gamma shows that it is too small
MANY_ROWS = 3000  # these determine far more parameters than a trial's sample does
LEAST_GAIN = 0.02  # of a second layer, in nats a row
SECOND_MODE = 0.2  # the gain of a second kernel that shows one, in nats a row
WIDTH, GROWTH = 5.0, 1 / 6  # two layers have WIDTH × rows ** GROWTH units each
MOST_WEIGHTS = 750  # past this, width costs more time than it is worth
TRIAL_UNITS, TRIAL_UNITS_PER_TARGET = 12, 4
SURE_KERNELS = 3


def needs_depth(
    shallow: Architecture,
    problem: Callable[[Architecture, int], Problem],
    trial: Callable[[Problem], Pilot],
) -> bool:
    """Whether the rows determine many parameters, and two layers make better use of them.

    `problem` takes a network and a number of kernels.
    """
    best = problem(shallow, 1)
    enough = min(DEEP_GAMMA * best.rows.y.shape[1], FULL * best.n_weights)
    if trial(best).gamma <= enough:
        return False
    # One kernel spends any number of parameters on chasing the rows of a second mode.
    if trial(two := problem(shallow, 2)).loss < trial(best).loss - SECOND_MODE:
        best = two
    if trial(best).gamma <= enough:
        return False
    if len(best.rows.x) > MANY_ROWS:
        return True
    deeper = problem(deep_trial(best.rows), best.kernels.n_kernels)
    return trial(deeper).loss < min(trial(best).loss, trial(two).loss) - LEAST_GAIN


def _two_layers(rows: TrainingRows, units: int) -> MLP:
    return MLP((min(units, first_layer_limit(rows)), units))


def deep_trial(rows: TrainingRows) -> MLP:
    """Two layers with about as many weights as the one that they are tried against."""
    return _two_layers(rows, max(TRIAL_UNITS, TRIAL_UNITS_PER_TARGET * min(rows.y.shape[1], 5)))


def deep(shallow: Problem) -> MLP:
    """Two layers that widen with the rows, as far as MOST_WEIGHTS or the size of `shallow`."""
    rows = shallow.rows
    n_rows, n_inputs = rows.x.shape

    def n_weights(units: int) -> int:
        sizes = n_inputs, *_two_layers(rows, units).layers, shallow.kernels.n_outputs
        return sum((below + 1) * above for below, above in pairwise(sizes))

    units = max(round(WIDTH * n_rows**GROWTH), TRIAL_UNITS)
    while units > TRIAL_UNITS and n_weights(units) > max(MOST_WEIGHTS, shallow.n_weights):
        units -= 1
    return _two_layers(rows, units)


def corrected_loss(found: Pilot, rows: TrainingRows) -> float:
    """With the correction of Akaike's criterion (AICc) for a gamma not small beside the data.

    Without it, two layers gain by every kernel that is added, and fit the noise with them.
    """
    n_rows, n_targets = rows.y.shape
    each = found.gamma / n_rows
    return found.loss + each**2 / max(n_targets - each, 0.01)


def fewest_kernels(rows: TrainingRows) -> int:
    """For two layers. Many rows show shapes that a sample cannot, and spare kernels fade."""
    return min(1 + len(rows.x) // MANY_ROWS, SURE_KERNELS)
