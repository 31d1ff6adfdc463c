"""Ways to lower a cost. Each is an endless stream of points, none higher than the last."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import LEAST_DAMPING, Point, bfgs, evaluate, newton_step

MOST_HALVINGS = 40


def quasi_newton(objective: NegativeLogPosterior, point: Point) -> Iterator[Point]:
    """BFGS. A failed line search starts the inverse Hessian afresh."""
    estimate = None
    while True:
        before = point
        point, estimate = bfgs(objective, point, estimate, 1)
        if point is before:
            estimate = None
        yield point


def irls(objective: NegativeLogPosterior, point: Point) -> Iterator[Point]:
    """Fisher scoring, which for a generalised linear model is IRLS (Nabney 1998).

    A step is damped only after one has overshot.
    """
    damping = LEAST_DAMPING
    while True:
        fisher = objective.likelihood.curvature(point.position, exact=False)
        point, damping, _ = newton_step(objective, point, fisher, objective.precision, damping)
        yield point


def gradient_descent(
    objective: NegativeLogPosterior,
    point: Point,
    rate: float,
    batch_size: int | None,
    rng: np.random.Generator,
) -> Iterator[Point]:
    """One pass over the rows for each point, with a move of `rate` times each mean gradient.

    A pass that raises the cost is undone and halves the rate; any other raises it by a tenth.
    No constant rate would do, since a mixture's curvature grows as its kernels narrow.
    """
    while True:
        for _ in range(MOST_HALVINGS):
            trial = evaluate(objective, one_pass(objective, point, rate, batch_size, rng))
            if trial.value <= point.value:
                point, rate = trial, 1.1 * rate
                break
            rate /= 2
        yield point


def one_pass(
    objective: NegativeLogPosterior,
    point: Point,
    rate: float,
    batch_size: int | None,
    rng: np.random.Generator,
) -> Array:
    likelihood, w = objective.likelihood, point.position
    n_rows, weights = likelihood.n_rows, likelihood.row_weights
    rate /= n_rows if weights is None else weights.sum()
    if batch_size is None or batch_size >= n_rows:
        return w - rate * point.gradient
    for batch in np.array_split(rng.permutation(n_rows), -(-n_rows // batch_size)):
        # Scaled up, a batch's gradient is an unbiased estimate of the whole one.
        estimate = replace(objective, likelihood=likelihood.subset(batch, n_rows / len(batch)))
        found = evaluate(estimate, w)
        if not np.isfinite(found.value):
            break
        w = w - rate * found.gradient
    return w
