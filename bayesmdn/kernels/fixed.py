"""Kernels that never move: the network gives the logits of the mixing coefficients alone."""

from abc import abstractmethod

import numpy as np

from bayesmdn._core import packed
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor, softmax
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture
from bayesmdn.kernels.base import Kernels

# Hjorth (1999), section 3.1.2: the width, in spacings, at which two neighbours make one sharp peak.
WIDTH_PER_SPACING = float(np.sqrt((3 + np.sqrt(6)) / 12))

# Smaller ratios are rounded up, since subnormal numbers make arithmetic many times slower.
SMALLEST_RATIO = 1e-100


class FixedKernels(Kernels):
    """A subclass supplies the kernels' log densities and their mixture.

    `t` stacks each kernel's density relative to the row's largest, the log of that largest,
    and the targets, so that the usual evaluation needs one exponential and not two.
    """

    identifiable = True

    def __init__(self, n_kernels: int) -> None:
        self.n_kernels = n_kernels
        self.parts = np.full(n_kernels, "mixing")
        self.softmaxes = [slice(0, n_kernels)]
        self.owners = np.arange(n_kernels)
        self.constant = np.zeros(n_kernels, dtype=bool)
        self.means = np.empty((0, n_kernels), dtype=int)

    @abstractmethod
    def log_densities(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Of targets (targets, rows) under each kernel: (kernels, rows)."""

    @abstractmethod
    def with_weights(self, log_weights: Array) -> Mixture:
        """The mixture with these log mixing coefficients, (rows, kernels)."""

    def encode(self, values: Array) -> Array:
        log_densities = self.log_densities(values.T)
        largest = log_densities.max(axis=0)
        ratios = np.maximum(np.exp(log_densities - largest), SMALLEST_RATIO)
        return np.vstack([ratios, largest, values.T])

    def log_likelihood(self, z: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        return self.log_likelihood_of_values(z, t[self.n_kernels + 1 :].T, xp)

    def log_likelihood_of_values(self, z: Tensor, values: Tensor, xp: Namespace) -> Tensor:
        return xp.logsumexp(z + self.log_densities(values.T, xp)) - xp.logsumexp(z)

    def _posterior(self, z: Array, t: Array) -> tuple[Array, Array, Array]:
        """Errors, mixing coefficients and responsibilities, with or without an axis of draws."""
        over_draws = (slice(None), None) if z.ndim == 3 else slice(None)
        mixing = softmax(z)[0]
        joint = mixing * t[: self.n_kernels][over_draws]
        total = joint.sum(axis=0)
        if total.min() < 1e20 * SMALLEST_RATIO:
            z = z - z.max(axis=0)
            log_joint = z + self.log_densities(t[self.n_kernels + 1 :])[over_draws]
            responsibilities, log_total = softmax(log_joint)
            return softmax(z)[1] - log_total, mixing, responsibilities
        joint *= 1 / total
        return -np.log(total) - t[self.n_kernels], mixing, joint

    def nll_and_grad(
        self, z: Array, t: Array, mean_covariance: Array | None = None
    ) -> tuple[Array, Array]:
        error, mixing, responsibilities = self._posterior(z, t)
        mixing -= responsibilities
        return error, mixing

    def curvature(self, z: Array, t: Array) -> Array:
        _, mixing, responsibilities = self._posterior(z, t)
        count = self.n_kernels
        curvature = np.empty((count * (count + 1) // 2, z.shape[1]))
        both, signed = np.array([responsibilities, mixing]), np.array([responsibilities, -mixing])
        for i, start in enumerate(packed.positions(count).diagonal()):
            # One pass over memory, where two products and their difference would take three.
            strip = curvature[start : start + count - i]
            np.einsum("kn,kjn->jn", signed[:, i], both[:, i:], out=strip)
        curvature[packed.positions(count).diagonal()] += mixing - responsibilities
        return curvature

    def fisher(self, z: Array, t: Array) -> Array:
        mixing, _ = softmax(z)
        return packed.diagonal(mixing) - packed.outer(mixing)

    def random_gradients(self, z: Array, t: Array, rng: np.random.Generator) -> Array:
        """At targets drawn from the mixture. Unlike `fisher`, that leaves the label unknown."""
        values = self.mixture(z[:, None]).sample(1, rng)[0]
        return self.nll_and_grad(z, self.encode(values.reshape(z.shape[1], -1)))[1]

    def averaged_gradient(self, z: Array, t: Array) -> tuple[Array, Array]:
        error, gradient = self.nll_and_grad(z, t)
        return error.mean(axis=0), gradient.mean(axis=1)

    def averaged(self, z: Array, t: Array, exact: bool) -> tuple[Array, Array, Array]:
        error, mixing, responsibilities = self._posterior(z, t)
        gradient = mixing.mean(axis=1) - responsibilities.mean(axis=1)
        curvature = packed.diagonal(gradient if exact else mixing.mean(axis=1))
        curvature -= _mean_outer(mixing)
        if exact:
            curvature += _mean_outer(responsibilities)
        return error.mean(axis=0), gradient, curvature

    def trace_gradient(self, z: Array, t: Array, covariance: Array, exact: bool) -> Array:
        def of_softmax(probabilities: Array) -> Array:
            variances = np.einsum("iin->in", covariance) - 2 * np.einsum(
                "ijn,jn->in", covariance, probabilities
            )
            return probabilities * (variances - (probabilities * variances).sum(axis=0))

        _, mixing, responsibilities = self._posterior(z, t)
        return of_softmax(mixing) - of_softmax(responsibilities) if exact else of_softmax(mixing)

    def mixture(self, z: Array, mean_covariance: Array | None = None) -> Mixture:
        mixing = softmax(z)[0].mean(axis=1)
        return self.with_weights(np.log(np.maximum(mixing, np.finfo(float).tiny)).T)

    def soft_labels(self, t: Array) -> Array:
        return t[: self.n_kernels] / t[: self.n_kernels].sum(axis=0)

    def start(self, t: Array, rng: np.random.Generator) -> Array:
        log_counts = np.log(self.soft_labels(t).sum(axis=1) + 0.5)
        return log_counts - log_counts.mean()


def _mean_outer(probabilities: Array) -> Array:
    """The mean over draws of each row's outer product: (kernels, draws, rows) to packed."""
    by_row = np.ascontiguousarray(probabilities.transpose(2, 0, 1))
    products = by_row @ by_row.transpose(0, 2, 1)
    return packed.pack(products.transpose(1, 2, 0)) / probabilities.shape[1]
