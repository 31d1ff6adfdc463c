"""Re-estimating the alphas. Each rule is alpha = numerator / denominator, class by class."""

from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.priors import WeightPrior

LARGEST_STEP = 5.0  # the factor by which an alpha may change in one round
LOWEST, HIGHEST = 1e-10, 1e10


@dataclass(frozen=True)
class Balance:
    """What raises each alpha and what lowers it, in numbers of parameters: equal at the end."""

    up: Array
    down: Array

    def log_step(self, largest: float = LARGEST_STEP) -> Array:
        step = np.log(np.maximum(self.up, 1e-12) / np.maximum(self.down, 1e-12))
        return np.clip(step, -np.log(largest), np.log(largest))

    def residual(self) -> float:
        """The largest imbalance, in posterior standard deviations of its log alpha."""
        scaled = (self.up - self.down) / np.sqrt(2 * np.maximum(self.up, 1))
        return float(np.abs(scaled).max(initial=0))


def gamma(prior: WeightPrior, alpha: Array, variances: Array | float) -> Array:
    """The well-determined parameters in each class; with no variance, the class's size."""
    return alpha * (prior.spectra @ (1 / prior.precision(alpha) - variances))


def balance(
    prior: WeightPrior, alpha: Array, count: Array, u: Array, shift: Array | None
) -> Balance:
    """`count` is gamma, or the sizes; `shift` is the exact rule's move from mode to mean."""
    up, down = count.copy(), alpha * (prior.spectra @ u**2)
    if shift is not None:
        # A first-order term that takes most of the denominator away cannot be believed.
        down = np.maximum(down + 2 * alpha * (prior.spectra @ (u * shift)), 0.1 * down)
    if prior.hyperprior is not None:
        upward, downward = prior.hyperprior.gradient_parts(np.log(alpha))
        up, down = up + 2 * upward, down + 2 * downward
    at_cap = np.where(up > down, alpha >= HIGHEST, alpha <= LOWEST)
    moving = prior.free & ~at_cap
    return Balance(np.where(moving, up, 1.0), np.where(moving, down, 1.0))


def moved(prior: WeightPrior, alpha: Array, log_step: Array | float) -> Array:
    return np.where(prior.free, np.clip(alpha * np.exp(log_step), LOWEST, HIGHEST), alpha)


def next_rates(rates: Array | float, step: Array, previous: Array | float, most: float) -> Array:
    """Halve the stride of an alpha that turned back, and lengthen that of one that keeps on."""
    return np.where(
        step * previous < 0, 0.5 * np.minimum(rates, 1.2), np.minimum(1.3 * rates, most)
    )
