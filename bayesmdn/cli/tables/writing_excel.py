"""Writing a workbook, in which every value is either what it was or its exact text."""

import datetime
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

# Excel's limits.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS, DIGITS = 1_048_576, 16_384, 32_767, 15

# Characters that XML cannot hold are written as _x0001_, so that pattern is itself escaped.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    if n_rows >= MAX_ROWS or n_columns > MAX_COLUMNS:
        raise ValueError(
            f"An Excel sheet has room for only {MAX_ROWS - 1:,} rows of {MAX_COLUMNS:,} columns "
            "under its header. Write .csv or .parquet."
        )


def write_workbook(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet, n_rows = book.create_sheet(), 0

    def cell(value: Any) -> Any:
        if _is_held(value):
            return value
        text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"An Excel cell has room for only {MAX_CHARACTERS:,} characters, and the text "
                f"{text[:20]!r}... has {len(text):,}. Write .csv or .parquet."
            )
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"  # which openpyxl would not choose for =1+1 or #N/A
        return made

    try:
        for piece in pieces:
            check_sheet_size(n_rows + len(piece), piece.shape[1])
            rows = piece.astype(object).where(piece.notna(), None).to_numpy().tolist()
            for row in rows if n_rows else [piece.columns, *rows]:
                sheet.append([cell(value) for value in row])
            n_rows += len(piece)
    finally:
        sheet.close()
    book.save(path)


def _is_held(value: Any) -> bool:
    """Whether Excel has a type, other than text, that holds it."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= DIGITS
    if isinstance(value, datetime.datetime) and (value.tzinfo or value.microsecond % 1000):
        return False
    return value is None or (isinstance(value, datetime.date) and value.year >= 1900)
