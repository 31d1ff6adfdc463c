"""The density of a scalar mixture and its derivatives, at points and on grids."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import DEEPEST, flatten, for_rows, log_sum_exp, rows_of

# In smaller sums the floor on exponents would show, so they are redone in logarithms.
_TRUSTED = 1e-100
# Adding this and taking it away rounds exp(-DEEPEST) to 0, faster than a comparison would.
_FLUSH = 1e-112


@dataclass(frozen=True, eq=False)
class KernelSum(ABC):
    """p(x) = Σ exp(log_height + log_shape(x)) over c components; `log_heights` is (n, c).

    A subclass supplies the log shapes and their derivatives. Modes, regions, quantiles and
    distances need nothing else of the density.
    """

    log_heights: Array

    has_spline: ClassVar[bool] = False

    @abstractmethod
    def log_shapes(self, x: Array, rows: Array) -> Array:
        """Of each component of `rows` (m,) at x (m,), in a new array: (m, c)."""

    @abstractmethod
    def derivatives(self, x: Array, rows: Array) -> tuple[Array, Array, Array]:
        """`log_shapes`, and their first and second derivatives in x."""

    def log_at(self, x: Array, rows: Array) -> Array:
        """The log density of `rows` (m,) at x (m,)."""
        values = np.empty(len(x))
        for block in blocks(len(x), self.log_heights.shape[1]):
            terms = self.log_shapes(x[block], rows[block])
            values[block] = log_sum_exp(np.add(terms, self.log_heights[rows[block]], out=terms))
        return values

    def log_derivatives_at(self, x: Array, rows: Array) -> Array:
        """`log_at`, and its first and second derivatives: (3, m)."""
        values = np.empty((3, len(x)))
        for block in blocks(len(x), 2 * self.log_heights.shape[1]):
            terms, first, second = self.derivatives(x[block], rows[block])
            terms += self.log_heights[rows[block]]
            top = terms.max(axis=1)
            terms -= top[:, None]
            weights = np.exp(np.clip(terms, -DEEPEST, 0.0, out=terms), out=terms)
            total = weights.sum(axis=1)
            # Under the responsibilities, (log p)' = E first and (log p)'' = E second + Var first.
            mean, moment = (np.vecdot(weights, a) / total for a in (first, second + first * first))
            values[:, block] = top + np.log(total), mean, moment - mean**2
        return values

    def on(self, points: Array) -> Array:
        """The density at points (n|1, g): (n, g)."""
        return np.exp(self.log_on(points))

    def spline(self, edges: Array) -> Callable[[Array], Array]:
        """`log_on` to about four decimals, by interpolation on a mesh, if it `has_spline`.

        Each row's points must increase, until the last is repeated.
        """
        raise NotImplementedError

    def log_on(self, points: Array) -> Array:
        """The log density at points (n|1, g): (n, g)."""
        return self.log_at(*self._flat(points)).reshape(-1, points.shape[1])

    def profile(self, points: Array) -> tuple[Array, Array]:
        """`log_on`, and whether the density rises there."""
        values = self.log_derivatives_at(*self._flat(points)).reshape(3, -1, points.shape[1])
        return values[0], values[1] > 0

    def rises_on(self, points: Array) -> Array:
        """The second half of `profile`."""
        return self.profile(points)[1]

    def _flat(self, points: Array) -> tuple[Array, Array]:
        return flatten(points, len(self.log_heights))


@dataclass(frozen=True, eq=False)
class SquaredExponentialSum(KernelSum):
    """Shapes exp(-u(x)²), as normal and von Mises components have.

    u(x) = features(x) @ loadings, so a grid of points costs one matrix product. `loadings` is
    (n|1, 2, c). The two features are x and 1 on the line, and the sine and cosine of half the
    angle on a circle with this `period`.
    """

    loadings: Array
    period: float | None = None

    def log_shapes(self, x: Array, rows: Array) -> Array:
        (u,) = self._u(self._features(x)[:, :1], rows)
        return np.negative(np.square(u, out=u), out=u)

    def derivatives(self, x: Array, rows: Array) -> tuple[Array, Array, Array]:
        u, du = self._u(self._features(x), rows)
        log_shapes, minus_twice = -u * u, -2 * du
        second = minus_twice * du
        if self.period is not None:  # u'' = -(π / period)² u
            second -= 2 * (np.pi / self.period) ** 2 * log_shapes
        return log_shapes, minus_twice * u, second

    def on(self, points: Array) -> Array:
        """Below 1e-100 of the highest component it is 0."""
        (sums,) = self._sums(points, with_derivative=False)
        return np.where(sums > _TRUSTED, sums, 0.0) * np.exp(self._top)

    def log_on(self, points: Array) -> Array:
        return self._logs(points, self._sums(points, with_derivative=False)[0])

    def rises_on(self, points: Array) -> Array:
        """False where the density is vanishingly small."""
        return self._sums(points, with_derivative=True)[1] > 0

    def profile(self, points: Array) -> tuple[Array, Array]:
        sums, derivatives = self._sums(points, with_derivative=True)
        return self._logs(points, sums), derivatives > 0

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
        """From features (m, orders, 2) to u and perhaps its derivative: (orders, m, c)."""
        if len(self.loadings) == 1:
            return features.swapaxes(0, 1) @ self.loadings[0]
        return (features @ self.loadings[rows]).swapaxes(0, 1)

    def _logs(self, points: Array, sums: Array) -> Array:
        values = np.log(np.maximum(sums, _TRUSTED)) + self._top
        rows, columns = np.nonzero(sums <= _TRUSTED)
        values[rows, columns] = self.log_at(for_rows(points, len(sums))[rows, columns], rows)
        return values

    def _sums(self, points: Array, *, with_derivative: bool) -> Array:
        """The density over the row's highest term and perhaps half its derivative: (1|2, n, g)."""
        heights = np.exp(self.log_heights - self._top)
        (n, c), g = heights.shape, points.shape[1]
        sums = np.empty((1 + with_derivative, n, g))
        if len(points) == len(self.loadings) == 1:
            for block in blocks(g, c):
                u, du = self._features(points[0, block]).swapaxes(0, 1) @ self.loadings[0]
                shapes = _shapes(u)
                sums[0, :, block] = heights @ shapes.T
                if with_derivative:
                    sums[1, :, block] = heights @ (-shapes * u * du).T
            return sums
        # Meshes are padded with their last point, which need not be evaluated again.
        padding = np.logical_and.accumulate(points[:, ::-1] == points[:, -1:], axis=1).sum(axis=1)
        counts, points = for_rows(g - padding + 1, n), for_rows(points, n)
        for rows in blocks(n, g * c):
            count, seen = counts[rows].max(), heights[rows].any(axis=0)
            own = heights[rows][:, seen, None]
            loadings = rows_of(self.loadings, rows).compress(seen, axis=2)
            weighted = -own * loadings.swapaxes(1, 2)
            features = self._features(points[rows, :count])
            for block in blocks(count, own.size):
                u = features[:, block, 0] @ loadings
                shapes = _shapes(u)
                sums[0, rows, block] = (shapes @ own)[..., 0]
                if with_derivative:
                    shapes *= u
                    sums[1, rows, block] = np.vecdot(shapes @ weighted, features[:, block, 1])
            sums[:, rows, count:] = sums[:, rows, count - 1 : count]
        return sums


def _shapes(u: Array) -> Array:
    """exp(-u²), and exactly 0 far out, where a floor would give the derivative a false sign."""
    shapes = np.square(u)
    np.negative(shapes, out=shapes)
    np.exp(np.clip(shapes, -DEEPEST, 0.0, out=shapes), out=shapes)
    shapes += _FLUSH
    shapes -= _FLUSH
    return shapes
