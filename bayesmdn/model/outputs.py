"""A distribution over the weights, as draws of the network's outputs at new inputs."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesmdn._core.types import Array
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.networks import Network


@lru_cache(maxsize=16)
def normal_points(dimensions: int, draws: int, seed: int = 0) -> Array:
    """Evenly spread standard normal points in opposite pairs: (dimensions, draws)."""
    from scipy.stats import qmc

    sobol = qmc.Sobol(dimensions, rng=np.random.default_rng(seed)).random(draws // 2)
    points = special.ndtri(np.clip(sobol, 1e-9, 1 - 1e-9)).T
    # With the nearest orthogonal points, second moments are exact wherever there are enough.
    left, _, right = np.linalg.svd(points, full_matrices=False)
    points = left @ right * np.sqrt(max(points.shape))
    return np.hstack([points, -points])


class GaussianOutputs(NamedTuple):
    means: Array  # (outputs, rows)
    covariances: Array  # (outputs, outputs, rows)
    narrowing: Array | None  # (rows, outputs, outputs): a linear map of the deviations


class Outputs(ABC):
    n_draws: int
    points: Array | None = None  # (outputs, draws), if the draws are these normals under `gaussian`
    row_cost = 0  # about how many numbers it works through for each row, beside its draws
    gate_correction: GateCorrection | None = None
    keeps_labels = True  # whether kernel i is the same kernel in every draw

    @abstractmethod
    def draws(self, features: Array) -> Array:
        """Equally likely outputs: (outputs, draws, rows)."""

    def gaussian(self, features: Array) -> GaussianOutputs:
        """Only where there are `points`."""
        raise NotImplementedError

    def smoothed_draws(self, features: Array) -> tuple[Array, Array | None]:
        """Draws, and any covariance of the kernels' means that is left to integrate exactly."""
        return self.draws(features), None

    def far_tails(self, features: Array) -> list[tuple[float, Array]]:
        """Small masses to set aside for surprises, each with its outputs (outputs, rows)."""
        return []

    def candidates(self, features: Array) -> Array:
        """A few typical outputs: (outputs, at most 16, rows)."""
        return self.draws(features)[:, :: -(-self.n_draws // 16)]


class WeightDraws(Outputs):
    """Draws of the weights, (draws, weights); one draw is a point estimate."""

    def __init__(self, network: Network, weights: Array) -> None:
        self.network, self.weights, self.n_draws = network, weights, len(weights)
        self.keeps_labels = self.n_draws == 1

    def draws(self, features: Array) -> Array:
        z = np.empty((self.network.n_outputs, self.n_draws, features.shape[1]))
        for draw, w in enumerate(self.weights):
            z[:, draw] = self.network.outputs(w, features)
        return z
