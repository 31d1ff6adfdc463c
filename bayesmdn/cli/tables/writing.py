"""Writing a table piece by piece, in the format that its name says, safe for spreadsheets."""

import bz2
import gzip
import io
import lzma
import re
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from bayesmdn._core.files import atomic_write
from bayesmdn.cli.tables.writing_excel import check_sheet_size, write_workbook

Pieces = Iterable[pd.DataFrame]  # one or more, with the same columns and types

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ",", ".dat": ",", "": ","}
COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
GROUP_CELLS = 500_000  # in each row group of Parquet, whose index is held until the end

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def check_table(path: Path, n_rows: int = 0) -> None:
    """Refuse a name that says a format which is not written, or which has no room for the rows."""
    if _writer(path) is write_workbook:
        check_sheet_size(n_rows, 0)


def write_table(pieces: Pieces, path: Path | None) -> None:
    """Without the index. A file appears only once it is whole; None is CSV on standard output."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # as in a file, whatever the locale lacks
            sys.stdout.reconfigure(encoding="utf-8")
        return _write_text(pieces, sys.stdout, ",")
    with atomic_write(path) as temporary:
        _writer(path)(pieces, temporary)


def _writer(path: Path) -> Callable[[Pieces, Path], None]:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return write_workbook
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    inner = Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix
    if inner not in SEPARATORS:
        raise ValueError(
            f"Cannot write {path}: a table's name must end in .csv, .tsv, .xlsx or .parquet. "
            "After .csv or .tsv, add .gz, .bz2 or .xz to compress it."
        )

    def write(pieces: Pieces, path: Path) -> None:
        with COMPRESSIONS.get(suffix, open)(path, "wt", encoding="utf-8", newline="") as file:
            _write_text(pieces, file, SEPARATORS[inner])

    return write


def _write_text(pieces: Pieces, file: TextIO, separator: str) -> None:
    for position, piece in enumerate(pieces):
        safe = piece.rename(columns=_defuse)
        for j, dtype in enumerate(piece.dtypes):
            if not pd.api.types.is_numeric_dtype(dtype):
                cells = [_defuse(cell) for cell in piece.iloc[:, j]]
                safe.isetitem(j, pd.Series(cells, piece.index, dtype=object))
        safe.to_csv(file, sep=separator, header=position == 0, index=False, lineterminator="\n")


def _defuse(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(cell, str):
        return cell
    is_formula = _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    # With "\n" as the line ending, a bare "\r" would be written unquoted and start a row.
    return ("'" if is_formula else "") + re.sub(r"\r\n?", "\n", cell)


def _write_parquet(pieces: Pieces, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    pieces = iter(pieces)
    first = next(pieces)
    schema = pa.Schema.from_pandas(first, preserve_index=False)
    # A column of text may be empty all through the first piece.
    schema = pa.schema(f.with_type(pa.string()) if f.type == pa.null() else f for f in schema)
    with ParquetWriter(path, schema) as writer:
        group: list[Any] = []
        for piece in chain([first], pieces):
            if len(group) * first.size >= GROUP_CELLS:
                writer.write_table(pa.concat_tables(group))
                group = []
            group.append(pa.Table.from_pandas(piece, schema, preserve_index=False))
        writer.write_table(pa.concat_tables(group))
