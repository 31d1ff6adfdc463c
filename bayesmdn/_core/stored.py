"""What a part of a saved fit is once read: plain values and arrays, by key.

The keys are the file format. They are spelled out so that renaming a field changes no file.
"""

from typing import Any

import numpy as np

from bayesmdn._core.types import Array

Stored = dict[str, Any]


def shaped(stored: Stored, key: str, *shape: int | None) -> Array:
    """Numbers that must suit the model. None stands for any length but 0."""
    array = stored[key]
    wanted = [max(m, 1) if n is None else n for n, m in zip(shape, array.shape)]
    if array.ndim != len(shape) or list(array.shape) != wanted:
        raise ValueError(f"{key} has the shape {array.shape}, which does not suit the model")
    if np.isnan(array).any():
        raise ValueError(f"{key} holds NaN")
    return array
