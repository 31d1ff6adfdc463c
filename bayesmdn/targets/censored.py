"""Targets that are known only to lie in intervals."""

from copy import copy
from typing import Any, NoReturn

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, name_rows
from bayesmdn.data.columns import has_names, split_columns


class Censored:
    """Values of one target, each known to lie from `low` to `high`. It stands wherever `y` does.

    Equal ends are an exact value, and an infinite end is open. A row's likelihood is the
    probability of its interval, which is right if what was censored says nothing more of the value.
    Indexing selects rows.

    Args:
        low: The lower ends, (rows,), or one for all rows. Its name, if any, is the target's.
        high: The upper ends, likewise.

    Example:
        >>> import numpy as np
        >>> import bayesmdn as bm
        >>> days, died = np.array([5.0, 8.0, 20.0]), np.array([True, True, False])
        >>> bm.Censored(days, np.where(died, days, np.inf))
        Censored(rows=3, exact=2)
    """

    def __init__(self, low: Any, high: Any) -> None:
        (low_name, lows), (high_name, highs) = _read(low, "low"), _read(high, "high")
        if len(lows) != len(highs) and np.ndim(low) and np.ndim(high):
            raise ValueError(f"low has {len(lows)} rows but high has {len(highs)}.")
        self.name = low_name or high_name
        self.ends: Array = np.column_stack(np.broadcast_arrays(lows, highs))
        if (reversed_ := self.low > self.high).any():
            raise ValueError(f"low is above high in {name_rows(reversed_)}; swap or correct them.")
        if (open_ := np.isinf(self.low) & np.isinf(self.high)).any():
            raise ValueError(f"Both ends are infinite in {name_rows(open_)}. Drop those rows.")

    @property
    def low(self) -> Array:
        """The lower ends, (rows,)."""
        return self.ends[:, 0]

    @property
    def high(self) -> Array:
        """The upper ends, (rows,)."""
        return self.ends[:, 1]

    @property
    def exact(self) -> Array:
        """Whether each value is known exactly, (rows,)."""
        return self.low == self.high

    @property
    def typical(self) -> Array:
        """A finite value in each interval: its middle, or its only finite end, (rows,)."""
        return np.where(np.isinf(self.ends), self.ends[:, ::-1], self.ends).mean(axis=1)

    @property
    def shape(self) -> tuple[int]:
        """(rows,), as for an array of targets."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, rows: Any) -> "Censored":
        part = copy(self)
        part.ends = self.ends[np.atleast_1d(np.arange(len(self))[rows])]
        return part

    def __repr__(self) -> str:
        return f"Censored(rows={len(self)}, exact={self.exact.sum()})"

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError("Censored values are intervals, and this needs exact ones.")


def _read(ends: Any, argument: str) -> tuple[str | None, Array]:
    (name, column), *others = split_columns(ends if np.ndim(ends) else [ends], argument).items()
    if others:
        raise ValueError(
            f"{argument} has {1 + len(others)} columns. Only one target can be censored, since the "
            "probability of a box has no closed form."
        )
    values = as_numbers(column, argument, finite=False)
    if (missing := np.isnan(values)).any():
        raise ValueError(
            f"{argument} is missing (NaN) in {name_rows(missing)}. Write an open end as "
            f"{'-inf' if argument == 'low' else 'inf'}."
        )
    return name if has_names(ends) else None, values
