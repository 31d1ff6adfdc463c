"""Symmetric matrices, one for each data row, held as upper triangles of shape (pairs, rows)."""

from functools import lru_cache

import numpy as np

from bayesmdn._core.types import Array


@lru_cache(maxsize=32)
def triangle(size: int) -> tuple[Array, Array]:
    """The row and the column of each packed entry."""
    rows, columns = np.triu_indices(size)
    return rows, columns


@lru_cache(maxsize=32)
def positions(size: int) -> Array:
    """Where entry (i, j) lies in the packed form: (size, size)."""
    rows, columns = triangle(size)
    table = np.empty((size, size), dtype=np.intp)
    table[rows, columns] = table[columns, rows] = np.arange(len(rows))
    return table


def pack(matrices: Array) -> Array:
    """(size, size, ...) to (pairs, ...)."""
    return matrices[triangle(len(matrices))]


def unpack(packed: Array, size: int) -> Array:
    """(pairs, ...) to (size, size, ...)."""
    return packed[positions(size)]


def outer(vectors: Array) -> Array:
    """Each row's outer product with itself: (size, rows) to (pairs, rows)."""
    size = len(vectors)
    products = np.empty((size * (size + 1) // 2, *vectors.shape[1:]), dtype=vectors.dtype)
    start = 0
    for i in range(size):
        np.multiply(vectors[i], vectors[i:], out=products[start : start + size - i])
        start += size - i
    return products


def diagonal(vectors: Array) -> Array:
    """Diagonal matrices: (size, rows) to (pairs, rows)."""
    size = len(vectors)
    matrices = np.zeros((size * (size + 1) // 2, *vectors.shape[1:]), dtype=vectors.dtype)
    matrices[positions(size).diagonal()] = vectors
    return matrices


def congruence(matrix: Array) -> Array:
    """The matrix that takes packed S to packed `matrix @ S @ matrix.T`."""
    (a, b), (i, j) = triangle(len(matrix)), triangle(matrix.shape[1])
    of_i, of_j = matrix[:, i], matrix[:, j]
    return of_i[a] * of_j[b] + (of_j * (i != j))[a] * of_i[b]


def cholesky_by_row(covariances: Array) -> Array:
    """(outputs, outputs, rows) to lower factors (rows, outputs, outputs)."""
    by_row = covariances.transpose(2, 0, 1).copy()
    diagonal = np.einsum("nii->ni", by_row)
    diagonal += (
        1e-9 * np.abs(diagonal) + 1e-13 * np.abs(diagonal).max(axis=1, keepdims=True) + 1e-200
    )
    try:
        return np.linalg.cholesky(by_row)
    except np.linalg.LinAlgError:  # rounding in an ill-conditioned posterior
        values, vectors = np.linalg.eigh(by_row)
        root = vectors * np.sqrt(np.maximum(values, 0))[:, None]
        return np.linalg.qr(root.transpose(0, 2, 1))[1].transpose(0, 2, 1)
