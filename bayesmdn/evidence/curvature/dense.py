"""The curvature as a whole matrix, as cheaply as each round allows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg

from bayesmdn._core import packed
from bayesmdn._core.types import Array
from bayesmdn.evidence.curvature.base import SINGLE_ROUNDING, CurvatureBackend, Factorisation
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.chain import CurvatureSum
from bayesmdn.optimise import Cost, Point, Solver, cholesky, newton_step

LARGE = 100_000  # rows times weights; below this single precision saves too little
DRAWS = 32
POINT_SETS = 61  # neighbouring rows use different draws, so that their errors cancel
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


class TriangularFactorisation(DenseFactorisation):
    """`root` is upper triangular, which halves the cost of the covariance."""

    @cached_property
    def covariance(self) -> Array:
        lower = linalg.get_lapack_funcs("lauum", [self.root])(self.root.T, lower=True)[0]
        whole = lower.T + lower
        np.fill_diagonal(whole, lower.diagonal())
        return np.ascontiguousarray(whole)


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
    root = invert(factor, lower=True, overwrite_c=True)[0].T
    return TriangularFactorisation(root, float(log_volume))


def by_blocks(curvature: Array, precision: Array, groups: Array) -> DenseFactorisation:
    """With the terms between different groups of weights dropped (Hjorth 1999, section 5.3)."""
    root, log_volume = np.zeros_like(curvature), 0.0
    for group in np.unique(groups):
        own = groups == group
        block = by_cholesky(curvature[np.ix_(own, own)], precision[own])
        root[np.ix_(own, own)], log_volume = block.root, log_volume + block.log_volume
    return DenseFactorisation(root, log_volume)


class DenseBackend(CurvatureBackend[Array, DenseFactorisation]):
    def _dtype(self, previous: Array | None, precision: Array) -> type:
        """Single precision where its rounding is small beside the prior, weight by weight."""
        is_small = self.rough.n_rows * len(precision) < LARGE
        if previous is None or is_small or self.regime.tolerance < 1e-3:
            return float
        harmless = SINGLE_ROUNDING * np.max(np.abs(previous.diagonal()) / precision) < 0.05
        return np.float32 if harmless else float

    def at(
        self, u: Array, precision: Array, previous: Array | None = None, last: bool = False
    ) -> Array:
        rows, dtype = (self.rows, float) if last else (self.rough, self._dtype(previous, precision))
        matrix = rows.curvature(self.prior.basis.weights(u), self.regime.exact, dtype)
        return self.prior.basis.matrix_coordinates(matrix)

    def averaged(
        self,
        rows: Likelihood,
        u: Array,
        factor: DenseFactorisation,
        sd_factor: float,
        rng: np.random.Generator,
    ) -> tuple[float, Array, Array]:
        """The draws are made in output space, for each row on its own."""
        basis, outputs = self.prior.basis, rows.kernels.n_outputs
        half = sd_factor * rng.normal(size=(POINT_SETS, outputs, DRAWS // 2))
        points = np.concatenate([half, -half], axis=2)
        error, gradient, curvature = 0.0, np.zeros(len(u)), CurvatureSum(len(u))
        chunks = rows.with_covariances(basis.weights(u), self.covariance(factor), outputs * DRAWS)
        for own, trace, t, covariances in chunks:
            noise = packed.cholesky_by_row(covariances) @ points[np.arange(t.shape[1]) % POINT_SETS]
            z = np.ascontiguousarray(noise.transpose(1, 2, 0)) + trace.z[:, None]
            errors, grad, curvature_of_rows = (
                rows.weighted(a, own) for a in rows.kernels.averaged(z, t, self.regime.exact)
            )
            error += errors.sum()
            gradient += trace.gradient(grad)
            curvature.add(trace.blocks(), curvature_of_rows, outputs)
        return error, basis.coordinates(gradient), basis.matrix_coordinates(curvature.matrix())

    def completion(self, sample: Likelihood, u: Array, whole: Array) -> Callable[[Array], Array]:
        seen = sample.curvature(self.prior.basis.weights(u), self.regime.exact)
        missed = whole - self.prior.basis.matrix_coordinates(seen)
        return lambda curvature: curvature + missed

    def blend(self, old: Array, new: Array, rate: float) -> Array:
        return (1 - rate) * old + rate * new

    def diagonal(self, curvature: Array) -> Array:
        return curvature.diagonal()

    def factorise(
        self, curvature: Array, precision: Array, clip: bool = True
    ) -> DenseFactorisation:
        if clip and self.regime.curvature == "blocks":
            outputs = self.rows.network.labels()["output"]
            parts = np.append(self.rows.kernels.parts, "")[outputs]
            return by_blocks(curvature, precision, parts)
        method = by_eigenvalues if clip and self.regime.exact else by_cholesky
        return method(curvature, precision)

    def covariance(self, factor: DenseFactorisation, kept: bool = False) -> Array:
        return self.prior.basis.matrix_weights(factor.covariance)

    def step(
        self, cost: Cost, point: Point, curvature: Array, precision: Array, damping: float
    ) -> tuple[Point, float, Solver]:
        return newton_step(cost, point, curvature, precision, damping)
