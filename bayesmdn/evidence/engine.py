"""`fit_evidence`: a committee of starts, each fitted by the evidence procedure."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from bayesmdn._core.arguments import ConvergenceWarning, check_count, check_seed
from bayesmdn._core.limits import MAX_MEMBERS, THREADED_WEIGHTS
from bayesmdn._core.progress import Report, reporting
from bayesmdn._core.types import Array
from bayesmdn.evidence.committee import committee_size, sound_members
from bayesmdn.evidence.fit import EvidenceFit
from bayesmdn.evidence.member import Member, fit_member
from bayesmdn.evidence.regimes import Regime, resolve
from bayesmdn.evidence.summary import describe_stop
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.model.outputs import normal_points
from bayesmdn.parallel import check_jobs, run_each

# Members begin under priors of different strengths, as the weak suit precise data and the strong
# noisy data, and a fit tends to stay near the complexity that it starts with. Half are screened.
STARTS = ((1.0, True), (4.0, True), (2.0, False), (8.0, False))
# The evidence rates one member alone. A committee averages much of their noise away, and so gains
# from members that go on to fit more closely, as their expected loss would have them do.
LOSS_WEIGHT = 1 / 3


def fit_evidence(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    update: str = "auto",
    n_members: int | None = None,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    curvature: str = "auto",
    point: str = "auto",
    refine: int | None = None,
    schedule: str = "newton",
    update_every: int | None = None,
    max_rounds: int | None = None,
    tolerance: float | None = None,
    start: Any = None,
    start_alpha: float | None = None,
    n_jobs: int | None = None,
) -> EvidenceFit:
    """Fit a model by the evidence framework. No validation set is needed.

    Each round minimises E + ½ w'Λw over the weights, where E is the negative log likelihood and Λ
    the prior precision, and then re-estimates the alphas in Λ from Laplace's approximation. An
    option left at "auto" or None takes the default of the model's regime, which `summary()` names.

    Args:
        model: An `MDN`, or a `Problem`, which carries its own rows.
        X: Inputs, (rows, inputs).
        y: Targets, (rows,) or (rows, targets).
        update: The rule for the alphas. "mackay" is gamma over the squared weights; "exact" also
            follows the change in the curvature; "cheap" takes every weight as well determined.
        n_members: Starts in the committee. By default four or eight; but one where the start hardly
            matters, or past 4000 weights. Those that fail are left out of predictions.
        sample_weight: How many times each row counts, (rows,).
        seed: For the starts and every other random choice.
        progress: True for a bar on standard error, or a function (stage, done, total).
        curvature: "exact"; "fisher"; "blocks", Fisher's without the terms between parts; or
            "sketch", a random summary of Fisher's, which comes with the regime of that name and is
            the default past 4000 weights.
        point: For adaptive kernels, "marginal" averages the error over the uncertainty of the
            means, which stops the scales collapsing; "mode" leaves the error as it is.
        refine: Variational steps behind the moderated output; 0 keeps Laplace's Gaussian.
        schedule: "fixed-point" takes Newton steps until the alphas solve their rule, and
            "best-round" until the evidence stops rising; "newton" is whichever the regime has.
            "quasi-newton" is Hjorth's (1999), which keeps an inverse Hessian between updates.
        update_every: In Hjorth's schedule, the steps between updates of the alphas; by default 10.
        max_rounds: The most rounds, on all rows and on each sample before them.
        tolerance: How near their rule's solution the log alphas must be for a fixed point, in
            posterior standard deviations.
        start: Weights to begin from, (weights,), in place of random ones.
        start_alpha: The alpha to begin from. Members after the first take up to 8 times as much.
        n_jobs: Members to fit at once, as in joblib. The result does not depend on it.

    Returns:
        An `EvidenceFit`. One that has not converged comes with a `ConvergenceWarning`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(200)
        >>> fit = bm.fit_evidence(bm.MDN(bm.MLP(4), bm.Gaussian(3)), X, y, n_members=2)
        >>> fit.converged, fit.settings.regime
        (True, 'small network')
    """
    seed = check_seed(seed)
    problem = as_problem(model, X, y, sample_weight, seed)
    regime = resolve(
        problem,
        update=update,
        curvature=curvature,
        point=point,
        refine=refine,
        schedule=schedule,
        update_every=update_every,
        max_rounds=max_rounds,
        tolerance=tolerance,
        start_alpha=start_alpha,
    )
    start = None if start is None else problem.check_start(start)
    if n_members is None:
        n_members = committee_size(problem) if start is None else 1
    seeds = np.random.SeedSequence(seed).spawn(
        check_count("n_members", n_members, maximum=MAX_MEMBERS)
    )
    with reporting(progress) as report:
        members = _fit_members(problem, regime, seeds, start, check_jobs(n_jobs), report)
    members.sort(key=lambda member: -member.log_evidence)
    points = normal_points(problem.kernels.n_outputs, _count_draws(problem, n_members))
    sound = sound_members(members, problem.rows_counted)
    fit = EvidenceFit(problem, tuple(members), sound, regime, points, seed)
    if not fit.converged:
        warnings.warn(
            f"The evidence fit has {describe_stop(fit)}.", ConvergenceWarning, stacklevel=2
        )
    return fit


def _count_draws(problem: Problem, n_members: int) -> int:
    """Of each member's outputs. A prediction's time follows it."""
    if not problem.family.adaptive:
        return 128
    if n_members < 3:
        return 64
    # Eight opposite pairs nearly span nine outputs, which is enough once they are moderated.
    return 16 if problem.kernels.n_outputs <= 9 and not problem.kernels.textbook else 32


def _fit_members(
    problem: Problem,
    regime: Regime,
    seeds: list[np.random.SeedSequence],
    start: Array | None,
    n_jobs: int | None,
    report: Report,
) -> list[Member]:
    each, tasks = regime.max_rounds + regime.refine, []
    total = each * len(seeds)
    regime = replace(regime, loss_weight=LOSS_WEIGHT * (1 - 1 / len(seeds)))

    def tick(steps: Iterator[int]) -> None:
        report("Evidence", next(steps), total)

    for seed, (strength, screened) in zip(seeds, itertools.cycle(STARTS)):
        own = replace(regime, start_alpha=regime.start_alpha * strength)
        tasks.append(partial(fit_member, problem, own, seed, start, screened))
    if len(seeds) == 1 or effective_n_jobs(n_jobs) == 1:
        threads = None if len(seeds) == 1 and problem.n_weights > THREADED_WEIGHTS else 1
        ticks = (partial(tick, itertools.count(first)) for first in range(1, total + 1, each))
        members = [task(threads, own) for task, own in zip(tasks, ticks, strict=True)]
    else:
        members = run_each(tasks, n_jobs, lambda done: report("Evidence", each * done, total))
    report("Evidence", total, total)
    return members
