"""A problem's rows, divided for early stopping and cross-validation."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_probability
from bayesmdn._core.types import Array
from bayesmdn.model import Problem


def divide(problem: Problem, held: Array) -> tuple[Problem, Problem]:
    """The problem without the rows at these positions, and with them alone."""
    kept = np.setdiff1d(np.arange(problem.likelihood.n_rows), held)
    return problem.on_rows(kept), problem.on_rows(held)


def hold_out(problem: Problem, validation: Any, seed: int) -> tuple[Problem, Problem | None]:
    """What to train on and what to watch. `validation` is None, a fraction, or a pair (X, y)."""
    if validation is None:
        return problem, None
    if isinstance(validation, tuple | list):
        return problem, _on_other_rows(problem, validation)
    n_rows = problem.likelihood.n_rows
    count = min(max(round(check_probability("validation", validation) * n_rows), 1), n_rows - 1)
    return divide(problem, np.random.default_rng(seed).permutation(n_rows)[:count])


def _on_other_rows(problem: Problem, pair: Any) -> Problem:
    if len(pair) != 2:
        raise ValueError(f"validation must be a share or a pair (X, y); got {len(pair)} items.")
    try:
        x = problem.encode(pair[0])
        y, ends = problem.read_targets(pair[1], len(x))
        rows = replace(problem.rows, x=x, y=y, ends=ends, weights=None)
        held = Problem(problem.model, problem.settled, rows)
        held.kernels.encode(held.likelihood.y)  # refuses a class that training lacks
    except ValueError as error:
        raise ValueError(f"validation: {error}") from None
    return held


def mean_nll(problem: Problem, w: Array) -> float:
    """The negative log likelihood of an average row."""
    return float(-problem.likelihood.pointwise(w).sum()) / problem.rows_counted
