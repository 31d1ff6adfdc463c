"""Mixtures on the real line, of components that are symmetric about their means."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import rows_of
from bayesmdn.distributions.mesh import Mesh
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.scalar import ScalarMixture, squared_gap_to_step

GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fill the unit interval evenly


@dataclass(frozen=True, eq=False)
class LineMixture(ScalarMixture):
    """A component is mean + width × z, and a subclass describes the standard variable z."""

    @property
    @abstractmethod
    def variances(self) -> Array:
        """Of the components, in the target's units: (n|1, c)."""

    @abstractmethod
    def standard_cdf(self, z: Array, rows: Array) -> Array:
        """Of each component of `rows` (m,) at z (m, c)."""

    @abstractmethod
    def standard_ppf(self, q: Array) -> Array:
        """The quantiles of z, for the component with the heaviest tails."""

    def same_kind(self, other: Mixture) -> bool:
        return isinstance(other, LineMixture)

    def bounds(self) -> Array:
        return np.hstack(self._bracket(8 * self.reach))

    def _bracket(self, z: Array | float) -> tuple[Array, Array]:
        """Ends, each (n|1, m), that lie at least z (m,) widths from every mean."""
        margin = self.widths.max(axis=1, keepdims=True) * z
        low, high = self.means.min(axis=1, keepdims=True), self.means.max(axis=1, keepdims=True)
        return low - margin, high + margin

    def _cumulative(self, x: Array, rows: Array) -> Array:
        z = x[:, None] - rows_of(self.means, rows)
        z /= rows_of(self.widths, rows)
        return np.vecdot(self.weights[rows], self.standard_cdf(z, rows))

    def _from_cut(self, y: Array) -> Array:
        return self.cdf(y)

    def mean(self) -> Array:
        return np.vecdot(self.weights, self.means)

    def std(self) -> Array:
        squares = self.variances + (self.means - self.mean()[:, None]) ** 2
        return np.sqrt(np.vecdot(self.weights, squares))

    def prob(self, low: Array, high: Array) -> Array:
        if (low > high).any():
            raise ValueError("low exceeds high, and only circular targets wrap; swap them.")
        a, b = ((end[:, None] - self.means) / self.widths for end in (low, high))
        # Mirror the upper tail, where a difference of cdfs would cancel.
        a, b = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
        masses = self.standard_cdf(b, self._rows) - self.standard_cdf(a, self._rows)
        return np.minimum((self.weights * masses).sum(axis=1), 1.0)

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
