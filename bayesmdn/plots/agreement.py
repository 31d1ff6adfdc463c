"""Distances from the reference, on the verdict's scale."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL
from bayesmdn.plots import style
from bayesmdn.plots.sources import input_table, require

BINS = 4
COLOURS = {"adequate": style.GREEN, "marginal": style.ORANGE, "inadequate": style.RED}


def _grades(span: Callable[..., Any], end: float) -> dict[str, Any]:
    """The verdict's scale, drawn by `axvspan` or `axhspan`."""
    bands = zip(COLOURS.items(), [(0, ADEQUATE), (ADEQUATE, MARGINAL), (MARGINAL, end)])
    return {name: span(*ends, color=colour, alpha=0.12, lw=0) for (name, colour), ends in bands}


def plot_distances(comparison: Comparison, *, ax: Any = None) -> Axes:
    """Plot each method's mean total variation from MCMC, with its 90% interval.

    Coloured bands show the verdict's scale.

    Args:
        comparison: From `compare` or `validate`.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> mcmc = bm.fit_mcmc(fit.problem, draws=20, tune=20, chains=2, cores=1)
        >>> bm.plots.plot_distances(bm.compare(fit, mcmc, X[:10])).get_xlabel()
        'mean total variation from MCMC'
    """
    table = require("comparison", comparison, Comparison).distinct_predictions().iloc[:-1]
    ax = style.axes(ax, size=(6.0, style.list_height(len(table))))
    palette, rows = style.colours(comparison.densities), np.arange(len(table))
    colours = [palette.get(name) or palette[name.split(" = ")[0]] for name in table.index]
    end = max(0.2, 1.1 * table["tv_high"].max())
    handles = _grades(ax.axvspan, end)
    ax.hlines(rows, table["tv_low"], table["tv_high"], colors=colours, lw=2)
    ax.scatter(table["tv"], rows, 18, c=colours, zorder=3, clip_on=False)
    style.name_rows(ax, table.index)
    ax.set(xlabel="mean total variation from MCMC", xlim=(0, end))
    ax.locator_params("x", nbins=5)
    style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _variance_explained(values: pd.Series, tv: pd.Series) -> float:
    bins = pd.qcut(values, BINS, labels=False, duplicates="drop")
    return float(np.nan_to_num(tv.groupby(bins).transform("mean").var()))


def plot_row_distances(comparison: Comparison, *, ax: Any = None) -> Axes:
    """Plot each row's total variation against the numeric input that it varies with most.

    Args:
        comparison: From `compare` or `validate`. Of several fits, the first is drawn.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> mcmc = bm.fit_mcmc(fit.problem, draws=20, tune=20, chains=2, cores=1)
        >>> bm.plots.plot_row_distances(bm.compare(fit, mcmc, X[:10])).get_xlabel()
        'x0'
    """
    problem = require("comparison", comparison, Comparison).reference.problem
    name = next(iter(comparison.fits))
    inputs, tv = input_table(problem, comparison.X_test), comparison.row_tv[name]
    numbers = {
        code.name: pd.Series(code.read(inputs[code.name])).iloc[comparison.rows]
        for code in problem.settled.encoder.codes
        if code.kind == "number"
    } or {"row": tv.index.to_series()}
    across = max(numbers, key=lambda column: _variance_explained(numbers[column], tv))
    ax, end = style.axes(ax), max(0.2, 1.1 * tv.max())
    handles = _grades(ax.axhspan, end)
    colour = style.colours(comparison.densities)[name]
    ax.plot(numbers[across], tv, "o", ms=4 if len(tv) < 100 else 2.5, mew=0, color=colour)
    ax.set(xlabel=style.literal(across), ylabel="total variation of a row", ylim=(0, end))
    ax.set_xlim(style.bulk(numbers[across], margin=0.04))
    style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
