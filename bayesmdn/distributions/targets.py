"""Values of the target, as a user passes them to a density."""

from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, name_rows
from bayesmdn.data.columns import as_pandas


def default_names(n_targets: int) -> tuple[str, ...]:
    return ("y",) if n_targets == 1 else tuple(f"y{j}" for j in range(n_targets))


def select_columns(values: Any, name: str, target_names: tuple[str, ...]) -> Any:
    """A table's target columns, by name; anything else as it is."""
    values = as_pandas(values)
    if not isinstance(values, pd.DataFrame):
        return values
    table = values.rename(columns=str)
    missing = [target for target in target_names if target not in table.columns]
    if not missing:
        return table[list(target_names)]
    unnamed = target_names == default_names(len(target_names))
    if table.shape[1] == len(target_names) and (unnamed or len(target_names) == 1):
        return table
    raise ValueError(
        f"{name} lacks the target columns {missing}; it has {list(table.columns)}. "
        "Add or rename them, or pass an array."
    )


def read_numbers(values: Any, name: str, *, infinite: bool = False) -> Array:
    """An array of any shape, with each column read as in training. Nothing may be missing."""
    try:
        cells = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"The rows of {name} must all have the same length.") from error
    numbers = np.apply_along_axis(as_numbers, 0, np.atleast_1d(cells), name, finite=not infinite)
    missing = np.isnan(numbers) | (values.mask if np.ma.isMaskedArray(values) else False)
    if missing.any():
        rows = name_rows(missing.reshape(len(missing), -1).any(axis=1))
        raise ValueError(f"{name} is NaN in {rows}; drop or replace them.")
    return numbers.reshape(cells.shape)


def one_per_row(values: Array, name: str, n_rows: int, event_shape: tuple[int, ...]) -> Array:
    """(n, *event_shape), from that, a single column, or one value for all rows."""
    shape = (n_rows, *event_shape)
    if values.shape in (shape, event_shape, ()):
        return np.broadcast_to(values, shape)
    if event_shape in ((), (1,)) and values.shape in ((n_rows,), (n_rows, 1)):
        return values.reshape(shape)
    raise ValueError(
        f"{name} has shape {values.shape}, but the density has {n_rows} row(s); pass {shape} "
        "or one value for all rows. For every row at many points, use pdf_grid or logpdf_grid."
    )


def as_points(grid: Array, event_shape: tuple[int, ...]) -> Array:
    """(g, *event_shape), from that or a single column."""
    if event_shape in ((), (1,)) and grid.shape[1:] in ((), (1,)):
        grid = grid.reshape(-1, *event_shape)
    if grid.shape[1:] != event_shape or grid.size == 0:
        wanted = f"(points, {event_shape[0]})" if event_shape else "(points,)"
        raise ValueError(f"grid has shape {grid.shape}; pass {wanted}, with at least one point.")
    return grid
