"""Whether predictive densities suit the observed targets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesmdn._core.types import Array
from bayesmdn.comparison.scores import covered, pit
from bayesmdn.comparison.suitability import sampling_band
from bayesmdn.distributions import Density
from bayesmdn.plots import style
from bayesmdn.plots.sources import named_densities

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
BAND, BAND_LABEL = 0.95, "95% band if calibrated"
SHADE: dict[str, Any] = {"color": style.FAINT, "alpha": 0.6, "lw": 0, "zorder": 0}


def _with_targets(densities: Any, y: Any) -> tuple[dict[str, Density], Array]:
    named, y = named_densities(densities, y)
    if y is None:
        raise ValueError("y is needed: pass each row's target, or a Comparison made with y_test.")
    return named, y


def plot_pit(densities: Any, y: Any = None, *, seed: int = 0, ax: Any = None) -> Axes:
    """Plot histograms of the probability integral transform, pooled over a vector's marginals.

    A U shape means densities that are too narrow, and a hump too wide. The band holds each bar of a
    calibrated density 95% of the time, if the rows are independent.

    Args:
        densities: A `Density`, a dict of them over the same rows, or a `Comparison`.
        y: Each row's target. A comparison brings its own.
        seed: Fixes the randomised transform of classes and of rounded targets.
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
    handles: dict[str, Any] = {}
    for name, density in named.items():
        heights, edges = np.histogram(pit(density, y, seed), bins, (0, 1), density=True)
        handles[name] = ax.stairs(heights, edges, baseline=None, **lines[name])
    low, high = bins * sampling_band(len(y), 1 / bins, BAND)
    handles[BAND_LABEL] = ax.axhspan(low, high, **SHADE)
    ax.axhline(1, color=style.GREY, ls="--", lw=1)
    ax.set(xlabel="PIT", ylabel="density", xlim=(0, 1), ylim=(0, max(2, 1.1 * ax.get_ylim()[1])))
    style.legend(ax, handles, ncols=2)
    return ax


def plot_coverage(densities: Any, y: Any = None, *, ax: Any = None) -> Axes:
    """Plot the observed less the nominal coverage of central intervals from 10% to 95%.

    A curve below zero means densities that are too narrow. The band is as in `plot_pit`.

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
    handles: dict[str, Any] = {}
    for name, density in named.items():
        found = 100 * np.array([covered(density, y, level).mean() for level in LEVELS])
        (handles[name],) = ax.plot(promised, found - promised, "o-", ms=3, **lines[name])
    low, high = 100 * sampling_band(len(y), LEVELS, BAND) - promised
    handles[BAND_LABEL] = ax.fill_between(promised, low, high, **SHADE)
    ax.axhline(0, color=style.GREY, ls="--", lw=1)
    reach = max(5, 1.1 * np.abs(ax.get_ylim()).max())
    ax.set(xlabel="nominal coverage (%)", ylabel="observed − nominal (points)")
    ax.set(xlim=(0, 100), ylim=(-reach, reach))
    style.legend(ax, handles, ncols=2)
    return ax
