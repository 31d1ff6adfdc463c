"""Coordinates in which the posterior would be standard normal if a Gaussian fit were exact.

A fixed whitening fails as soon as an alpha moves: directions that the prior governs must shrink
with it, and those that the data govern must not. So the map has a stage for each class, which
rescales the eigen-directions of that class's share of the posterior precision. For a Gaussian
likelihood it is exact for a move in any one alpha.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bayesmdn.data.arguments import Array
from bayesmdn.evidence.member import Belief
from bayesmdn.mcmc.coordinates import Coordinates
from bayesmdn.model import Problem


def _times(matrix: Array, vector: Array) -> Array:
    """These products are bound by memory, which is why the matrices are in single precision.

    The posterior is still evaluated in double precision, at the weights that result.
    """
    return matrix @ vector.astype(matrix.dtype)


@dataclass(frozen=True, eq=False)
class Stage:
    directions: Array  # (k, weights), orthonormal, in whitened coordinates
    shares: Array  # (k,): the class's share of the precision along them
    centre: Array  # (k,): the fitted mean along them

    def scale(self, ratio: float) -> Array:
        """Of the standard deviations, when the class's alpha is `ratio` times the fitted one."""
        return 1 / np.sqrt(1 + (ratio - 1) * self.shares)


class Preconditioned(Coordinates):
    def __init__(self, problem: Problem, belief: Belief, dtype: type = np.float32) -> None:
        super().__init__(problem)
        basis = problem.prior.basis
        self.alpha, self.mean = belief.alpha[problem.prior.free], basis.coordinates(belief.mean)
        values, vectors = linalg.eigh(basis.matrix_coordinates(belief.covariance))
        sds = np.sqrt(np.maximum(values, 1e-14 * values.max()))
        root, self.whiten = vectors * sds, (vectors / sds).T
        self.root = np.ascontiguousarray(root, dtype=dtype)
        self.stages = []
        for penalty in self.alpha[:, None] * self.spectra:
            own = penalty > 0
            _, roots, directions = linalg.svd(np.sqrt(penalty[own, None]) * root[own], False)
            centre = directions @ (self.whiten @ self.mean)
            shares = np.minimum(roots**2, 1 - 1e-9)
            self.stages.append(Stage(np.ascontiguousarray(directions, dtype=dtype), shares, centre))

    def _forward(self, position: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """The weights in the prior's basis, and each stage's scale and input."""
        white, passed = position[: self.n_weights], []
        ratios = np.exp(position[self.n_weights :]) / self.alpha
        for stage, ratio in zip(self.stages, ratios, strict=True):
            scale, along = stage.scale(ratio), _times(stage.directions, white)
            change = (scale - 1) * (along + (scale + 1) * stage.centre)
            white = white + _times(stage.directions.T, change)
            passed.append((scale, along))
        return self.mean + _times(self.root, white), passed

    def log_density(self, position: Array) -> tuple[float, Array]:
        log_alpha = position[self.n_weights :]
        u, passed = self._forward(position)
        precision = self.precision(log_alpha)
        value, gradient = self._likelihood(u)
        value += 0.5 * (np.log(precision).sum() - precision @ (u * u))
        of_ratios = self.alpha * (self.spectra @ (1 / precision - u * u))
        gradient = _times(self.root.T, gradient - precision * u).astype(float)
        for i in reversed(range(len(passed))):
            stage, (scale, along) = self.stages[i], passed[i]
            pull = _times(stage.directions, gradient)
            value += np.log(scale).sum()
            of_log_scale = 1 + scale * pull * (along + 2 * scale * stage.centre)
            of_ratios[i] -= stage.shares @ (scale * scale * of_log_scale)
            gradient += _times(stage.directions.T, (scale - 1) * pull)
        of_log_alpha = 0.5 * np.exp(log_alpha) / self.alpha * of_ratios
        return self._with_hyperprior(value, gradient, of_log_alpha, log_alpha)

    def weights(self, position: Array) -> Array:
        return self.problem.prior.basis.weights(self._forward(position)[0])

    def position(self, w: Array, log_alpha: Array) -> Array:
        white = self.whiten @ (self.problem.prior.basis.coordinates(w) - self.mean)
        ratios = np.exp(log_alpha) / self.alpha
        for stage, ratio in zip(self.stages[::-1], ratios[::-1], strict=True):
            scale, along = stage.scale(ratio), stage.directions @ white
            before = (along - (scale**2 - 1) * stage.centre) / scale
            white = white + stage.directions.T @ (before - along)
        return np.concatenate([white, log_alpha])
