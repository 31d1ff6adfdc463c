"""Whitening: the principal axes of a Gaussian, measured against the prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.posterior.gaussian import GaussianPosterior
from bayesmdn.priors import WeightPrior


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """Directions in which both a Gaussian and the prior are independent, best determined first."""

    mean: Array
    steps: Array  # (directions, weights): one standard deviation along each
    duals: Array  # (directions, weights): `duals @ steps.T` is the identity
    shrinkage: Array  # (directions,): the Gaussian's standard deviation over the prior's

    @classmethod
    def of(
        cls, prior: WeightPrior, posterior: GaussianPosterior, alpha: Array | None = None
    ) -> Self:
        """Against the prior at `alpha`, by default the posterior's own.

        With P the prior precision, P^½ Σ P^½ = V diag(shrinkage²) V'. So the columns of
        P^-½ V diag(shrinkage) are steps of one standard deviation.
        """
        scale = np.sqrt(prior.precision(posterior.alpha if alpha is None else alpha))[:, None]
        relative = prior.basis.matrix_coordinates(posterior.matrix()) * scale * scale.T
        values, vectors = np.linalg.eigh(relative)
        shrinkage = np.sqrt(np.maximum(values, 1e-15 * values.max()))
        steps = prior.basis.weights(vectors * shrinkage / scale).T
        duals = prior.basis.weights(vectors / shrinkage * scale).T
        return cls(posterior.mean, steps, duals, shrinkage)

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
