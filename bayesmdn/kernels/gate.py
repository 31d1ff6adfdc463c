"""Mixing coefficients from logits, through one softmax or a tree of them (Roweis 2003).

Under a softmax alone, the data cannot push a spare kernel's coefficient below about 1 / rows, and
that much of the mass lands wherever the prior puts the kernel. So a coefficient fades once it is
below a threshold of some rows' worth: with u = log(threshold / coefficient), it is multiplied by

    exp(-DEPTH u³ / (u³ + WIDTH³)).

Predictions renormalise the faded coefficients. A fit also pays a penalty for the mass that fades,
as if rows were lost at that rate and none had been. That acts as a non-local prior does (Johnson
and Rossell 2010): a kernel is either clearly used or absent, and seldom between.
"""

import math
from typing import NamedTuple

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor, softmax
from bayesmdn._core.types import Array

DEPTH, WIDTH = 16.0, 1.5
THRESHOLD_ROWS = 20.0
MOST_BELOW_EQUAL = 0.3  # the highest threshold, as a fraction of 1 / kernels


def fading_threshold(n_rows: float, n_kernels: int) -> float:
    """The mixing coefficient below which a kernel fades."""
    return min(THRESHOLD_ROWS / n_rows, MOST_BELOW_EQUAL / n_kernels)


class GateCorrection(NamedTuple):
    """Another threshold, and `shifts`, (kernels,), to add to the faded log coefficients."""

    threshold: float
    shifts: Array


class Gate:
    """`shape` is the number of branches at each level; its product is the number of kernels.

    The logits run level by level and, within a level, node by node. One kernel needs none.
    """

    def __init__(self, shape: tuple[int, ...], threshold: float = 0.0) -> None:
        self.n_kernels = math.prod(shape)
        self.textbook = not threshold
        self.threshold = float(threshold) if self.n_kernels > 1 else 0.0
        self.shifts: Array | None = None  # (kernels, 1), added to `log_mixing` alone
        self.nodes: list[slice] = []
        paths = [np.empty((0, self.n_kernels))]
        start, n_nodes = 0, 1
        for branches in (size for size in shape if size > 1):
            stop = start + n_nodes * branches
            self.nodes += [slice(first, first + branches) for first in range(start, stop, branches)]
            start, n_nodes = stop, n_nodes * branches
            paths.append(np.repeat(np.eye(n_nodes), self.n_kernels // n_nodes, axis=1))
        self.n_outputs = start
        self.flat = len(self.nodes) == 1
        self.paths = np.vstack(paths)  # (logits, kernels): the branch leads to the kernel
        self.siblings = np.zeros((start, start))
        for node in self.nodes:
            self.siblings[node, node] = 1
        self.below = self.siblings @ self.paths  # (logits, kernels): its node is above the kernel

    def owners(self) -> Array:
        """The one kernel that each logit leads to, or -1."""
        return np.array([path.argmax() if path.sum() == 1 else -1 for path in self.paths], int)

    def log_weights(self, logits: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The log coefficients before any fading: (logits, rows) to (kernels, rows)."""
        if not self.nodes:
            return logits.sum(axis=0, keepdims=True)
        branches = [logits[node] - xp.logsumexp(logits[node]) for node in self.nodes]
        return branches[0] if self.flat else self.paths.T @ xp.concatenate(branches)

    def _shortfall(self, log_weights: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """u / WIDTH."""
        return xp.clip(math.log(self.threshold) - log_weights, 0.0, 1e4) / WIDTH

    def faded(self, log_weights: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The log coefficients after fading, not renormalised: (kernels, rows)."""
        if not self.threshold:
            return log_weights
        shortfall = self._shortfall(log_weights, xp)
        cube = shortfall * shortfall * shortfall
        return log_weights - DEPTH * cube / (1 + cube)

    def faded_derivative(self, log_weights: Array) -> Array:
        """The derivative of `faded`, element by element."""
        if not self.threshold:
            return np.ones_like(log_weights)
        v = self._shortfall(log_weights)
        return 1 + 3 * DEPTH / WIDTH * (v / (1 + v * v * v)) ** 2

    def _faded_second_derivative(self, log_weights: Array) -> Array:
        v = self._shortfall(log_weights)
        return -6 * DEPTH / WIDTH**2 * v * (1 - 2 * v**3) / (1 + v**3) ** 3

    def log_mixing(self, logits: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The log coefficients that predict, faded and renormalised: (kernels, rows)."""
        faded = self.faded(self.log_weights(logits, xp), xp)
        if self.shifts is not None:
            faded = faded + self.shifts
        return faded - xp.logsumexp(faded) if self.threshold else faded

    def fading_penalty(self, logits: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Minus the log of the mass that does not fade: (rows,)."""
        return -xp.logsumexp(self.faded(self.log_weights(logits, xp), xp))

    def fading_penalty_gradient(self, logits: Array) -> Array:
        """(logits, rows)."""
        return self.gradient(logits, self.log_weights(logits), np.exp(self.log_mixing(logits)))

    def fading_penalty_curvature(self, logits: Array) -> Array:
        """(logits, logits, rows)."""
        mixing, scores = np.exp(self.log_mixing(logits)), self.faded_scores(logits)
        scores -= (scores * mixing).sum(axis=1, keepdims=True)
        outer = np.einsum("akn,bkn->abn", scores * mixing, scores)
        return self.faded_curvature(logits, mixing) - outer

    def kept(self, logits: Array) -> Array:
        """The largest fraction that survives fading among each logit's kernels: (logits, rows)."""
        log_weights = self.log_weights(logits)
        return (self.paths[:, :, None] * np.exp(self.faded(log_weights) - log_weights)).max(axis=1)

    def branches(self, logits: Array) -> Array:
        """Each branch's probability at its own node: (logits, rows)."""
        return np.concatenate([softmax(logits[node])[0] for node in self.nodes] or [logits])

    def gradient(self, logits: Array, log_weights: Array, responsibilities: Array) -> Array:
        """Of -Σ responsibilities × faded(log_weights); both are (kernels, rows)."""
        if self.threshold:
            responsibilities = responsibilities * self.faded_derivative(log_weights)
        if self.flat:
            return np.exp(log_weights) * responsibilities.sum(axis=0) - responsibilities
        return self.general_gradient(logits, responsibilities)

    def general_gradient(self, logits: Array, responsibilities: Array) -> Array:
        """The same without fading, for any tree."""
        return (
            self.branches(logits) * (self.below @ responsibilities) - self.paths @ responsibilities
        )

    def curvature(self, logits: Array, responsibilities: Array) -> Array:
        """Of the sum in `general_gradient`: (logits, logits, rows)."""
        branches = self.branches(logits)
        mass = branches * (self.below @ responsibilities)
        curvature = -self.siblings[:, :, None] * mass[:, None] * branches
        curvature[np.diag_indices(self.n_outputs)] += mass
        return curvature

    def faded_curvature(self, logits: Array, responsibilities: Array) -> Array:
        """Of the sum in `gradient`: (logits, logits, rows)."""
        if not self.threshold:
            return self.curvature(logits, responsibilities)
        log_weights, scores = self.log_weights(logits), self.scores(logits)
        second_derivatives = scores * (
            responsibilities * self._faded_second_derivative(log_weights)
        )
        through_fading = np.einsum("akn,bkn->abn", second_derivatives, scores)
        return (
            self.curvature(logits, responsibilities * self.faded_derivative(log_weights))
            - through_fading
        )

    def faded_scores(self, logits: Array) -> Array:
        """The gradient of each faded log weight: (logits, kernels, rows)."""
        return self.scores(logits) * self.faded_derivative(self.log_weights(logits))

    def scores(self, logits: Array) -> Array:
        """The gradient of each log weight: (logits, kernels, rows)."""
        return self.paths[:, :, None] - self.below[:, :, None] * self.branches(logits)[:, None]
