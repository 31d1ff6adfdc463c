"""The alphas' posteriors, with the evidence values on them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesmdn._core.arguments import check_choice
from bayesmdn.comparison.result import Comparison
from bayesmdn.mcmc import MCMCFit
from bayesmdn.plots import style

INTERVAL = ["reference_low", "reference_median", "reference_high"]
UNSETTLED = " (not settled)"


def _read(source: Comparison | MCMCFit) -> tuple[MCMCFit, dict[str, pd.DataFrame]]:
    """The reference, and each evidence fit's part of the comparison's table of alphas."""
    if isinstance(source, MCMCFit):
        return source, {}
    if not isinstance(source, Comparison):
        raise ValueError(f"source must be a Comparison or an MCMCFit; got {type(source).__name__}.")
    table = source.alphas
    if table.index.nlevels == 1:
        return source.reference, {"evidence": table} if len(table) else {}
    parts = table.groupby(level=0, sort=False)
    return source.reference, {name: part.droplevel(0) for name, part in parts}


def _colours(source: Comparison | MCMCFit) -> dict[str, str]:
    named = style.colours(source.densities) if isinstance(source, Comparison) else {}
    return {"evidence": style.BLUE} | named


def intervals(source: Comparison | MCMCFit) -> pd.DataFrame:
    """The reference's 5%, 50% and 95% points, for each row of `plot_alphas`."""
    reference, tables = _read(source)
    draws, names = reference.alpha, reference.problem.prior.comparable_names
    found = {name: np.quantile(draws[name], [0.05, 0.5, 0.95]) for name in names}
    for table in tables.values():
        found |= dict(zip(table.index, table[INTERVAL].to_numpy(), strict=True))
    return pd.DataFrame.from_dict(found, orient="index", columns=INTERVAL)


def plot_alpha_posterior(
    source: Comparison | MCMCFit, name: str | None = None, *, ax: Any = None
) -> Axes:
    """Plot a histogram of one class's alpha, with its 5% to 95% range.

    Args:
        source: An `MCMCFit`, or a `Comparison`, which adds the evidence values.
        name: The class; by default the first that is sampled and means the same in every chain.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single")
        >>> mcmc = bm.fit_mcmc(model, X, y, draws=20, tune=20, chains=2, cores=1)
        >>> bm.plots.plot_alpha_posterior(mcmc, "weights").get_xscale()
        'log'
    """
    reference, tables = _read(source)
    classes = reference.problem.prior.comparable_names
    if not classes:
        raise ValueError("source has no sampled alpha with a fixed label; use plot_alphas.")
    name = classes[0] if name is None else check_choice("name", name, classes)
    ax, draws, colours = style.axes(ax), reference.alpha[name].ravel(), _colours(source)
    counts, edges = np.histogram(np.log(draws), bins=30)
    handles: dict[str, Any] = {}
    handles["posterior"] = ax.stairs(counts, np.exp(edges), fill=True, color=style.FAINT)
    low, _, high = intervals(source).loc[name]
    (handles["5% to 95%"],) = ax.plot([low, high], [0, 0], lw=4, color=style.INK, clip_on=False)
    for label, table in tables.items():
        if name in table.index:
            handles[label] = ax.axvline(table.loc[name, "evidence"], lw=2, color=colours[label])
    style.plain_log(ax, "x")
    title = style.literal(name) + ("" if reference.diagnostics.settled[name] else UNSETTLED)
    ax.set(title=title, xlabel="alpha", yticks=[], ylim=(0, None))
    ax.spines["left"].set_visible(False)
    style.legend(ax, handles)
    return ax


def plot_alphas(source: Comparison | MCMCFit, *, ax: Any = None) -> Axes:
    """Plot every class's alpha on a line of its own: its median and its 5% to 95% range.

    Args:
        source: An `MCMCFit`, or a `Comparison`, which adds the evidence values.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single")
        >>> mcmc = bm.fit_mcmc(model, X, y, draws=20, tune=20, chains=2, cores=1)
        >>> [label.get_text() for label in bm.plots.plot_alphas(mcmc).get_yticklabels()]
        ['weights']
    """
    spans, (reference, tables), colours = intervals(source), _read(source), _colours(source)
    ax = style.axes(ax, size=(6.0, style.list_height(len(spans))))
    if spans.empty:
        return style.note(ax, "No alpha with a fixed label is sampled.")
    rows, (low, median, high) = np.arange(len(spans)), spans.to_numpy().T
    known = reference.diagnostics.settled
    for table in tables.values():
        known = known | table["settled"].to_dict()
    settled = np.array([known[name] for name in spans.index])
    handles: dict[str, Any] = {}
    for label, own, look in (
        ("5% to 95%", settled, {"lw": 5, "color": style.FAINT}),
        ("not settled", ~settled, {"lw": 1.2, "color": style.GREY, "ls": ":"}),
    ):
        if own.any():
            handles[label] = ax.hlines(rows[own], low[own], high[own], **look)
    (handles["median"],) = ax.plot(median, rows, "|", color=style.INK, ms=9)
    for label, table in tables.items():
        at = spans.index.get_indexer(table.index)
        (handles[label],) = ax.plot(table["evidence"], at, "o", ms=4.5, color=colours[label])
    style.plain_log(ax, "x")
    style.name_rows(ax, spans.index)
    ax.set_xlabel("alpha")
    style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
