"""A problem's rows, divided for early stopping and cross-validation."""

from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_probability
from bayesmdn._core.types import Array
from bayesmdn.model import Problem
from bayesmdn.model.likelihood import Likelihood


def divide(problem: Problem, held: Array) -> tuple[Problem, Likelihood]:
    """The problem without the rows at these positions, and their likelihood."""
    kept = np.setdiff1d(np.arange(problem.likelihood.n_rows), held)
    return problem.on_rows(kept), problem.likelihood.subset(held)


def hold_out(problem: Problem, validation: Any, seed: int) -> tuple[Problem, Likelihood | None]:
    """What to train on and what to watch. `validation` is None, a share, or a pair (X, y)."""
    if validation is None:
        return problem, None
    if isinstance(validation, tuple | list):
        return problem, _other_rows(problem, validation)
    n_rows = problem.likelihood.n_rows
    count = min(max(round(check_probability("validation", validation) * n_rows), 1), n_rows - 1)
    return divide(problem, np.random.default_rng(seed).permutation(n_rows)[:count])


def _other_rows(problem: Problem, pair: Any) -> Likelihood:
    if len(pair) != 2:
        raise ValueError(f"validation must be a share or a pair (X, y); got {len(pair)} items.")
    try:
        x = problem.encode(pair[0])
        values, _ = problem.family.read_targets(pair[1], len(x))
        if values.shape[1] != problem.rows.y.shape[1]:
            raise ValueError(
                f"y must have {problem.rows.y.shape[1]} column(s); got {values.shape[1]}."
            )
        y = problem.family.canonical(values)
        problem.kernels.encode(y)  # refuses a class that training lacks
    except ValueError as error:
        raise ValueError(f"validation: {error}") from None
    return Likelihood(problem.network, problem.kernels, x, y, None)


def total_weight(likelihood: Likelihood) -> float:
    """The number of rows, each counted by its weight."""
    weights = likelihood.row_weights
    return float(likelihood.n_rows if weights is None else weights.sum())


def mean_error(likelihood: Likelihood, w: Array) -> float:
    """The negative log likelihood of an average row."""
    return float(-likelihood.pointwise(w).sum()) / total_weight(likelihood)
