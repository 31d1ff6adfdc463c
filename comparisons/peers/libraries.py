"""Peers from other libraries, stopped early on validation rows where they need that."""

import copy

import numpy as np
import torch
from flexcode import FlexCodeModel
from flexcode.regression_models import XGBoost
from ngboost import NGBRegressor
from scipy import special, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from skmdn import MixtureDensityEstimator

from comparisons.peers.base import LogDensity, holdout


def gaussian_process(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    """Exact, with a length scale for each input (ARD) set by the marginal likelihood."""
    signal = ConstantKernel(1.0) * RBF(np.ones(X.shape[1]), (1e-2, 1e3))
    model = GaussianProcessRegressor(signal + WhiteKernel(0.1, (1e-6, 10)), random_state=seed)
    model.fit(X, y)
    return lambda X, y: stats.norm.logpdf(y, *model.predict(X, return_std=True))


def ngboost(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    train, validation = holdout(len(y), seed)
    rate = 0.01 if len(y) < 2000 else 0.04  # the default, 0.01, is slow on many rows
    model = NGBRegressor(n_estimators=2000, learning_rate=rate, random_state=seed, verbose=False)
    model.fit(X[train], y[train], X[validation], y[validation], early_stopping_rounds=50)
    return lambda X, y: model.pred_dist(X, max_iter=model.best_val_loss_itr + 1).logpdf(y)


def flexcode(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    """Up to 31 cosines. Its density is zero in places, so it is scored with 1% of N(0, 1)."""
    train, validation = holdout(len(y), seed)
    margin = 0.05 * np.ptp(y)
    trees = {"max_depth": 4, "learning_rate": 0.05, "n_estimators": 100, "n_jobs": 1}
    model = FlexCodeModel(
        XGBoost,
        31,
        z_min=y.min() - margin,
        z_max=y.max() + margin,
        regression_params=trees | {"objective": "reg:squarederror"},
    )
    model.model.models.n_jobs = 1  # FlexCodeModel does not pass it on
    model.fit(X[train], y[train])
    model.tune(X[validation], y[validation])

    def logpdf(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        densities, grid = model.predict(X, n_grid=1000)
        own = [np.interp(t, grid.ravel(), row, left=0, right=0) for t, row in zip(y, densities)]
        return np.log(0.99 * np.array(own) + 0.01 * stats.norm.pdf(y))

    return logpdf


def scikit_mdn(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    """50 units and 5 kernels. It has no early stopping, so that is built on `partial_fit`."""
    torch.manual_seed(seed)
    train, validation = holdout(len(y), seed)
    model = MixtureDensityEstimator(hidden_dim=50, n_gaussians=5, epochs=10)
    model.fit(X[train], y[train, None])

    def logpdf(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        weight, mean, sd = (part.astype(float) for part in model.forward(X))
        return special.logsumexp(stats.norm.logpdf(y[:, None], mean, sd), b=weight, axis=1)

    lowest, best_round, best = np.inf, 0, None
    for this_round in range(300):
        loss = -logpdf(X[validation], y[validation]).mean()
        if loss < lowest - 1e-4:
            lowest, best_round, best = loss, this_round, copy.deepcopy(model.model_.state_dict())
        elif this_round - best_round > 30:
            break
        try:
            model.partial_fit(X[train], y[train, None], n_epochs=10)
        except ValueError:  # its parameters have overflowed
            break
    model.model_.load_state_dict(best)
    return logpdf
