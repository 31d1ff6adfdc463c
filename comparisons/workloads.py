"""What the speed benchmarks run as programs of their own. Each prints JSON, with CPU seconds."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import bayesmdn as bm
from bayesmdn.datasets import robot_arm, s_curve
from comparisons.data import load

MODELS = {
    "`MDN()`": bm.MDN(),
    "`RBF(6)`, `FixedGaussian(20)`": bm.MDN(bm.RBF(6), bm.FixedGaussian(20), target=bm.Real()),
}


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
        fit.predict(X_test[rows]).logpdf(y_many)  # loads the compiled code
        log_densities, predicting = timed(lambda d=density, y=y_many: d.logpdf(y))
        sizes = {"rows": len(X), "inputs": X.shape[1]}
        nll = -log_densities[: len(y_test)].mean()
        found.append({**sizes, "fit": seconds, "logpdf": predicting, "nll": nll})
    return found


def many_rows(label: str, rows: str) -> dict:
    X, y, X_test, y_test = *s_curve(int(rows)), *s_curve(10_000, seed=1000)
    fit, seconds = timed(lambda: bm.fit_evidence(MODELS[label], X, y))
    return {
        "model": label,
        "rows": f"{len(X):,}",
        "weights": fit.problem.n_weights,
        "NLL": -fit.predict(X_test).logpdf(y_test).mean(),
        "CPU s": round(seconds),
    }


def many_weights(units: str, curvature: str) -> dict:
    X, y, X_test, y_test = *robot_arm(2000, noise=0.1), *robot_arm(2000, noise=0.1, seed=1000)
    model = bm.MDN(bm.MLP((int(units),) * 2), bm.Gaussian(3, covariance="full"))
    fit, seconds = timed(lambda: bm.fit_evidence(model, X, y, curvature=curvature, n_members=1))
    return {
        "network": f"`MLP(({units}, {units}))`",
        "weights": f"{fit.problem.n_weights:,}",
        "curvature": fit.settings.curvature,
        "gamma": round(sum(fit.gamma.values())),
        "NLL": -fit.predict(X_test).logpdf(y_test).mean(),
        "CPU s": round(seconds),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", bm.DataWarning)
    bm.fit_evidence(bm.MDN(bm.RBF(2), bm.Gaussian(1)), *s_curve(20), refine=0)  # its imports
    workloads = {w.__name__: w for w in (default, many_rows, many_weights)}
    print(json.dumps(workloads[sys.argv[1]](*sys.argv[2:])))
