"""A coarse outline of the training inputs, to flag rows that are unlike them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array

_SAMPLE_ROWS = 1500
_MAX_CLUSTERS = 24
_ROWS_PER_CLUSTER = 20
_LLOYD_STEPS = 5
_RIDGE = 1e-4  # keeps duplicated columns invertible
_TAIL_FRACTION = 0.002  # of ordinary rows, that exponential tails would put beyond the bins


@dataclass(frozen=True, eq=False)
class Support:
    """Three outlines of the training inputs; a row that leaves any of them is outside.

    Occupied bins of each column catch values beyond the range or in a gap. An ellipsoid catches
    rows off the correlation structure. Balls round cluster means catch holes. Only bins and
    averages are kept, never a row.
    """

    origin: Array  # (d,)
    unit: Array  # (d,)
    bin_width: float
    bins: tuple[Array, ...]  # d sorted arrays of the bins that are next to a row or in a tail
    joint: Array  # (c,) the columns that the ellipsoid and the balls use
    whitener: Array  # (c, c)
    ellipsoid_radius: float
    centres: Array  # (clusters, c)
    ball_radius: float

    @classmethod
    def fit(cls, x: Array) -> Self:
        """Outline the encoded inputs x (n, d)."""
        n_rows = len(x)
        sample = x[np.random.default_rng(0).permutation(n_rows)[:_SAMPLE_ROWS]]
        low, high = np.quantile(sample, [0.01, 0.99], axis=0)
        core = np.clip(sample, low, high)  # one wild row must not stretch the outline
        origin = core.mean(axis=0)
        noise = 1e-12 * np.abs(origin)
        span = np.where(high - low > noise, high - low, np.ptp(x, axis=0))
        unit = np.where(span > noise, span, np.maximum(1e3 * noise, 1e-12))

        # Few rows say little about where the next may fall, so every outline widens.
        bin_width = 0.04 + 5 / n_rows
        bins = tuple(
            _column_bins(*column, bin_width)
            for column in zip(x.T, _tails(sample).transpose(2, 0, 1), origin, unit)
        )

        # A rare category is far from everything, so two-valued columns are left to their bins.
        joint = np.flatnonzero(((core > low + noise) & (core < high - noise)).any(axis=0))
        if len(joint) < 2 or len(sample) < 2 * len(joint) + 5:
            nothing = np.empty((0, 0))
            return cls(origin, unit, bin_width, bins, joint[:0], nothing, 0.0, nothing, 0.0)
        points, core = (((rows - origin) / unit)[:, joint] for rows in (sample, core))
        variances, axes = np.linalg.eigh(core.T @ core / len(core))
        whitener = axes / np.sqrt(variances + _RIDGE * variances.mean())
        centres = _cluster_means(core)
        slack = 1.3 + 4 * (len(joint) + 2) / len(sample)
        ellipsoid_radius = slack * np.quantile(np.linalg.norm(points @ whitener, axis=1), 0.995)
        ball_radius = max(slack * np.quantile(_nearest(points, centres), 0.995), 2 * bin_width)
        outlines = whitener, float(ellipsoid_radius), centres, float(ball_radius)
        return cls(origin, unit, bin_width, bins, joint, *outlines)

    def outside(self, x: Array) -> Array:
        """Which rows of x (n, d) are unlike the training inputs: Booleans (n,)."""
        # `_outside` holds a few copies of its rows at once.
        chunks = blocks(len(x), 4 * (x.shape[1] + _MAX_CLUSTERS), CHUNK_FLOATS)
        return np.concatenate([np.empty(0, bool), *(self._outside(x[rows]) for rows in chunks)])

    def _outside(self, x: Array) -> Array:
        flags = np.zeros(len(x), dtype=bool)
        for column, origin, unit, bins in zip(x.T, self.origin, self.unit, self.bins, strict=True):
            numbers = _bin(column, origin, unit, self.bin_width)
            flags |= bins.take(bins.searchsorted(numbers), mode="clip") != numbers
        if len(self.joint):
            points = ((x[~flags] - self.origin) / self.unit)[:, self.joint]
            off_axis = np.linalg.norm(points @ self.whitener, axis=1) > self.ellipsoid_radius
            flags[~flags] = off_axis | (_nearest(points, self.centres) > self.ball_radius)
        return flags

    def to_state(self) -> dict[str, Any]:
        """Everything that `from_state` needs, in types that JSON holds."""
        names = [field.name for field in fields(self) if field.name != "bins"]
        state = {name: np.asarray(getattr(self, name)).tolist() for name in names}
        return {**state, "bins": [numbers.tolist() for numbers in self.bins]}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        arrays = {key: np.array(state[key]) for key in ("origin", "unit", "whitener", "centres")}
        bins, joint = tuple(map(np.array, state["bins"])), np.array(state["joint"], dtype=int)
        return cls(**{**state, **arrays, "bins": bins, "joint": joint})


def _bin(column: Array, origin: float, unit: float, width: float) -> Array:
    return np.rint((column - origin) / (unit * width))


def _tails(sample: Array) -> Array:
    """Each column's lower and upper tail, from its inner end to its outer: (2, 2, d).

    The few rows in a long tail leave gaps between them, and the next row may well pass them all.
    So a tail is continued as an exponential, further where more columns could raise a flag.
    """
    levels = np.array([[0.25, 0.75], [0.05, 0.95], [0.01, 0.99]])
    shoulder, inner, outer = np.quantile(sample, levels, axis=0)
    # A far cluster or a rare category is no tail, so the shoulder limits the scale.
    scale = np.minimum(np.abs(outer - inner), 2.5 * np.abs(inner - shoulder)) / np.log(5)
    reach = scale * np.log(0.05 * sample.shape[1] / _TAIL_FRACTION)
    return np.stack([inner, inner + [[-1], [1]] * reach], axis=1)


def _column_bins(column: Array, tails: Array, origin: float, unit: float, width: float) -> Array:
    chunks = (column[rows] for rows in blocks(len(column), 1))
    occupied = np.concatenate([np.unique(_bin(chunk, origin, unit, width)) for chunk in chunks])
    ends = np.sort(_bin(tails, origin, unit, width))
    in_tails = [np.arange(first, last + 1) for first, last in ends if first < last]
    return np.unique(np.concatenate([occupied - 1, occupied, occupied + 1, *in_tails]))


def _squared_distances(points: Array, centres: Array) -> Array:
    squares = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1)
    return np.maximum(squares - 2 * points @ centres.T, 0)


def _nearest(points: Array, centres: Array) -> Array:
    return np.sqrt(_squared_distances(points, centres).min(axis=1))


def _cluster_means(points: Array) -> Array:
    """Rough k-means of shuffled points. scikit-learn's would cost more than the whole outline."""
    centres = points[: np.clip(len(points) // _ROWS_PER_CLUSTER, 1, _MAX_CLUSTERS)]
    for _ in range(_LLOYD_STEPS):
        members = np.eye(len(centres))[_squared_distances(points, centres).argmin(axis=1)]
        members = members[:, members.sum(axis=0) >= 3]  # the mean of one row is that row
        centres = members.T @ points / members.sum(axis=0)[:, None]
    return centres
