"""Distances from the reference, on the verdict's scale."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL
from bayesmdn.plots import style
from bayesmdn.plots.sources import require


def by_method(comparison: Comparison) -> pd.DataFrame:
    """The table without the reference, and with the row that gave the verdict first."""
    table = comparison.predictive.drop(index="reference")
    return table if table.index[0] in comparison.fits else table.iloc[::-1]


def plot_distances(comparison: Comparison, *, ax: Any = None) -> Axes:
    """Each method's mean total variation from the reference, with a line to its 95th percentile."""
    table = by_method(require("comparison", comparison, Comparison))
    ax = style.axes(ax, size=(6.0, style.list_height(len(table))))
    palette, rows = style.colours(comparison.densities), np.arange(len(table))
    colours = [palette[name] for name in table.index]
    end = max(0.2, 1.05 * table[["tv", "tv_95"]].max(axis=None))
    bands = {
        "adequate": (0, ADEQUATE, style.GREEN),
        "marginal": (ADEQUATE, MARGINAL, style.ORANGE),
        "inadequate": (MARGINAL, end, style.RED),
    }
    handles: dict[str, Any] = {
        name: ax.axvspan(low, high, color=colour, alpha=0.12, lw=0)
        for name, (low, high, colour) in bands.items()
    }
    handles["Monte Carlo error"] = ax.axvline(
        comparison.reference_error, color=style.INK, ls=":", lw=1
    )
    ax.hlines(rows, table["tv"], table["tv_95"], colors=colours, lw=1.5)
    ax.scatter(table["tv"], rows, c=colours, zorder=3, clip_on=False)
    style.name_rows(ax, table.index)
    ax.set(xlabel="total variation from the reference", xlim=(0, end))
    style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
