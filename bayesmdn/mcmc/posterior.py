"""What a chain samples, and where it stands."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.mcmc.leapfrog import Landscape
from bayesmdn.model import Problem


class Point(NamedTuple):
    u: Array  # the weights, in the prior's basis
    log_alpha: Array  # of the free classes
    error: float  # of `u`


class Posterior:
    """Of the weights and the free log alphas, with rows worked in `single` precision or double."""

    def __init__(self, problem: Problem, single: bool) -> None:
        prior, rows, dtype = problem.prior, problem.likelihood, np.float32 if single else float
        self.problem, self.basis, self.single = problem, prior.basis, single
        self.spectra = prior.spectra[prior.free]
        self._base = prior.precision(np.nan_to_num(prior.fixed))
        self._nll_and_grad = partial(rows.nll_and_grad, dtype=dtype)
        self._model = rows.packed(dtype) or self._nll_and_grad
        vectors = prior.basis.vectors
        self._rotation = np.empty((0, 0)) if vectors is None else np.ascontiguousarray(vectors)

    def precision(self, log_alpha: Array) -> Array:
        return self._base + np.exp(log_alpha) @ self.spectra

    def at(self, u: Array, log_alpha: Array) -> Point:
        return Point(u, log_alpha, self._nll_and_grad(self.basis.weights(u))[0])

    def log_density(self, point: Point) -> float:
        """Up to a constant."""
        precision = self.precision(point.log_alpha)
        of_weights = 0.5 * (np.log(precision).sum() - precision @ point.u**2)
        return of_weights + self.problem.prior.log_hyperprior(point.log_alpha) - point.error

    def landscape(self, log_alpha: Array, factor: Array) -> Landscape:
        single = np.ascontiguousarray(factor, dtype=np.float32)
        precision = self.precision(log_alpha)
        return Landscape(self._model, precision, single, self._rotation, self.basis.start)


def chance(log_ratio: float) -> float:
    """Of accepting a Metropolis proposal; none if it overflowed."""
    return 0.0 if np.isnan(log_ratio) else float(np.exp(min(log_ratio, 0.0)))
