"""How a fit measures, holds and factorises its curvature. Everything is in the prior's basis."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence.laplace import Factorised
from bayesmdn.evidence.settings import Settings
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.propagation import Covariance
from bayesmdn.optimise import Cost, Point, Solver
from bayesmdn.priors import WeightPrior

Curvature = Any  # whatever the `CurvatureBackend` that made it understands

SINGLE_ROUNDING = 1e-7
MOST_NOISE = 0.003  # in nats, that rounding may put in the misfit
ROUGH_SHARE = 20  # of many rows, at least one in this many gives the curvature


class CurvatureBackend(ABC):
    """`rough` stands in for all `rows` until the last round."""

    def __init__(
        self, rows: Likelihood, prior: WeightPrior, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.rows, self.prior, self.settings, self.rng = rows, prior, settings, rng
        # A sample's exact curvature has negative eigenvalues that are noise, and stall a fit.
        count = max(settings.curvature_rows, rows.n_rows // ROUGH_SHARE)
        self.rough = rows if settings.exact else rows.sample(count, rng)

    @abstractmethod
    def at(self, u: Array, precision: Array, previous: Curvature, last: bool = False) -> Curvature:
        """The `last` is of every row, in double precision."""

    @abstractmethod
    def averaged(
        self, rows: Likelihood, u: Array, gaussian: Any, sd_factor: float, rng: np.random.Generator
    ) -> tuple[float, Array, Curvature]:
        """The error, its gradient and its curvature, averaged over a Gaussian about `u`.

        The Gaussian's standard deviations are multiplied by `sd_factor`.
        """

    @abstractmethod
    def blend(self, old: Curvature, new: Curvature, rate: float) -> Curvature:
        """(1 - rate) old + rate new."""

    @abstractmethod
    def diagonal(self, curvature: Curvature) -> Array: ...

    @abstractmethod
    def gaussian(self, curvature: Curvature, precision: Array, clip: bool = True) -> Factorised:
        """Without `clip`, negative eigenvalues stay if the prior outweighs them."""

    @abstractmethod
    def covariance(self, gaussian: Any, kept: bool = False) -> Covariance:
        """In the weights' own basis; more exactly if it is to be `kept`."""

    @abstractmethod
    def step(
        self, cost: Cost, point: Point, curvature: Curvature, precision: Array, damping: float
    ) -> tuple[Point, float, Solver]:
        """As `newton_step`."""

    def gradient_dtype(self, curvature: Curvature, u: Array) -> type:
        """Single precision for a fit that seeks no fixed point, unless its data are too precise."""
        if not self.settings.single_gradients:
            return float
        noise = SINGLE_ROUNDING * np.sqrt(np.max(np.abs(self.diagonal(curvature)) * (1 + u * u)))
        return np.float32 if noise < MOST_NOISE else float
