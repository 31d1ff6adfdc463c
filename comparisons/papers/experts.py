"""Roweis's (2003) mixtures of experts: their trainers, and the three ways to combine them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.descriptions import named_model
from bayesmdn.plots.style import FAINT, INK, PALETTE
from comparisons.papers.shared import panels, publish, save
from comparisons.tools import cached, parser

DATA_SETS = 5
LINEAR = bm.MDN(bm.classical.Blend(3), bm.Gaussian(1, scale="constant", fade=False))
STOCHASTIC = bm.MDN(bm.Linear(), bm.Gaussian(3, scale="shared", fade=False))


def excess_nll(data: int) -> pd.DataFrame:
    """Of each fit to the crossing lines, over the true density's."""
    rows, (X, y) = (
        bm.datasets.crossing_lines(seed=data),
        bm.datasets.crossing_lines(10_000, seed=99),
    )
    flat, tree = (named_model(f"roweis-{name}").bind(*rows) for name in ("experts", "hierarchy"))
    fits = {
        "Flat, evidence": bm.fit_evidence(flat, n_members=4, refine=0),
        "(2, 2) tree, evidence": bm.fit_evidence(tree, n_members=4, refine=0),
        "Flat, EM": bm.fit_ml(flat),
        "(2, 2) tree, EM": bm.fit_ml(tree, max_steps=100),
        "Flat, quasi-Newton": bm.fit_ml(flat, method="quasi-newton"),
        "Flat, batch gradient": bm.fit_ml(flat, method="gradient"),
        "Flat, batches of 50": bm.fit_ml(flat, method="gradient", batch_size=50, max_steps=30),
        "Linear combination": bm.fit_ml(named_model("roweis-blend"), *rows, max_steps=200),
    }
    truth = np.log(bm.datasets.crossing_lines_density(X, y))
    return pd.DataFrame(
        {"Fit": name, "excess": np.mean(truth - fit.predict(X).logpdf(y)), "seconds": fit.seconds}
        for name, fit in fits.items()
    )


def wave(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    return x, np.sin(np.pi * x) + rng.normal(0, 0.1, n)


def combinations(data: int) -> dict[str, dict[str, Any]]:
    rows, (x, y), grid = wave(300, data), wave(3000, 99), np.linspace(-1, 1, 200)
    options = {"method": "quasi-newton", "max_steps": 300, "n_starts": 4}
    linear, stochastic = (bm.fit_ml(model, *rows, **options) for model in (LINEAR, STOCHASTIC))
    ways = {
        "Linear combination": (linear, linear.predict),
        "Stochastic selection": (stochastic, stochastic.predict),
        "Hard selection": (stochastic, partial(bm.classical.hard_selection, stochastic)),
    }
    results = {}
    for name, (fit, predict) in ways.items():
        gates, outputs = bm.classical.experts(fit, x)
        favoured = outputs[np.arange(len(x)), gates.argmax(axis=1)]
        results[name] = {
            "Test NLL": -predict(x).logpdf(y).mean(),
            "RMS error of the mean": np.sqrt(np.mean((predict(x).mean() - y) ** 2)),
            "Of the favoured expert alone": np.sqrt(np.mean((favoured - y) ** 2)),
            "Mean largest gate": gates.max(axis=1).mean(),
            "curves": (grid, *bm.classical.experts(fit, grid), predict(grid).mean()),
        }
    return results


def draw(results: dict[str, dict[str, Any]]) -> None:
    figure, axes = panels(2, 2, 2.3, sharex=True, height_ratios=(2, 1))
    for (top, bottom), (name, result) in zip(axes.T, results.items(), strict=False):
        grid, gates, outputs, mean = result["curves"]
        top.plot(*wave(300, 0), ".", color=FAINT)
        for gate, output, colour in zip(gates.T, outputs.T, PALETTE, strict=False):
            top.plot(grid, output, color=colour, linewidth=1)
            bottom.plot(grid, gate, color=colour)
        top.plot(grid, mean, color=INK)
        top.set(title=name, ylim=(-3, 3), ylabel="experts, and the mean in black")
        bottom.set(xlabel="x", ylabel="gate", ylim=(-0.03, 1.03))
    save(figure, "experts")


def main() -> None:
    cache, sets = parser(__doc__).parse_args().cache, range(DATA_SETS)
    lines = pd.concat(cached(cache, f"lines-{i}", partial(excess_nll, i)) for i in sets)
    columns = {
        "Mean excess NLL": ("excess", "mean"),
        "Worst": ("excess", "max"),
        "CPU s": ("seconds", lambda seconds: f"{seconds.median():.1f}"),
    }
    publish("lines", lines.groupby("Fit", sort=False).agg(**columns).reset_index())
    waves = [cached(cache, f"wave-{i}", partial(combinations, i)) for i in sets]
    table = pd.concat(pd.DataFrame.from_dict(each, orient="index") for each in waves)
    medians = table.drop(columns="curves").groupby(level=0, sort=False).median()
    publish("combinations", medians.reset_index(names="Experts combined by"), 2)
    draw(waves[0])


if __name__ == "__main__":
    main()
