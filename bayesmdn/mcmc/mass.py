"""The mass matrix: the data's Fisher form, frozen after warm-up, plus the prior's precision."""

import numpy as np
from scipy.linalg import lapack

from bayesmdn._core.types import Array
from bayesmdn.model import Problem

ROWS = 4000  # that stand for all
DIAGONAL_DRAWS = 16

# The share of each correlation that is dropped. Those of hidden units go stale as a chain moves,
# and a stale one is worse than none. Those of fixed features need only survive rounding.
SHRINKAGE, LINEAR_SHRINKAGE = 0.05, 1e-5

# Past these, solving with the matrix costs more than it saves.
DENSE_WEIGHTS, DENSE_LINEAR_WEIGHTS = 1500, 4000


def dense_pays(problem: Problem) -> bool:
    return problem.n_weights <= (DENSE_LINEAR_WEIGHTS if problem.network.linear else DENSE_WEIGHTS)


def information_at(problem: Problem, w: Array, dense: bool, rng: np.random.Generator) -> Array:
    """In the prior's basis: (weights, weights), or its diagonal as (weights, 1)."""
    rows, basis = problem.likelihood.sample(ROWS, rng), problem.prior.basis
    if dense:
        matrix = basis.matrix_coordinates(rows.curvature(w, exact=False))
        diagonal = matrix.diagonal().copy()
        matrix *= 1 - (LINEAR_SHRINKAGE if problem.network.linear else SHRINKAGE)
        np.fill_diagonal(matrix, diagonal)
        return matrix
    gradients = np.zeros((DIAGONAL_DRAWS, len(w)))
    for chunk, trace, t in rows.traces(w, rows.gradient_cost):
        roots = np.sqrt(rows.weighted(np.ones(trace.z.shape[1]), chunk))
        for gradient in gradients:
            gradient += trace.gradient(roots * rows.kernels.random_gradients(trace.z, t, rng))
    return np.mean(basis.coordinates(gradients.T) ** 2, axis=1, keepdims=True)


def factorise(information: Array, precision: Array) -> Array:
    """The lower Cholesky factor, shaped like `information`."""
    if information.shape[1] == 1:
        return np.sqrt(information + precision[:, None])
    matrix = information.astype(float)
    matrix.flat[:: len(matrix) + 1] += precision
    upper, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:  # through rounding; any factor that depends on the alphas alone is valid
        return np.diag(np.sqrt(np.abs(information.diagonal()) + precision))
    return upper.T
