"""Coordinates to sample in. Each leaves the posterior unchanged and alters only its geometry.

A position is the weights' coordinates followed by the free log alphas.
"""

from abc import ABC, abstractmethod

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.model import Problem


class Coordinates(ABC):
    def __init__(self, problem: Problem) -> None:
        prior = problem.prior
        self.problem, self.n_weights = problem, problem.n_weights
        self.size = problem.n_weights + len(prior.free_names)
        self.hyperprior = prior.proper_hyperprior() if prior.free_names else None
        self.spectra = prior.spectra[prior.free]
        self.base = prior.precision(np.nan_to_num(prior.fixed))

    def precision(self, log_alpha: Array) -> Array:
        return self.base + np.exp(log_alpha) @ self.spectra

    def _likelihood(self, u: Array) -> tuple[float, Array]:
        """The log likelihood and its gradient, in the prior's basis."""
        basis = self.problem.prior.basis
        error, gradient = self.problem.likelihood.error_gradient(basis.weights(u))
        return -error, -basis.coordinates(gradient)

    def _with_hyperprior(
        self, value: float, of_weights: Array, of_log_alpha: Array, log_alpha: Array
    ) -> tuple[float, Array]:
        if self.hyperprior is None:
            return value, of_weights
        up, down = self.hyperprior.pulls(log_alpha)
        value += self.hyperprior.log_density(log_alpha).sum()
        return value, np.concatenate([of_weights, of_log_alpha + up - down])

    @abstractmethod
    def log_density(self, position: Array) -> tuple[float, Array]:
        """The log posterior in these coordinates, Jacobian included, and its gradient."""

    @abstractmethod
    def weights(self, position: Array) -> Array: ...

    @abstractmethod
    def position(self, w: Array, log_alpha: Array) -> Array: ...


class NonCentred(Coordinates):
    """Each weight in units of its prior standard deviation, as in `to_pymc`."""

    def log_density(self, position: Array) -> tuple[float, Array]:
        raw, log_alpha = position[: self.n_weights], position[self.n_weights :]
        sd = self.precision(log_alpha) ** -0.5
        value, gradient = self._likelihood(raw * sd)
        gradient *= sd
        of_log_alpha = -0.5 * np.exp(log_alpha) * (self.spectra @ (gradient * raw * sd * sd))
        return self._with_hyperprior(
            value - 0.5 * float(raw @ raw), gradient - raw, of_log_alpha, log_alpha
        )

    def weights(self, position: Array) -> Array:
        sd = self.precision(position[self.n_weights :]) ** -0.5
        return self.problem.prior.basis.weights(position[: self.n_weights] * sd)

    def position(self, w: Array, log_alpha: Array) -> Array:
        u = self.problem.prior.basis.coordinates(w)
        return np.concatenate([u * np.sqrt(self.precision(log_alpha)), log_alpha])
