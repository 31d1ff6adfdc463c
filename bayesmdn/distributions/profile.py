"""Modes and highest-density regions of a transformed target, in its own units.

It needs no derivatives, so that it serves lattices too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, pack

if TYPE_CHECKING:
    from bayesmdn.distributions.transformed_line import TransformedLine

FAINT = 1e-3  # the probability under which an atom is no mode
# The same for a spike beside a bound. A root's slope raises one out of any tail that reaches there.
FAINT_SPIKE = 0.02
GOLDEN_SECTION = (3 - 5**0.5) / 2
SECTIONS, HALVINGS = 30, 8  # steps towards a turning point, and towards a crossing


class Profile:
    """Log `heights` at coordinates `x`, both (n, g).

    The first and last columns are the bounds: above all else if they have atoms, and otherwise
    below. Rows are padded with their last point inside.
    """

    def __init__(self, mixture: TransformedLine) -> None:
        self.mixture, self.transform, n = mixture, mixture.transform, len(mixture)
        self.is_lattice = bool(self.transform.step)
        points, inside = mixture.survey()
        limits, bounds = np.tile(mixture.limits, (n, 1)), np.full((n, 2), -np.inf)
        for side in np.flatnonzero(np.array(self.transform.atoms) & (not self.is_lattice)):
            atom = mixture.mass(limits[:, side], limits[:, side], np.arange(n))
            bounds[:, side] = inside.max(axis=1) + 1 + atom
        self.x = np.column_stack([limits[:, 0], for_rows(points, n), limits[:, 1]])
        self.heights = np.column_stack([bounds[:, 0], inside, bounds[:, 1]])
        self.last = self.x.shape[1] - 1

        rises = self.heights[:, 1:] > self.heights[:, :-1]
        rises[:, 1:-1] |= (points[:, 1:] == points[:, :-1]) & rises[:, -1:]
        rises = np.pad(rises, [(0, 0), (1, 1)], constant_values=[(0, 0), (True, False)])
        self.peaks, self.troughs = rises[:, :-1] & ~rises[:, 1:], ~rises[:, :-1] & rises[:, 1:]
        self.peaks &= self.heights > -np.inf

    def _refine(self, turns: Array, sign: float) -> None:
        """Move these points to the maxima of sign × height beside them.

        A step is Newton's if that stays in the bracket, and otherwise a golden section.
        """
        rows, at = np.nonzero(turns[:, 1:-1])
        low, x, high = (self.x[rows, np.clip(at + i, 1, self.last - 1)] for i in range(3))
        best = self.mixture.heights(x, rows)
        cells, moving, newton = high - low, high > low, np.zeros(len(x))
        shortest = 0.0 if self.is_lattice else 1e-7 * cells
        for _ in range(SECTIONS):
            newton[moving] = self.mixture.newton_steps(x[moving], rows[moving], cells[moving])
            room = np.where(high - x > x - low, high - x, low - x)
            step = np.where((low < x + newton) & (x + newton < high), newton, GOLDEN_SECTION * room)
            # Any shorter, and rounding would decide, and could move a peak off its bound.
            step[np.fmin(np.abs(newton), np.abs(step)) <= shortest] = 0.0
            probe = x + (np.rint(step) if self.is_lattice else step)
            if not (moving := probe != x).any():
                break
            found = best.copy()
            found[moving] = self.mixture.heights(probe[moving], rows[moving])
            better = sign * found > sign * best
            x, worse = np.where(better, probe, x), np.where(better, x, probe)
            best = np.where(better, found, best)
            low, high = np.where(worse < x, worse, low), np.where(worse > x, worse, high)
        self.x[rows, at + 1], self.heights[rows, at + 1] = x, best

    def _is_spike(self, x: Array) -> Array:
        """Whether the height there is an atom's, or a map's slope where no training row lay."""
        transform, y = self.transform, self.mixture.values(x)
        on_low, on_high = (x == limit for limit in self.mixture.limits)
        if self.is_lattice:
            return np.zeros(len(x), dtype=bool)
        if not self.mixture.is_curved:
            return (on_low & transform.atoms[0]) | (on_high & transform.atoms[1])
        low, high = transform.low + transform.insets[0], transform.high - transform.insets[1]
        return on_low | on_high | (y < low) | (y > high)

    def modes(self, k: int, faintest: float) -> Array:
        """(n, k). A spike has no height to speak of, and precedes the peaks that it outweighs."""
        n, first, last = len(self.x), self.x[:, 1].copy(), self.x[:, -2].copy()
        self._refine(self.peaks, 1.0)
        rows, at = np.nonzero(self.peaks)
        x, heights = self.x[rows, at], self.heights[rows, at]
        if not self.is_lattice:
            for end, limit in zip((first, last), self.mixture.limits, strict=True):
                x = np.where((x == end[rows]) & (at > 0) & (at < self.last), limit, x)
        spike, hills = self._is_spike(x), self._hills(rows, at)
        tallest = np.full(n, -np.inf)
        np.maximum.at(tallest, rows[~spike], heights[~spike])
        with np.errstate(divide="ignore"):
            is_clear = (heights >= tallest[rows] + np.log(faintest)) & (hills >= faintest)
        is_atom = np.isin(x, np.compress(self.transform.atoms, self.mixture.limits))
        is_heavy = hills >= np.where(is_atom, FAINT, FAINT_SPIKE)
        kept = np.flatnonzero(np.where(spike, is_heavy, is_clear))
        kept = kept[np.lexsort((heights[kept], rows[kept]))]
        # From the lowest peak up, each counts as heavy as the heaviest so far.
        weights = pack(rows[kept], np.where(spike, 0.0, hills)[kept], n)
        weights = np.maximum.accumulate(weights, axis=1)[~np.isnan(weights)]
        weights = np.where(spike[kept], hills[kept], weights)
        kept = kept[np.lexsort((-heights[kept], -weights, rows[kept]))]
        return pack(rows[kept], self.mixture.values(x[kept]), n, k)

    def _hills(self, rows: Array, at: Array) -> Array:
        """The probability between the troughs on either side of each of these peaks."""
        columns = np.arange(self.last + 1)
        left = np.maximum.accumulate(np.where(self.troughs, columns, 0), axis=1)
        right = np.minimum.accumulate(np.where(self.troughs, columns, self.last)[:, ::-1], axis=1)
        ends = left[rows, at], right[rows, self.last - at]
        return self.mixture.mass(self.x[rows, ends[0]], self.x[rows, ends[1]], rows)

    def region(self, p: float) -> Array:
        """(n, k, 2): what lies above the highest level that leaves at least p."""
        from scipy.optimize.elementwise import find_root

        self._refine(self.peaks, 1.0)
        self._refine(self.troughs, -1.0)
        everyone, faint = np.arange(len(self.x)), FAINT * min(p, 1 - p)

        def excess(level: Array, rows: Array) -> Array:
            index, _, masses = self._pieces(level.ravel(), rows.ravel().astype(int), faint)
            return np.bincount(index, masses, level.size).reshape(level.shape) - p

        # Less than 1 - p lies under the height at which that much would fill the whole range.
        ends = self.x[:, [1, -2]] if self.is_lattice else self.mixture.values(self.x[:, [1, -2]])
        lowest = np.log((1 - p) / (np.ptp(ends, axis=1) + self.is_lattice + 1e-300)) - 1
        highest = self.heights.max(axis=1)
        found = find_root(
            excess,
            (np.minimum(lowest, highest - 3), highest),
            args=(everyone,),
            tolerances={"xatol": 1e-5 if self.is_lattice else 1e-8, "fatol": 1e-9},
        )
        level = np.where(found.f_x >= -1e-9, found.x, found.bracket[0])
        rows, pieces, _ = self._pieces(level, everyone, faint)
        return pack(rows, self.mixture.values(pieces), len(everyone))

    def _pieces(self, level: Array, rows: Array, faint: float) -> tuple[Array, Array, Array]:
        """The intervals above each row's level: their indices into `rows`, ends and masses."""
        above = np.pad(self.heights[rows] > level[:, None], [(0, 0), (1, 1)])
        index, first = np.nonzero(above[:, 1:-1] & ~above[:, :-2])
        _, final = np.nonzero(above[:, 1:-1] & ~above[:, 2:])
        own, level = rows[index], level[index]
        low, high = self._crossing(level, own, first, -1), self._crossing(level, own, final, 1)
        masses = self.mixture.mass(low, high, own)
        kept = (masses >= faint) | ~(self._is_spike(low) | self._is_spike(high))
        return index[kept], np.column_stack([low, high])[kept], masses[kept]

    def _crossing(self, level: Array, rows: Array, at: Array, way: int) -> Array:
        """How far the heights stay above the level, going this way from the columns `at`."""
        beyond = np.clip(at + way, 0, self.last)
        # A bound goes with the point beside it, unless its atom stands alone.
        ends = self.x[rows, np.where(at % self.last == 0, at, beyond)]
        solved = (at % self.last > 0) & (beyond % self.last > 0)
        level, rows, at, beyond = (array[solved] for array in (level, rows, at, beyond))
        inner, outer = self.x[rows, at], self.x[rows, beyond]
        over, under = self.heights[rows, at] - level, self.heights[rows, beyond] - level
        for _ in range(HALVINGS):
            middle = np.floor((inner + outer) / 2) if self.is_lattice else (inner + outer) / 2
            open_ = np.flatnonzero((middle != inner) & (middle != outer))
            gap = self.mixture.heights(middle[open_], rows[open_]) - level[open_]
            for x, height, is_own in (inner, over, gap > 0), (outer, under, gap <= 0):
                x[open_[is_own]], height[open_[is_own]] = middle[open_[is_own]], gap[is_own]
        step = (outer - inner) * over / (over - under)
        ends[solved] = inner + (np.trunc(step) if self.is_lattice else step)
        return ends
