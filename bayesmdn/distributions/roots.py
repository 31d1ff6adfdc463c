"""Many bracketed roots at once.

SciPy's vectorised `find_root` takes no derivative, and each evaluation here is a pass over
hundreds of components.
"""

from collections.abc import Callable

import numpy as np

from bayesmdn._core.types import Array

# Steps halve at least every second time, so this covers a bracket of 1e40 tolerances.
MAX_STEPS = 300


def find_roots(
    function: Callable[[Array, Array], tuple[Array, Array]],
    low: Array,
    high: Array,
    start: Array,
    tolerance: Array | float,
    last_step: Array | float = 0.0,
    last_value: float = np.inf,
) -> Array:
    """Solve m problems by Newton's method, bisecting wherever that strays or stalls.

    `function(x, active)` gives the value and slope of the problems numbered `active`. Each is
    negative at `low` and positive at `high`. All arrays are (m,). A problem leaves as soon as its
    step is within `tolerance`, so its answer does not depend on the others. It also leaves
    after a Newton step within `last_step` from a value within `last_value`, which spares the pass
    that would only confirm the root.
    """
    roots = np.clip(start, low, high)
    tolerances, last_steps = (np.broadcast_to(a, roots.shape) for a in (tolerance, last_step))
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
        # Where the slope is vast, a short step does not show that the root is near.
        least = tolerances[active] + 2 * np.spacing(np.abs(x))
        trusted &= (np.abs(newton - x) > least) | (np.abs(value) <= last_value)
        roots[active] = np.where(value == 0, x, np.where(trusted, newton, (low + high) / 2))
        step = np.abs(roots[active] - x)
        going = step > least
        going &= ~(trusted & (step <= last_steps[active]) & (np.abs(value) <= last_value))
        active, low, high, before_last, last = (a[going] for a in (active, low, high, last, step))
    return roots


def halley_slope(value: Array, slope: Array, curvature: Array) -> Array:
    """The slope that turns Newton's step into Halley's, which triples the correct digits."""
    with np.errstate(all="ignore"):
        # Unbounded, it would shrink the step beside a turning point as if that were a root.
        return slope * np.clip(1 - (value / slope) * (curvature / slope) / 2, 0.5, 2.0)
