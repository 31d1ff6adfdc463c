"""How a fit measures, holds and factorises its curvature. Everything is in the prior's basis."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence.regimes import Regime
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.propagation import Covariance
from bayesmdn.optimise import Cost, Point, Solver
from bayesmdn.posterior.gaussian import GaussianPosterior
from bayesmdn.priors import WeightPrior

SINGLE_ROUNDING = 1e-7
MOST_NOISE = 0.003  # in nats, that rounding may put in the objective
ROUGH_SHARE = 20  # of many rows, at least one in this many gives the curvature


class Factorisation(ABC):
    """Of A = curvature + prior precision. It has no mean, and its inverse is Laplace's covariance.

    With λ the curvature's eigenvalues relative to the prior precision, negative ones set to zero,
    `log_volume` is the sum of log(1 + λ).
    """

    log_volume: float
    eigenvalues: Array | None = None  # λ before clipping, where they were needed
    clipped: int = 0  # how many were negative
    dtype: type = float  # the precision that work with the covariance needs

    @property
    @abstractmethod
    def variances(self) -> Array:
        """The diagonal of A⁻¹."""

    @abstractmethod
    def solve(self, vector: Array) -> Array:
        """A⁻¹ times a vector."""


C = TypeVar("C")  # a curvature, in the form that its backend holds it
F = TypeVar("F", bound=Factorisation)


class CurvatureBackend(ABC, Generic[C, F]):
    """`rough` stands in for all `rows` until the last round."""

    def __init__(
        self, rows: Likelihood, prior: WeightPrior, regime: Regime, rng: np.random.Generator
    ) -> None:
        self.rows, self.prior, self.regime, self.rng = rows, prior, regime, rng
        enough = regime.curvature_rows * max(rows.network.n_weights, 500) // 500
        count = max(enough, rows.n_rows // ROUGH_SHARE)
        # A sample's exact curvature has negative eigenvalues that are noise, and stall a fit.
        self.rough = rows if regime.exact else rows.sample(count, rng)

    @abstractmethod
    def at(self, u: Array, precision: Array, previous: C | None = None, last: bool = False) -> C:
        """The curvature at `u`. The `last` is of every row, in double precision."""

    @abstractmethod
    def averaged(
        self, rows: Likelihood, u: Array, factor: F, sd_factor: float, rng: np.random.Generator
    ) -> tuple[float, Array, C]:
        """The error, its gradient and its curvature, averaged over N(u, sd_factor² A⁻¹)."""

    def completion(self, sample: Likelihood, u: Array, whole: C) -> Callable[[C], C]:
        """What adds back to a sample's curvature the part of `whole`, at `u`, that it misses."""
        return lambda curvature: curvature

    @abstractmethod
    def blend(self, old: C, new: C, rate: float) -> C:
        """(1 - rate) old + rate new."""

    @abstractmethod
    def diagonal(self, curvature: C) -> Array:
        """(weights,)."""

    @abstractmethod
    def factorise(self, curvature: C, precision: Array, clip: bool = True) -> F:
        """Without `clip`, negative eigenvalues stay if the prior outweighs them."""

    @abstractmethod
    def covariance(self, factor: F, kept: bool = False) -> Covariance:
        """A⁻¹ in the weights' own basis; more exactly if it is to be `kept`."""

    @abstractmethod
    def step(
        self, cost: Cost, point: Point, curvature: C, precision: Array, damping: float
    ) -> tuple[Point, float, Solver]:
        """As `newton_step`."""

    def posterior(self, u: Array, alpha: Array, factor: F) -> GaussianPosterior:
        """N(u, A⁻¹), in the weights' own basis."""
        covariance = self.covariance(factor, kept=True)
        return GaussianPosterior(self.prior.basis.weights(u), covariance, alpha)

    def allows_single(self, curvature: C, u: Array) -> bool:
        """Whether the data are noisy enough for gradients in single precision."""
        stiffest = np.max(np.abs(self.diagonal(curvature)) * (1 + u * u))
        return bool(SINGLE_ROUNDING * np.sqrt(stiffest) < MOST_NOISE)
