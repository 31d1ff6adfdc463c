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
    return MLFit(
        problem=problem,
        weights=shaped(stored, "weights", problem.n_weights),
        method=stored["method"],
        history=pd.DataFrame(stored["history"]).rename_axis("step"),
        stop_reason=stored["stop_reason"],
        seconds=stored["seconds"],
        decay=stored["decay"],
        seed=stored["seed"],
    )
