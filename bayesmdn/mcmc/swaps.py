"""Exchanges of neighbouring fixed kernels' weights.

Under a prior that does not tie neighbours together, the posterior's modes differ in which of two
neighbours is switched on. Trajectories seldom cross between them.
"""

import numpy as np

from bayesmdn.mcmc.posterior import Point, Posterior, chance

MOST_SWAPS = 40  # offered in one sweep


class Swaps:
    def __init__(self, posterior: Posterior) -> None:
        problem, self.posterior = posterior.problem, posterior
        applies = problem.kernels.roughness() is not None and posterior.basis.vectors is None
        kernels = range(problem.kernels.n_kernels if applies else 0)
        outputs = problem.network.labels()["output"]
        self.weights = [np.flatnonzero(outputs == kernel) for kernel in kernels]
        # A kernel's own alpha goes with it.
        free = {name: index for index, name in enumerate(problem.prior.free_names)}
        self.alphas = [free.get(f"kernel {kernel}") for kernel in kernels]

    def __len__(self) -> int:
        return min(len(self.weights), MOST_SWAPS)

    def __call__(self, point: Point, rng: np.random.Generator) -> Point:
        height = self.posterior.log_density(point)
        for kernel in rng.permutation(len(self.weights))[:MOST_SWAPS]:
            u, log_alpha = point.u.copy(), point.log_alpha.copy()
            ours, theirs = self.weights[kernel], self.weights[kernel - 1]
            u[ours], u[theirs] = u[theirs], u[ours]
            pair = [self.alphas[kernel], self.alphas[kernel - 1]]
            if None not in pair:
                log_alpha[pair] = log_alpha[pair[::-1]]
            trial = self.posterior.at(u, log_alpha)
            new_height = self.posterior.log_density(trial)
            if rng.random() < chance(new_height - height):
                point, height = trial, new_height
        return point
