"""Choosing the rows at which costly densities are compared or drawn."""

from typing import Any

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.data.columns import as_pandas
from bayesmdn.model import Problem
from bayesmdn.targets import Censored


def most_rows(problem: Problem) -> int:
    """Fewer for adaptive kernels, whose mixtures are far larger."""
    return 400 if problem.family.adaptive else 2000


def spaced(n_rows: int, most: int) -> Array:
    """At most that many evenly spaced positions."""
    count = min(n_rows, most)
    return np.arange(count) * n_rows // count


def take_rows(data: Any, rows: Array) -> Any:
    """Rows by position, from a table, `Censored` values, or anything that NumPy reads."""
    if isinstance(data, Censored):
        return data[rows]
    data = as_pandas(data)
    return data.iloc[rows] if hasattr(data, "iloc") else np.asarray(data)[rows]
