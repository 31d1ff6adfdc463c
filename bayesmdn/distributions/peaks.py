"""Modes and highest-density regions of mixtures on the line or the circle."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, pack
from bayesmdn.distributions.mesh import Mesh, join_sorted
from bayesmdn.distributions.roots import find_roots, halley_slope

if TYPE_CHECKING:
    from bayesmdn.distributions.scalar import ScalarMixture


def highest_modes(mixture: ScalarMixture, k: int, faintest: float) -> Array:
    """(n, k), highest first, padded with NaN. None is under `faintest` times the highest."""
    points = _search_points(mixture)
    rows, peaks = _turning_points(
        mixture, points, mixture.kernel_sum.rises_on(points), troughs=False
    )
    heights = mixture.kernel_sum.log_at(peaks, rows)
    order = np.lexsort((-heights, rows))
    order = order[np.exp(heights[order] - heights[order[rows.searchsorted(rows)]]) >= faintest]
    modes = pack(rows[order], mixture.wrap(peaks[order]), len(mixture), k)
    # On a flat circle every angle is a mode.
    modes[:, 0] = np.where(np.isnan(modes[:, 0]), mixture.dominant(), modes[:, 0])
    return modes


def highest_density_region(mixture: ScalarMixture, p: float) -> Array:
    """(n, k, 2): the intervals on which the density exceeds the level that leaves p above it."""
    n = len(mixture)
    points = _search_points(mixture)
    heights, rises = mixture.kernel_sum.profile(points)
    # With its turning points among them, the density is monotone between neighbouring points.
    turns = pack(*_turning_points(mixture, points, rises, troughs=True), n)
    heights = np.hstack([_close_circle(mixture, points, heights), _at(mixture, turns)])
    points = np.hstack([for_rows(points, n), turns])
    order = points.argsort(axis=1, kind="stable")
    points = np.fmax.accumulate(np.take_along_axis(points, order, axis=1), axis=1)
    heights = np.take_along_axis(heights, order, axis=1)
    heights = np.where(np.isnan(heights), _last(heights), heights)

    crossings = _Crossings(mixture, points, heights)

    def shortfall(level: Array, rows: Array) -> tuple[Array, Array]:
        index, x, slope, sign = crossings.at(level, rows)
        with np.errstate(divide="ignore"):
            rate = np.exp(level) * np.bincount(index, 1 / np.abs(slope), len(rows))
        return p - crossings.mass_above(level, rows, index, x, sign), rate

    everyone = np.arange(n)
    start = _rough_level(points, heights, p)
    lowest, highest = np.maximum(heights.min(axis=1), start - 100), heights.max(axis=1)
    # At a turning point the mass changes infinitely fast, and Newton's step would be nil.
    scale = np.minimum(highest - lowest, 1.0)
    start = np.clip(start - 1e-4 * scale, lowest + 1e-4 * scale, highest)
    level = find_roots(shortfall, lowest, highest, start, 1e-9 * scale + 1e-15)
    rows, x, _, sign = crossings.at(level, everyone)
    # A region that is open at the start of the circle closes the arc that opens last.
    closes = sign < 0
    through_zero = closes & (np.arange(len(rows)) == np.searchsorted(rows, rows))
    order = np.lexsort((through_zero[closes], rows[closes]))
    ends = np.stack([x[~closes], x[closes][order]], axis=1)
    region = pack(rows[closes], mixture.wrap(ends), n)

    # No level holds p where the density is flat, and there any set of that mass is as good.
    flat = np.flatnonzero(np.abs(p - crossings.mass_above(level, everyone, rows, x, sign)) > 1e-4)
    if flat.size:
        region[flat] = np.nan
        region[flat, 0] = mixture.take(flat).interval(p)
    return region[:, : np.isfinite(region[..., 0]).sum(axis=1).max()]


def _search_points(mixture: ScalarMixture) -> Array:
    return join_sorted(Mesh(mixture.edges(mixture.cycle)).points, mixture.bounds())


def _close_circle(mixture: ScalarMixture, points: Array, values: Array) -> Array:
    """Make values agree exactly at the two ends of a circle, whatever the rounding."""
    if mixture.cycle is None:
        return values
    return np.where(points == mixture.cycle, values[:, :1], values)


def _at(mixture: ScalarMixture, points: Array) -> Array:
    """The log density at points (n, t) that are padded with NaN."""
    values = np.full(points.shape, np.nan)
    rows, columns = np.nonzero(~np.isnan(points))
    values[rows, columns] = mixture.kernel_sum.log_at(points[rows, columns], rows)
    return values


def _last(values: Array) -> Array:
    """Each row's last value before its padding: (n, 1)."""
    return np.take_along_axis(values, (~np.isnan(values)).sum(axis=1, keepdims=True) - 1, axis=1)


def _turning_points(
    mixture: ScalarMixture, points: Array, rises: Array, *, troughs: bool
) -> tuple[Array, Array]:
    """The rows (m,) and places (m,) of the peaks, and of the troughs too if asked."""
    rises = _close_circle(mixture, points, rises)
    turns = rises[:, :-1] != rises[:, 1:]
    rows, left = np.nonzero(turns if troughs else turns & rises[:, :-1])
    sign = np.where(rises[rows, left], -1.0, 1.0)
    points = for_rows(points, len(mixture))
    low, high = points[rows, left], points[rows, left + 1]

    def slope_at(x: Array, active: Array) -> tuple[Array, Array]:
        _, slope, curvature = sign[active] * mixture.kernel_sum.log_derivatives_at(x, rows[active])
        return slope, curvature

    cell = high - low
    return rows, find_roots(slope_at, low, high, (low + high) / 2, 1e-9 * cell, 1e-5 * cell)


def _rough_level(points: Array, heights: Array, p: float) -> Array:
    """The log density (n,) above which the trapezoid rule finds p of the mass."""
    masses = np.gradient(points, axis=1) * np.exp(heights)
    order = np.argsort(-heights, axis=1)
    held = np.take_along_axis(masses, order, axis=1).cumsum(axis=1)
    rows = np.arange(len(points))
    return heights[rows, order[rows, (held >= p * held[:, -1:]).argmax(axis=1)]]


class _Crossings:
    """Where a log density, `heights` at `points` (n, g) and monotone between, crosses a level."""

    def __init__(self, mixture: ScalarMixture, points: Array, heights: Array) -> None:
        self.mixture, self.points, self.heights = mixture, points, heights
        # The levels tried draw ever closer, so a cell's last crossing is the best start.
        self.latest = np.full(points.shape, np.nan)

    def at(self, level: Array, rows: Array) -> tuple[Array, Array, Array, Array]:
        """For each crossing: its index into `rows`, its place, its slope, and 1 if up else -1."""
        points, heights = self.points[rows], self.heights[rows]
        above = heights > level[:, None]
        if self.mixture.cycle is None:
            above &= (points > points[:, :1]) & (points < points[:, -1:])
        index, left = np.nonzero(above[:, :-1] != above[:, 1:])
        sign = np.where(above[index, left], -1.0, 1.0)
        low, high = points[index, left], points[index, left + 1]
        before, after = heights[index, left], heights[index, left + 1]
        owners, levels, slopes = rows[index], level[index], np.empty(len(index))

        def gap_at(x: Array, active: Array) -> tuple[Array, Array]:
            value, slope, curvature = self.mixture.kernel_sum.log_derivatives_at(x, owners[active])
            gap, slopes[active] = value - levels[active], slope
            return sign[active] * gap, sign[active] * halley_slope(gap, slope, curvature)

        cell, latest = high - low, self.latest[owners, left]
        start = np.where(
            np.isnan(latest), low + cell * (levels - before) / (after - before), latest
        )
        places = find_roots(gap_at, low, high, start, 1e-6 * cell, 1e-4 * cell)
        self.latest[owners, left] = places
        return index, places, slopes, sign

    def mass_above(self, level: Array, rows: Array, index: Array, x: Array, sign: Array) -> Array:
        """The mass of `rows` where the density exceeds the level, given what `at` found."""
        between = np.bincount(index, -sign * self.mixture.cumulative(x, rows[index]), len(rows))
        return between + (self.heights[rows, -1] > level)
