"""Training rows, checked and encoded."""

import hashlib
import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.data.columns import check_row_order
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.rounding import resolution_of
from bayesmdn.data.targets import as_sample_weight, check_counts
from bayesmdn.data.warp_choice import with_warps
from bayesmdn.data.wild import wild_targets
from bayesmdn.kernels import Gaussian, KernelFamily
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.networks import Linear
from bayesmdn.targets import Censored
from bayesmdn.targets.kinds import by_column
from bayesmdn.targets.observations import check_possible
from bayesmdn.targets.settling import stated

if TYPE_CHECKING:
    from bayesmdn.model.mdn import MDN


def digest(*parts: Any) -> str:
    """A hash of arrays and plain values."""
    total = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        total.update(repr(part.shape if is_array else part).encode())
        if is_array:
            total.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    return total.hexdigest()


@dataclass(frozen=True, eq=False)
class TrainingRows:
    x: Array  # (rows, inputs), encoded
    y: Array  # (rows, targets), in the user's units
    weights: Array | None  # (rows,), all positive
    target_names: tuple[str, ...]
    # The digest as read, before any warp: the same for every network on the same table.
    source: str = ""
    ends: Array | None = None  # (rows, 2), of a censored target, whose `y` is a typical value

    @property
    def exact(self) -> Array:
        """Whether each row's target is known exactly."""
        return np.full(len(self.y), True) if self.ends is None else np.equal(*self.ends.T)

    def take(self, kept: Array) -> Self:
        weights, ends = (None if a is None else a[kept] for a in (self.weights, self.ends))
        return replace(self, x=self.x[kept], y=self.y[kept], weights=weights, ends=ends)

    @classmethod
    def read(
        cls, encoder: InputEncoder, family: KernelFamily, X: Any, y: Any, sample_weight: Any
    ) -> Self:
        """Rows of weight zero and `encoder.left_out` go, so that they set no bound or centre."""
        source = encoder.warps and cls.read(encoder.unwarped(), family, X, y, sample_weight).source
        x = encoder.transform(X)
        values, ends, names = read_targets(family, y, len(x))
        weights = as_sample_weight(sample_weight, len(x))
        counted = np.ones(len(x), dtype=bool) if weights is None else weights > 0
        counted[[row for row in encoder.left_out if row < len(x)]] = False
        if not counted.all():
            kept = np.flatnonzero(counted)
            for block in blocks(len(kept), x.shape[1]):  # in place, to spare a second copy
                x[block] = x[kept[block]]
            x, values = x[: len(kept)], values[kept]
            weights, ends = (None if a is None else a[kept] for a in (weights, ends))
        rows = cls(x, family.canonical(values), weights, names, ends=ends)
        return replace(rows, source=source or rows.digest())

    def resolution(self, family: KernelFamily) -> Array:
        """Each target's rounding step, or 0: (targets,)."""
        if not family.numeric:
            return np.zeros(self.y.shape[1])
        exact = self.exact
        forms, weights = [self.y[exact]], None if self.weights is None else self.weights[exact]
        if isinstance(family, CircularFamily):  # wrapping splits a grid from -pi to pi in two
            forms.append(self.y - family.period * (self.y > family.period / 2))
        return np.max([[resolution_of(c, weights) for c in y.T] for y in forms], axis=0)

    def digest(self) -> str:
        return digest(self.x, self.y, self.weights, *([] if self.ends is None else [self.ends]))


def read_targets(
    family: KernelFamily, y: Any, n_rows: int
) -> tuple[Array, Array | None, tuple[str, ...]]:
    """The user's targets as (rows, targets), any ends of censored ones, and their names."""
    if not isinstance(y, Censored):
        values, names = family.read_targets(y, n_rows)
        return values, None, names
    if not family.real:
        raise ValueError(f"Only a real target can be censored, not one of {family!r}.")
    values, names = family.read_targets({y.name or "y": y.typical}, n_rows)
    return values, None if y.exact.all() else y.ends, names


def fit_encoder(model: "MDN", X: Any, y: Any, sample_weight: Any) -> InputEncoder:
    """Check training data, and settle how its inputs are scaled and which rows are left out.

    Without `model.standardise`, every row and value is taken as it is.
    """
    family, standardise = model.kernels or Gaussian(1), model.standardise
    encoder = InputEncoder.fit(X, standardise=standardise, sample_weight=sample_weight)
    check_row_order(X, y=y, sample_weight=sample_weight)
    n_rows = len(encoder.select(X)[0])
    values, ends, names = read_targets(family, y, n_rows)
    given = as_sample_weight(sample_weight, n_rows)
    weights = np.ones(n_rows) if given is None else given
    check_counts(weights[weights > 0])
    if family.real:
        counted = weights > 0
        for name, kind, column in zip(names, by_column(model.target, names), values.T, strict=True):
            if kind:
                check_possible(stated(kind), column, ends, name, counted)
        known = weights if ends is None else weights * np.equal(*ends.T)
        wild = _wild_cells(encoder.transform(X), values, known)
        outcome = "The fit leaves that out; MDN(standardise=False) keeps every row."
        if not standardise:
            outcome = "It stays in the fit, since standardise=False."
        notes = [
            f"Target {name!r} has an outlier in {name_rows(cells, column)}, far beyond the tail of "
            f"its other values. {outcome}"
            for name, cells, column in zip(names, wild.T, values.T, strict=True)
            if cells.any()
        ]
        if standardise and notes:
            left_out = np.flatnonzero(wild.any(axis=1))
            weights[left_out] = 0
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                codes = InputEncoder.fit(X, sample_weight=weights).codes
            encoder = replace(encoder, codes=codes, left_out=tuple(left_out.tolist()))
        encoder = encoder.noting(*notes)
    family.review_targets(values[weights > 0], names)
    if not standardise:
        return encoder
    # Angles and classes have no straight line to keep.
    trend = values if family.real else np.zeros((n_rows, 1))
    return with_warps(encoder, X, trend, weights, logarithms=not isinstance(model.network, Linear))


def _wild_cells(x: Array, values: Array, weights: Array) -> Array:
    """Booleans like `values`, (rows, targets)."""
    if not weights.any():
        return np.zeros(values.shape, dtype=bool)
    wild = np.column_stack([wild_targets(x, column, weights) for column in values.T])
    return wild if weights[~wild.any(axis=1)].any() else np.zeros_like(wild)
