"""What a peer is: a function from standardised training rows and a seed to a log density."""

from collections.abc import Callable

import numpy as np
from scipy import special

LogDensity = Callable[[np.ndarray, np.ndarray], np.ndarray]
Peer = Callable[[np.ndarray, np.ndarray, int], LogDensity]


def holdout(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that train, and the 15% that say when to stop."""
    validation, train = np.split(
        np.random.default_rng(1000 + seed).permutation(n_rows), [round(0.15 * n_rows)]
    )
    return train, validation


def ensemble(peer: Peer, size: int = 5) -> Peer:
    """An equal mixture of fits, each with its own start and validation rows."""

    def fit(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
        members = [peer(X, y, seed + 100 * member) for member in range(size)]
        return lambda X, y: special.logsumexp([f(X, y) for f in members], axis=0) - np.log(size)

    return fit
