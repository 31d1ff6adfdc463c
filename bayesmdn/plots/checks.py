"""Plots of simulation-based calibration and of prior predictive checks."""

from typing import Any

from matplotlib.axes import Axes

from bayesmdn._core.arguments import check_choice
from bayesmdn.comparison.checks import Calibration, PriorCheck
from bayesmdn.plots import style
from bayesmdn.plots.sources import require

MOST_CURVES = 60
LINE_STYLES = ("-", "--", ":", "-.")


def plot_ranks(calibration: Calibration, *, ax: Any = None) -> Axes:
    """Plot each quantity's cumulative ranks less the uniform's, over the band of the test.

    An arch means that the draws are too high, and a trough too low. A rise and then a fall below
    zero means that they are too narrow, and the reverse too wide.

    Args:
        calibration: From `calibrate`.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> prior = bm.Prior("single", alpha=1.0, bias_precision=1.0)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), prior)
        >>> calibration = bm.calibrate(model, X, y, engine="evidence", simulations=5)
        >>> len(bm.plots.plot_ranks(calibration).lines)  # one for each quantity
        5
    """
    require("calibration", calibration, Calibration, "calibrate")
    ax, band, lines = style.axes(ax), calibration.band, {}
    ax.fill_between(band.index, band["low"], band["high"], color=style.FAINT, linewidth=0)
    for i, (name, excess) in enumerate(calibration.excess.items()):
        turn, colour = divmod(i, len(style.PALETTE))
        dashes = LINE_STYLES[turn % len(LINE_STYLES)]
        (lines[name],) = ax.plot(excess, color=style.PALETTE[colour], linestyle=dashes)
    ax.set(xlim=(0, 1), xlabel="rank of the truth, as a share", ylabel="cumulative share − uniform")
    style.legend(ax, lines, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_prior_check(check: PriorCheck, *, target: str | None = None, ax: Any = None) -> Axes:
    """Plot a target's cumulative distribution in the data and in simulations from the prior.

    The view stays within three of the data's ranges, however far a vague prior reaches.

    Args:
        check: From `check_prior`. Up to 60 of its data sets are drawn.
        target: The target's name; by default the first.
        ax: The Matplotlib axes to draw on; by default those of a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> check = bm.check_prior(bm.MDN(bm.Linear(), bm.FixedGaussian(4)), X, y, draws=20)
        >>> len(bm.plots.plot_prior_check(check).lines)  # the simulations and the data
        21
    """
    names = list(require("check", check, PriorCheck, "check_prior").observed)
    target = names[0] if target is None else check_choice("target", target, names)
    ax, observed = style.axes(ax), check.observed[target]
    curves = check.simulated[target][:MOST_CURVES].T
    simulated = ax.plot(curves, check.levels, color=style.BLUE, alpha=0.3, linewidth=0.8)
    (data,) = ax.plot(observed, check.levels, color=style.INK, linewidth=2.2)
    (left, right), reach = ax.get_xlim(), 3 * (observed[-1] - observed[0])
    if reach:
        ax.set_xlim(max(left, observed[0] - reach), min(right, observed[-1] + reach))
    ax.set(xlabel=style.literal(target), ylabel="share of rows at or below")
    handles = {"data": data, "from the prior": simulated[0]}
    style.legend(ax, handles, loc="upper left", frameon=True, framealpha=1)
    return ax
