"""Predictive densities of one row, laid over each other."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.projections.polar import PolarAxes

from bayesmdn._core.arguments import check_count
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.plots.sources import named_densities, one_target, target_position

MOST_CLASSES = 12
BULK = 0.96  # of each leading density lies within the axes
JOINT_LEVELS = np.array([0.05, 0.25, 0.6])  # fractions of the first density's peak


def _row(densities: Any, row: int, y: Any) -> tuple[dict[str, Density], Array | None]:
    named, y = named_densities(densities, y)
    row = check_count("row", row, minimum=0, maximum=len(next(iter(named.values()))) - 1)
    return {name: each[row] for name, each in named.items()}, None if y is None else y[[row]]


def _leading(named: dict[str, Density]) -> list[Density]:
    """Those that set the axes: any reference, and the first fit. A rival's spike must not."""
    return list(named.values())[: 1 + ("reference" in named)]


def _grid(densities: list[Density], observed: Any, size: int) -> Array:
    """Over the bulk of one row's densities, and out to the observed value if that is near."""
    if (period := densities[0].period) is not None:
        return np.linspace(0, period, size)
    ends = np.array([density.interval(BULK) for density in densities])
    low, high = ends.min(), ends.max()
    width = high - low
    if observed is not None and low - width < observed < high + width:
        low, high = min(low, observed), max(high, observed)
    return np.linspace(low - 0.15 * width, high + 0.15 * width, size)


def _dial(ax: PolarAxes, period: float, top: float) -> None:
    """Degrees read as a compass does; other periods run anticlockwise from the right."""
    if period == 360:
        ax.set_theta_zero_location("N")
        ax.set_theta_direction(-1)
    labels = [f"{period * quarter / 4:.4g}" for quarter in range(4)]
    radians = math.isclose(period, math.tau)
    ax.set_xticks(np.arange(4) * math.tau / 4, ["0", "π/2", "π", "3π/2"] if radians else labels)
    ax.set(yticks=[], ylim=(0, top))
    ax.set_rorigin(-0.35 * top)
    ax.tick_params(pad=0)
    ax.grid(color=style.FAINT)
    ax.spines[:].set_color(style.FAINT)


def _curves(ax: Axes, named: dict[str, Density], observed: Any) -> dict[str, Any]:
    first, lines = next(iter(named.values())), style.lines(named)
    grid = _grid(_leading(named), observed, 400)
    handles: dict[str, Any] = {}
    turn = math.tau / first.period if first.period and isinstance(ax, PolarAxes) else 1.0
    curves = {name: density.pdf_grid(grid)[0] for name, density in named.items()}
    peaks = [values.max() for values in curves.values()]
    top = 1.05 * min(max(peaks), 2 * max(peaks[: len(_leading(named))]))
    for name, values in curves.items():
        (handles[name],) = ax.plot(turn * grid, values, **lines[name])
    if "reference" in named and len(named) > 1:
        reference, fit, *_ = curves.values()
        gap = ax.fill_between(turn * grid, reference, fit, color=style.ORANGE, alpha=0.35, lw=0)
        handles["disagreement"] = gap
    if observed is not None and not (first.period or grid[0] <= observed <= grid[-1]):
        side = "right" if observed > grid[-1] else "left"
        text = f"{observed:.4g} →" if side == "right" else f"← {observed:.4g}"
        ax.text(float(side == "right"), 0.9, text, color=style.RED, ha=side, transform=ax.transAxes)
    if observed is not None:
        at = turn * (observed % first.period if first.period else observed)
        (handles["observed"],) = ax.plot([at, at], [0, top], color=style.RED, ls="--", lw=1.2)
    if first.period and isinstance(ax, PolarAxes):
        _dial(ax, first.period, top)
    else:
        ax.set(ylabel="density", ylim=(0, top), xlim=(grid[0], grid[-1]))
    return handles


def _bars(ax: Axes, named: dict[str, Density], observed: Any) -> dict[str, Any]:
    first, colours = next(iter(named.values())), style.colours(named)
    assert first.classes is not None
    seen = np.array([observed is not None and label == observed for label in first.classes])
    shown = np.sort(np.argsort(-(first.mixing()[0] + seen), kind="stable")[:MOST_CLASSES])
    at, height = np.arange(len(shown)), 0.8 / len(named)
    handles: dict[str, Any] = {}
    for i, (name, each) in enumerate(named.items()):
        middles = at - 0.4 + (i + 0.5) * height
        handles[name] = ax.barh(middles, each.mixing()[0, shown], height, color=colours[name])
    for row in at[seen[shown]]:
        band = ax.axhspan(row - 0.5, row + 0.5, color=style.RED, alpha=0.12, lw=0, zorder=0)
        handles["observed"] = band
    style.name_rows(ax, first.classes[shown])
    ax.set(xlabel="probability", xlim=(0, 1))
    return handles


def plot_density(
    densities: Any, row: int = 0, *, y: Any = None, target: int | str = 0, ax: Any = None
) -> Axes:
    """Plot the predictive densities of one row, laid over each other.

    Angles get a polar plot unless `ax` is rectangular, and classes get bars.

    Args:
        densities: A `Density`, a dict of them over the same rows, or a `Comparison`.
        row: The row's position; for a comparison, its position in `comparison.rows`.
        y: The targets of all the rows, to mark the observed one. A comparison brings its own.
        target: Which marginal of a vector target to draw, by name or position.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> both = {"averaged": fit.predict(X), "at the mode": fit.predict(X, "map")}
        >>> len(bm.plots.plot_density(both, row=3, y=y).lines)  # and the observed value
        3
    """
    named, y = _row(densities, row, y)
    first = next(iter(named.values()))
    position = target_position(first, target)
    ax = style.axes(ax, polar=first.period is not None)
    if first.period is None and isinstance(ax, PolarAxes):
        raise ValueError("ax is polar, but the target is not circular; pass rectangular axes.")
    observed = None if y is None else one_target(y, position)[0]
    if first.classes is not None:
        handles = _bars(ax, named, observed)
    else:
        handles = _curves(ax, {n: each.marginal(position) for n, each in named.items()}, observed)
        ax.set_xlabel(style.literal(first.target_names[position]))
    beside = {"loc": "upper left", "bbox_to_anchor": (1.05, 1)} if first.period else {}
    style.legend(ax, handles, **beside)
    return ax


def _pair_density(density: Density, pair: list[int], across: Array, up: Array) -> Array:
    points = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    return density.pdf_grid(points[:, np.argsort(pair)]).reshape(len(up), len(across))


def plot_joint_density(
    densities: Any, row: int = 0, *, y: Any = None, targets: Any = (0, 1), ax: Any = None
) -> Axes:
    """Plot one row's densities over two targets, as contours.

    The contours are at 5%, 25% and 60% of the first density's peak. With more than two targets each
    density shows as draws, which leave the others free.

    Args:
        densities: A `Density`, a dict of them over the same rows, or a `Comparison`.
        row: The row's position; for a comparison, its position in `comparison.rows`.
        y: The targets of all the rows, to mark the observed one. A comparison brings its own.
        targets: Those for the horizontal and the vertical axis, by name or position.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.wind_jfk_2d()
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(1)), X[["u", "v"]], y)
        >>> bm.plots.plot_joint_density(fit.predict(X[:1])).get_xlabel()
        'u_next'
    """
    named, y = _row(densities, row, y)
    first, colours = next(iter(named.values())), style.colours(named)
    if first.n_targets < 2:
        raise ValueError("densities has one target; use plot_density.")
    pair = [target_position(first, each, "targets") for each in np.array(targets, object).ravel()]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"targets must name two different targets; got {targets!r}.")
    ax, levels = style.axes(ax), None
    across, up = (_grid([each.marginal(j) for each in _leading(named)], None, 50) for j in pair)
    handles: dict[str, Any] = {}
    for name, density in named.items():
        if first.n_targets > 2:
            draws = density.sample(300, seed=0)[:, 0, pair].T
            (handles[name],) = ax.plot(
                *draws, ".", ms=2.5, alpha=0.6, color=colours[name], rasterized=True
            )
            continue
        values = _pair_density(density, pair, across, up)
        levels = JOINT_LEVELS * values.max() if levels is None else levels
        if name == "reference":
            shades = ["#e6e9ed", "#c9cfd6", "#a3adb8"]
            ax.contourf(across, up, values, levels, colors=shades, extend="max")
            handles[name] = Patch(color=shades[1])
        else:
            ax.contour(across, up, values, levels, colors=colours[name], linewidths=1.1)
            handles[name] = Line2D([], [], color=colours[name])
    if y is not None:
        (handles["observed"],) = ax.plot(*y[0, pair], "x", color=style.RED, mew=2)
    ax.set_xlabel(style.literal(first.target_names[pair[0]]))
    ax.set_ylabel(style.literal(first.target_names[pair[1]]))
    style.legend(ax, handles)
    return ax
