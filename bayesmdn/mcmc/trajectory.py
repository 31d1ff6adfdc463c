"""A Hamiltonian trajectory of the weights, in segments that each choose their own step.

A network's curvature changes a hundredfold as its hidden units move, so no one step suits a chain.
A segment whose energy strays is tried again with half the step. It is accepted only if its reverse
would have chosen the same step, and if it passes a Metropolis test; otherwise the momentum turns
back. That leaves the posterior exactly invariant.
"""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.mcmc.leapfrog import Landscape, integrate
from bayesmdn.mcmc.posterior import chance

ENERGY_RANGE = 3.0  # the most that a segment may have
HALVINGS = 5
JITTER = 1.5  # the longest step over the shortest, against resonance


class Trajectory:
    """Holds the momentum, which outlasts moves of the alphas, and counts what happened."""

    def __init__(self, groups: Array, rng: np.random.Generator) -> None:
        """`groups` numbers the weights, alike for those that the same alphas govern."""
        self.rng, self.momentum = rng, rng.normal(size=len(groups))
        self.groups, self.sizes = groups, np.bincount(groups)
        # One slice variable serves every test (Neal 2020): rejections then come together, and
        # most trajectories never turn back.
        self.slack = rng.exponential()
        self.n_steps, self.diverged = 0, False
        self.chances: list[float] = []  # of each segment's first try

    def _refresh_speeds(self) -> None:
        """Draw the length of each group's momentum afresh, and keep its direction.

        A class of n weights must gain n / 2 in energy for its log alpha to fall by 1, and only a
        new momentum brings that much. A new direction too would make the path a random walk.
        """
        squares = np.bincount(self.groups, self.momentum * self.momentum)
        self.momentum *= np.sqrt(self.rng.chisquare(self.sizes) / squares)[self.groups]

    def segment(self, land: Landscape, u: Array, step: float, count: int) -> Array:
        """The weights after about `count` steps of `step`, or `u` again."""
        self._refresh_speeds()
        step *= JITTER ** self.rng.uniform(-1, 0)

        def follow(start: Array, momentum: Array, halvings: int) -> tuple[Array, Array, float]:
            end, momentum, rise, taken = integrate(
                land, start, momentum, step / 2**halvings, count * 2**halvings, ENERGY_RANGE
            )
            self.n_steps += taken
            return end, momentum, rise

        for halvings in range(HALVINGS + 1):
            end, momentum, rise = follow(u, self.momentum, halvings)
            if rise < np.inf:
                break
        else:
            self.diverged = True
        self.chances.append(0.0 if halvings else chance(-rise))
        coarser = reversed(range(halvings))
        if rise < self.slack and all(follow(end, -momentum, h)[2] == np.inf for h in coarser):
            self.momentum, self.slack = momentum, self.slack - rise
            return end
        self.momentum = -self.momentum
        return u
