"""Plots of a `Diagnosis`: the Gaussian and the fitted alphas against the true posterior."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from bayesmdn._core.arguments import check_choice
from bayesmdn.comparison.checks import Diagnosis
from bayesmdn.plots import style
from bayesmdn.plots.sources import require

NORMAL_95 = 1.6449  # the standard normal's 95% point
DEEPEST = -9.0  # nats below the peak


def plot_profiles(diagnosis: Diagnosis, *, ax: Any = None) -> Axes:
    """Plot the true log posterior along eigenvectors, against Laplace's quadratic.

    Args:
        diagnosis: From `diagnose`.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> short = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}  # too few for real use
        >>> diagnosis = bm.diagnose(fit, bm.fit_mcmc(fit.problem, **short), X, classes=[], **short)
        >>> bm.plots.plot_profiles(diagnosis).get_ylabel()
        'change in log posterior'
    """
    require("diagnosis", diagnosis, Diagnosis, "diagnose")
    ax, lines = style.axes(ax), {}
    for i, (direction, group) in enumerate(diagnosis.profiles.groupby("direction")):
        profile = group.droplevel("direction")
        name = f"direction {direction}, λ = {profile['eigenvalue'].iloc[0]:.3g}"
        (lines[name],) = ax.plot(profile["true"], color=style.nth_colour(i))
    (lines["quadratic"],) = ax.plot(profile["quadratic"], color=style.INK, linestyle="--")
    ax.set_ylim(DEEPEST, max(0.5, diagnosis.profiles["true"].max() + 0.5))
    ax.set(xlabel="Laplace standard deviations from the fit", ylabel="change in log posterior")
    style.legend(ax, lines, loc="lower center")
    return ax


def plot_whitened(diagnosis: Diagnosis, *, method: str = "laplace", ax: Any = None) -> Axes:
    """Plot the draws' median and 90% range along each of the Gaussian's axes, against N(0, 1).

    Args:
        diagnosis: From `diagnose`, for a model with neither hidden units nor adaptive kernels that
            can swap labels.
        method: Which Gaussian: "laplace" or "moderated".
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> short = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}  # too few for real use
        >>> diagnosis = bm.diagnose(fit, bm.fit_mcmc(fit.problem, **short), X, classes=[], **short)
        >>> bm.plots.plot_whitened(diagnosis).get_ylabel()
        'draws, in laplace standard deviations'
    """
    require("diagnosis", diagnosis, Diagnosis, "diagnose")
    table = diagnosis.whitened.loc[check_choice("method", method, diagnosis.fixed)]
    ax, colour, rank = style.axes(ax), style.METHOD_COLOURS[method], table.index + 1
    ranges = ax.vlines(rank, table["low"], table["high"], color=colour, alpha=0.5, linewidth=1)
    (medians,) = ax.plot(rank, table["median"], ".", color=style.INK, markersize=3)
    for level in (-NORMAL_95, 0, NORMAL_95):
        normal = ax.axhline(level, color=style.INK, linestyle="--", linewidth=0.8)
    ax.set(xscale="log", xlabel="direction, best determined first")
    ax.set_ylabel(f"draws, in {method} standard deviations")
    ax.margins(y=0.15)
    handles = {"median": medians, "5% to 95%": ranges, "N(0, 1)": normal}
    style.legend(ax, handles, loc="upper left", ncols=3)
    return ax


def plot_evidence_curve(diagnosis: Diagnosis, name: str | None = None, *, ax: Any = None) -> Axes:
    """Plot the evidence times the hyperprior in one alpha, over the histogram of its draws.

    Args:
        diagnosis: From `diagnose`.
        name: The class; by default the first that has a curve.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> short = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}  # too few for real use
        >>> diagnosis = bm.diagnose(fit, bm.fit_mcmc(fit.problem, **short), X, **short)
        >>> bm.plots.plot_evidence_curve(diagnosis).get_xlabel()
        'alpha (weights)'
    """
    curves = require("diagnosis", diagnosis, Diagnosis, "diagnose").alpha_curves
    if name is None and not curves:
        return style.note(style.axes(ax), "No alpha has an evidence curve")
    name = next(iter(curves)) if name is None else check_choice("name", name, curves)
    ax, curve = style.axes(ax), curves[name]
    edges = [*curve["low"], curve["high"].iloc[-1]]
    handles = {
        "MCMC": ax.stairs(curve["sampled"], edges, fill=True, color=style.FAINT),
        "evidence × hyperprior": ax.plot(curve["laplace"], ".-", color=style.ORANGE)[0],
        "fitted": ax.axvline(curve["fitted"].iloc[0], color=style.INK, linestyle="--"),
    }
    ax.set(xscale="log", xlabel=f"alpha ({style.literal(name)})", ylabel="density of log alpha")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    if edges[-1] < 100 * edges[0]:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
    style.legend(ax, handles)
    return ax
