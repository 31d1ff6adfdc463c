"""The step to which a target was rounded."""

import numpy as np

from bayesmdn._core.types import Array

ROWS_ON_GRID, VALUES_ON_GRID = 0.95, 0.7  # the least fractions
MOST_STEPS = 2000  # in a typical gap between values; a finer grid is not looked for
GAPS_TRIED = 24


def resolution_of(column: Array, weights: Array | None = None) -> float:
    """The step of the coarsest evenly spaced grid that holds nearly all values (n,), or 0.0.

    The grid may have any offset. Values must lie on it to within floating-point error or, if
    they are heavily tied, the digits to which they were printed.
    """
    values, group = np.unique(np.asarray(column, dtype=np.float64), return_inverse=True)
    counts = np.bincount(group.ravel(), weights)
    if len(values) < 2:
        return 0.0
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    size = max(abs(low), abs(high))
    single = 2.4e-7 * size
    with np.errstate(over="ignore"):
        if (values.astype(np.float32) != values).any():  # it may have been single once
            single = min(single, 1e-5 * (high - low))
    double = max(16 * np.spacing(size), 1e-12 * (high - low))
    step, gaps = _step(values, counts, double), np.diff(values)
    # A value comes in a few precisions at most; many that close together are a narrow mode.
    if single > double and (gaps > double).sum() < 3 * ((gaps > single).sum() + 1):
        step = max(step, _step(values, counts, single))
    # Whole knots, converted and printed to two decimals, tie on a grid much coarser than 0.01.
    if step and counts.sum() >= 3 * len(values) and gaps.min() > 10 * step:
        return _step(values, counts, 1.01 * step) or step
    return step


def _step(values: Array, counts: Array, noise: float) -> float:
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > noise)
    if (np.maximum.reduceat(values, starts) - values[starts]).max() > 2 * noise:
        return 0.0  # values this dense say nothing at this precision
    values, counts = values[starts], np.add.reduceat(counts, starts)
    if len(values) < 3:
        return float(np.ptp(values)) if counts.min() > 2 else 0.0
    counts = np.minimum(counts, np.sort(counts)[-2])  # a point mass lies on any grid
    gaps = np.diff(values)
    middle = np.argsort(gaps, kind="stable")[: max(2, int(0.9 * len(gaps)) + 1)]
    tried = middle[np.unique(np.linspace(0, len(middle) - 1, GAPS_TRIED).astype(int))]
    found = 0.0
    for base in np.unique(tried[(np.array([0.3, 0.5, 0.7, 0.9]) * len(tried)).astype(int)]):
        gap = float(gaps[base])
        steps = gap / np.arange(1, min(MOST_STEPS, gap / (20 * noise)) + 1)
        steps = steps[steps > 1.01 * found, None]
        misses = np.abs(gaps[tried] - np.rint(gaps[tried] / steps) * steps)
        hits = misses <= np.minimum(noise * (1 + gaps[tried] / gap), 0.1 * steps)
        for step in steps[hits.mean(axis=1) > 0.5, 0][:12]:
            if refined := _verified(values - values[base], counts, step, gap, noise):
                found = refined
                break
    return found


def _verified(offsets: Array, counts: Array, step: float, reach: float, noise: float) -> float:
    """`step`, made more exact, if the offsets are its multiples; else 0.0. It is known to within
    `noise` over `reach`, and each value that fits extends that reach."""
    while True:
        multiples = np.rint(offsets / step)
        slack = noise * (1 + np.abs(offsets) / reach)
        fits = np.abs(offsets - multiples * step) <= slack
        sure = fits & (slack < 0.15 * step)
        furthest = np.argmax(np.abs(offsets) * sure)
        if not sure[furthest] or abs(offsets[furthest]) <= reach:
            break
        step, reach = offsets[furthest] / multiples[furthest], abs(offsets[furthest])
    # Any two values lie on some grid, and a third may by chance on one of those that were tried.
    log_chance = np.sort(np.log(2 * slack[sure] / step))[2:].sum() + np.log(reach / step)
    on_grid = fits.mean() >= VALUES_ON_GRID and np.average(fits, weights=counts) >= ROWS_ON_GRID
    return float(step) if on_grid and log_chance < np.log(1e-4) else 0.0
