"""Time the command line's reader against `pandas.read_csv`, on a million rows of ten numbers.

Run `python -m comparisons.reading`. It writes its table to docs/files.md, and exits with 1 if the
reader takes more than twice as long on any file.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from bayesmdn.cli.options import Columns
from bayesmdn.cli.tables.data import training_data
from bayesmdn.cli.tables.files import Reading
from comparisons import tools

TARGET = 2.0


def read(path: Path) -> pd.DataFrame:
    """All that `fit` does to a file before it has a model."""
    data = training_data(Reading().read(path), Columns(["y"]))
    return data.X.assign(y=data.y)


def cpu_seconds(call: Callable[[], pd.DataFrame], expected: pd.DataFrame) -> float:
    start = time.process_time()
    table = call()
    seconds = time.process_time() - start
    np.testing.assert_allclose(table, expected, rtol=1e-9)
    return seconds


def as_csv(table: pd.DataFrame) -> bytes:
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    repeats = parser.parse_args().repeats
    values = np.random.default_rng(0).normal(size=(1_000_000, 10))
    full = pd.DataFrame(values, columns=[*(f"x{j}" for j in range(9)), "y"])
    short = full.round(4)
    european = b"A title\n" + as_csv(short).translate(bytes.maketrans(b",.", b";,"))
    files: dict[str, tuple[bytes, pd.DataFrame, dict[str, Any]]] = {
        "Four decimals": (as_csv(short), short, {}),
        "Full precision": (as_csv(full), full, {}),
        "A title, `;` and decimal commas": (
            european,
            short,
            {"skiprows": 1, "sep": ";", "decimal": ","},
        ),
        "Spaces": (as_csv(short).replace(b",", b"  "), short, {"sep": r"\s+"}),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (content, expected, options) in files.items():
            path.write_bytes(content)
            calls = partial(read, path), partial(pd.read_csv, path, **options)
            runs = [[cpu_seconds(call, expected) for call in calls] for _ in range(repeats)]
            ours, theirs = np.min(runs, axis=0)
            rows.append((name, ours, theirs, ours / theirs))
    table = pd.DataFrame(rows, columns=["File", "bayesmdn", "`pandas.read_csv`", "Ratio"])
    tools.write_section("files.md", "reading-time", tools.markdown(table, digits=2))
    sys.exit(int(table["Ratio"].max() > TARGET))


if __name__ == "__main__":
    main()
