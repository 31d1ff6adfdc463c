"""How one input column becomes numbers."""

import unicodedata
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.data.cells import CellKind, as_days, as_numbers, as_text, kind_of, name_rows, quote
from bayesmdn.data.warps import Warp, mean_and_scale

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class ColumnCode:
    """How one of the user's columns becomes k encoded ones, plus marks of wild values and gaps."""

    name: str
    kind: CellKind
    categories: tuple[str, ...] = ()
    means: tuple[float, ...] = ()  # (k,), which also fill the gaps
    scale: float = 1.0
    indicator: bool = False
    warp: Warp | None = None  # takes the place of `means` and `scale`

    @property
    def names(self) -> list[str]:
        values = [f"{self.name}={category}" for category in self.categories] or [self.name]
        if self.warp and self.warp.has_tails:
            values.append(f"{self.name} wild")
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
                f"{name_rows(unseen, text)}. Use one of {quote(self.categories)}, or fit again "
                "with rows of the new category."
            )
        return np.where(missing, np.nan, positions)

    def one_hot(self, positions: Array) -> Array:
        """Booleans (n, k)."""
        return positions[:, None] == np.arange(len(self.categories))

    def write(self, column: Any, out: Array) -> None:
        """Fill `out`, (n, len(names)), with the column's unscaled encoding."""
        values, width = self.read(column), len(self.names) - self.indicator
        missing = np.isnan(values)
        out[:, :width] = self.one_hot(values) if self.categories else values[:, None]
        out[missing, :width] = self.warp.invert(np.zeros(1)) if self.warp else self.means
        if self.indicator:
            out[:, width] = missing
        elif missing.any():
            message = (
                f"Input {self.name!r} is missing in {name_rows(missing)} but never was in "
                "training. The training mean is used, so those predictions may be too confident."
            )
            warnings.warn(message, DataWarning, stacklevel=3)


def fit_column(name: str, column: Any, weights: Array | None, notes: list[str]) -> ColumnCode:
    """The code of one column (n,). Appends to `notes` whatever the user should be told."""
    kind = kind_of(column)
    code = ColumnCode(name, kind, _categories(name, column) if kind == "category" else ())
    if len(code.categories) == len(column) > 2:
        notes.append(f"Input {name!r} has another label in every row; leave out an identifier.")
    for spellings in _look_alikes(code.categories):
        notes.append(
            f"Input {name!r} has the separate categories {quote(spellings)}. "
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
        mean, scale = mean_and_scale(values, weights)
        means = [mean]
    return replace(code, means=tuple(means), scale=scale, indicator=bool(missing.any()))


def _categories(name: str, column: Any) -> tuple[str, ...]:
    categories = sorted(as_text(column).dropna().unique())
    if len(categories) > MAX_CATEGORIES:
        raise ValueError(
            f"Input {name!r} has {len(categories)} categories, such as {quote(categories[:3])}; "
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
