"""The training targets as the kernels see them, and how narrow or wide a kernel may be."""

from collections.abc import Sequence

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.kernels.base import TrainingTargets
from bayesmdn.model.pilot import Pilot
from bayesmdn.model.problem import Settled
from bayesmdn.model.training_rows import TrainingRows
from bayesmdn.targets import Transform
from bayesmdn.targets.maps import Log
from bayesmdn.targets.observations import observe, typical_latent

CELL_RESOLUTION = 0.2  # of a cell's length: a kernel half that wide lies wholly in one cell
# The kernel that makes a point mass could be wide at little cost, and under a logarithm its far
# tail would then hold most of the mean. The ceiling is this share of the range, or this if more.
WIDEST_SHARE, WIDEST_LOG = 0.3, 2.5
NARROWEST, LEAST_WIDTH = 0.02, 0.3  # a quantile of the widths that the rows show; a share of it


def latent_targets(
    rows: TrainingRows,
    transforms: Sequence[Transform],
    resolution: Array,
    standardise: bool,
    floor: float = 0.0,
) -> TrainingTargets:
    if rows.ends is None and all(transform.is_plain for transform in transforms):
        return TrainingTargets(rows.y, rows.weights, resolution, standardise)
    values, steps = np.empty_like(rows.y), np.empty_like(resolution)
    for j, transform in enumerate(transforms):
        values[:, j] = typical_latent(transform, rows.y[:, j])
        inside = transform.inside(np.clip(rows.y[:, j], transform.low, transform.high))
        step = CELL_RESOLUTION * transform.step or resolution[j]
        steps[j] = max(step * np.exp(transform.map.log_slope(inside).min()), 2 * floor)
    low, high = observe(transforms, rows.y, rows.ends)[0].T[[0, -1]]
    below, above = high[np.isinf(low)], low[np.isinf(high)]
    seen = below.min() if len(below) else -np.inf, above.max() if len(above) else np.inf
    widest = np.inf
    if transforms[0].has_masses and isinstance(transforms[0].map, Log):
        widest = max(WIDEST_SHARE * np.ptp(values), WIDEST_LOG)
    return TrainingTargets(values, rows.weights, steps, standardise, seen, widest)


def least_width(pilot: Pilot, settled: Settled) -> float:
    """A floor for every kernel that is well below those within `seen`, so that it costs nothing.

    The rows do not bound the width of a kernel beyond `seen`, such as one for the zeros. Were it
    very narrow, the likelihood would be a cliff in its mean, at which chains diverge.
    """
    latent, seen, unit = pilot.latent, settled.seen, settled.kernels["unit"].item()
    weights = latent.weights * ((seen[0] < latent.centres) & (latent.centres < seen[1]))
    if not weights.any():
        return 0.0
    narrowest = np.quantile(pilot.widths(), NARROWEST, weights=weights, method="inverted_cdf")
    # More rows than the pilot saw may show narrower kernels.
    width = LEAST_WIDTH * narrowest * np.sqrt(len(latent) / settled.n_rows)
    # Rounded, so that the problem's fingerprint does not hang on the pilot's last digits.
    return float(unit * 2 ** np.floor(np.log2(width / unit)))
