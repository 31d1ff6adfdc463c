"""The posterior's shape along the axes of a Gaussian fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bayesmdn.data.arguments import Array, check_count
from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.belief import Belief
from bayesmdn.priors import WeightPrior

OFFSETS = np.linspace(-3, 3, 49)  # in the Gaussian's standard deviations
N_DIRECTIONS, LEAST_EIGENVALUE = 5, 0.1


@dataclass(frozen=True, eq=False)
class Axes:
    """Directions in which both a Gaussian and the prior are independent, best determined first."""

    mean: Array
    steps: Array  # (directions, weights): one standard deviation along each
    duals: Array  # (directions, weights): `duals @ steps.T` is the identity
    shrinkage: Array  # (directions,): the Gaussian's standard deviation over the prior's

    @classmethod
    def of(cls, prior: WeightPrior, belief: Belief, alpha: Array | None = None) -> Self:
        """Against the prior at `alpha`, by default the belief's own."""
        scale = np.sqrt(prior.precision(belief.alpha if alpha is None else alpha))[:, None]
        relative = prior.basis.matrix_coordinates(belief.matrix()) * scale * scale.T
        values, vectors = np.linalg.eigh(relative)
        shrinkage = np.sqrt(np.maximum(values, 1e-15 * values.max()))
        steps = prior.basis.weights(vectors * shrinkage / scale).T
        duals = prior.basis.weights(vectors / shrinkage * scale).T
        return cls(belief.mean, steps, duals, shrinkage)

    @classmethod
    def of_prior(cls, prior: WeightPrior, alpha: Array) -> Self:
        scale = np.sqrt(prior.precision(alpha))
        steps, duals = (prior.basis.weights(np.diag(s)).T for s in (1 / scale, scale))
        return cls(np.zeros_like(scale), steps, duals, np.ones_like(scale))

    @property
    def eigenvalues(self) -> Array:
        """Of the data's curvature, relative to the prior precision."""
        return np.maximum(self.shrinkage**-2 - 1, 0)

    def weights(self, white: Array) -> Array:
        return self.mean + white @ self.steps

    def whiten(self, weights: Array) -> Array:
        return (weights - self.mean) @ self.duals.T


def _spread_directions(eigenvalues: Array) -> list[int]:
    """From the best determined direction to one that the prior governs."""
    logs = np.log(np.maximum(eigenvalues, 1e-12))
    wanted = np.linspace(logs[0], np.log(LEAST_EIGENVALUE), N_DIRECTIONS)
    return np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1)).tolist()


def profiles(fit: EvidenceFit, directions: Sequence[int] | None) -> pd.DataFrame:
    """The log posterior at the fit's alphas along Laplace's axes, less its value at the fit."""
    problem, belief = fit.problem, fit.runs[0].laplace
    axes = Axes.of(problem.prior, belief)
    if directions is None:
        directions = _spread_directions(axes.eigenvalues)
    if np.ndim(directions) != 1 or not len(directions):
        raise ValueError(f"directions must be a list such as [0, 5]; got {directions!r}.")
    for direction in directions:
        check_count("directions", direction, minimum=0, maximum=problem.n_weights - 1)

    def height(w: Array) -> float:
        return problem.prior.log_density(w, belief.alpha) - problem.likelihood.error_gradient(w)[0]

    peak, tables = height(belief.mean), {}
    for direction in directions:
        line = belief.mean + OFFSETS[:, None] * axes.steps[direction]
        columns = {
            "true": [height(w) - peak for w in line],
            "quadratic": -0.5 * OFFSETS**2,
            "eigenvalue": axes.eigenvalues[direction],
        }
        tables[int(direction)] = pd.DataFrame(columns, OFFSETS)
    return pd.concat(tables, names=["direction", "offset"])


def whitened(prior: WeightPrior, belief: Belief, weights: Array) -> pd.DataFrame:
    """Draws (draws, weights) along each axis; standard normal if the Gaussian is right."""
    axes = Axes.of(prior, belief)
    white = axes.whiten(weights)
    low, median, high = np.quantile(white, [0.05, 0.5, 0.95], axis=0)
    columns = {"eigenvalue": axes.eigenvalues, "mean": white.mean(axis=0), "sd": white.std(axis=0)}
    table = pd.DataFrame({**columns, "low": low, "median": median, "high": high})
    return table.rename_axis("direction")
