"""What one target's training values show by themselves: piles, near bounds, a grid, long tails."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.targets.transform import SLACK

NEIGHBOURS = 5  # the distinct values that a pile is set against
SHARES = (1.0, 100.0)  # the whole, as a fraction and as a percentage
MOST_CELLS = 200  # across the bulk of the values: a finer grid is no coarse rounding
LARGEST_COUNT = 1e4  # whole numbers that are nearly all larger are amounts
MISSING_ROWS = 8  # that a next cell would hold, if a grid did not end
CROWDED = 4.0  # as a log-normal is whose logarithm has a standard deviation of 1.1
LONG_TAIL = 3.0  # a Gaussian has 1.7, Laplace's distribution 2.3, and a t with 3 degrees 4.1


@dataclass(frozen=True, eq=False)
class Column:
    """Side 0 is the lower end, and side 1 the upper."""

    values: Array  # (rows,), with a typical value for each censored row
    weights: Array  # (rows,)
    exact: Array  # (rows,)
    resolution: float

    def quantile(self, q: float | list[float]) -> Array:
        return np.quantile(self.values, q, weights=self.weights, method="inverted_cdf")

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
        """The sorted values, and the number of rows known to be at each."""
        distinct, position = np.unique(self.values, return_inverse=True)
        return distinct, np.bincount(position, self.weights * self.exact)

    def from_side(self, side: int) -> tuple[Array, Array]:
        distinct, counts = self._distinct
        return (distinct[::-1], counts[::-1]) if side else (distinct, counts)

    def extreme(self, side: int) -> float:
        return float(self.from_side(side)[0][0])

    def inset(self, bound: float, side: int) -> float:
        """The distance from a bound to the nearest value inside it."""
        distances = (self.from_side(side)[0] - bound) * (1 - 2 * side)
        return float(distances[distances > 0][0]) if np.isfinite(bound) else 0.0

    def share_at(self, value: float) -> float:
        """The share of the rows that are known to be within half a step of `value`."""
        distinct, counts = self._distinct
        is_there = np.abs(distinct - value) <= self.resolution / 2
        return float(counts[is_there].sum() / self.weights.sum())

    def has_pile(self, bound: float, side: int, ratio: float = 2.0, least: float = 2.0) -> bool:
        """Whether the extreme value is `bound`, in far more rows than its neighbours are."""
        distinct, counts = self.from_side(side)
        others = counts[1 : 1 + NEIGHBOURS].max(initial=0)
        return bool(distinct[0] == bound and counts[0] >= max(least, ratio * others))

    def is_clipped(self, side: int) -> bool:
        """Whether the rows pile up at their extreme, as at an instrument's limit."""
        return self.has_pile(self.extreme(side), side, 4, max(5, 0.005 * self.weights.sum()))

    def ends_abruptly(self, side: int) -> bool:
        """On a grid: whether the last cell is so full that the next should not be empty."""
        distinct, counts = self.from_side(side)
        is_adjacent = abs(distinct[1] - distinct[0]) < 1.5 * self.resolution
        fall = min(1, counts[0] / max(counts[1], 1)) if is_adjacent else 0
        return bool(counts[0] * fall >= MISSING_ROWS)

    def natural_bound(self, side: int) -> float | None:
        """Zero, or for a proportion 1 or 100, if the values come near it without crossing it."""
        low, high = self.extreme(0), self.extreme(1)
        bounds = [b for b in (0.0, *SHARES) if high <= b and (low >= 0 or not b)] if side else [0.0]
        if not bounds or (low < 0 and not side):
            return None
        levels = [1.0, 0.9, 0.5] if side else [0.0, 0.1, 0.5]
        nearest, tenth, middle = np.abs(self.quantile(levels) - bounds[0])
        # Counts keep further from zero than amounts do.
        is_near = nearest <= (middle / 3 if self.is_whole else min(middle / 4, tenth / 2))
        return bounds[0] if is_near or nearest <= middle / 15 else None

    def crowds(self, bound: float, side: int) -> bool:
        """Whether most values lie far nearer the bound than the furthest do."""
        middle, far = np.abs(self.quantile([0.5, 0.1 if side else 0.9]) - bound)
        return bool(middle < far / CROWDED)

    @cached_property
    def origin(self) -> float:
        """A point of the grid: zero if that is one, or else the commonest value."""
        distinct, counts = self._distinct
        commonest = float(distinct[counts.argmax()])
        steps = commonest / self.resolution if self.resolution else 0
        return 0.0 if abs(steps - round(steps)) < 100 * SLACK else commonest

    @property
    def is_whole(self) -> bool:
        known = self.values[self.exact]
        is_small = np.abs(self.quantile([0.1, 0.5, 0.9])).min() < LARGEST_COUNT
        return abs(self.resolution - 1) < SLACK and is_small and bool((known % 1 == 0).all())

    @property
    def may_be_coarse(self) -> bool:
        """Whether the grid has so few cells that a kernel may be narrower than one."""
        return bool(np.ptp(self.quantile([0.02, 0.98])) < MOST_CELLS * self.resolution)

    @cached_property
    def spread(self) -> float:
        """Half the interquartile range, or the mean distance from the median if that is zero."""
        low, middle, high = self.quantile([0.25, 0.5, 0.75])
        mean_distance = np.average(np.abs(self.values - middle), weights=self.weights)
        return float((high - low) / 2 or mean_distance)

    @cached_property
    def has_long_tails(self) -> bool:
        """Whether the furthest values lie far beyond the bulk, as a second mode's do not."""
        distances = replace(self, values=np.abs(self.values - self.quantile(0.5)))
        bulk, far = distances.quantile([0.95, 0.999])
        return bool(far > LONG_TAIL * max(bulk, self.resolution))
