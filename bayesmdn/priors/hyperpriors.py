"""Priors on an alpha. Densities are those of log alpha, which is what both engines work in."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from bayesmdn._core.arguments import check_positive
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array


@dataclass(frozen=True)
class LogNormal:
    """A hyperprior under which log alpha is normal: log α ~ N(mu, sigma²).

    The default is vague: it puts 95% of its mass on alphas from 0.0004 to 2500.

    Args:
        mu: The mean of log alpha.
        sigma: Its standard deviation.

    Example:
        >>> import bayesmdn as bm
        >>> bm.Prior("single", hyperprior=bm.LogNormal(0, 1)).hyperprior
        LogNormal(mu=0, sigma=1)
    """

    mu: float = 0.0
    sigma: float = 4.0

    def __post_init__(self) -> None:
        if not isinstance(self.mu, Real) or not math.isfinite(self.mu):
            raise ValueError(f"mu must be a finite number; got {self.mu!r}.")
        check_positive("sigma", self.sigma)

    def log_density(self, log_alpha: Tensor, xp: Namespace = NUMPY) -> Tensor:
        normaliser = math.log(math.sqrt(2 * math.pi) * self.sigma)
        return -0.5 * ((log_alpha - self.mu) / self.sigma) ** 2 - normaliser

    def gradient_parts(self, log_alpha: Array) -> tuple[Array, Array]:
        """The log density's derivative as one part minus another, neither of them negative."""
        derivative = (self.mu - log_alpha) / self.sigma**2
        return np.maximum(derivative, 0), np.maximum(-derivative, 0)

    def sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.normal(self.mu, self.sigma, shape)


@dataclass(frozen=True)
class Gamma:
    """A hyperprior under which alpha has a gamma distribution: p(α) ∝ α^(shape − 1) exp(−rate α).

    Its mean is `shape / rate`. With a small shape it is nearly flat in log alpha up to about
    `1 / rate`, and keeps alpha from running far past that.

    Args:
        shape: A positive number.
        rate: A positive number, the inverse of the scale.

    Example:
        >>> import bayesmdn as bm
        >>> bm.Prior("ard", hyperprior=bm.Gamma(0.25, 0.0005)).hyperprior
        Gamma(shape=0.25, rate=0.0005)
    """

    shape: float
    rate: float

    def __post_init__(self) -> None:
        check_positive("shape", self.shape)
        check_positive("rate", self.rate)

    def log_density(self, log_alpha: Tensor, xp: Namespace = NUMPY) -> Tensor:
        normaliser = math.lgamma(self.shape) - self.shape * math.log(self.rate)
        return self.shape * log_alpha - self.rate * xp.exp(log_alpha) - normaliser

    def gradient_parts(self, log_alpha: Array) -> tuple[Array, Array]:
        """The log density's derivative as one part minus another, neither of them negative."""
        return np.full_like(log_alpha, self.shape), self.rate * np.exp(log_alpha)

    def sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        # A draw at a small shape can underflow; this form of it cannot.
        boosted = rng.gamma(self.shape + 1, 1 / self.rate, shape)
        return np.log(boosted) - rng.exponential(size=shape) / self.shape


Hyperprior = LogNormal | Gamma
