"""Predictive densities of one row, laid over each other."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes

from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.plots.scales import Scale, scale_of
from bayesmdn.plots.sources import one_row, one_target, target_position
from bayesmdn.targets import Censored

MOST_CLASSES = 12
BULK, MARGIN = 0.96, 0.15  # that much of each leading density lies within the axes


def _leading(named: dict[str, Density]) -> list[Density]:
    """Those that set the axes: any reference, and the first fit. A rival's spike must not."""
    return list(named.values())[: 1 + ("reference" in named)]


def row_scale(named: dict[str, Density], position: int, observed: Any) -> Scale:
    """Over the bulk of one row's densities, and out to a near observed value, (1,)."""
    seen = observed.ends[0] if isinstance(observed, Censored) else observed
    marginals = [each.marginal(position) for each in _leading(named)]
    return scale_of(marginals, BULK, MARGIN, () if seen is None else seen)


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


def _top(heights: dict[str, Any]) -> float:
    peaks = [values.max() for values in heights.values()]
    return 1.05 * min(max(peaks), 2 * max(peaks[: 1 + ("reference" in heights)])) or 1.0


def _curves(ax: Axes, named: dict[str, Density], scale: Scale, turn: float) -> dict[str, Any]:
    grid, lines = scale.grid(400), style.lines(named)
    curves = {name: scale.heights(density, grid)[0] for name, density in named.items()}
    handles: dict[str, Any] = {}
    for name, values in curves.items():
        (handles[name],) = ax.plot(turn * grid, values, **lines[name])
    if "reference" in named and len(named) > 1:
        reference, fit, *_ = curves.values()
        gap = ax.fill_between(turn * grid, reference, fit, color=style.ORANGE, alpha=0.35, lw=0)
        handles["disagreement"] = gap
    ax.set_ylim(0, _top(curves))
    return handles


def _columns(ax: Axes, named: dict[str, Density], scale: Scale) -> dict[str, Any]:
    """The probability of each point of a lattice."""
    step, colours = scale.transform.step, style.colours(named)
    points, width = np.arange(scale.low + step / 2, scale.high, step), 0.8 * step / len(named)
    heights = {name: scale.heights(density, points)[0] for name, density in named.items()}
    ax.set_ylim(0, _top(heights))
    return {
        name: ax.bar(points - 0.4 * step + (i + 0.5) * width, values, width, color=colours[name])
        for i, (name, values) in enumerate(heights.items())
    }


def _atoms(ax: Axes, named: dict[str, Density], scale: Scale) -> None:
    """Stems whose share of the axes' height is their probability. The first is labelled."""
    lines, labelled = style.lines(named), set()
    place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    for name, density in named.items():
        for bound, (chance,) in scale.atoms(density).items():
            at = float(scale.place(bound))
            line = lines[name] | {"zorder": 2 + lines[name]["zorder"]}
            ax.plot([at, at], [0, chance], "o-", ms=3 * line["lw"], markevery=[1], **line, **place)
            if bound not in labelled:
                labelled.add(bound)
                side = 1 if bound == scale.transform.low else -1
                ax.annotate(
                    f"P({bound:g}) = {chance:.2f}",
                    (at, chance),
                    (7 * side, 0),
                    xycoords=place["transform"],
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="bottom" if chance < 0.5 else "top",
                    bbox={"color": "white", "alpha": 0.8, "pad": 1},
                    annotation_clip=False,
                )
    if labelled:
        top: Any = ax.get_ylim()[1]
        beside = ax.secondary_yaxis("right", functions=(lambda h: h / top, lambda p: p * top))
        beside.set_ylabel("probability")


def _mark(
    ax: Axes, observed: Any, scale: Scale, turn: float, period: float | None
) -> dict[str, Any]:
    """The observed value, (1,), or its interval. Beyond the axes it is written at their edge."""
    low, high = observed.ends[0] if isinstance(observed, Censored) else (observed[0],) * 2
    if period is not None:
        low = high = low % period
    left, right = scale.place(np.array([low, high]))
    if left > scale.high or right < scale.low:
        side = "right" if left > scale.high else "left"
        text = f"{low:.4g} →" if side == "right" else f"← {high:.4g}"
        ax.text(float(side == "right"), 0.9, text, color=style.RED, ha=side, transform=ax.transAxes)
    if low < high:
        ends = np.clip([left, right], scale.low, scale.high)
        return {"censored": ax.axvspan(*ends, color=style.RED, alpha=0.12, lw=0, zorder=0)}
    line: dict[str, Any] = {"color": style.RED, "ls": "--", "lw": 1.2, "zorder": 3}
    clip = not scale.low <= left <= scale.high  # so that it shows on a bound
    return {"observed": ax.plot([turn * left] * 2, ax.get_ylim(), clip_on=clip, **line)[0]}


def draw_marginal(
    ax: Axes, named: dict[str, Density], position: int, scale: Scale, observed: Any
) -> dict[str, Any]:
    """One row's densities of one target. Returns the legend's entries."""
    named = {name: each.marginal(position) for name, each in named.items()}
    first = next(iter(named.values()))
    turn = math.tau / first.period if first.period and isinstance(ax, PolarAxes) else 1.0
    handles = _columns(ax, named, scale) if scale.bars else _curves(ax, named, scale, turn)
    if observed is not None:
        handles |= _mark(ax, observed, scale, turn, first.period)
    if first.period and isinstance(ax, PolarAxes):
        _dial(ax, first.period, ax.get_ylim()[1])
    else:
        scale.apply(ax, "x")
        ax.set_ylabel(scale.label)
        _atoms(ax, named, scale)
    ax.set_xlabel(style.literal(first.target_names[0]))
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

    Angles get a polar plot unless `ax` is rectangular. Classes and small counts get bars. A bound
    with a probability of its own gets a stem, which is read on the right-hand axis.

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
    named, y = one_row(densities, row, y)
    first = next(iter(named.values()))
    position = target_position(first, target)
    ax = style.axes(ax, polar=first.period is not None)
    if first.period is None and isinstance(ax, PolarAxes):
        raise ValueError("ax is polar, but the target is not circular; pass rectangular axes.")
    observed = None if y is None else one_target(y, position)
    if first.classes is not None:
        handles = _bars(ax, named, None if observed is None else observed[0])
    else:
        handles = draw_marginal(ax, named, position, row_scale(named, position, observed), observed)
    beside = {"loc": "upper left", "bbox_to_anchor": (1.05, 1)} if first.period else {}
    style.legend(ax, handles, **beside)
    return ax
