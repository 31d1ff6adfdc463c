"""One round of the evidence procedure: move the alphas, move the weights, and measure."""

from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import Point, evaluate, quasi_newton


class Round(NamedTuple):
    """A row of a fit's history. Cheap quasi-Newton rounds have no Hessian, and so hold NaNs."""

    alpha: Array
    gamma: Array
    error: float
    log_evidence: float
    residual: float  # of the alphas' rule
    remaining: float  # the fall in the objective that one more Newton step promises
    clipped: int


@dataclass(frozen=True, eq=False)
class Iterate:
    """Where a fit stands. `u` is the weights in the prior's basis."""

    u: Array
    alpha: Array
    damping: float = 1.0  # of the next Newton step
    rounds: int = 0  # so far, on any sample of the rows
    mean_covariance: Array | None = None  # that the marginal point averages the error over
    drift: float = np.inf  # the relative change in `mean_covariance` at its last refresh

    def objective(self, backend: CurvatureBackend[C, F]) -> NegativeLogPosterior:
        prior = backend.prior
        precision = prior.precision(self.alpha)
        return NegativeLogPosterior(backend.rows, prior.basis, precision, self.mean_covariance)


class Measurement(NamedTuple, Generic[C, F]):
    """What the curvature at an iterate says."""

    curvature: C
    factorisation: F
    balance: updates.Balance
    record: Round


def measure(
    backend: CurvatureBackend[C, F], at: Iterate, point: Point, curvature: C, dtype: type = float
) -> Measurement[C, F]:
    """`point` is the objective at the iterate, and `dtype` the precision that it was worked in."""
    prior, regime, objective = backend.prior, backend.regime, at.objective(backend)
    factorisation, shift = backend.factorise(curvature, objective.precision), None
    gamma = updates.gamma(prior, at.alpha, factorisation.variances)
    count = updates.gamma(prior, at.alpha, 0.0) if regime.update == "cheap" else gamma
    if regime.update == "exact" and prior.free.any():
        # The first-order move from the posterior's mode to its mean, -½ Σ ∇ tr(Σ H).
        w, covariance = prior.basis.weights(at.u), backend.covariance(factorisation)
        gradient = backend.rough.trace_gradient(w, covariance, regime.exact)
        shift = -0.5 * factorisation.solve(prior.basis.coordinates(gradient))
    balance = updates.balance(prior, at.alpha, count, at.u, shift)

    value, penalty = point.value, 0.5 * float(objective.precision @ at.u**2)
    if at.mean_covariance is not None:  # the evidence is always of the plain error
        value = replace(objective, mean_covariance=None, dtype=dtype)(at.u)[0]
    error = value - penalty
    log_evidence = -error - penalty - 0.5 * factorisation.log_volume
    remaining = 0.5 * float(point.gradient @ factorisation.solve(point.gradient))
    record = Round(
        at.alpha, gamma, error, log_evidence, balance.residual(), remaining, factorisation.clipped
    )
    return Measurement(curvature, factorisation, balance, record)


def refreshed(backend: CurvatureBackend[C, F], at: Iterate, factorisation: F, done: int) -> Iterate:
    """For the marginal point, move towards the means' present covariance.

    Rows so many that a sample gives their curvature leave little of it, so that every third of the
    rounds `done` on them is enough.
    """
    if backend.regime.point == "mode" or (backend.rough is not backend.rows and done % 3 != 1):
        return at
    w, covariance = backend.prior.basis.weights(at.u), backend.covariance(factorisation)
    fresh, old = (
        backend.rows.mean_covariance(w, covariance, factorisation.dtype),
        at.mean_covariance,
    )
    if old is None:
        return replace(at, mean_covariance=fresh)
    drift = float(np.abs(fresh - old).sum() / np.abs(fresh + old).sum())
    return replace(at, mean_covariance=old + backend.regime.refresh * (fresh - old), drift=drift)


@dataclass(eq=False)
class NewtonRounds(Generic[C, F]):
    """Rounds of damped Newton steps on one set of rows.

    `single` lets each row's gradient be worked in single precision, where that is harmless.
    """

    backend: CurvatureBackend[C, F]
    at: Iterate
    reuse_steps: tuple[int, ...]
    single: bool = False
    latest: Measurement[C, F] | None = None
    log_step: Array | float = 0.0  # the change in log alpha that the rule last asked for
    rates: Array | float = 1.0  # the part of that change that each alpha makes

    def descend(self) -> tuple[Point, C, type]:
        """Move the weights. Gives their point, its last curvature, and its gradient's precision."""
        backend, at, regime = self.backend, self.at, self.backend.regime
        objective, damping = at.objective(backend), at.damping
        precision = objective.precision
        curvature = self.latest.curvature if self.latest else backend.at(at.u, precision)
        if self.single and backend.allows_single(curvature, at.u):
            objective = replace(objective, dtype=np.float32)
        point = evaluate(objective, at.u)
        if np.isinf(point.value):  # beyond the range of single precision
            objective = replace(objective, dtype=float)
            point = evaluate(objective, at.u)
        reuse_steps = self.reuse_steps[min(at.rounds, len(self.reuse_steps) - 1)]
        for step in range(regime.newton_steps):
            if step:
                curvature = backend.at(point.position, precision, curvature)
            point, damping, solve = backend.step(objective, point, curvature, precision, damping)
            point = quasi_newton(objective, point, solve, reuse_steps, 0.01 * regime.slack)
            if step + 1 < regime.newton_steps and point.gradient @ solve(point.gradient) < 0.1:
                break
        self.at = replace(at, u=point.position, damping=damping, rounds=at.rounds + 1)
        return point, curvature, objective.dtype

    def advance(self, done: int) -> Round:
        """One more round, after those `done` on these rows."""
        backend, prior, regime = self.backend, self.backend.prior, self.backend.regime
        if self.latest:
            alpha = updates.moved(prior, self.at.alpha, self.log_step * self.rates)
            at = refreshed(backend, self.at, self.latest.factorisation, done)
            self.at = replace(at, alpha=alpha)
        point, curvature, dtype = self.descend()
        curvature = backend.at(self.at.u, prior.precision(self.at.alpha), curvature)
        self.latest = measure(backend, self.at, point, curvature, dtype)
        log_step = self.latest.balance.log_step()
        self.rates = updates.next_rates(self.rates, log_step, self.log_step, regime.stride)
        self.log_step = log_step if self.at.rounds > regime.warm_up else 0.0
        return self.latest.record
