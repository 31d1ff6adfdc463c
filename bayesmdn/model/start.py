"""Weights to begin a fit with."""

import numpy as np
from scipy import linalg

from bayesmdn._core.memory import BUDGET_FLOATS
from bayesmdn._core.types import Array
from bayesmdn.model import Problem

START_ROWS = 10_000
MOST_IRLS_INPUTS = 500  # its cost grows with their cube


def starting_weights(problem: Problem, rng: np.random.Generator, ridge: float = 0.05) -> Array:
    """Random weights about the targets' own distribution.

    With fixed kernels the last layer then takes one step of penalised IRLS towards each kernel's
    responsibility for each target (Hjorth 1999, equation 93).
    """
    count = min(START_ROWS, BUDGET_FLOATS // problem.likelihood.gradient_cost)
    likelihood = problem.likelihood.sample(count, rng, scaled=False)
    w = problem.network.start(problem.kernels.start(likelihood.targets, rng), rng)
    labels = problem.kernels.soft_labels(likelihood.targets)
    if labels is not None:
        last = problem.network.trace(w, likelihood.features).blocks()[-1]
        if len(last.inputs) <= MOST_IRLS_INPUTS:
            w[last.weights] = irls_step(last.inputs, labels, likelihood.row_weights, ridge).ravel()
    return w


def irls_step(design: Array, labels: Array, row_weights: Array | None, ridge: float) -> Array:
    """Weights (classes, features) for independent logistic outputs.

    `design` is (features, rows) and `labels` (classes, rows). The step starts from probabilities
    halfway between the labels and uniform, as in Nabney (1998).
    """
    guess = (labels + 1 / len(labels)) / 2
    variance = guess * (1 - guess)
    working = np.log(guess / (1 - guess)) + (labels - guess) / variance
    working -= working.mean(axis=0)  # a softmax ignores the common part, and the prior dislikes it
    if row_weights is not None:
        variance = variance * row_weights
    penalty, pairs = ridge * np.eye(len(design)), zip(variance, working, strict=True)
    # Each class's weighted least squares: (Φ D Φ' + ridge I) w = Φ D z.
    systems = (((design * d) @ design.T + penalty, design @ (d * z)) for d, z in pairs)
    return np.array([linalg.lstsq(*system, lapack_driver="gelsy")[0] for system in systems])
