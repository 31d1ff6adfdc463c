"""One run of a trainer, with weight decay and early stopping."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice, check_count, check_positive
from bayesmdn._core.limits import check_dense
from bayesmdn._core.types import Array
from bayesmdn.classical import trainers
from bayesmdn.classical.em import em
from bayesmdn.classical.holdout import mean_error, total_weight
from bayesmdn.model import Problem
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import Point, evaluate
from bayesmdn.priors.classes import BIASES
from bayesmdn.priors.weight_prior import Basis

MOST_STEPS = {"quasi-newton": 2000, "irls": 100, "em": 1000, "gradient": 1000}
QUIET_STEPS = 5  # in a row, before the cost counts as settled


@dataclass(frozen=True)
class Trainer:
    method: str
    max_steps: int
    tolerance: float
    patience: int
    learning_rate: float
    batch_size: int | None

    def points(
        self, objective: NegativeLogPosterior, start: Point, rng: np.random.Generator
    ) -> Iterator[Point]:
        if self.method == "gradient":
            rate, size = self.learning_rate, self.batch_size
            return trainers.gradient_descent(objective, start, rate, size, rng)
        steps = {"quasi-newton": trainers.quasi_newton, "irls": trainers.irls, "em": em}
        return steps[self.method](objective, start)


def choose_trainer(
    problem: Problem,
    method: str,
    max_steps: int | None = None,
    tolerance: float = 1e-6,
    patience: int = 100,
    learning_rate: float | None = None,
    batch_size: int | None = None,
) -> Trainer:
    """The options of `fit_ml`, checked, with "auto" and None resolved for this problem."""
    check_choice("method", method, ("auto", *MOST_STEPS))
    if method == "auto":
        method = _automatic(problem)
    if method == "em" and not problem.family.adaptive:
        raise ValueError(
            "method 'em' needs kernels that move, Gaussian or VonMises; "
            "for fixed kernels and classes use 'irls' or 'quasi-newton'."
        )
    if method != "gradient" and (learning_rate is not None or batch_size is not None):
        raise ValueError(
            f"learning_rate and batch_size belong to method='gradient'; got method {method!r}."
        )
    if method != "gradient":
        check_dense(problem.n_weights, f"The method {method!r}, unlike 'gradient',")
    return Trainer(
        method,
        check_count("max_steps", MOST_STEPS[method] if max_steps is None else max_steps),
        check_positive("tolerance", tolerance, allow_zero=True),
        check_count("patience", patience),
        check_positive("learning_rate", 0.1 if learning_rate is None else learning_rate),
        None if batch_size is None else check_count("batch_size", batch_size),
    )


def _automatic(problem: Problem) -> str:
    if not problem.network.linear:
        return "quasi-newton"
    if problem.family.adaptive:
        return "em"
    # With overlapping kernels Fisher's form overstates the curvature, and scoring crawls.
    return "quasi-newton" if problem.family.numeric else "irls"


@dataclass(frozen=True, eq=False)
class Run:
    weights: Array
    history: pd.DataFrame
    stop_reason: str

    @property
    def merit(self) -> float:
        """What starts are ranked by; lower is better."""
        history = self.history
        return history["validation"].min() if "validation" in history else history["cost"].iloc[-1]


def train(
    problem: Problem,
    w: Array,
    trainer: Trainer,
    decay: float,
    watched: Likelihood | None,
    rng: np.random.Generator,
    tick: Callable[[int], None] = lambda step: None,
) -> Run:
    """With `watched` rows, the weights kept are those that predicted them best."""
    precision = 2 * decay * ~np.isin(problem.network.labels()["role"], BIASES)
    objective, size = (
        NegativeLogPosterior(problem.likelihood, Basis(), precision),
        total_weight(problem.likelihood),
    )
    first = evaluate(objective, w)
    points = itertools.chain([first], trainer.points(objective, first, rng))
    records: list[dict[str, float]] = []
    best, quiet, converged = 0, 0, False
    for step, point in enumerate(itertools.islice(points, trainer.max_steps + 1)):
        error = point.value - 0.5 * precision @ point.position**2
        if problem.kernels.fades:
            error -= problem.fading_penalty(point.position)
        records.append({"cost": point.value, "training": error / size})
        if watched is not None:
            records[-1]["validation"] = mean_error(watched, point.position)
        if watched is None or records[-1]["validation"] < records[best]["validation"]:
            best, w = step, point.position
        small = step and records[-2]["cost"] - point.value <= trainer.tolerance
        quiet = quiet + 1 if small else 0
        tick(step)
        converged = quiet == QUIET_STEPS or step - best == trainer.patience
        if converged:
            break
    reason = "plateau" if converged else "max_steps"
    return Run(w, pd.DataFrame(records).rename_axis("step"), reason)
