"""The Gaussian that a curvature and a diagonal prior precision make."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from bayesmdn.data.arguments import Array
from bayesmdn.optimise import cholesky

ROUNDING = 1e-8  # an eigenvalue above minus this is zero, and does not count as clipped


@dataclass(frozen=True, eq=False)
class Laplace:
    """The covariance is `root @ root.T`. With λ the curvature's eigenvalues relative to the
    prior precision, negative ones set to zero, `log_volume` is the sum of log(1 + λ)."""

    root: Array
    log_volume: float
    eigenvalues: Array | None = None  # before clipping, where they were needed

    @cached_property
    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.root, self.root)

    @cached_property
    def covariance(self) -> Array:
        return self.root @ self.root.T

    @property
    def clipped(self) -> int:
        return 0 if self.eigenvalues is None else int((self.eigenvalues < -ROUNDING).sum())

    def times(self, vector: Array) -> Array:
        return self.root @ (vector @ self.root)


def by_eigenvalues(curvature: Array, precision: Array) -> Laplace:
    """For any symmetric curvature."""
    scale = precision**-0.5
    scaled = curvature * scale * scale[:, None]
    values, vectors = linalg.eigh(scaled.T, driver="evd", overwrite_a=True, check_finite=False)
    kept = np.maximum(values, 0)
    vectors *= scale[:, None] / np.sqrt(1 + kept)
    return Laplace(vectors, float(np.log1p(kept).sum()), values)


def by_cholesky(curvature: Array, precision: Array) -> Laplace:
    """For a curvature that needs no clipping; several times as fast."""
    factor = cholesky(curvature, precision)
    if factor is None:
        return by_eigenvalues(curvature, precision)
    log_volume = 2 * np.log(factor.diagonal()).sum() - np.log(precision).sum()
    return Laplace(linalg.lapack.dtrtri(factor, lower=True)[0].T, float(log_volume))


def by_blocks(curvature: Array, precision: Array, groups: Array) -> Laplace:
    """With the terms between different groups of weights dropped (Hjorth 1999, section 5.3)."""
    root, log_volume = np.zeros_like(curvature), 0.0
    for group in np.unique(groups):
        own = groups == group
        block = by_cholesky(curvature[np.ix_(own, own)], precision[own])
        root[np.ix_(own, own)], log_volume = block.root, log_volume + block.log_volume
    return Laplace(root, log_volume)
