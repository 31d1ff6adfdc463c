"""From a file's cells and the column options to the inputs, targets and weights of a command."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.cli.censoring import censoring_columns, describe, read_ends
from bayesmdn.cli.options import Censoring, Columns, FitColumns, Names
from bayesmdn.cli.tables.cells import Cells
from bayesmdn.cli.tables.counters import is_row_counter
from bayesmdn.cli.tables.files import find_column, find_columns
from bayesmdn.cli.tables.targets import target_column
from bayesmdn.cli.terminal import tell
from bayesmdn.comparison.compared_rows import take_rows
from bayesmdn.data.cells import name_rows, on_lines, quote
from bayesmdn.data.inputs import CENSORING, InputEncoder
from bayesmdn.data.spelling import SPELLINGS
from bayesmdn.distributions.impossible import find_impossible
from bayesmdn.kernels import KernelFamily
from bayesmdn.kernels.categorical import Classes
from bayesmdn.model import MDN, Problem
from bayesmdn.model.training_rows import read_targets
from bayesmdn.targets import Censored


@dataclass(frozen=True, eq=False)
class Data:
    X: pd.DataFrame
    y: Any = None  # a Series or `Censored` for one target, a DataFrame for several
    weights: pd.Series | None = None
    lines: Array | None = None  # of the rows in their file

    def bind(self, model: MDN, seed: int) -> Problem:
        with on_lines(self.lines):
            return model.bind(self.X, self.y, sample_weight=self.weights, seed=seed)

    def impossible(self, problem: Problem) -> list[tuple[bool, str]]:
        """For each target with values that the problem rules out: whether by a guess, and where."""
        values, ends, names = read_targets(problem.family, self.y, len(self.X))
        counted = True if self.weights is None else self.weights.to_numpy() > 0
        found = []
        for transform, column, name in zip(problem.settled.transforms, values.T, names):
            low, high = (column, column) if ends is None else ends.T
            if (rows := find_impossible(low, high, [transform], [name])[0] & counted).any():
                where = name_rows(rows, column)
                message = f"Target {name!r} must be {transform.values}, and is not in {where}."
                found.append((transform.guessed, message))
        return found

    def take(self, rows: Array) -> Self:
        parts = self.X, self.y, self.weights, self.lines
        return type(self)(*(None if part is None else take_rows(part, rows) for part in parts))


class Targets(NamedTuple):
    table: pd.DataFrame  # with nulls for gaps
    ends: Array | None = None  # (rows, 2), if it is censored


@contextmanager
def naming(path: Path, lines: Array | None = None) -> Iterator[None]:
    """Say which file an error is about, and name the rows of a table by its `lines`."""
    try:
        with on_lines(lines):
            yield
    except ValueError as error:
        raise ValueError(f"In {path}: {error}") from error


def training_data(
    cells: Cells, columns: Columns, group: str | None = None, model: MDN | None = None
) -> Data:
    """The rows that have a target, indexed by their positions in `cells`.

    The column `group`, which only splits the rows, is no input unless --inputs names it.
    """
    if not columns.target:
        raise ValueError("--target is needed: the column to predict, such as --target speed.")
    raw = cells.raw
    with _reading(cells):
        targets = find_columns(raw, columns.target)
        weight, group = (name and find_column(raw, name) for name in (columns.weight, group))
        ignored = find_columns(raw, columns.ignore or ())
        flags = censoring_columns(cells, columns.censoring)
        others = [name for name in raw if name not in (*targets, *flags, weight, group)]
        inputs = [c for c in find_columns(raw, columns.inputs or ()) or others if c not in ignored]
        labels = find_columns(raw, columns.categorical or ())
        if both := [name for name in targets if name in (*inputs, weight)]:
            raise ValueError(f"{both[0]!r} is the target, so it cannot be an input or the weight.")
        if both := [name for name in flags if name in (*inputs, *targets)]:
            raise ValueError(f"{both[0]!r} gives the censoring, so it is no input or target.")
        if unused := [name for name in labels if name not in inputs]:
            raise ValueError(
                f"--categorical names {unused[0]!r}, which is not an input. "
                "For a target of class labels use --model classifier."
            )
        family = model.kernels if model else None
        y = _targets(cells, dict(zip(targets, targets)), family, columns.censoring)
        if not columns.inputs:
            inputs = _without_counters(cells, inputs, labels)
        data = _with_targets(cells, cells.table(inputs, labels=labels), y, weight)
        empty = [] if columns.inputs else [c for c in inputs if data.X[c].isna().all()]
        if empty:
            cells.source.notes.append(f"no values in {quote(empty)}, left out")
        if len(empty) == len(inputs):
            raise ValueError("No column is left as an input; at least one is needed.")
        X = data.X.drop(columns=empty)
        X = X.astype(dict.fromkeys([name for name in X if X[name].dtype == object], "category"))
        used = *X, *targets, weight
        X.attrs[CENSORING] = columns.censoring.given()
        X.attrs[SPELLINGS] = {k: v for k, v in cells.source.settled.items() if k in used}
        return replace(data, X=X)


def _without_counters(cells: Cells, inputs: list[str], labels: list[str]) -> list[str]:
    """Without the columns that only count or name the rows, and notes in the margin."""
    reasons = {}
    for name in [name for name in inputs if name not in labels]:
        if is_row_counter(name, cells.raw[name]):
            reasons[name] = "only counts the rows"
        elif name in cells.source.aside and _is_margin(cells, name):
            reasons[name] = "holds only notes beside the table, or the names of rows"
    if len(reasons) == len(inputs):
        return inputs
    for name, reason in reasons.items():
        message = f"{name!r} {reason}, so it is left out. To use it, list it in --inputs."
        warnings.warn(message, DataWarning, stacklevel=3)
    return [name for name in inputs if name not in reasons]


def _is_margin(cells: Cells, name: str) -> bool:
    written = cells.raw[name]
    is_sparse = (written == "").mean() > 0.5
    is_unnamed = name.startswith("column ")
    return is_sparse or (is_unnamed and written.is_unique and cells.kind(name) == "category")


def inputs_for(problem: Problem, cells: Cells, inputs: Names) -> pd.DataFrame:
    """The inputs of a fit, under the fit's own names. Warns once of each sort of strange cell."""
    with _reading(cells):
        return _inputs(problem.settled.encoder, cells, inputs)


def _inputs(encoder: InputEncoder, cells: Cells, inputs: Names) -> pd.DataFrame:
    if not (inputs or encoder.by_name or set(encoder.columns) <= set(cells.raw)):
        raise ValueError(
            f"The fit was made from an array, so its {len(encoder.codes)} input(s) have no "
            "names. Name their columns, in order, with --inputs."
        )
    X = {}
    for name, code in zip(_matched(cells, inputs, encoder.columns, "--inputs"), encoder.codes):
        column = cells.column(name, code.kind, code.spelling)
        unit, trained = cells.source.settled[name].unit, code.spelling.unit
        if unit == "%" != trained and abs(code.means[0]) + code.scale < 1.5:
            cells.source.notes.append(f"percentages in {name!r} as fractions, as in training")
            column = column / 100
        elif unit and trained and unit.removesuffix("s") != trained.removesuffix("s"):
            raise ValueError(f"Column {name!r} is in {unit}, but in training it was in {trained}.")
        for cause, message in code.cautions(column, code.read(column), cells.lines).items():
            if (said := f"{name} {cause}") not in cells.source.said:
                cells.source.said.add(said)
                warnings.warn(message, DataWarning, stacklevel=3)
        X[code.name] = column
    return pd.DataFrame(X)


def data_for(
    problem: Problem,
    cells: Cells,
    columns: FitColumns | None = None,
    weight: str | None = None,
) -> Data:
    """The rows that have a target, under a fit's own names, checked before any long work."""
    columns = columns or FitColumns()
    encoder, names = problem.settled.encoder, problem.settled.target_names
    classes = problem.kernels.classes if isinstance(problem.kernels, Classes) else None
    with _reading(cells):
        X = _inputs(encoder, cells, columns.inputs)
        found = dict(zip(names, _matched(cells, columns.target, names, "--target")))
        censoring = _censoring_for(encoder, cells, columns)
        y = _targets(cells, found, problem.family, censoring, encoder, classes)
        data = _with_targets(cells, X, y, weight and find_column(cells.raw, weight), encoder)
        with on_lines(data.lines):
            _check_targets(problem, data)
        return data


def _check_targets(problem: Problem, data: Data) -> None:
    """Refuse what the user ruled out, and warn of what only the fit's guess does."""
    if not problem.family.real:
        problem.kernels.encode(problem.read_targets(data.y, len(data.X))[0])
    for guessed, message in data.impossible(problem):
        if not guessed:
            raise ValueError(f"{message} Correct or drop those rows.")
        warnings.warn(
            f"{message} The fit read that from its own rows, so the NLL is infinite. If the values "
            "are right, fit again with --bounds or --unbounded.",
            DataWarning,
            stacklevel=3,
        )


def _censoring_for(encoder: InputEncoder, cells: Cells, columns: FitColumns) -> Censoring:
    """What the options say, or else what they said of the fit's own file."""
    if columns.censoring.given() or columns.uncensored:
        return columns.censoring
    remembered = Censoring(**encoder.censoring)
    try:
        censoring_columns(cells, remembered)
    except ValueError as error:
        raise ValueError(
            f"The fit's target is censored. {error} Name this file's column with "
            f"{remembered.options()[0]}, or give --uncensored if every target is exact."
        ) from error
    return remembered


def _targets(
    cells: Cells,
    names: dict[str, str],
    family: KernelFamily | None,
    censoring: Censoring,
    encoder: InputEncoder | None = None,
    classes: Any = None,
) -> Targets:
    """`names` gives the file's column for each target."""
    trained = encoder.other_spellings if encoder else {}
    if len(names) == 1 and (family is None or family.real):
        ((own, name),) = names.items()
        if (ends := read_ends(cells, name, censoring, trained.get(own), not encoder)) is not None:
            return Targets(pd.DataFrame({own: ends[:, 0]}), ends)
    elif options := censoring.options():
        raise ValueError(f"{options[0]} needs one real target: not several, an angle or classes.")
    y = {
        own: target_column(cells, name, family, trained.get(own), classes)
        for own, name in names.items()
    }
    return Targets(pd.DataFrame(y))


def optional_column(cells: Cells, name: str | None) -> pd.Series | None:
    return None if name is None else cells.groups(find_column(cells.raw, name))


def _with_targets(
    cells: Cells,
    X: pd.DataFrame,
    targets: Targets,
    weight: str | None,
    encoder: InputEncoder | None = None,
) -> Data:
    y, ends = targets
    trained = encoder.other_spellings.get(weight) if encoder and weight else None
    weights = cells.column(weight, "number", trained) if weight else None
    gaps = y.isna().any(axis=1).to_numpy()
    if gaps.all():
        raise ValueError(f"No row has a value of {' and of '.join(map(repr, y))}.")
    data = Data(X, y.iloc[:, 0] if y.shape[1] == 1 else y, weights, cells.lines)
    if gaps.any():
        message = f"{gaps.sum():,} of {len(gaps):,} rows have no target, and are left out"
        warnings.warn(f"{message}: {name_rows(gaps)}.", DataWarning, stacklevel=3)
        data = data.take(np.flatnonzero(~gaps))
    if ends is None:
        return data
    with on_lines(data.lines):
        censored = Censored(pd.Series(ends[~gaps, 0], name=y.columns[0]), ends[~gaps, 1])
    tell(f"In {cells.path}, {describe(censored)}.")
    return replace(data, y=censored)


@contextmanager
def _reading(cells: Cells) -> Iterator[None]:
    """What was assumed is said even after an error, which it may explain."""
    try:
        with naming(cells.path, cells.lines):
            yield
    finally:
        cells.tell_assumptions()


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
