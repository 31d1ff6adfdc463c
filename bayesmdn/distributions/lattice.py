"""A target that takes evenly spaced values: a count, a rating or a rounded number."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import pack
from bayesmdn.distributions.mesh import ORDER, join_sorted
from bayesmdn.distributions.transformed_line import Nodes, TransformedLine

_DOUBLINGS = np.exp2(np.arange(53))


@dataclass(frozen=True, eq=False)
class LatticeLine(TransformedLine):
    """The coordinate counts steps from the origin. Between whole ones, the cell slides along.

    That makes a smooth curve through the probabilities, which a few nodes can sum over any
    number of cells.
    """

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self._steps(np.array([self.transform.low, self.transform.high]))
        return float(low), float(high)

    def _steps(self, y: Array) -> Array:
        return np.floor((y - self.transform.origin) / self.transform.step + 0.5)

    def values(self, x: Array) -> Array:
        y = self.transform.origin + x * self.transform.step
        exact = np.clip(self.transform.nearest(y), self.transform.low, self.transform.high)
        return np.where(x == np.floor(x), exact, y) + 0.0

    def _latent(self, x: Array) -> Array:
        """At the edge of a cell. Those at the limits reach to infinity."""
        transform, (first, last) = self.transform, self.limits
        y = np.clip(transform.origin + x * transform.step, transform.low, transform.high)
        with np.errstate(divide="ignore"):
            latent = transform.map.forward(y)
        return np.where(x < first, -np.inf, np.where(x > last, np.inf, latent))

    def _log_mass(self, low: Array, high: Array, rows: Array) -> Array:
        return self.line.log_mass(self._latent(low - 0.5), self._latent(high + 0.5), rows)

    def heights(self, x: Array, rows: Array) -> Array:
        return self._log_mass(x, x, rows)

    def mass(self, low: Array, high: Array, rows: Array) -> Array:
        return np.exp(self._log_mass(low, high, rows))

    def _runs(self, *cuts: Array) -> Array:
        """Where the runs of cells begin, with the end of the last: (n|1, e).

        The cell of each edge of the latent mesh is a run of its own, since it may hold a whole
        kernel. Runs double in length away from the places where a map bends.
        """
        transform = self.transform
        own = self._steps(transform.to_target(self.latent_edges()))
        first, last = np.clip([own[:, :1] - 1, own[:, -1:] + 1], *self.limits)
        parts = [own, first, last, *(self._steps(cut) for cut in cuts)]
        starts = [np.clip(part, first, last) + shift for part in parts for shift in (0, 1)]
        if self.is_curved:
            bends = np.array([*self.limits, self._steps(transform.to_target(0.0))])[:, None]
            doubling = bends[np.isfinite(bends[:, 0])] + np.append(-_DOUBLINGS, _DOUBLINGS)
            starts.append(np.clip(doubling.reshape(1, -1), first, last))
        return join_sorted(*starts)

    def search_points(self) -> Array:
        return join_sorted(np.rint(summation_rule(self._runs())[0]))

    def nodes(self, *others: TransformedLine) -> Nodes:
        cuts = (other.transform.to_target(other.latent_edges()) for other in others)
        x, weights = summation_rule(self._runs(*cuts))
        heights = self.heights_on(x)
        masses = weights * np.exp(heights)
        return Nodes(x, heights, masses / masses.sum(axis=1, keepdims=True))

    def _log_ratio(self, other: TransformedLine, nodes: Nodes) -> Array:
        theirs = other.heights_on(nodes.x - self._steps(np.array(other.transform.origin)))
        return np.subtract(
            nodes.heights, theirs, out=0 * nodes.masses, where=nodes.heights > -np.inf
        )

    def crps(self, y: Array) -> Array:
        runs, own = self._runs(y[:, None]), self._steps(y)
        x, weights = summation_rule(runs)
        gaps = self._cdf_on(self._latent(x + 0.5)) - (x >= own[:, None])
        beyond = np.abs(own - np.clip(own, runs[:, 0], runs[:, -1] - 1))
        return self.transform.step * (np.vecdot(weights, gaps**2) + beyond)


def summation_rule(starts: Array) -> tuple[Array, Array]:
    """Nodes and weights (n, g) that sum a smooth function over the integers of each run.

    It is Gauss's rule for the discrete Chebyshev polynomials, by the method of Golub and Welsch
    (1969). A short run's nodes are its integers.
    """
    rows, runs = np.nonzero(np.diff(starts, axis=1))
    first = starts[rows, runs][:, None]
    lengths, which = np.unique(starts[rows, runs + 1] - first[:, 0], return_inverse=True)
    m, j = lengths[:, None], np.arange(1, ORDER)
    jacobi = np.zeros((len(m), ORDER, ORDER))
    jacobi[:, j, j - 1] = j * np.sqrt(np.maximum(m**2 - j**2, 0) / (16 * j**2 - 4))
    roots, vectors = np.linalg.eigh(jacobi)
    offsets = np.where(m > ORDER, roots + (m - 1) / 2, np.arange(ORDER))[which]
    weights = np.where(m > ORDER, m * vectors[:, 0] ** 2, np.arange(ORDER) < m)[which]
    run, node = np.nonzero(weights)
    x, weights = (pack(rows[run], a[run, node], len(starts)) for a in (first + offsets, weights))
    return np.fmax.accumulate(x, axis=1), np.nan_to_num(weights)
