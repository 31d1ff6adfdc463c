"""Values of the target, as a user passes them to a density."""

from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array


def default_names(n_targets: int) -> tuple[str, ...]:
    return ("y",) if n_targets == 1 else tuple(f"y{j}" for j in range(n_targets))


def select_columns(values: Any, name: str, target_names: tuple[str, ...]) -> Any:
    """A DataFrame's target columns, by name; anything else as it is."""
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


def as_numbers(values: Any, name: str, *, infinite: bool = False) -> Array:
    try:
        numbers = _floats(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not numeric ({error}); pass numbers only.") from error
    bad = np.isnan(numbers) if infinite else ~np.isfinite(numbers)
    if bad.any():
        rows = np.unique(np.nonzero(np.atleast_1d(bad))[0])
        what = "NaN" if infinite else "NaN or infinite"
        raise ValueError(
            f"{name} is {what} in {len(rows)} row(s), first at {rows[:5].tolist()}; "
            "drop or replace them."
        )
    return numbers


def _floats(values: Any) -> Array:
    """As in training, durations are days and what is masked is missing."""
    array = np.asarray(values)
    if array.dtype.kind in "cM":
        raise TypeError(f"its type is {array.dtype}")
    numbers = array / np.timedelta64(1, "D") if array.dtype.kind == "m" else array
    numbers = np.asarray(numbers, dtype=float)
    return np.where(values.mask, np.nan, numbers) if np.ma.isMaskedArray(values) else numbers


def one_per_row(values: Array, name: str, n_rows: int, event_shape: tuple[int, ...]) -> Array:
    """(n, *event_shape), from that, a single column, or one value for all rows."""
    shape = (n_rows, *event_shape)
    if values.shape in (shape, event_shape, ()):
        return np.broadcast_to(values, shape)
    if event_shape in ((), (1,)) and values.shape in ((n_rows,), (n_rows, 1)):
        return values.reshape(shape)
    raise ValueError(
        f"{name} has shape {values.shape}, but the density has {n_rows} row(s); pass {shape} "
        "or one value for all rows. To evaluate every row at many points, use pdf_grid."
    )


def as_points(grid: Array, event_shape: tuple[int, ...]) -> Array:
    """(g, *event_shape), from that or a single column."""
    if event_shape in ((), (1,)) and grid.shape[1:] in ((), (1,)):
        grid = grid.reshape(-1, *event_shape)
    if grid.shape[1:] != event_shape or grid.size == 0:
        wanted = f"(points, {event_shape[0]})" if event_shape else "(points,)"
        raise ValueError(f"grid has shape {grid.shape}; pass {wanted}, with at least one point.")
    return grid
