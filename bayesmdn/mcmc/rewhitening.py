"""Coordinates that whiten a Gaussian fit afresh for every value of the alphas.

The fit's likelihood is taken as k noisy measurements c = U'u of the weights, one for each direction
that the data inform. With B = U over the prior's square root, and LL' = I + B'B, the map

    x → x + B L'⁻¹ (L⁻¹c − (L + I)⁻¹ B'x)

takes a standard normal to the posterior of the non-centred weights. It stays exact
when overlapping classes move far and together, at the cost of weights × k² for each gradient.
"""

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from bayesmdn.data.arguments import Array
from bayesmdn.evidence.belief import Belief
from bayesmdn.mcmc.coordinates import Coordinates
from bayesmdn.model import Problem

# Relative to the prior. Directions below the first are left non-centred, and so may be those below
# the second, where they would cost too much.
LEAST_INFORMATION, NEEDED_INFORMATION = 0.03, 0.7


class Rewhitened(Coordinates):
    def __init__(self, problem: Problem, belief: Belief) -> None:
        super().__init__(problem)
        basis, scale = problem.prior.basis, np.sqrt(problem.prior.precision(belief.alpha))
        shrunk, vectors = linalg.eigh(
            basis.matrix_coordinates(belief.matrix()) * np.outer(scale, scale)
        )
        information = 1 / np.maximum(shrunk, 1e-14) - 1
        # As many directions as cost a few gradients of the likelihood.
        affordable = int(np.sqrt(max(4e6 / self.n_weights, 6 * problem.settled.n_rows)))
        self.suffices = bool((information[affordable:] < NEEDED_INFORMATION).all())
        self.rank = int(np.clip((information > LEAST_INFORMATION).sum(), 1, affordable))
        information = np.maximum(information[: self.rank], LEAST_INFORMATION)
        informed = np.ascontiguousarray(vectors[:, : self.rank])
        self.measured = informed * scale[:, None] * np.sqrt(information)
        self.measurements = basis.coordinates(belief.mean) @ self.measured * (1 + 1 / information)
        self.identity = np.eye(self.rank, order="F")
        self.lower_half = np.tri(self.rank) - self.identity / 2

    def _factors(self, log_alpha: Array) -> tuple[Array, Array, Array]:
        """The prior's standard deviations, B and L."""
        sd = self.precision(log_alpha) ** -0.5
        scaled = self.measured * sd[:, None]
        gram = blas.dsyrk(1.0, scaled.T, 1.0, self.identity, lower=True)
        factor, failed = lapack.dpotrf(gram, lower=True, overwrite_a=True)
        return sd, scaled, np.nan * factor if failed else factor

    def log_density(self, position: Array) -> tuple[float, Array]:
        x, log_alpha = position[: self.n_weights], position[self.n_weights :]
        sd, scaled, factor = self._factors(log_alpha)
        inverse, shifted = lapack.dtrtri(factor, lower=True)[0], factor + self.identity
        centre, removed = inverse @ self.measurements, blas.dtrsv(shifted, x @ scaled, lower=True)
        move = scaled @ ((centre - removed) @ inverse)
        raw = x + move
        value, of_u = self._likelihood(raw * sd)
        value -= 0.5 * float(raw @ raw) + np.log(factor.diagonal()).sum()

        of_raw = of_u * sd - raw
        of_centre = inverse @ (of_raw @ scaled)
        back = blas.dtrsv(shifted, of_centre, lower=True, trans=1)
        through_x = scaled @ back
        # L' times the gradient in L, whose lower half gives the gradient in LL'.
        left = np.array([removed - centre, -of_centre, of_centre - back])
        turned = left.T @ np.array([of_centre, centre, removed]) - self.identity
        of_gram = inverse.T @ (turned * self.lower_half) @ inverse
        of_log_sd = of_u * sd * raw + of_raw * move - x * through_x
        of_log_sd += 2 * np.einsum("ik,ik->i", scaled @ of_gram, scaled)
        of_log_alpha = -0.5 * np.exp(log_alpha) * (self.spectra @ (of_log_sd * sd * sd))
        return self._with_hyperprior(value, of_raw - through_x, of_log_alpha, log_alpha)

    def weights(self, position: Array) -> Array:
        x = position[: self.n_weights]
        sd, scaled, factor = self._factors(position[self.n_weights :])
        centre = blas.dtrsv(factor, self.measurements, lower=True)
        removed = blas.dtrsv(factor + self.identity, x @ scaled, lower=True)
        move = scaled @ blas.dtrsv(factor, centre - removed, lower=True, trans=1)
        return self.problem.prior.basis.weights((x + move) * sd)

    def position(self, w: Array, log_alpha: Array) -> Array:
        sd, scaled, factor = self._factors(log_alpha)
        mean = scaled @ linalg.cho_solve((factor, True), self.measurements)
        offset = self.problem.prior.basis.coordinates(w) / sd - mean
        stretch = blas.dtrsv(factor + self.identity, offset @ scaled, lower=True, trans=1)
        return np.concatenate([offset + scaled @ stretch, log_alpha])
