"""Leapfrog integration, compiled where the model's gradient is, and in Python where it is not.

The momentum is whitened: with a mass matrix LL' it is standard normal, and moves the weights at
L'⁻¹ times itself. So it stays valid when the mass matrix changes between two integrations.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload, register_jitable

from bayesmdn._core.types import Array
from bayesmdn.compiled.gradient import nll_and_grad
from bayesmdn.compiled.jit import INNER, cached

# Plain functions to Python, which compiled code may call too.
shared = register_jitable(error_model="numpy")
vectorised = register_jitable(**INNER, fastmath={"reassoc", "contract"})


class Landscape(NamedTuple):
    """The weights' posterior at given alphas, in the prior's basis."""

    model: Any  # a packed likelihood, or a function from weights to their error and its gradient
    precision: Array
    factor: Array  # L, in single precision: (weights, weights), or its diagonal as (weights, 1)
    rotation: Array  # the basis, which turns the weights from `start` on; empty for none
    start: int


@shared
def leap(
    velocity: Callable[[Any, Array], Array],
    potential: Callable[[Any, Array], tuple[Any, Array]],
    context: Any,
    position: Array,
    momentum: Array,
    grad: Array,
    step: Any,
) -> tuple[Array, Array, Any, Array]:
    """One step. Gives the position, the momentum, and what `potential` gives there."""
    momentum = _add(momentum, -0.5 * step, grad)
    position = _add(position, step, velocity(context, momentum))
    height, grad = potential(context, position)
    return position, _add(momentum, -0.5 * step, grad), height, grad


@shared
def _add(start: Array, factor: Any, change: Array) -> Array:
    return start + factor * change


@vectorised
def _substitute(factor: Array, x: Array, transposed: bool) -> None:
    size = len(x)
    if factor.shape[1] == 1:
        for i in range(size):
            x[i] /= factor[i, 0]
    elif transposed:
        for i in range(size - 1, -1, -1):
            x[i] = known = x[i] / factor[i, i]
            for j in range(i):
                x[j] -= known * factor[i, j]
    else:
        for i in range(size):
            rest = x[i]
            for j in range(i):
                rest -= factor[i, j] * x[j]
            x[i] = rest / factor[i, i]


@cached
def _solve(factor: Array, right: Array, transposed: bool) -> Array:
    """Memory bounds this, hence single precision. Rounding changes the path, not the target."""
    x, solution = np.empty(len(right), np.float32), np.empty(len(right))
    for i in range(len(x)):
        x[i] = right[i]
    _substitute(factor, x, transposed)
    for i in range(len(x)):
        solution[i] = x[i]
    return solution


@cached
def _turn(rotation: Array, start: int, vector: Array, transposed: bool) -> Array:
    """As `Basis.weights`, or transposed as `Basis.coordinates`."""
    if not len(rotation):
        return vector
    turned, width = np.empty(len(vector)), (len(vector) - start) // len(rotation)
    for i in range(len(vector)):
        turned[i] = vector[i] if i < start else 0.0
    for a in range(len(rotation)):
        for b in range(len(rotation)):
            entry = rotation[b, a] if transposed else rotation[a, b]
            into, out_of = turned[start + a * width :], vector[start + b * width :]
            for i in range(width):
                into[i] += entry * out_of[i]
    return turned


@cached
def _add_prior(precision: Array, u: Array, gradient: Array) -> float:
    """The prior's energy, whose gradient is added to `gradient`."""
    energy = 0.0
    for i in range(len(u)):
        gradient[i] += precision[i] * u[i]
        energy += 0.5 * precision[i] * u[i] * u[i]
    return energy


@cached
def _kinetic(momentum: Array) -> float:
    energy = 0.0
    for i in range(len(momentum)):
        energy += 0.5 * momentum[i] * momentum[i]
    return energy


def _evaluate(model: Any, w: Array) -> tuple[float, Array]:
    return model(w)


@overload(_evaluate, strict=False)
def _evaluate_packed(model: Any, w: Any) -> Any:
    def evaluate(model: Any, w: Array) -> tuple[float, Array]:
        gradient = np.empty(len(w))
        return nll_and_grad(model, w, gradient), gradient

    return evaluate


@shared
def _velocity(land: Landscape, momentum: Array) -> Array:
    return _solve(land.factor, momentum, np.bool_(True))


@shared
def _potential(land: Landscape, u: Array) -> tuple[float, Array]:
    error, gradient = _evaluate(land.model, _turn(land.rotation, land.start, u, np.bool_(False)))
    gradient = _turn(land.rotation, land.start, gradient, np.bool_(True))
    height = error + _add_prior(land.precision, u, gradient)
    return height, _solve(land.factor, gradient, np.bool_(False))


def _integrate(
    land: Landscape, u: Array, momentum: Array, step: float, count: int, limit: float
) -> tuple[Array, Array, float, int]:
    height, grad = _potential(land, u)
    before = height + _kinetic(momentum)
    rise = lowest = highest = 0.0
    for done in range(count):
        u, momentum, height, grad = leap(_velocity, _potential, land, u, momentum, grad, step)
        rise = height + _kinetic(momentum) - before
        if not (rise - lowest < limit and highest - rise < limit):
            return u, momentum, np.inf, done + 1
        lowest, highest = min(lowest, rise), max(highest, rise)
    return u, momentum, rise, count


_integrate_packed = cached(_integrate)


def integrate(
    land: Landscape, u: Array, momentum: Array, step: float, count: int, limit: float
) -> tuple[Array, Array, float, int]:
    """The end of `count` steps, its momentum, the rise in energy, and the steps taken.

    Once the energy has ranged over more than `limit`, it stops with an infinite rise. That
    happens to a path exactly if it happens to its reverse.
    """
    run = _integrate if callable(land.model) else _integrate_packed
    return run(land, u, momentum, step, count, limit)
