"""The commands that apply a saved fit to a table: predict and score."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Option

import bayesmdn as bm
from bayesmdn._core.files import check_writable
from bayesmdn._core.progress import reporting
from bayesmdn.cli.holdout import already_checked
from bayesmdn.cli.options import DataFile, FitFile, FitInputs, FitTargets, Names, Quiet, Seed
from bayesmdn.cli.statistics import Statistics
from bayesmdn.cli.tables.data import data_for, inputs_for, naming, optional_column
from bayesmdn.cli.tables.files import Reading, find_columns
from bayesmdn.cli.tables.writing import write_csv
from bayesmdn.cli.terminal import show_table, tell
from bayesmdn.data.columns import make_unique
from bayesmdn.posterior.base import predictor

ROWS_PER_STEP = 500  # of the progress bar

Method = Literal["moderated", "laplace", "probit", "map"]
MethodOption = Annotated[
    Method | None, Option(help="An evidence fit's kind of output; by default moderated.")
]
CsvFile = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="A CSV file.")]


def predict(
    saved: FitFile,
    file: DataFile,
    *,
    output: CsvFile = None,
    keep: Annotated[Names, Option(metavar="COLS", help="Columns to copy, such as an ID.")] = None,
    statistics: Statistics,
    method: MethodOption = None,
    quiet: Quiet = False,
    inputs: FitInputs = None,
    reading: Reading,
) -> None:
    """Write CSV with a row for each row of a table: mean, modes, quantiles and more."""
    if output is not None:
        check_writable(output, inputs=[saved, file])
    fit, cells = bm.load(saved), reading.read(file)
    X = inputs_for(fit.problem, cells, inputs)
    with naming(file):
        names = find_columns(cells.raw, keep or ())
    kept, density = cells.table(names, labels=names), _density(fit, X, method, file)
    statistics.check(density)
    parts = []
    with reporting(not quiet and len(density) > ROWS_PER_STEP) as report:
        for start in range(0, len(density), ROWS_PER_STEP):
            parts.append(statistics.of(density[start : start + ROWS_PER_STEP]))
            report("Rows", start + len(parts[-1]), len(density))
    table = pd.concat(parts, ignore_index=True)
    with already_checked():
        table["outside"] = fit.outside(X)
    # Where names clash, the prediction's stay as they are.
    names = make_unique([*table.columns, *kept.columns])[table.shape[1] :]
    write_csv(pd.concat([kept.set_axis(names, axis=1), table], axis=1), output or sys.stdout)
    if output is not None:
        tell(f"Wrote {output}")


def score(
    saved: FitFile,
    file: DataFile,
    *,
    by: Annotated[str | None, Option(metavar="COL", help="Score each group apart.")] = None,
    output: CsvFile = None,
    method: MethodOption = None,
    seed: Seed = 0,
    target: FitTargets = None,
    inputs: FitInputs = None,
    reading: Reading,
) -> None:
    """Measure a saved fit's accuracy and calibration on a table that holds the target."""
    if output is not None:
        check_writable(output, inputs=[saved, file])
    fit, cells = bm.load(saved), reading.read(file)
    data = data_for(fit.problem, cells, inputs, target)
    with naming(file):
        groups = optional_column(cells, by)
    with already_checked():
        scores = bm.score(_density(fit, data.X, method, file), data.y, by=groups, seed=seed)
    show_table(scores)
    if output is not None:
        write_csv(scores.reset_index(names="group"), output)
        tell(f"Wrote {output}")


def _density(fit: bm.Fit, X: pd.DataFrame, method: Method | None, file: Path) -> bm.Density:
    predict = predictor(fit, method, "--method")
    with naming(file):
        return predict(X)
