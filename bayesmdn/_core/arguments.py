"""Checks of single arguments. Each error names the argument, its value and what would be right."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_SEED = 2**32 - 1  # the largest that scikit-learn takes


class DataWarning(UserWarning):
    """The data can be fitted, but something in them deserves a look.

    Example:
        >>> import warnings, bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(50)
        >>> y[7] = 9999
        >>> with warnings.catch_warnings(record=True, action="always") as caught:
        ...     problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(X, y)
        >>> caught[0].category is bm.DataWarning, problem.settled.n_rows
        (True, 49)
    """


class ConvergenceWarning(UserWarning):
    """A fit stopped before it met its stopping rule. It is still returned, with a `stop_reason`.

    Example:
        >>> import warnings, bayesmdn as bm
        >>> model, rows = bm.MDN(bm.MLP(2), bm.Gaussian(1)), bm.datasets.s_curve(50)
        >>> with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        ...     bm.fit_evidence(model, *rows, max_rounds=2, n_members=1).stop_reason
        'max_rounds'
    """


def check_count(name: str, value: Any, *, minimum: int = 1, maximum: int | None = None) -> int:
    """Return `value` as an int between `minimum` and `maximum`, both included."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or value < minimum or (maximum is not None and value > maximum):
        allowed = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
        raise ValueError(f"{name} must be an integer {allowed}; got {value!r}.")
    return int(value)


def check_positive(name: str, value: Any, *, allow_zero: bool = False) -> float:
    """Return `value` as a finite float above zero, or from zero if `allow_zero`."""
    if not _is_finite_number(value) or value < 0 or (value == 0 and not allow_zero):
        allowed = "zero or a positive" if allow_zero else "a positive"
        raise ValueError(f"{name} must be {allowed}, finite number; got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> Any:
    """Return `value` if it is one of `choices`."""
    options = list(choices)
    if not (value is None or np.isscalar(value)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return value


def check_flag(name: str, value: Any) -> bool:
    """Return `value` if it is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_probability(name: str, value: Any) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if not _is_finite_number(value) or not 0 < value < 1:
        raise ValueError(f"{name} must be a number above 0 and below 1; got {value!r}.")
    return float(value)


def check_seed(seed: Any) -> int:
    """Return `seed` as an int that every random generator in use accepts."""
    return check_count("seed", seed, minimum=0, maximum=MAX_SEED)


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
