"""Tables from files as people save them: CSV, TSV, Excel and Parquet."""

import csv
import difflib
import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd

from bayesmdn._core.arguments import check_choice
from bayesmdn.cli.options import panel
from bayesmdn.cli.tables.delimited import text_records
from bayesmdn.cli.tables.records import Record, parse_column, split_header
from bayesmdn.data.cells import as_text, quote
from bayesmdn.data.columns import make_unique


@dataclass(frozen=True, eq=False)
class Cells:
    """A file's table before its columns have types, so that an unused column stops nothing."""

    path: Path
    raw: pd.DataFrame
    lines: list[int] | None = None  # of each row; None if the file brings its own types
    decimal: str | None = None

    def table(self, names: Iterable[str], *, labels: Collection[str] = ()) -> pd.DataFrame:
        """These columns. Unless in `labels`, one is numeric if its cells are numbers or gaps."""
        columns = {name: self._column(self.raw[name], name in labels) for name in names}
        return pd.DataFrame(columns, index=self.raw.index)

    def _column(self, cells: pd.Series, is_text: bool) -> pd.Series:
        if self.lines is None:
            return as_text(cells) if is_text else cells
        return cells.mask(cells == "") if is_text else parse_column(cells, self.lines, self.decimal)


_option = panel("Reading files")


@dataclass(frozen=True)
class Reading:
    """The options for reading a file. What is ambiguous is an error that names one of them."""

    delimiter: Annotated[str | None, _option("CHAR", "Between cells; or tab, or space.")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: ',' or '.'.")] = None
    encoding: Annotated[str, _option("NAME", "Such as cp1252 or utf-16.")] = "utf-8-sig"
    skip_rows: Annotated[int, _option("N", "Lines above the header.", min=0)] = 0
    sheet: Annotated[str | None, _option("NAME", "An Excel sheet, or its number.")] = None

    def read(self, path: Path) -> Cells:
        """A table with one header row. Empty rows and padding are dropped."""
        check_choice("decimal (--decimal)", self.decimal, (None, ".", ","))
        suffix = path.suffix.lower()
        try:
            if suffix in (".parquet", ".pq"):
                return Cells(path, _read_parquet(path))
            if suffix in (".xls", ".ods", ".numbers"):
                raise ValueError(f"{suffix} files are not supported; save it as .xlsx or .csv.")
            if suffix in (".xlsx", ".xlsm"):
                records = _sheet_records(path, self)
            else:
                records = text_records(path, self.encoding, self.delimiter, self.skip_rows)
            return Cells(path, *split_header(records), self.decimal)
        except OSError as error:
            raise ValueError(f"Cannot read {path}: {error.strerror or error}.") from error
        except (ValueError, csv.Error) as error:
            raise ValueError(f"Cannot read {path}: {error}") from error


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column that `name` means: itself, or the one that differs only in case or spacing."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if _fold(column) == _fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"Column {name!r} could be any of {matches}; spell it exactly.")
    folded = {_fold(column): column for column in table.columns}
    close = difflib.get_close_matches(_fold(name), folded, n=1)
    hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
    if table.shape[1] == 1:
        hint += " If the file has more columns, name their separator with --delimiter."
    shown = quote(table.columns, 30)
    raise ValueError(f"There is no column {name!r}; the columns are {shown}.{hint}")


def find_columns(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The columns that `names` mean, each once. "a,b" is two, unless a column has that name."""
    whole = set(map(_fold, table.columns))
    parts = [part for n in names for part in ([n] if _fold(n) in whole else n.split(","))]
    return list(dict.fromkeys(find_column(table, part) for part in parts))


def _fold(name: object) -> str:
    return re.sub(r"[\s_]+", " ", str(name)).strip().casefold()


def _sheet_records(path: Path, reading: Reading) -> list[Record]:
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError("it is not an Excel workbook, or it is damaged.") from error
    names, sheet = list(sheets), reading.sheet
    if sheet is None:
        filled = [name for name in names if not sheets[name].empty] or names[:1]
        if len(filled) > 1:
            raise ValueError(f"it has several sheets, {filled}. Choose one with --sheet.")
        sheet = filled[0]
    elif sheet not in names:
        if not (str(sheet).isdecimal() and 1 <= int(sheet) <= len(names)):
            raise ValueError(f"--sheet must be one of {names} or its number; got {sheet!r}.")
        sheet = names[int(sheet) - 1]

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return str(cell).replace(".", reading.decimal or ".")
        return str(cell).strip()

    rows = enumerate(sheets[sheet].to_numpy(), start=1)
    records = (Record(line, [spell(cell) for cell in row]) for line, row in rows)
    return [record for record in records if record.line > reading.skip_rows and any(record.cells)]


def _read_parquet(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path)
    named_index = any(name is not None and name not in table for name in table.index.names)
    table = table.reset_index(drop=not named_index)
    table.columns = make_unique([str(name).strip() for name in table.columns])
    if table.empty:
        raise ValueError("it has no rows.")
    return table
