"""LightGBMLSS: boosted trees for each parameter of a Student's t."""

import lightgbm
import numpy as np
from lightgbmlss.distributions.StudentT import StudentT
from lightgbmlss.model import LightGBMLSS
from scipy import stats

from comparisons.peers.base import LogDensity, holdout

SETTINGS = {"learning_rate": 0.05, "max_delta_step": 1, "num_threads": 1, "verbose": -1}


def lightgbmlss(X: np.ndarray, y: np.ndarray, seed: int) -> LogDensity:
    train, validation = (lightgbm.Dataset(X[rows], y[rows]) for rows in holdout(len(y), seed))
    model, stop = LightGBMLSS(StudentT()), lightgbm.early_stopping(50, verbose=False)
    settings = SETTINGS | {"max_depth": 3 if len(y) < 2000 else 6, "seed": seed}
    model.train(settings, train, 2000, valid_sets=[validation], callbacks=[stop])
    return lambda X, y: stats.t.logpdf(y, *model.predict(X, n_samples=1).to_numpy(float).T)
