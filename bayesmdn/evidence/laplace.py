"""The Gaussian that a curvature and a diagonal prior precision make."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import linalg

from bayesmdn._core.types import Array
from bayesmdn.optimise import cholesky

ROUNDING = 1e-8  # an eigenvalue above minus this is zero, and does not count as clipped


class Factorised(Protocol):
    """What the evidence procedure asks of a posterior. `Laplace` explains the members."""

    @property
    def log_volume(self) -> float: ...
    @property
    def eigenvalues(self) -> Array | None: ...
    @property
    def variances(self) -> Array: ...
    @property
    def clipped(self) -> int: ...
    @property
    def dtype(self) -> type: ...
    def times(self, vector: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Laplace:
    """The covariance is `root @ root.T`. With λ the curvature's eigenvalues relative to the
    prior precision, negative ones set to zero, `log_volume` is the sum of log(1 + λ)."""

    root: Array
    log_volume: float
    eigenvalues: Array | None = None  # before clipping, where they were needed

    @cached_property
    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.root, self.root).astype(float)

    @cached_property
    def covariance(self) -> Array:
        return self.root @ self.root.T

    @property
    def clipped(self) -> int:
        return 0 if self.eigenvalues is None else int((self.eigenvalues < -ROUNDING).sum())

    @property
    def dtype(self) -> type:
        """The precision that work with the covariance needs."""
        return np.float32 if self.root.dtype == np.float32 else float

    def times(self, vector: Array) -> Array:
        """The covariance times a vector."""
        return (self.root @ (vector.astype(self.root.dtype) @ self.root)).astype(float)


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
    log_volume = 2 * np.log(factor.diagonal(), dtype=float).sum() - np.log(precision).sum()
    invert = linalg.get_lapack_funcs("trtri", [factor])
    return Laplace(invert(factor, lower=True, overwrite_c=True)[0].T, float(log_volume))


def by_blocks(curvature: Array, precision: Array, groups: Array) -> Laplace:
    """With the terms between different groups of weights dropped (Hjorth 1999, section 5.3)."""
    root, log_volume = np.zeros_like(curvature), 0.0
    for group in np.unique(groups):
        own = groups == group
        block = by_cholesky(curvature[np.ix_(own, own)], precision[own])
        root[np.ix_(own, own)], log_volume = block.root, log_volume + block.log_volume
    return Laplace(root, log_volume)
