"""The kinds of target that a user can state."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from bayesmdn._core.arguments import check_choice, check_positive

POWERS = {"sqrt": 1 / 2, "cbrt": 1 / 3}
FROM_BOUND = (*POWERS, "log")
BETWEEN_BOUNDS = ("probit", "softplus")
MAP_NAMES = ("identity", "asinh", *FROM_BOUND, *BETWEEN_BOUNDS)


class Target:
    """What values a target can take. A `map` or `step` of None is chosen from the training rows."""

    low: float | None
    high: float | None
    map: str | None
    step: float | None

    def _check(self) -> None:
        for name in "low", "high":
            value = getattr(self, name)
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, numbers.Real) or math.isnan(value):
                raise ValueError(f"{name} must be a number, or None for no bound; got {value!r}.")
            is_open = value == (-math.inf if name == "low" else math.inf)
            object.__setattr__(self, name, None if is_open else float(value))
        low, high = self.bounds
        if not low < high:
            raise ValueError(f"low must be below high; got {low:g} and {high:g}.")
        if self.step is not None:
            check_positive("step", self.step, allow_zero=True)
        check_choice("map", self.map, (None, *MAP_NAMES))
        needed = 2 if self.map in BETWEEN_BOUNDS else int(self.map in FROM_BOUND)
        if math.isfinite(low) + math.isfinite(high) < needed:
            bounds = "both bounds" if needed == 2 else "a bound"
            raise ValueError(f"map={self.map!r} needs {bounds}, as in Bounded(0, 1).")

    def with_choices(self, **choices: Any) -> Self:
        """With its `map` or its `step` filled in."""
        return replace(self, **choices)  # type: ignore[type-var]

    @property
    def bounds(self) -> tuple[float, float]:
        """`low` and `high`, infinite where there is none."""
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )


@dataclass(frozen=True)
class Real(Target):
    """A target that can be any number. With no arguments, the mixture is on the target itself.

    Args:
        map: "identity"; "asinh", which draws in heavy tails; or None, to choose between them.
        step: The target was rounded to a grid this coarse, so that each value stands for its
            cell, and predictions lie on the grid. 0 for none, or None to read it from the rows.

    Example:
        >>> import bayesmdn as bm
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Real())
        >>> model.bind([1, 2, 3, 4], [0, 0, 2, 1]).model.target
        Real(map='identity', step=0.0)
    """

    _: KW_ONLY
    map: str | None = "identity"
    step: float | None = 0.0

    low = high = None

    def __post_init__(self) -> None:
        self._check()


@dataclass(frozen=True)
class Bounded(Target):
    """A target with a least or a greatest value: an amount, a proportion, a parameter in a box.

    A bound that training rows lie on gets a probability of its own, as dry days have.

    Args:
        low: The least possible value, or None.
        high: The greatest, or None.
        map: From the target to the value that the kernels describe: "identity" or "asinh";
            "probit" or "softplus", between two bounds; or "sqrt", "cbrt" or "log" of the distance
            from the bound. Of two bounds that is the lower, unless the median lies in the top
            third. By default trial fits choose.
        step: As for `Real`. By default it is read from the rows.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(100)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Bounded(0, 1))
        >>> bm.fit_evidence(model, X, y).predict([0.9]).prob(0, 1)
        array([1.])
    """

    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    map: str | None = None
    step: float | None = None

    def __post_init__(self) -> None:
        self._check()


@dataclass(frozen=True)
class Count(Target):
    """A target that is a whole number: a count, or a rating. `logpdf` is its log probability.

    Each number stands for a cell of the value that the kernels describe (Kowal and Canale 2020).

    Args:
        high: The greatest possible number, or None.
        low: The least, or None.
        map: As for `Bounded`.

    Example:
        >>> import bayesmdn as bm
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Count(high=3))
        >>> fit = bm.fit_evidence(model, [1, 2, 3, 4, 5, 6], [0, 1, 0, 2, 3, 3])
        >>> print(f"{fit.predict([3.5]).pdf_grid([0, 1, 2, 3]).sum():.3f}")
        1.000
    """

    high: float | None = None
    _: KW_ONLY
    low: float | None = 0
    map: str | None = None

    step = 1.0

    def __post_init__(self) -> None:
        self._check()
        for name in "low", "high":
            if (value := getattr(self, name)) is not None:
                if not value.is_integer():
                    raise ValueError(f"{name} must be a whole number for a Count; got {value:g}.")
                object.__setattr__(self, name, int(value))


Targets = Target | tuple[Target | None, ...] | Mapping[str, Target | None] | None


def check_targets(target: Any) -> Targets:
    """An `MDN`'s `target`, with a list as a tuple."""
    is_list = isinstance(target, tuple | list)
    each = target.values() if isinstance(target, Mapping) else target if is_list else [target]
    if not all(kind is None or isinstance(kind, Target) for kind in each):
        raise ValueError(
            "target must be None or one such as Real(), Bounded(0, 1) or Count(), or a list or a "
            f"dict of them; got {target!r}."
        )
    return tuple(target) if is_list else dict(target) if isinstance(target, Mapping) else target


def by_column(target: Targets, names: Sequence[str]) -> list[Target | None]:
    """What was stated for each column, or None."""
    if isinstance(target, Mapping):
        by_name = {str(name): kind for name, kind in target.items()}
        if unknown := [name for name in by_name if name not in names]:
            raise ValueError(f"target names {unknown}, but the columns of y are {list(names)}.")
        return [by_name.get(name) for name in names]
    if not isinstance(target, tuple):
        return [target] * len(names)
    if len(target) != len(names):
        raise ValueError(
            f"target has {len(target)} entries for {len(names)} column(s) of y; give one for "
            "all, or one for each."
        )
    return list(target)
