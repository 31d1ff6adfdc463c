"""Whether the chains can be trusted."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesmdn._core.arguments import check_choice, check_count
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.mcmc import MCMCFit
from bayesmdn.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from bayesmdn.plots import style
from bayesmdn.plots.sources import require

MOST_DRAWS = 400


def plot_trace(fit: MCMCFit, quantity: str | int = 1, *, ax: Any = None) -> Axes:
    """Plot each chain's draws of one quantity, with divergences marked below.

    Args:
        fit: From `fit_mcmc` or `from_draws`.
        quantity: A class's name, for its alpha; or a number from 1, for the log density at that
            probe row.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single")
        >>> mcmc = bm.fit_mcmc(model, X, y, draws=20, tune=20, chains=2, cores=1)
        >>> bm.plots.plot_trace(mcmc, "weights").get_title()
        'alpha (weights)'
    """
    require("fit", fit, MCMCFit)
    if isinstance(quantity, str):
        values = fit.alpha[check_choice("quantity", quantity, fit.problem.prior.comparable_names)]
        label = f"alpha ({quantity})"
    else:
        probe = check_count("quantity", quantity, maximum=fit.probes.shape[2])
        values, label = fit.probes[..., probe - 1], f"log density at probe {probe}"
    ax, shown = style.axes(ax), spaced(len(fit.draws), MOST_DRAWS)
    for i, chain in enumerate(values):
        ax.plot(shown + 1, chain[shown], lw=0.6, alpha=0.75, color=style.nth_colour(i))
    diverged = np.nonzero(np.atleast_2d(fit.draws.statistics.get("diverging", False)))[1]
    if len(diverged):
        height, frame = np.full(len(diverged), 0.02), ax.get_xaxis_transform()
        (marks,) = ax.plot(diverged + 1, height, "|", c=style.RED, transform=frame, rasterized=True)
        style.legend(ax, {"divergence": marks}, loc="upper right")
    if isinstance(quantity, str):
        style.plain_log(ax, "y")
    ax.set(xlabel="draw", title=style.literal(label))
    return ax


def plot_convergence(fit: MCMCFit, *, ax: Any = None) -> Axes:
    """Plot R-hat against effective sample size for each alpha and probe row.

    In converged chains every dot lies below and to the right of the dashed limits.

    Args:
        fit: From `fit_mcmc` or `from_draws`.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single")
        >>> mcmc = bm.fit_mcmc(model, X, y, draws=20, tune=20, chains=2, cores=1)
        >>> bm.plots.plot_convergence(mcmc).get_ylabel()
        'R-hat'
    """
    table, ax = require("fit", fit, MCMCFit).diagnostics.table, style.axes(ax)
    known = np.isfinite(table).all(axis=1).to_numpy()
    if not known.any():
        return style.note(ax, "R-hat cannot be computed.")
    is_probe = np.arange(len(table)) >= len(table) - fit.probes.shape[2]
    handles: dict[str, Any] = {}
    for name, own, colour in (("probes", is_probe, style.GREY), ("alphas", ~is_probe, style.BLUE)):
        if len(part := table[own & known]):
            (handles[name],) = ax.plot(part["ess"], part["rhat"], "o", ms=3.5, color=colour)
    handles["limits"] = ax.axhline(MAX_RHAT, color=style.RED, ls="--", lw=1)
    ax.axvline(MIN_ESS, color=style.RED, ls="--", lw=1)
    style.plain_log(ax, "x")
    ax.set(xlabel="effective draws", ylabel="R-hat")
    style.legend(ax, handles)
    return ax
