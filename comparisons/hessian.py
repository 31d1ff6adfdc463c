"""The Hessian and the whole fit of Hjorth's largest case, in units of a bare matrix product."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from bayesmdn.datasets import scatterometer
from comparisons.tools import markdown, parser, write_section

REPEATS = 15


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    parser(__doc__).parse_args()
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
    times = {
        "a bare (666 × 3000) by (3000 × 351) product": bare,
        "`problem.hessian(w)`": hessian,
        '`fit_evidence(problem, update="mackay", refine=0)`': whole,
    }
    rows = [(name, f"{1e3 * taken:.0f}", f"{taken / bare:.2f}") for name, taken in times.items()]
    write_section(
        "speed.md", "hessian", markdown(pd.DataFrame(rows, columns=["work", "ms", "ratio"]))
    )


if __name__ == "__main__":
    main()
