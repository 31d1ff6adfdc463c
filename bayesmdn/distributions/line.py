"""Mixtures of smooth components on the real line."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import log_sum_exp, rows_of
from bayesmdn.distributions.mesh import Mesh
from bayesmdn.distributions.real_line import RealLine
from bayesmdn.distributions.scalar import ScalarMixture, squared_gap_to_step
from bayesmdn.targets import Transform

GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fill the unit interval evenly


@dataclass(frozen=True, eq=False)
class Line(ScalarMixture, RealLine):
    """Components of any shape, each within some widths of its mean."""

    @abstractmethod
    def log_masses(self, low: Array, high: Array, rows: Array) -> Array:
        """Of each component of `rows` (m,) between ends (m,), without its weight: (m, c)."""

    @abstractmethod
    def standard_ppf(self, q: Array) -> Array:
        """The quantiles of z, for the component with the heaviest tails."""

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return (Transform(),)

    def bounds(self) -> Array:
        return np.hstack(self._bracket(8 * self.reach))

    def _bracket(self, z: Array | float) -> tuple[Array, Array]:
        """Ends, each (n|1, m), that lie at least z (m,) widths from every mean."""
        margin = self.widths.max(axis=1, keepdims=True) * z
        low, high = self.means.min(axis=1, keepdims=True), self.means.max(axis=1, keepdims=True)
        return low - margin, high + margin

    def log_mass(self, low: Array, high: Array, rows: Array) -> Array:
        """Of the mixtures of `rows` (m,) between ends (m,)."""
        values = np.empty(len(rows))
        for block in blocks(len(rows), self.log_weights.shape[1]):
            masses = self.log_masses(low[block], high[block], rows[block])
            values[block] = log_sum_exp(masses + self.log_weights[rows[block]])
        return np.minimum(values, 0.0)

    def log_prob(self, low: Array, high: Array) -> Array:
        return self.log_mass(low, high, self._rows)

    def pit_range(self, low: Array, high: Array) -> Array:
        below = self.cdf(low)
        return np.column_stack([below, below if (low == high).all() else self.cdf(high)])

    def ppf(self, q: Array) -> Array:
        inside = (q > 0) & (q < 1)
        levels = np.where(inside, q, 0.5)
        # A mixture's quantile lies among those of its components.
        low, high = self._bracket(1 + np.abs(self.standard_ppf(levels)))
        found = self._solve_cdf(levels, np.zeros(1), low, high, self._rough_quantiles(levels))
        return np.where(inside, found, ndtri(q))

    def _rough_quantiles(self, q: Array) -> Array:
        """The weighted quantiles (n, m) of one quasi-random draw from each component."""
        levels = (0.5 + GOLDEN_RATIO * np.arange(self.weights.shape[1])) % 1
        draws = self.means + self.widths * self.standard_ppf(levels)
        order = np.broadcast_to(draws.argsort(axis=1), self.weights.shape)
        below = self._gather(self.weights, order).cumsum(axis=1)
        places = np.column_stack([(below[:, :-1] < level).sum(axis=1) for level in q])
        return self._gather(draws, self._gather(order, places))

    def crps(self, y: Array) -> Array:
        """By quadrature, since even the normal's closed form costs c² a row."""
        mesh = Mesh(self.edges(None))
        pdf = self.kernel_sum.on(mesh.points)
        cdf = mesh.running_integral(pdf) / mesh.integral(pdf)[:, None]
        inside = np.clip(y, mesh.edges[:, 0], mesh.edges[:, -1])
        return squared_gap_to_step(mesh, cdf, inside) + np.abs(y - inside)


@dataclass(frozen=True, eq=False)
class LineMixture(Line):
    """A component is mean + width × z, and a subclass describes the symmetric variable z."""

    @property
    @abstractmethod
    def variances(self) -> Array:
        """Of the components, in the target's units: (n|1, c)."""

    @abstractmethod
    def standard_cdf(self, z: Array, rows: Array) -> Array:
        """Of each component of `rows` (m,) at z (m, c)."""

    @abstractmethod
    def standard_log_cdf(self, z: Array, rows: Array) -> Array:
        """Its logarithm, which must be finite far into the lower tail."""

    @abstractmethod
    def standard_log_pdf(self, z: Array, rows: Array) -> Array:
        """The log density of z, likewise."""

    def _cumulative(self, x: Array, rows: Array) -> Array:
        z = x[:, None] - rows_of(self.means, rows)
        z /= rows_of(self.widths, rows)
        return np.vecdot(self.weights[rows], self.standard_cdf(z, rows))

    def log_masses(self, low: Array, high: Array, rows: Array) -> Array:
        means, widths = rows_of(self.means, rows), rows_of(self.widths, rows)
        a, b = ((end[:, None] - means) / widths for end in (low, high))
        # Mirror the upper tail, where a difference of cdfs would cancel.
        a, b = (self.standard_log_cdf(np.minimum(*pair), rows) for pair in ((a, -b), (b, -a)))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(a < b, b + np.log(-np.expm1(a - b)), -np.inf)

    def log_masses_within(self, low: float, high: float) -> Array:
        """`log_masses` between the same ends for every row: (n|1, c)."""
        rows = self._rows[: len(self.means)]
        return self.log_masses(np.full(len(rows), low), np.full(len(rows), high), rows)

    @cached_property
    def _moments(self) -> Array:
        mean = np.vecdot(self.weights, self.means)
        squares = np.square(self.means - mean[:, None])
        return np.array([mean, np.sqrt(np.vecdot(self.weights, squares + self.variances))])

    def mean(self) -> Array:
        return self._moments[0]

    def std(self) -> Array:
        return self._moments[1]

    def distances(self, others: Sequence[Any], seed: int) -> Array:
        from bayesmdn.distributions.transformed_line import as_transformed

        if all(isinstance(other, LineMixture) for other in others):
            return super().distances(others, seed)
        return as_transformed(self).distances(others, seed)
