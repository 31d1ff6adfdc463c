"""From a text file to blocks of cells.

The delimiter is the one that gives the best layout. The sniffers of DuckDB, CleverCSV and pandas
all miss the header under a title, so the layout would have to be sought anyway.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayesmdn.cli.tables.aligned import (
    SEPARATOR,
    Rewrite,
    at_spaces,
    rewritten,
    with_spaces_in_cells,
)
from bayesmdn.cli.tables.layout import HEAD_ROWS, Layout, Record, find_layout
from bayesmdn.cli.tables.rows import LENGTH, as_block

MAX_LINE = 2**22  # characters
BLOCK = 2**22
ENCODING_BYTES = 2**22  # from which the encoding is judged

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# With one legacy encoding: given more, detectors mostly misjudge a table, which has few words.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_UTF8 = re.compile("(?i)ascii|utf.?8(.sig)?")
_DELIMITERS = "\t;|, "
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_PADDING = " \t\0\xa0\u202f\u3000"
_TEXT = pd.StringDtype("pyarrow")
_END = "\uffff"  # not a character; it lands inside a cell if a quote is never closed


class TextFile:
    """Errors are worded to follow "Cannot read FILE: "."""

    def __init__(
        self,
        path: Path,
        encoding: str | None,
        delimiter: str | None,
        skip_rows: int | None,
        legacy: str,
    ) -> None:
        self.path, self.notes = path, list[str]()
        self.encoding = encoding or self._detect_encoding(legacy)
        first_line, head = self._head(skip_rows or 0)
        if head and (declared := re.fullmatch(r'"?sep=(.)"?\n', head[0])):  # as Excel takes it
            first_line, head, delimiter = first_line + 1, head[1:], delimiter or declared[1]
        given = delimiter and _DELIMITER_WORDS.get(delimiter, delimiter)
        if given is not None and (len(given) != 1 or given in '"\r\n' or not given.isascii()):
            raise ValueError(f"--delimiter must be one character, tab or space; got {given!r}.")

        def layout(delimiter: str | None, spaces: Rewrite = at_spaces) -> Layout:
            lines = list(map(spaces, head)) if delimiter == " " else head
            records: list[Record] = []
            with suppress(csv.Error):  # the head may end inside a cell; `blocks` finds real faults
                records.extend(_split(lines, [], delimiter, first_line))
            if head and not records:
                list(_split(lines, [], delimiter, first_line))
            return find_layout(records, skip_rows is not None, may_be_short=delimiter != " ")

        self.delimiter, self.layout = (given, layout(given)) if given else _choose(layout, head)
        self.spaces: Rewrite = at_spaces
        if self.delimiter == " " and not self.layout.is_even:
            for spaces in with_spaces_in_cells(head):
                found = layout(" ", spaces)
                is_named = found.header is not None or self.layout.header is None
                if (
                    is_named
                    and found.is_even
                    and len(found.typed) >= max(len(self.layout.typed) - 1, 1)
                ):
                    self.spaces, self.layout = spaces, found
                    break
        if not given and self.delimiter not in (",", "\t", None):
            mark = "spaces" if self.delimiter == " " else repr(self.delimiter)
            self.notes.append(f"{mark} between cells")

    def blocks(self) -> Iterator[pd.DataFrame]:
        line, width = self.layout.start, len(self.layout.names)
        with self._open() as stream:
            rest = _lines(stream)
            for _ in islice(rest, line - 1):
                pass
            while text := stream.read(BLOCK):
                text += next(rest, "")  # in place, which saves a copy
                if self.delimiter == " ":
                    text = rewritten(text, self.spaces)
                if (block := _regular_block(text, self.delimiter, width)) is not None:
                    block.index += line
                    line += len(block)
                else:
                    records = list(_split(list(io.StringIO(text)), rest, self.delimiter, line))
                    line = records.pop().line
                    # A blank line is an empty cell where there is one column, and else nothing.
                    kept = [row for row in records if width == 1 or row.cells not in ([], [""])]
                    block = as_block(kept, width, _TEXT)
                yield block

    def _bytes(self) -> IO[bytes]:
        return _OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb")

    def _open(self) -> IO[str]:
        encoding = "utf-8-sig" if _UTF8.fullmatch(self.encoding) else self.encoding
        try:
            "".encode(encoding)
        except LookupError as error:
            raise ValueError(f"the encoding {encoding!r} is unknown; try cp1252.") from error
        return io.TextIOWrapper(self._bytes(), encoding)

    def _detect_encoding(self, legacy: str) -> str:
        import chardet

        with self._bytes() as stream:
            start = stream.read(ENCODING_BYTES)
        found = chardet.detect(
            start,
            max_bytes=ENCODING_BYTES,
            include_encodings=(*_UNICODE, legacy),
            no_match_encoding=legacy,
        )
        if (encoding := found["encoding"]) is None:
            if "spreadsheet" in str(found["mime_type"]):
                raise ValueError("it is a workbook, and no text. Name it .xlsx.")
            raise UnicodeError("it does not look like text")
        if not _UTF8.fullmatch(encoding):
            self.notes.append(f"the encoding {encoding} (if it is not, give --encoding)")
        return encoding

    def _head(self, skipped: int) -> tuple[int, list[str]]:
        """The number of the first line that may be the header, and the lines from there."""
        head, size = list[str](), 0
        with self._open() as stream:
            for line in islice(_lines(stream), skipped, None):
                head.append(line)
                size += len(line)
                if len(head) == 200 and all(each[0] in "#\n" for each in head):
                    skipped, head, size = skipped + 100, head[100:], 0
                if len(head) >= HEAD_ROWS or (size > 2**19 and len(head) > 10):
                    break
        return skipped + 1, head


def _choose(layout: Callable[[str | None], Layout], head: list[str]) -> tuple[str | None, Layout]:
    """The delimiter that gives the most regular table under a header; None for a single column."""
    text = "".join(head)
    present = [mark for mark in _DELIMITERS if mark in text or (mark == " " and "\t" in text)]
    tables = [(mark, found) for mark in present if len((found := layout(mark)).names) > 1]
    single = layout(None)
    # Commas in numbers may part the lines as regularly as the delimiter, but leave no values.
    tables.sort(key=lambda table: -table[1].regularity * (2 if table[1].typed else 1))
    for mark, found in tables:
        if found.fits and mark != " " and 3 * found.regularity > single.regularity:
            return mark, found
        # 1,5 and 26 kg and 3 Jan 2024 are one cell each.
        if len(found.typed) > len(single.typed) and (found.fits or not single.typed):
            return mark, found
    return None, single


def _lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise ValueError(f"it has a line of over {MAX_LINE:,} characters, which is the limit.")
        yield line


def _separator(delimiter: str | None) -> str:
    return SEPARATOR if delimiter in (" ", None) else str(delimiter)


def _split(
    lines: list[str], rest: Iterable[str], delimiter: str | None, first_line: int
) -> Iterator[Record]:
    """The rows that begin in `lines`, and then an empty one that numbers the line after them."""

    def prepared(line: str) -> str:
        return line.replace('"', "") if line.startswith("#") and line.count('"') % 2 else line

    source = chain(map(prepared, chain(lines, rest)), [_END])
    reader = csv.reader(source, delimiter=_separator(delimiter), skipinitialspace=True)
    while (line := first_line + reader.line_num) < first_line + len(lines):
        try:
            cells = [cell.strip(_PADDING) for cell in next(reader)]
        except csv.Error as error:
            cause = f"a cell on line {line} has over {csv.field_size_limit():,} characters"
            raise csv.Error(f'{cause}, which is the limit. Is a quote (") not closed?') from error
        if cells and cells[-1].endswith(_END):
            raise csv.Error(f'the quote (") that opens on line {line} is never closed.')
        if "\0" in "".join(cells):
            raise csv.Error(
                f"line {line} holds a null character. Remove it; or, if there are many, name the "
                "encoding, such as --encoding utf-16."
            )
        yield Record(line, cells)
    yield Record(line, [])


def _regular_block(text: str, delimiter: str | None, width: int) -> pd.DataFrame | None:
    """Arrow's reading, which is several times quicker, of text in which each line is a full row."""
    has_quotes = '"' in text
    if "\0" in text or (has_quotes and (text.count('"') % 2 or f'{delimiter} "' in text)):
        return None
    names, data = list(map(str, range(width))), text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**19),
            pyarrow.csv.ParseOptions(
                delimiter=_separator(delimiter), quote_char=has_quotes and '"'
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))
    longest = np.diff(ends, prepend=0, append=len(data)).max()
    if len(table) != len(ends) + 1 or longest > csv.field_size_limit():
        return None
    columns = table.columns
    if any(mark in text for mark in _PADDING if mark != _separator(delimiter) or has_quotes):
        columns = [pc.utf8_trim(column, _PADDING) for column in columns]
    cells = {j: pd.arrays.ArrowStringArray(column) for j, column in enumerate(columns)}
    return pd.DataFrame(cells | {LENGTH: width}, copy=False)
