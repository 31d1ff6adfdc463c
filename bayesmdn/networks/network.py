"""A settled network: its heads side by side."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesmdn._core.memory import keep_freed_memory, slices
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState, Trace, labels
from bayesmdn.networks.chain import Block
from bayesmdn.networks.layers import Layers


def _one(x: Tensor, xp: Namespace) -> Tensor:
    return xp.ones((1, x.shape[1]))


class Network:
    """The weights run head by head. Outputs marked `constant` get a last head of biases alone."""

    def __init__(
        self,
        architecture: Architecture,
        state: SettledState,
        n_inputs: int,
        parts: Array,
        constant: Array,
    ) -> None:
        keep_freed_memory()  # fits and predictions alike pass rows through it in chunks
        varying = np.flatnonzero(~constant)
        found = architecture.heads(state, n_inputs, parts[varying])
        self.heads = [head for head, _ in found]
        self.positions = [varying[outputs] for _, outputs in found]
        if constant.any():
            self.heads.append(Layers(_one, labels("bias"), (int(constant.sum()),)))
            self.positions.append(np.flatnonzero(constant))
        self.n_outputs, self.n_weights = len(parts), sum(head.n_weights for head in self.heads)
        self.linear = all(head.linear for head in self.heads)
        self.weight_slices = slices(head.n_weights for head in self.heads)
        empty = np.empty((n_inputs, 0))
        self.feature_slices = slices(len(head.features(empty)) for head in self.heads)
        # Each head with its weights, its features and its outputs.
        self.layout = list(zip(self.heads, self.weight_slices, self.feature_slices, self.positions))
        self.order = np.argsort(np.concatenate(self.positions))

    def features(self, x: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Encoded inputs (rows, inputs) to (features, rows)."""
        features = xp.concatenate([head.features(x.T, xp) for head in self.heads])
        return np.ascontiguousarray(features) if xp is NUMPY else features

    def outputs(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> Tensor:
        """(outputs, rows)."""
        pieces = [head.outputs(w[own], features[reads], xp) for head, own, reads, _ in self.layout]
        return pieces[0] if len(pieces) == 1 else xp.concatenate(pieces)[self.order]

    def trace(self, w: Array, features: Array) -> Trace:
        if len(self.heads) == 1:
            return self.heads[0].trace(w, features)
        return JointTrace(self, w, features)

    def cut_to(self, outputs: Array) -> tuple["Network | Head", Array, Array]:
        """What gives these outputs most cheaply, its weights, and their places among its own."""
        if len(self.heads) == 1 and (cut := self.heads[0].cut_to(outputs.ravel())):
            return *cut, np.arange(outputs.size).reshape(outputs.shape)
        return self, np.arange(self.n_weights), outputs

    @cached_property
    def layers(self) -> list[Block]:
        """The blocks of one row, for their sizes."""
        features = np.ones((self.feature_slices[-1].stop, 1))
        return self.trace(np.zeros(self.n_weights), features).blocks()

    def labels(self) -> Array:
        """One `LABEL` for each weight, with outputs and units numbered across the heads."""
        tables, first_unit = [], 0
        for head, _, _, positions in self.layout:
            table = head.labels()
            table["output"] = np.where(table["output"] < 0, -1, positions[table["output"]])
            n_units = table["unit"].max() + 1
            table["unit"] += np.where(table["unit"] < 0, 0, first_unit)
            first_unit += n_units
            tables.append(table)
        return np.concatenate(tables)

    def start(self, outputs: Array, rng: np.random.Generator) -> Array:
        """Random weights that give about these outputs for any input."""
        return np.concatenate([head.start(outputs[own], rng) for head, _, _, own in self.layout])


class JointTrace(Trace):
    def __init__(self, network: Network, w: Array, features: Array) -> None:
        self.parts = [
            (head.trace(w[own], features[reads]), own, outputs)
            for head, own, reads, outputs in network.layout
        ]
        self.z = np.concatenate([trace.z for trace, _, _ in self.parts])[network.order]

    def gradient(self, grad: Array) -> Array:
        return np.concatenate([trace.gradient(grad[outputs]) for trace, _, outputs in self.parts])

    def blocks(self) -> list[Block]:
        return [
            replace(block, start=own.start + block.start, outputs=outputs)
            for trace, own, outputs in self.parts
            for block in trace.blocks()
        ]

    def add_second_derivatives(self, grad: Array, hessian: Array) -> None:
        for trace, own, outputs in self.parts:
            trace.add_second_derivatives(grad[outputs], hessian[own, own])
