"""The report's figures 1, 10, 11, 14, 15 and 16."""

from typing import Any

import numpy as np

import bayesmdn as bm
from bayesmdn.plots.style import BLUE, GREY, ORANGE
from comparisons.papers.shared import panels, save

INPUTS, TARGETS = np.linspace(-0.05, 1.05, 160), np.linspace(-0.05, 1.05, 120)


def fits(results: dict[str, dict[str, Any]], least_squares: np.ndarray) -> None:
    figure, axes = panels(4, len(results), 2.0, sharey="row")
    X, t = bm.datasets.s_curve(300)
    for (density, mixing, modes, residuals), (title, result) in zip(
        axes.T, results.items(), strict=True
    ):
        levels = [0.25, 0.5, 1, 2, 4, 8]
        shades = ["#deebf7", "#b5d4e9", "#7db8da", "#4292c6", "#1764ab", "#08306b"]
        density.contourf(INPUTS, TARGETS, result["density"].T, levels, colors=shades, extend="max")
        density.set(title=title, xlabel="x")
        mixing.plot(INPUTS, result["mixing"], linewidth=0.9)
        mixing.set(xlabel="x")
        modes.plot(X, t, ".", color=GREY, markersize=2)
        modes.plot(INPUTS, least_squares, color=ORANGE, label="least squares")
        modes.plot(INPUTS, result["modes"], ".", color=BLUE, markersize=3, label="highest mode")
        modes.set(xlabel="x")
        residuals.hist(result["residuals"], np.linspace(-0.8, 0.8, 41), color=BLUE)
        residuals.set(xlabel="mode − t")
    for ax, label in zip(axes[:, 0], ("t, by density", "mixing", "t", "test rows"), strict=True):
        ax.set_ylabel(label)
    axes[1, -1].set_title("sorted, since members differ", color=GREY)
    axes[2, 0].legend(frameon=False, fontsize="small", loc="upper left", handlelength=1)
    save(figure, "s-curve-fits")


def alphas(histories: dict[str, np.ndarray]) -> None:
    figure, axes = panels(1, len(histories), 2.8)
    for ax, (title, history) in zip(axes, histories.items(), strict=True):
        ax.semilogy(history, linewidth=0.9)
        ax.set(title=title, xlabel="update")
    axes[0].set_ylabel("alpha")
    save(figure, "s-curve-alphas")
