"""A Gaussian over the weights, with a dense or a low-rank covariance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmdn._core.limits import MAX_DENSE_WEIGHTS
from bayesmdn._core.types import Array
from bayesmdn.networks.propagation import Covariance, LowRankCovariance


@dataclass(frozen=True, eq=False)
class GaussianPosterior:
    """N(mean, covariance) over the weights, at the prior precisions `alpha`, (classes,)."""

    mean: Array
    covariance: Covariance
    alpha: Array

    def matrix(self) -> Array:
        """The covariance, for work that needs all of it."""
        if isinstance(self.covariance, LowRankCovariance):
            raise ValueError(
                "This needs the weights' whole covariance matrix, and a fit with "
                "curvature='sketch' holds only draws from it. Fit with curvature='fisher', "
                f"which takes up to {MAX_DENSE_WEIGHTS:,} weights."
            )
        return self.covariance

    def scaled(self, sd_factor: float) -> Self:
        """With its standard deviations multiplied by `sd_factor`."""
        if isinstance(self.covariance, LowRankCovariance):
            return replace(self, covariance=LowRankCovariance(sd_factor * self.covariance.draws))
        return replace(self, covariance=sd_factor**2 * self.covariance)

    def draw(self, draws: int, rng: np.random.Generator) -> Array:
        """(draws, weights)."""
        if isinstance(self.covariance, LowRankCovariance):
            root = self.covariance.draws.T / np.sqrt(len(self.covariance.draws))
        else:
            values, vectors = np.linalg.eigh(self.covariance)
            root = vectors * np.sqrt(np.maximum(values, 0))
        return self.mean + rng.normal(size=(draws, root.shape[1])) @ root.T
