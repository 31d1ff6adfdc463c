"""Robust scaling of an input whose standard deviation would hide most of its values."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesmdn._core.types import Array

LEAST_ROWS = 12
CROWDED = 0.42  # standard deviations that hold half the values; 1.35 if normal, 0.69 if exponential
WILD_GAP, WILD_LOG_GAP = 2.0, 0.4  # in ranges of the other values, or of their logarithms
WILD_FRACTION = 0.05  # of the distinct values; more than that are a cluster
MAJORITY_GAP = 20.0  # for a value in most rows, such as zero
MARGIN = 0.1  # of the range, by which the straight part passes the ordinary values
WILD_DISTANCE = 1.0  # standard deviations from there to the wildest value


@dataclass(frozen=True)
class Warp:
    """A smooth, increasing map to mean 0 and standard deviation 1 over the ordinary values.

    With a `knee`, values first go through asinh((x - centre) / knee), which is a logarithm on
    both sides of the centre. Past `low` and `high`, wild values are drawn in by another asinh.
    """

    centre: float = 0.0
    knee: float | None = None
    mean: float = 0.0
    scale: float = 1.0
    low: float | None = None
    high: float | None = None
    softness: float = 1.0

    @classmethod
    def fit(cls, values: Array, weights: Array, logarithm: bool) -> Self | None:
        """None if values (n,) are well behaved, or only need a `logarithm` that is not allowed.

        The shape goes by distinct values, so that a code is one value however many rows hold it.
        """
        # sin(pi) is zero, and no cluster of values that the others are far from.
        noise = 1e-13 * min(np.abs(values).max(), 1e3)
        noise *= np.average(np.abs(values) < noise, weights=weights) < 2 / 3
        cleaned = np.where(np.abs(values) < noise, 0.0, values)
        distinct, group = np.unique(cleaned, return_inverse=True)
        counts = np.bincount(group, weights)
        if len(distinct) < 3 or counts.sum() < LEAST_ROWS:
            return None
        warp, ordinary = cls(), _ordinary(distinct, WILD_GAP)
        if _is_crowded(distinct[ordinary], counts[ordinary]):
            warp = cls(*_centre_and_knee(distinct[ordinary]))
            ordinary = _ordinary(warp._unscaled(distinct), WILD_LOG_GAP)
            warp = warp if logarithm else cls()
        first, last = distinct[ordinary][[0, -1]]
        inside = (values >= first - noise) & (values <= last + noise)
        if warp.knee is None:
            is_near = np.ptp(distinct) < MAJORITY_GAP * (last - first)
            if inside.all() or (is_near and np.average(inside, weights=weights) < 0.5):
                return None
        mean, scale = mean_and_scale(warp._unscaled(values[inside]), weights[inside])
        warp = replace(warp, mean=mean, scale=scale)
        return warp._with_tails(*warp(np.array([distinct[0], first, last, distinct[-1]])).tolist())

    @property
    def has_tails(self) -> bool:
        return self.low is not None or self.high is not None

    def __call__(self, values: Any, xp: Any = np) -> Any:
        """`xp` holds the functions clip, arcsinh and tanh, for arrays or for tensors."""
        inside, beyond = self._split(values, xp)
        return inside + self.softness * _asinh(beyond, self.softness, xp)

    def wildness(self, values: Any, xp: Any = np) -> Any:
        """0 for ordinary values, rising smoothly to 1 for wild ones."""
        return xp.tanh(self._split(values, xp)[1]) ** 2

    def invert(self, scaled: Array) -> Array:
        inside = self.ordinary(scaled)
        straight = inside + self.softness * np.sinh((scaled - inside) / self.softness)
        unscaled = self.mean + self.scale * straight
        return unscaled if self.knee is None else self.centre + self.knee * np.sinh(unscaled)

    def _unscaled(self, values: Any, xp: Any = np) -> Any:
        return values if self.knee is None else _asinh(values - self.centre, self.knee, xp)

    def ordinary(self, scaled: Any, xp: Any = np) -> Any:
        """Scaled values, with the wild ones moved to the edge of the others."""
        low, high = self.low, self.high
        return xp.clip(scaled, -np.inf if low is None else low, np.inf if high is None else high)

    def _split(self, values: Any, xp: Any) -> tuple[Any, Any]:
        scaled = _ratio(self._unscaled(values, xp) - self.mean, self.scale, xp)
        inside = self.ordinary(scaled, xp)
        return inside, scaled - inside

    def _with_tails(self, least: float, first: float, last: float, most: float) -> Self:
        margin = MARGIN * (last - first)
        reach = max(first - least, most - last, 2 * WILD_DISTANCE)
        softness = WILD_DISTANCE
        for _ in range(8):
            softness = WILD_DISTANCE / float(_asinh(np.array(reach), softness))
        low = first - margin if least < first else None
        high = last + margin if most > last else None
        return replace(self, low=low, high=high, softness=softness)


def mean_and_scale(values: Array, weights: Array | None) -> tuple[float, float]:
    low, span = values.min(), np.ptp(values)
    # Dividing by the deviation of a constant column would magnify its rounding noise.
    if span <= 4 * np.spacing(abs(low)):
        return float(low), 1.0
    unit = (values - low) / span  # squares neither overflow nor vanish
    mean = np.average(unit, weights=weights)
    deviation = np.sqrt(np.average((unit - mean) ** 2, weights=weights))
    return float(low + span * mean), float(span * deviation)


def _ratio(values: Any, unit: float, xp: Any) -> Any:
    with np.errstate(over="ignore"):
        return xp.clip(values / unit, -1e300, 1e300)


def _asinh(values: Any, unit: float, xp: Any = np) -> Any:
    return xp.arcsinh(_ratio(values, unit, xp))


def _shortest(ordered: Array, count: int) -> tuple[int, int]:
    """The first and last of the `count` neighbours that span least."""
    first = int(np.argmin(ordered[count - 1 :] - ordered[: len(ordered) - count + 1]))
    return first, first + count - 1


def _ordinary(ordered: Array, gap: float) -> slice:
    """The values that no gap of more than `gap` times their range cuts off from the bulk."""
    count = len(ordered)
    most_wild = max(min(3, count // 3), int(WILD_FRACTION * count))
    first, last = _shortest(ordered, count - most_wild)
    while True:
        # A few values say little about their range.
        span, size = ordered[last] - ordered[first], last - first + 1
        reach = (gap + 40 / size**2) * span
        start = int(np.searchsorted(ordered, ordered[first] - reach))
        stop = int(np.searchsorted(ordered, ordered[last] + reach, side="right"))
        if size <= 4 and span < 1e-6 * abs(ordered[first]):  # one value in two precisions
            return slice(None)
        if stop - start == size:
            return slice(start, stop)
        first, last = start, stop - 1


def _is_crowded(ordered: Array, counts: Array) -> bool:
    """Whether half the values, and half the rows, huddle together, and not as one of clusters."""
    size = len(ordered)
    limit = max(0.25, CROWDED * size / (size + 10))  # a few values may huddle by chance
    if size < 4 or max(_huddle(ordered, np.ones(size)), _huddle(ordered, counts)) >= limit:
        return False
    if size < 10 and 0.1 < (np.median(ordered) - ordered[0]) / np.ptp(ordered) < 0.9:
        return False  # the levels of a design, close together round its centre
    tail = max(3, int(WILD_FRACTION * size))
    between_clusters = np.sort(np.diff(ordered[tail:-tail]))[-2:].sum()
    return bool(between_clusters < min(0.7, 0.2 + 15 / size) * np.ptp(ordered))


def _huddle(ordered: Array, counts: Array) -> float:
    """The shortest range that holds more than half the counts, in standard deviations."""
    below = np.cumsum(counts)
    ends = np.searchsorted(below, below - counts + below[-1] / 2, side="right")
    fits = ends < len(ordered)
    return float((ordered[ends[fits]] - ordered[fits]).min()) / mean_and_scale(ordered, counts)[1]


def _centre_and_knee(ordered: Array) -> tuple[float, float]:
    """The asinh under which the values are likeliest as a uniform or a normal sample."""
    count = min(len(ordered), 200)
    places = (np.arange(count) + 0.5) / count * len(ordered) - 0.5
    points = np.interp(places, np.arange(len(ordered)), ordered)
    span = points[-1] - points[0]
    # A knee that holds only a value or two would win by a spike.
    least = max((points[3:] - points[:-3]).min() / span, 1e-100)
    widths = span * np.geomspace(least, 1, 30)
    inner = np.quantile(points, np.linspace(0.02, 0.98, 25))
    # A centre beyond either end makes a plain logarithm, of the distance from it.
    offsets = span * np.geomspace(least, 1, 100)
    centres = np.r_[inner.repeat(len(widths)), ordered[0] - offsets, ordered[-1] + offsets]
    knees = np.r_[np.tile(widths, len(inner)), offsets / 2, offsets / 2]
    ratios = (points - centres[:, None]) / knees[:, None]
    warped = np.arcsinh(ratios)
    width = np.minimum(np.ptp(warped, axis=1), np.sqrt(2 * np.pi * np.e) * warped.std(axis=1))
    cost = np.log(np.hypot(1, ratios)).mean(axis=1) + np.log(knees / span * width)
    cost[: -2 * len(offsets)] += 2 / count  # an inner centre is one more free parameter
    return float(centres[cost.argmin()]), float(knees[cost.argmin()])
