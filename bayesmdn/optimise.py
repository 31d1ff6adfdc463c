"""Minimisers for a smooth cost whose curvature is known. Each step returns a new state."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, get_blas_funcs, get_lapack_funcs

from bayesmdn._core.types import Array

Cost = Callable[[Array], tuple[float, Array]]
Solver = Callable[[Array], Array]

LEAST_DAMPING, MOST_DAMPING = 1e-6, 1e12


@dataclass(frozen=True)
class Point:
    position: Array
    value: float
    gradient: Array


def evaluate(cost: Cost, position: Array) -> Point:
    """The cost at a position; infinite if it overflows there."""
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        value, gradient = cost(position)
        is_finite = np.isfinite(value + gradient.sum())
    return Point(position, value if is_finite else np.inf, gradient)


def cholesky(matrix: Array, diagonal: Array | float) -> Array | None:
    """The lower factor of `matrix` plus a diagonal, or None if that is not positive definite."""
    shifted = matrix.copy().T  # symmetric, so this is the column order that LAPACK wants
    np.einsum("ii->i", shifted)[:] += diagonal
    factor, failed = get_lapack_funcs("potrf", [shifted])(shifted, lower=True, overwrite_a=True)
    return None if failed else factor


def solver(factor: Array) -> Solver:
    """For one vector, two triangular solves are several times as fast as LAPACK's own call."""
    solve = get_blas_funcs("trsv", [factor])
    return lambda v: solve(factor, solve(factor, v, lower=1), lower=1, trans=1).astype(float)


def newton_step(
    cost: Cost, point: Point, curvature: Array, diagonal: Array, damping: float
) -> tuple[Point, float, Solver]:
    """One Newton step on `curvature + diag(diagonal)`, damped (Levenberg) until the cost falls.

    Returns the new point, the damping for the next step, and a solver for the damped matrix.
    """

    def factorise(damping: float) -> Solver | None:
        factor = cholesky(curvature, diagonal + damping)
        return None if factor is None else solver(factor)

    return damped_step(cost, point, factorise, 1.0, damping, 0.01 * diagonal.min())


def damped_step(
    cost: Cost,
    point: Point,
    factorise: Callable[[float], Solver | None],
    metric: Array | float,
    damping: float,
    noticeable: float,
) -> tuple[Point, float, Solver]:
    """As `newton_step`, where `factorise` adds the damping times `metric` to the diagonal.

    After a failed step the damping is at least `noticeable`.
    """
    solve: Solver = np.zeros_like
    while damping < MOST_DAMPING:
        if found := factorise(damping):
            solve = found
            step = -solve(point.gradient)
            promised = 0.5 * step @ (damping * metric * step - point.gradient)
            if promised < 1e-13 * (1 + abs(point.value)):  # too small for the cost to show
                return evaluate(cost, point.position + step), damping, solve
            trial = evaluate(cost, point.position + step)
            ratio = (point.value - trial.value) / promised
            if ratio > 0:
                change = 0.2 if ratio > 0.6 else 1.0 if ratio > 0.25 else 2.0
                return trial, max(damping * change, LEAST_DAMPING), solve
        damping = max(5 * damping, noticeable)
    return point, 1.0, solve


def backtrack(cost: Cost, point: Point, direction: Array) -> Point | None:
    """The first point along a downhill direction at which the cost falls enough."""
    slope, length = float(direction @ point.gradient), 1.0
    for _ in range(20):
        trial = evaluate(cost, point.position + length * direction)
        excess = trial.value - point.value - length * slope
        if excess <= -0.999 * length * slope:
            return trial
        length *= float(np.clip(-0.5 * length * slope / excess, 0.1, 0.5))
    return None


def quasi_newton(cost: Cost, point: Point, solve: Solver, steps: int, tolerance: float) -> Point:
    """Limited-memory BFGS that starts from a factorised curvature, and so reuses its cost.

    Stops once a step promises to lower the cost by less than `tolerance`.
    """
    pairs: list[tuple[Array, Array, Array, float]] = []
    solved, scale = solve(point.gradient) if steps else point.gradient, 1.0
    for _step in range(steps):
        # The solver is linear, so one solve for each new gradient serves the whole recursion.
        rest, direction, amounts = -point.gradient, -solved, []
        for move, change, solved_change, product in reversed(pairs):
            amounts.append(move @ rest / product)
            rest -= amounts[-1] * change
            direction -= amounts[-1] * solved_change
        direction *= scale
        for (move, change, _, product), amount in zip(pairs, reversed(amounts), strict=True):
            direction += (amount - change @ direction / product) * move
        if -0.5 * direction @ point.gradient < tolerance:
            break
        trial = backtrack(cost, point, direction)
        if trial is None:
            break
        move, change = trial.position - point.position, trial.gradient - point.gradient
        point, before, solved = trial, solved, solve(trial.gradient)
        product, expected = float(move @ change), float(change @ (solved - before))
        if product > 0 and expected > 0:
            pairs.append((move, change, solved - before, product))
            scale = product / expected  # so that most steps are accepted at their first length
    return point


def bfgs(
    cost: Cost, point: Point, inverse_hessian: Array | None, steps: int
) -> tuple[Point, Array]:
    """BFGS steps that hand back their inverse Hessian, so that a later call can go on from it."""
    if inverse_hessian is None:
        inverse_hessian = np.eye(len(point.position)) / max(
            float(np.linalg.norm(point.gradient)), 1.0
        )
    estimate = np.array(inverse_hessian, order="F")
    for _ in range(steps):
        trial = backtrack(cost, point, -estimate @ point.gradient) if point.gradient.any() else None
        if trial is None:
            break
        move, change = trial.position - point.position, trial.gradient - point.gradient
        product, point = move @ change, trial
        if product > 1e-12:
            pulled = estimate @ change
            other = (0.5 * (1 + change @ pulled / product) * move - pulled) / product
            pair = np.array([move, other])
            estimate = blas.dgemm(1.0, pair.T, pair[::-1], 1.0, estimate, overwrite_c=True)
    return point, estimate
