"""Mixtures of normal distributions on the line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import rows_of
from bayesmdn.distributions.kernel_sum import KernelSum
from bayesmdn.distributions.mesh import Mesh
from bayesmdn.distributions.roots import find_roots
from bayesmdn.distributions.scalar import ScalarMixture, squared_gap_to_step


@dataclass(frozen=True, eq=False)
class NormalMixture(ScalarMixture):
    """`log_weights` is (n, c); `means` and `sds` are (n|1, c)."""

    sds: Array

    component_fields = ("means", "sds")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_shape("means")
        self._check_shape("sds")
        if not (self.sds > 0).all():
            raise ValueError("sds has zero, negative or NaN entries; pass positive numbers.")

    @property
    def widths(self) -> Array:
        return self.sds

    @cached_property
    def kernel_sum(self) -> KernelSum:
        steepness = np.sqrt(0.5) / self.sds
        loadings = np.stack(np.broadcast_arrays(steepness, -self.means * steepness), axis=1)
        return KernelSum(self.log_weights - np.log(np.sqrt(2 * np.pi) * self.sds), loadings)

    def bounds(self) -> Array:
        low, high = self.means - 40 * self.sds, self.means + 40 * self.sds
        return np.stack([low.min(axis=1), high.max(axis=1)], axis=1)

    def _cumulative(self, x: Array, rows: Array) -> Array:
        z = x[:, None] - rows_of(self.means, rows)
        z /= rows_of(self.sds, rows)
        return np.vecdot(self.weights[rows], ndtr(z, out=z))

    def _from_cut(self, y: Array) -> Array:
        return self.cdf(y)

    def mean(self) -> Array:
        return np.vecdot(self.weights, self.means)

    def std(self) -> Array:
        spreads = self.sds**2 + (self.means - self.mean()[:, None]) ** 2
        return np.sqrt(np.vecdot(self.weights, spreads))

    def prob(self, low: Array, high: Array) -> Array:
        if (low > high).any():
            raise ValueError("low exceeds high, and only circular targets wrap; swap them.")
        a, b = ((end[:, None] - self.means) / self.sds for end in (low, high))
        # Mirror the upper tail, where a difference of cdfs would cancel.
        masses = ndtr(np.where(a > 0, -a, b)) - ndtr(np.where(a > 0, -b, a))
        return np.minimum((self.weights * masses).sum(axis=1), 1.0)

    def ppf(self, q: Array) -> Array:
        inside = (q > 0) & (q < 1)
        levels = np.where(inside, q, 0.5)
        z = ndtri(levels)
        # A mixture's quantile lies among those of its components.
        widths = np.stack([self.sds.min(axis=1), self.sds.max(axis=1)])[..., None] * z
        low = self.means.min(axis=1)[:, None] + widths.min(axis=0)
        high = self.means.max(axis=1)[:, None] + widths.max(axis=0)
        start = self._rough_quantiles(levels, low, high)
        return np.where(inside, self._solve_cdf(levels, np.zeros(1), low, high, start), ndtri(q))

    @np.errstate(all="ignore")  # whatever overflows makes only a poor start
    def _rough_quantiles(self, q: Array, low: Array, high: Array) -> Array:
        """Quantiles (n, m) of a stand-in for the cdf that costs a tenth as much.

        They are so close that one pass over the true cdf usually finishes the search.
        """
        centre, unit = self.mean()[:, None], self.std()[:, None]
        means, rates, weights = (
            array.astype(np.float32)
            for array in ((self.means - centre) / unit, unit / self.sds, self.weights)
        )
        weights[weights < 1e-20] = 0  # their products would be subnormal, which is slow
        rows, targets = np.repeat(self._rows, len(q)), np.tile(ndtri(q), len(self))

        def probit_gap(x: Array, active: Array) -> tuple[Array, Array]:
            cdf, pdf = np.empty((2, len(x)))
            for block in blocks(len(x), means.shape[1]):
                own = rows[active[block]]
                rate, weight = rates[own], weights[own]
                z = x[block, None].astype(np.float32) - means[own]
                z *= rate
                below, slope = _rough_ndtr(z)
                slope *= rate
                cdf[block], pdf[block] = np.vecdot(weight, below), np.vecdot(weight, slope)
            z = ndtri(np.minimum(cdf, 1.0))
            return z - targets[active], np.sqrt(2 * np.pi) * pdf * np.exp(z * z / 2)

        low, high = (((end - centre) / unit).ravel() for end in (low, high))
        narrowest = 1 / rates.max(axis=1)[rows]
        found = find_roots(probit_gap, low, high, targets, 1e-5, 0.02 * narrowest)
        return centre + unit * np.nan_to_num(found).reshape(len(self), -1)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        return rng.normal(self._gather(self.means, chosen), self._gather(self.sds, chosen)).T

    def crps(self, y: Array) -> Array:
        """By quadrature, since the closed form costs c² a row."""
        mesh = Mesh(self.edges(None))
        pdf = self.kernel_sum.on(mesh.points)
        cdf = mesh.running_integral(pdf) / mesh.integral(pdf)[:, None]
        inside = np.clip(y, mesh.edges[:, 0], mesh.edges[:, -1])
        return squared_gap_to_step(mesh, cdf, inside) + np.abs(y - inside)


def _rough_ndtr(z: Array) -> tuple[Array, Array]:
    """The normal cdf to 2e-5, as a logistic function of a quintic, and its slope. Spoils z."""
    np.clip(z, -6.5, 6.5, out=z)
    square = z * z
    odds = square * 0.0006412
    odds -= 0.0736389
    odds *= square
    odds -= 1.5954086
    odds *= z
    np.exp(odds, out=odds)
    odds += 1
    square *= -0.5
    square -= 0.9189385  # log sqrt(2 pi)
    return np.reciprocal(odds, out=odds), np.exp(square, out=square)
