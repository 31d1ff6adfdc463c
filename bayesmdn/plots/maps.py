"""The whole conditional density of a model with one input."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.contour import ContourSet

from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.comparison.observed import read_observed
from bayesmdn.distributions import Density
from bayesmdn.model import Problem
from bayesmdn.plots import style
from bayesmdn.plots.scales import Scale, scale_of
from bayesmdn.plots.sources import input_table, one_target, target_position
from bayesmdn.posterior import Fit, check_fit
from bayesmdn.posterior.base import predictor
from bayesmdn.targets import Censored

MOST_POINTS = 500


def has_map(problem: Problem) -> bool:
    return [code.kind for code in problem.settled.encoder.codes] == ["number"]


def _training_range(problem: Problem) -> Array:
    """From the outline of the inputs, which a loaded fit has too."""
    support, encoder = problem.settled.support, problem.settled.encoder
    occupied = support.bins[0][[1, -2]]  # the outermost bins are padding
    ends = support.origin[0] + support.unit[0] * support.bin_width * occupied
    if warp := encoder.codes[0].warp:
        ends = warp.ordinary(ends)
    return encoder.restore(np.outer(ends, np.ones(len(encoder.names))))[:, 0]


def contours(ax: Axes) -> ContourSet | None:
    return next((each for each in ax.collections if isinstance(each, ContourSet)), None)


def _scale(density: Density, y: Any, like: Axes | None) -> Scale:
    """Around the bulk of the targets, and of the predictions of most rows."""
    if like is not None and density.period is None:
        return Scale(density.transforms[0], *like.get_ylim(), like.get_yscale() == "log")
    seen = () if y is None else style.bulk(y.typical if isinstance(y, Censored) else y)
    return scale_of([density[::3]], 0.9, 0.08, seen)


def _shade(ax: Axes, x: Array, density: Density, scale: Scale, like: Axes | None) -> None:
    grid = scale.grid(200)
    values, shared = scale.heights(density, grid).T, None if like is None else contours(like)
    # Levels in squares, up to a typical peak, keep a faint branch visible beside a sharp one.
    top = np.quantile(values.max(axis=0), 0.7)
    levels = top * np.linspace(0, 1, 11)[1:] ** 2 if shared is None else shared.levels
    norm = PowerNorm(0.5, 0, max(levels))
    shades = ax.contourf(x, grid, values, levels, cmap="Blues", norm=norm, extend="max")
    shades.set_label(scale.label)
    scale.apply(ax, "y")


def _atom_curves(ax: Axes, x: Array, atoms: dict[float, Array]) -> dict[str, Any]:
    """The probability of each bound, on an axis of its own at the right."""
    if not atoms:
        return {}
    beside = ax.inset_axes(
        (0, 0, 1, 1), sharex=ax, frame_on=False, ylim=(0, 1), ylabel="probability"
    )
    beside.xaxis.set_visible(False)
    beside.yaxis.tick_right()
    beside.yaxis.set_label_position("right")
    return {
        f"P({bound:g})": beside.plot(x, chances, color=colour)[0]
        for (bound, chances), colour in zip(atoms.items(), (style.ORANGE, style.GREEN))
    }


def _dots(ax: Axes, x: Array, y: Any, scale: Scale) -> dict[str, Any]:
    """A censored row is a triangle that points into its interval, at each finite end."""
    look: dict[str, Any] = {"ms": 5 if len(y) < 200 else 3, "alpha": 0.8, "rasterized": True}
    if not isinstance(y, Censored):
        ax.plot(x, scale.place(y), ".", mew=0, color=style.RED, **look)
        return {}
    _dots(ax, x[y.exact], y.low[y.exact], scale)
    look |= {"mfc": "none", "mew": 0.6, "color": style.INK}
    handles = {}
    for name, marker, ends in ("at least", "^", y.low), ("at most", "v", y.high):
        if (rows := ~y.exact & (scale.transform.low < ends) & (ends < scale.transform.high)).any():
            (handles[f"censored: {name}"],) = ax.plot(x[rows], ends[rows], marker, **look)
    return handles


def _class_curves(ax: Axes, x: Array, density: Density, seen: Any, y: Array | None) -> None:
    assert density.classes is not None
    handles = {}
    for i, (label, chances) in enumerate(zip(density.classes, density.mixing().T, strict=True)):
        colour = style.nth_colour(i)
        (handles[str(label)],) = ax.plot(x, chances, color=colour)
        if y is not None:
            own = seen[y == label]
            ax.plot(own, np.full(len(own), -0.04), "|", color=colour, alpha=0.5, rasterized=True)
    ax.set(ylim=(-0.08, 1.02), ylabel="probability")
    if len(handles) <= len(style.PALETTE):
        style.legend(ax, handles)


def plot_density_map(
    fit: Fit,
    X: Any = None,
    y: Any = None,
    *,
    method: str | None = None,
    target: int | str = 0,
    like: Axes | None = None,
    ax: Any = None,
) -> Axes:
    """Plot p(y | x) over one input as filled contours, or class probabilities as curves.

    The probability of a bound is a curve too, which is read on the right-hand axis.

    Args:
        fit: Any fit with one numeric input.
        X: Inputs whose bulk the map spans. By default it spans the training inputs.
        y: Their targets, to draw up to 500 rows as dots.
        method: One of an evidence fit's outputs, such as "map"; by default that of `predict`.
        target: Which marginal of a vector target to draw, by name or position.
        like: The axes of an earlier map, whose limits and levels this one takes.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> first = bm.plots.plot_density_map(fit, X, y)
        >>> second = bm.plots.plot_density_map(fit, X, y, method="map", like=first)
        >>> second.get_ylim() == first.get_ylim()
        True
    """
    problem, predict = check_fit("fit", fit).problem, predictor(fit, method)
    if not has_map(problem):
        raise ValueError("fit must be a fit with one numeric input; otherwise use plot_density.")
    if like is not None and not isinstance(like, Axes):
        raise ValueError(f"like must be the Axes of another map; got {type(like).__name__}.")
    if X is None and y is not None:
        raise ValueError("X is needed with y: pass the inputs of the same rows.")
    code, ends, seen = problem.settled.encoder.codes[0], _training_range(problem), np.empty(0)
    if X is not None:
        seen = code.read(input_table(problem, X)[code.name])
        known = np.unique(seen[~np.isnan(seen)])
        ends = np.array(style.bulk(known)) if len(known) > 1 else ends
    if ends[0] == ends[1]:
        ends = ends + np.array([-1, 1])
    x = np.linspace(ends[0], ends[1], 100)
    density = predict(x)
    position = target_position(density, target)
    if y is not None:
        rows = spaced(len(seen), MOST_POINTS)
        y = one_target(read_observed(fit.predict(X), y), position)[rows]
        seen, y = seen[rows], y % density.period if density.period else y
    ax = style.axes(ax)
    if density.classes is not None:
        _class_curves(ax, x, density, seen, y)
    else:
        density = density.marginal(position)
        scale = _scale(density, y, like)
        _shade(ax, x, density, scale, like)
        ax.set_ylabel(style.literal(density.target_names[0]))
        handles = _atom_curves(ax, x, scale.atoms(density))
        handles |= {} if y is None else _dots(ax, seen, y, scale)
        if handles:
            style.legend(ax, handles)
    ax.set(xlabel=style.literal(code.name), xlim=(x[0], x[-1]))
    return ax
