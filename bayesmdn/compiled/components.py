"""From a linearised network's moments to the components of one real target's mixture.

This is `Linearised.smoothed_draws` and then `Kernels.mixture`, in one pass with draws in the lanes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.compiled.elementary import exp, log, tanh
from bayesmdn.compiled.jit import cached, inlined, inner
from bayesmdn.compiled.lanes import Lanes, Stack, maximum, minimum, multiply_add, stack, total
from bayesmdn.compiled.mixing import fade, softmax
from bayesmdn.compiled.normal_sums import DOUBLES, normal_mass
from bayesmdn.kernels import Kernels, gate, scale
from bayesmdn.kernels.gaussian import GaussianKernels
from bayesmdn.kernels.intervals import IntervalKernels


class Layout(NamedTuple):
    """The outputs in `order` are the logits, the scales, and last the means."""

    order: Array
    scales: Array  # each kernel's place in that order
    link: tuple[float, float, float, float]  # low, high, margin, floor
    fading: tuple[float, float, float]  # log threshold, depth, width
    shifts: Array  # (kernels,)
    window: tuple[float, float]
    shift: float
    unit: float

    @classmethod
    def of(cls, kernels: Kernels) -> "Layout | None":
        """None unless they are Gaussians for one target, under a plain softmax."""
        exact, window = kernels, (-math.inf, math.inf)
        if type(kernels) is IntervalKernels:
            exact = kernels.exact
            if kernels.is_truncated:
                window = float(kernels.window[0]), float(kernels.window[1])
        if type(exact) is not GaussianKernels or exact.n_targets > 1 or len(exact.gate.nodes) > 1:
            return None
        assert isinstance(kernels, GaussianKernels | IntervalKernels)
        order, own = np.argsort(kernels.parts == "mean", kind="stable"), kernels.gate
        low, high, floor = (each.item() for each in (*exact.link.knees, exact.link.floor))
        return cls(
            order,
            np.argsort(order)[kernels.layout[1]],
            (low, high, scale.MARGIN, floor),
            (math.log(own.threshold) if own.threshold else -math.inf, gate.DEPTH, gate.WIDTH),
            np.zeros(own.n_kernels) if own.shifts is None else own.shifts.ravel().copy(),
            window,
            exact.shift.item(),
            exact.unit.item(),
        )


@inner
def _factor(size: int, covariance: Stack, narrowing: Stack, half: Stack, root: Stack) -> bool:
    """Cholesky's factors of a group of rows' narrowed covariances, as in `cholesky_by_row`."""
    zero = largest = 0 * narrowing[0]
    for i in range(size):
        for j in range(size):
            value = zero
            for k in range(size):
                value = multiply_add(narrowing[i * size + k], covariance[k * size + j], value)
            half[j] = value
        for j in range(i + 1):
            value = zero
            for k in range(size):
                value = multiply_add(narrowing[j * size + k], half[k], value)
            root[i * size + j] = value
        largest = maximum(largest, value)
    for j in range(size):
        root[j * size + j] += 1e-9 * root[j * size + j] + 1e-13 * largest + 1e-200
        for i in range(j, size):
            for k in range(j):
                root[i * size + j] -= root[i * size + k] * root[j * size + k]
        if total(zero < root[j * size + j]) < DOUBLES:
            return False
        inverse = exp(-0.5 * log(root[j * size + j]))
        for i in range(j, size):
            root[i * size + j] *= inverse
    return True


@inlined
def _variance(z: Lanes, low: float, high: float, margin: float, floor: float) -> Lanes:
    """As `ScaleLink`, whose bounds seldom matter."""
    inside = minimum(maximum(z, low), high)
    if total((z < inside) + (inside < z)) > 0:
        z = inside + margin * tanh((z - inside) * (1 / margin))
    return exp(2 * z) + floor * floor


@inner
def _fill_row(
    layout: Layout, z: Array, root: Array, points: Array, share: float, scratch: Array, out: Any
) -> None:
    """The three arrays in `out` take log weights, means and sds, kernel by kernel."""
    size, n_kernels, groups = len(root), len(layout.scales), points.shape[1] // DOUBLES
    drawn, normals, draws = size - n_kernels, stack(points), stack(scratch)
    logs, spare = draws[size:], draws[size + n_kernels :]
    log_weights, means, variances = stack(out[0]), stack(out[1]), stack(out[2])
    (low, high), is_faded = layout.window, layout.fading[0] > -math.inf
    for group in range(groups):
        for i in range(size):
            value = 0 * normals[0] + z[layout.order[i]]
            for j in range(min(i + 1, drawn)):
                value = multiply_add(normals[j * groups + group], root[i, j], value)
            draws[i] = value
        logs[0] = 0
        if n_kernels > 1:
            normaliser = softmax(draws, n_kernels, spare)
            for k in range(n_kernels):
                logs[k] = fade(draws[k] - normaliser, *layout.fading)[0] + layout.shifts[k]
        for k in range(n_kernels):
            left, at = 0.0, k * groups + group
            for j in range(drawn, drawn + k + 1):
                left += root[drawn + k, j] ** 2
            least, most, margin, floor = layout.link
            mean = draws[drawn + k]
            variance = _variance(draws[layout.scales[k]], least, most, margin, floor) + left
            means[at], variances[at] = layout.shift + layout.unit * mean, variance
            if n_kernels > 1 and low > -math.inf:
                rate = exp(-0.5 * log(variance))
                lead, rest = normal_mass((low - mean) * rate, (high - mean) * rate, False)
                logs[k] += lead + log(rest)
        normaliser = 0 * logs[0]
        if n_kernels > 1 and (is_faded or low > -math.inf):
            normaliser = softmax(logs, n_kernels, spare)
        for k in range(n_kernels):
            log_weights[k * groups + group] = logs[k] - normaliser + share
    sds = out[2]
    for i in range(n_kernels * points.shape[1]):
        sds[i] = layout.unit * math.sqrt(sds[i])


def make_scratch(n_outputs: int, n_kernels: int) -> tuple[Array, Array]:
    """`scratch` and `squares`, for `fill`."""
    lanes = np.zeros((n_outputs + 2 * n_kernels, DOUBLES))
    return lanes, np.zeros((4, n_outputs, n_outputs, DOUBLES))


@cached
def fill(
    layout: Layout,
    z: Array,
    covariances: Array,
    narrowing: Array,
    points: Array,
    log_mass: float,
    scratch: Array,
    squares: Array,
    out: Array,
    start: int,
) -> bool:
    """Write a member's components into `out` (3, rows, components), from the column `start`.

    `z` is (outputs, rows), `covariances` (outputs, outputs, rows), `narrowing` (rows, outputs,
    outputs) and `points` (outputs, draws). It is False if a covariance has no Cholesky factor.
    """
    (size, n), share = z.shape, log_mass - math.log(points.shape[1])
    gathered, maps, half, roots = squares[0], squares[1], squares[2], squares[3]
    for first in range(0, n, DOUBLES):
        for i in range(size):
            for j in range(size):
                for lane in range(DOUBLES):
                    row = min(first + lane, n - 1)
                    gathered[i, j, lane] = covariances[i, j, row]
                    maps[i, j, lane] = narrowing[row, layout.order[i], j]
        if not _factor(size, stack(gathered), stack(maps), stack(half), stack(roots)):
            return False
        for row in range(first, min(first + DOUBLES, n)):
            own = out[0, row, start:], out[1, row, start:], out[2, row, start:]
            _fill_row(layout, z[:, row], roots[:, :, row - first], points, share, scratch, own)
    return True
