"""One run of the evidence procedure from one start."""

import time
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields, replace

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn._core.types import Array
from bayesmdn.evidence import rounds
from bayesmdn.evidence.curvature import CurvatureBackend
from bayesmdn.evidence.dense import DenseBackend
from bayesmdn.evidence.rebalancing import rebalance
from bayesmdn.evidence.screening import screened_strengths, screened_weights
from bayesmdn.evidence.settings import Settings
from bayesmdn.evidence.sketch import SketchBackend, is_too_small
from bayesmdn.evidence.variational import Refined, refine
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.model import Problem
from bayesmdn.model.start import starting_weights
from bayesmdn.posterior.gaussian import GaussianPosterior

CONVERGED = ("tolerance", "plateau")  # the reasons for which more rounds would gain nothing

GROWTH = 4  # many rows are reached through samples, each this many times the one before
FEWEST_ROWS, FEWEST_ROWS_PER_WEIGHT = 8000, 20  # in the first sample


@dataclass(frozen=True, eq=False)
class Member:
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


def _converge(
    problem: Problem,
    settings: Settings,
    w: Array,
    alpha: Array,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> tuple[CurvatureBackend, rounds.State, list[rounds.Round], str]:
    """Samples of the rows bring the fit near its end, so that all are read only a few times."""
    rows, prior, kind = (
        problem.likelihood,
        problem.prior,
        SketchBackend if settings.sketched else DenseBackend,
    )
    state = rounds.State(prior.basis.coordinates(w), alpha)
    sizes = [rows.n_rows]
    while sizes[-1] // GROWTH >= max(FEWEST_ROWS, FEWEST_ROWS_PER_WEIGHT * len(w)):
        sizes.append(sizes[-1] // GROWTH)
    for size in reversed(sizes[1:]):
        sample = kind(rows.sample(size, rng, scaled=False), prior, settings, rng)
        state = rounds.run(sample, state, lambda: None)[0]
        state = rounds.State(state.u, state.alpha, damping=state.damping, rounds=state.rounds)
        settings = replace(settings, warm_up=0, patience=min(settings.patience, 2))
    backend = kind(rows, prior, settings, rng)
    state, history, reason = rounds.run(backend, state, tick)
    descend = not (settings.patience and history)  # such a fit ends at its best round as it was
    state, record = rounds.one_round(backend, state, last=True, descend=descend)
    if settings.sketched and is_too_small(record.gamma.sum(), len(w)):
        reason = "sketch_size"
    return backend, state, [*history, record], reason


def fit_member(
    problem: Problem,
    settings: Settings,
    seed: np.random.SeedSequence,
    start: Array | None,
    threads: int | None = 1,
    tick: Callable[[], None] = lambda: None,
) -> Member:
    """One BLAS thread makes the result the same in any worker."""
    began, rng = time.process_time(), np.random.default_rng(seed)

    def posterior(end: rounds.State | Refined) -> GaussianPosterior:
        covariance = backend.covariance(end.gaussian, kept=True)
        return GaussianPosterior(problem.prior.basis.weights(end.u), covariance, end.alpha)

    with threadpool_limits(threads):
        w = starting_weights(problem, rng) if start is None else start
        alpha = problem.prior.start(settings.start_alpha)
        strengths = screened_strengths(problem) if settings.screened and start is None else None
        if strengths is not None:
            w = screened_weights(problem, w, strengths)
            alpha = np.where(problem.prior.free, strengths * alpha, alpha)
        backend, state, history, reason = _converge(problem, settings, w, alpha, rng, tick)
        assert state.gaussian is not None
        laplace = posterior(state)
        refined = refine(backend, state, tick) if settings.refine else None
        moderated = laplace if refined is None else posterior(refined).scaled(refined.sd_factor)
        correction = rebalance(problem.likelihood, moderated.mean)
    columns = zip(fields(rounds.Round), zip(*map(astuple, history), strict=True), strict=True)
    records = {field.name: np.array(column) for field, column in columns}
    seconds = time.process_time() - began
    return Member(
        laplace, moderated, records, state.gaussian.eigenvalues, reason, seconds, correction
    )
