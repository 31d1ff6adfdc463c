"""Mixtures on the line whose components are each truncated to a window."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, rows_of
from bayesmdn.distributions.kernel_sum import KernelSum
from bayesmdn.distributions.line import Line, LineMixture
from bayesmdn.distributions.mesh import join_sorted

# In widths from the window. Further out, a component's density and mass there would cancel.
FURTHEST = 1e5


@dataclass(frozen=True, eq=False)
class TruncatedMixture(Line):
    """`whole`, with each component divided by its own mass in `window`, and its weight unchanged.

    `means` are the points of the window nearest to the components' own. The density is right
    only inside the window. It serves `TransformedLine`, which finds its own moments and peaks.
    """

    whole: LineMixture
    window: tuple[float, float]

    @classmethod
    def of(cls, whole: LineMixture, window: tuple[float, float]) -> TruncatedMixture:
        margin = FURTHEST * whole.widths
        whole = replace(whole, means=np.clip(whole.means, window[0] - margin, window[1] + margin))
        return cls(whole.log_weights, np.clip(whole.means, *window), whole, window)

    def take(self, rows: Array | slice) -> TruncatedMixture:  # type: ignore[override]
        return self.of(self.whole.take(rows), self.window)

    @cached_property
    def _kept(self) -> Array:
        """Each component's log mass in the window: (n|1, c)."""
        return self.whole.log_masses_within(*self.window)

    @cached_property
    def _raised(self) -> LineMixture:
        """The whole components, with weights that make it this mixture inside the window."""
        return replace(self.whole, log_weights=self.log_weights - self._kept)

    @property
    def kernel_sum(self) -> KernelSum:
        return self._raised.kernel_sum

    @cached_property
    def widths(self) -> Array:
        """A component from outside falls off over the ratio of its tail's mass to its density."""
        widths = self.whole.widths.copy()
        if (outside := self.means != self.whole.means).any():
            fields = {name: a[outside][None] for name, a in self.whole.parameters().items()}
            few, row = replace(self.whole, log_weights=0 * fields["means"], **fields), np.arange(1)
            z = -np.abs(self.means[outside] - few.means) / few.widths
            widths[outside] *= np.exp(few.standard_log_cdf(z, row) - few.standard_log_pdf(z, row))[
                0
            ]
        return np.minimum(widths, np.ptp(self.window))

    def _spline_edges(self) -> Array:
        return join_sorted(self.edges(None).clip(*self.window))

    def cell_edges(
        self, centres: Array, widths: Array, period: float | None, reach: float
    ) -> Array:
        return self.whole.cell_edges(centres, widths, period, reach)

    @property
    def reach(self) -> float:
        return self.whole.reach

    def standard_ppf(self, q: Array) -> Array:
        return self.whole.standard_ppf(q)

    def log_masses(self, low: Array, high: Array, rows: Array) -> Array:
        inside = self.whole.log_masses(low.clip(*self.window), high.clip(*self.window), rows)
        return inside - rows_of(self._kept, rows)

    def log_mass(self, low: Array, high: Array, rows: Array) -> Array:
        return self._raised.log_mass(low.clip(*self.window), high.clip(*self.window), rows)

    def cumulative(self, x: Array, rows: Array) -> Array:
        return np.exp(self.log_mass(np.full(len(x), -np.inf), x, rows))

    _cumulative = cumulative

    def pdf_at(self, points: Array) -> Array:
        """In logarithms, since a component from far outside has a vast height."""
        return np.exp(self.log_on(points))

    def _bracket(self, z: Array | float) -> tuple[Array, Array]:
        low, high = super()._bracket(8 * z)  # a tail from outside is exponential, or heavier
        return np.maximum(low, self.window[0]), np.minimum(high, self.window[1])

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """By inverting the chosen components' cdfs, since rejection would never end for some."""
        chosen = self._choose(rng.random((len(self), size))).reshape(-1, 1)
        levels = np.maximum(rng.random(chosen.shape), 1e-16)
        rows, draws = np.repeat(self._rows, size)[:, None], np.empty(chosen.shape)
        for block in blocks(len(rows), 1):
            fields = {
                name: for_rows(array, len(self))[rows[block], chosen[block]]
                for name, array in self.whole.parameters().items()
            }
            q = levels[block]
            single = self.of(replace(self.whole, log_weights=0 * q, **fields), self.window)
            z = single.standard_ppf(q)
            start = single.means + single.widths * z
            draws[block] = single._solve_cdf(q, 0 * q, *single._bracket(1 + np.abs(z)), start)
        return draws.reshape(len(self), size).T
