"""Mixing coefficients from logits, through one softmax or a tree of them (Roweis 2003)."""

import math

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.namespace import NUMPY, Namespace, Tensor, softmax


class Gate:
    """`shape` is the number of branches at each level; its product is the number of kernels.

    The logits run level by level and, within a level, node by node. One kernel needs none.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.n_kernels = math.prod(shape)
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
        """(logits, rows) to (kernels, rows)."""
        if not self.nodes:
            return logits.sum(axis=0, keepdims=True)
        branches = [logits[node] - xp.logsumexp(logits[node]) for node in self.nodes]
        return branches[0] if self.flat else self.paths.T @ xp.concatenate(branches)

    def branches(self, logits: Array) -> Array:
        """Each branch's probability at its own node: (logits, rows)."""
        return np.concatenate([softmax(logits[node])[0] for node in self.nodes] or [logits])

    def gradient(self, logits: Array, log_weights: Array, shares: Array) -> Array:
        """Of minus the sum of `shares` times `log_weights`, both (kernels, rows)."""
        if self.flat:
            return np.exp(log_weights) - shares
        return self.general_gradient(logits, shares)

    def general_gradient(self, logits: Array, shares: Array) -> Array:
        """The same for any tree, and for shares that need not sum to one."""
        return self.branches(logits) * (self.below @ shares) - self.paths @ shares

    def curvature(self, logits: Array, shares: Array) -> Array:
        """Of the same sum: (logits, logits, rows)."""
        branches = self.branches(logits)
        mass = branches * (self.below @ shares)
        curvature = -self.siblings[:, :, None] * mass[:, None] * branches
        curvature[np.diag_indices(self.n_outputs)] += mass
        return curvature

    def scores(self, logits: Array) -> Array:
        """The gradient of each log weight: (logits, kernels, rows)."""
        return self.paths[:, :, None] - self.below[:, :, None] * self.branches(logits)[:, None]
