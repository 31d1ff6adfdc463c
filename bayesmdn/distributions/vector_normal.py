"""Mixtures of multivariate normal distributions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, log_sum_exp
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.normal import NormalMixture
from bayesmdn.distributions.vector import VectorMixture
from bayesmdn.distributions.vector_peaks import distance_factors, highest_modes
from bayesmdn.targets import Transform

# Quasi-random draws behind the energy score and the distances. Every row uses the same ones,
# so that its result does not depend on the other rows.
MONTE_CARLO_DRAWS = 512

# A kernel that no row uses is drawn from the prior, and can be so thin that its covariance is
# singular in floating point. This much more of the diagonal keeps it definite.
ROUNDING = 4e-15


@dataclass(frozen=True, eq=False)
class VectorNormalMixture(VectorMixture):
    """`log_weights` is (n, c), `means` (n|1, c, D) and `covariances` (n|1, c, D, D)."""

    means: Array
    covariances: Array

    component_fields = ("means", "covariances")

    def __post_init__(self) -> None:
        super().__post_init__()
        n_targets = self.means.shape[-1] if self.means.ndim else 1
        self._check_shape("means", n_targets)
        self._check_shape("covariances", n_targets, n_targets)

    @property
    def centres(self) -> Array:
        return self.means

    @property
    def n_targets(self) -> int:
        return self.means.shape[2]

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return (Transform(),) * self.n_targets

    @property
    def working_floats_per_row(self) -> int:
        draws = MONTE_CARLO_DRAWS * (self.n_targets + 3) ** 2
        return 8 * self.floats_per_row + draws

    @cached_property
    def _factors(self) -> Array:
        """Cholesky's, a column at a time: LAPACK is slow on many tiny matrices."""
        factors = np.zeros_like(self.covariances)
        for j in range(self.n_targets):
            column = self.covariances[..., j:, j].copy()
            column[..., 0] *= 1 + ROUNDING * self.n_targets
            for k in range(j):
                column -= factors[..., j:, k] * factors[..., j, k, None]
            if not (column[..., 0] > 0).all():
                raise ValueError(
                    "covariances holds a matrix that is not positive definite; add to its diagonal."
                )
            factors[..., j:, j] = column / np.sqrt(column[..., :1])
        return factors

    @cached_property
    def _whiteners(self) -> Array:
        """The factors' inverses, by substitution."""
        factors, inverse = self._factors, np.zeros_like(self._factors)
        for i in range(self.n_targets):
            inverse[..., i, i] = 1.0
            for j in range(i):
                inverse[..., i, :] -= factors[..., i, j, None] * inverse[..., j, :]
            inverse[..., i, :] /= factors[..., i, i, None]
        return inverse

    @cached_property
    def precisions(self) -> Array:
        """(n|1, c, D, D)."""
        return self._whiteners.swapaxes(-1, -2) @ self._whiteners

    @cached_property
    def log_heights(self) -> Array:
        """Each weighted component's log density at its mean: (n, c)."""
        log_volume = sum(np.log(self._factors[..., j, j]) for j in range(self.n_targets))
        return self.log_weights - log_volume - self.n_targets * np.log(2 * np.pi) / 2

    def marginal(self, j: int | Sequence[int]) -> NormalMixture | VectorNormalMixture:
        if np.ndim(j) == 0:
            sds = np.sqrt(self.covariances[..., j, j])
            return NormalMixture(self.log_weights, self.means[..., j], sds)
        covariances = self.covariances[..., j, :][..., j]
        return VectorNormalMixture(self.log_weights, self.means[..., j], covariances)

    def condition(self, given: Sequence[int], values: Array) -> Mixture:
        """With the given targets first, Cholesky's factor holds the regression on them."""
        count, rest = len(given), [j for j in range(self.n_targets) if j not in given]
        ordered = self.marginal([*given, *rest])
        assert isinstance(ordered, VectorNormalMixture)
        factors, z = ordered._factors, ordered._whitened(values)
        terms = self.log_weights - sum(
            z[j] ** 2 / 2 + np.log(factors[..., j, j]) for j in range(count)
        )
        shifts = sum(factors[..., count:, j] * z[j][..., None] for j in range(count))
        left = factors[..., count:, count:]
        found = VectorNormalMixture(
            terms - log_sum_exp(terms)[:, None],
            ordered.means[..., count:] + shifts,
            for_rows(left @ left.swapaxes(-1, -2), len(self)),
        )
        return found if len(rest) > 1 else found.marginal(0)

    def _whitened(self, y: Array) -> list[Array]:
        """Each component's standard residuals (n, c), for the first targets' values y (n, d)."""
        solved: list[Array] = []
        for i in range(y.shape[1]):
            z = y[:, None, i] - self.means[..., i]
            for j in range(i):
                z -= self._factors[..., i, j] * solved[j]
            solved.append(z / self._factors[..., i, i])
        return solved

    def logpdf(self, y: Array) -> Array:
        return log_sum_exp(self.log_heights - sum(z * z for z in self._whitened(y)) / 2)

    def pdf_grid(self, grid: Array) -> Array:
        if not self.shared:
            return super().pdf_grid(grid)
        top = self.log_heights.max(axis=1, keepdims=True)
        heights = np.exp(self.log_heights - top)
        values = np.empty((len(self), len(grid)))
        features, loadings = distance_factors(grid, self.means[0], self.precisions[0])
        for block in blocks(len(grid), heights.shape[1]):
            values[:, block] = heights @ np.exp(-0.5 * features[block] @ loadings).T
        return values * np.exp(top)

    def log_on(self, points: Array) -> Array:
        (n, c), g = self.log_weights.shape, points.shape[1]
        values = np.empty((n, g))
        log_heights = np.maximum(self.log_heights, -1e100)  # matrix products need finite entries
        arrays = [for_rows(array, n) for array in (points, self.means, self.precisions)]
        for rows in blocks(n, g * (c + self.n_targets**2)):
            features, loadings = distance_factors(*(array[rows] for array in arrays))
            loadings *= -0.5
            loadings[:, -1] += log_heights[rows]
            for block in blocks(g, c):
                values[rows, block] = log_sum_exp(features[:, block] @ loadings)
        return values

    def mean(self) -> Array:
        return (self.weights[:, None] @ self.means)[:, 0]

    def modes(self, k: int) -> Array:
        return highest_modes(self.log_heights, self.means, self.precisions, k)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        normals = rng.standard_normal((len(self), size, self.n_targets))
        return self._place(chosen, normals).swapaxes(0, 1)

    def _place(self, chosen: Array, normals: Array) -> Array:
        """Draws (n, size, D) from the chosen components, given standard ones (n|1, size, D)."""
        offsets = np.einsum("...ij,...j->...i", self._gather(self._factors, chosen), normals)
        return self._gather(self.means, chosen) + offsets

    def quasi_draws(self, sets: int, seed: int) -> list[Array]:
        from scipy.stats import qmc

        sobol = qmc.Sobol(sets * (self.n_targets + 1), seed=np.random.default_rng(seed))
        uniform = np.maximum(sobol.random(MONTE_CARLO_DRAWS), 1e-12)[None]
        return [
            self._place(self._choose(part[..., 0]), ndtri(part[..., 1:]))
            for part in np.split(uniform, sets, axis=2)
        ]
