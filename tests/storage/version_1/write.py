"""Wrote the files beside it, as `python -m tests.storage.version_1.write`.

They stand for users' old files: never write them again. A new format version gets a new folder.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm

HERE = Path(__file__).parent


def table(n_rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(-1, 1, (2, n_rows))
    t = x + 0.3 * rng.normal(size=n_rows)
    return pd.DataFrame(
        {
            "x": x,
            "z": np.where(np.arange(n_rows) % 9 == 2, np.nan, z),
            "site": rng.choice(["north", "south"], n_rows),
            "t": t,
            "u": z + t + 0.3 * rng.normal(size=n_rows),
            "angle": 90 * t % 360,
            "sign": np.where(t > 0, "plus", "minus"),
        }
    )


def fits(train: pd.DataFrame) -> dict:
    X, x = train[["x", "z", "site"]], train[["x"]]
    adaptive = bm.MDN(bm.Heads(mean=bm.MLP(2)), bm.Gaussian(2), bm.Prior("ard"))
    vector = bm.MDN(bm.Linear(), bm.Gaussian(1, covariance="full", scale="constant"))
    ring = bm.MDN(bm.Linear(), bm.FixedVonMises(4, period=360))
    return {
        "fixed": bm.fit_evidence(bm.MDN(bm.RBF(3, skip=False), bm.FixedGaussian(4)), X, train["t"]),
        "committee": bm.fit_evidence(adaptive, x, train["t"], n_members=2),
        "vector": bm.fit_evidence(vector, X, train[["t", "u"]]),
        "classes": bm.fit_evidence(bm.MDN(bm.Linear(), bm.Categorical()), x, train["sign"]),
        "sketch": bm.fit_evidence(adaptive, x, train["t"], n_members=1, curvature="sketch"),
        "mcmc": bm.fit_mcmc(ring, x, train["angle"], draws=30, tune=50, chains=2, cores=1),
        "ml": bm.fit_ml(bm.MDN(bm.MLP(2), bm.VonMises(2, period=360)), x, train["angle"]),
    }


def main() -> None:
    warnings.simplefilter("ignore", bm.DataWarning)
    rows, expected = table(4, seed=1), {}
    rows.loc[3, "x"] = 3.0  # outside the training inputs
    for name, fit in fits(table(60, seed=0)).items():
        bm.save(fit, HERE / f"{name}.bmdn")
        y = rows[list(fit.problem.settled.target_names)]
        expected[name] = {
            "logpdf": fit.predict(rows).logpdf(y).tolist(),
            "outside": fit.outside(rows).tolist(),
        }
    rows.to_csv(HERE / "rows.csv", index=False)
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
