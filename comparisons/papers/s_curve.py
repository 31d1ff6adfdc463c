"""The S-curve of Hjorth (1999), section 4.1 and appendix B.1."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.descriptions import named_model
from comparisons.papers import s_curve_figures
from comparisons.papers.shared import at_map, publish, resized
from comparisons.tools import cached, parser

MLP, SINGLE, MULTI = "hjorth-mlp", "hjorth-single-reg", "hjorth-multi-reg"
TITLES = {
    MLP: "MDN(MLP)",
    SINGLE: "MDN(RBF, single-reg)",
    MULTI: "MDN(RBF, multi-reg)",
    "hjorth-regression": "Least-squares MLP",
    "fixed-gaussian": "Fixed kernels, smooth prior",
    "auto": "MDN(target=Real()), the default",
}
LABELS = {MLP: "MLP", SINGLE: "single", MULTI: "multi"}
BEST = {MLP: (15, 3), SINGLE: (10, 30), MULTI: (5, 30)}
TABLE_1 = {MLP: (0.00458, 0.00548), SINGLE: (0.00073, 0.00096), MULTI: (0.00130, 0.00150)}
# Appendix B.1's mean errors at the highest mode, in the order of `grid`.
APPENDIX = {
    MLP: [598, 743, 458],
    SINGLE: [989, 2597, 1276, 101, 73, 204, 446, 339, 409],
    MULTI: [959, 2437, 1277, 130, 150, 264, 539, 296, 348],
}
REPORTS_SCHEDULE = {"schedule": "quasi-newton", "update_every": 4, "max_rounds": 75}

Run = Callable[..., dict[str, Any]]


def grid(name: str) -> list[tuple[int, int]]:
    counts = (3,) if name == MLP else (10, 30, 50)
    return [(units, kernels) for kernels in counts for units in (5, 10, 15)]


def forward(t: np.ndarray) -> np.ndarray:
    return t + 0.3 * np.sin(2 * np.pi * t)


def train(name: str, size: tuple[int, ...], seed: int, data: int, newton: bool) -> Any:
    # The report's models are not told of the bounds, so none here reads them.
    model = replace(resized(name, *size) if size else named_model(name), target=bm.Real())
    rows = bm.datasets.s_curve(300, seed=data)
    if name == MLP:
        held = bm.datasets.s_curve(300, seed=100 + data)
        return bm.fit_ml(model, *rows, validation=held, patience=200, seed=seed)
    if name == "hjorth-regression":
        return bm.fit_ml(model, *rows, method="quasi-newton", max_steps=80, seed=seed)
    if name not in BEST:
        return bm.fit_evidence(model, *rows, seed=seed)
    schedule = {} if newton else REPORTS_SCHEDULE
    return bm.fit_evidence(
        model, *rows, update="mackay", start_alpha=0.05, refine=0, seed=seed, **schedule
    )


def measure(name: str, size: tuple[int, ...], seed: int, data: int, newton: bool) -> dict[str, Any]:
    fit = train(name, size, seed, data, newton)
    predict = partial(at_map, fit) if name in BEST else fit.predict
    X, t = bm.datasets.s_curve(900, seed=200)
    many = bm.datasets.s_curve(5000, seed=201)
    result = {
        "nll": -predict(many[0]).logpdf(many[1]).mean(),
        "seconds": fit.seconds,
        "converged": fit.converged,
        "alphas": fit.history.filter(like="alpha: ").to_numpy(),
    }
    if data:
        return result
    density = predict(X)
    modes = density.modes(1)[:, 0]
    result["mode"] = np.mean((forward(modes) - X[:, 0]) ** 2)
    result["dominant"] = np.mean((forward(density.dominant()) - X[:, 0]) ** 2)
    if seed == 0:
        along = predict(s_curve_figures.INPUTS)
        result["density"] = along.pdf_grid(s_curve_figures.TARGETS)
        result |= {"mixing": along.mixing(), "modes": along.modes(1)[:, 0], "residuals": modes - t}
    return result


def oscillating(alphas: np.ndarray) -> int:
    """Classes that turn back three times in the last ten updates, by over 10% each way."""
    steps = np.diff(np.log(alphas[-11:]), axis=0)
    moves = np.sign(steps) * (np.abs(steps) > np.log(1.1))
    return int(((moves[1:] * moves[:-1] < 0).sum(axis=0) >= 3).sum())


def seeds(run: Run, name: str, size: tuple[int, ...], count: int) -> pd.DataFrame:
    return pd.DataFrame([run(name, size, seed) for seed in range(count)])


def report_tables(run: Run) -> None:
    table, appendix = [], {}
    for name, size in BEST.items():
        runs, (mode, dominant) = seeds(run, name, size, 3), TABLE_1[name]
        table.append(
            {"Model": TITLES[name], "Units": size[0], "Kernels": size[1]}
            | {"Mode, published": mode, "Mode, ours": runs["mode"].mean()}
            | {"Heaviest kernel, published": dominant, "Heaviest, ours": runs["dominant"].mean()}
        )
        for each, published in zip(grid(name), APPENDIX[name], strict=True):
            runs = seeds(run, name, each, 3 if name == MLP else 1)
            appendix[name, each] = {"Model": LABELS[name], "Units": each[0], "Kernels": each[1]} | {
                "Published": published / 1e5,
                "Ours": runs["mode"].mean(),
                "Test NLL": f"{runs['nll'].mean():.3f}".replace("-", "−"),
            }
    publish("s-curve-table-1", table, 5)
    publish("s-curve-grid", list(appendix.values()), 5)


def consistency_table(run: Run) -> None:
    table = []
    for name, title in TITLES.items():
        size = BEST.get(name, ())
        runs = seeds(run, name, size, 10)
        sets = pd.Series([run(name, size, 0, data)["nll"] for data in range(10)])
        default = pd.Series([run("auto", (), 0, data)["nll"] for data in range(10)])
        table.append(
            {
                "Model": title,
                "Error at the mode, ten seeds": "{:.4f} to {:.4f}".format(
                    runs["mode"].min(), runs["mode"].max()
                ),
                "Test NLL, ten seeds": runs["nll"].mean(),
                "Its s.d.": runs["nll"].std(),
                "Test NLL, ten training sets": sets.mean(),
                "Sets where the default is better": ""
                if name == "auto"
                else (default < sets).sum(),
                "CPU s": f"{runs['seconds'].median():.1f}",
            }
        )
    publish("s-curve-consistency", table)


def with_equal_rows(data: int) -> dict[str, float]:
    """Test NLLs of the fits that put early stopping and the evidence on the same rows."""
    rows, held = (bm.datasets.s_curve(300, seed=seed) for seed in (data, 100 + data))
    X, t = bm.datasets.s_curve(5000, seed=201)
    fits = {
        "stopped": bm.fit_ml(named_model(MLP), *rows, validation=0.2, patience=200),
        "default": bm.fit_evidence(
            bm.MDN(target=bm.Real()), *map(np.concatenate, zip(rows, held, strict=True))
        ),
    }
    return {name: -fit.predict(X).logpdf(t).mean() for name, fit in fits.items()}


def equal_rows_table(run: Run, others: pd.DataFrame) -> None:
    stopped = pd.Series([run(MLP, BEST[MLP], 0, data)["nll"] for data in range(10)])
    default = pd.Series([run("auto", (), 0, data)["nll"] for data in range(10)])
    pairs = [
        ("300 + 300", stopped, "300", default),
        ("240 + 60", others["stopped"], "300", default),
        ("300 + 300", stopped, "600", others["default"]),
    ]
    table = [
        {"MDN(MLP): training + validation rows": split, "Its NLL": theirs.mean()}
        | {"MDN(): rows": rows, "NLL": ours.mean()}
        | {"Sets of ten where MDN() is better": (ours < theirs).sum()}
        for split, theirs, rows, ours in pairs
    ]
    publish("s-curve-equal-rows", table)


def oscillation_table(run: Run) -> None:
    table = []
    for name, newton in (SINGLE, False), (MULTI, False), (MULTI, True):
        runs = pd.DataFrame([run(name, size, 0, 0, newton) for size in grid(name)])
        table.append(
            {
                "Model": TITLES[name],
                "Schedule": "Newton, ours" if newton else "the report's",
                "Converged, of 9": runs["converged"].sum(),
                "Runs with an oscillating alpha": (runs["alphas"].map(oscillating) > 0).sum(),
                "Median updates": int(runs["alphas"].map(len).median()),
                "Median test NLL": runs["nll"].median(),
            }
        )
    publish("s-curve-oscillation", table)


def main() -> None:
    cache = parser(__doc__).parse_args().cache

    def run(name: str, size: tuple[int, ...], seed: int, data: int = 0, newton: bool = False):
        key = "-".join(map(str, ("s-curve", name, *size, seed, data, newton)))
        return cached(cache, key, partial(measure, name, size, seed, data, newton))

    report_tables(run)
    oscillation_table(run)
    consistency_table(run)
    others = [cached(cache, f"s-curve-equal-{i}", partial(with_equal_rows, i)) for i in range(10)]
    equal_rows_table(run, pd.DataFrame(others))
    shown = {TITLES[name]: run(name, BEST.get(name, ()), 0) for name in (*BEST, "auto")}
    s_curve_figures.fits(shown, run("hjorth-regression", (), 0)["modes"])
    histories = {
        "One alpha, the report's schedule": run(SINGLE, (10, 30), 0),
        "One for each kernel, the report's schedule": run(MULTI, (10, 30), 0),
        "One for each kernel, our schedule": run(MULTI, (10, 30), 0, 0, True),
    }
    s_curve_figures.alphas({title: result["alphas"] for title, result in histories.items()})


if __name__ == "__main__":
    main()
