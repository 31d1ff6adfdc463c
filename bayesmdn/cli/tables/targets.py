"""A file's columns of targets: numbers, angles or class labels."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn.cli.tables.cells import Cells
from bayesmdn.data.labels import find_labels
from bayesmdn.data.numerals import DAYS
from bayesmdn.data.spelling import Spelling
from bayesmdn.kernels import KernelFamily
from bayesmdn.kernels.circular import CircularFamily

_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905


def target_column(
    cells: Cells,
    name: str,
    family: KernelFamily | None,
    trained: Spelling | None = None,
    classes: Any = None,
) -> pd.Series:
    """The column as `family` takes it, with nulls for gaps. `classes` are a classifier's own."""
    if family is not None and not family.numeric:
        return _class_labels(cells, name, trained, classes)
    if not isinstance(family, CircularFamily):
        return cells.column(name, "number", trained)
    written = cells.raw[name]
    if written.dtype.kind == "O":
        turns = written.astype(object).map(_compass_turn)
        if turns.notna().any():
            cells.source.notes.append(f"compass points in {name!r}, clockwise from north")
            angles = written.astype(object).mask(turns.notna(), turns * family.period)
            cells = replace(cells, raw=angles.to_frame(name))
    column = cells.column(name, "number", trained)
    return column * family.period if cells.source.settled[name].unit == DAYS else column


def _compass_turn(cell: Any) -> float:
    point = re.sub(r"ORTH|OUTH|AST|EST|[- ]", "", str(cell).upper())
    return _COMPASS.index(point) / len(_COMPASS) if point in _COMPASS else np.nan


def _class_labels(cells: Cells, name: str, trained: Spelling | None, classes: Any) -> pd.Series:
    if classes is None:
        return cells.groups(name)
    if classes.dtype.kind != "U":
        numbers = cells.column(name, "number", trained)
        is_flag = classes.dtype.kind == "b" and numbers.dropna().isin((0, 1)).all()
        return numbers.astype("boolean") if is_flag else numbers
    text = cells.column(name, "category", trained)
    positions = find_labels(text, classes.tolist())
    return text.mask(positions >= 0, classes.astype(object)[positions])
