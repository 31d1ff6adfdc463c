"""From --input-error to `X_error`."""

import math
from typing import Annotated, Any

import pandas as pd
from typer import Option

from bayesmdn.cli.options import Names
from bayesmdn.cli.tables.cells import Cells
from bayesmdn.cli.tables.files import find_column, find_columns
from bayesmdn.data.cells import quote
from bayesmdn.model import Problem

InputErrors = Annotated[
    Names,
    Option(
        "--input-error",
        metavar="COL=SD",
        help="An input's known error: a standard deviation, or a column of them. "
        "SD alone is for every numeric input.",
    ),
]


def errors_for(
    problem: Problem, cells: Cells, entries: Names, inputs: Names
) -> pd.DataFrame | None:
    """Standard deviations for the rows of `cells`, under the fit's own names."""
    if not entries:
        return None
    encoder = problem.settled.encoder
    codes = dict(zip(find_columns(cells.raw, inputs or encoder.columns), encoder.codes))
    shared: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for entry in entries:
        for part in entry.split(",") if entry.count("=") > 1 else [entry]:
            name, _, source = (word.strip() for word in part.rpartition("="))
            if name and (name := find_column(cells.raw, name)) not in codes:
                raise ValueError(
                    f"--input-error names {name!r}, but the fit's inputs are {quote(list(codes))}."
                )
            chosen = [codes[name]] if name else [c for c in codes.values() if c.kind == "number"]
            if not chosen:
                raise ValueError("--input-error needs a numeric input, and the fit has none.")
            for code in chosen:
                (own if name else shared)[code.name] = _sds(cells, source, code.spelling.unit)
    return pd.DataFrame(shared | own, index=cells.raw.index)


def _sds(cells: Cells, source: str, unit: str) -> Any:
    try:
        sd = float(source)
    except ValueError:
        column = cells.column(name := find_column(cells.raw, source), "number")
        if (written := cells.source.settled[name].unit) not in ("", unit):
            raise ValueError(
                f"The errors in {name!r} are in {written}; give them in their input's own units."
            ) from None
        return column
    if not 0 <= sd < math.inf:
        raise ValueError(f"--input-error needs a standard deviation of 0 or more; got {source}.")
    return sd
