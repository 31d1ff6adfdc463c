"""Choosing the weight decay by cross-validation."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bayesmdn._core.arguments import check_count, check_positive, check_seed
from bayesmdn._core.progress import reporting
from bayesmdn._core.types import Array
from bayesmdn.classical.holdout import divide, mean_nll
from bayesmdn.classical.training import Trainer, choose_trainer, train
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.parallel import check_jobs, run_each

DECAYS = (0.001, 0.01, 0.1, 1.0, 10.0)
FOLDS = 5


def cross_validate(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    decays: Any = DECAYS,
    folds: int = FOLDS,
    method: str = "auto",
    max_steps: int | None = None,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure the held-out error of `fit_ml` at several weight decays.

    The scaling, the centres and the kernels' positions are settled once, on all the rows.

    Args:
        model: An `MDN`, or a `Problem`, which brings its own rows.
        X: Inputs, (rows, inputs).
        y: Targets, (rows,) or (rows, targets).
        decays: The values of λ in the penalty λ Σ w².
        folds: The number of random parts, each of which is held out in turn.
        method: As in `fit_ml`, but no fit stops early.
        max_steps: As in `fit_ml`.
        sample_weight: How many times each row counts, (rows,).
        seed: Fixes all that is random.
        progress: True for a bar on standard error, or a function (stage, done, total).
        n_jobs: Fits to run at once, as in joblib. The result does not depend on it.

    Returns:
        A row for each decay, with the mean negative log likelihood `nll` and its standard error
        over the folds, `nll_se`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> table = bm.classical.cross_validate(model, X, y, decays=[0.1, 1000], folds=3)
        >>> float(table["nll"].idxmin())
        0.1
    """
    seed = check_seed(seed)
    problem = as_problem(model, X, y, sample_weight, seed)
    trainer = choose_trainer(problem, method, max_steps, seed)
    if np.ndim(decays) != 1 or not len(decays):
        raise ValueError(f"decays must be a list of numbers, such as [0.01, 1]; got {decays!r}.")
    decays = [check_positive("each of decays", d, allow_zero=True) for d in decays]
    check_count("folds", folds, minimum=2, maximum=problem.likelihood.n_rows)
    return fold_errors(problem, trainer, progress, decays, folds, check_jobs(n_jobs))[0]


def fold_errors(
    problem: Problem,
    trainer: Trainer,
    progress: Any,
    decays: Sequence[float] = DECAYS,
    folds: int = FOLDS,
    n_jobs: int | None = None,
) -> tuple[pd.DataFrame, float]:
    """The table of `cross_validate`, and the CPU seconds that its fits took."""
    order = np.random.default_rng(trainer.seed).permutation(problem.likelihood.n_rows)
    parts = np.array_split(order, min(folds, len(order)))
    trainers = [replace(trainer, decay=decay, n_starts=None) for decay in decays]
    tasks = [partial(_held_out_error, problem, held, each) for held in parts for each in trainers]
    with reporting(progress) as report:
        found = run_each(tasks, n_jobs, lambda done: report("Cross-validation", done, len(tasks)))
    errors, seconds = np.transpose(found).reshape(2, len(parts), len(decays))
    columns = {"nll": errors.mean(axis=0), "nll_se": errors.std(axis=0, ddof=1) / len(parts) ** 0.5}
    return pd.DataFrame(columns, index=pd.Index(decays, name="decay")), float(seconds.sum())


def _held_out_error(problem: Problem, held: Array, trainer: Trainer) -> tuple[float, float]:
    """With its CPU seconds. One BLAS thread makes the result the same in any worker."""
    began = time.process_time()
    with threadpool_limits(1):
        training, testing = divide(problem, held)
        return mean_nll(testing, train(training, trainer).weights), time.process_time() - began
