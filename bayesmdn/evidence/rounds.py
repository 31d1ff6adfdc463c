"""What every schedule does in a round, once it has moved the weights: measure, and judge."""

from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import Point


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


@dataclass(frozen=True, eq=False)
class Measurement(Generic[C, F]):
    """What the curvature at an iterate says."""

    curvature: C
    factorisation: F
    balance: updates.Balance
    record: Round


Outcome = tuple[Iterate, list[Round], str]  # of a schedule: its end, its rounds and why it stopped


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
    """For the marginal point, move halfway to the means' present covariance.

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
    return replace(at, mean_covariance=(old + fresh) / 2, drift=drift)


def is_fixed_point(backend: CurvatureBackend[C, F], at: Iterate, record: Round) -> bool:
    """Whether the alphas, the weights and the means' covariance have all settled."""
    regime = backend.regime
    return (
        record.residual < regime.tolerance
        and record.remaining < regime.slack
        and (regime.point == "mode" or at.drift < regime.tolerance)
    )
