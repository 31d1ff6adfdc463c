"""Which inputs get a warp: those that need one, unless the target is a straight line in them."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.warps import Warp

TREND_ROWS = 5000
CLEAR = 16.0  # twice the log likelihood ratio that shows a trend
PER_TERM = 5.0  # the same, that each further term of a curve must gain
MOST_TERMS = 300


def with_warps(
    plain: InputEncoder, X: Any, y: Array, weights: Array, logarithms: bool = True
) -> InputEncoder:
    """The encoder with those warps, given the targets (n, D) and the rows' weights (n,)."""
    columns, codes, counted = plain.select(X), list(plain.codes), weights > 0
    sampled, notes = np.zeros(len(y), dtype=bool), {}
    sampled[np.flatnonzero(counted)[:: -(-counted.sum() // TREND_ROWS)]] = True
    for i, (code, column) in enumerate(zip(plain.codes, columns, strict=True)):
        if code.categories:
            continue
        values = code.read(column)
        rows = np.flatnonzero(counted & ~np.isnan(values))
        if warp := Warp.fit(values[rows], weights[rows], logarithms):
            codes[i] = replace(code, warp=warp)
            sampled[rows[[values[rows].argmin(), values[rows].argmax()]]] = True
            if (wild := counted & (warp.wildness(values) > 0)).any():
                notes[i] = (
                    f"Input {code.name!r} is far from its other values in "
                    f"{name_rows(wild, values)}. It is scaled without those, and an extra input "
                    "marks them. If they are missing values, use NaN."
                )
    warped = replace(plain, codes=tuple(codes))
    if not warped.warps:
        return plain
    sample = {name: pd.Series(column)[sampled] for name, column in zip(plain.columns, columns)}
    for i in _straight_inputs(plain, warped, sample, y[sampled], weights[sampled]):
        codes[i] = plain.codes[i]
    kept = [note for i, note in notes.items() if codes[i].warp]
    return replace(plain, codes=tuple(codes)).noting(*kept)


def _straight_inputs(
    plain: InputEncoder, warped: InputEncoder, X: Any, y: Array, weights: Array
) -> list[int]:
    """The positions of the warped codes in whose plain values y (n, D) is clearly linear.

    A line in the plain values must fit as well as a cubic in the warped ones, once the other
    columns are allowed for.
    """
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        x, x_plain = warped.transform(X), plain.transform(X)
    total, root = weights.sum(), np.sqrt(weights)[:, None]

    def centred(*columns: Array) -> Array:
        terms = np.column_stack(columns)
        terms = root * (terms - np.average(terms, axis=0, weights=weights))
        return terms / np.maximum(np.abs(terms).max(axis=0), 1e-300)

    def gain(target: Array, fewer: Array, more: Array) -> float:
        """Twice the log likelihood ratio of two regressions."""
        left = [target - terms @ _coefficients(terms, target) for terms in (fewer, more)]
        before, after = ((part**2).sum(axis=0) + 1e-20 * total for part in left)
        return float(total * np.log(before / after).sum())

    # Each warped code's five terms: the line, then the cubic and the wildness. They take the place
    # of the `replaced` columns of x.
    own, replaced = {}, list[int]()
    for i, ((code, place), (_, before)) in enumerate(zip(warped.places, plain.places)):
        if code.warp:
            value = x[:, place.start]
            wildness = x[:, place.start + 1] if code.warp.has_tails else np.zeros(len(x))
            own[i] = centred(x_plain[:, before.start], value, value**2, value**3, wildness)
            replaced += range(place.start, place.start + 1 + wildness.any())
    y = centred(y)
    partial = dict.fromkeys(own, y)
    if x.shape[1] + 4 * len(own) <= min(MOST_TERMS, total / 3):
        design = np.hstack([*own.values(), centred(np.delete(x, replaced, axis=1), 0 * root)])
        coefficients = _coefficients(design, y)
        residuals = y - design @ coefficients
        for j, (i, terms) in enumerate(own.items()):
            partial[i] = residuals + terms @ coefficients[5 * j : 5 * j + 5]

    def is_straight(i: int) -> bool:
        terms, target = own[i], partial[i]
        line, curve, wildness = terms[:, :1], terms[:, 1:], terms[:, 4:]
        # The ordinary rows must show the trend: a line passes through any one wild value.
        trend = gain(target, wildness, terms[:, [0, 4]])
        allowed = 3 * PER_TERM * y.shape[1]
        return trend > CLEAR and gain(target, line, curve) < min(allowed, trend / 2)

    return list(filter(is_straight, own))


def _coefficients(terms: Array, target: Array) -> Array:
    return np.linalg.lstsq(terms, target, rcond=1e-10)[0]
