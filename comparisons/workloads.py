"""What the speed benchmarks run as programs of their own. Each prints JSON, with CPU seconds."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bayesmdn as bm
from bayesmdn.datasets import robot_arm, s_curve
from comparisons.data import load

MODELS = {
    "`MDN()`": bm.MDN(),
    "`RBF(10)`, `FixedGaussian(30)`": bm.MDN(bm.RBF(10), bm.FixedGaussian(30)),
}
WIDE = {
    "`MLP(166)`": ("kin8nm", bm.MDN(bm.MLP(166))),
    "`MLP((48, 48))`": ("power", bm.MDN(bm.MLP((48, 48)))),
    "`MLP((132, 132))`": ("robot arm", bm.MDN(bm.MLP((132, 132)))),
    "`RBF(198)`, `FixedGaussian(100)`": ("S-curve", bm.MDN(bm.RBF(198), bm.FixedGaussian(100))),
}
SIMULATED = {"S-curve": s_curve, "robot arm": partial(robot_arm, noise=0.01)}


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def default(folder: str, name: str, splits: str, predicted_rows: str) -> list[dict]:
    found = []
    for split in range(int(splits)):
        X, y, X_test, y_test = load(Path(folder), name, split)
        fit, seconds = timed(lambda X=X, y=y: bm.fit_evidence(bm.MDN(), X, y))
        rows = np.arange(int(predicted_rows)) % len(y_test)
        density, y_many = fit.predict(X_test[rows]), y_test[rows]
        log_densities, predicting = timed(lambda d=density, y=y_many: d.logpdf(y))
        sizes = {"rows": len(X), "inputs": X.shape[1]}
        nll = -log_densities[: len(y_test)].mean()
        found.append({**sizes, "fit": seconds, "logpdf": predicting, "nll": nll})
    return found


def mapped(folder: str, rows: str) -> tuple[np.ndarray, np.ndarray]:
    return tuple(np.load(Path(folder) / f"{name}.npy", "r")[: int(rows)] for name in "Xy")


def many_rows(label: str, folder: str, rows: str) -> dict:
    fit, seconds = timed(lambda: bm.fit_evidence(MODELS[label], *mapped(folder, rows)))
    X_test, y_test = s_curve(20_000, seed=1000)
    bm.save(fit, Path(folder) / f"{rows}.bmdn")
    return {"seconds": seconds, "nll": -fit.predict(X_test).logpdf(y_test).mean()}


def predictions(path: str, folder: str, rows: str) -> dict:
    fit, (X, y) = bm.load(path), mapped(folder, rows)
    return {
        "logpdf": timed(lambda: fit.predict(X).logpdf(y))[1],
        "interval": timed(lambda: fit.predict(X).interval(0.9))[1],
    }


def many_weights(label: str, folder: str, curvature: str) -> dict:
    name, model = WIDE[label]
    if name in SIMULATED:
        X, y, X_test, y_test = *SIMULATED[name](10_000), *SIMULATED[name](5000, seed=1000)
    else:
        X, y, X_test, y_test = load(Path(folder), name, 0)
    fit, seconds = timed(lambda: bm.fit_evidence(model, X, y, curvature=curvature, n_members=1))
    return {
        "data": name,
        "rows": fit.problem.settled.n_rows,
        "weights": fit.problem.n_weights,
        "curvature": fit.settings.curvature,
        "gamma": round(sum(fit.gamma.values())),
        "log evidence": round(fit.log_evidence),
        "NLL": -fit.predict(X_test).logpdf(y_test).mean(),
        "CPU s": round(seconds),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", bm.DataWarning)
    bm.fit_evidence(bm.MDN(bm.RBF(2), bm.Gaussian(1)), *s_curve(20), refine=0)  # its imports
    workloads = {w.__name__: w for w in (default, many_rows, predictions, many_weights)}
    print(json.dumps(workloads[sys.argv[1]](*sys.argv[2:])))
