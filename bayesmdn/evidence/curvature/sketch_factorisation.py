"""A sketch of the curvature plus a diagonal prior precision, factorised.

The inverse of a sketched matrix is too large, as the inverse of any noisy one is. Multiplying the
curvature by 1 / (1 - gamma / size) removes that bias: the rule of Dereziński et al. (2021), with
gamma for the dimension.
All the work is on the sketch's (size, size) Gram matrix, by Woodbury's identity.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.evidence.curvature.base import Factorisation
from bayesmdn.optimise import Solver, cholesky, solver

MOST_CORRECTION = 4.0
PROBES = 128  # for each weight's share of gamma


def _correction(gamma: float, size: int) -> float:
    return 1 / max(1 - gamma / size, 1 / MOST_CORRECTION)


class SketchFactorisation(Factorisation):
    """With M the sketch, P the precision and c the correction, A = c M'M + P.

    `whiten` is the inverse Cholesky factor of M P⁻¹ M' + I / c.
    """

    def __init__(self, sketch: Array, precision: Array, gamma: float = 0.0) -> None:
        """`gamma` is a guess, which saves factorisations."""
        self.sketch, self.precision, size = sketch, precision, len(sketch)
        self.gram = np.zeros((size, size), order="F")
        for own in blocks(len(precision), size, 2**21):
            scaled = sketch[:, own] / np.sqrt(precision[own])
            blas.dsyrk(1.0, scaled.T, 1.0, self.gram, trans=1, lower=True, overwrite_c=True)
        self.gram = self.gram.T  # `cholesky` reads this triangle
        self.jitter = 1e-14 * self.gram.trace()  # a bound on its rounding errors
        self.gamma = gamma
        for _ in range(4):
            self.correction = _correction(self.gamma, size)
            factor = self._factor(1.0)
            self.whiten = lapack.dtrtri(factor, lower=True)[0]
            self.gamma = size - float(np.vdot(self.whiten.T, self.whiten.T)) / self.correction
            if abs(_correction(self.gamma, size) / self.correction - 1) < 0.03:
                break
        log_determinant = 2 * np.log(factor.diagonal()).sum()
        self.log_volume = float(log_determinant + size * (1 - 1 / self.correction))

    def _factor(self, strength: float) -> Array:
        """For a prior that is `strength` times this one."""
        factor = cholesky(self.gram, strength / self.correction + self.jitter)
        if factor is None:
            raise ValueError("The curvature overflowed. Check the scale of X and y.")
        return factor

    @cached_property
    def variances(self) -> Array:
        """Each is noisy, and may be negative; their sums over classes are good."""
        signs = 2.0 * np.random.default_rng(0).integers(2, size=(PROBES, len(self.gram))) - 1
        gammas = ((signs @ self.whiten @ self.sketch) ** 2).sum(axis=0) / self.precision
        return (1 - gammas * self.gamma / max(gammas.sum(), 1e-300)) / self.precision

    def _woodbury(self, vector: Array, solve: Solver) -> Array:
        explained = solve(self.sketch @ (vector / self.precision)) @ self.sketch
        return (vector - explained) / self.precision

    def solve(self, vector: Array) -> Array:
        return self._woodbury(vector, lambda side: (self.whiten @ side) @ self.whiten)

    def damped_solver(self, damping: float) -> Solver:
        """Its steps are shortened, since their noise costs as much as the correction is large."""
        solve, length = solver(self._factor(1 + damping)), 1 / (1 + damping) / self.correction
        return lambda vector: length * self._woodbury(vector, solve)

    def deviations(self, draws: int, rng: np.random.Generator) -> Array:
        """Draws less their mean, (draws, weights): the prior's, conditioned on noisy zeros."""
        prior = rng.normal(size=(draws, len(self.precision))) / np.sqrt(self.precision)
        noise = rng.normal(size=(draws, len(self.gram))) / np.sqrt(self.correction)
        residuals = (noise - prior @ self.sketch.T) @ self.whiten.T @ self.whiten
        return prior + residuals @ self.sketch / self.precision
