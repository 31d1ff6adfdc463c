"""Tables from files as people save them: delimited text, Excel and Parquet."""

import csv
import difflib
import lzma
import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesmdn._core.arguments import check_choice
from bayesmdn.cli.options import Names, panel
from bayesmdn.cli.tables.cells import Cells, Source
from bayesmdn.cli.tables.delimited import TextFile
from bayesmdn.cli.tables.layout import Layout
from bayesmdn.cli.tables.parquet import parquet_tables
from bayesmdn.cli.tables.rows import data_rows, name_lines, rows_like
from bayesmdn.cli.tables.workbooks import Workbook
from bayesmdn.data.cells import quote
from bayesmdn.data.columns import make_unique
from bayesmdn.data.dates import ORDERS
from bayesmdn.data.numerals import plain_text
from bayesmdn.data.spelling import Spelling
from bayesmdn.model import Problem

_option = panel("Reading files")


@dataclass(frozen=True)
class Reading:
    """The options for reading a file. What is ambiguous is an error that names one of them."""

    missing: Annotated[
        Names, _option("CODES", "Stand for missing values: -999,x; or COL=99 for one column.")
    ] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: ',' or '.'.")] = None
    dates: Annotated[str | None, _option("ORDER", "Of 01/02/03: dmy, mdy or ymd.")] = None
    delimiter: Annotated[str | None, _option("CHAR", "Between cells; or tab, or space.")] = None
    encoding: Annotated[str | None, _option("NAME", "Such as cp1251 or gbk.")] = None
    skip_rows: Annotated[int | None, _option("N", "Lines above the header.", min=0)] = None
    sheet: Annotated[str | None, _option("NAME", "An Excel sheet, or its number.")] = None

    def read(self, path: Path, problem: Problem | None = None) -> Cells:
        """The whole table, without its empty rows. `problem` is that of the fit which it is for."""
        (cells,) = self._cells(path, problem, whole=True)
        return cells

    def chunks(self, path: Path, problem: Problem | None = None) -> Iterator[Cells]:
        """The table in parts of a few megabytes. An empty row between others is a row."""
        return self._cells(path, problem, whole=False)

    def _cells(self, path: Path, problem: Problem | None, whole: bool) -> Iterator[Cells]:
        check_choice("decimal (--decimal)", self.decimal, (None, ".", ","))
        check_choice("dates (--dates)", self.dates, (None, *ORDERS))
        source = Source(Spelling(self.decimal, order=self.dates, encoding=self.encoding))
        trained = problem.settled.encoder.codes[0].spelling if problem else Spelling()
        start, legacy = 0, trained.encoding or "cp1252"
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        with _naming_faults(path), _rereadable(path) as file:
            if is_parquet:
                tables = _numbered(parquet_tables(file), whole)
            else:
                tables = self._tables(file, source, legacy, whole)
            for table in tables:
                if not start:
                    self._note_codes(table, source)
                lines, raw = table.index.to_numpy(), table.reset_index(drop=True)
                yield Cells(path, raw, lines, source, start, is_parquet)
                start += len(table)

    def _tables(
        self, path: Path, source: Source, legacy: str, whole: bool
    ) -> Iterator[pd.DataFrame]:
        suffix = path.suffix.lower()
        file: Workbook | TextFile
        if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".zip"):
            raise ValueError(f"{suffix} files are not supported; save it as .xlsx or .csv.")
        if suffix in (".xlsx", ".xlsm"):
            file = Workbook(path, self.sheet, self.skip_rows)
        else:
            file = TextFile(path, self.encoding, self.delimiter, self.skip_rows, legacy)
        layout, names = file.layout, None
        source.given = replace(source.given, delimiter=file.delimiter)
        source.notes += [*file.notes, *_layout_notes(layout, self.skip_rows)]
        for block in data_rows(file.blocks(), layout, source.notes, whole=whole):
            empty = rows_like(block, [""] * block.shape[1])
            if empty.any() and whole:
                block = block[~empty]
            elif empty.any() and names is None:
                source.notes.append(f"a row of missing values on {name_lines(block.index[empty])}")
            if block.empty:
                raise ValueError("it needs a header and at least one row of data.")
            if file.delimiter == "," and layout.header:
                block = _rejoined(block, layout.names)
            _check_named(block, layout)
            names = names or _column_names(block, layout, source)
            yield block[list(names)].set_axis(list(names.values()), axis=1)

    def _note_codes(self, table: pd.DataFrame, source: Source) -> None:
        for entry in self.missing or ():
            name, _, listed = entry.rpartition("=")
            codes = tuple(code.strip() for code in listed.split(","))
            for column in find_columns(table, [name]) if name else ():
                source.missing[column] = (*source.missing.get(column, ()), *codes)
            if not name:
                source.given = replace(source.given, missing=(*source.given.missing, *codes))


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
    if all(re.fullmatch("'.*'", column) for column in table.columns):
        hint = ' Only " is read as a quote; save the file with that.'
    elif table.shape[1] == 1 and re.search("[,;\t]", table.columns[0]):
        hint += " If each whole line is in quotes, remove them; or else give --delimiter."
    elif table.shape[1] == 1:
        hint += " If the file has more columns, name their separator with --delimiter."
    elif not close:
        hint = " If those are not its header, say how many lines are above it with --skip-rows."
    shown = quote(table.columns, 30)
    raise ValueError(f"There is no column {name!r}; the columns are {shown}.{hint}")


def find_columns(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The columns that `names` mean, each once. "a,b" is two, unless a column has that name."""
    whole = set(map(_fold, table.columns))
    parts = [part for n in names for part in ([n] if _fold(n) in whole else n.split(","))]
    return list(dict.fromkeys(find_column(table, part) for part in parts))


def _fold(name: object) -> str:
    return re.sub(r"[\s_]+", " ", plain_text(str(name))).strip("# ").casefold()


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"Cannot read {path}: it is cut short or damaged.") from error
    except UnicodeError as error:
        advice = "If it is text, name its encoding, such as --encoding cp1251 or cp932."
        raise ValueError(f"Cannot read {path}: {error}. {advice}") from error
    except (ValueError, csv.Error, pa.ArrowException) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """The file itself, or a copy of what comes through a pipe."""
    if not path.is_fifo():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(path, "rb") as pipe, open(Path(folder, path.name), "wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield Path(folder, path.name)


def _numbered(tables: Iterable[pd.DataFrame], whole: bool) -> Iterator[pd.DataFrame]:
    if whole:
        parts = list(tables)
        labels = parts[0].select_dtypes("category")
        tables = [pd.concat(parts).astype(dict.fromkeys(labels, "category"))]
    line = 1
    for table in tables:
        yield table.set_axis(np.arange(line, line + len(table)))
        line += len(table)


def _layout_notes(layout: Layout, skip_rows: int | None) -> Iterator[str]:
    if layout.header is None:
        is_listed = any(layout.names)
        yield (
            "the names listed above the data" if is_listed else "no header, so 'column 1' and so on"
        )
        return
    if layout.above[0] != layout.header and skip_rows is None:
        yield f"the header on line {layout.header.line}"
    if units := [row.line for row in layout.above if row.line > layout.header.line]:
        yield f"units or the like on {name_lines(units)}"


def _column_names(block: pd.DataFrame, layout: Layout, source: Source) -> dict[int, str]:
    """The name of each column that has a name or a cell, by its position."""
    used = [j for j in block if layout.names[j] or (block[j] != "").any()]
    counts, seen, names = Counter(layout.names), Counter[str](), {}
    for j in used:
        seen[name := layout.names[j]] += 1
        # Of two columns called x, neither may answer to that name.
        names[j] = f"{name}.{seen[name]}" if counts[name] > 1 else name
        names[j] = names[j] if name else f"column {j + 1}"
    if repeated := [name for name in counts if name and counts[name] > 1]:
        source.notes.append(f"{repeated[0]}.1 and so on for the repeated names {quote(repeated)}")
    if layout.header:
        apart = next((j for j in range(used[0], used[-1]) if j not in names), len(layout.names))
        source.aside = [names[j] for j in used if not layout.names[j] or j > apart]
    return dict(zip(used, make_unique(list(names.values()))))


def _check_named(block: pd.DataFrame, layout: Layout) -> None:
    """Refuse a header that is shorter than the rows, since any of its names may be misplaced."""
    last = block.shape[1] - 1
    is_short = layout.header and len(layout.header.cells) <= last and not layout.names[last]
    if layout.header and is_short and (block[last] != "").mean() > 0.5:
        raise ValueError(
            f"the header on line {layout.header.line} has {len(layout.header.cells)} name(s), but "
            f"the rows have {last + 1} cells. Name every column, or check --delimiter and "
            "--skip-rows."
        )


def _rejoined(block: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Undo decimal commas that split cells, so that digits spill beyond the last name."""
    named = max(j + 1 for j, name in enumerate(names) if name)
    if named not in block:
        return block
    spill = block[named][block[named] != ""]
    if spill.empty or not spill.str.fullmatch(r"\d+").all():
        return block
    whole = [j for j in block if block[j].str.fullmatch(r"[-+]?\d+").all()]
    pairs = list(zip(whole[::2], whole[1::2]))
    used = [j for j in block if (block[j] != "").any()]
    if 2 * len(pairs) == len(whole) == 2 * (len(used) - named) and all(
        second == first + 1 for first, second in pairs
    ):
        joined = block[used].copy()
        for first, second in pairs:
            joined[first] += "," + joined.pop(second)
        return joined.set_axis(range(named), axis=1)
    if not block[named - 1].str.fullmatch(r"[-+]?\d*").all():
        return block
    raise ValueError(
        f"line {spill.index[0]} has digits beyond the last name, as if decimal commas had split "
        "its numbers. Save it with another delimiter, or name every column."
    )
