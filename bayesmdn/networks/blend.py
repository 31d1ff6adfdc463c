"""Roweis's (2003) linear combination of experts: the gate mixes outputs, not distributions."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayesmdn._core.arguments import check_count
from bayesmdn._core.limits import MAX_UNITS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState, Trace, linear_labels, with_one
from bayesmdn.networks.chain import Block
from bayesmdn.networks.layers import Layers


@dataclass(frozen=True)
class Blend(Architecture):
    """A network that averages linear experts under a linear gate: z = Σᵢ softmax(V x)ᵢ Uᵢ x.

    This is Roweis's (2003) linear combination of experts, with x extended by a one. The gate mixes
    outputs and not distributions, so with `Gaussian(1, scale="constant")` the density has one peak,
    at the combined output. Every engine fits it.

    Args:
        experts: How many; at least 2.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.classical.Blend(2), bm.Gaussian(1, scale="constant"))
        >>> model.bind(X, y).n_weights  # 4 in the gate, 4 in the experts, and the width
        9
    """

    experts: int

    def __post_init__(self) -> None:
        check_count("experts", self.experts, minimum=2, maximum=MAX_UNITS)

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        return [(BlendHead(int(self.experts), n_inputs, len(parts)), np.arange(len(parts)))]


class BlendHead(Head):
    """The weights are the gate's, (experts, features), then (outputs, experts, features).

    The second lot is a linear layer, `top`, over each gate value times each feature.
    """

    linear = False

    def __init__(self, n_experts: int, n_inputs: int, n_outputs: int) -> None:
        self.shape, self.n_gate = (n_experts, n_inputs + 1), n_experts * (n_inputs + 1)
        self.top = Layers(with_one, self._labels("output", "bias"), (n_outputs,))
        self.n_weights = self.n_gate + self.top.n_weights
        self.symmetries = math.lgamma(n_experts + 1)

    def _labels(self, role: str, bias: str) -> Array:
        return np.tile(linear_labels(role, self.shape[1] - 1, bias), self.shape[0])

    def gates(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> Tensor:
        """(experts, rows)."""
        logits = w[: self.n_gate].reshape(self.shape) @ features
        return xp.exp(logits - xp.logsumexp(logits))

    def proposals(self, w: Array, features: Array) -> Array:
        """Each expert's own outputs: (outputs, experts, rows)."""
        return w[self.n_gate :].reshape(-1, *self.shape) @ features

    def design(self, gates: Tensor, features: Array) -> Tensor:
        return (gates[:, None] * features[None]).reshape((self.n_gate, features.shape[1]))

    def outputs(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> Tensor:
        design = self.design(self.gates(w, features, xp), features)
        return self.top.outputs(w[self.n_gate :], design, xp)

    def trace(self, w: Array, features: Array) -> "BlendTrace":
        return BlendTrace(self, w, features)

    def labels(self) -> Array:
        return np.concatenate([self._labels("input", "hidden bias"), self.top.labels()])

    def start(self, outputs: Array, rng: np.random.Generator) -> Array:
        experts = 0.1 * rng.normal(size=(len(outputs), *self.shape))
        experts[..., -1] += outputs[:, None]
        gate = rng.normal(size=self.n_gate) / np.sqrt(self.shape[1])
        return np.concatenate([gate, experts.ravel()])


class BlendTrace(Trace):
    def __init__(self, net: BlendHead, w: Array, features: Array) -> None:
        self.n_gate, self.features, self.gates = net.n_gate, features, net.gates(w, features)
        self.top = net.top.trace(w[net.n_gate :], net.design(self.gates, features))
        self.z = self.top.z
        # Of each output in each of the gate's logits: (outputs, experts, rows).
        self.derivatives = self.gates * (net.proposals(w, features) - self.z[:, None])

    def blocks(self) -> list[Block]:
        gate = Block(
            0,
            len(self.gates),
            self.features,
            np.arange(len(self.z)),
            lambda stack: np.einsum("kin,kmn->imn", self.derivatives, stack),
            lambda stack: np.einsum("kin,imn->kmn", self.derivatives, stack),
        )
        return [gate, replace(self.top.blocks()[0], start=self.n_gate)]

    def add_second_derivatives(self, grad: Array, hessian: Array) -> None:
        gate, experts = slice(self.n_gate), slice(self.n_gate, None)
        pairs = self.features[:, None] * self.features
        of_logits = np.einsum("kin,kn->in", self.derivatives, grad)
        moves = np.eye(len(self.gates))[:, :, None] - self.gates  # of log gate i in logit j

        def in_weights(second_derivative: Array) -> Array:
            table = np.tensordot(second_derivative, pairs, (2, 2)).transpose(0, 2, 1, 3)
            return table.reshape(-1, self.n_gate)

        of_gate = of_logits[:, None] * moves - self.gates[:, None] * of_logits
        hessian[gate, gate] += in_weights(of_gate)
        cross = np.vstack([in_weights(own * self.gates[:, None] * moves) for own in grad])
        hessian[experts, gate] += cross
        hessian[gate, experts] += cross.T
