"""One run of the evidence procedure from one start."""

import time
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn.data.arguments import Array
from bayesmdn.evidence import rounds
from bayesmdn.evidence.refine import refine
from bayesmdn.evidence.settings import Settings
from bayesmdn.evidence.start import starting_weights
from bayesmdn.model import Problem


@dataclass(frozen=True, eq=False)
class Belief:
    """A Gaussian over the weights, and the alphas that it goes with."""

    mean: Array
    covariance: Array
    alpha: Array


@dataclass(frozen=True, eq=False)
class Member:
    laplace: Belief
    moderated: Belief
    history: dict[str, Array]  # each field of `Round`, with the rounds along the first axis
    eigenvalues: Array | None  # before clipping, where the curvature could have negative ones
    converged: bool
    seconds: float  # of CPU time

    @property
    def log_evidence(self) -> float:
        return float(self.history["log_evidence"][-1])


def fit_member(
    problem: Problem,
    settings: Settings,
    seed: np.random.SeedSequence,
    start: Array | None,
    threads: int | None = 1,
    tick: Callable[[], None] = lambda: None,
) -> Member:
    """One BLAS thread makes the result the same in any worker."""
    began, basis, rng = time.process_time(), problem.prior.basis, np.random.default_rng(seed)

    def belief(u: Array, covariance: Array, alpha: Array) -> Belief:
        return Belief(basis.weights(u), basis.matrix_weights(covariance), alpha)

    with threadpool_limits(threads):
        w = starting_weights(problem, rng) if start is None else start
        state, history, converged = rounds.run(problem, w, settings, rng, tick)
        assert state.gaussian is not None
        laplace = moderated = belief(state.u, state.gaussian.covariance, state.alpha)
        refined = refine(problem, state, settings, rng, tick) if settings.refine else None
        if refined is not None:
            moderated = belief(refined.u, refined.gaussian.covariance, refined.alpha)
    columns = zip(fields(rounds.Round), zip(*map(astuple, history), strict=True), strict=True)
    records = {field.name: np.array(column) for field, column in columns}
    seconds = time.process_time() - began
    return Member(laplace, moderated, records, state.gaussian.eigenvalues, converged, seconds)
