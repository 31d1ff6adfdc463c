"""A normal mixture's log density on a fine grid, from its derivatives at a few nodes.

Between two nodes it is Hermite's quintic. Where that differs from the cubic, which ignores the
second derivatives, the cell is halved at a point of the grid.
"""

import math

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.compiled.jit import cached, inner
from bayesmdn.compiled.normal_sums import load, log_derivatives

TOLERANCE = 5e-4  # between the quintic and the cubic. The quintic's own error is far less
FAINT = 25.0  # in nats under the highest node, from where 500 times as much will do
NOTHING = 230.0  # likewise, from where the density counts as 0


@cached
def interpolate(
    log_heights: Array,
    means: Array,
    sds: Array,
    nodes: Array,
    derivatives: Array,
    points: Array,
    scratch: Array,
) -> Array:
    """At `points` (n|1, g), which increase until the last is repeated: (n, g).

    Sorted `nodes` (n, e) span the points and resolve every component. `derivatives` (3, n, e) are
    as `rough_profile` gives them.
    """
    found = np.empty((len(means), points.shape[1]))
    pending = np.empty((66, 4))  # right ends that are still to reach: x and its derivatives
    for row in range(len(means)):
        load(log_heights[row], means[row], sds[row], scratch)
        own, top = points[min(row, len(points) - 1)], -math.inf
        grid = own[: np.searchsorted(own, own[-1]) + 1]
        for value in derivatives[0, row]:
            top = value if value > top else top
        done, last, left = 0, -1, (0.0, 0.0, 0.0, 0.0)
        for node in range(nodes.shape[1] - 1):
            if done == len(grid) or grid[done] > nodes[row, node + 1]:
                continue
            if last != node:
                left = _node(nodes[row], derivatives[:, row], node, scratch)
            last = node + 1
            right, depth = _node(nodes[row], derivatives[:, row], last, scratch), 0
            stop = done
            while stop < len(grid) and grid[stop] <= right[0]:
                stop += 1
            while True:
                if _fill(left, right, top, grid[done:stop], found[row, done:stop]):
                    done, left = stop, right
                    if not depth:
                        break
                    depth -= 1
                    x, value, slope, curvature = pending[depth]
                    right = x, value, slope, curvature
                    while stop < len(grid) and grid[stop] <= x:
                        stop += 1
                else:
                    for i in range(4):
                        pending[depth, i] = right[i]
                    stop, depth = (done + stop + 1) // 2, depth + 1
                    right = _exact(grid[stop - 1], scratch)
        found[row, len(grid) :] = found[row, len(grid) - 1]
    return found


Node = tuple[float, float, float, float]


@inner
def _exact(x: float, scratch: Array) -> Node:
    value, slope, curvature = log_derivatives(x, scratch)
    return x, value, slope, curvature


@inner
def _node(nodes: Array, derivatives: Array, i: int, scratch: Array) -> Node:
    if math.isnan(derivatives[2, i]):
        return _exact(nodes[i], scratch)
    return nodes[i], derivatives[0, i], derivatives[1, i], derivatives[2, i]


@inner
def _fill(left: Node, right: Node, top: float, points: Array, out: Array) -> bool:
    """Interpolate at the points, unless that would be too rough."""
    depth = top - max(left[1], right[1])
    is_empty = depth > NOTHING
    if is_empty or not len(points) or points[0] == right[0]:
        for j in range(len(points)):
            out[j] = -math.inf if is_empty else right[1]
        return True
    length = right[0] - left[0]
    rise, first, second = right[1] - left[1], left[2] * length, right[2] * length
    square, cube = 3 * rise - 2 * first - second, first + second - 2 * rise
    # What the cubic lacks of half the second derivative, at each end.
    at_left = left[3] * length**2 / 2 - square
    at_right = right[3] * length**2 / 2 - square - 3 * cube
    if not abs(at_left) + abs(at_right) <= 32 * TOLERANCE * (500 if depth > FAINT else 1):
        return False
    for j in range(len(points)):
        t = (points[j] - left[0]) * (1 / length)
        quintic = (1 - t) ** 2 * (at_left + t * (at_right - at_left))
        out[j] = left[1] + t * (first + t * (square + t * cube + quintic))
    return True
