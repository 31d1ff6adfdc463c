"""Writing a table that is safe to open in a spreadsheet."""

import os
import re
from typing import Any, TextIO

import pandas as pd

from bayesmdn._core.files import atomic_write
from bayesmdn._core.types import PathLike

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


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
