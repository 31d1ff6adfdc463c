"""Tuning a chain. It all ends with the warm-up, so that the draws come from one fixed kernel."""

import math
from dataclasses import replace

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.mcmc.alpha_moves import directions
from bayesmdn.mcmc.mass import information_at
from bayesmdn.mcmc.state import Sampling, Tuning
from bayesmdn.mcmc.transition import Outcome
from bayesmdn.model import Problem

# Shares of the warm-up.
ALPHAS_HELD = 0.1  # or they would shrink weights that have not yet found the data
ARRIVED = 0.3  # the mass matrix follows the chain until here, and is then averaged
FROZEN = 0.8  # from here on, the step is fitted to the final mass matrix

MASS_UPDATES = 50  # over a whole warm-up
PRECISION_CHECKS = 4
MOST_ROUNDING = 0.02  # nats, in the error
MEMORY = 0.9  # of the running mean and variance of the weights
WIDEST = 10.0  # of the proposals for a log alpha

# With hidden units, the curvature soon outgrows what the mass matrix allowed for during warm-up.
LONGEST_STEP, LONGEST_LINEAR_STEP = 0.25, 1.5

# A trajectory lasts for DURATION standard deviations of the widest whitened coordinate. Past
# LONGEST_DURATION, more draws serve as well as longer trajectories.
DURATION, LONGEST_DURATION = 2.0, 64.0


def first_tuning(problem: Problem, w: Array, dense: bool, rng: np.random.Generator) -> Tuning:
    information, information_vector = _gaussian(problem, w, dense, rng)
    return Tuning(
        information=information.astype(np.float32),
        information_vector=information_vector,
        step=0.1,
        duration=DURATION,
        widths=np.full((2, len(directions(problem))), 0.3),
        single=math.isfinite(problem.likelihood.nll_and_grad(w, dtype=np.float32)[0]),
        centre=problem.prior.basis.coordinates(w),
        variances=np.ones(len(w)),
    )


def _gaussian(
    problem: Problem, w: Array, dense: bool, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The information matrix and vector of the likelihood's quadratic expansion about w."""
    basis, information = problem.prior.basis, information_at(problem, w, dense, rng)
    if not (dense and problem.network.linear):
        return information, np.zeros(len(w))
    gradient = problem.likelihood.nll_and_grad(w, dtype=np.float32)[1]
    return information, information @ basis.coordinates(w) - basis.coordinates(gradient)


def adapted(
    problem: Problem,
    sampling: Sampling,
    tuning: Tuning,
    outcome: Outcome,
    progress: float,
    rng: np.random.Generator,
) -> Tuning:
    """After one more iteration, which has brought the warm-up to `progress`."""

    def is_due(times: int) -> bool:
        return int(progress * times) > int(tuning.progress * times)

    u, factor = outcome.point.u, outcome.factor
    w, offset = problem.prior.basis.weights(u), u - tuning.centre
    white = offset @ factor if tuning.is_dense else offset * factor[:, 0]
    memory = MEMORY if progress > ARRIVED else 0.5
    variances = memory * tuning.variances + (1 - memory) * white**2
    late = max(progress - FROZEN, 0) * sampling.tune
    miss = outcome.statistics["acceptance_rate"] - sampling.target_accept
    gain = 2.0 if progress < ARRIVED else 1 / (1 + late / 10)
    longest = LONGEST_LINEAR_STEP if problem.network.linear else LONGEST_STEP
    step = min(tuning.step * math.exp(gain * miss), longest)
    duration = min(DURATION * math.sqrt(max(variances.max(), 1)), LONGEST_DURATION)
    changed = replace(
        tuning,
        step=max(step, 1e-12),
        # A chain on its way in covers distances that say nothing of the posterior's width.
        duration=min(duration, step * _most_steps(progress)),
        widths=np.minimum(tuning.widths * np.exp(0.4 * gain * outcome.surplus), WIDEST),
        centre=tuning.centre + (1 - memory) * offset,
        variances=variances,
        iterations=tuning.iterations + 1,
        progress=progress,
    )
    if tuning.single and is_due(PRECISION_CHECKS):
        changed = replace(changed, single=problem.likelihood.rounding(w) < MOST_ROUNDING)
    if tuning.progress < FROZEN and is_due(MASS_UPDATES):
        information, information_vector = _gaussian(problem, w, tuning.is_dense, rng)
        averaged = max(progress - ARRIVED, 0) * min(MASS_UPDATES, sampling.tune)
        share = 1 / (2 + averaged)
        information = ((1 - share) * tuning.information + share * information).astype(np.float32)
        if np.isfinite(information).all() and np.isfinite(information_vector).all():
            information_vector = (
                1 - share
            ) * tuning.information_vector + share * information_vector
            changed = replace(
                changed, information=information, information_vector=information_vector
            )
    return changed


def _most_steps(progress: float) -> float:
    return 2 ** (5 + 4 * progress / ARRIVED) if progress < ARRIVED else math.inf
