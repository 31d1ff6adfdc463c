"""Quadrature meshes that are fine where a mixture has narrow components, and only there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, pack

REACH = 5  # in component widths; 6e-7 of a Gaussian lies beyond
ORDER = 4  # Gauss-Legendre nodes in a cell, which is one to two widths long

_nodes, _weights = np.polynomial.legendre.leggauss(ORDER)
_NODES, _WEIGHTS = (_nodes + 1) / 2, _weights / 2
_POWERS = np.arange(1, ORDER + 1)
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_NODES, increasing=True))


def _partial_weights(fraction: Array) -> Array:
    """Node weights (m, ORDER) that integrate over the first `fraction` (m,) of a unit cell."""
    return (fraction[:, None] ** _POWERS / _POWERS) @ _TO_POLYNOMIAL


def cell_edges(centres: Array, widths: Array, period: float | None, reach: float) -> Array:
    """Edges that resolve components (n|1, c): (n|1, e), unsorted and with repeats.

    Each component takes its edges from a lattice whose step is a power of two. Such lattices
    nest, so a thousand similar components ask for little more than one does. Where `reach`
    exceeds REACH, cells that double in length carry the mesh that many widths into the tails.
    """
    if period is not None:
        centres, widths = centres / period, np.minimum(widths / period, 1 / 8)
    step = np.exp2(np.ceil(np.log2(widths)))
    first = np.floor((centres - REACH * widths) / step)
    last = np.ceil((centres + REACH * widths) / step)
    edges = np.minimum(first[..., None] + np.arange(2 * REACH + 2), last[..., None])
    edges *= step[..., None]
    if reach > REACH:
        steps = step[..., None] * np.exp2(np.arange(1, np.log2(reach)))
        middles = np.rint(centres[..., None] / steps) * steps
        edges = np.concatenate([edges, middles - 3 * steps, middles + 3 * steps], axis=-1)
    edges = edges.reshape(len(edges), -1)
    if period is None:
        return edges
    edges -= np.floor(edges)
    return period * np.hstack([edges, for_rows(np.array([[0.0, 1.0]]), len(edges))])


def join_sorted(*parts: Array) -> Array:
    """The distinct points of each row in order, padded with the last: (n|1, g). NaN is dropped."""
    n_rows = max(map(len, parts))
    points = np.hstack([for_rows(part, n_rows) for part in parts])
    points.sort(axis=1)
    distinct = np.ones(points.shape, dtype=bool)
    distinct[:, 1:] = points[:, 1:] > points[:, :-1]
    rows, columns = np.nonzero(distinct)
    return np.fmax.accumulate(pack(rows, points[rows, columns], n_rows), axis=1)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Cells between sorted `edges` (n|1, e). Values are given at `points`, as (n, g)."""

    edges: Array

    @cached_property
    def _lengths(self) -> Array:
        return np.diff(self.edges, axis=1)

    @cached_property
    def points(self) -> Array:
        """(n|1, g), in order."""
        points = self.edges[:, :-1, None] + self._lengths[..., None] * _NODES
        return points.reshape(len(points), -1)

    @cached_property
    def weights(self) -> Array:
        """(n|1, g)."""
        return (self._lengths[..., None] * _WEIGHTS).reshape(self.points.shape)

    def integral(self, values: Array) -> Array:
        """(n,)."""
        return (values * self.weights).sum(axis=1)

    def running_integral(self, values: Array) -> Array:
        """From the first edge to each point: (n, g)."""
        cells, before = self._cells(values)
        return (before[..., None] + cells @ _partial_weights(_NODES).T).reshape(values.shape)

    def integral_to(self, values: Array, end: Array) -> Array:
        """From the first edge to `end` (n,), which lies within the mesh: (n,)."""
        cells, before = self._cells(values)
        at = np.arange(len(end)), (self.edges[:, 1:] < end[:, None]).sum(axis=1)
        start, length = (for_rows(a, len(end))[at] for a in (self.edges, self._lengths))
        return before[at] + (cells[at] * _partial_weights((end - start) / length)).sum(axis=1)

    def _cells(self, values: Array) -> tuple[Array, Array]:
        cells = values.reshape(len(values), -1, ORDER) * self._lengths[..., None]
        totals = cells @ _WEIGHTS
        return cells, totals.cumsum(axis=1) - totals
