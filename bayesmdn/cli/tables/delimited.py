"""From a CSV or TSV file to its rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bayesmdn.cli.tables.records import Record

_DELIMITERS = "\t;,|"
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_RECORDS_TO_JUDGE = 50


def text_records(path: Path, encoding: str, delimiter: str | None, skip_rows: int) -> list[Record]:
    """The rows that are not empty. Errors are worded to follow "Cannot read FILE: "."""
    text = "".join(islice(io.StringIO(_decode(path, encoding)), skip_rows, None))
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the delimiter
        text, skip_rows = text[declared.end() :], skip_rows + 1
        delimiter = delimiter or declared[1]
    if delimiter is None:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    delimiter = _DELIMITER_WORDS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError(f"--delimiter must be one character, tab or space; got {delimiter!r}.")
    return list(_split(text, delimiter, skip_rows))


def _decode(path: Path, encoding: str) -> str:
    advice = "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
    try:
        text = path.read_text(encoding=encoding)
    except LookupError as error:
        raise ValueError(f"the encoding {encoding!r} is unknown. {advice}") from error
    except UnicodeError as error:
        raise ValueError(f"it is not {encoding.removesuffix('-sig')} text. {advice}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} holds a null character. Remove it; or, if there are many, the file is "
            f"not {encoding.removesuffix('-sig')} text. {advice}"
        )
    return text


def _split(text: str, delimiter: str, skipped: int = 0) -> Iterator[Record]:
    # The end mark lands inside a cell if a quote is never closed, which would swallow rows.
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    for cells in reader:
        if cells == ["\0"]:
            return
        if cells and cells[-1].endswith("\0"):
            raise csv.Error(f'the quote (") that opens on line {line} is never closed.')
        if any(stripped := [cell.strip() for cell in cells]):
            yield Record(line, stripped)
        line = skipped + reader.line_num + 1


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first records `delimiter` cuts into the same number of cells, above one."""
    try:
        records = islice(_split(text, delimiter), _RECORDS_TO_JUDGE)
        widths = [len(record.cells) for record in records]
    except csv.Error:
        return int(delimiter in text.partition("\n")[0])
    return max((widths.count(width) for width in set(widths) - {1}), default=0)
