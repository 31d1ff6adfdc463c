"""Censored targets as files hold them: a column of flags, of upper ends, or cells such as <0.5."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.cli.options import Censoring
from bayesmdn.cli.tables.cells import Cells
from bayesmdn.cli.tables.files import find_column
from bayesmdn.data.cells import name_rows, quote
from bayesmdn.data.labels import find_labels
from bayesmdn.data.spelling import Spelling, is_gap
from bayesmdn.targets import Censored

_SIGN = r"^\s*(?:<=|>=|[<>≤≥])\s*(?=[-+−]?[.,]?\d)"
_NO, _YES = ("0", "false", "no", "f", "n"), ("1", "true", "yes", "t", "y")
_JUST_INSIDE = 1e-3  # among whole numbers, <5 leaves out 5


def censoring_columns(cells: Cells, censoring: Censoring) -> list[str]:
    """The file's columns that the options name."""
    return [_split(cells, entry)[0] for entry in censoring.given().values()]


def read_ends(
    cells: Cells, name: str, censoring: Censoring, trained: Spelling | None, is_training: bool
) -> Array | None:
    """The interval of the target `name` in each row, (rows, 2), with NaN where it has no value.

    It is None if no option and no cell speaks of censoring.
    """
    if not censoring.given() and not _is_signed(cells.raw[name]).any():
        return None
    signs = _signs(cells.raw[name])
    if signs.any():
        bare = cells.raw[name].astype(object)
        bare = bare.mask(signs != "", bare.astype(str).str.replace(_SIGN, "", regex=True))
        cells = replace(cells, raw=cells.raw.assign(**{name: bare}))
        cells.source.notes.append(f"numbers after < or > in {name!r} as censored")
    values = cells.column(name, "number", trained).to_numpy()
    if censoring.upper is not None:
        if signs.any():
            raise ValueError(f"With --upper, {name!r} holds lower ends, which take no < or >.")
        upper = cells.column(find_column(cells.raw, censoring.upper), "number", trained)
        ends, open_ = np.column_stack([values, upper]), [-np.inf, np.inf]
        ends = np.where(np.isnan(ends), open_, ends)
        return np.where((ends == open_).all(axis=1, keepdims=True), np.nan, ends)

    flags = {
        key: _flags(cells, key, entry, ~np.isnan(values), is_training)
        for key, entry in censoring.given().items()
    }
    if "event" in flags:  # an unknown outcome is a missing target
        values = np.where(np.isnan(flags["event"]), np.nan, values)
    below = signs.isin(["<", "<=", "≤"]).to_numpy() | (flags.get("left_censored") == 1)
    above = signs.isin([">", ">=", "≥"]).to_numpy() | (flags.get("censored") == 1)
    above |= (flags.get("event") == 0) & ~below
    if (np.nan_to_num(values, posinf=0, neginf=0) % 1 == 0).all():
        values = values + _JUST_INSIDE * ((signs == ">").to_numpy(int) - (signs == "<").to_numpy())
    ends = np.column_stack([np.where(below, -np.inf, values), np.where(above, np.inf, values)])
    return np.where(np.isnan(values)[:, None], np.nan, ends)


def describe(y: Censored) -> str:
    """Counts, from which a flag that was read the wrong way round can be seen."""
    counts = {
        "exact": y.exact.sum(),
        "right-censored": np.isinf(y.high).sum(),
        "left-censored": np.isinf(y.low).sum(),
        "in intervals": (np.isfinite(y.ends).all(axis=1) & ~y.exact).sum(),
    }
    listed = ", ".join(f"{n:,} {word}" for word, n in counts.items() if n)
    return f"the values of {y.name!r} are {listed}"


def _is_signed(column: pd.Series) -> Array:
    if column.dtype.kind != "O":
        return np.zeros(len(column), dtype=bool)
    text = column if isinstance(column.dtype, pd.StringDtype) else column.astype(str)
    return text.str.startswith(tuple("<>≤≥"), na=False).to_numpy(dtype=bool)


def _signs(column: pd.Series) -> pd.Series:
    signed = column[_is_signed(column)].astype(str).astype(object)
    signs = signed.str.extract(f"({_SIGN})")[0].str.strip()
    return signs.reindex(column.index).fillna("").astype(object)


def _split(cells: Cells, entry: str) -> tuple[str, list[str]]:
    """COL or COL=A,B as the column and any values."""
    name, _, listed = (entry, "", "") if entry in cells.raw else entry.partition("=")
    return find_column(cells.raw, name), [word.strip() for word in listed.split(",") if listed]


def _flags(cells: Cells, key: str, entry: str, has_value: Array, is_training: bool) -> Array:
    """1 or 0 in each row; for an event, NaN at a gap."""
    option, (name, words) = f"--{key.replace('_', '-')}", _split(cells, entry)
    text = cells.column(name, "category")
    seen = sorted(label for label in text.dropna().unique() if not is_gap(label))
    found, gaps = find_labels(text, words or _NO + _YES), ~text.isin(seen).to_numpy()
    if words and is_training and (found < 0).all():
        raise ValueError(f"{option} {entry} matches no row; {name!r} holds {quote(seen, 8)}.")
    unclear = (found < 0) & has_value & ~(gaps & (key == "event"))
    if not words and unclear.any():
        raise ValueError(
            f"{option} needs 1 or 0, or yes or no, but {name!r} has neither in "
            f"{name_rows(unclear, text.fillna(''), cells.lines)}. Say which values mean yes, as "
            f"in {option} {name}={seen[-1] if seen else 'VALUE'}."
        )
    is_set = found >= (0 if words else len(_NO))
    return np.where(gaps & ~is_set & (key == "event"), np.nan, is_set)
