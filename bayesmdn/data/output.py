"""Writing files so that a failure harms nothing."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

PathLike = str | os.PathLike[str]

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def check_writable(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that cannot be written or is one of `inputs`. Call it before long work."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file name; got {path!r:.60}.")
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists():
        if any(name and os.path.exists(name) and target.samefile(name) for name in inputs):
            raise ValueError(f"Cannot write {path}: it is also an input. Choose another name.")
        if not os.access(target, os.W_OK):
            raise ValueError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not target.is_file():
            return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {folder} does not exist. Create it.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"Cannot write {path}: the folder is read-only. Choose another.")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block ends without an error."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device is written to, never replaced
        return
    target = Path(path).resolve()
    # In a folder of its own the file keeps its name and gets ordinary permissions.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bayesmdn-") as folder:
        temporary = Path(folder, target.name)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)


def write_csv(table: pd.DataFrame, destination: PathLike | TextIO) -> None:
    """Write `table`, without its index, to a path (atomically) or to an open text stream.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    safe = table.copy()
    for j, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(j, table.iloc[:, j].astype(object).map(_defuse))
    safe.columns = [_defuse(name) for name in table.columns]
    if isinstance(destination, str | os.PathLike):
        with atomic_write(destination) as temporary:
            safe.to_csv(temporary, index=False, lineterminator="\n")
    else:
        safe.to_csv(destination, index=False, lineterminator="\n")


def _defuse(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    is_formula = _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    # With "\n" as the line ending, a bare "\r" would be written unquoted and start a row.
    return ("'" if is_formula else "") + re.sub(r"\r\n?", "\n", cell)
