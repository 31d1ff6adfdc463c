"""Running a trainer, with weight decay and early stopping."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice, check_count, check_positive
from bayesmdn._core.limits import check_dense
from bayesmdn._core.progress import reporting
from bayesmdn._core.types import Array
from bayesmdn.classical import trainers
from bayesmdn.classical.em import em
from bayesmdn.classical.fit import MLFit
from bayesmdn.classical.holdout import mean_nll
from bayesmdn.classical.starts import usual_starts
from bayesmdn.model import Problem
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import Point, evaluate
from bayesmdn.priors.classes import BIASES
from bayesmdn.priors.weight_prior import PriorBasis

MOST_STEPS = {"quasi-newton": 2000, "irls": 100, "em": 1000, "gradient": 1000}
QUIET_STEPS = 5  # in a row, before the cost counts as settled


@dataclass(frozen=True)
class Trainer:
    """The options of `fit_ml` that say how to train."""

    method: str
    max_steps: int
    seed: int
    tolerance: float = 1e-6
    patience: int = 100
    learning_rate: float | None = None
    batch_size: int | None = None
    start: Array | None = None
    n_starts: int | None = None
    decay: float = 0.0

    def __post_init__(self) -> None:
        if self.method != "gradient" and (self.learning_rate, self.batch_size) != (None, None):
            raise ValueError(
                "learning_rate and batch_size belong to method='gradient'; "
                f"got method {self.method!r}."
            )
        check_count("max_steps", self.max_steps)
        check_positive("tolerance", self.tolerance, allow_zero=True)
        check_count("patience", self.patience)
        if self.learning_rate is not None:
            check_positive("learning_rate", self.learning_rate)
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size)
        count = self.n_starts
        if count is not None and check_count("n_starts", count) > 1 and self.start is not None:
            raise ValueError(f"n_starts must be 1 when start is given; got {count}.")

    def points(
        self, objective: NegativeLogPosterior, start: Point, rng: np.random.Generator
    ) -> Iterator[Point]:
        if self.method == "gradient":
            rate, size = self.learning_rate or 0.1, self.batch_size
            return trainers.gradient_descent(objective, start, rate, size, rng)
        steps = {"quasi-newton": trainers.quasi_newton, "irls": trainers.irls, "em": em}
        return steps[self.method](objective, start)


def choose_trainer(problem: Problem, method: str, max_steps: int | None, *options: Any) -> Trainer:
    """With "auto" and None resolved for this problem. `options` are the trainer's other fields."""
    check_choice("method", method, ("auto", *MOST_STEPS))
    if method == "auto":
        method = _automatic(problem)
    if method == "em" and not problem.family.adaptive:
        raise ValueError(
            "method 'em' needs kernels that move, Gaussian or VonMises; "
            "for fixed kernels and classes use 'irls' or 'quasi-newton'."
        )
    if method != "gradient":
        check_dense(problem.n_weights, f"The method {method!r}, unlike 'gradient',")
    return Trainer(method, MOST_STEPS[method] if max_steps is None else max_steps, *options)


def _automatic(problem: Problem) -> str:
    if not problem.network.linear:
        return "quasi-newton"
    if problem.family.adaptive:
        return "em"
    # With overlapping kernels Fisher's form overstates the curvature, and scoring crawls.
    return "quasi-newton" if problem.family.numeric else "irls"


def train(
    problem: Problem, trainer: Trainer, watched: Problem | None = None, progress: Any = None
) -> MLFit:
    """The best run from the trainer's starts: by its error on `watched`, or else by its cost."""
    start, seed = trainer.start, trainer.seed
    starts = usual_starts(problem, trainer.n_starts, seed) if start is None else [start]
    precision = 2 * trainer.decay * ~np.isin(problem.network.labels()["role"], BIASES)
    objective = NegativeLogPosterior(problem.likelihood, PriorBasis(), precision)
    rng, total = np.random.default_rng(seed), len(starts) * trainer.max_steps

    def run(w: Array, done: int) -> tuple[float, MLFit]:
        """With `watched` rows, the weights kept are those that predicted them best."""
        first = evaluate(objective, w)
        points = itertools.chain([first], trainer.points(objective, first, rng))
        history: list[dict[str, float]] = []
        best, quiet, reason = 0, 0, "max_steps"
        for step, point in enumerate(itertools.islice(points, trainer.max_steps + 1)):
            nll = point.value - 0.5 * precision @ point.position**2
            nll -= problem.fading_penalty(point.position)
            history.append({"cost": point.value, "training": nll / problem.rows_counted})
            if watched is not None:
                history[-1]["validation"] = mean_nll(watched, point.position)
            if watched is None or history[-1]["validation"] < history[best]["validation"]:
                best, w = step, point.position
            small = step and history[-2]["cost"] - point.value <= trainer.tolerance
            quiet = quiet + 1 if small else 0
            report("Training", done + step, total)
            if quiet == QUIET_STEPS or step - best == trainer.patience:
                reason = "plateau"
                break
        table = pd.DataFrame(history).rename_axis("step")
        fit = MLFit(problem, w, trainer.method, table, reason, 0.0, trainer.decay, seed)
        return history[best]["cost" if watched is None else "validation"], fit

    with reporting(progress) as report:
        runs = [run(w, i * trainer.max_steps) for i, w in enumerate(starts)]
        report("Training", total, total)
    return min(runs, key=lambda scored: scored[0])[1]
