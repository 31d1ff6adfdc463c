"""Whether predictive densities suit the observed targets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from bayesmdn._core.types import Array
from bayesmdn.comparison.censored_pit import BINS, central_share
from bayesmdn.comparison.observed import Observed
from bayesmdn.comparison.scores import censored_pit, covered, joint_levels, pit
from bayesmdn.comparison.suitability import sampling_band
from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.plots.sources import named_densities
from bayesmdn.targets import Censored

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
BAND, BAND_LABEL = 0.95, "95% band if calibrated"
SHADE: dict[str, Any] = {"color": style.FAINT, "alpha": 0.6, "lw": 0, "zorder": 0}


def _with_targets(densities: Any, y: Any) -> tuple[dict[str, Density], Observed]:
    named, y = named_densities(densities, y)
    if y is None:
        raise ValueError("y is needed: pass each row's target, or a Comparison made with y_test.")
    return named, y


def _censored(
    named: dict[str, Density], y: Censored, seed: int, measure: Callable[[Array], Array]
) -> tuple[dict[str, Array], Array]:
    """A measure of each PIT's estimated cdf, and half the first one's band; NaN where hidden."""
    found = {name: censored_pit(density, y, seed) for name, density in named.items()}
    spread = measure(next(iter(found.values())).resampled(seed)).std(axis=0)
    return {name: measure(each.cdf) for name, each in found.items()}, ndtri(0.5 + BAND / 2) * spread


def _note_hidden(ax: Axes, values: Array) -> None:
    if np.isnan(values).any():
        text = f"censoring hides {'all of this' if np.isnan(values).all() else 'the rest'}"
        ax.text(0.98, 0.03, text, color=style.GREY, ha="right", transform=ax.transAxes)


def plot_pit(densities: Any, y: Any = None, *, seed: int = 0, ax: Any = None) -> Axes:
    """Plot histograms of the probability integral transform, pooled over a vector's marginals.

    A U shape means densities that are too narrow, and a hump too wide. The band holds each bar of a
    calibrated density 95% of the time, if the rows are independent. With censored rows the bars
    are estimates, and those that the censoring hides are left out.

    Args:
        densities: A `Density`, a dict of them over the same rows, or a `Comparison`.
        y: Each row's target. A comparison brings its own.
        seed: Fixes the randomised transform of counts, atoms, rounded targets and classes.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> bm.plots.plot_pit(fit.predict(X), y).get_xlabel()
        'PIT'
    """
    named, y = _with_targets(densities, y)
    ax, lines = style.axes(ax), style.lines(named)
    bins = 10 if len(y) >= 100 else 5
    edges = np.linspace(0, 1, bins + 1)
    if isinstance(y, Censored):
        found, half = _censored(
            named, y, seed, lambda cdf: bins * np.diff(cdf[..., :: BINS // bins])
        )
        band = ax.bar(edges[:-1], 2 * half, 1 / bins, 1 - half, align="edge", **SHADE)[0]
        _note_hidden(ax, half)
    else:
        found = {n: np.histogram(pit(d, y, seed), edges, density=True)[0] for n, d in named.items()}
        band = ax.axhspan(*bins * sampling_band(len(y), 1 / bins, BAND), **SHADE)
    handles: dict[str, Any] = {
        n: ax.stairs(h, edges, baseline=None, **lines[n]) for n, h in found.items()
    }
    handles[BAND_LABEL] = band
    ax.axhline(1, color=style.GREY, ls="--", lw=1)
    ax.set(xlabel="PIT", ylabel="density", xlim=(0, 1), ylim=(0, max(2, 1.1 * ax.get_ylim()[1])))
    style.legend(ax, handles, ncols=2)
    return ax


def plot_coverage(densities: Any, y: Any = None, *, ax: Any = None) -> Axes:
    """Plot the observed less the nominal coverage of central intervals from 10% to 95%.

    A curve below zero means densities that are too narrow. The band is as in `plot_pit`. For a
    vector target the solid curve pools the marginals, and the dotted one is of the joint
    highest-density regions.

    Args:
        densities: A `Density`, a dict of them over the same rows, or a `Comparison`.
        y: Each row's target. A comparison brings its own.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> bm.plots.plot_coverage(fit.predict(X), y).get_xlabel()
        'nominal coverage (%)'
    """
    named, y = _with_targets(densities, y)
    ax, lines, promised = style.axes(ax), style.lines(named), 100 * np.array(LEVELS)
    if isinstance(y, Censored):
        found, half = _censored(
            named, y, 0, lambda cdf: np.transpose([central_share(cdf, level) for level in LEVELS])
        )
        low, high = -100 * half, 100 * half
        _note_hidden(ax, half)
    else:
        found = {n: np.array([covered(d, y, p).mean() for p in LEVELS]) for n, d in named.items()}
        low, high = 100 * sampling_band(len(y), LEVELS, BAND) - promised
    handles: dict[str, Any] = {}
    for name, density in named.items():
        (handles[name],) = ax.plot(
            promised, 100 * found[name] - promised, "o-", ms=3, **lines[name]
        )
        if density.n_targets > 1:
            joint = 100 * (joint_levels(density, y)[:, None] <= LEVELS).mean(axis=0)
            (handles[f"{name}, joint"],) = ax.plot(
                promised, joint - promised, "s:", ms=3, **lines[name]
            )
    handles[BAND_LABEL] = ax.fill_between(promised, low, high, **SHADE)
    ax.axhline(0, color=style.GREY, ls="--", lw=1)
    reach = max(5, 1.1 * np.abs(ax.get_ylim()).max())
    ax.set(xlabel="nominal coverage (%)", ylabel="observed − nominal (points)")
    ax.set(xlim=(0, 100), ylim=(-reach, reach))
    style.legend(ax, handles, ncols=2)
    return ax
