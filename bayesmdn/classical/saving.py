"""A maximum-likelihood fit as plain values and arrays."""

import pandas as pd

from bayesmdn._core.stored import Stored, shaped
from bayesmdn.classical.fit import MLFit
from bayesmdn.model import Problem


def pack(fit: MLFit) -> Stored:
    return {
        "weights": fit.weights,
        "method": fit.method,
        "history": {name: column.to_numpy() for name, column in fit.history.items()},
        "stop_reason": fit.stop_reason,
        "seconds": fit.seconds,
        "decay": fit.decay,
        "seed": fit.seed,
    }


def unpack(stored: Stored, problem: Problem) -> MLFit:
    weights = shaped(stored, "weights", problem.n_weights)
    history = pd.DataFrame(stored["history"]).rename_axis("step")
    plain = {key: stored[key] for key in ("method", "stop_reason", "seconds", "decay", "seed")}
    fit = MLFit(problem, weights, history=history, **plain)
    fit.summary()  # which fails on a history that was edited
    return fit
