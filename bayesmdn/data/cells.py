"""The cells of one column as labels or as plain numbers, and words for its rows."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.data.numerals import DAYS, TRUTH, numeral

_ROWS_SHOWN = 5
_LINES: ContextVar[Array | None] = ContextVar("lines", default=None)


@contextmanager
def on_lines(lines: Array | None) -> Iterator[None]:
    """For work on one table from a file: messages name its rows by these `lines`, (n,)."""
    token = _LINES.set(lines)
    try:
        yield
    finally:
        _LINES.reset(token)


def name_rows(mask: Array, values: Any = None, lines: Array | None = None) -> str:
    """Words for the rows where `mask` (n,) is true, with their `values` (n,) if given.

    Rows of a file are named by their `lines` (n,).
    """
    if lines is None and (known := _LINES.get()) is not None and len(known) == len(mask):
        lines = known
    rows = np.flatnonzero(mask)
    shown = rows[:_ROWS_SHOWN]
    words = [str(row) for row in (shown if lines is None else lines[shown])]
    if values is not None:
        cells = np.asarray(values, dtype=object)[shown]
        words = [f"{row} ({cell!r:.40})" for row, cell in zip(words, cells)]
    more = f" and {len(rows) - len(shown)} more" if len(rows) > len(shown) else ""
    listed = f"{'s' if len(rows) > 1 else ''} {', '.join(words)}{more}"
    return f"row{listed} (counting from 0)" if lines is None else f"line{listed}"


def quote(names: Any, limit: int = 20) -> str:
    """The first of these names, for a message."""
    return ", ".join(map(repr, names[:limit])) + (", ..." if len(names) > limit else "")


def as_text(column: Any) -> pd.Series:
    """Cells (n,) as stripped strings, None where missing or blank. 1.0 and 1 are both "1"."""
    cells = pd.Series(column)
    if pd.api.types.infer_dtype(cells) in ("string", "categorical"):
        positions, distinct = pd.factorize(cells)
    else:  # True equals 1, so mixed cells cannot be merged before they are spelt
        positions, distinct = np.where(cells.isna(), -1, np.arange(len(cells))), cells
    words = [_word(cell) or None for cell in distinct.astype(object)]
    return pd.Series(np.array([*words, None], dtype=object)[positions], dtype=object)


def as_numbers(column: Any, subject: str, *, finite: bool = True) -> Array:
    """Cells (n,) as float64, NaN where missing. `subject` names the column in errors."""
    kind = column.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported: split {subject} into two real columns.")
    if kind == "m":
        numbers = _to_floats(pd.Series(column) / pd.Timedelta(days=1))
    elif kind in "biuf":
        is_array = isinstance(column, np.ndarray)
        numbers = np.ascontiguousarray(column, dtype=np.float64) if is_array else _to_floats(column)
    else:
        numbers = _text_as_numbers(column, subject)
    if finite and (infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"There is an infinity in {subject}, in {name_rows(infinite)}. "
            "Correct or drop those rows."
        )
    return numbers


def _text_as_numbers(column: Any, subject: str) -> Array:
    cells, text = np.asarray(column, dtype=object), as_text(column)
    numbers = np.full(len(cells), np.nan)
    unread = (text.notna() & (text.fillna("").str.lower() != "nan")).to_numpy(copy=True)
    for row in np.flatnonzero(unread):
        found = numeral(cells[row])
        if found and found.unit in ("", DAYS, TRUTH) and "," not in text[row].partition("day")[0]:
            numbers[row], unread[row] = found.point, np.isnan(found.point)
    if unread.any():
        raise ValueError(
            f"Expected numbers in {subject}, but found text in {name_rows(unread, text)}. "
            "Write plain numbers: a decimal point, and no units or thousands separators."
        )
    return numbers


def _word(cell: Any) -> str:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", str(cell).strip())


def _to_floats(column: pd.Series) -> Array:
    return column.to_numpy(dtype=np.float64, na_value=np.nan)
