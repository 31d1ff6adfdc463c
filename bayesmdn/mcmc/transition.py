"""From one draw to the next: a trajectory of the weights, with other moves along the way."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.mcmc.alpha_moves import Gibbs, carry, directions, stretch
from bayesmdn.mcmc.mass import factorise
from bayesmdn.mcmc.posterior import Point, Posterior, chance
from bayesmdn.mcmc.state import Tuning
from bayesmdn.mcmc.swaps import Swaps
from bayesmdn.mcmc.trajectory import Trajectory

SEGMENT_STEPS = 16
# Steps between moves of the alphas. With hidden units it is the weights that hold the alphas back.
SWEEP_STEPS, LINEAR_SWEEP_STEPS = 96, 24
WEIGHTS_PER_STEP = 12  # a larger mass matrix is dearer to factorise, so its sweeps are longer
MOST_STRETCHES, MOST_CARRIES = 12, 6  # directions at a time
WANTED_CHANCE = 0.44  # the best for a random walk in one dimension
STRETCH, CARRY = 0, 1  # rows of `Tuning.widths`


@dataclass(frozen=True, eq=False)
class Outcome:
    point: Point
    factor: Array  # of a recent mass matrix
    surplus: Array  # like `Tuning.widths`: by how much proposals were accepted too often
    statistics: dict[str, float]  # under ArviZ's names


class Transition:
    def __init__(self, posterior: Posterior, max_depth: int) -> None:
        self.posterior, self.most_steps = posterior, 2**max_depth
        self.gibbs, self.swaps = Gibbs(posterior), Swaps(posterior)
        self.directions, self.linear = (
            directions(posterior.problem),
            posterior.problem.network.linear,
        )
        self.groups = np.unique(posterior.spectra.T > 0, axis=0, return_inverse=True)[1].ravel()

    def _plan(self, steps: int, size: int) -> tuple[int, int, int]:
        """Sweeps, segments in each, and steps in each of those."""
        each = max(LINEAR_SWEEP_STEPS if self.linear else SWEEP_STEPS, size // WEIGHTS_PER_STEP)
        sweeps = math.ceil(steps / each)
        segments = math.ceil(steps / sweeps / SEGMENT_STEPS)
        return sweeps, segments, steps // (sweeps * segments)

    def __call__(
        self, u: Array, log_alpha: Array, tuning: Tuning, rng: np.random.Generator, hold: bool
    ) -> Outcome:
        """With `hold`, the alphas stay as they are."""
        posterior, wanted = self.posterior, tuning.duration / tuning.step
        steps = math.ceil(min(wanted, self.most_steps) * rng.uniform(0.5, 1))
        sweeps, segments, count = self._plan(steps, len(u))
        trajectory, surplus = Trajectory(self.groups, rng), np.zeros_like(tuning.widths)
        for sweep in range(sweeps):
            if not hold:
                log_alpha = self.gibbs(u, log_alpha, rng)
            if not sweep or len(log_alpha):
                factor = factorise(tuning.information, posterior.precision(log_alpha))
                land = posterior.landscape(log_alpha, factor)
            for _ in range(segments):
                u = trajectory.segment(land, u, tuning.step, count)
            point = posterior.at(u, log_alpha)
            if not hold and sweep == sweeps - 1 and self.linear and tuning.is_dense:
                point = self._carried(point, factor, tuning, surplus[CARRY], rng)
            if not hold:
                point = self._stretched(point, tuning, surplus[STRETCH], rng)
            u, log_alpha = point.u, point.log_alpha
        surplus[STRETCH] /= sweeps
        if len(self.swaps):
            point = self.swaps(point, rng)

        log_density = posterior.log_density(point)
        statistics = {
            "diverging": trajectory.diverged,
            "energy": trajectory.momentum @ trajectory.momentum / 2 - log_density,
            "n_steps": trajectory.n_steps,
            "step_size": tuning.step,
            "reached_max_treedepth": wanted > self.most_steps,
            "lp": log_density,
            "acceptance_rate": float(np.mean(trajectory.chances)),
        }
        return Outcome(point, factor, surplus, statistics)

    def _changes(
        self, widths: Array, most: int, rng: np.random.Generator
    ) -> Iterator[tuple[int, Array]]:
        """Random directions, each with a change of the log alphas.

        The tails are heavy, since an alpha has far more room once its weights no longer matter.
        """
        chosen = rng.permutation(len(widths))[:most]
        sizes = widths[chosen] * np.clip(rng.standard_t(2, len(chosen)), -20, 20)
        return zip(chosen, sizes[:, None] * self.directions[chosen], strict=True)

    def _stretched(
        self, point: Point, tuning: Tuning, surplus: Array, rng: np.random.Generator
    ) -> Point:
        for index, change in self._changes(tuning.widths[STRETCH], MOST_STRETCHES, rng):
            trial, gain = stretch(self.posterior, point, point.log_alpha + change)
            surplus[index] += chance(gain) - WANTED_CHANCE
            if gain > -rng.exponential():
                point = trial
        return point

    def _carried(
        self, point: Point, factor: Array, tuning: Tuning, surplus: Array, rng: np.random.Generator
    ) -> Point:
        for index, change in self._changes(tuning.widths[CARRY], MOST_CARRIES, rng):
            trial, gain, new = carry(
                self.posterior, point, point.log_alpha + change, factor, tuning
            )
            surplus[index] += chance(gain) - WANTED_CHANCE
            if gain > -rng.exponential():
                point, factor = trial, new
        return point
