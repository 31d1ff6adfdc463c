"""One row's joint density over several targets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.plots.densities import draw_marginal, row_scale
from bayesmdn.plots.scales import Scale
from bayesmdn.plots.sources import one_row, require, target_position

MASSES = np.array([0.9, 0.5])  # inside the contours
GRID, DRAWS = 60, 1000
MOST_TARGETS = 10


def _contour_values(density: Density, scales: list[Scale]) -> tuple[Array, Array]:
    """The density of two targets on their grids, and the heights of the contours."""

    def heights(points: Array) -> Array:
        stretches = [scale.stretch(values) for scale, values in zip(scales, points.T, strict=True)]
        return density.pdf_grid(points)[0] * np.prod(stretches, axis=0)

    mesh = np.meshgrid(*(scale.possible(scale.grid(GRID)) for scale in scales))
    values = heights(np.stack(mesh, axis=-1).reshape(-1, 2)).reshape(GRID, GRID)
    return values, np.quantile(heights(density.sample(DRAWS)[:, 0]), 1 - MASSES)


def _draw_pair(
    ax: Axes, named: dict[str, Density], pair: list[int], scales: list[Scale], y: Any
) -> dict[str, Any]:
    colours, grids = style.colours(named), [scale.grid(GRID) for scale in scales]
    handles: dict[str, Any] = {}
    for name, density in named.items():
        values, levels = _contour_values(density.marginal(pair), scales)
        if name == "reference" or len(named) == 1:
            shades = [(colours[name], 0.18), (colours[name], 0.45)]
            ax.contourf(*grids, values, [*levels, np.inf], colors=shades)
            handles[name] = Patch(color=shades[1])
        else:
            ax.contour(*grids, values, levels, colors=colours[name], linewidths=1.1)
            handles[name] = Line2D([], [], color=colours[name])
    if y is not None:
        (handles["observed"],) = ax.plot(*y[0, pair], "x", color=style.RED, mew=2)
    for which, scale, j in zip("xy", scales, pair, strict=True):
        scale.apply(ax, which)
        ax.set(**{f"{which}label": style.literal(density.target_names[j])})
    return handles


def _scales(named: dict[str, Density], positions: Any, y: Any) -> list[Scale]:
    return [row_scale(named, j, None if y is None else y[:, j]) for j in positions]


def plot_joint_density(
    densities: Any, row: int = 0, *, y: Any = None, targets: Any = (0, 1), ax: Any = None
) -> Axes:
    """Plot one row's densities over two targets, as contours that hold 50% and 90% of the mass.

    Any other targets are integrated out.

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
    named, y = one_row(densities, row, y)
    first = next(iter(named.values()))
    if first.n_targets < 2:
        raise ValueError("densities has one target; use plot_density.")
    pair = [target_position(first, each, "targets") for each in np.array(targets, object).ravel()]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"targets must name two different targets; got {targets!r}.")
    ax = style.axes(ax)
    style.legend(ax, _draw_pair(ax, named, pair, _scales(named, pair, y), y))
    return ax


def corner(density: Any, truth: Any = None, *, row: int = 0, figure: Any = None) -> Figure:
    """Plot one row's joint density: each target's marginal, and below those each pair's.

    The contours hold 50% and 90% of a pair's mass.

    Args:
        density: A `Density` of up to 10 targets, a dict of them, or a `Comparison`.
        truth: The targets to mark, (targets,), or those of all the rows.
        row: The row's position, if there are several.
        figure: An empty Matplotlib figure to draw on; by default a new one of pyplot's.

    Returns:
        The figure. Its `axes` run along each line of the triangle, from the top.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.wind_jfk_2d()
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(1)), X[["u", "v"]], y)
        >>> len(bm.plots.corner(fit.predict(X[:1]), truth=y.iloc[0]).axes)
        3
    """
    named, y = one_row(density, row, truth)
    first = next(iter(named.values()))
    if not 2 <= (n := first.n_targets) <= MOST_TARGETS:
        remedy = "use plot_density" if n == 1 else "choose some with density.marginal([...])"
        raise ValueError(f"density has {n} target(s), and 2 to {MOST_TARGETS} fit; {remedy}.")
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(1.5 + 1.5 * n,) * 2, layout="constrained")
    cells = require("figure", figure, FigureBase).add_gridspec(n, n)
    scales = _scales(named, range(n), y)
    for i, j in zip(*(positions.tolist() for positions in np.tril_indices(n))):
        ax = style.axes(figure.add_subplot(cells[i, j]))
        if i == j:
            draw_marginal(ax, named, i, scales[i], None if y is None else y[:, i])
            ax.set(yticks=[], ylabel="")
            ax.spines["left"].set_visible(False)
        else:
            handles = _draw_pair(ax, named, [j, i], [scales[j], scales[i]], y)
        ax.label_outer()
    if len(named) > 1:
        corner_ax = figure.axes[0]
        style.legend(
            corner_ax, handles, bbox_to_anchor=(1, 1), bbox_transform=figure.transSubfigure
        )
        corner_ax.get_legend().set_in_layout(False)
    return figure
