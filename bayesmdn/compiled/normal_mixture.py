"""A `NormalMixture` whose sums over components are compiled. It gives the same results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.types import Array
from bayesmdn.compiled import normal_sums
from bayesmdn.compiled.interpolation import interpolate
from bayesmdn.compiled.intervals import LOG_ROOT_TURN
from bayesmdn.compiled.normal_sums import make_scratch
from bayesmdn.distributions import NormalMixture
from bayesmdn.distributions.batches import for_rows
from bayesmdn.distributions.kernel_sum import KernelSum
from bayesmdn.distributions.mesh import REACH

NODES = 2  # of a spline, in each cell of the mesh


def _plain(array: Array, dtype: type = float) -> Array:
    """Numba compiles afresh for an array that is strided, or read-only."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


@dataclass(frozen=True, eq=False)
class CompiledNormalSum(KernelSum):
    means: Array
    sds: Array

    has_spline = True

    def _call(self, function: Any, *arguments: Any, dtype: type = float) -> Array:
        components = map(_plain, (self.log_heights, self.means, self.sds))
        return function(*components, *arguments, make_scratch(self.means.shape[1], dtype))

    def log_shapes(self, x: Array, rows: Array) -> Array:
        return self.derivatives(x, rows)[0]

    def derivatives(self, x: Array, rows: Array) -> tuple[Array, Array, Array]:
        gaps, precisions = self.means[rows] - x[:, None], self.sds[rows] ** -2
        return -0.5 * precisions * gaps**2, precisions * gaps, -precisions

    def log_at(self, x: Array, rows: Array) -> Array:
        return self.log_derivatives_at(x, rows)[0]

    def log_derivatives_at(self, x: Array, rows: Array) -> Array:
        return self._call(normal_sums.log_derivatives_at, _plain(x), _plain(rows, np.intp))

    def _rough_profile(self, points: Array, *, is_curved: bool) -> Array:
        points = _plain(for_rows(points, len(self.means)))
        return self._call(normal_sums.rough_profile, points, is_curved, dtype=np.float32)

    def rises_on(self, points: Array) -> Array:
        """False where the density is vanishingly small."""
        return self._rough_profile(points, is_curved=False)[1] > 0

    def spline(self, edges: Array) -> Callable[[Array], Array]:
        inside = edges[:, :-1, None] + np.diff(edges)[..., None] * (np.arange(NODES) / NODES)
        nodes = np.hstack([inside.reshape(len(edges), -1), edges[:, -1:]])
        return partial(self._interpolate, nodes, self._rough_profile(nodes, is_curved=True))

    def _interpolate(self, nodes: Array, derivatives: Array, points: Array) -> Array:
        points = _plain(points)
        ends = np.minimum(points[:, :1], nodes[:, :1]), np.maximum(points[:, -1:], nodes[:, -1:])
        nodes = np.hstack([ends[0], nodes, ends[1]])
        derivatives = np.pad(derivatives, [(0, 0), (0, 0), (1, 1)], constant_values=np.nan)
        return self._call(interpolate, nodes, derivatives, points)


@dataclass(frozen=True, eq=False)
class CompiledNormalMixture(NormalMixture):
    """Every row has components of its own."""

    def __post_init__(self) -> None:
        """Its arrays were checked as they were made."""

    @property
    def working_floats_per_row(self) -> int:
        return 4 * self.floats_per_row + 4000

    @classmethod
    def of(cls, mixture: NormalMixture) -> CompiledNormalMixture:
        own = (_plain(for_rows(array, len(mixture))) for array in (mixture.means, mixture.sds))
        return cls(mixture.log_weights, *own)

    @cached_property
    def kernel_sum(self) -> KernelSum:
        log_heights = np.log(self.sds)
        np.subtract(self.log_weights, log_heights, out=log_heights)
        log_heights -= LOG_ROOT_TURN
        return CompiledNormalSum(log_heights, self.means, self.sds)

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return _plain(self.log_weights), _plain(self.means), _plain(self.sds)

    def _scratch(self, dtype: type = float) -> Array:
        return make_scratch(self.means.shape[1], dtype)

    def log_mass(self, low: Array, high: Array, rows: Array) -> Array:
        ends = _plain(low), _plain(high), _plain(rows, np.intp)
        return normal_sums.log_mass(*self._arrays, *ends, self._scratch())

    def log_masses_within(self, low: float, high: float) -> Array:
        return normal_sums.log_masses(*self._arrays[1:], float(low), float(high), self._scratch())

    def cumulative(self, x: Array, rows: Array) -> Array:
        return np.exp(self.log_mass(np.full(len(x), -np.inf), x, rows))

    def _rough_quantiles(self, q: Array) -> Array:
        levels = _plain(q), ndtri(q), self._scratch(np.float32)
        return normal_sums.rough_quantiles(*self._arrays, self._moments, *levels)

    @cached_property
    def _moments(self) -> Array:
        return normal_sums.moments(*self._arrays, self._scratch())

    def cell_edges(
        self, centres: Array, widths: Array, period: float | None, reach: float
    ) -> Array:
        doublings = len(np.arange(1, np.log2(reach))) if reach > REACH else 0
        arrays = _plain(self.is_seen, bool), _plain(centres), _plain(widths)
        return normal_sums.cell_edges(*arrays, REACH, doublings, self._scratch())
