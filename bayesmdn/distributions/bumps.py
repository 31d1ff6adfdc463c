"""Sums of bumps exp(log_height - u(x)²), the form that normal and von Mises mixtures share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.distributions.batches import DEEPEST, blocks, for_rows, log_sum_exp

# In smaller sums the floor on exponents would show, so they are redone in logarithms.
_TRUSTED = 1e-100


@dataclass(frozen=True, eq=False)
class Bumps:
    """u(x) = features(x) @ loadings, so a grid of points costs one matrix product.

    `log_heights` is (n, c) and `loadings` (n|1, 2, c). `features(x, order)` gives the derivative
    of that order of the two features, with a last axis of 2.
    """

    log_heights: Array
    loadings: Array
    features: Callable[[Array, int], Array]

    def log_at(self, x: Array, rows: Array) -> Array:
        """The log density of `rows` (m,) at x (m,)."""
        values = np.empty(len(x))
        for block in blocks(len(x), self.log_heights.shape[1]):
            (u,) = self._u(x[block], rows[block], 1)
            values[block] = log_sum_exp(self.log_heights[rows[block]] - u * u)
        return values

    def log_derivatives_at(self, x: Array, rows: Array) -> Array:
        """The log density of `rows` (m,) at x (m,), its slope and its curvature: (3, m)."""
        values = np.empty((3, len(x)))
        for block in blocks(len(x), 3 * self.log_heights.shape[1]):
            u, du, ddu = self._u(x[block], rows[block], 3)
            terms = self.log_heights[rows[block]] - u * u
            top = terms.max(axis=1)
            terms -= top[:, None]
            shares = np.exp(np.clip(terms, -DEEPEST, 0.0, out=terms), out=terms)
            total = shares.sum(axis=1)
            fall = u * du
            slope = -2 * _dot(shares, fall) / total
            bend = 4 * _dot(shares * fall, fall) - 2 * _dot(shares, du * du + u * ddu)
            values[:, block] = top + np.log(total), slope, bend / total - slope**2
        return values

    def on(self, points: Array) -> Array:
        """The density at points (n|1, g): (n, g). Below 1e-100 of the highest bump it is 0."""
        sums = self._sum(points, self._shapes)
        return np.where(sums > _TRUSTED, sums, 0.0) * np.exp(self._top)

    def log_on(self, points: Array) -> Array:
        """The log density at points (n|1, g): (n, g)."""
        sums = self._sum(points, self._shapes)
        values = np.log(sums) + self._top
        rows, columns = np.nonzero(sums <= _TRUSTED)
        values[rows, columns] = self.log_at(for_rows(points, len(sums))[rows, columns], rows)
        return values

    def rises_on(self, points: Array) -> Array:
        """Whether the density rises at points (n|1, g); not so where it is vanishingly small."""
        return self._sum(points, self._slopes) > 0

    @cached_property
    def _top(self) -> Array:
        return self.log_heights.max(axis=1, keepdims=True)

    def _u(self, x: Array, rows: Array, orders: int) -> Array:
        """u and its first derivatives: (orders, m, c)."""
        features = np.stack([self.features(x, order) for order in range(orders)])
        if len(self.loadings) == 1:
            return features @ self.loadings[0]
        return np.einsum("omf,mfc->omc", features, self.loadings[rows])

    def _shapes(self, x: Array, loadings: Array) -> Array:
        u = self.features(x, 0) @ loadings
        np.square(u, out=u)
        np.clip(u, 0.0, DEEPEST, out=u)
        return np.exp(np.negative(u, out=u), out=u)

    def _slopes(self, x: Array, loadings: Array) -> Array:
        slopes = self._shapes(x, loadings)
        slopes *= slopes > 2 * np.exp(-DEEPEST)
        slopes *= self.features(x, 0) @ loadings
        slopes *= -self.features(x, 1) @ loadings
        return slopes

    def _sum(self, points: Array, terms: Callable[[Array, Array], Array]) -> Array:
        """Sum terms (g, c) over the bumps, by heights relative to each row's highest."""
        heights = np.exp(self.log_heights - self._top)
        n, c = heights.shape
        sums = np.empty((n, points.shape[1]))
        if len(points) == len(self.loadings) == 1:
            for block in blocks(points.shape[1], c):
                sums[:, block] = heights @ terms(points[0, block], self.loadings[0]).T
            return sums
        # Meshes are padded with their last point, which need not be evaluated again.
        padding = np.logical_and.accumulate(points[:, ::-1] == points[:, -1:], axis=1).sum(axis=1)
        counts = for_rows(points.shape[1] - padding + 1, n)
        each = zip(for_rows(points, n), for_rows(self.loadings, n), counts, strict=True)
        for row, (x, loadings, count) in enumerate(each):
            for block in blocks(count, c):
                sums[row, block] = terms(x[block], loadings) @ heights[row]
            sums[row, count:] = sums[row, count - 1]
        return sums


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("mc,mc->m", a, b)
