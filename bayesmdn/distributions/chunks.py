"""Going through a source's rows in bounded memory."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from bayesmdn._core.memory import BUDGET_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.impossible import find_impossible
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.source import Source
from bayesmdn.distributions.targets import as_points, one_per_row, select_columns
from bayesmdn.targets import Censored

WORKING_FLOATS = BUDGET_FLOATS // 3
KEPT_FLOATS = BUDGET_FLOATS // 5  # of mixtures, between calls


class Chunks:
    """A source's mixtures, a chunk of rows at a time; kept whole once built, if that is small."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.whole: Mixture | None = None

    @cached_property
    def example(self) -> Mixture:
        """The first row, which tells the kind and size of them all."""
        first = np.arange(1)
        return self.source.mixture(first) if self.whole is None else self.whole.take(first)

    @property
    def event_shape(self) -> tuple[int, ...]:
        """() or, for a vector target, (D,)."""
        return self.example.centres.shape[2:]

    @property
    def floats_per_row(self) -> int:
        return self.source.cost + self.example.working_floats_per_row

    def rows(self, extra_floats: int = 0) -> Iterator[Array]:
        """The rows of each chunk, leaving room for `extra_floats` more per row."""
        for block in blocks(self.source.n_rows, self.floats_per_row + extra_floats, WORKING_FLOATS):
            yield np.arange(block.start, block.stop)

    def mixture(self, rows: Array) -> Mixture:
        small = self.source.n_rows * self.example.floats_per_row <= KEPT_FLOATS
        if self.whole is None and small:
            # To build takes less room than to search, and small chunks pay more for each call.
            cost = self.source.cost + self.example.floats_per_row
            parts = blocks(self.source.n_rows, cost, WORKING_FLOATS)
            self.whole = Mixture.stack([self.source.mixture(np.r_[part]) for part in parts])
        if self.whole is None:
            return self.source.mixture(rows)
        if (np.diff(rows) != 1).any():
            return self.whole.take(rows)
        # A run of rows needs no copy, and the whole keeps what it has worked out.
        is_all = len(rows) == len(self.whole)
        return self.whole if is_all else self.whole.take(slice(rows[0], rows[-1] + 1))

    def each(
        self, function: Callable[..., Any], *per_row: Array, extra_floats: int = 0
    ) -> Iterator[Any]:
        """`function(mixture, *per_row)` on each chunk, with the arrays (n, ...) cut to match."""
        for rows in self.rows(extra_floats):
            yield function(self.mixture(rows), *(array[rows] for array in per_row))

    def map(self, function: Callable[..., Array], *per_row: Array, extra_floats: int = 0) -> Array:
        """`each`, joined along the rows."""
        return self.join(self.each(function, *per_row, extra_floats=extra_floats))

    def join(self, parts: Iterator[Array]) -> Array:
        """One array from those of consecutive chunks, without holding both."""
        first = next(parts)
        whole, start = np.empty((self.source.n_rows, *first.shape[1:]), first.dtype), 0
        for part in chain([first], parts):
            whole[start : start + len(part)] = part
            start += len(part)
        return whole

    def targets(self, values: Any, name: str = "y", *, infinite: bool = False) -> Array:
        """A user's values of the target, checked, one for each row: (n[, D])."""
        array = self._values(values, name, infinite)
        return one_per_row(array, name, self.source.n_rows, self.event_shape)

    def observed(self, y: Any) -> tuple[Array, Array]:
        """The ends of a user's values, exact or `Censored`: each (n[, D])."""
        if not isinstance(y, Censored):
            return (self.targets(y),) * 2
        if self.event_shape or not self.example.transforms:
            raise ValueError(
                "Only one real target can be censored, and this density is of a vector, an angle "
                "or classes. For one target of a vector, take density.marginal(j)."
            )
        low, high = (end if len(y) > 1 else end[0] for end in (y.low, y.high))
        return self.targets(low, infinite=True), self.targets(high, infinite=True)

    def log_likelihoods(self, low: Array, high: Array) -> Array:
        """Of the ends that `observed` gives: (n,)."""
        return self.map(lambda mixture, *ends: mixture.log_likelihood(*ends), low, high)

    def impossible(self, low: Array, high: Array) -> tuple[Array, str]:
        """Which rows (n,) the transforms rule out, and words that say why; "" if none."""
        return find_impossible(low, high, self.example.transforms, self.source.target_names)

    def points(self, grid: Any) -> Array:
        """A user's grid of values of the target, checked: (g[, D])."""
        return as_points(self._values(grid, "grid", False), self.event_shape)

    def _values(self, values: Any, name: str, infinite: bool) -> Array:
        columns = select_columns(values, name, self.source.target_names)
        return self.example.as_values(columns, name, infinite=infinite)
