"""Hjorth's (1999, section 5.3) proposals for adaptive kernels, on the S-curve."""

from functools import partial

import numpy as np
import pandas as pd

import bayesmdn as bm
from comparisons.papers.shared import publish
from comparisons.tools import cached, parser

MODEL = bm.MDN(bm.RBF(10), bm.Gaussian(3, fade=False), target=bm.Real())
TURNS = [0.339, 0.661]  # the targets at which the curve turns back
DATA_SETS = 5


def measure(data: int) -> pd.DataFrame:
    X, t = bm.datasets.s_curve(300, seed=data)
    X_test, t_test = bm.datasets.s_curve(3000, seed=201)
    problem = MODEL.bind(X, t)
    evidence = partial(bm.fit_evidence, problem, n_members=1, refine=0)
    mlp = bm.MDN(bm.MLP(8), MODEL.kernels, target=bm.Real())
    perceptron = partial(bm.fit_evidence, mlp, X, t, n_members=1, refine=0)
    partition = bm.classical.partition_start(problem, np.digitize(t, TURNS))
    fits = {
        "Maximum likelihood": bm.fit_ml(problem, method="quasi-newton", max_steps=500, n_starts=1),
        "Evidence, posterior mode": evidence(point="mode"),
        "Evidence, marginalised means (the default)": evidence(),
        "… with the exact Hessian": evidence(curvature="exact"),
        "… with three blocks": evidence(curvature="blocks"),
        "… started from a partition": evidence(start=partition),
        "Semi-adaptive, one pass": bm.classical.fit_semi_adaptive(problem, passes=1),
        "Semi-adaptive, five passes": bm.classical.fit_semi_adaptive(problem, passes=5),
        "MLP(8), the default": perceptron(),
        "MLP(8), three blocks": perceptron(curvature="blocks"),
    }
    return pd.DataFrame(
        {
            "Fit": name,
            "Test NLL": -fit.predict(X_test).logpdf(t_test).mean(),
            "Log evidence": getattr(fit, "log_evidence", np.nan),
            "Total gamma": sum(fit.gamma.values()) if hasattr(fit, "gamma") else np.nan,
            "CPU s": fit.seconds,
        }
        for name, fit in fits.items()
    )


def main() -> None:
    cache = parser(__doc__).parse_args().cache
    tables = [cached(cache, f"adaptive-{i}", partial(measure, i)) for i in range(DATA_SETS)]
    publish("adaptive", pd.concat(tables).groupby("Fit", sort=False).median().reset_index(), 2)


if __name__ == "__main__":
    main()
