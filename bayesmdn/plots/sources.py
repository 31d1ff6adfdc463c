"""Reading what a user hands to a plot."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_count
from bayesmdn.comparison.compared_rows import take_rows
from bayesmdn.comparison.distances import same_target
from bayesmdn.comparison.observed import Observed, read_observed
from bayesmdn.comparison.result import Comparison
from bayesmdn.distributions import Density
from bayesmdn.model import Problem

T = TypeVar("T")


def require(name: str, value: object, kind: type[T], maker: str = "") -> T:
    """Return `value` if it is of this type, which the function `maker` returns."""
    if not isinstance(value, kind):
        expected = f"come from {maker}" if maker else f"be of type {kind.__name__}"
        raise ValueError(f"{name} must {expected}; got {type(value).__name__}.")
    return value


def named_densities(densities: Any, y: Any) -> tuple[dict[str, Density], Observed | None]:
    """Densities of the same rows by name, any reference first, and the targets (n[, D])."""
    if isinstance(densities, Comparison):
        if y is None and densities.y_test is not None:
            y = take_rows(densities.y_test, densities.rows)
        densities = densities.densities
    given = densities if isinstance(densities, Mapping) else {"density": densities}
    if not given or not all(isinstance(each, Density) for each in given.values()):
        raise ValueError(
            "densities must be a Density from fit.predict(X), a dict of them, or a Comparison; "
            f"got {densities!r:.60}."
        )
    named = {str(key): given[key] for key in sorted(given, key=lambda key: key != "reference")}
    first = next(iter(named.values()))
    for name, each in named.items():
        if len(each) != len(first) or not same_target(first, each):
            raise ValueError(
                f"densities must be of the same rows and the same kind of target; {name!r} is not."
            )
    return named, None if y is None else read_observed(first, y)


def one_row(densities: Any, row: int, y: Any) -> tuple[dict[str, Density], Observed | None]:
    """`named_densities` at one row."""
    named, y = named_densities(densities, y)
    row = check_count("row", row, minimum=0, maximum=len(next(iter(named.values()))) - 1)
    return {name: each[row] for name, each in named.items()}, None if y is None else y[[row]]


def target_position(density: Density, target: Any, argument: str = "target") -> int:
    names = density.target_names
    if isinstance(target, str) and target in names:
        return names.index(target)
    if not isinstance(target, int | np.integer) or not 0 <= target < len(names):
        raise ValueError(f"{argument} must be a position or one of {list(names)}; got {target!r}.")
    return int(target)


def one_target(y: Any, position: int) -> Any:
    return y[:, position] if len(y.shape) == 2 else y


def input_table(problem: Problem, X: Any) -> pd.DataFrame:
    """The columns of X that the model reads, under the model's names, with rows by position."""
    encoder = problem.settled.encoder
    problem.encode(X)  # for its errors, which name a missing or unreadable column
    columns = (pd.Series(column).reset_index(drop=True) for column in encoder.select(X))
    return pd.DataFrame(dict(zip(encoder.columns, columns, strict=True)))
