"""What mixtures on the line and on the circle have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows
from bayesmdn.distributions.kernel_sum import KernelSum
from bayesmdn.distributions.mesh import REACH, Mesh, cell_edges, join_sorted
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.peaks import highest_density_region, highest_modes
from bayesmdn.distributions.roots import find_roots, halley_slope

# Lighter components get no cells in a mesh and make no mode. Unused kernels stray far and
# narrow, and would otherwise take most of the work.
LIGHTEST = 1e-9
FEW_POINTS = 24  # a grid of no more is not worth a spline


@dataclass(frozen=True, eq=False)
class ScalarMixture(Mixture):
    """A mixture for one real or circular target; `means` is (n|1, c).

    Modes, regions and distances follow from `kernel_sum` and `cumulative`, whatever the shape of
    the components. For a real target, subclass `LineMixture`.
    """

    means: Array

    @property
    def centres(self) -> Array:
        return self.means

    @property
    @abstractmethod
    def widths(self) -> Array:
        """Each component's length scale in the target's units: (n|1, c)."""

    @property
    @abstractmethod
    def kernel_sum(self) -> KernelSum:
        """The density, in the form that is quick to evaluate."""

    @property
    def reach(self) -> float:
        """How many widths from its mean a component still has mass that integrals need."""
        return REACH

    @property
    def cycle(self) -> float | None:
        """The period, or None on the line."""
        return None

    @abstractmethod
    def bounds(self) -> Array:
        """Ends outside which there is no mass to speak of: (n|1, 2)."""

    @abstractmethod
    def _cumulative(self, x: Array, rows: Array) -> Array:
        """`cumulative` for one block."""

    def wrap(self, x: Array) -> Array:
        """Values as they are reported."""
        return x

    def cumulative(self, x: Array, rows: Array) -> Array:
        """The cdf of `rows` (m,) at x (m,); on a circle it gains 1 with every turn."""
        values = np.empty(len(x))
        for block in blocks(len(x), self.log_weights.shape[1]):
            values[block] = self._cumulative(x[block], rows[block])
        return values

    @cached_property
    def _rows(self) -> Array:
        return np.arange(len(self))

    def logpdf(self, y: Array) -> Array:
        return self.kernel_sum.log_at(y, self._rows)

    def log_on(self, points: Array) -> Array:
        return self.kernel_sum.log_on(points)

    def pdf_at(self, points: Array) -> Array:
        return self.kernel_sum.on(points)

    def pdf_grid(self, grid: Array) -> Array:
        if not self.kernel_sum.has_spline or len(grid) <= FEW_POINTS:
            return self.pdf_at(grid[None])
        points, places = np.unique(grid, return_inverse=True)
        values = self.log_on_mesh(points[None])
        np.exp(values, out=values)
        return values if np.array_equal(points, grid) else values[:, places]

    @cached_property
    def log_on_mesh(self) -> Callable[[Array], Array]:
        """`log_on` for many sorted points, where four decimals will do."""
        own = self.kernel_sum
        return own.spline(self._spline_edges()) if own.has_spline else own.log_on

    def _spline_edges(self) -> Array:
        return self.edges(self.cycle)

    def cdf(self, y: Array) -> Array:
        return np.clip(self.cumulative(self.wrap(y), self._rows), 0.0, 1.0)

    def modes(self, k: int) -> Array:
        return self.modes_above(k, 0.0)

    def modes_above(self, k: int, faintest: float) -> Array:
        return highest_modes(self.without_lightest(), k, faintest)

    def hdr(self, p: float) -> Array:
        return highest_density_region(self.without_lightest(), p)

    def edges(self, period: float | None, reach: float | None = None) -> Array:
        """The edges of a mesh for these mixtures, folded onto [0, period] if given: (n|1, e)."""
        return join_sorted(self.cell_edges(self.means, self.widths, period, reach or self.reach))

    def cell_edges(
        self, centres: Array, widths: Array, period: float | None, reach: float
    ) -> Array:
        """`mesh.cell_edges`, for the components that are not too light."""
        if not self.shared:
            heaviest = self.log_weights.argmax(axis=1)[:, None]
            centres, widths = (
                np.where(self.is_seen, array, self._gather(array, heaviest))
                for array in (centres, widths)
            )
        return cell_edges(centres, widths, period, reach)

    @cached_property
    def is_seen(self) -> Array:
        return self.log_weights >= np.log(LIGHTEST)

    def distances(self, others: Sequence[ScalarMixture], seed: int) -> Array:
        mesh = Mesh(join_sorted(*(mixture.edges(self.cycle) for mixture in (self, *others))))
        log_p = self.kernel_sum.log_on(mesh.points)
        p = np.exp(log_p)
        found = np.empty((len(self), len(others), 2))
        for index, other in enumerate(others):
            log_q = other.kernel_sum.log_on(mesh.points)
            found[:, index, 0] = self._total_variation(other, mesh.points, log_p - log_q)
            # q - p integrates to zero. Adding it cancels the quadrature's first-order error.
            found[:, index, 1] = mesh.integral(p * (log_p - log_q) + np.exp(log_q) - p)
        return np.maximum(found, 0.0)

    def _total_variation(self, other: ScalarMixture, points: Array, log_ratio: Array) -> Array:
        """From the cdfs where the densities cross, which spares integrating across kinks."""
        if self.cycle is not None:
            points = np.hstack([points, points[:, :1] + self.cycle])
            log_ratio = np.hstack([log_ratio, log_ratio[:, :1]])
        points = for_rows(points, len(self))
        above = log_ratio > 0
        rows, left = np.nonzero(above[:, :-1] != above[:, 1:])
        before, after = log_ratio[rows, left], log_ratio[rows, left + 1]
        low, high = points[rows, left], points[rows, left + 1]
        sign = np.where(above[rows, left], 1.0, -1.0)

        def log_ratio_at(x: Array, active: Array) -> tuple[Array, Array]:
            p, q = (m.kernel_sum.log_derivatives_at(x, rows[active]) for m in (self, other))
            return sign[active] * (q[0] - p[0]), sign[active] * (q[1] - p[1])

        start = low + (high - low) * before / (before - after)
        crossings = find_roots(log_ratio_at, low, high, start, 0.02 * (high - low))
        excess = self.cumulative(crossings, rows) - other.cumulative(crossings, rows)
        return np.minimum(np.bincount(rows, sign * excess, minlength=len(self)), 1.0)

    def _solve_cdf(self, q: Array, origin: Array, low: Array, high: Array, start: Array) -> Array:
        """Where `cumulative` exceeds `origin` by q. All broadcast to (n, m); 0 < q < 1."""
        shape = len(self), q.shape[-1]
        rows, target, origin, low, high, start = (
            np.broadcast_to(array, shape).ravel()
            for array in (self._rows[:, None], ndtri(q), origin, low, high, start)
        )

        # On the probit scale a cdf is nearly straight, even in its tails.
        def probit_gap(x: Array, active: Array) -> tuple[Array, Array]:
            z = ndtri(np.clip(self.cumulative(x, rows[active]) - origin[active], 0.0, 1.0))
            log_pdf, score, _ = self.kernel_sum.log_derivatives_at(x, rows[active])
            with np.errstate(over="ignore", invalid="ignore"):
                gap, slope = z - target[active], np.sqrt(2 * np.pi) * np.exp(log_pdf + z * z / 2)
                return gap, halley_slope(gap, slope, slope * (score + z * slope))

        # What one of Halley's steps leaves is about its cube, in widths and in probits alike.
        narrowest = for_rows(self.widths.min(axis=1), len(self))[rows]
        roots = find_roots(probit_gap, low, high, start, 1e-8 * narrowest, 2e-3 * narrowest, 1e-3)
        return roots.reshape(shape)

    def without_lightest(self) -> Self:
        if self.is_seen.all():
            return self
        return replace(self, log_weights=np.where(self.is_seen, self.log_weights, -np.inf))


def squared_gap_to_step(mesh: Mesh, curve: Array, y: Array) -> Array:
    """The integral over the mesh of (curve - [x > y])², for a curve (n, g) and y (n,) inside."""
    return np.maximum(mesh.integral((1 - curve) ** 2) + mesh.integral_to(2 * curve - 1, y), 0.0)
