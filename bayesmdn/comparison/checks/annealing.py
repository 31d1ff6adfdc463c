"""The log of an integral, by sequential Monte Carlo with Hamiltonian moves.

Particles go from a standard normal q to the integrand p through q^(1 - β) p^β. They live on
islands that never exchange particles, so each island gives an independent estimate. One more
island, the scout, tunes the moves and is then left out, which keeps the others unbiased.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bayesmdn._core.types import Array

# From positions (particles, dimensions) to log(p / q) and its gradient.
LogRatio = Callable[[Array], tuple[Array, Array]]

LEAPS = 5
TARGET_ACCEPT = 0.7
MEMORY = 0.7  # of the scout's running estimate of the curvature


class Particles(NamedTuple):
    position: Array
    log_ratio: Array
    grad: Array  # of `log_ratio`

    @classmethod
    def at(cls, log_ratio: LogRatio, position: Array) -> "Particles":
        """A particle at which the integrand overflows gets no weight."""
        with np.errstate(all="ignore"):
            value, grad = log_ratio(position)
            finite = np.isfinite(value + grad.sum(axis=1))
        return cls(position, np.where(finite, value, -1e300), np.where(finite[:, None], grad, 0))

    def force(self, beta: float) -> Array:
        return beta * self.grad - self.position

    def energy(self, beta: float, momentum: Array) -> Array:
        return 0.5 * (self.position**2 + momentum**2).sum(axis=1) - beta * self.log_ratio


def _move(
    log_ratio: LogRatio, start: Particles, beta: float, steps: Array, rng: np.random.Generator
) -> tuple[Particles, Array]:
    """One Hamiltonian transition with a step for each dimension, and its chance of acceptance."""
    from bayesmdn.mcmc.leapfrog import leap  # imports Numba

    def potential(_: None, position: Array) -> tuple[Particles, Array]:
        particles = Particles.at(log_ratio, position)
        return particles, -particles.force(beta)

    steps = steps * rng.uniform(0.5, 1.5, (len(start.position), 1))
    momentum, end, grad = rng.normal(size=start.position.shape), start, -start.force(beta)
    before = start.energy(beta, momentum)
    with np.errstate(all="ignore"):
        for _leap in range(LEAPS):
            _, momentum, end, grad = leap(
                lambda _, momentum: momentum, potential, None, end.position, momentum, grad, steps
            )
        chance = np.nan_to_num(np.exp(np.minimum(before - end.energy(beta, momentum), 0)))
    accepted = rng.random(len(chance)) < chance
    return Particles(*(np.where(accepted, new.T, old.T).T for new, old in zip(end, start))), chance


def _resample(log_weights: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Systematic resampling of islands whose weights are uneven: parents, and the new weights."""
    islands, size = log_weights.shape
    totals = logsumexp(log_weights, axis=1, keepdims=True)
    weights = softmax(log_weights, axis=1)
    uneven = (weights**2).sum(axis=1, keepdims=True) > 2 / size
    points = (rng.random((islands, 1)) + np.arange(size)) / size
    chosen = (points[:, :, None] > weights.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    parents = np.where(uneven, chosen, np.arange(size)) + size * np.arange(islands)[:, None]
    return parents.ravel(), np.where(uneven, totals - np.log(size), log_weights)


def anneal(
    log_ratio: LogRatio,
    dimensions: int,
    temperatures: Array,
    islands: int,
    size: int,
    rng: np.random.Generator,
    tick: Callable[[int], None] = lambda done: None,
) -> Array:
    """Each island's log estimate of the integral. `temperatures` rise from 0 to 1."""
    particles = Particles.at(log_ratio, rng.normal(size=((islands + 1) * size, dimensions)))
    log_weights = np.zeros((islands + 1, size))
    step, curvature = dimensions**-0.25, np.ones(dimensions)
    for done, (beta, rise) in enumerate(zip(temperatures[1:], np.diff(temperatures)), 1):
        log_weights = log_weights + rise * particles.log_ratio.reshape(-1, size)
        parents, log_weights = _resample(log_weights, rng)
        particles = Particles(*(field[parents] for field in particles))
        # Squared forces measure the width of one mode; the positions' variance would span them all.
        forces = particles.force(beta)[:size]
        curvature = MEMORY * curvature + (1 - MEMORY) * np.mean(forces**2, axis=0)
        particles, chance = _move(log_ratio, particles, beta, step / np.sqrt(curvature), rng)
        step *= np.exp(0.5 * (chance[:size].mean() - TARGET_ACCEPT))
        tick(done)
    return logsumexp(log_weights[1:], axis=1) - np.log(size)
