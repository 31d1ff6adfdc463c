"""The cost that a fit minimises, in the basis where the prior is diagonal."""

from dataclasses import dataclass

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.priors.weight_prior import Basis


@dataclass(frozen=True, eq=False)
class Misfit:
    """The error, averaged over any `blur` in the means, plus the prior's penalty."""

    likelihood: Likelihood
    basis: Basis
    precision: Array
    blur: Array | None = None
    dtype: type = float

    def __call__(self, u: Array) -> tuple[float, Array]:
        error, gradient = self.likelihood.error_gradient(
            self.basis.weights(u), self.blur, self.dtype
        )
        pull = self.precision * u
        return error + 0.5 * float(np.dot(pull, u)), self.basis.coordinates(gradient) + pull
