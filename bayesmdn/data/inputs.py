"""From a user's inputs to the standardised matrix that networks take."""

import unicodedata
import warnings
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesmdn.data.arguments import Array, DataWarning, check_flag
from bayesmdn.data.cells import Kind, as_days, as_numbers, as_text, kind_of, name_rows
from bayesmdn.data.columns import has_names, make_unique, split_columns
from bayesmdn.data.targets import as_sample_weight

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class ColumnCode:
    """How one of the user's columns becomes k encoded ones, plus an indicator if it had gaps."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    means: tuple[float, ...] = ()  # (k,), which also fill the gaps
    scale: float = 1.0
    indicator: bool = False

    @property
    def names(self) -> list[str]:
        values = [f"{self.name}={category}" for category in self.categories] or [self.name]
        return [*values, f"{self.name} missing"] if self.indicator else values

    def read(self, column: Any) -> Array:
        """The column (n,) as unscaled numbers, or positions in `categories`; NaN where missing."""
        subject = f"input {self.name!r}"
        if self.kind == "number":
            return as_numbers(column, subject)
        if self.kind == "date":
            return as_days(column, subject)
        text = as_text(column)
        missing = text.isna().to_numpy()
        positions = pd.Index(self.categories, dtype=object).get_indexer(text)
        if (unseen := (positions < 0) & ~missing).any():
            raise ValueError(
                f"Input {self.name!r} has a category that was not in the training data, in "
                f"{name_rows(unseen, text)}. Use one of {_quote(self.categories)}, or fit again "
                "with rows of the new category."
            )
        return np.where(missing, np.nan, positions)

    def one_hot(self, positions: Array) -> Array:
        """Booleans (n, k)."""
        return positions[:, None] == np.arange(len(self.categories))

    def write(self, column: Any, out: Array) -> None:
        """Fill `out`, (n, len(names)), with the column's unscaled encoding."""
        values, width = self.read(column), len(self.means)
        missing = np.isnan(values)
        out[:, :width] = self.one_hot(values) if self.categories else values[:, None]
        out[missing, :width] = self.means
        if self.indicator:
            out[:, width] = missing
        elif missing.any():
            message = (
                f"Input {self.name!r} is missing in {name_rows(missing)} but never was in "
                "training. The training mean is used, so those predictions may be too confident."
            )
            warnings.warn(message, DataWarning, stacklevel=3)


@dataclass(frozen=True)
class InputEncoder:
    """Encodes inputs the same way at fitting and at prediction. Holds no training rows.

    Numbers, Booleans and dates (as days) give one column each, of mean 0 and standard deviation 1
    if `standardise`. Categories are one-hot and centred but not scaled, so that a rare one does
    not become a huge input. A missing value takes the training mean.
    """

    codes: tuple[ColumnCode, ...]
    standardise: bool
    by_name: bool
    notes: tuple[str, ...]

    @classmethod
    def fit(cls, X: Any, *, standardise: bool = True, sample_weight: Any = None) -> Self:
        """Learn the encoding of X, (n,) or (n, columns), with optional row weights (n,)."""
        standardise = check_flag("standardise", standardise)
        columns = split_columns(X, "X")
        n_rows = len(next(iter(columns.values())))
        if n_rows == 0:
            raise ValueError("X has no rows (n_samples=0); fitting needs data.")
        weights = as_sample_weight(sample_weight, n_rows)
        notes: list[str] = []
        codes = tuple(_fit_column(*item, weights, notes) for item in columns.items())
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=2)
        return cls(codes, standardise, has_names(X), tuple(notes))

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's columns."""
        return tuple(code.name for code in self.codes)

    @property
    def names(self) -> tuple[str, ...]:
        """The d encoded columns."""
        return tuple(make_unique([name for code in self.codes for name in code.names]))

    @property
    def sources(self) -> tuple[str, ...]:
        """For each of the d encoded columns, the user's column that it came from."""
        return tuple(code.name for code in self.codes for _ in code.names)

    def transform(self, X: Any) -> Array:
        """Encode X as (n, d) float64. Rows go by position; columns by name where both have one."""
        columns = self._select(X)
        x = np.empty((len(columns[0]), len(self.sources)))
        shift, scale, start = np.zeros(x.shape[1]), np.ones(x.shape[1]), 0
        # A column at a time and in place, so that x is the only copy of the whole.
        for code, column in zip(self.codes, columns, strict=True):
            values = slice(start, start + len(code.means))
            shift[values], scale[values] = code.means, code.scale
            code.write(column, x[:, start : start + len(code.names)])
            start += len(code.names)
        if self.standardise:
            x -= shift
            x /= scale
        return x

    def to_state(self) -> dict[str, Any]:
        """Everything that `from_state` needs, in types that JSON holds."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        codes = tuple(
            replace(
                ColumnCode(**code), categories=tuple(code["categories"]), means=tuple(code["means"])
            )
            for code in state["codes"]
        )
        return cls(codes, state["standardise"], state["by_name"], tuple(state["notes"]))

    def _select(self, X: Any) -> list[Any]:
        given = split_columns(X, "X")
        if self.by_name and has_names(X):
            if absent := [name for name in self.columns if name not in given]:
                raise ValueError(
                    f"X lacks the input column{'s' if len(absent) > 1 else ''} {_quote(absent)} "
                    f"that the model was fitted with; it has {_quote(list(given))}."
                )
            return [given[name] for name in self.columns]
        if len(given) != len(self.codes):
            raise ValueError(
                f"X has {len(given)} column(s), but the model was fitted with {len(self.codes)}: "
                f"{_quote(self.columns)}. Pass the shape (rows, {len(self.codes)}), even for "
                "one row."
            )
        return list(given.values())


def _fit_column(name: str, column: Any, weights: Array | None, notes: list[str]) -> ColumnCode:
    """The code of one column (n,). Appends to `notes` whatever the user should be told."""
    kind = kind_of(column)
    code = ColumnCode(name, kind, _categories(name, column) if kind == "category" else ())
    if len(code.categories) == len(column) > 2:
        notes.append(f"Input {name!r} has another label in every row; leave out an identifier.")
    for spellings in _look_alikes(code.categories):
        notes.append(
            f"Input {name!r} has the separate categories {_quote(spellings)}. "
            "If they mean the same, spell them the same."
        )
    values = code.read(column)
    missing = np.isnan(values)
    counted = ~missing if weights is None else ~missing & (weights > 0)
    if not counted.any():
        raise ValueError(f"Input {name!r} has no values; leave the column out.")
    if missing.any():
        notes.append(
            f"Input {name!r} is missing in {missing.sum()} of {len(missing)} rows, "
            f"{name_rows(missing)}. The mean fills the gaps and an extra input marks them."
        )
    values, weights = values[counted], None if weights is None else weights[counted]
    if kind == "category":
        means, scale = np.average(code.one_hot(values), axis=0, weights=weights).tolist(), 1.0
    else:
        mean, scale = _mean_and_scale(values, weights)
        means = [mean]
    return replace(code, means=tuple(means), scale=scale, indicator=bool(missing.any()))


def _categories(name: str, column: Any) -> tuple[str, ...]:
    categories = sorted(as_text(column).dropna().unique())
    if len(categories) > MAX_CATEGORIES:
        raise ValueError(
            f"Input {name!r} has {len(categories)} categories, such as {_quote(categories[:3])}; "
            f"the limit is {MAX_CATEGORIES}. Leave it out if it is an identifier, or merge the "
            "rare ones."
        )
    return tuple(categories)


def _look_alikes(categories: tuple[str, ...]) -> list[list[str]]:
    groups = defaultdict(list)
    for category in categories:
        folded = unicodedata.normalize("NFKC", category).casefold()
        groups[" ".join(folded.split()).rstrip(".")].append(category)
    return [spellings for spellings in groups.values() if len(spellings) > 1]


def _mean_and_scale(values: Array, weights: Array | None) -> tuple[float, float]:
    low, span = values.min(), np.ptp(values)
    # Dividing by the spread of a constant column would magnify its rounding noise.
    if span <= 4 * np.spacing(abs(low)):
        return float(low), 1.0
    unit = (values - low) / span  # squares neither overflow nor vanish
    mean = np.average(unit, weights=weights)
    deviation = np.sqrt(np.average((unit - mean) ** 2, weights=weights))
    return float(low + span * mean), float(span * deviation)


def _quote(names: Any, limit: int = 20) -> str:
    return ", ".join(map(repr, names[:limit])) + (", ..." if len(names) > limit else "")
