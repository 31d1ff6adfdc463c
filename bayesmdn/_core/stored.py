"""What a part of a saved fit is once read: plain values and arrays, by key.

The keys are the file format. They are spelled out so that renaming a field changes no file.
"""

from typing import Any

from bayesmdn._core.types import Array

Stored = dict[str, Any]


def shaped(stored: Stored, key: str, *shape: int | None) -> Array:
    """An array that must suit the model. None stands for any length."""
    array = stored[key]
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):
        raise ValueError(f"{key} has the shape {array.shape}, which does not suit the model")
    return array
