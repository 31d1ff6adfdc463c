"""The posterior's shape along the axes of a Gaussian fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_count
from bayesmdn._core.types import Array
from bayesmdn.evidence import EvidenceFit
from bayesmdn.posterior.axes import PrincipalAxes
from bayesmdn.posterior.gaussian import GaussianPosterior
from bayesmdn.priors import WeightPrior

OFFSETS = np.linspace(-3, 3, 49)  # in the Gaussian's standard deviations
N_DIRECTIONS, LEAST_EIGENVALUE = 5, 0.1


def _default_directions(eigenvalues: Array) -> list[int]:
    """From the best determined direction to one that the prior governs."""
    logs = np.log(np.maximum(eigenvalues, 1e-12))
    wanted = np.linspace(logs[0], np.log(LEAST_EIGENVALUE), N_DIRECTIONS)
    return np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1)).tolist()


def profiles(fit: EvidenceFit, directions: Sequence[int] | None) -> pd.DataFrame:
    """The log posterior at the fit's alphas along Laplace's axes, less its value at the fit."""
    problem, posterior = fit.problem, fit.gaussians("laplace")[0]
    axes = PrincipalAxes.of(problem.prior, posterior)
    if directions is None:
        directions = _default_directions(axes.eigenvalues)
    if np.ndim(directions) != 1 or not len(directions):
        raise ValueError(f"directions must be a list such as [0, 5]; got {directions!r}.")
    for direction in directions:
        check_count("directions", direction, minimum=0, maximum=problem.n_weights - 1)

    def height(w: Array) -> float:
        return problem.prior.log_density(w, posterior.alpha) - problem.likelihood.nll_and_grad(w)[0]

    peak, tables = height(posterior.mean), {}
    for direction in directions:
        line = posterior.mean + OFFSETS[:, None] * axes.steps[direction]
        columns = {
            "true": [height(w) - peak for w in line],
            "quadratic": -0.5 * OFFSETS**2,
            "eigenvalue": axes.eigenvalues[direction],
        }
        tables[int(direction)] = pd.DataFrame(columns, OFFSETS)
    return pd.concat(tables, names=["direction", "offset"])


def whitened(prior: WeightPrior, posterior: GaussianPosterior, weights: Array) -> pd.DataFrame:
    """Draws (draws, weights) along each axis; standard normal if the Gaussian is right."""
    axes = PrincipalAxes.of(prior, posterior)
    white = axes.whiten(weights)
    low, median, high = np.quantile(white, [0.05, 0.5, 0.95], axis=0)
    columns = {"eigenvalue": axes.eigenvalues, "mean": white.mean(axis=0), "sd": white.std(axis=0)}
    table = pd.DataFrame({**columns, "low": low, "median": median, "high": high})
    return table.rename_axis("direction")
