"""From a file's cells and the column options to the inputs, targets and weights of a command."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.cli.options import Columns, Names
from bayesmdn.cli.tables.counters import is_row_counter
from bayesmdn.cli.tables.files import Cells, find_column, find_columns
from bayesmdn.kernels.categorical import Classes
from bayesmdn.model import MDN, Problem


@dataclass(frozen=True, eq=False)
class Data:
    X: pd.DataFrame
    y: Any = None  # a Series for one target, a DataFrame for several
    weights: pd.Series | None = None

    def bind(self, model: MDN, seed: int) -> Problem:
        return model.bind(self.X, self.y, sample_weight=self.weights, seed=seed)

    def take(self, rows: Array) -> Self:
        parts = self.X, self.y, self.weights
        return type(self)(*(None if part is None else part.iloc[rows] for part in parts))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {path}: {error}") from error


def training_data(cells: Cells, columns: Columns, group: str | None = None) -> Data:
    """The column `group`, which only splits the rows, is no input unless --inputs names it."""
    if not columns.target:
        raise ValueError("--target is needed: the column to predict, such as --target speed.")
    raw = cells.raw
    with naming(cells.path):
        targets = find_columns(raw, columns.target)
        weight, group = (name and find_column(raw, name) for name in (columns.weight, group))
        ignored = find_columns(raw, columns.ignore or ())
        others = [name for name in raw if name not in (*targets, weight, group)]
        inputs = [c for c in find_columns(raw, columns.inputs or ()) or others if c not in ignored]
        labels = find_columns(raw, columns.categorical or ())
        if not columns.inputs:
            inputs = _without_counters(raw, inputs, labels)
        if both := [name for name in targets if name in (*inputs, weight)]:
            raise ValueError(f"{both[0]!r} is the target, so it cannot be an input or the weight.")
        if not inputs:
            raise ValueError("No column is left as an input; at least one is needed.")
        if unused := [name for name in labels if name not in inputs]:
            raise ValueError(
                f"--categorical names {unused[0]!r}, which is not an input. "
                "For a target of class labels use --model classifier."
            )
        X = cells.table(inputs, labels=labels).astype(dict.fromkeys(labels, "category"))
        return Data(X, _one_or_all(cells.table(targets)), optional_column(cells, weight))


def _without_counters(raw: pd.DataFrame, inputs: list[str], labels: list[str]) -> list[str]:
    counters = [name for name in inputs if name not in labels and is_row_counter(name, raw[name])]
    if counters == inputs:
        return inputs
    for name in counters:
        advice = "To use it, list it in --inputs."
        message = f"{name!r} only counts the rows, so it is left out. {advice}"
        warnings.warn(message, DataWarning, stacklevel=3)
    return [name for name in inputs if name not in counters]


def inputs_for(problem: Problem, cells: Cells, inputs: Names) -> pd.DataFrame:
    """The inputs of a fit, under the fit's own names."""
    encoder = problem.settled.encoder
    with naming(cells.path):
        if not (inputs or encoder.by_name or set(encoder.columns) <= set(cells.raw)):
            raise ValueError(
                f"The fit was made from an array, so its {len(encoder.codes)} input(s) have no "
                "names. Name their columns, in order, with --inputs."
            )
        found = _matched(cells, inputs, encoder.columns, "--inputs")
        # The label 007 must stay text even in a file where no label has a letter.
        labels = [name for name, code in zip(found, encoder.codes) if code.kind == "category"]
        return cells.table(found, labels=labels).set_axis(encoder.columns, axis=1)


def data_for(
    problem: Problem,
    cells: Cells,
    inputs: Names = None,
    targets: Names = None,
    weight: str | None = None,
) -> Data:
    """The inputs and targets of a fit, under its own names, checked before any long work."""
    X, names = inputs_for(problem, cells, inputs), problem.settled.target_names
    has_words = isinstance(problem.kernels, Classes) and problem.kernels.classes.dtype.kind == "U"
    with naming(cells.path):
        found = _matched(cells, targets, names, "--target")
        labels = found if has_words else ()
        y = _one_or_all(cells.table(found, labels=labels).set_axis(names, axis=1))
        problem.encode(X)
        problem.kernels.encode(problem.read_targets(y, len(X))[0])
        return Data(X, y, optional_column(cells, weight))


def optional_column(cells: Cells, name: str | None) -> pd.Series | None:
    return None if name is None else cells.table([find_column(cells.raw, name)]).iloc[:, 0]


def _matched(cells: Cells, given: Names, own: Sequence[str], option: str) -> list[str]:
    """The file's column for each of the fit's `own`."""
    try:
        found = find_columns(cells.raw, given or own)
    except ValueError as error:
        raise ValueError(f"{error} If the file names it otherwise, use {option}.") from error
    if len(found) != len(own):
        raise ValueError(
            f"{option} must name {len(own)} different column(s), for the fit's "
            f"{', '.join(own)}; it names {len(found)}."
        )
    return found


def _one_or_all(targets: pd.DataFrame) -> Any:
    return targets.iloc[:, 0] if targets.shape[1] == 1 else targets
