"""Many bracketed roots at once."""

from collections.abc import Callable

import numpy as np

from bayesmdn.data.arguments import Array

# Steps halve at least every second time, so this covers a bracket of 1e40 tolerances.
MAX_STEPS = 300


def find_roots(
    function: Callable[[Array, Array], tuple[Array, Array]],
    low: Array,
    high: Array,
    start: Array,
    tolerance: Array | float,
) -> Array:
    """Solve m problems by Newton's method, bisecting wherever that strays or stalls.

    `function(x, active)` gives the value and slope of the problems numbered `active`. Each is
    negative at `low` and positive at `high`. All arrays are (m,). A problem leaves as soon as its
    step is within `tolerance`, so its answer does not depend on the others.
    """
    roots = np.clip(start, low, high)
    tolerances = np.broadcast_to(tolerance, roots.shape)
    active = np.arange(len(roots))
    last = before_last = 2 * (high - low)
    for _ in range(MAX_STEPS):
        if not active.size:
            break
        x = roots[active]
        value, slope = function(x, active)
        low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
        with np.errstate(all="ignore"):
            newton = x - value / slope
        trusted = (low <= newton) & (newton <= high) & (np.abs(newton - x) <= before_last / 2)
        trusted &= np.isfinite(slope) & (slope > 0)
        roots[active] = np.where(value == 0, x, np.where(trusted, newton, (low + high) / 2))
        step = np.abs(roots[active] - x)
        going = step > tolerances[active] + 2 * np.spacing(np.abs(x))
        active, low, high, before_last, last = (a[going] for a in (active, low, high, last, step))
    return roots
