"""From a user's inputs to the standardised matrix that networks take."""

import warnings
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesmdn._core.arguments import DataWarning, check_flag
from bayesmdn._core.memory import blocks, slices
from bayesmdn._core.types import Array
from bayesmdn.data.cells import quote
from bayesmdn.data.column_codes import ColumnCode, fit_column
from bayesmdn.data.columns import as_pandas, has_names, make_unique, split_columns
from bayesmdn.data.spelling import SPELLINGS, Spelling
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.data.warps import Warp

CENSORING = "bayesmdn.censoring"  # the key in `DataFrame.attrs` of `InputEncoder.censoring`
FURTHEST = 1e12  # standard deviations; squares of further inputs would overflow in a network


@dataclass(frozen=True)
class InputEncoder:
    """Encodes inputs the same way at fitting and at prediction. Holds no training rows.

    Numbers, Booleans and dates (as days) give one column each, of mean 0 and standard deviation 1
    if `standardise`. Categories are one-hot and centred but not scaled, so that a rare one does
    not become a huge input. A missing value takes the training mean. `with_warps` makes the scaling
    robust. `left_out` holds the positions of training rows that the fit does without.
    `other_spellings` say how the training file wrote its targets and weights, and `censoring`
    holds the command line's options that named its columns of censoring.
    """

    codes: tuple[ColumnCode, ...]
    standardise: bool
    by_name: bool
    notes: tuple[str, ...]
    left_out: tuple[int, ...] = ()
    other_spellings: dict[str, Spelling] = field(default_factory=dict)
    censoring: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, X: Any, *, standardise: bool = True, sample_weight: Any = None) -> Self:
        """Learn the encoding of X, (n,) or (n, columns), with optional row weights (n,)."""
        standardise = check_flag("standardise", standardise)
        X = as_pandas(X)
        columns = split_columns(X, "X")
        n_rows = len(next(iter(columns.values())))
        if n_rows == 0:
            raise ValueError("X has no rows (n_samples=0); fitting needs data.")
        weights = as_sample_weight(sample_weight, n_rows)
        notes: list[str] = []
        spellings = dict(getattr(X, "attrs", {}).get(SPELLINGS, {}))
        codes = tuple(
            fit_column(name, column, weights, notes, spellings.pop(name, None))
            for name, column in columns.items()
        )
        censoring = dict(getattr(X, "attrs", {}).get(CENSORING, {}))
        return cls(codes, standardise, has_names(X), (), (), spellings, censoring).noting(*notes)

    def noting(self, *notes: str) -> Self:
        """Warn of these, and keep them for summaries."""
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        return replace(self, notes=(*self.notes, *notes))

    @cached_property
    def places(self) -> list[tuple[ColumnCode, slice]]:
        """Each code with its encoded columns."""
        return list(zip(self.codes, slices(len(code.names) for code in self.codes)))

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
        x = self.unscaled(X)
        # In place, so that x is the only copy of the whole.
        with np.errstate(over="ignore"):
            for rows in blocks(len(x), x.shape[1]):
                x[rows] = self.scaled(x[rows])
        return x

    def unusual(self, X: Any) -> Array:
        """Which rows have a wild value, or a gap or a category that training had not: (n,)."""
        columns = self.select(X)
        flags = np.zeros(len(columns[0]), dtype=bool)
        for code, column in zip(self.codes, columns, strict=True):
            values = code.read(column)
            flags |= code.unseen(column, values) if code.indicator else np.isnan(values)
            if code.warp:
                flags |= code.warp.wildness(values) > 0
        return flags

    def unscaled(self, X: Any) -> Array:
        """X as numbers in its own units, (n, d). The mark of wild values repeats their column."""
        columns = self.select(X)
        values = np.empty((len(columns[0]), len(self.sources)))
        for (code, place), column in zip(self.places, columns, strict=True):
            code.write(column, values[:, place])
        return values

    def scaled(self, values: Any, xp: Any = np) -> Any:
        """From `unscaled` to `transform`, for arrays or tensors; `xp` holds their functions."""
        shift, scale, limit = self._affine
        x = xp.clip((values - shift) / scale, -limit, limit)
        if not self.warps:
            return x
        parts, done = [], 0
        for code, place in self.places:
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
        for code, place in self.places:
            if code.warp:
                own = slice(place.start, place.stop - code.indicator)
                values[:, own] = code.warp.invert(x[:, [place.start]])
        return values

    @cached_property
    def _affine(self) -> tuple[Array, Array, Array]:
        """The shift, the scale and the largest size of each encoded column."""
        shift, scale = np.zeros(len(self.sources)), np.ones(len(self.sources))
        for code, place in self.places:
            own = slice(place.start, place.start + len(code.means))
            shift[own], scale[own] = code.means, code.scale
        if self.standardise:
            return shift, scale, np.full_like(shift, FURTHEST)
        return np.zeros_like(shift), np.ones_like(scale), FURTHEST * (np.abs(shift) + scale)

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
                spelling=Spelling.from_state(code.get("spelling", {})),
            )
            for code in state["codes"]
        )
        notes, left_out = tuple(state["notes"]), tuple(state.get("left_out", ()))
        others = {
            name: Spelling.from_state(each)
            for name, each in state.get("other_spellings", {}).items()
        }
        files = others, {key: str(entry) for key, entry in state.get("censoring", {}).items()}
        return cls(codes, state["standardise"], state["by_name"], notes, left_out, *files)

    def select(self, X: Any) -> list[Any]:
        """The column of X, (n,), that each code reads."""
        X = as_pandas(X)
        given = split_columns(X, "X")
        if self.by_name and has_names(X):
            if absent := [name for name in self.columns if name not in given]:
                raise ValueError(
                    f"X lacks the input column{'s' if len(absent) > 1 else ''} {quote(absent)} "
                    f"that the model was fitted with; it has {quote(list(given))}."
                )
            return [given[name] for name in self.columns]
        if len(given) != len(self.codes):
            raise ValueError(
                f"X has {len(given)} column(s), but the model was fitted with {len(self.codes)}: "
                f"{quote(self.columns)}. Pass the shape (rows, {len(self.codes)}), even for "
                "one row."
            )
        return list(given.values())
