"""The evidence procedure from one start, which makes one member of a committee."""

import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn._core.types import Array
from bayesmdn.evidence.curvature.base import CurvatureBackend
from bayesmdn.evidence.curvature.dense import DenseBackend
from bayesmdn.evidence.curvature.sketch import SketchBackend, is_too_small
from bayesmdn.evidence.rebalancing import rebalance
from bayesmdn.evidence.regimes import Regime
from bayesmdn.evidence.rounds import Iterate, Round, measure
from bayesmdn.evidence.schedules import SCHEDULES, Tick
from bayesmdn.evidence.screening import screened_strengths, screened_weights
from bayesmdn.evidence.variational import refine
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.model import Problem
from bayesmdn.model.start import starting_weights
from bayesmdn.optimise import evaluate
from bayesmdn.posterior.gaussian import GaussianPosterior

CONVERGED = ("tolerance", "plateau")  # the reasons for which more rounds would gain nothing

GROWTH = 4  # many rows are reached through samples, each this many times the one before
FEWEST_ROWS, FEWEST_ROWS_PER_WEIGHT = 8000, 20  # in the first sample


@dataclass(frozen=True, eq=False)
class Member:
    """What the evidence procedure made of one start."""

    laplace: GaussianPosterior
    moderated: GaussianPosterior
    history: dict[str, Array]  # each field of `Round`, with the rounds along the first axis
    eigenvalues: Array | None  # before clipping, where the curvature could have negative ones
    stop_reason: str
    seconds: float  # of CPU time
    gate_correction: GateCorrection | None = None  # of the moderated output

    @property
    def log_evidence(self) -> float:
        return float(self.history["log_evidence"][-1])

    @property
    def converged(self) -> bool:
        return self.stop_reason in CONVERGED

    def expected_loss(self, noise_left: float = 1.0) -> float:
        """The error expected on as many new rows: Akaike's criterion, with gamma parameters.

        Half of that penalty is the training error's optimism. The other half is the fit's own
        noise, of which more rows or a committee would leave only the share `noise_left`.
        """
        gamma = self.history["gamma"][-1].sum()
        return float(self.history["error"][-1] + gamma * (1 + noise_left) / 2)


def _sample_sizes(largest: int, n_weights: int) -> list[int]:
    """Samples of many rows bring a fit near its end, so that all are read only a few times."""
    if largest < max(FEWEST_ROWS, FEWEST_ROWS_PER_WEIGHT * n_weights):
        return []
    return [*_sample_sizes(largest // GROWTH, n_weights), largest]


def fit_member(
    problem: Problem,
    regime: Regime,
    seed: np.random.SeedSequence,
    start: Array | None = None,
    screened: bool = True,
    threads: int | None = 1,
    tick: Tick = lambda: None,
) -> Member:
    """A random start is `screened` for inputs that bear on the target by themselves.

    One BLAS thread makes the result the same in any worker.
    """
    began, rng = time.process_time(), np.random.default_rng(seed)
    rows, prior, schedule = problem.likelihood, problem.prior, SCHEDULES[regime.schedule]
    kind: type[CurvatureBackend] = SketchBackend if regime.sketched else DenseBackend
    with threadpool_limits(threads):
        w = starting_weights(problem, rng) if start is None else start
        alpha = prior.start(regime.start_alpha)
        strengths = screened_strengths(problem) if screened and start is None else None
        if strengths is not None:
            w = screened_weights(problem, w, strengths)
            alpha = np.where(prior.free, strengths * alpha, alpha)
        at = Iterate(prior.basis.coordinates(w), alpha)
        for size in _sample_sizes(rows.n_rows // GROWTH, len(w)):
            sample = kind(rows.sample(size, rng, scaled=False), prior, regime, rng)
            at = replace(schedule(sample, at, lambda: None)[0], mean_covariance=None, drift=np.inf)
        backend = kind(rows, prior, regime, rng)
        at, history, reason = schedule(backend, at, tick)

        objective = at.objective(backend)
        curvature = backend.at(at.u, objective.precision, last=True)
        last = measure(backend, at, evaluate(objective, at.u), curvature)
        if regime.sketched and is_too_small(last.record.gamma.sum(), len(w)):
            reason = "sketch_size"
        laplace = backend.posterior(at.u, at.alpha, last.factorisation)
        moderated = (refine(backend, at, last, tick) if regime.refine else None) or laplace
        correction = rebalance(rows, moderated.mean)
    columns = dict(zip(Round._fields, map(np.array, zip(*history, last.record)), strict=True))
    eigenvalues, seconds = last.factorisation.eigenvalues, time.process_time() - began
    return Member(laplace, moderated, columns, eigenvalues, reason, seconds, correction)
