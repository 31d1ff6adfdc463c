"""The Hessian and the whole fit of Hjorth's largest case, in units of a bare matrix product."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from bayesmdn.datasets import scatterometer
from comparisons.programs import TORCH_TIMINGS, run
from comparisons.tools import markdown, parser, write_section

REPEATS = 41


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--python", default=sys.executable, help="one that has PyTorch")
    python = arguments.parse_args().python
    X, y = scatterometer(3000, seed=0)
    model = bm.MDN(bm.RBF(25, skip=False), bm.FixedVonMises(36, period=360), "single")
    problem, rng = model.bind(X, y["direction"]), np.random.default_rng(0)
    left, right = rng.normal(size=(666, 3000)), rng.normal(size=(3000, 351))
    w = rng.normal(size=problem.n_weights)
    with threadpool_limits(1):
        # In turns, so that both meet the same load.
        turns = [
            (seconds(lambda: left @ right), seconds(lambda: problem.hessian(w)))
            for _ in range(REPEATS)
        ]
        bare, hessian = np.median(turns, axis=0)
        whole = seconds(lambda: bm.fit_evidence(problem, update="mackay", refine=0))
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder) / "arrays.npz", problem.likelihood
        arrays = {"features": rows.features, "densities": rows.targets[:36]}
        np.savez(path, w=w, hessian=problem.hessian(w), **arrays)
        autodiff = float(run(python, TORCH_TIMINGS, "hessian", path)[0])
    times = {
        "a bare (666 × 3000) by (3000 × 351) product": bare,
        "`problem.hessian(w)`": hessian,
        "the same Hessian by PyTorch's autograd": autodiff,
        '`fit_evidence(problem, update="mackay", refine=0)`': whole,
    }
    rows = [(name, f"{1e3 * taken:.0f}", f"{taken / bare:.2f}") for name, taken in times.items()]
    write_section(
        "speed.md", "hessian", markdown(pd.DataFrame(rows, columns=["work", "ms", "ratio"]))
    )


if __name__ == "__main__":
    main()
