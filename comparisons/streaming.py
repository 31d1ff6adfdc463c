"""The peak memory of `bayesmdn predict` on files of two sizes, in each format.

Run `python -m comparisons.streaming`. It writes its table to docs/cli.md, and exits with 1 if the
larger file takes over 1.25 times the memory of the smaller.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.cli.tables.writing import write_table
from bayesmdn.descriptions import named_model
from comparisons import programs, tools

TARGET, GROWTH = 1.25, 4
# The input's format, the output's, and the smaller number of rows.
CASES = [
    ("csv", "csv", 250_000),
    ("csv", "csv.gz", 250_000),
    ("parquet", "parquet", 250_000),
    ("xlsx", "xlsx", 50_000),
]
# A child's peak starts from its parent's, so a small process stands between.
LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def inputs(n_rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 5)), columns=list("abcde"))


def peak(folder: Path, source: str, output: str, n_rows: int) -> int:
    """In MB."""
    if not (path := folder / f"rows-{n_rows}.{source}").exists():
        write_table([inputs(n_rows).assign(id=[f"row-{i}" for i in range(n_rows)])], path)
    options = "--keep", "id", "--modes", 0, "--quantiles", "", "-q", "-o", folder / f"out.{output}"
    command = sys.executable, "-m", "bayesmdn", "predict", folder / "fit", path, *options
    return int(programs.run(sys.executable, "-c", LAUNCHER, *command)[0]) // programs.MEGABYTE


def main() -> None:
    cache, X, rows = tools.parser(__doc__).parse_args().cache, inputs(200), []
    y = X.sum(axis=1) + np.random.default_rng(1).normal(size=len(X))
    with tempfile.TemporaryDirectory() as folder:
        bm.save(bm.fit_evidence(named_model("linear"), X, y), Path(folder, "fit"))
        for source, output, n in CASES:
            measure = partial(peak, Path(folder), source, output)
            small, large = (
                tools.cached(cache, f"{source}-{output}-{size}", partial(measure, size))
                for size in (n, GROWTH * n)
            )
            rows.append((f"`.{source}`", f"`.{output}`", f"{n:,}", small, large))
    columns = ["From", "To", "Rows", "MB", f"MB at {GROWTH} times the rows"]
    tools.write_section("cli.md", "streaming", tools.markdown(pd.DataFrame(rows, columns=columns)))
    sys.exit(int(any(large > TARGET * small for *_, small, large in rows)))


if __name__ == "__main__":
    main()
