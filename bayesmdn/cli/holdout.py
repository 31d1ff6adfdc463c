"""Training and test rows from one table, with messages that count the table's own rows."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.cli.tables.data import Data
from bayesmdn.data.cells import as_text, name_rows, on_lines
from bayesmdn.model import MDN, Problem
from bayesmdn.model.training_rows import fit_encoder, read_targets


def already_checked() -> warnings.catch_warnings:
    """For work on part of a table, whose warnings would repeat with other row numbers."""
    return warnings.catch_warnings(action="ignore", category=DataWarning)


def hold_out(model: MDN, data: Data, train: Array, test: Array, seed: int) -> tuple[Problem, Data]:
    """The problem of the rows at `train`, and the rows at `test` that it can predict."""
    with on_lines(data.lines):
        encoder = fit_encoder(model, data.X, data.y, data.weights)
    train, test = (rows[~np.isin(rows, encoder.left_out)] for rows in (train, test))

    labels = [code.name for code in encoder.codes if code.kind == "category"]
    data = replace(data, X=data.X.astype(dict.fromkeys(labels, "category")))
    if data.weights is not None:
        counted = data.weights.to_numpy(float) > 0
        train, test = train[counted[train]], test[counted[test]]
    has_classes = model.kernels is not None and not model.kernels.numeric
    for column in [data.X[name] for name in labels] + ([data.y] if has_classes else []):
        with on_lines(data.lines):
            test = _known_rows(column, train, test)
    if not len(train) or not len(test):
        raise ValueError("The split leaves a side with no row of positive weight; try another.")

    with already_checked():
        problem = data.take(train).bind(model, seed)
        if not _allows(problem, data.take(test)):
            problem = _with_kind_of(data.bind(model, seed), model, data.take(train), seed)
    noted = replace(problem.settled.encoder, notes=encoder.notes)
    if noted.left_out:  # wild among the training rows, though not in the whole table
        wild = np.isin(np.arange(len(data.X)), train[list(noted.left_out)])
        rows = name_rows(wild, lines=data.lines)
        noted = noted.noting(f"The fit leaves out an outlying target in {rows}.")
    settled = replace(problem.settled, encoder=noted)
    return Problem(problem.model, settled, problem.rows), data.take(test)


def on_all_rows(checked: Problem, given: MDN, data: Data, seed: int) -> Problem:
    """The problem of all `data`, with the choices that `checked` made for the `given` model."""
    if _allows(checked, data):
        return _with_kind_of(checked, checked.model, data, seed)
    # A wild target lies beyond a guessed bound. It can be left out only while that is a guess.
    return data.bind(replace(checked.model, target=given.target), seed)


def _allows(problem: Problem, data: Data) -> bool:
    """Whether these targets keep to the problem's bounds, and to any lattice."""
    values, ends, _ = read_targets(problem.family, data.y, len(data.X))
    exact = values if ends is None else values[np.equal(*ends.T)]
    return not data.impossible(problem) and all(
        np.allclose(transform.nearest(column), column, rtol=0, atol=0.01 * transform.step)
        for transform, column in zip(problem.settled.transforms, exact.T)
    )


def _with_kind_of(other: Problem, model: MDN, data: Data, seed: int) -> Problem:
    """Bind the model with another problem's kind of target. What that guessed stays a guess."""
    problem = data.bind(replace(model, target=other.model.target), seed)
    pairs = zip(problem.settled.transforms, other.settled.transforms, strict=True)
    transforms = tuple(replace(own, guessed=theirs.guessed) for own, theirs in pairs)
    return Problem(problem.model, replace(problem.settled, transforms=transforms), problem.rows)


def _known_rows(column: pd.Series, train: Array, test: Array) -> Array:
    """The test rows but those whose label no training row has, which no fit could predict."""
    text, name = as_text(column), column.name
    unseen = np.zeros(len(text), dtype=bool)
    unseen[test] = (text.notna() & ~text.isin(text.iloc[train])).to_numpy()[test]
    if unseen.any() and unseen[test].all():
        raise ValueError(
            f"Every test row has a label of {name!r} that no training row has. Leave the column "
            "out with --ignore, or choose another --split."
        )
    if unseen.any():
        warnings.warn(
            f"No training row has the label of {name!r} in {name_rows(unseen, text)}, "
            "so the test leaves that out.",
            DataWarning,
            stacklevel=2,
        )
    return test[~unseen[test]]
