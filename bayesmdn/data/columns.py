"""Any array or table as a dictionary of named columns."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning


def as_pandas(table: Any) -> Any:
    """A polars or Arrow table or column, or a structured array, in pandas; anything else as it is.

    Names and declared categories are kept.
    """
    if isinstance(table, np.ndarray):
        return pd.DataFrame(table) if table.dtype.names else table
    if isinstance(table, pd.DataFrame | pd.Series | Mapping | list | tuple):
        return table
    import narwhals as nw

    known = nw.from_native(table, allow_series=True, pass_through=True)
    if isinstance(known, nw.LazyFrame):
        known = known.collect()
    if isinstance(known, nw.Series):
        return known.to_pandas().rename(known.name or None)
    # Arrow's arrays and record batches are not known to narwhals, but have this method too.
    return (
        known.to_pandas() if hasattr(known, "to_pandas") and not hasattr(known, "dims") else table
    )


def has_names(table: Any) -> bool:
    """Whether the columns of `table` carry the user's own names."""
    table = as_pandas(table)
    if isinstance(table, pd.Series):
        return table.name is not None
    return isinstance(table, Mapping) or hasattr(table, "columns")


def split_columns(table: Any, argument: str) -> dict[str, Any]:
    """The columns of `table`, each an array or Series (n,), in order.

    A 1-D table is one column. Columns without names are called after `argument`: x0, x1, ...
    """
    if hasattr(table, "toarray"):
        raise ValueError(f"{argument} is sparse, which is not supported; pass its .toarray().")
    table = as_pandas(table)
    if isinstance(table, pd.Categorical | pd.Index):
        table = pd.Series(table)
    if isinstance(table, pd.Series):
        names, columns = [table.name], [table]
    elif isinstance(table, pd.DataFrame):
        names, columns = list(table.columns), [column for _, column in table.items()]
    elif has_names(table):
        names = list(getattr(table, "columns", table))
        columns = [pd.Series(as_pandas(table[name])) for name in names]
    else:
        columns = list(_as_matrix(table, argument).T)
        names = [None] * len(columns)
    if not columns:
        raise ValueError(f"{argument} has no columns; at least one is needed.")
    if len(lengths := {len(column) for column in columns}) > 1:
        raise ValueError(f"The columns of {argument} differ in length: {sorted(lengths)}.")
    words = [
        f"{argument.lower()}{j}" if name is None else str(name) for j, name in enumerate(names)
    ]
    return dict(zip(make_unique(words), columns))


def check_row_order(X: Any, **others: Any) -> None:
    """Warn if pandas objects hold the rows of X in another order, since rows go by position."""
    for name, other in others.items():
        if not all(isinstance(each, pd.DataFrame | pd.Series) for each in (X, other)):
            continue
        ours, theirs = X.index, other.index
        is_same_rows = len(ours) == len(theirs) and ours.is_unique and ours.isin(theirs).all()
        if is_same_rows and not ours.equals(theirs):
            message = (
                f"X and {name} have the same index in different orders, and rows go by position. "
                f"To match them by index, pass {name}.loc[X.index]."
            )
            warnings.warn(message, DataWarning, stacklevel=2)


def make_unique(names: list[str]) -> list[str]:
    """Number repeated names as pandas does in files: x, x.1, x.2."""
    unique: dict[str, None] = {}
    for name in names:
        candidate, repeat = name, 0
        while candidate in unique:
            repeat += 1
            candidate = f"{name}.{repeat}"
        unique[candidate] = None
    return list(unique)


def _as_matrix(table: Any, argument: str) -> Any:
    if isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(np.float64), np.nan)
    try:
        matrix = np.asarray(table)
    except ValueError as error:
        raise ValueError(f"The rows of {argument} must all have the same length.") from error
    if matrix.ndim not in (1, 2):
        found = f"shape {matrix.shape}" if matrix.ndim else f"{table!r:.60}"
        raise ValueError(
            f"{argument} must be an array or table of shape (rows,) or (rows, columns); "
            f"got {found}."
        )
    return matrix[:, None] if matrix.ndim == 1 else matrix
