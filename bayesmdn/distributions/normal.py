"""Mixtures of normal distributions on the line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from bayesmdn.data.arguments import Array
from bayesmdn.distributions.batches import rows_of
from bayesmdn.distributions.bumps import Bumps
from bayesmdn.distributions.mesh import Mesh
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
    def bumps(self) -> Bumps:
        steepness = np.sqrt(0.5) / self.sds
        loadings = np.stack(np.broadcast_arrays(steepness, -self.means * steepness), axis=1)
        return Bumps(self.log_weights - np.log(np.sqrt(2 * np.pi) * self.sds), loadings, _features)

    def bounds(self) -> Array:
        low, high = self.means - 40 * self.sds, self.means + 40 * self.sds
        return np.stack([low.min(axis=1), high.max(axis=1)], axis=1)

    def _cumulative(self, x: Array, rows: Array) -> Array:
        z = (x[:, None] - rows_of(self.means, rows)) / rows_of(self.sds, rows)
        return (self.weights[rows] * ndtr(z)).sum(axis=1)

    def _from_cut(self, y: Array) -> Array:
        return self.cdf(y)

    def mean(self) -> Array:
        return (self.weights * self.means).sum(axis=1)

    def std(self) -> Array:
        spreads = self.sds**2 + (self.means - self.mean()[:, None]) ** 2
        return np.sqrt((self.weights * spreads).sum(axis=1))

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
        ends = [(own.min(1), own.max(1)) for own in (self.means + each * self.sds for each in z)]
        low, high = np.transpose(ends, (1, 2, 0))
        start = self.mean()[:, None] + self.std()[:, None] * z
        return np.where(inside, self._solve_cdf(levels, np.zeros(1), low, high, start), ndtri(q))

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        return rng.normal(self._gather(self.means, chosen), self._gather(self.sds, chosen)).T

    def crps(self, y: Array) -> Array:
        """By quadrature, since the closed form costs c² a row."""
        mesh = Mesh(self.edges(None))
        pdf = self.bumps.on(mesh.points)
        cdf = mesh.running_integral(pdf) / mesh.integral(pdf)[:, None]
        inside = np.clip(y, mesh.edges[:, 0], mesh.edges[:, -1])
        return squared_gap_to_step(mesh, cdf, inside) + np.abs(y - inside)


def _features(x: Array, order: int) -> Array:
    features = np.empty((len(x), 2))
    features[:, 0] = x if order == 0 else order == 1
    features[:, 1] = order == 0
    return features
