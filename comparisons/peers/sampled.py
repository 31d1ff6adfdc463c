"""Sampled deep networks: sklearn-contrib-bde, with the settings of its regression example."""

import numpy as np
from bde import BdeRegressor
from scipy import special, stats

from comparisons.peers.base import LogDensity


def bde(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    model = BdeRegressor(
        n_members=8,
        hidden_layers=[16, 16],
        seed=seed,
        epochs=200,
        patience=10,
        warmup_steps=5000,
        n_samples=2000,
    )
    model.fit(X, y)
    np.asarray(model.predict(X[:1]))  # JAX returns before its work is done

    def logpdf(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        mean, raw_sd = np.asarray(model.predict(X, raw=True), float).reshape(-1, len(y), 2).T
        each = stats.norm.logpdf(y[:, None], mean, np.logaddexp(0, raw_sd) + 1e-6)
        return special.logsumexp(each, axis=1) - np.log(each.shape[1])

    return logpdf
