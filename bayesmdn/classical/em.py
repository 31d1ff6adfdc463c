"""Expectation maximisation for mixtures of experts (Roweis 2003)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.networks.chain import CurvatureSum
from bayesmdn.optimise import LEAST_DAMPING, Point, evaluate, newton_step

MOST_SCORING_STEPS = 10


@dataclass(frozen=True, eq=False)
class Bound:
    """The objective if the rows belonged to the kernels by `responsibilities`, (kernels, rows).

    Up to a constant it lies above the objective, and touches it where those are the weights' own.
    """

    objective: NegativeLogPosterior
    kernels: AdaptiveKernels
    responsibilities: Array

    def __call__(self, w: Array) -> tuple[float, Array]:
        likelihood, gradient = self.objective.likelihood, self.objective.precision * w
        total = 0.5 * float(gradient @ w)
        for rows, trace, t in likelihood.traces(w, likelihood.gradient_cost):
            own = self.responsibilities[:, rows]
            errors, grad = self.kernels.complete_data_nll_and_grad(trace.z, t, own)
            total += likelihood.weighted(errors, rows).sum()
            gradient += trace.gradient(likelihood.weighted(grad, rows))
        return total, gradient

    def curvature(self, w: Array) -> Array:
        """Fisher's form, which ties no expert to another or to the gate.

        So on a linear network a Newton step is weighted least squares for each expert, and one
        step of weighted logistic regression for the gate.
        """
        likelihood, total = self.objective.likelihood, CurvatureSum(len(w))
        for rows, trace, t in likelihood.traces(w, likelihood.curvature_cost):
            of_rows = self.kernels.fisher(trace.z, t, self.responsibilities[:, rows])
            total.add(trace.blocks(), likelihood.weighted(of_rows, rows), len(trace.z))
        return total.matrix()


def expectation(objective: NegativeLogPosterior, w: Array) -> Bound:
    likelihood, kernels = objective.likelihood, objective.likelihood.kernels
    assert isinstance(kernels, AdaptiveKernels)
    chunks = likelihood.traces(w, likelihood.gradient_cost)
    responsibilities = np.hstack([kernels.responsibilities(trace.z, t) for _, trace, t in chunks])
    return Bound(objective, kernels, responsibilities)


def maximisation(bound: Bound, w: Array, damping: float) -> tuple[Array, float]:
    """Scoring steps until one adds under a hundredth to what they have gained."""
    first = point = evaluate(bound, w)
    precision = bound.objective.precision
    for _step in range(MOST_SCORING_STEPS):
        before, curvature = point, bound.curvature(point.position)
        point, damping, _ = newton_step(bound, point, curvature, precision, damping)
        if before.value - point.value <= 0.01 * (first.value - point.value):
            break
    return point.position, damping


def em(objective: NegativeLogPosterior, point: Point) -> Iterator[Point]:
    """An endless stream of points, none higher than the last."""
    w, damping = point.position, LEAST_DAMPING
    while True:
        w, damping = maximisation(expectation(objective, w), w, damping)
        yield evaluate(objective, w)
