"""The evidence procedure: its rounds, its Hessian and the inputs' relevance."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.curvature.dense import ROUNDING
from bayesmdn.plots import style
from bayesmdn.plots.sources import require

MOST_EIGENVALUES = 2000  # they come from a matrix over all the weights


def _history(fit: EvidenceFit, field: str, ax: Any) -> Axes:
    history, names = require("fit", fit, EvidenceFit).history, fit.problem.prior.names
    ax = style.axes(ax)
    if not names:
        return style.note(ax, "The prior has no alpha.")
    few, handles = len(names) <= len(style.PALETTE), {}
    for i, name in enumerate(names):
        look: dict[str, Any] = {"color": style.BLUE, "alpha": 0.4, "lw": 0.8}
        look = {"color": style.PALETTE[i], "lw": 1.5} if few else look
        # The last round gets a dot, since some schedules measure gamma there alone.
        rounds, values = history.index + 1, history[f"{field}: {name}"]
        (handles[name],) = ax.plot(rounds, values, "o-", ms=3, markevery=[len(values) - 1], **look)
    if field == "alpha":
        style.plain_log(ax, "y")
    else:
        ax.update_datalim([(1, 0)])
        ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.set(xlabel="round", ylabel=field)
    style.legend(ax, handles if few else {f"each of {len(names)} classes": handles[names[0]]})
    return ax


def plot_alpha_history(fit: EvidenceFit, *, ax: Any = None) -> Axes:
    """Plot each class's alpha by round. A curve that has not levelled off has not converged.

    Args:
        fit: An evidence fit. Of a committee, the member of highest evidence is drawn.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> bm.plots.plot_alpha_history(fit).get_ylabel()
        'alpha'
    """
    return _history(fit, "alpha", ax)


def plot_gamma_history(fit: EvidenceFit, *, ax: Any = None) -> Axes:
    """Plot gamma, each class's number of well-determined parameters, by round.

    Args:
        fit: An evidence fit. Of a committee, the member of highest evidence is drawn.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> bm.plots.plot_gamma_history(fit).get_ylabel()
        'gamma'
    """
    return _history(fit, "gamma", ax)


def plot_spectrum(fit: EvidenceFit, *, ax: Any = None) -> Axes:
    """Plot the Hessian's eigenvalues relative to the prior precision.

    Directions above 1 are set by the data, and those below it by the prior. Negative eigenvalues,
    which the fit set to zero, are marked. Past 2000 weights the axes hold only a note.

    Args:
        fit: An evidence fit whose curvature is not a sketch.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> bm.plots.plot_spectrum(fit).get_ylabel()
        'eigenvalue / prior precision'
    """
    if require("fit", fit, EvidenceFit).problem.n_weights > MOST_EIGENVALUES:
        message = f"No spectrum is drawn past {MOST_EIGENVALUES:,} weights."
        return style.note(style.axes(ax), message)
    values = fit.eigenvalues[::-1]
    ax, rank, clipped = style.axes(ax), np.arange(1, len(values) + 1), values < -ROUNDING
    handles: dict[str, Any] = {}
    (handles["eigenvalues"],) = ax.plot(rank[~clipped], values[~clipped], color=style.BLUE, lw=2)
    if clipped.any():
        label = f"{clipped.sum()} negative, set to zero"
        (handles[label],) = ax.plot(rank[clipped], values[clipped], ".", ms=3, color=style.RED)
    handles["as strong as the prior"] = ax.axhline(1, color=style.GREY, ls="--", lw=1)
    ax.set_yscale("symlog", linthresh=1e-3)
    ax.set_ylim(min(3 * values[-1], -3e-4), 3 * max(values[0], 1))
    powers = 10.0 ** np.arange(-2, 17, 2 if values[0] < 1e9 else 4)
    low, high = ax.get_ylim()
    ax.set_yticks([tick for tick in (*-powers[::-1], 0, *powers) if low <= tick <= high])
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="rank", ylabel="eigenvalue / prior precision")
    style.legend(ax, handles)
    return ax


def plot_relevance(fit: EvidenceFit, *, ax: Any = None) -> Axes:
    """Plot each input's prior standard deviation relative to the largest, as bars.

    Args:
        fit: An evidence fit under the prior "ard".
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.wind_jfk_2d()
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"), "ard")
        >>> fit = bm.fit_evidence(model, X[["u", "v"]], y["u_next"])
        >>> bm.plots.plot_relevance(fit).get_yticklabels()[0].get_text()
        'u'
    """
    relevance = require("fit", fit, EvidenceFit).relevance
    if relevance.empty:
        raise ValueError("fit has no input relevance; fit a model with prior='ard'.")
    ax = style.axes(ax, size=(6.0, style.list_height(len(relevance))))
    bars = ax.barh(np.arange(len(relevance)), relevance, height=0.65, color=style.BLUE)
    ax.bar_label(bars, fmt="{:.2g}", padding=3, fontsize="small")
    style.name_rows(ax, relevance.index)
    ax.set(xlabel="relevance", xlim=(0, 1.08))
    return ax
