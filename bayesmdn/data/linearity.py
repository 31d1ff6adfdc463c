"""Whether targets follow a straight line in an input, which a bend would only make harder."""

import numpy as np

from bayesmdn._core.types import Array

CLEAR = 16.0  # twice the log likelihood ratio that shows a trend
PER_TERM = 5.0  # the same, that each further term of a curve must gain
MOST_TERMS = 300


def straight_inputs(
    x: Array, y: Array, weights: Array, candidates: dict[int, tuple[Array, Array]]
) -> set[int]:
    """The columns of x (n, d) in which y (n, D) is clearly linear before they were bent.

    `candidates` holds each bent column's plain values and wildness, both (n,). A line in the plain
    values must fit as well as a cubic in the bent ones, once the other columns are allowed for.
    """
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

    # Each column's terms: the line, then the cubic and the wildness.
    own = {
        column: centred(plain, x[:, column], x[:, column] ** 2, x[:, column] ** 3, wildness)
        for column, (plain, wildness) in candidates.items()
    }
    y = centred(y)
    partial = dict.fromkeys(own, y)
    if x.shape[1] + 4 * len(own) <= min(MOST_TERMS, total / 3):
        marks = [c + 1 for c, (_, wildness) in candidates.items() if wildness.any()]
        design = np.hstack([*own.values(), centred(np.delete(x, [*own, *marks], axis=1), 0 * root)])
        slopes = _coefficients(design, y)
        residuals = y - design @ slopes
        for i, (column, terms) in enumerate(own.items()):
            partial[column] = residuals + terms @ slopes[5 * i : 5 * i + 5]

    def is_straight(column: int) -> bool:
        terms, target = own[column], partial[column]
        line, curve, wildness = terms[:, :1], terms[:, 1:], terms[:, 4:]
        # The ordinary rows must show the trend: a line passes through any one wild value.
        trend = gain(target, wildness, terms[:, [0, 4]])
        allowed = 3 * PER_TERM * y.shape[1]
        return trend > CLEAR and gain(target, line, curve) < min(allowed, trend / 2)

    return set(filter(is_straight, own))


def _coefficients(terms: Array, target: Array) -> Array:
    return np.linalg.lstsq(terms, target, rcond=1e-10)[0]
