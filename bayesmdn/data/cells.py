"""What the cells of one column hold: numbers, dates or labels."""

import unicodedata
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array

CellKind = Literal["number", "date", "category"]

_ROWS_SHOWN = 5
_TRUTH_VALUES = {"true": "1", "false": "0"}
# Digits with a decimal comma, grouping, a currency, a percent sign or a unit.
_FORMATTED_NUMBER = (
    r"[-+−(]?[$€£¥]?\s?[-+−]?\d[\d.,'’\s\u00a0\u202f]*(?:[eE][-+]?\d+)?(?:\s?[%$€£¥)-]|\s\D{1,5})?"
)
_YEAR_FIRST_DATE = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?:[T ].*)?"
_MONTH_NAME = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SPELT_DATE = rf"(?:\d\d?[-/. ]{_MONTH_NAME}[-/. ]|{_MONTH_NAME} \d\d?,? )\d{{4}}(?:[T ].*)?"
_OTHER_DATE = (
    rf"(?:\d{{1,2}}[-/. ](?:\d{{1,2}}|{_MONTH_NAME})[-/. ]|{_MONTH_NAME} \d{{1,2}},? )"
    r"\d{2,4}(?:[T ].*)?"
)


def name_rows(mask: Array, values: Any = None) -> str:
    """Words for the rows where `mask` (n,) is true, with their `values` (n,) if given."""
    rows = np.flatnonzero(mask)
    shown = rows[:_ROWS_SHOWN]
    if values is None:
        words = [str(row) for row in shown]
    else:
        cells = np.asarray(values, dtype=object)[shown]
        words = [f"{row} ({cell!r:.40})" for row, cell in zip(shown, cells)]
    more = f" and {len(rows) - len(shown)} more" if len(rows) > len(shown) else ""
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(words)}{more} (counting from 0)"


def quote(names: Any, limit: int = 20) -> str:
    """The first of these names, for a message."""
    return ", ".join(map(repr, names[:limit])) + (", ..." if len(names) > limit else "")


def kind_of(column: Any) -> CellKind:
    """How to read a column (n,). Text that is mostly numbers or dates is never a category."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "biufcm":
        return "number"
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return "date"
    counts = as_text(column).value_counts()
    if counts.empty:
        return "number"
    words = pd.Series(counts.index, dtype=object)

    def mostly(matches: pd.Series) -> bool:
        return np.average(matches.to_numpy(dtype=bool), weights=counts.to_numpy()) > 0.5

    if mostly(words.str.fullmatch(f"{_YEAR_FIRST_DATE}|{_OTHER_DATE}")):
        return "date"
    numeric = _parse_numbers(words).notna() | words.str.fullmatch(_FORMATTED_NUMBER)
    return "number" if mostly(numeric) else "category"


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
        numbers = _text_as_numbers(as_text(column), subject)
    if finite and (infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"There is an infinity in {subject}, in {name_rows(infinite)}. "
            "Correct or drop those rows."
        )
    return numbers


def as_days(column: Any, subject: str) -> Array:
    """Dates (n,) as days since 1970 in UTC, NaN where missing."""
    cells = pd.Series(column)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "M":
        dates = pd.to_datetime(cells, utc=True)
    else:
        text = as_text(cells)
        clear = text.where(text.fillna("").str.fullmatch(f"{_YEAR_FIRST_DATE}|{_SPELT_DATE}"))
        dates = pd.to_datetime(clear, format="mixed", utc=True, errors="coerce")
        if (unread := (dates.isna() & text.notna()).to_numpy()).any():
            raise ValueError(
                f"Cannot read the dates of {subject} in {name_rows(unread, text)}. Day and month "
                "are never guessed: write dates as 2024-01-31, or convert the column with "
                "pandas.to_datetime(column, format=...)."
            )
    return _to_floats((dates - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1))


def _text_as_numbers(text: pd.Series, subject: str) -> Array:
    numbers = _parse_numbers(text)
    unread = (numbers.isna() & text.notna() & (text.fillna("").str.lower() != "nan")).to_numpy()
    if not unread.any():
        return _to_floats(numbers)
    if text[unread].str.fullmatch(_FORMATTED_NUMBER).all():
        remedy = "Write plain numbers: a decimal point, and no units or thousands separators."
    else:
        remedy = (
            "Correct those cells, or empty them if the value is missing. "
            "An input that holds labels needs the pandas dtype 'category'."
        )
    raise ValueError(
        f"Expected numbers in {subject}, but found text in {name_rows(unread, text)}. {remedy}"
    )


def _parse_numbers(text: pd.Series) -> pd.Series:
    def parse(word: Any) -> float:
        if not isinstance(word, str) or "_" in word:  # Python would read 1_2 as 12
            return np.nan
        try:
            return float(_TRUTH_VALUES.get(word.lower(), word.replace("−", "-")))
        except ValueError:
            return np.nan

    # pandas.to_numeric can be wrong in the last digit; float() is exact.
    return pd.Series([parse(word) for word in text], index=text.index, dtype=np.float64)


def _word(cell: Any) -> str:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", str(cell).strip())


def _to_floats(column: pd.Series) -> Array:
    return column.to_numpy(dtype=np.float64, na_value=np.nan)
