"""The cost that a fit minimises, in the basis where the prior is diagonal."""

from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.priors.weight_prior import PriorBasis


@dataclass(frozen=True, eq=False)
class NegativeLogPosterior:
    """The error, averaged over any `mean_covariance` in the means, plus the prior's penalty."""

    likelihood: Likelihood
    basis: PriorBasis
    precision: Array
    mean_covariance: Array | None = None
    dtype: type = float

    def __call__(self, u: Array) -> tuple[float, Array]:
        w = self.basis.weights(u)
        nll, gradient = self.likelihood.nll_and_grad(w, self.mean_covariance, self.dtype)
        of_prior = self.precision * u
        return nll + 0.5 * float(np.dot(of_prior, u)), self.basis.coordinates(gradient) + of_prior
