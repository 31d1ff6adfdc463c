"""An RBF network that learns its centres (Roweis 2003)."""

from dataclasses import replace

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Head, Trace, labels
from bayesmdn.networks.chain import Block
from bayesmdn.networks.layers import Layers, add_cross_derivatives
from bayesmdn.networks.radial import RadialBasis


class MovingCentres(Head):
    """The weights are each centre's move from where it was placed, then those of `top`."""

    linear = False

    def __init__(self, top: Layers, centres: Array, basis: RadialBasis, skip: bool) -> None:
        self.top, self.centres, self.basis = top, centres, basis
        self.extras = slice(None) if skip else slice(-1, None)
        self.n_weights = centres.size + top.n_weights

    def forward(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> tuple[Tensor, ...]:
        """Offsets (centres, inputs, rows), their squared lengths, and the inputs of `top`."""
        centres = self.centres + w[: self.centres.size].reshape(self.centres.shape)
        offsets = features[None, :-1] - centres[:, :, None]
        q = (offsets * offsets).sum(axis=1)
        return offsets, q, xp.concatenate([self.basis(q, xp), features[self.extras]])

    def outputs(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> Tensor:
        return self.top.outputs(w[self.centres.size :], self.forward(w, features, xp)[2], xp)

    def trace(self, w: Array, features: Array) -> "MovingTrace":
        return MovingTrace(self, w, features)

    def labels(self) -> Array:
        return np.concatenate([np.tile(labels("centre"), self.centres.size), self.top.labels()])

    def start(self, outputs: Array, rng: np.random.Generator) -> Array:
        moves = 0.05 * rng.normal(size=self.centres.size)
        return np.concatenate([moves, self.top.start(outputs, rng)])


class MovingTrace(Trace):
    def __init__(self, net: MovingCentres, w: Array, features: Array) -> None:
        self.offsets, q, design = net.forward(w, features)
        self.n_moves, self.one = net.centres.size, features[-1:]
        self.top = net.top.trace(w[self.n_moves :], design)
        self.z, self.fan = self.top.z, self.top.matrices[0][:, : len(q)]
        self.first, self.second = net.basis.derivatives(q)
        self.derivatives = -2 * self.first[:, None] * self.offsets

    def _moves(self, fan: Array) -> Block:
        """The moves as a layer below outputs that are `fan` times the basis functions."""

        def vjp(stack: Array) -> Array:
            backward = self.derivatives[:, :, None] * np.tensordot(fan.T, stack, 1)[:, None]
            return backward.reshape(self.n_moves, *stack.shape[1:])

        def jvp(stack: Array) -> Array:
            by_centre = stack.reshape(*self.derivatives.shape[:2], *stack.shape[1:])
            return np.tensordot(fan, np.einsum("jdmn,jdn->jmn", by_centre, self.derivatives), 1)

        return Block(0, self.n_moves, self.one, np.arange(len(fan)), vjp, jvp)

    def blocks(self) -> list[Block]:
        return [self._moves(self.fan), replace(self.top.blocks()[0], start=self.n_moves)]

    def add_second_derivatives(self, grad: Array, hessian: Array) -> None:
        n_centres, n_inputs, _ = self.offsets.shape
        for j, of_value in enumerate(self.fan.T @ grad):
            own = slice(j * n_inputs, (j + 1) * n_inputs)
            # With q = |x - c|², the Hessian of φ(q) in c is 4 φ''(q) (x - c)(x - c)' + 2 φ'(q) I.
            offsets = self.offsets[j]
            hessian[own, own] += 4 * (offsets * of_value * self.second[j]) @ offsets.T
            hessian[own, own] += 2 * (of_value @ self.first[j]) * np.eye(n_inputs)
        add_cross_derivatives(hessian, self.blocks()[1], grad, self._moves(np.eye(n_centres)))
