"""Targets that cannot belong with the others: slips, and codes for a missing value."""

import re

import numpy as np

from bayesmdn._core.types import Array

FALSE_ALARMS = 2e-3  # the chance that a Pareto tail leaves a gap that is taken for a slip
LEAST_RATIO = 3.0  # of a wild value's distance from the median to the next one's
TAIL_ROWS, TIP_ROWS = 30, 5
MOST_SLIPS = 20

_CODE = re.compile(r"-9|-?(99+(\.9+)?|99+[0-8]|777+|888+|3276[78]|65535|214748364[78])")


def is_code(value: float) -> bool:
    """Whether a value is written like a code for "missing": 99, -999.9, 9998, 32767, 1e20."""
    text = f"{value:.0f}" if value == round(value) else f"{value:.7g}"
    return abs(value) >= 1e20 or _CODE.fullmatch(text) is not None


def wild_targets(x: Array, column: Array, weights: Array) -> Array:
    """Which of one target's values (n,) are wild, given the inputs x (n, d): Booleans (n,)."""
    wild, counted = np.zeros(len(column), dtype=bool), weights > 0
    wild[counted] = _codes(column[counted], weights[counted])
    rest = np.flatnonzero(counted & ~wild)
    slips = rest[_slips(column[rest], weights[rest])]
    if len(slips):
        wild[slips] = True
        others = (counted & ~wild)[:, None]
        low = x.min(axis=0, where=others, initial=np.inf)
        high = x.max(axis=0, where=others, initial=-np.inf)
        # An input that is itself far out may well explain its target.
        beyond = np.maximum(low - x[slips], x[slips] - high) > (high - low) / 4
        wild[slips[beyond.any(axis=1)]] = False
    return wild


def _median(values: Array, counts: Array) -> float:
    order = np.argsort(values)
    below = np.cumsum(counts[order])
    sides = [np.searchsorted(below, below[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[sides]].mean())


def _codes(column: Array, counts: Array) -> Array:
    """Codes far beyond the other values on their side, however many rows hold them."""
    distinct = np.unique(column)
    codes = [value for value in {*distinct[:3], *distinct[-3:]} if is_code(value)]
    others = np.setdiff1d(distinct, codes)
    if not codes or len(others) < 2 or np.abs(others).max() >= 1e19:
        return np.zeros(len(column), dtype=bool)
    if np.mean([f"{value:.7g}".endswith("9") for value in others[:20]]) > 0.5:
        return np.zeros(len(column), dtype=bool)  # prices: 19.99, 49.99, 999.99
    ordinary = ~np.isin(column, codes)
    middle = _median(column[ordinary], counts[ordinary])
    least = max(np.subtract(*np.quantile(others, [0.75, 0.25])), np.diff(others).min()) / 2
    low = middle - LEAST_RATIO * max(middle - others[0], least)
    high = middle + LEAST_RATIO * max(others[-1] - middle, least)
    return ~ordinary & ((column < low) | (column > high))


def _slips(column: Array, counts: Array) -> Array:
    """Positions of a few values beyond a gap that the tail of the others does not explain.

    In a Pareto tail, j log(d[j] / d[j + 1]) for the j-th largest distance d is exponential, with
    the mean that Hill (1975) estimates. Lighter tails leave smaller gaps.
    """
    total, none = counts.sum(), np.empty(0, dtype=int)
    steps = np.diff(np.unique(column))
    if len(steps) < 2:
        return none
    # A step is added so that the first few counts, 1, 2, 3, are no heavy tail.
    distances = np.abs(column - _median(column, counts)) + steps.min()
    order = np.argsort(-distances, kind="stable")
    logs, above = np.log(distances[order]), np.cumsum(counts[order])
    off_centre = counts[distances > distances.min()].sum()

    def hill(start: int, rows: float) -> float:
        """The mean scaled gap over the `rows` rows from `start`."""
        stop = min(int(np.searchsorted(above, above[start - 1] + rows, "right")), len(logs) - 1)
        return float(above[start:stop] @ -np.diff(logs[start : stop + 1]) / rows)

    most = min(max(3, total / 200), max(1, total / 20), MOST_SLIPS)
    cuts = np.flatnonzero((-np.diff(logs) > np.log(LEAST_RATIO)) & (above[:-1] <= most)) + 1
    for cut in cuts[::-1]:
        left, far = off_centre - above[cut - 1], column[order[:cut]]
        rows = np.clip(left // 4, TIP_ROWS, TAIL_ROWS)
        if left < 1.5 * TIP_ROWS or _is_a_mode(far, above[cut - 1], distances[order[cut]]):
            continue
        usual = max(hill(cut, rows), hill(cut, TIP_ROWS))
        gap = above[cut - 1] * (logs[cut - 1] - logs[cut])
        if gap > usual * rows * (FALSE_ALARMS ** (-1 / rows) - 1):
            return order[:cut]
    return none


def _is_a_mode(far: Array, rows: float, reach: float) -> bool:
    """Slips scatter, or repeat exactly. Values that gather, and repeated zeros, are real."""
    return bool((np.diff(np.unique(far)) < 2 * reach).any() or (rows > 1 and not far.any()))
