"""Adaptive Gaussian kernels: Bishop (1994), with the full covariance of Williams (1996)."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from bayesmdn._core.arguments import check_choice, check_count
from bayesmdn._core.limits import MAX_OUTPUTS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture, NormalMixture, VectorNormalMixture
from bayesmdn.kernels.base import SettledState
from bayesmdn.kernels.gate import Gate
from bayesmdn.kernels.masses import StandardNormal
from bayesmdn.kernels.real import RealFamily, RealKernels


@dataclass(frozen=True)
class Gaussian(RealFamily):
    """Gaussian kernels whose weights, means and scales depend on the inputs (Bishop 1994).

        p(y | x) = Σ_k π_k(x) N(y; m_k(x), C_k(x))

    The network gives the logits of π, the means m, the log standard deviations, and for a full
    covariance a triangular factor of the precision (Williams 1996). A standard deviation is at
    least half of the model's `resolution`.

    Args:
        n: How many. By default trial fits to the training rows choose from 1 to 12.
        covariance: For several targets. "spherical" gives a kernel one width, in units of each
            target's standard deviation; "diagonal" one for each target; "full" correlations too.
        scale: "input"; "constant", one for each kernel whatever the inputs; or "shared", one
            constant for all.
        gate: A tree of softmaxes, such as (2, 2) for four kernels; by default one softmax.
        fade: Whether a mixing coefficient that is worth only a few rows fades to nothing, so that
            spare kernels hold no mass. False gives the textbook softmax.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(50)
        >>> bm.MDN(bm.Linear(), bm.Gaussian(3)).bind(X, y).n_weights  # 9 outputs, 2 each
        18
    """

    n: int | None = None
    _: KW_ONLY
    covariance: str = "spherical"
    scale: str = "input"
    gate: tuple[int, ...] | None = None
    fade: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("covariance", self.covariance, ("spherical", "diagonal", "full"))
        check_choice("scale", self.scale, ("input", "constant", "shared"))
        if self.gate is None:
            return
        levels = tuple(self.gate) if isinstance(self.gate, tuple | list) else ()
        for branches in levels:
            check_count("gate", branches, minimum=2)
        if not levels or math.prod(levels) != self.n:
            raise ValueError(
                f"gate must give the branches at each level, with a product of n={self.n}, "
                f"such as (2, 2) for 4 kernels; got {self.gate!r}."
            )
        object.__setattr__(self, "gate", tuple(map(int, levels)))

    def with_count(self, n: int) -> Self:
        return self if n == self.n else replace(self, n=n, gate=None)

    def build(self, state: SettledState) -> "GaussianKernels":
        assert self.n
        n_targets = len(state["unit"])
        slots = {
            "spherical": np.zeros(n_targets, dtype=int),
            "diagonal": np.arange(n_targets),
            "full": np.arange(n_targets * (n_targets + 1) // 2),
        }[self.covariance]
        if (outputs := self.n * (1 + n_targets + slots.max() + 1)) > MAX_OUTPUTS:
            raise ValueError(
                f"{self.n} kernels with covariance={self.covariance!r} in {n_targets} targets "
                f"have {outputs:,} parameters; the limit is {MAX_OUTPUTS:,}. Use fewer kernels, "
                "or a simpler covariance."
            )
        stride = 0 if self.scale == "shared" else slots.max() + 1
        return GaussianKernels(
            Gate(self.gate or (self.n,), float(state["threshold"])),
            slots[:, None] + stride * np.arange(self.n),
            self.scale != "input",
            state,
        )


class GaussianKernels(RealKernels):
    """The precision is S'S, with S = diag(1 / sd) U and U unit upper triangular.

    The parameters after the log standard deviations are U's entries, row by row. Keeping the
    scales out of U leaves those entries of order one, whatever the noise.
    """

    standard = StandardNormal()

    def __init__(
        self, gate: Gate, scale_slots: Array, constant_scale: bool, state: SettledState
    ) -> None:
        super().__init__(gate, scale_slots, constant_scale, state)
        self.log_normaliser = float(np.log(np.sqrt(2 * np.pi) * self.unit).sum())
        # Each entry of U as (its parameter, its row, its column).
        parameters = range(2 * self.n_targets, len(self.layout))
        self.entries = list(zip(parameters, *np.triu_indices(self.n_targets, 1), strict=False))

    def _offsets(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> tuple[Tensor, Tensor]:
        """t - mean, and U times it: each (targets, kernels, rows)."""
        offsets = t[:, None] - theta[: self.n_targets]
        if not self.entries:
            return offsets, offsets
        residuals = [offsets[i] for i in range(self.n_targets)]
        for a, i, j in self.entries:
            residuals[i] = residuals[i] + theta[a] * offsets[j]
        return offsets, xp.concatenate([residual[None] for residual in residuals])

    def _triangle(self, theta: Array) -> Array:
        """U: (targets, targets, ...)."""
        triangle = np.zeros((self.n_targets, self.n_targets, *theta.shape[1:]), theta.dtype)
        np.einsum("ii...->i...", triangle)[:] = 1
        for a, i, j in self.entries:
            triangle[i, j] = theta[a]
        return triangle

    def _from_squares(self, theta: Tensor, squares: Tensor) -> Tensor:
        """The log density, given the squares of S (t - mean)."""
        return -(0.5 * squares + theta[self.log_sds]).sum(axis=0) - self.log_normaliser

    def log_density(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        residuals = self._offsets(theta, t, xp)[1] * xp.exp(-theta[self.log_sds])
        return self._from_squares(theta, residuals**2)

    def score(self, theta: Array, t: Array, mean_covariance: Array | None) -> tuple[Array, Array]:
        offsets, residuals = self._offsets(theta, t)
        precisions = np.exp(-2 * theta[self.log_sds])
        scaled_residuals = residuals * precisions
        squares = scaled_residuals * residuals
        score = np.empty_like(theta)
        score[: self.n_targets] = scaled_residuals
        for a, i, j in self.entries:
            score[j] += theta[a] * scaled_residuals[i]
            score[a] = -scaled_residuals[i] * offsets[j]
        # Averaging over a mean of covariance V adds the diagonal of S V S' to the squares.
        if mean_covariance is not None and not self.entries:
            squares += np.einsum("ii...->i...", mean_covariance) * precisions
        elif mean_covariance is not None:
            triangle = self._triangle(theta)
            trace_terms = (
                np.einsum("ij...,jk...->ik...", triangle, mean_covariance) * precisions[:, None]
            )
            squares += (trace_terms * triangle).sum(axis=1)
            for a, i, j in self.entries:
                score[a] -= trace_terms[i, j]
        score[self.log_sds] = squares - 1
        return self._from_squares(theta, squares), score

    def _information(self, theta: Array, products: Array, squares: Array | float) -> Array:
        """The blocks on the diagonal, given the offsets' products and the squared residuals."""
        count, precisions = self.n_targets, np.exp(-2 * theta[self.log_sds])
        triangle = self._triangle(theta)
        information = np.zeros((len(theta), *theta.shape))
        information[:count, :count] = np.einsum(
            "ij...,ik...->jk...", triangle * precisions[:, None], triangle
        )
        scales = np.arange(count, 2 * count)
        information[scales, scales] = 2 * squares
        for a, i, j in self.entries:
            for b, _, k in (entry for entry in self.entries if entry[1] == i):
                information[a, b] = precisions[i] * products[j, k]
        return information

    def observed_information(self, theta: Array, t: Array) -> Array:
        count, triangle = self.n_targets, self._triangle(theta)
        offsets, residuals = self._offsets(theta, t)
        precisions = np.exp(-2 * theta[self.log_sds])
        scaled_residuals = residuals * precisions
        information = self._information(
            theta, offsets[:, None] * offsets, scaled_residuals * residuals
        )
        cross = np.zeros_like(information)
        cross[self.log_sds, :count] = 2 * scaled_residuals[:, None] * triangle
        for a, i, j in self.entries:
            cross[a, :count] = -precisions[i] * offsets[j] * triangle[i]
            cross[a, j] -= scaled_residuals[i]
            cross[a, count + i] = -2 * scaled_residuals[i] * offsets[j]
        return information + cross + cross.swapaxes(0, 1)

    def _covariance(self, theta: Array) -> Array:
        """(targets, targets, ...), by back substitution."""
        root = np.zeros((self.n_targets, self.n_targets, *theta.shape[1:]))
        root[np.diag_indices(self.n_targets)] = np.exp(theta[self.log_sds])
        for a, i, j in reversed(self.entries):
            root[i] -= theta[a] * root[j]
        return np.einsum("ij...,kj...->ik...", root, root)

    def expected_information(self, theta: Array, t: Array) -> Array:
        return self._information(theta, self._covariance(theta), 1.0)

    def components(
        self, log_weights: Array, theta: Array, mean_covariance: Array | None
    ) -> Mixture:
        means = self.shift + self.unit * theta[: self.n_targets].transpose(1, 2, 0)
        covariances = self._covariance(theta).transpose(2, 3, 0, 1) + (
            0 if mean_covariance is None else mean_covariance
        )
        covariances = covariances * np.outer(self.unit, self.unit)
        if self.n_targets == 1:
            return NormalMixture(log_weights, means[..., 0], np.sqrt(covariances[..., 0, 0]))
        return VectorNormalMixture(log_weights, means, covariances)
