"""The predictive distribution that every fit returns."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from bayesmdn._core.arguments import check_count, check_probability, check_seed
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import widen
from bayesmdn.distributions.chunks import Chunks
from bayesmdn.distributions.source import Selection, Source
from bayesmdn.distributions.targets import read_numbers

MAX_VALUES = 10**8  # in one result: 800 MB


class VarianceSplit(NamedTuple):
    """The predictive variance, (n[, D]) each: what the data's noise and the weights add."""

    noise: Array
    weights: Array


class Density:
    """The predictive distributions of n rows, in the target's own units.

    It is lazy and works through the rows in chunks. A `y` has one value for each row, or one for
    all; a DataFrame's columns go by name. [D] is the last axis that a vector target adds: its
    densities, modes and draws are joint, and the rest is given for each marginal.
    """

    def __init__(self, source: Source) -> None:
        if source.n_rows == 0:
            raise ValueError("The density would have no rows; select or predict at least one.")
        self.source = source
        self.chunks = Chunks(source)

    def __len__(self) -> int:
        return self.source.n_rows

    def __repr__(self) -> str:
        return f"Density(rows={len(self)}, targets={list(self.target_names)})"

    def __getitem__(self, rows: Any) -> Density:
        """The density of some rows, by position: an int, a slice, a mask or indices."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if np.size(rows) else slice(0)
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        if chosen.ndim != 1:
            raise ValueError(f"rows has shape {np.shape(rows)}; pass a flat mask or indices.")
        part = Density(Selection(self.source, chosen))
        if self.chunks.whole is not None and len(chosen) <= len(self):
            part.chunks.whole = self.chunks.whole.take(chosen)
        return part

    @property
    def target_names(self) -> tuple[str, ...]:
        return self.source.target_names

    @property
    def n_targets(self) -> int:
        return len(self.target_names)

    @property
    def resolution(self) -> Array:
        """The rounding step of each target, 0 if none: (D,)."""
        return self.source.resolution

    @property
    def period(self) -> float | None:
        """None unless the target is circular."""
        return getattr(self.chunks.example, "period", None)

    @property
    def classes(self) -> Array | None:
        """The labels, in the order of `mixing`'s columns; None unless the target is categorical."""
        return getattr(self.chunks.example, "classes", None)

    def marginal(self, j: int | str) -> Density:
        """The density of one target, by position or name."""
        names = self.target_names
        if isinstance(j, str) and j in names:
            j = names.index(j)
        if not isinstance(j, int | np.integer) or not -len(names) <= j < len(names):
            raise ValueError(f"j={j!r} is no target; pass a position or one of {list(names)}.")
        if not self.chunks.event_shape:
            return self
        part = Density(Selection(self.source, np.arange(len(self)), int(j)))
        if self.chunks.whole is not None:
            part.chunks.whole = self.chunks.whole.marginal(j)
        return part

    def logpdf(self, y: Any) -> Array:
        """(n,). For classes, the log probability of the label."""
        return self.chunks.map(lambda mixture, y: mixture.logpdf(y), self.chunks.targets(y))

    def pdf(self, y: Any) -> Array:
        """(n,)."""
        return np.exp(self.logpdf(y))

    def pdf_grid(self, grid: Any) -> Array:
        """Every row's density at the points (g[, D]): (n, g), of at most 1e8 values."""
        points = self.chunks.points(grid)
        self._check_size("grid", len(points))
        return self.chunks.map(
            lambda mixture: mixture.pdf_grid(points), extra_floats=4 * len(points)
        )

    def cdf(self, y: Any) -> Array:
        """(n[, D]). On a circle, the mass from 0 to y modulo the period."""
        y = self.chunks.targets(y, infinite=True)
        return self.chunks.map(lambda mixture, y: mixture.cdf(y), y)

    def prob(self, low: Any, high: Any) -> Array:
        """The mass from low up to high: (n[, D]). On a circle `prob(350, 10)` wraps."""
        low = self.chunks.targets(low, "low", infinite=True)
        high = self.chunks.targets(high, "high", infinite=True)
        return self.chunks.map(lambda mixture, low, high: mixture.prob(low, high), low, high)

    def ppf(self, q: Any) -> Array:
        """The inverse of `cdf`: (n[, D]) for one level, (n, len(q)[, D]) for a sequence."""
        levels = read_numbers(q, "q")
        if levels.ndim > 1 or levels.size == 0 or ((levels < 0) | (levels > 1)).any():
            raise ValueError(f"q is {q!r}; pass a probability from 0 to 1, or a flat list of them.")
        self._check_size("q", levels.size * self.n_targets)
        flat = np.atleast_1d(levels)
        quantiles = self.chunks.map(lambda mixture: mixture.ppf(flat), extra_floats=30 * flat.size)
        return quantiles if levels.ndim else quantiles[:, 0]

    def interval(self, p: float) -> tuple[Array, Array]:
        """The ends of the equal-tailed interval of mass p, each (n[, D]).

        On a circle the tails meet opposite the mean, and low > high where the arc crosses 0.
        """
        check_probability("p", p)
        ends = self.chunks.map(lambda mixture: mixture.interval(p))
        return ends[:, 0], ends[:, 1]

    def hdr(self, p: float) -> Array:
        """The highest-density region as disjoint intervals: (n, k, 2[, D]), padded with NaN."""
        check_probability("p", p)
        return np.concatenate(widen(list(self.chunks.each(lambda mixture: mixture.hdr(p)))))

    def span(self) -> tuple[Any, Any]:
        """Low and high, numbers or (D,), that hold 99.8% of every row's mass; or the circle."""
        ends = self.chunks.map(lambda mixture: mixture.span())
        return ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)

    def mean(self) -> Array:
        """(n[, D]). On a circle, the mean direction."""
        return self.chunks.map(lambda mixture: mixture.mean())

    def std(self) -> Array:
        """(n[, D]). On a circle, sqrt(-2 log R) in the target's units."""
        return self.chunks.map(lambda mixture: mixture.std())

    def variance_split(self) -> VarianceSplit:
        """`std()**2` as the posterior variance of the conditional mean, and the rest."""
        total = self.std() ** 2
        scatter = self.chunks.example.scatter
        weights = self.chunks.join(scatter(self.source.draw_means(r)) for r in self.chunks.rows())
        return VarianceSplit(np.maximum(total - weights, 0.0), weights)

    def modes(self, k: int = 1) -> Array:
        """The k highest local maxima, best first: (n, k[, D]), NaN where there are fewer."""
        check_count("k", k)
        self._check_size("k", k * self.n_targets)
        return self.chunks.map(lambda mixture: mixture.modes_above(k, self.source.faintest_mode))

    def dominant(self) -> Array:
        """The centre of the heaviest kernel, or the likeliest class: (n[, D])."""
        return self.chunks.join(map(self.source.dominant, self.chunks.rows()))

    def mixing(self) -> Array:
        """The mixing coefficients, or the class probabilities: (n, kernels)."""
        return self.chunks.join(map(self.source.mixing, self.chunks.rows()))

    def sample(self, size: int = 1, *, seed: int = 0) -> Array:
        """Draws, independent between rows: (size, n[, D])."""
        check_count("size", size)
        check_seed(seed)
        self._check_size("size", size * self.n_targets)
        rng = np.random.default_rng(seed)
        extra = size * (self.n_targets + 2) ** 2
        draws = self.chunks.map(lambda m: m.sample(size, rng).swapaxes(0, 1), extra_floats=extra)
        return draws.swapaxes(0, 1)

    def _check_size(self, name: str, per_row: int) -> None:
        if len(self) * int(per_row) > MAX_VALUES:
            raise ValueError(
                f"{name} asks for {per_row:,} values for each of {len(self):,} rows, past the "
                f"limit of {MAX_VALUES:,} in all; ask for fewer, or work through density[rows]."
            )
