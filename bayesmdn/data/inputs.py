"""From a user's inputs to the standardised matrix that networks take."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning, check_flag
from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.data.cells import CellKind, as_days, as_numbers, as_text, kind_of, name_rows
from bayesmdn.data.columns import has_names, make_unique, split_columns
from bayesmdn.data.linearity import straight_inputs
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.data.warps import Warp, mean_and_scale

MAX_CATEGORIES = 100
FURTHEST = 1e12  # standard deviations; squares of further inputs would overflow in a network
TREND_ROWS = 5000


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
                f"{name_rows(unseen, text)}. Use one of {_quote(self.categories)}, or fit again "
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


@dataclass(frozen=True)
class InputEncoder:
    """Encodes inputs the same way at fitting and at prediction. Holds no training rows.

    Numbers, Booleans and dates (as days) give one column each, of mean 0 and standard deviation 1
    if `standardise`. Categories are one-hot and centred but not scaled, so that a rare one does
    not become a huge input. A missing value takes the training mean. `warped` makes the scaling
    robust. `left_out` holds the positions of training rows that the fit does without.
    """

    codes: tuple[ColumnCode, ...]
    standardise: bool
    by_name: bool
    notes: tuple[str, ...]
    left_out: tuple[int, ...] = ()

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
        return cls(codes, standardise, has_names(X), ()).noting(*notes)

    def noting(self, *notes: str) -> Self:
        """Warn of these, and keep them for summaries."""
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        return replace(self, notes=(*self.notes, *notes))

    def warped(self, X: Any, y: Array, weights: Array | None, *, logarithms: bool = True) -> Self:
        """With a `Warp` for each column that needs one, unless y (n, D) is linear in it."""
        columns, codes = self._select(X), list(self.codes)
        counted = np.ones(len(y), dtype=bool) if weights is None else weights > 0
        telling = np.zeros(len(y), dtype=bool)
        telling[np.flatnonzero(counted)[:: -(-counted.sum() // TREND_ROWS)]] = True
        for i, (code, column) in enumerate(zip(self.codes, columns, strict=True)):
            if code.categories:
                continue
            values = code.read(column)
            rows = np.flatnonzero(counted & ~np.isnan(values))
            if warp := Warp.fit(
                values[rows], None if weights is None else weights[rows], logarithms
            ):
                codes[i] = replace(code, warp=warp)
                telling[rows[[values[rows].argmin(), values[rows].argmax()]]] = True
        if not any(code.warp for code in codes):
            return self
        sample = [pd.Series(column).iloc[np.flatnonzero(telling)] for column in columns]
        counts = np.ones(telling.sum()) if weights is None else weights[telling]
        for i in self._straight(codes, sample, y[telling], counts):
            codes[i] = self.codes[i]
        notes = [
            _wild_note(code.name, values, wild)
            for code, column in zip(codes, columns, strict=True)
            if code.warp
            and (wild := counted & (code.warp.wildness(values := code.read(column)) > 0)).any()
        ]
        return replace(self, codes=tuple(codes)).noting(*notes)

    def _straight(
        self, codes: list[ColumnCode], columns: list[Any], y: Array, counts: Array
    ) -> list[int]:
        """The positions of the bent codes that should not be."""
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            x, plain = replace(self, codes=tuple(codes))._encode(columns), self._encode(columns)
        candidates, owners = {}, {}
        for i, (code, place, own) in enumerate(zip(codes, _places(codes), _places(self.codes))):
            if code.warp:
                wildness = x[:, place.start + 1] if code.warp.has_tails else np.zeros(len(x))
                candidates[place.start], owners[place.start] = (plain[:, own.start], wildness), i
        return [owners[column] for column in straight_inputs(x, y, counts, candidates)]

    @property
    def warps(self) -> dict[str, Warp]:
        return {code.name: code.warp for code in self.codes if code.warp}

    def unwarped(self) -> Self:
        return replace(self, codes=tuple(replace(code, warp=None) for code in self.codes))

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
        return self._encode(self._select(X))

    def unusual(self, X: Any) -> Array:
        """Which rows have a wild value, or lack an input that no training row lacked: (n,)."""
        columns = self._select(X)
        flags = np.zeros(len(columns[0]), dtype=bool)
        for code, column in zip(self.codes, columns, strict=True):
            values = code.read(column)
            if not code.indicator:
                flags |= np.isnan(values)
            if code.warp:
                flags |= code.warp.wildness(values) > 0
        return flags

    def unscaled(self, X: Any) -> Array:
        """X as numbers in its own units, (n, d). The mark of wild values repeats their column."""
        return self._unscaled(self._select(X))

    def scaled(self, values: Any, xp: Any = np) -> Any:
        """From `unscaled` to `transform`, for arrays or tensors; `xp` holds their functions."""
        shift, scale, limit = self._affine
        x = xp.clip((values - shift) / scale, -limit, limit)
        if not self.warps:
            return x
        parts, done = [], 0
        for code, place in zip(self.codes, _places(self.codes), strict=True):
            if code.warp:
                own = values.T[place.start : place.start + 1]
                parts += [x.T[done : place.start], xp.clip(code.warp(own, xp), -FURTHEST, FURTHEST)]
                parts += [code.warp.wildness(own, xp)] if code.warp.has_tails else []
                done = place.stop - code.indicator
        return xp.concatenate([*parts, x.T[done:]]).T

    def restore(self, x: Array) -> Array:
        """The inverse of `scaled`."""
        shift, scale, _ = self._affine
        values = x * scale + shift
        for code, place in zip(self.codes, _places(self.codes), strict=True):
            if code.warp:
                own = slice(place.start, place.stop - code.indicator)
                values[:, own] = code.warp.invert(x[:, [place.start]])
        return values

    @cached_property
    def _affine(self) -> tuple[Array, Array, Array]:
        """The shift, the scale and the largest size of each encoded column."""
        shift, scale = np.zeros(len(self.sources)), np.ones(len(self.sources))
        for code, place in zip(self.codes, _places(self.codes), strict=True):
            own = slice(place.start, place.start + len(code.means))
            shift[own], scale[own] = code.means, code.scale
        if self.standardise:
            return shift, scale, np.full_like(shift, FURTHEST)
        return np.zeros_like(shift), np.ones_like(scale), FURTHEST * (np.abs(shift) + scale)

    def _unscaled(self, columns: list[Any]) -> Array:
        values = np.empty((len(columns[0]), len(self.sources)))
        for code, column, place in zip(self.codes, columns, _places(self.codes), strict=True):
            code.write(column, values[:, place])
        return values

    def _encode(self, columns: list[Any]) -> Array:
        x = self._unscaled(columns)
        # In place, so that x is the only copy of the whole.
        with np.errstate(over="ignore"):
            for rows in blocks(len(x), x.shape[1]):
                x[rows] = self.scaled(x[rows])
        return x

    def to_state(self) -> dict[str, Any]:
        """Everything that `from_state` needs, in types that JSON holds."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        codes = tuple(
            replace(
                ColumnCode(**code),
                categories=tuple(code["categories"]),
                means=tuple(code["means"]),
                warp=Warp(**code["warp"]) if code.get("warp") else None,
            )
            for code in state["codes"]
        )
        notes, left_out = tuple(state["notes"]), tuple(state.get("left_out", ()))
        return cls(codes, state["standardise"], state["by_name"], notes, left_out)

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


def _places(codes: Sequence[ColumnCode]) -> list[slice]:
    """Each code's encoded columns."""
    ends = accumulate((len(code.names) for code in codes), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def _wild_note(name: str, values: Array, wild: Array) -> str:
    return (
        f"Input {name!r} is far from its other values in {name_rows(wild, values)}. It is scaled "
        "without those, and an extra input marks them. If they are missing values, use NaN."
    )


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
        mean, scale = mean_and_scale(values, weights)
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


def _quote(names: Any, limit: int = 20) -> str:
    return ", ".join(map(repr, names[:limit])) + (", ..." if len(names) > limit else "")
