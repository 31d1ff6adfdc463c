"""From files and column options to the inputs, targets and weights that a command needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from bayesmdn.cli.options import Columns, Names, Reading
from bayesmdn.data.arguments import Array
from bayesmdn.data.files import find_column, find_columns
from bayesmdn.model import Problem


@dataclass(frozen=True, eq=False)
class Data:
    """A whole table, and the columns taken from it."""

    table: pd.DataFrame
    X: pd.DataFrame
    y: Any = None  # a Series for one target, a DataFrame for several
    weights: pd.Series | None = None

    def take(self, rows: Array) -> Self:
        parts = self.table, self.X, self.y, self.weights
        return type(self)(*(None if part is None else part.iloc[rows] for part in parts))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {path}: {error}") from error


def read_training(path: Path, reading: Reading, columns: Columns, group: str | None = None) -> Data:
    """The column `group`, which only splits the rows, is no input unless --inputs names it."""
    if not columns.target:
        raise ValueError("--target is needed: the column to predict, such as --target speed.")
    table = reading.read(path, as_text=[*(columns.categorical or ()), *(columns.ignore or ())])
    with naming(path):
        targets = find_columns(table, columns.target)
        weight = None if columns.weight is None else find_column(table, columns.weight)
        ignored = find_columns(table, columns.ignore or ())
        taken = {*targets, weight, None if group is None else find_column(table, group)}
        inputs = find_columns(table, columns.inputs or ()) or [c for c in table if c not in taken]
        inputs = [name for name in inputs if name not in ignored]
        labels = find_columns(table, columns.categorical or ())
        if both := [name for name in targets if name in (*inputs, weight)]:
            raise ValueError(f"{both[0]!r} is the target, so it cannot be an input or the weight.")
        if not inputs:
            raise ValueError("No column is left as an input; at least one is needed.")
        if unused := [name for name in labels if name not in inputs]:
            raise ValueError(
                f"--categorical names {unused[0]!r}, which is not an input. "
                "For a target of class labels use --model classifier."
            )
    X = table[inputs].astype(dict.fromkeys(labels, "category"))
    return Data(table, X, _one_or_all(table[targets]), None if weight is None else table[weight])


def read_inputs(path: Path, reading: Reading, problem: Problem, inputs: Names) -> Data:
    """The inputs of a fit, under the fit's own names."""
    encoder = problem.settled.encoder
    names = inputs or list(encoder.columns)
    labels = [code.name for code in encoder.codes if code.kind == "category"]
    # A label such as 007 must stay text even if this file holds no label with a letter.
    if inputs and labels:
        with naming(path):
            renamed = _matched(reading.read(path, as_text=True), names, encoder.columns, "--inputs")
        labels = [theirs for theirs, ours in renamed.items() if ours in labels]
    table = reading.read(path, as_text=labels)
    with naming(path):
        if not (inputs or encoder.by_name or set(names) <= set(table.columns)):
            raise ValueError(
                f"The fit was made from an array, so its {len(names)} input(s) have no names. "
                "Name their columns, in order, with --inputs."
            )
        renamed = _matched(table, names, encoder.columns, "--inputs")
    return Data(table, table[list(renamed)].rename(columns=renamed))


def read_rows(
    path: Path,
    reading: Reading,
    problem: Problem,
    inputs: Names = None,
    targets: Names = None,
    weight: str | None = None,
) -> Data:
    """The inputs and the targets of a fit, under the fit's own names."""
    data, names = read_inputs(path, reading, problem, inputs), problem.settled.target_names
    with naming(path):
        renamed = _matched(data.table, targets or names, names, "--target")
        y = _one_or_all(data.table[list(renamed)].rename(columns=renamed))
        weights = None if weight is None else data.table[find_column(data.table, weight)]
    return Data(data.table, data.X, y, weights)


def _matched(
    table: pd.DataFrame, given: Sequence[str], own: Sequence[str], option: str
) -> dict[str, str]:
    """The fit's name for each of the table's columns that it uses."""
    try:
        found = find_columns(table, given)
    except ValueError as error:
        raise ValueError(f"{error} If the file names it otherwise, use {option}.") from error
    if len(found) != len(own):
        raise ValueError(
            f"{option} must name {len(own)} different column(s), for the fit's "
            f"{', '.join(own)}; it names {len(found)}."
        )
    return dict(zip(found, own))


def _one_or_all(targets: pd.DataFrame) -> Any:
    return targets.iloc[:, 0] if targets.shape[1] == 1 else targets
