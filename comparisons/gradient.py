"""The compiled gradient against NumPy's in double precision, and the time that compiling takes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from comparisons.data import load
from comparisons.tools import markdown, parser, write_section

TURNS, TURN_SECONDS = 15, 0.01

FIRST_CALLS = """
import time, numpy as np, bayesmdn as bm
problem = bm.MDN(bm.MLP(4), bm.Gaussian(3), target=bm.Real()).bind(*bm.datasets.s_curve(100))
began = time.process_time()
for dtype in np.float32, float:
    problem.likelihood.nll_and_grad(np.zeros(problem.n_weights), dtype=dtype)
print(time.process_time() - began)
"""


def cases(folder: Path) -> Iterator[tuple[str, str, bm.Problem]]:
    """The network is the default unless it is named."""
    three, circular = bm.Gaussian(3), bm.VonMises(3, period=360)
    for name, rows, label, network, kernels in [
        ("mcycle", 100, "Gaussian", None, three),
        ("yacht", 100, "Gaussian", None, three),
        ("wind-jfk", 100, "von Mises", None, circular),
        ("yacht", None, "Gaussian", None, three),
        ("lane2", None, "Gaussian", None, three),
        ("kin8nm", 1000, "Gaussian", None, three),
        ("kin8nm", None, "Gaussian", None, three),
        ("kin8nm", 1000, "Gaussian, `MLP((24, 24))`", bm.MLP((24, 24)), three),
        ("wind-jfk", None, "von Mises", None, circular),
        ("wind-jfk-2d", None, "full covariance", None, bm.Gaussian(3, covariance="full")),
        ("lane2", None, "`FixedGaussian(20)`", None, bm.FixedGaussian(20)),
    ]:
        X, y, _, _ = load(folder, name, 0)
        yield name, label, bm.MDN(network, kernels, target=bm.Real()).bind(X[:rows], y[:rows])


def seconds(work: Callable[[], object], calls: int) -> float:
    began = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - began) / calls


def measure(problem: bm.Problem) -> dict[str, str]:
    rows, w = problem.likelihood, 0.3 * np.random.default_rng(0).normal(size=problem.n_weights)
    works = [
        partial(rows.numpy_nll_and_grad, w),
        partial(rows.nll_and_grad, w, dtype=np.float32),
        partial(rows.nll_and_grad, w),
    ]
    expected, found, _ = (work()[1] for work in works)
    calls = [1 + int(TURN_SECONDS / seconds(work, 3)) for work in works]
    # In turns, so that all meet the same load.
    turns = [[seconds(*each) for each in zip(works, calls)] for _ in range(TURNS)]
    plain, single, double = np.median(turns, axis=0)
    return {
        "rows": str(rows.n_rows),
        "weights": str(problem.n_weights),
        "NumPy, µs": f"{1e6 * plain:.0f}",
        "single, µs": f"{1e6 * single:.0f}",
        "times faster": f"{plain / single:.1f}",
        "in double": f"{plain / double:.1f}",
        "single's error": f"{np.abs(found - expected).max() / np.abs(expected).max():.0e}",
    }


def first_calls() -> list[float]:
    """With an empty cache, and again with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        env, command = os.environ | {"NUMBA_CACHE_DIR": cache}, [sys.executable, "-c", FIRST_CALLS]
        return [float(subprocess.check_output(command, env=env)) for _ in range(2)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("folder", type=Path, help="the benchmark data")
    folder = arguments.parse_args().folder
    with threadpool_limits(1):
        table = [{"data": name, "kernels": label, **measure(p)} for name, label, p in cases(folder)]
    cold, warm = first_calls()
    note = (
        f"Compiling both precisions for Gaussian kernels takes {cold:.1f} s. "
        f"Later runs take {warm:.1f} s to import Numba and load them."
    )
    write_section("speed.md", "gradient", f"{markdown(pd.DataFrame(table))}\n\n{note}")


if __name__ == "__main__":
    main()
