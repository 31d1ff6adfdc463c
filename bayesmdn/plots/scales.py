"""An axis for one target: its range, whether it is logarithmic, and what has a probability."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.targets import Transform

MOST_BARS = 60  # a lattice with more points in view is drawn as a curve
LEAST_ATOM = 0.005
SKEW = 10  # an axis from 0 is logarithmic if the upper quantile is this many medians


@dataclass(frozen=True)
class Scale:
    transform: Transform
    low: float
    high: float
    log: bool = False

    @property
    def bars(self) -> bool:
        """Whether each possible value in view shows, with its probability."""
        return not self.log and self.high - self.low <= MOST_BARS * self.transform.step

    @property
    def label(self) -> str:
        return "probability" if self.bars else "density per decade" if self.log else "density"

    def grid(self, size: int) -> Array:
        return (np.geomspace if self.log else np.linspace)(self.low, self.high, size)

    def possible(self, grid: Array) -> Array:
        """The nearest values at which to evaluate. A curve stops short of the bounds."""
        kind = self.transform
        gap = (
            0 if self.bars else kind.step or (1e-9 * self.low if self.log else 2e-3 * np.ptp(grid))
        )
        return kind.nearest(np.clip(grid, kind.low + gap, kind.high - gap))

    def stretch(self, values: Array) -> Array:
        """What turns `pdf` at those values into the height that is drawn."""
        kind = self.transform
        if self.bars:
            at_atom = (kind.atoms[0] & (values <= kind.low)) | (
                kind.atoms[1] & (values >= kind.high)
            )
            return np.where(at_atom, 1, kind.step)
        return values * math.log(10) if self.log else np.ones(len(values))

    def heights(self, density: Density, grid: Array) -> Array:
        """(rows, grid)."""
        values = self.possible(grid)
        return density.pdf_grid(values) * self.stretch(values)

    def atoms(self, density: Density) -> dict[float, Array]:
        """The bounds that a curve leaves out, with each row's probability there."""
        if self.bars or not self.transform.has_masses:
            return {}
        ends = self.transform.low, self.transform.high
        return {end: p for end, p in zip(ends, _on_bounds(density)) if p.max() >= LEAST_ATOM}

    def place(self, y: Any) -> Any:
        """On a logarithmic axis the near end stands for 0."""
        return np.where(y <= 0, self.low, y) if self.log else y

    def apply(self, ax: Axes, which: str) -> None:
        ax.set(**{f"{which}lim": (self.low, self.high)})
        if self.log:
            style.plain_log(ax, which)
        elif self.transform.is_count:
            getattr(ax, f"{which}axis").set_major_locator(MaxNLocator("auto", integer=True))


def _on_bounds(density: Density) -> Array:
    """The probability of the least and of the greatest value: (2, rows)."""
    (kind,) = density.transforms
    if not kind.has_masses:
        return np.zeros((2, len(density)))
    half = kind.step / 2
    below_top = np.nextafter(kind.high - half, -np.inf) if math.isfinite(kind.high) else np.inf
    return np.array([density.cdf(kind.low + half), density.prob(below_top, np.inf)])


def _inner_quantiles(density: Density, levels: Array) -> Array:
    """Of each row's distribution apart from its atoms: (rows, levels)."""
    bottom, top = _on_bounds(density)
    if max(bottom.max(), top.max()) < LEAST_ATOM:
        return density.ppf(levels)
    inner = np.clip(bottom[:, None] + np.outer(1 - bottom - top, levels), 0, 1 - 1e-12)
    return np.vstack([density[row].ppf(own) for row, own in enumerate(inner)])


def scale_of(densities: Sequence[Density], mass: float, margin: float, seen: Any = ()) -> Scale:
    """Over that central mass of most rows, their atoms, and the `seen` values that are near."""
    first = densities[0]
    if first.period is not None:
        return Scale(Transform(), 0.0, first.period)
    (kind,) = first.transforms
    levels = np.array([1 - mass, 1, 1 + mass]) / 2
    found = np.array([_inner_quantiles(density, levels) for density in densities])
    low, high = np.quantile(found[..., 0].min(0), 0.05), np.quantile(found[..., 2].max(0), 0.95)
    few = high - low <= MOST_BARS * kind.step
    log = kind.low == 0 and low > 0 and high > SKEW * np.median(found[..., 1]) and not few
    seen = np.asarray(seen, dtype=float)
    if log:
        low, high, seen = np.log(low), np.log(high), np.log(seen[seen > 0])
    width = max(high - low, 0 if log else 4 * kind.step) or 1e-3 * abs(low) or 1.0
    ends = np.array([low, high, *seen[(low - width < seen) & (seen < high + width)]])
    low, high = ends.min() - margin * width, ends.max() + margin * width
    if log:
        low, high = np.exp(low), np.exp(high)
    bottom, top = np.max([_on_bounds(density).max(axis=1) for density in densities], axis=0)
    low = kind.low if bottom >= LEAST_ATOM and not log else max(low, kind.low)
    high = kind.high if top >= LEAST_ATOM else min(high, kind.high)
    if Scale(kind, low, high + 2 * kind.step, log).bars:
        low, high = kind.nearest(np.array([low, high])) + np.array([-0.5, 0.5]) * kind.step
    return Scale(kind, float(low), float(high), bool(log))
