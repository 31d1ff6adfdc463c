"""One real target that follows from a latent value: mapped, truncated, or with atoms."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import flatten, for_rows, pack
from bayesmdn.distributions.line import Line, LineMixture
from bayesmdn.distributions.mesh import Mesh, join_sorted
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.profile import Profile
from bayesmdn.distributions.real_line import RealLine
from bayesmdn.distributions.transformation import Transformed
from bayesmdn.distributions.truncated import TruncatedMixture
from bayesmdn.targets import Transform
from bayesmdn.targets.maps import Identity

# A mesh of this reach ends 24 to 48 widths out. A map moves moments that far into a normal's tail,
# and under some maps a t has none, so that its tail must end somewhere.
REACH = 16


class Nodes(NamedTuple):
    """A quadrature: coordinates (n|1, g), and their log heights and probabilities (n, g)."""

    x: Array
    heights: Array
    masses: Array


@dataclass(frozen=True, eq=False)
class TransformedLine(Transformed, RealLine):
    """Events are the latent value's. Sums and searches run over a subclass's coordinate x."""

    base: LineMixture

    @property
    def transform(self) -> Transform:
        return self.maps[0]

    @cached_property
    def line(self) -> Line:
        """The latent value's distribution, after any truncation."""
        window = self.transform.window
        return self.base if np.isinf(window).all() else TruncatedMixture.of(self.base, window)

    @property
    def is_curved(self) -> bool:
        return not isinstance(self.transform.map, Identity)

    @property
    @abstractmethod
    def limits(self) -> tuple[float, float]:
        """The coordinates of the bounds."""

    @abstractmethod
    def values(self, x: Array) -> Array:
        """The targets at coordinates."""

    @abstractmethod
    def heights(self, x: Array, rows: Array) -> Array:
        """The log density, or a cell's log probability, of `rows` (m,) at coordinates (m,)."""

    def heights_on(self, x: Array) -> Array:
        """The same at (n|1, g): (n, g)."""
        return self.heights(*flatten(x, len(self))).reshape(len(self), -1)

    def newton_steps(self, x: Array, rows: Array, cells: Array) -> Array:
        """Towards the turning points of `heights` within `cells` of x; NaN with no derivatives."""
        return np.full(len(x), np.nan)

    @abstractmethod
    def mass(self, low: Array, high: Array, rows: Array) -> Array:
        """The probability from one coordinate to another, with any atom at a limit: (m,)."""

    @abstractmethod
    def search_points(self) -> Array:
        """Sorted coordinates (n|1, g), close enough to show every peak."""

    @abstractmethod
    def nodes(self, *others: TransformedLine) -> Nodes:
        """A quadrature for expectations, which also resolves the densities of `others`."""

    def quadrature(self) -> tuple[Array, Array]:
        """The coordinates and probabilities of `nodes`, perhaps to fewer digits."""
        x, _, masses = self.nodes()
        return x, masses

    def survey(self) -> tuple[Array, Array]:
        """`search_points`, and the heights there, perhaps to fewer digits."""
        points = self.search_points()
        return points, self.heights_on(points)

    @abstractmethod
    def _log_ratio(self, other: TransformedLine, nodes: Nodes) -> Array:
        """Of this density to the other's, at the nodes: (n, g)."""

    def latent_edges(self, reach: float | None = None) -> Array:
        if reach is None:
            reach = REACH if self.is_curved else max(REACH, self.line.reach)
        if reach not in self._edges:
            self._edges[reach] = self.line.edges(None, reach)
        return self._edges[reach]

    @cached_property
    def _edges(self) -> dict[float, Array]:
        return {}

    def log_on(self, points: Array) -> Array:
        return self._on(points, self.line.log_on, logarithm=True)

    def pdf_at(self, points: Array) -> Array:
        return self._on(points, self.line.pdf_at)

    def pdf_grid(self, grid: Array) -> Array:
        return self._on(grid[None], lambda latent: self.line.pdf_grid(latent[0]))

    def _on(
        self, points: Array, of_latent: Callable[[Array], Array], *, logarithm: bool = False
    ) -> Array:
        transform = self.transform
        with np.errstate(divide="ignore"):
            low, high, factor = transform.observe(np.clip(points, transform.low, transform.high))
        factor = np.where(transform.impossible(points), -np.inf, factor)
        is_mass = (low < high) | bool(transform.step)
        rows, columns = np.nonzero(for_rows(is_mass, len(self)))
        start, end = (for_rows(edge, len(self))[rows, columns] for edge in (low, high))
        masses = self.line.log_mass(start, end, rows)
        if is_mass.all():
            found = np.empty((len(self), points.shape[1]))
        else:
            latent = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0.0))
            found = of_latent(latent)
        found[rows, columns] = masses if logarithm else np.exp(masses)
        return found + factor if logarithm else found * np.exp(factor)

    def log_prob(self, low: Array, high: Array) -> Array:
        ends = self.transform.latent_below(low), self.transform.latent_above(high)
        return self.line.log_prob(*ends)

    def _cdf_on(self, latent: Array) -> Array:
        """Of the latent value, at (n|1, g): (n, g)."""
        found = self.line.cumulative(*flatten(latent, len(self))).reshape(len(self), -1)
        return np.where(latent == np.inf, 1.0, np.clip(found, 0.0, 1.0))

    def cdf(self, y: Array) -> Array:
        return self._cdf_on(self.transform.latent_above(y)[:, None])[:, 0]

    def pit_range(self, low: Array, high: Array) -> Array:
        ends = self.transform.latent_below(low), self.transform.latent_above(high)
        return self._cdf_on(np.column_stack(ends))

    def _prob(self, low: Array, high: Array) -> Array:
        return np.exp(self.line.log_prob(*self.transform.latent_above(np.array([low, high]))))

    def ppf(self, q: Array) -> Array:
        return self.transform.to_target(self.line.ppf(q))

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return self.transform.to_target(self.line.sample(size, rng))

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        x, masses = self.quadrature()
        y = self.values(x)
        mean = np.vecdot(masses, y)
        return mean, np.sqrt(np.vecdot(masses, (y - mean[:, None]) ** 2))

    def mean(self) -> Array:
        return np.clip(self._moments[0], self.transform.low, self.transform.high)

    def std(self) -> Array:
        return self._moments[1]

    def _profile(self) -> Profile:
        heavy = self.base.without_lightest()
        return Profile(self if heavy is self.base else self.with_latent(heavy))

    def modes(self, k: int) -> Array:
        return self.modes_above(k, 0.0)

    def modes_above(self, k: int, faintest: float) -> Array:
        # The lightest components make no mode that `faintest` would pass, and need no removing.
        return (Profile(self) if faintest else self._profile()).modes(k, faintest)

    def hdr(self, p: float) -> Array:
        return self._profile().region(p)

    def distances(self, others: Sequence[Mixture], seed: int) -> Array:
        lines = [as_transformed(other) for other in others]
        nodes, found = self.nodes(*lines), np.empty((len(self), len(others), 2))
        for index, other in enumerate(lines):
            log_ratio = self._log_ratio(other, nodes)
            found[:, index, 0] = self._total_variation(other, self.values(nodes.x), log_ratio)
            found[:, index, 1] = np.vecdot(nodes.masses, np.where(nodes.masses > 0, log_ratio, 0))
        return np.maximum(found, 0.0)

    def _total_variation(self, other: TransformedLine, y: Array, log_ratio: Array) -> Array:
        """From the cdfs where the densities cross, and on both sides of every bound."""
        y, log_ratio = for_rows(y, len(self)), np.clip(log_ratio, -1e3, 1e3)
        rows, left = np.nonzero(np.diff(log_ratio > 0, axis=1))
        before, after = log_ratio[rows, left], log_ratio[rows, left + 1]
        crossings = y[rows, left] + (y[rows, left + 1] - y[rows, left]) * before / (before - after)
        bounds = [
            end for line in (self, other) for end in (line.transform.low, line.transform.high)
        ]
        cuts = join_sorted(pack(rows, crossings, len(self)), np.array([bounds]))
        cdfs = []
        for line in self, other:
            sides = line.transform.latent_below(cuts), line.transform.latent_above(cuts)
            # The padding repeats the last cut, where the cdf must not fall back.
            cdf = line._cdf_on(np.stack(sides, axis=2).reshape(len(cuts), -1))
            cdfs.append(np.maximum.accumulate(cdf, axis=1))
        return np.abs(np.diff(cdfs[0] - cdfs[1], axis=1, prepend=0.0)).sum(axis=1) / 2


@dataclass(frozen=True, eq=False)
class ContinuousLine(TransformedLine):
    """A density, and perhaps atoms at the bounds. The coordinate is the latent value."""

    @cached_property
    def limits(self) -> tuple[float, float]:
        low, high = self.transform.low, self.transform.high
        ends = (
            self.transform.latent_above(np.array(low)),
            self.transform.latent_below(np.array(high)),
        )
        return (float(ends[0]), float(ends[1]))

    def _opened(self, x: Array) -> Array:
        """A limit stands for everything beyond it."""
        return np.where(x <= self.limits[0], -np.inf, np.where(x >= self.limits[1], np.inf, x))

    def values(self, x: Array) -> Array:
        return self.transform.to_target(self._opened(x))

    def heights(self, x: Array, rows: Array) -> Array:
        return self.line.kernel_sum.log_at(x, rows) + self._log_slopes(x)

    def heights_on(self, x: Array) -> Array:
        return self.line.log_on(x) + self._log_slopes(x)

    def newton_steps(self, x: Array, rows: Array, cells: Array) -> Array:
        _, slope, curvature = self.line.kernel_sum.log_derivatives_at(x, rows)
        h = 1e-4 * cells
        with np.errstate(all="ignore"):
            before, at, after = self._log_slopes(np.array([x - h, x, x + h]))
            slope += (after - before) / (2 * h)
            return -slope / (curvature + (after - 2 * at + before) / h**2)

    def _log_slopes(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.minimum(self.transform.map.log_slope_at(x), 700.0)

    def mass(self, low: Array, high: Array, rows: Array) -> Array:
        low = np.where(low <= self.limits[0], -np.inf, low)
        high = np.where(high >= self.limits[1], np.inf, high)
        return np.exp(self.line.log_mass(low, high, rows))

    def _mesh(self, *cuts: Array, reach: float | None = None) -> Mesh:
        """With edges at these latent values too, as far as they lie within it."""
        own = np.clip(self.latent_edges(reach), *self.limits)
        extra = (np.clip(cut, own[:, :1], own[:, -1:]) for cut in (*cuts, self.transform.map.knots))
        edges = join_sorted(own, *extra)
        return Mesh(np.hstack([edges, edges[:, -1:]]))  # one cell at least

    def search_points(self) -> Array:
        mesh = self._mesh(reach=max(REACH, self.line.reach))
        # The ends stay off the bounds, where a map's slope may be infinite.
        ends, inside = mesh.edges[:, [0, -1]], mesh.points < mesh.edges[:, -1:]
        last = np.where(inside, mesh.points, ends[:, :1]).max(axis=1)
        ends = ends + 1e-6 * (np.column_stack([mesh.points[:, 0], last]) - ends)
        return np.hstack([ends[:, :1], np.minimum(mesh.points, ends[:, 1:])])

    def nodes(self, *others: TransformedLine) -> Nodes:
        """The first and last nodes hold all the mass beyond the mesh, atoms included."""
        cuts = [other.transform.to_target(other.latent_edges()) for other in others]
        mesh = self._mesh(*map(self.transform.latent_above, cuts))
        x = np.hstack([mesh.edges[:, :1], mesh.points, mesh.edges[:, -1:]])
        log_pdf = self.line.log_on(x)
        masses = self._masses(mesh, np.exp(log_pdf[:, 1:-1]))
        return Nodes(x, log_pdf + self._log_slopes(x), masses)

    def quadrature(self) -> tuple[Array, Array]:
        mesh = self._mesh()
        x = np.hstack([mesh.edges[:, :1], mesh.points, mesh.edges[:, -1:]])
        return x, self._masses(mesh, np.exp(self.line.log_on_mesh(mesh.points)))

    def survey(self) -> tuple[Array, Array]:
        points = self.search_points()
        return points, self.line.log_on_mesh(points) + self._log_slopes(points)

    def _masses(self, mesh: Mesh, pdf: Array) -> Array:
        """Below the mesh, at its points and above it, adding up to 1: (n, g + 2)."""
        first, last = for_rows(mesh.edges[:, [0, -1]], len(self)).T
        far = np.full(len(self), np.inf)
        below, above = np.exp([self.line.log_prob(-far, first), self.line.log_prob(last, far)])
        inside = pdf * mesh.weights
        inside *= (np.maximum(1 - below - above, 0) / (inside.sum(axis=1) + 1e-300))[:, None]
        return np.column_stack([below, inside, above])

    def _log_ratio(self, other: TransformedLine, nodes: Nodes) -> Array:
        y, mine = self.values(nodes.x), nodes.heights.copy()
        same = other.transform == self.transform
        theirs = other.heights_on(nodes.x) if same else other.log_on(y)
        for side, end in enumerate([0, -1]):
            bound = (self.transform.low, self.transform.high)[side]
            if self.transform.atoms[side]:
                at = np.full(len(self), bound)
                is_atom = for_rows(y[:, end] == bound, len(self))
                for heights, line in (mine, self), (theirs, other):
                    heights[is_atom, end] = line.log_prob(at, at)[is_atom]
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(mine - theirs, nan=0.0, posinf=np.inf, neginf=-np.inf)

    def crps(self, y: Array) -> Array:
        transform = self.transform
        cut = np.clip(transform.latent_above(y), *self.limits)[:, None]
        mesh = self._mesh(cut)
        masses = self._masses(mesh, self.line.pdf_at(mesh.points))
        pdf = masses[:, 1:-1] / np.maximum(mesh.weights, 1e-300)
        gaps = masses[:, :1] + mesh.running_integral(pdf) - (mesh.points > cut)
        inside = mesh.integral(gaps**2 * np.exp(-self._log_slopes(mesh.points)))
        return inside + np.abs(y - np.clip(y, *self.values(mesh.edges[:, [0, -1]]).T))


def as_transformed(mixture: Mixture) -> TransformedLine:
    """A mixture of one real target in this form, even if its transform is plain."""
    if isinstance(mixture, TransformedLine):
        return mixture
    assert isinstance(mixture, LineMixture)
    return ContinuousLine(mixture.log_weights, mixture, mixture.transforms)
