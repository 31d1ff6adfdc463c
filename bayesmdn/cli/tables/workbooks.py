"""From an Excel workbook to blocks of cells, which keep their types."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from bayesmdn.cli.tables.layout import HEAD_ROWS, Layout, Record, find_layout
from bayesmdn.cli.tables.rows import as_block

MAX_UNPACKED = 2 * 10**9  # bytes
BLOCK_ROWS = 20_000

_ABOUT = re.compile(r"read.?me|notes?|info(rmation)?|about|meta.?data|legend|codebook", re.I)


class Workbook:
    """Errors are worded to follow "Cannot read FILE: "."""

    delimiter = None

    def __init__(self, path: Path, sheet: str | None, skip_rows: int | None) -> None:
        self.path, self.notes = path, list[str]()
        with self._open() as book:
            names = [each.title for each in book.worksheets]
            if sheet is None:
                wanted = [each.title for each in book.worksheets if each.sheet_state == "visible"]
            elif sheet in names or (sheet.isdecimal() and 1 <= int(sheet) <= len(names)):
                wanted = [sheet if sheet in names else names[int(sheet) - 1]]
            else:
                wanted = []
            heads = {name: _head(book[name], skip_rows or 0) for name in wanted}
        if not wanted:
            raise ValueError(f"--sheet must be one of {names} or its number; got {sheet!r}.")
        filled = [name for name in wanted if heads[name]] or wanted[:1]
        layouts = {name: find_layout(heads[name], skip_rows is not None) for name in filled}
        tables = [name for name in filled if _is_table(name, layouts[name])] or filled
        if len(tables) > 1:
            raise ValueError(f"it has several sheets, {tables}. Choose one with --sheet.")
        self.sheet, self.layout = tables[0], layouts[tables[0]]
        if len(filled) > 1:
            self.notes.append(f"the sheet {self.sheet!r}")

    def blocks(self) -> Iterator[pd.DataFrame]:
        width = len(self.layout.names)
        with self._open() as book:
            records = _records(book[self.sheet], self.layout.start - 1)
            while part := [_padded(row, width) for row in islice(records, BLOCK_ROWS)]:
                yield as_block(part, width, object)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import openpyxl

        with open(self.path, "rb") as stream:
            try:
                size = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
                if size <= MAX_UNPACKED:
                    with warnings.catch_warnings(action="ignore"):  # of styles and the like
                        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                    with closing(book):
                        yield book
                    return
            except MemoryError:
                raise
            except Exception as error:  # openpyxl lets through whatever its parsers raise
                raise ValueError("it is not an Excel workbook, or it is damaged.") from error
        raise ValueError(f"it unpacks to over {MAX_UNPACKED / 1e9:g} GB, which is the limit.")


def _records(sheet: Any, skipped: int) -> Iterator[Record]:
    sheet.reset_dimensions()  # which some programs write wrongly
    rows = sheet.iter_rows(min_row=skipped + 1, values_only=True)
    for line, row in enumerate(rows, start=skipped + 1):
        cells = ["" if c is None else c.strip() if isinstance(c, str) else c for c in row]
        while cells and cells[-1] == "":
            cells.pop()
        yield Record(line, cells)


def _head(sheet: Any, skipped: int) -> list[Record]:
    head = list(islice(_records(sheet, skipped), HEAD_ROWS))
    width = max((len(row.cells) for row in head), default=0)
    return [_padded(row, width) for row in head] if width else []


def _padded(row: Record, width: int) -> Record:
    return Record(row.line, (row.cells + [""] * width)[:width])


def _is_table(name: str, layout: Layout) -> bool:
    return bool(layout.typed) and layout.fits and not _ABOUT.fullmatch(name.strip())
