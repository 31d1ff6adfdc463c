"""The commands that apply a saved fit to a table: predict and score."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from typer import Option

import bayesmdn as bm
from bayesmdn._core.files import check_writable
from bayesmdn._core.progress import Report, reporting
from bayesmdn.cli.holdout import already_checked
from bayesmdn.cli.input_errors import InputErrors, errors_for
from bayesmdn.cli.options import DataFile, FitColumns, FitFile, FitInputs, Names, Quiet, Seed
from bayesmdn.cli.statistics import ROWS_PER_STEP, Statistics
from bayesmdn.cli.tables.data import data_for, inputs_for, naming, optional_column
from bayesmdn.cli.tables.files import Reading, find_columns
from bayesmdn.cli.tables.writing import check_table, write_table
from bayesmdn.cli.terminal import show_table, tell, tidy_when_terminated
from bayesmdn.data.columns import make_unique
from bayesmdn.posterior.base import predictor

Method = Literal["moderated", "laplace", "probit", "map"]
MethodOption = Annotated[
    Method | None, Option(help="An evidence fit's kind of output; by default moderated.")
]
TableFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx, .parquet or .csv.gz file."),
]


def predict(
    saved: FitFile,
    file: DataFile,
    *,
    output: TableFile = None,
    keep: Annotated[Names, Option(metavar="COLS", help="Columns to copy, such as an ID.")] = None,
    statistics: Statistics,
    errors: InputErrors = None,
    method: MethodOption = None,
    seed: Seed = 0,
    quiet: Quiet = False,
    inputs: FitInputs = None,
    reading: Reading,
) -> None:
    """Write a row for each row of a table: mean, modes, quantiles and more."""
    _check(output, saved, file)
    fit, rng = bm.load(saved), np.random.default_rng(seed)
    predict = predictor(fit, method, "--method")
    # A pipe can be read only once.
    n_rows = (
        sum(len(cells.raw) for cells in reading.chunks(file, fit.problem)) if file.is_file() else 0
    )
    if output is not None:
        check_table(output, n_rows)

    def pieces(report: Report) -> Iterator[pd.DataFrame]:
        done = 0
        for cells in reading.chunks(file, fit.problem):
            X = inputs_for(fit.problem, cells, inputs)
            with naming(file, cells.lines), already_checked():
                kept = cells.kept(find_columns(cells.raw, keep or ()))
                X_error = errors_for(fit.problem, cells, errors, inputs)
                density, outside = predict(X, X_error=X_error), fit.outside(X)
            for rows in statistics.steps(density):
                table = statistics.of(density[rows], rng).assign(outside=outside[rows])
                yield _beside(kept.iloc[rows], table)
                report("Rows", done := done + len(table), n_rows)

    shares_terminal = output is None and sys.stdout.isatty()
    shows_progress = n_rows > ROWS_PER_STEP and not (quiet or shares_terminal)
    with tidy_when_terminated(), reporting(shows_progress) as report:
        write_table(pieces(report), output)
    if output is not None:
        tell(f"Wrote {output}")


def score(
    saved: FitFile,
    file: DataFile,
    *,
    by: Annotated[str | None, Option(metavar="COL", help="Score each group apart.")] = None,
    output: TableFile = None,
    errors: InputErrors = None,
    method: MethodOption = None,
    seed: Seed = 0,
    columns: FitColumns,
    reading: Reading,
) -> None:
    """Measure a saved fit's accuracy and calibration on a table that holds the target."""
    _check(output, saved, file)
    fit = bm.load(saved)
    cells = reading.read(file, fit.problem)
    data = data_for(fit.problem, cells, columns)
    with naming(file, cells.lines):
        others = optional_column(cells, by), errors_for(fit.problem, cells, errors, columns.inputs)
    groups, X_error = (None if each is None else each.loc[data.X.index] for each in others)
    predict = predictor(fit, method, "--method")
    with naming(file, data.lines), already_checked():
        scores = bm.score(predict(data.X, X_error=X_error), data.y, by=groups, seed=seed)
    show_table(scores)
    if output is not None:
        write_table([scores.reset_index(names="group")], output)
        tell(f"Wrote {output}")


def _check(output: Path | None, *inputs: Path) -> None:
    if output is not None:
        check_writable(output, inputs=inputs)
        check_table(output)


def _beside(kept: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Where names clash, the prediction's stay as they are."""
    names = make_unique([*table.columns, *kept.columns])[table.shape[1] :]
    return pd.concat([kept.set_axis(names, axis=1).reset_index(drop=True), table], axis=1)
