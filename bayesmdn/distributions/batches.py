"""Helpers for arrays whose leading axis is the n rows, or 1 when the rows share them."""

from collections.abc import Sequence

import numpy as np

from bayesmdn._core.types import Array

# Negative exponents stop here, because exp is slow where it underflows.
DEEPEST = 300.0


def rows_of(array: Array, rows: Array | slice) -> Array:
    """Some rows of an (n|1, ...) array; a shared one stays shared."""
    return array if len(array) == 1 else array[rows]


def for_rows(array: Array, n_rows: int) -> Array:
    """An (n|1, ...) array as a read-only (n, ...) view."""
    return np.broadcast_to(array, (n_rows, *array.shape[1:]))


def flatten(points: Array, n_rows: int) -> tuple[Array, Array]:
    """Points (n|1, g) as a flat array, and the row of each."""
    return for_rows(points, n_rows).ravel(), np.repeat(np.arange(n_rows), points.shape[1])


def log_sum_exp(terms: Array) -> Array:
    """Over the last axis. SciPy's is several times slower, and this is the inner loop."""
    top = terms.max(axis=-1, keepdims=True)
    relative = terms - np.where(np.isfinite(top), top, 0.0)
    np.clip(relative, -DEEPEST, 0.0, out=relative)
    return np.log(np.exp(relative, out=relative).sum(axis=-1)) + top[..., 0]


def pack(rows: Array, values: Array, n_rows: int, width: int | None = None) -> Array:
    """Lay out values (m, ...) with sorted `rows` (m,) as (n, width, ...), padded with NaN."""
    counts = np.bincount(rows, minlength=n_rows)
    place = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    if width is None:
        width = int(place.max(initial=0)) + 1
    packed = np.full((n_rows, width, *values.shape[1:]), np.nan)
    fits = place < width
    packed[rows[fits], place[fits]] = values[fits]
    return packed


def widen(arrays: Sequence[Array]) -> list[Array]:
    """Pad the second axis of each array with NaN to that of the widest."""
    width = max(array.shape[1] for array in arrays)
    return [
        np.pad(
            array,
            [(0, width - array.shape[1] if axis == 1 else 0) for axis in range(array.ndim)],
            constant_values=np.nan,
        )
        for array in arrays
    ]
