"""`fit_ml`: maximum likelihood, held back by weight decay or early stopping."""

import time
import warnings
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from bayesmdn._core.arguments import ConvergenceWarning, check_positive, check_seed
from bayesmdn._core.limits import THREADED_WEIGHTS
from bayesmdn._core.progress import reporting
from bayesmdn.classical.cross_validation import fold_errors
from bayesmdn.classical.fit import MLFit
from bayesmdn.classical.holdout import hold_out
from bayesmdn.classical.training import choose_trainer, train
from bayesmdn.model import MDN, Problem, as_problem

VALIDATION_FRACTION = 0.2


def fit_ml(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    method: str = "auto",
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    decay: float | str = 0.0,
    validation: Any = None,
    patience: int = 100,
    max_steps: int | None = None,
    tolerance: float = 1e-6,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    start: Any = None,
    n_starts: int | None = None,
) -> MLFit:
    """Fit one vector of weights by maximum likelihood. The model's prior is not used.

    This is the baseline that the Bayesian engines are measured against. Without weight decay or
    early stopping, a flexible mixture narrows its kernels onto single rows.

    | `method` | Each step | "auto" picks it for |
    | --- | --- | --- |
    | `"em"` | Responsibilities, then Fisher scoring | Adaptive kernels, network linear in weights |
    | `"irls"` | Fisher scoring, damped if it overshoots | Classes on such a network |
    | `"quasi-newton"` | BFGS | Everything else |
    | `"gradient"` | A pass over the rows | |

    For linear experts, a step of EM is weighted least squares and weighted logistic regression. A
    pass of "gradient" that raises the cost is undone, and halves the learning rate.

    Args:
        model: An `MDN`, or a `Problem`, which brings its own rows.
        X: Inputs, (rows, inputs).
        y: Targets, (rows,) or (rows, targets).
        method: As in the table. If there are hidden units and neither `decay` nor `validation`,
            "auto" also stops early, on a fifth of the rows.
        sample_weight: How many times each row counts, (rows,).
        seed: Fixes all that is random.
        progress: True for a bar on standard error, or a function (stage, done, total).
        decay: λ in the penalty λ Σ w² on all but the biases, which is alpha / 2. "cv" picks one of
            0.001, 0.01, 0.1, 1 and 10 by five folds of `classical.cross_validate`.
        validation: For early stopping, a fraction of the rows to hold out, or a pair (X, y).
        patience: Steps to go on for after the best validation error.
        max_steps: The most steps: by default 2000 of "quasi-newton", 100 of "irls", and otherwise
            1000.
        tolerance: Stop once five steps in a row each lower the cost by no more, in nats.
        learning_rate: For "gradient", the first rate, 0.1 by default.
        batch_size: For "gradient", the rows in each move: all by default, and 1 is online.
        start: Weights to begin from, (n_weights,). By default Gaussian kernels begin from
            `classical.kmeans_start`, and fixed ones from `classical.irls_start`.
        n_starts: Random starts: by default one, or two for Gaussian experts that are linear in
            their weights. The best is kept, by its validation error or else its cost.

    Returns:
        The fit. If it stopped at `max_steps`, a `ConvergenceWarning` says so.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(2, scale="shared")), X, y)
        >>> fit.method, fit.converged
        ('em', True)
    """
    began, seed = time.process_time(), check_seed(seed)
    problem = as_problem(model, X, y, sample_weight, seed)
    start = None if start is None else problem.check_start(start)
    options = tolerance, patience, learning_rate, batch_size, start, n_starts
    trainer = choose_trainer(problem, method, max_steps, seed, *options)
    if isinstance(decay, str) and decay != "cv":
        raise ValueError(f"decay must be a number or 'cv'; got {decay!r}.")
    if not isinstance(decay, str):
        decay = check_positive("decay", decay, allow_zero=True)
    has_units = (problem.network.labels()["unit"] >= 0).any()
    if method == "auto" and has_units and validation is None and decay == 0:
        validation = VALIDATION_FRACTION
    training, watched = hold_out(problem, validation, seed)

    threads = None if problem.n_weights > THREADED_WEIGHTS else 1
    with reporting(progress) as report, threadpool_limits(threads):
        if isinstance(decay, str):
            paused = time.process_time()
            table, spent = fold_errors(training, trainer, report)
            decay = float(table["nll"].idxmin())
            began += time.process_time() - paused - spent  # count the folds wherever they ran
        best = train(training, replace(trainer, decay=decay), watched, report)
    if best.stop_reason == "max_steps":
        message = (
            f"The fit has NOT converged: its cost was still falling after {trainer.max_steps} "
            "steps. Raise max_steps, or hold the fit back with decay or validation."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return replace(best, problem=problem, seconds=time.process_time() - began)
