"""A whole curvature matrix plus a diagonal prior precision, factorised."""

from functools import cached_property

import numpy as np
from scipy import linalg

from bayesmdn._core.types import Array
from bayesmdn.evidence.curvature.base import Factorisation
from bayesmdn.optimise import cholesky

ROUNDING = 1e-8  # an eigenvalue above minus this is zero, and does not count as clipped


class DenseFactorisation(Factorisation):
    """The covariance is `root @ root.T`."""

    def __init__(self, root: Array, log_volume: float, eigenvalues: Array | None = None) -> None:
        self.root, self.log_volume, self.eigenvalues = root, log_volume, eigenvalues
        self.clipped = 0 if eigenvalues is None else int((eigenvalues < -ROUNDING).sum())
        self.dtype = np.float32 if root.dtype == np.float32 else float

    @cached_property
    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.root, self.root).astype(float)

    @cached_property
    def covariance(self) -> Array:
        return self.root @ self.root.T

    def solve(self, vector: Array) -> Array:
        return (self.root @ (vector.astype(self.root.dtype) @ self.root)).astype(float)


def by_eigenvalues(curvature: Array, precision: Array) -> DenseFactorisation:
    """For any symmetric curvature."""
    scale = precision**-0.5
    scaled = curvature * scale * scale[:, None]
    values, vectors = linalg.eigh(scaled.T, driver="evd", overwrite_a=True, check_finite=False)
    kept = np.maximum(values, 0)
    vectors *= scale[:, None] / np.sqrt(1 + kept)
    return DenseFactorisation(vectors, float(np.log1p(kept).sum()), values)


def by_cholesky(curvature: Array, precision: Array) -> DenseFactorisation:
    """For a curvature that needs no clipping; several times as fast."""
    factor = cholesky(curvature, precision)
    if factor is None:
        return by_eigenvalues(curvature, precision)
    log_volume = 2 * np.log(factor.diagonal(), dtype=float).sum() - np.log(precision).sum()
    invert = linalg.get_lapack_funcs("trtri", [factor])
    return DenseFactorisation(invert(factor, lower=True, overwrite_c=True)[0].T, float(log_volume))


def by_blocks(curvature: Array, precision: Array, groups: Array) -> DenseFactorisation:
    """With the terms between different groups of weights dropped (Hjorth 1999, section 5.3)."""
    root, log_volume = np.zeros_like(curvature), 0.0
    for group in np.unique(groups):
        own = groups == group
        block = by_cholesky(curvature[np.ix_(own, own)], precision[own])
        root[np.ix_(own, own)], log_volume = block.root, log_volume + block.log_volume
    return DenseFactorisation(root, log_volume)
