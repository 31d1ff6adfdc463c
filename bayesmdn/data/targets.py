"""Checks of targets and row weights, and warnings about targets that mixtures find hard."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, as_text, name_rows
from bayesmdn.data.columns import has_names, split_columns

_FEW_VALUES = 12
_POINT_MASS_FRACTION = 0.1
_LEAST_WEIGHT = 0.1


def as_targets(y: Any, n_rows: int) -> tuple[Array, tuple[str, ...]]:
    """y, (n,) or (n, D), as finite float64 (n, D), with D names: its own, "y" or y0, y1, ..."""
    columns = _target_columns(y, n_rows)
    values = np.column_stack(
        [as_numbers(column, f"target {name!r}") for name, column in columns.items()]
    )
    for name, column in zip(columns, values.T):
        _refuse_missing(np.isnan(column), name)
    return values, tuple(columns)


def as_labels(y: Any, n_rows: int) -> tuple[Array, str]:
    """Class labels (n,) and their name. Numbers and Booleans stay so; the rest become strings."""
    columns = _target_columns(y, n_rows)
    if len(columns) > 1:
        raise ValueError(f"y must be one column of class labels; got {len(columns)} columns.")
    ((name, column),) = columns.items()
    cells = pd.Series(column)
    _refuse_missing(cells.isna().to_numpy(), name)
    labels = np.asarray(cells.tolist())
    if labels.dtype.kind in "biufc":
        as_numbers(labels, f"target {name!r}")  # refuses infinities
        return labels, name
    text = as_text(cells)
    _refuse_missing(text.isna().to_numpy(), name)
    return np.asarray(text.tolist(), dtype=str), name


def check_varies(values: Array, names: Sequence[str]) -> None:
    """Refuse targets (n, D) of which a column is constant: it has no density."""
    if len(values) == 1:
        raise ValueError("There is only one row (n_samples=1); a density needs several.")
    for name, column in zip(names, values.T, strict=True):
        if np.ptp(column) <= 4 * np.spacing(abs(column[0])):
            raise ValueError(
                f"Target {name!r} is constant: it is {column[0]:g} in all {len(column)} rows, "
                "so it has no density. Check that it is the right column."
            )


def as_sample_weight(w: Any, n_rows: int) -> Array | None:
    """Row weights as float64 (n,), none negative and not all zero; None stays None."""
    if w is None:
        return None
    w = np.full(n_rows, w) if isinstance(w, int | float | np.number) else w  # as scikit-learn
    first, *others = split_columns(w, "sample_weight").values()
    if others or len(first) != n_rows:
        raise ValueError(
            f"sample_weight must have one number for each of the {n_rows} rows; "
            f"got shape {np.shape(w)}."
        )
    weights = as_numbers(first, "sample_weight").copy()
    if (wrong := ~(weights >= 0)).any():
        raise ValueError(
            f"sample_weight is negative or missing in {name_rows(wrong, weights)}; "
            "weights must be zero or positive."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero in every row; at least one must be positive.")
    return weights


def check_counts(weights: Array) -> None:
    """Refuse positive row weights (n,) that are fractions, since they are read as counts."""
    total = weights.sum()
    # Each weight counts by its size, so many faint rows beside full ones do no harm.
    typical = (weights / total) @ weights
    if typical < 0.999 * _LEAST_WEIGHT or (total < 1.001 and len(weights) > 2):
        raise ValueError(
            f"sample_weight adds up to {total:.3g} over {len(weights):,} rows. Weights are counts, "
            f"so the fit would learn as little as from {total:.3g} row(s). Scale them to a mean "
            "of 1: sample_weight / sample_weight.mean()."
        )


def warn_about_ties(values: Array, name: str) -> None:
    """Give a DataWarning for heavy ties and point masses among values (n,) fitted by a density."""
    for finding in _ties(values):
        warnings.warn(f"Target {name!r} {finding}", DataWarning, stacklevel=2)


def _target_columns(y: Any, n_rows: int) -> dict[str, Any]:
    columns = split_columns(y, "y")
    first = next(iter(columns.values()))
    if len(first) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(first)}; they must have the same length."
        )
    if n_rows == 0:
        raise ValueError("y has no rows (n_samples=0); at least one is needed.")
    return {"y": first} if len(columns) == 1 and not has_names(y) else columns


def _refuse_missing(missing: Array, name: str) -> None:
    if missing.any():
        raise ValueError(
            f"Target {name!r} is missing (NaN) in {name_rows(missing)}. Drop those rows."
        )


def _ties(column: Array) -> Iterator[str]:
    distinct, counts = np.unique(column, return_counts=True)
    if len(distinct) <= _FEW_VALUES and len(column) >= 3 * len(distinct):
        yield (
            f"has heavy ties: only {len(distinct)} distinct values in {len(column)} rows. The "
            "height of a density at such values says little: read probabilities of intervals. "
            "If the values are classes, use kernels=Categorical()."
        )
    top = counts.argmax()
    fraction = counts[top] / len(column)
    # Rounding makes neighbouring values about as common; a point mass stands alone.
    around = np.delete(counts, top)[max(top - 1, 0) : top + 1]
    if fraction >= _POINT_MASS_FRACTION and counts[top] >= 4 * around.max(initial=2):
        yield (
            f"is exactly {distinct[top]:g} in {fraction:.0%} of the rows. A density can only "
            "approximate such a point mass by a narrow peak: read probabilities of intervals "
            "there, or model those rows separately."
        )
