"""From an Excel workbook to blocks of cells, which keep their types."""

import re
import warnings
import zipfile
from collections import defaultdict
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

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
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
            while part := [row.padded(width) for row in islice(records, BLOCK_ROWS)]:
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
    merged, held = _merged_down(sheet), dict[int, tuple[int, Any]]()
    for line, row in enumerate(sheet.iter_rows(min_row=1, values_only=True), start=1):
        cells = ["" if c is None else c.strip() if isinstance(c, str) else c for c in row]
        held = {j: each for j, each in held.items() if line <= each[0]}
        held |= {j: (last, cells[j]) for j, last in merged.get(line, {}).items() if j < len(cells)}
        for j, (_, value) in held.items():
            cells += [""] * (j + 1 - len(cells))
            cells[j] = value
        while cells and cells[-1] == "":
            cells.pop()
        if line > skipped:
            yield Record(line, cells)


def _head(sheet: Any, skipped: int) -> list[Record]:
    head = list(islice(_records(sheet, skipped), HEAD_ROWS))
    width = max((len(row.cells) for row in head), default=0)
    return [row.padded(width) for row in head] if width else []


def _merged_down(sheet: Any) -> dict[int, dict[int, int]]:
    """For the first line of each merged cell of several rows, its last line by its column."""
    from openpyxl.utils import range_boundaries

    merged, text = defaultdict[int, dict[int, int]](dict), b""
    # openpyxl lists merged cells only if it holds the whole sheet in memory.
    with sheet._get_source() as xml:
        while part := xml.read(2**20):
            for cells in _MERGED.findall(text := text[-100:] + part):
                left, top, _, bottom = range_boundaries(cells.decode())
                if bottom > top:
                    merged[top][left - 1] = bottom
    return merged


def _is_table(name: str, layout: Layout) -> bool:
    return bool(layout.typed) and layout.fits and not _ABOUT.fullmatch(name.strip())
