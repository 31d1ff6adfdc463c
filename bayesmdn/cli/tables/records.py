"""From a file's rows of text to a header and typed columns."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesmdn.data.cells import kind_of
from bayesmdn.data.columns import make_unique

_MISSING = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_PLAIN_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_COMMA_NUMBER = r"[-+−]?[\d.]*\d,\d+(?:[eE][-+]?\d+)?|[-+−]?\d{1,3}(?:,\d{3})+(?:\.\d*)?"


class Record(NamedTuple):
    """A row that is not empty."""

    line: int  # from 1, as an editor or a spreadsheet counts
    cells: list[str]


def split_header(records: list[Record]) -> tuple[pd.DataFrame, list[int]]:
    """The rows as a table of strings under the header's names, and the line of each."""
    if len(records) < 2:
        raise ValueError("it needs a header and at least one row of data.")
    header, *rows = records
    _check_header(header, rows)
    _check_widths(header, rows)
    _check_no_summary(rows)
    columns = {}
    names = [" ".join(name.split()) for name in header.cells]
    for j, name in enumerate(make_unique([n or f"column {j + 1}" for j, n in enumerate(names)])):
        cells = [row.cells[j] if j < len(row.cells) else "" for row in rows]
        if names[j] or any(cells):
            columns[name] = cells
    if repeated := sorted({name for name in names if name and names.count(name) > 1}):
        raise ValueError(f"the header on line {header.line} repeats {repeated}. Rename one.")
    return pd.DataFrame(columns, dtype=object), [row.line for row in rows]


def parse_column(cells: pd.Series, lines: list[int], decimal: str | None) -> pd.Series:
    """Strings (n,) as numbers or Booleans if all of them are, otherwise as text."""
    lowered = cells.str.lower()
    missing = lowered.isin(_MISSING)
    if not missing.all() and (lowered.isin(("true", "false")) | missing).all():
        flags = lowered == "true"
        return flags.astype("boolean").mask(missing) if missing.any() else flags
    plain = cells.str.replace("−", "-")
    if decimal is None and (plain.str.fullmatch(_PLAIN_NUMBER) | missing).all():
        return _to_numbers(plain, missing)
    kind = kind_of(cells[~missing])
    if kind == "category":
        return cells.mask(cells == "")  # among labels, NA and None are labels
    if kind == "date":
        return _year_first(cells.mask(missing))
    plain = _undo_locale(plain, lines, decimal)
    if (plain.str.fullmatch(_PLAIN_NUMBER) | missing).all():
        return _to_numbers(plain, missing)
    return plain.mask(missing)


def _year_first(cells: pd.Series) -> pd.Series:
    """Rewrite dates such as 25/03/2024 if the column itself settles which number is the day."""
    pattern = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"
    first, second, _ = (cells.str.extract(pattern).astype(float).max() > 12).tolist()
    if first == second:
        return cells
    return cells.str.replace(pattern, r"\3-\2-\1" if first else r"\3-\1-\2", regex=True)


def _to_numbers(plain: pd.Series, missing: pd.Series) -> pd.Series:
    if plain.str.fullmatch(r"[-+]?\d{1,18}").all():
        return plain.astype(np.int64)
    return plain.mask(missing, "nan").astype(np.float64)


def _undo_locale(cells: pd.Series, lines: list[int], decimal: str | None) -> pd.Series:
    """Numbers with a decimal point and no thousands separators. Other cells are left alone."""

    def refuse(wrong: pd.Series, reason: str) -> None:
        if wrong.any():
            row = wrong.to_numpy().argmax()
            raise ValueError(
                f"column {cells.name!r} has {cells[row]!r} on line {lines[row]}, {reason}"
            )

    if decimal is None:
        refuse(
            cells.str.fullmatch(_COMMA_NUMBER),
            "with a comma. Pass --decimal ',' if that is the decimal mark, or --decimal '.' if "
            "it separates thousands.",
        )
        return cells
    separator = rf"[{',' if decimal == '.' else '.'}'’ \u00a0\u202f]"
    grouped = cells.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{separator}\d{{3}})+(?:[{decimal}]\d*)?")
    plain = cells.mask(grouped, cells.str.replace(separator, "", regex=True))
    if decimal == ".":
        advice = "Pass --decimal ',' if that is the decimal mark."
        refuse(plain.str.fullmatch(_COMMA_NUMBER), f"with a comma, but --decimal is '.'. {advice}")
        return plain
    refuse(
        plain.str.fullmatch(_PLAIN_NUMBER) & plain.str.contains(".", regex=False),
        "with a decimal point, although --decimal is ','. Use one mark throughout.",
    )
    pointed = plain.str.replace(",", ".")
    return plain.mask(pointed.str.fullmatch(_PLAIN_NUMBER), pointed)


def _is_number(cell: str) -> bool:
    return re.fullmatch(_PLAIN_NUMBER, cell.replace(",", ".")) is not None


def _filled(record: Record) -> int:
    return sum(map(bool, record.cells))


def _check_header(header: Record, rows: list[Record]) -> None:
    """Refuse a first row that is a title, or data, and say where the header seems to be."""
    first_rows = rows[:30]
    widest = max(map(_filled, first_rows))

    def is_full(record: Record) -> bool:
        """One cell may be empty: the name of a column of row labels."""
        return _filled(record) >= widest - (record.cells[0] == "")

    for row in () if is_full(header) else first_rows:
        if is_full(row) and not any(map(_is_number, row.cells)):
            raise ValueError(
                f"line {header.line} looks like a title, and line {row.line} like the header. "
                f"If so, pass --skip-rows {row.line - 1}."
            )
    names = [cell for cell in header.cells if cell]
    if all(map(_is_number, names)) and names != [str(j) for j in range(len(names))]:
        raise ValueError(
            f"line {header.line} holds numbers, not column names. Add a header row, or "
            "check --skip-rows."
        )


def _check_widths(header: Record, rows: list[Record]) -> None:
    width = len(header.cells)
    named = max(j for j, name in enumerate(header.cells) if name) + 1
    for row in rows:
        if len(row.cells) < named or any(row.cells[width:]):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cell(s), but the header on line "
                f"{header.line} has {width}. Correct or remove that line, or check --delimiter; "
                "--skip-rows passes over a title, and decimal commas need --delimiter ';' "
                "--decimal ','."
            )


def _check_no_summary(rows: list[Record]) -> None:
    *others, last = rows
    label = next(cell for cell in last.cells if cell)
    if others and _SUMMARY.fullmatch(label) and not any(label in row.cells for row in others):
        raise ValueError(f"line {last.line} ({label!r}) sums up the rows above. Remove it.")
