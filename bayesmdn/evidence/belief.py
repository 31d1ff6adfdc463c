"""What a fit believes about the weights."""

from dataclasses import dataclass, replace

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.limits import MAX_DENSE_WEIGHTS
from bayesmdn.networks.spread import Covariance, Deviations


@dataclass(frozen=True, eq=False)
class Belief:
    """A Gaussian over the weights, and the alphas that it goes with."""

    mean: Array
    covariance: Covariance
    alpha: Array

    def matrix(self) -> Array:
        """The covariance, for work that needs all of it."""
        if isinstance(self.covariance, Deviations):
            raise ValueError(
                "This needs the weights' whole covariance matrix, and a fit with "
                "curvature='sketch' holds only draws from it. Fit with curvature='fisher', "
                f"which takes up to {MAX_DENSE_WEIGHTS:,} weights."
            )
        return self.covariance

    def narrowed(self, spread: float) -> "Belief":
        """With its standard deviations multiplied by `spread`."""
        if isinstance(self.covariance, Deviations):
            return replace(self, covariance=Deviations(spread * self.covariance.draws))
        return replace(self, covariance=spread**2 * self.covariance)

    def draw(self, draws: int, rng: np.random.Generator) -> Array:
        """(draws, weights)."""
        if isinstance(self.covariance, Deviations):
            root = self.covariance.draws.T / np.sqrt(len(self.covariance.draws))
        else:
            values, vectors = np.linalg.eigh(self.covariance)
            root = vectors * np.sqrt(np.maximum(values, 0))
        return self.mean + rng.normal(size=(draws, root.shape[1])) @ root.T
