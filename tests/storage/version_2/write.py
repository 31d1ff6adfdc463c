"""Wrote the files beside it, as `python -m tests.storage.version_2.write`.

They stand for users' old files: never write them again. A new format version gets a new folder.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from tests.storage.version_1.write import table

HERE = Path(__file__).parent
ROWS = pd.read_csv(HERE.parent / "version_1" / "rows.csv")


def with_kinds(rows: pd.DataFrame) -> pd.DataFrame:
    t = rows["t"]
    return rows.assign(count=(3 * t**2).round(), excess=t.clip(0), share=(1 + np.tanh(t)) / 2)


def small(target, X, y) -> bm.Fit:
    return bm.fit_evidence(bm.MDN(bm.MLP(2), bm.Gaussian(2), target=target), X, y, n_members=1)


def fits(train: pd.DataFrame) -> dict:
    x, t, angle = train[["x"]], train["t"], train["angle"]
    wild = train[["x", "z", "site"]].assign(x=train["x"].mask(train.index == 3, -9999))
    slipped = pd.concat([train, train[:1].assign(t=9999)], ignore_index=True)
    ring, two = bm.VonMises(2, period=360), {"n_members": 2}
    censored = bm.Censored(t.clip(upper=0.8), t.mask(t > 0.8, np.inf))
    short = {"draws": 20, "tune": 30, "chains": 2, "cores": 1}
    return {
        "chosen": bm.fit_evidence(bm.MDN(bm.MLP(2)), slipped[["x"]], slipped["t"], **two),
        "warped": bm.fit_evidence(bm.MDN(bm.MLP(2), bm.Gaussian(2)), wild, t, **two),
        "vector": bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(2)), x, train[["t", "u"]], **two),
        "student": bm.fit_evidence(bm.MDN(bm.Linear(), bm.StudentT(2)), x, t, **two),
        "circular": bm.fit_evidence(bm.MDN(bm.MLP(2), ring), x, angle, **two),
        "mcmc": bm.fit_mcmc(bm.MDN(bm.MLP(2), bm.Gaussian(2)), x, t, **short),
        "count": small(bm.Count(map="sqrt"), x, train["count"]),
        "zeros": small(bm.Bounded(0, map="log"), x, train["excess"]),
        "probit": small(bm.Bounded(0, 1, map="probit"), x, train["share"]),
        "softplus": small(bm.Bounded(0, 1, map="softplus"), x, train["share"]),
        "truncated": small(bm.Bounded(0, 1, map="identity"), x, train["share"]),
        "censored": small(bm.Real(map="asinh"), x, censored),
        "ml": bm.fit_ml(bm.MDN(bm.MLP(2), ring), x, angle),
    }


def predictions(fit: bm.Fit) -> dict:
    density, y = fit.predict(ROWS), with_kinds(ROWS)[list(fit.problem.settled.target_names)]
    found = {"logpdf": density.logpdf(y), "std": density.std(), "outside": fit.outside(ROWS)}
    return {name: np.ravel(values).tolist() for name, values in found.items()}


def main() -> None:
    warnings.simplefilter("ignore")
    expected = {}
    for name, fit in fits(with_kinds(table(60, seed=0))).items():
        bm.save(fit, HERE / f"{name}.bmdn")
        expected[name] = predictions(fit)
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
