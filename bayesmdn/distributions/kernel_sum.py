"""Sums of bumps exp(log_height - u(x)²), the form that normal and von Mises mixtures share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import DEEPEST, for_rows, log_sum_exp, rows_of

# In smaller sums the floor on exponents would show, so they are redone in logarithms.
_TRUSTED = 1e-100
# Adding this and taking it away rounds exp(-DEEPEST) to 0, faster than a comparison would.
_FLUSH = 1e-112


@dataclass(frozen=True, eq=False)
class KernelSum:
    """u(x) = features(x) @ loadings, so a grid of points costs one matrix product.

    `log_heights` is (n, c) and `loadings` (n|1, 2, c). The two features are x and 1 on the line,
    and the sine and cosine of half the angle on a circle with this `period`.
    """

    log_heights: Array
    loadings: Array
    period: float | None = None

    def log_at(self, x: Array, rows: Array) -> Array:
        """The log density of `rows` (m,) at x (m,)."""
        values, features = np.empty(len(x)), self._features(x)[:, :1]
        for block in blocks(len(x), self.log_heights.shape[1]):
            (u,) = self._u(features[block], rows[block])
            u *= u
            values[block] = log_sum_exp(np.subtract(self.log_heights[rows[block]], u, out=u))
        return values

    def log_derivatives_at(self, x: Array, rows: Array) -> Array:
        """The log density of `rows` (m,) at x (m,), its slope and its curvature: (3, m)."""
        values, features = np.empty((3, len(x))), self._features(x)
        for block in blocks(len(x), 2 * self.log_heights.shape[1]):
            u, du = self._u(features[block], rows[block])
            terms = self.log_heights[rows[block]] - u * u
            top = terms.max(axis=1)
            terms -= top[:, None]
            shares = np.exp(np.clip(terms, -DEEPEST, 0.0, out=terms), out=terms)
            total = shares.sum(axis=1)
            second_derivative = -2 * np.vecdot(shares * du, du)
            if self.period is not None:  # u'' is a multiple of u
                second_derivative += 2 * (np.pi / self.period) ** 2 * np.vecdot(shares * u, u)
            fall = u * du
            slope = -2 * np.vecdot(shares, fall) / total
            shares *= fall
            second_derivative += 4 * np.vecdot(shares, fall)
            values[:, block] = top + np.log(total), slope, second_derivative / total - slope**2
        return values

    def on(self, points: Array) -> Array:
        """The density at points (n|1, g): (n, g). Below 1e-100 of the highest bump it is 0."""
        (sums,) = self._sums(points, slopes=False)
        return np.where(sums > _TRUSTED, sums, 0.0) * np.exp(self._top)

    def log_on(self, points: Array) -> Array:
        """The log density at points (n|1, g): (n, g)."""
        return self._logs(points, self._sums(points, slopes=False)[0])

    def rises_on(self, points: Array) -> Array:
        """Whether the density rises at points (n|1, g); not so where it is vanishingly small."""
        return self._sums(points, slopes=True)[1] > 0

    def profile(self, points: Array) -> tuple[Array, Array]:
        """`log_on` and `rises_on` in one pass."""
        sums, slopes = self._sums(points, slopes=True)
        return self._logs(points, sums), slopes > 0

    @cached_property
    def _top(self) -> Array:
        return self.log_heights.max(axis=1, keepdims=True)

    def _features(self, x: Array) -> Array:
        """The two features, and below them their derivatives: (..., 2, 2)."""
        features = np.empty((*x.shape, 2, 2))
        if self.period is None:
            features[...] = [[0.0, 1.0], [1.0, 0.0]]
            features[..., 0, 0] = x
        else:
            rate = np.pi / self.period
            phase = np.mod(x, self.period) * rate
            features[..., 0, 0], features[..., 0, 1] = np.sin(phase), np.cos(phase)
            features[..., 1, :] = features[..., 0, ::-1] * [rate, -rate]
        return features

    def _u(self, features: Array, rows: Array) -> Array:
        """From features (m, orders, 2) to u and perhaps its slope: (orders, m, c)."""
        if len(self.loadings) == 1:
            return features.swapaxes(0, 1) @ self.loadings[0]
        return (features @ self.loadings[rows]).swapaxes(0, 1)

    def _logs(self, points: Array, sums: Array) -> Array:
        values = np.log(np.maximum(sums, _TRUSTED)) + self._top
        rows, columns = np.nonzero(sums <= _TRUSTED)
        values[rows, columns] = self.log_at(for_rows(points, len(sums))[rows, columns], rows)
        return values

    def _sums(self, points: Array, *, slopes: bool) -> Array:
        """The density over the row's highest bump and, if asked, half its slope: (1|2, n, g)."""
        heights = np.exp(self.log_heights - self._top)
        (n, c), g = heights.shape, points.shape[1]
        sums = np.empty((1 + slopes, n, g))
        if len(points) == len(self.loadings) == 1:
            for block in blocks(g, c):
                u, du = self._features(points[0, block]).swapaxes(0, 1) @ self.loadings[0]
                shapes = _shapes(u)
                sums[0, :, block] = heights @ shapes.T
                if slopes:
                    sums[1, :, block] = heights @ (-shapes * u * du).T
            return sums
        # Meshes are padded with their last point, which need not be evaluated again.
        padding = np.logical_and.accumulate(points[:, ::-1] == points[:, -1:], axis=1).sum(axis=1)
        counts, points = for_rows(g - padding + 1, n), for_rows(points, n)
        for rows in blocks(n, g * c):
            count, seen = counts[rows].max(), heights[rows].any(axis=0)
            own = heights[rows][:, seen, None]
            loadings = rows_of(self.loadings, rows).compress(seen, axis=2)
            whitened = -own * loadings.swapaxes(1, 2)
            features = self._features(points[rows, :count])
            for block in blocks(count, own.size):
                u = features[:, block, 0] @ loadings
                shapes = _shapes(u)
                sums[0, rows, block] = (shapes @ own)[..., 0]
                if slopes:
                    shapes *= u
                    sums[1, rows, block] = np.vecdot(shapes @ whitened, features[:, block, 1])
            sums[:, rows, count:] = sums[:, rows, count - 1 : count]
        return sums


def _shapes(u: Array) -> Array:
    """exp(-u²), and exactly 0 far out, where a floor would give the slope a false sign."""
    shapes = np.square(u)
    np.negative(shapes, out=shapes)
    np.exp(np.clip(shapes, -DEEPEST, 0.0, out=shapes), out=shapes)
    shapes += _FLUSH
    shapes -= _FLUSH
    return shapes
