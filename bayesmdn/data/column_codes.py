"""How one input column becomes numbers."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, as_text, name_rows, quote
from bayesmdn.data.labels import find_labels, look_alikes
from bayesmdn.data.spelling import CellKind, ColumnReader, Spelling, as_days, kind_of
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
    spelling: Spelling = field(default_factory=Spelling)

    @property
    def names(self) -> list[str]:
        values = [f"{self.name}={category}" for category in self.categories] or [self.name]
        if self.warp and self.warp.has_tails:
            values.append(f"{self.name} wild")
        return [*values, f"{self.name} missing"] if self.indicator else values

    def read(self, column: Any) -> Array:
        """The column (n,) as unscaled numbers, or positions in `categories`.

        NaN stands for a missing value, or for a category that training did not have.
        """
        if self.kind == "category":
            positions = find_labels(column, self.categories)
            return np.where(positions < 0, np.nan, positions)
        subject = f"input {self.name!r}"
        values, _ = ColumnReader(subject, self.spelling).read(column, self.kind)
        return as_days(values) if self.kind == "date" else as_numbers(values, subject)

    def unseen(self, column: Any, values: Array) -> Array:
        """Which cells (n,), that were read as `values`, hold a category that training lacked."""
        if self.kind != "category" or not np.isnan(values).any():
            return np.zeros(len(values), dtype=bool)
        text = as_text(column)
        return np.isnan(values) & (text.notna() & ~text.isin(self.spelling.missing)).to_numpy()

    def cautions(self, column: Any, values: Array, lines: Array | None = None) -> dict[str, str]:
        """What to say, by its cause, of cells (n,) like none in training."""
        found, unseen = {}, self.unseen(column, values)
        if unseen.any():
            found["unseen"] = (
                f"Input {self.name!r} has a category that was not in the training data, in "
                f"{name_rows(unseen, column, lines)}. It is treated as unknown, and flagged as "
                f"outside. The known ones are {quote(self.categories)}."
            )
        if not self.indicator and (missing := np.isnan(values) & ~unseen).any():
            found["missing"] = (
                f"Input {self.name!r} is missing in {name_rows(missing, lines=lines)} but never "
                "was in training. The training mean is used, so those predictions may be too "
                "confident."
            )
        return found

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
        for message in self.cautions(column, values).values():
            warnings.warn(message, DataWarning, stacklevel=3)


def fit_column(
    name: str, column: Any, weights: Array | None, notes: list[str], spelling: Spelling | None
) -> ColumnCode:
    """The code of one column (n,). Appends to `notes` whatever the user should be told.

    `spelling` is that of the file from which the column was read, if it was.
    """
    kind = kind_of(column)
    if spelling is None and kind != "category":
        column, spelling = ColumnReader(f"input {name!r}").read(column, kind)
    categories = _categories(name, column) if kind == "category" else ()
    code = ColumnCode(name, kind, categories, spelling=spelling or Spelling())
    if len(code.categories) == len(column) > 2:
        notes.append(f"Input {name!r} has another label in every row; leave out an identifier.")
    for spellings in look_alikes(code.categories):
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
