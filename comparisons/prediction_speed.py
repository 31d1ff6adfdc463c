"""The time of `pdf_grid` against bare exponentials, and of `bayesmdn predict` against a release."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from comparisons.programs import ONE_THREAD
from comparisons.tools import DOCS, cached, markdown, parser, write_section

SETS = "lane2", "concrete", "photoz-sdss"
GRID_ROWS, TABLE_ROWS, REDUCED_ROWS = 4000, 50_000, 300
POINTS, BARE_KERNELS, REPEATS = (200, 1000), 15, 3


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def command(checkout: Path, *words: object) -> float:
    """The CPU seconds of a whole run of the command line in this checkout."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    settings = os.environ | ONE_THREAD | {"PYTHONPATH": str(checkout)}
    program = [sys.executable, "-m", "bayesmdn", *map(str, words)]
    subprocess.run(program, cwd=checkout, env=settings, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def time_command(checkout: Path, table: pd.DataFrame, work: Path) -> float:
    """Each version predicts with its own default fit, which is left in `work`."""
    saved, output = work / "fit.bmdn", work / "out.csv"
    saved.unlink(missing_ok=True)
    table.to_csv(work / "train.csv", index=False)
    command(checkout, "fit", work / "train.csv", "--target", table.columns[-1], "-o", saved)
    for rows in GRID_ROWS, TABLE_ROWS:  # the first run may compile
        table.sample(rows, replace=True, random_state=0).to_csv(work / "new.csv", index=False)
        taken = command(checkout, "predict", saved, work / "new.csv", "-o", output)
    return taken


def time_grid(fit: bm.EvidenceFit, X: pd.DataFrame, grid: np.ndarray) -> tuple[float, float]:
    """In turns, so that both meet the same load."""
    exponents = -20 * np.random.default_rng(0).random((len(X), len(grid), BARE_KERNELS))
    works = lambda: fit.predict(X).pdf_grid(grid), lambda: np.exp(exponents)
    ours, bare = np.median([list(map(seconds, works)) for _ in range(REPEATS)], axis=0)
    return ours, bare


def measure(table: pd.DataFrame, work: Path) -> dict[str, object]:
    taken = time_command(DOCS.parent, table, work)
    fit, y = bm.load(work / "fit.bmdn"), table.iloc[:, -1]
    X = table.sample(GRID_ROWS, replace=True, random_state=0).iloc[:, :-1]
    density = fit.predict(X)
    found: dict[str, object] = {"exact components": density.chunks.example.log_weights.shape[1]}
    for points in POINTS:
        ours, bare = time_grid(fit, X, np.linspace(y.min(), y.max(), points))
        found[f"{points} points, µs"] = f"{1e6 * ours / len(X):.0f} ({ours / bare:.1f} ×)"
    counts = np.count_nonzero(density[:REDUCED_ROWS].components().weights, axis=1)
    found["`components()`: median, most"] = f"{np.median(counts):.0f}, {counts.max()}"
    found["its µs"] = round(1e6 * seconds(density[:REDUCED_ROWS].components) / REDUCED_ROWS)
    return found | {"`predict`, s": taken}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of the benchmark sets")
    arguments.add_argument("--release", type=Path, required=True, help="a checkout to compare with")
    options, rows = arguments.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in SETS:
            table, work = pd.read_csv(options.data / f"{name}.csv"), Path(folder)
            of_release = partial(time_command, options.release.resolve(), table, work)
            before = cached(options.cache, f"release-{name}", of_release)
            row = {"data": name} | cached(options.cache, name, partial(measure, table, work))
            rows.append(row | {"release, s": before, "times faster": before / row["`predict`, s"]})
    write_section("speed.md", "predictions", markdown(pd.DataFrame(rows), digits=1))


if __name__ == "__main__":
    main()
