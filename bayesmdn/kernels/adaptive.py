"""Kernels whose means and scales come from the network. The mixture's algebra, written once."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse

from bayesmdn._core import packed
from bayesmdn._core.arguments import check_count, check_flag
from bayesmdn._core.limits import MAX_KERNELS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor, softmax
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture
from bayesmdn.kernels.base import KernelFamily, Kernels, SettledState, TrainingTargets
from bayesmdn.kernels.gate import Gate, GateCorrection, fading_threshold
from bayesmdn.kernels.scale import ScaleLink

# The data bound a faint kernel's logit, and a scale, from one side only. A Gaussian wider than
# this has most of its effect on the side that they rule out.
MOST_SD = 0.5


class AdaptiveFamily(KernelFamily):
    """A subclass has the fields `n`, which is None if the data are to choose it, and `fade`."""

    adaptive = True
    n: int | None
    fade: bool

    def __post_init__(self) -> None:
        if self.n is not None:
            object.__setattr__(self, "n", check_count("n", self.n, maximum=MAX_KERNELS))
        check_flag("fade", self.fade)

    @property
    def needs_count(self) -> bool:
        return self.n is None

    def with_count(self, n: int) -> Self:
        return replace(self, n=n)  # type: ignore[type-var]

    def _fading(self, targets: TrainingTargets) -> SettledState:
        """The part of the settled state that the `Gate` takes."""
        assert self.n
        return {"threshold": np.array(self.fade * fading_threshold(targets.count, self.n))}


class AdaptiveKernels(Kernels):
    """A subclass supplies one kernel's log density, its two derivatives and its information.

    Those take `theta`, (parameters, kernels, rows): a mean for each target, then a log scale for
    each (`log_sds`, as a Gaussian has), then any others. `scale_slots`, (parameters - targets,
    kernels), numbers the outputs that give all but the means; a repeated number shares an output.
    The outputs are the gate's logits, the means kernel by kernel, then the scales.
    """

    def __init__(self, gate: Gate, link: ScaleLink, scale_slots: Array, constant_scale: bool):
        self.gate, self.link, self.softmaxes = gate, link, gate.nodes
        self.n_kernels, self.n_targets = gate.n_kernels, len(link.floor)
        self.identifiable, self.fades = self.n_kernels == 1, gate.threshold > 0
        self.textbook, self.loses_mass = gate.textbook, self.fades
        n_means = self.n_kernels * self.n_targets
        self.means = gate.n_outputs + np.arange(n_means).reshape(self.n_kernels, -1).T
        self.layout = np.vstack([self.means, gate.n_outputs + n_means + scale_slots])
        counts = [gate.n_outputs, n_means, scale_slots.max() + 1]
        self.parts = np.repeat(["mixing", "mean", "scale"], counts)
        self.constant = (self.parts == "scale") & constant_scale
        self.logits, self.log_sds = slice(gate.n_outputs), slice(self.n_targets, 2 * self.n_targets)

        # feeds[k, a, i] says whether output k is parameter a of kernel i.
        self.feeds = (np.arange(self.n_outputs)[:, None, None] == self.layout).astype(float)
        users = self.feeds.any(axis=1)
        self.owners = np.where(users.sum(axis=1) == 1, users.argmax(axis=1), -1)
        self.owners[self.logits] = gate.owners()
        first, second = np.broadcast_arrays(self.layout[:, None], self.layout)
        kept = np.flatnonzero(first <= second)
        pairs = packed.positions(self.n_outputs)
        self._gate_pairs = packed.pack(pairs[self.logits, self.logits])
        self._pair_sums = sparse.csr_array(
            (np.ones(len(kept)), (pairs[first, second].ravel()[kept], kept)),
            shape=(pairs.max() + 1, first.size),
        )

    @abstractmethod
    def log_density(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        """Of each kernel at the encoded targets, per unit of the user's target: (kernels, rows)."""

    @abstractmethod
    def score(self, theta: Array, t: Array, mean_covariance: Array | None) -> tuple[Array, Array]:
        """The log density, averaged over `mean_covariance`, and its gradient in `theta`."""

    @abstractmethod
    def observed_information(self, theta: Array, t: Array) -> Array:
        """Minus the log density's Hessian: (parameters, parameters, kernels, rows)."""

    @abstractmethod
    def expected_information(self, theta: Array, t: Array) -> Array:
        """Its mean over the kernel's own targets."""

    @abstractmethod
    def components(
        self, log_weights: Array, theta: Array, mean_covariance: Array | None
    ) -> Mixture:
        """The mixture of `theta` (parameters, rows, components), widened by `mean_covariance`.

        `mean_covariance` is (rows, components, targets, targets).
        """

    def _parameters(self, z: Array) -> tuple[Array, Array]:
        theta = z[self.layout]
        theta[self.log_sds], derivative = self.link.with_derivative(theta[self.log_sds])
        return theta, derivative

    def log_likelihood(self, z: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        pieces = [z[self.means], self.link.log_sd(z[self.layout[self.log_sds]], xp)]
        if len(self.layout) > self.log_sds.stop:
            pieces.append(z[self.layout[self.log_sds.stop :]])
        log_densities = self.log_density(xp.concatenate(pieces), t, xp)
        return xp.logsumexp(self.gate.log_mixing(z[self.logits], xp) + log_densities)

    def fading_penalty(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return (
            self.gate.fading_penalty(z[self.logits], xp)
            if self.fades
            else super().fading_penalty(z, xp)
        )

    def fading_penalty_gradient(self, z: Array) -> Array:
        gradient = super().fading_penalty_gradient(z)
        gradient[self.logits] = self.gate.fading_penalty_gradient(z[self.logits])
        return gradient

    def fading_penalty_curvature(self, z: Array) -> Array:
        curvature = super().fading_penalty_curvature(z)
        curvature[self._gate_pairs] = packed.pack(
            self.gate.fading_penalty_curvature(z[self.logits])
        )
        return curvature

    def moderation(self, z: Array, covariance: Array) -> Array:
        maps, gate, logits = super().moderation(z, covariance), self.gate, z[self.logits]
        # A softmax sees only each logit's distance from its rivals' weighted mean.
        maps[:, self.logits, self.logits] -= gate.siblings * gate.branches(logits).T[:, None]
        variances = (maps @ covariance.transpose(2, 0, 1) * maps).sum(axis=2)
        most = np.where(self.parts == "mean", np.inf, MOST_SD)
        factors = np.minimum(1, most / np.sqrt(np.maximum(variances, 1e-30)))
        factors[:, self.logits] *= gate.kept(logits).T
        return maps * factors[:, :, None]

    def corrected(self, correction: GateCorrection | None) -> Self:
        if correction is None:
            return self
        twin = copy(self)
        twin.gate = copy(self.gate)
        twin.gate.threshold, twin.gate.shifts = correction.threshold, correction.shifts[:, None]
        return twin

    def widened(self, z: Array, factor: float) -> Array:
        wide, slots = z.copy(), self.layout[self.log_sds]
        log_sds = np.minimum(self.link.log_sd(z[slots]) + np.log(factor), self.link.log_target_sd)
        wide[slots] = np.maximum(z[slots], log_sds)
        return wide

    def nll_and_grad(
        self, z: Array, t: Array, mean_covariance: Array | None = None
    ) -> tuple[Array, Array]:
        theta, derivative = self._parameters(z)
        log_densities, score = self.score(theta, t, mean_covariance)
        log_weights = self.gate.log_weights(z[self.logits])
        responsibilities, log_likelihood = softmax(self.gate.faded(log_weights) + log_densities)
        score[self.log_sds] *= derivative
        return -log_likelihood, self._complete_data_gradient(
            z, score, log_weights, responsibilities
        )

    def complete_data_nll_and_grad(
        self, z: Array, t: Array, responsibilities: Array
    ) -> tuple[Array, Array]:
        """With the responsibilities (kernels, rows) held fixed: EM's bound."""
        theta, derivative = self._parameters(z)
        log_densities, score = self.score(theta, t, None)
        log_weights = self.gate.log_weights(z[self.logits])
        score[self.log_sds] *= derivative
        error = -(responsibilities * (self.gate.faded(log_weights) + log_densities)).sum(axis=0)
        return error, self._complete_data_gradient(z, score, log_weights, responsibilities)

    def _complete_data_gradient(
        self, z: Array, score: Array, log_weights: Array, responsibilities: Array
    ) -> Array:
        score *= -responsibilities
        gradient = self.feeds.reshape(len(z), -1).astype(z.dtype) @ score.reshape(-1, z.shape[1])
        gradient[self.logits] = self.gate.gradient(z[self.logits], log_weights, responsibilities)
        return gradient

    def _complete_data_curvature(
        self, z: Array, information: Array, responsibilities: Array, of_gate: Array
    ) -> Array:
        """The curvature with the responsibilities held fixed."""
        curvature = self._pair_sums @ (information * responsibilities).reshape(-1, z.shape[1])
        curvature[self._gate_pairs] = packed.pack(of_gate)
        return curvature

    def _through_link(self, information: Array, derivative: Array) -> Array:
        information[self.log_sds] *= derivative[:, None]
        information[:, self.log_sds] *= derivative
        return information

    def label_probabilities(self, z: Array, t: Array) -> Array:
        """The weight of each kernel's information in `fisher`: (kernels, rows)."""
        return np.exp(self.gate.faded(self.gate.log_weights(z[self.logits])))

    def fisher(self, z: Array, t: Array, responsibilities: Array | None = None) -> Array:
        theta, derivative = self._parameters(z)
        information = self._through_link(self.expected_information(theta, t), derivative)
        logits = z[self.logits]
        if responsibilities is not None:
            return self._complete_data_curvature(
                z, information, responsibilities, self.gate.curvature(logits, responsibilities)
            )
        of_gate = self.gate.curvature(logits, np.exp(self.gate.log_weights(logits)))
        return self._complete_data_curvature(
            z, information, self.label_probabilities(z, t), of_gate
        )

    def random_gradients(self, z: Array, t: Array, rng: np.random.Generator) -> Array:
        """With `fisher` as their covariance, from a small root for each kernel."""
        theta, derivative = self._parameters(z)
        information = self._through_link(self.expected_information(theta, t), derivative)
        roots = packed.cholesky_by_row(information.reshape(len(theta), len(theta), -1))
        noise = rng.choice([-1.0, 1.0], (len(theta) + 1, *theta.shape[1:]))
        noise[0] *= np.exp(0.5 * self.gate.log_weights(z[self.logits]))
        noise[1:] *= np.sqrt(self.label_probabilities(z, t))
        scores = np.einsum("nab,bn->an", roots, noise[1:].reshape(len(theta), -1))
        grad = self.feeds.reshape(len(z), -1) @ scores.reshape(-1, z.shape[1])
        grad[self.logits] = self.gate.general_gradient(z[self.logits], noise[0])
        return grad

    def responsibilities(self, z: Array, t: Array) -> Array:
        """Each kernel's posterior probability given the target: (kernels, rows)."""
        log_densities = self.log_density(self._parameters(z)[0], t)
        return softmax(self.gate.log_mixing(z[self.logits]) + log_densities)[0]

    def curvature(self, z: Array, t: Array) -> Array:
        theta, derivative = self._parameters(z)
        _, score = self.score(theta, t, None)
        responsibilities = self.responsibilities(z, t)
        information = self._through_link(self.observed_information(theta, t), derivative)
        scales = np.arange(self.log_sds.start, self.log_sds.stop)
        information[scales, scales] -= score[scales] * self.link.second_derivative(
            z[self.layout[scales]]
        )
        score[scales] *= derivative

        # Not knowing the label takes away the covariance of the kernels' scores.
        scores = (self.feeds.transpose(2, 0, 1) @ score.transpose(1, 0, 2)).transpose(1, 0, 2)
        scores[self.logits] = self.gate.faded_scores(z[self.logits])
        scores -= (scores * responsibilities).sum(axis=1, keepdims=True)
        by_row = np.ascontiguousarray((scores * np.sqrt(responsibilities)).transpose(2, 0, 1))
        missing = packed.pack((by_row @ by_row.transpose(0, 2, 1)).transpose(1, 2, 0))
        of_gate = self.gate.faded_curvature(z[self.logits], responsibilities)
        return self._complete_data_curvature(z, information, responsibilities, of_gate) - missing

    def mixture(self, z: Array, mean_covariance: Array | None = None) -> Mixture:
        outputs, draws, rows = z.shape
        flat = z.reshape(outputs, -1)
        log_weights = self.gate.log_mixing(flat[self.logits]).reshape(-1, rows) - np.log(draws)
        theta = self._parameters(flat)[0].reshape(len(self.layout), -1, rows)
        if mean_covariance is not None:
            repeats = len(log_weights) // mean_covariance.shape[2]  # 1 if each draw has its own
            mean_covariance = np.repeat(mean_covariance.transpose(3, 2, 0, 1), repeats, axis=1)
        return self.components(
            np.ascontiguousarray(log_weights.T),
            np.ascontiguousarray(theta.transpose(0, 2, 1)),
            mean_covariance,
        )

    def outputs_for(self, centres: Array, log_sds: Array) -> Array:
        """Equal weights, with means (targets, kernels) and log standard deviations (targets,)."""
        z = np.zeros(self.n_outputs)
        z[self.means] = centres
        z[self.layout[self.log_sds]] = log_sds[:, None]
        return z
