"""Reading the kind of a target from its training rows, and choosing its map.

Piles and grids are seen in the values alone. Whether the rows press against a bound, whether a
rounding is coarse, and which map suits are settled by pilot fits, where the values leave a doubt.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model.pilot import Pilot
from bayesmdn.targets.column import SHARES, Column
from bayesmdn.targets.kinds import FROM_BOUND, Bounded, Count, Real, Target

FEWEST_ROWS = 20  # fewer show no bound but a pile, and choose no map
PRESSING_ROWS = 4.0  # expected beyond a bound. A free target leaves none there 2% of the time
NOISE = 2.0  # in nats over all rows: what a map must gain
# What each bound that it adds must gain besides, over all rows and in each. A bound that happens
# to lie near the extreme value gains some nats by that alone.
BOUND_COST, LEAST_GAIN = 3.0, 0.01
# In nats a row, what a map is taken to save beyond the values that were seen. Spare kernels fit a
# long tail's training rows as well as a map does, and the next row may then cost thousands of nats.
LONG_TAIL_CREDIT, CENSORED_CREDIT = 0.1, 0.03
CENSORED_SHARE = 0.1
COARSE_SHARE = 0.1  # of the rows, whose noise must be less than the step
SMALL_COUNT = 10
SPARE_KERNELS = 2


Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Chooser:
    """`pilot` fits a small model with a kind of target and some spare kernels, and remembers it.

    A column of a vector can have no mass at a point and no truncation, only a map onto the line.
    """

    column: Column
    pilot: Callable[[Target, int], Pilot]
    is_alone: bool
    allows_map: bool

    @property
    def _n_rows(self) -> float:
        return float(self.column.weights.sum())

    def choose(self, given: Target | None) -> Target:
        """`given` with its map and step filled in, or a guess."""
        if given is None:
            return self._guess()
        bounds = given.low, given.high
        step = self._step(bounds) if given.step is None else given.step
        if not isinstance(given, Count):
            given = given.with_choices(step=step)
        if given.map is not None:
            return given
        options = [given.with_choices(map=name) for name in self._maps(bounds)]
        return self._best(options)

    def _kind(self, bounds: Bounds, step: float, name: str = "identity") -> Target:
        low, high = bounds
        if low is None and high is None:
            return Real(map=name, step=step)
        is_small = low is not None and abs(self.column.extreme(0)) < SMALL_COUNT
        if step == 1 and self.column.is_whole and is_small:
            return Count(high, low=low, map=name)
        return Bounded(low, high, map=name, step=step)

    def _step(self, bounds: Bounds) -> float:
        """The step of a grid that is whole numbers, or coarse beside the noise; or else 0."""
        column = self.column
        if not self.is_alone or (self._n_rows < FEWEST_ROWS and not column.is_whole):
            return 0.0
        if column.is_whole or not column.may_be_coarse:
            return float(column.is_whole)
        pilot = self.pilot(self._kind(bounds, 0.0), 0)
        widths = np.take_along_axis(pilot.widths(), pilot.latent.weights.argmax(axis=1)[:, None], 1)
        is_coarse = np.mean(widths < column.resolution) >= COARSE_SHARE
        return float(f"{column.resolution:.12g}") * float(is_coarse)

    def _maps(self, bounds: Bounds) -> list[str]:
        """The maps to try, simplest first."""
        count = sum(bound is not None for bound in bounds)
        if count and not self.is_alone:
            return ["log" if count == 1 else "probit"]
        if not self.allows_map or self._n_rows < FEWEST_ROWS:
            return ["identity"]
        if not count:
            return ["identity", "asinh"] if self.column.has_long_tails else ["identity"]
        return ["identity", *FROM_BOUND, *["probit"] * (count == 2)]

    def _best(self, options: list[Target]) -> Target:
        """The first, unless another beats it; clearly, if that has more bounds."""
        first, *others = options

        def gain(option: Target, spare: tuple[int, ...] = (0,)) -> float:
            before, after = (
                min(self.pilot(kind, n).loss for n in spare) for kind in (first, option)
            )
            added = np.not_equal(option.bounds, first.bounds).sum()
            cost = (NOISE + added * BOUND_COST) / self._n_rows + added * LEAST_GAIN
            return before - after - cost + self._credit(option)

        # The cube root lies between two that are tried first.
        if not any(gain(option) > 0 for option in others if option.map != "cbrt"):
            return first
        best = max(others, key=gain)
        if self.column.has_long_tails and best.low == 0 and self.column.crowds(0, 0):
            return best
        # With too few kernels, a map may win only by drawing two modes together.
        return best if gain(best, (0, SPARE_KERNELS)) > 0 else first

    def _credit(self, option: Target) -> float:
        """Where censoring hides a tail, the logarithm is the map that assumes the heaviest."""
        column = self.column
        is_hidden = np.average(~column.exact, weights=column.weights) >= CENSORED_SHARE
        for_log = CENSORED_CREDIT * (is_hidden and option.map == "log")
        return float(LONG_TAIL_CREDIT * column.has_long_tails + for_log)

    def _piled_bound(self, side: int, on_grid: bool) -> float | None:
        column, extreme = self.column, self.column.extreme(side)
        is_natural = column.natural_bound(side) == extreme
        if is_natural and (column.has_pile(extreme, side) or (column.is_whole and not extreme)):
            return extreme
        is_piled = column.is_clipped(side) or (on_grid and column.ends_abruptly(side))
        return extreme if is_piled else None

    def _guess(self) -> Target:
        sides = 0, 1
        piles = self._piled_bound(0, False), self._piled_bound(1, False)
        if not self.is_alone and (piles != (None, None) or not self.allows_map):
            return Real()
        step = self._step(piles)
        firm = self._piled_bound(0, bool(step)), self._piled_bound(1, bool(step))
        if firm[0] is None and firm[1] in SHARES and self.column.extreme(0) >= 0:
            firm = 0.0, firm[1]
        near = [self.column.natural_bound(side) if firm[side] is None else None for side in sides]
        if self._n_rows < FEWEST_ROWS:
            near = [None, None]

        def with_sides(chosen: Array | list[bool]) -> Bounds:
            low, high = (near[s] if chosen[s] and firm[s] is None else firm[s] for s in sides)
            return low, high

        kept = with_sides(self._pressed(self._kind(firm, step), near))
        options = [self._kind(kept, step, name) for name in self._maps(kept)]
        # A map from a bound that fits clearly better shows that bound too.
        for bounds in with_sides([True, kept[1] is not None]), with_sides([True, True]):
            tried = {option.map for option in options}
            is_proportion = bounds[0] == 0 and bounds[1] is not None
            names = [n for n in self._maps(bounds) if n != "probit" or is_proportion]
            if bounds != kept:
                options += [
                    self._kind(bounds, step, n) for n in names if n not in {*tried, "identity"}
                ]
        return self._best(options)

    def _pressed(self, free: Target, near: list[float | None]) -> Array:
        """For each near bound, whether a fit without it expects rows beyond it."""
        beyond = np.zeros(2)
        for side, bound in enumerate(near):
            if bound is not None and not bound and self.column.crowds(bound, side):
                beyond[side] = 1
            elif bound is not None:
                latent, edge = self.pilot(free, 0).latent, bound + (side - 0.5) * (free.step or 0)
                beyond[side] = abs(side - latent.cdf(np.full(len(latent), edge)).mean())
        beyond *= self._n_rows
        # Whole numbers that come near zero are seldom anything but counts.
        needed = 0.1 if self.column.is_whole and near[1] is None else PRESSING_ROWS
        return (beyond >= min(needed, 1)) & (beyond.sum() >= needed)
