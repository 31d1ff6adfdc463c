"""A stack of fully connected layers over fixed features; with no hidden layer, a linear model."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesmdn._core import packed
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Head, Trace, labels
from bayesmdn.networks.chain import Block, CurvatureSum, LastHiddenBlock

FEW_OUTPUTS = 20  # with more, the packed product costs more than two passes


@dataclass(frozen=True)
class Activation:
    """offset + gain · tanh(gain · a), which covers both tanh and the logistic sigmoid."""

    offset: float
    gain: float

    def __call__(self, a: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return xp.tanh(a) if self.gain == 1 else self.offset + self.gain * xp.tanh(self.gain * a)

    def derivative(self, value: Array) -> Array:
        centred = value - self.offset if self.offset else value
        return self.gain**2 - centred * centred

    def second_derivative(self, value: Array) -> Array:
        return -2 * (value - self.offset) * self.derivative(value)


ACTIVATIONS = {"tanh": Activation(0.0, 1.0), "sigmoid": Activation(0.5, 0.5)}


class Layers(Head):
    """Each layer's weights are a (units, fan-in) matrix, row by row.

    The first layer reads the features. A later one reads the layer below, then the skip inputs
    (the last layer only), then a one for its bias. `feature_labels` describes the features.
    """

    def __init__(
        self,
        expand: Callable[[Tensor, Namespace], Tensor],
        feature_labels: Array,
        sizes: tuple[int, ...],
        output: str = "identity",
        activation: str = "tanh",
        skip: bool = False,
    ) -> None:
        self._expand, self._feature_labels, self.sizes = expand, feature_labels, sizes
        hidden = sizes[:-1]
        self.activations = [*(ACTIVATIONS[activation] for _ in hidden), ACTIVATIONS.get(output)]
        # The features that each later layer reads beside the layer below; the last is the one.
        self.extras = [slice(-1, None) for _ in hidden]
        if skip and hidden:
            self.extras[-1] = slice(None)
        beside = [len(feature_labels[extra]) for extra in self.extras]
        self.fan_ins = [len(feature_labels), *(a + b for a, b in zip(hidden, beside, strict=True))]
        counts = [units * fan_in for units, fan_in in zip(sizes, self.fan_ins, strict=True)]
        self.starts = [sum(counts[:layer]) for layer in range(len(counts) + 1)]
        self.n_weights = self.starts[-1]
        self.linear = not hidden and output == "identity"
        flips = math.log(2) if activation == "tanh" else 0.0
        self.symmetries = sum(math.lgamma(units + 1) + units * flips for units in hidden)

    def features(self, x: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return self._expand(x, xp)

    def forward(
        self, w: Tensor, features: Tensor, xp: Namespace = NUMPY
    ) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """Each layer's weight matrix, inputs and values."""
        matrices, inputs, values = [], [features], []
        for layer, activation in enumerate(self.activations):
            weights = w[self.starts[layer] : self.starts[layer + 1]]
            matrices.append(weights.reshape((self.sizes[layer], self.fan_ins[layer])))
            sums = matrices[-1] @ inputs[-1]
            values.append(sums if activation is None else activation(sums, xp))
            if layer < len(self.extras):
                inputs.append(xp.concatenate([values[-1], features[self.extras[layer]]]))
        return matrices, inputs, values

    def outputs(self, w: Tensor, features: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return self.forward(w, features, xp)[2][-1]

    def trace(self, w: Array, features: Array) -> "LayersTrace":
        return LayersTrace(self, w, features)

    def cut_to(self, outputs: Array) -> tuple[Head, Array]:
        cut, first, fan_in = copy(self), self.starts[-2], self.fan_ins[-1]
        cut.sizes, cut.n_weights = (*self.sizes[:-1], len(outputs)), first + len(outputs) * fan_in
        cut.starts = [*self.starts[:-1], cut.n_weights]
        last = first + fan_in * outputs[:, None] + np.arange(fan_in)
        return cut, np.concatenate([np.arange(first), last.ravel()])

    def labels(self) -> Array:
        tables, fan_in, first_unit = [], self._feature_labels, 0
        for layer, extra in enumerate(self.extras):
            units = np.arange(first_unit, first_unit + self.sizes[layer])
            into_unit = fan_in.copy()
            role = "hidden" if layer else "input"
            into_unit["role"] = np.where(fan_in["role"] == "bias", "hidden bias", role)
            tables.append(np.tile(into_unit, len(units)))
            fan_in = np.concatenate([labels("output", units=units), self._feature_labels[extra]])
            first_unit += len(units)
        last = np.tile(fan_in, self.sizes[-1])
        last["output"] = np.repeat(np.arange(self.sizes[-1]), len(fan_in))
        return np.concatenate([*tables, last])

    def start(self, outputs: Array, rng: np.random.Generator) -> Array:
        roles = self.labels()["role"]
        w = rng.normal(size=self.n_weights)
        for layer, activation in enumerate(self.activations):
            last = layer == len(self.sizes) - 1
            sd = 0.1 if last or activation is None else 1 / activation.gain
            fan_in = max(self.fan_ins[layer] - 1, 1)
            w[self.starts[layer] : self.starts[layer + 1]] *= sd / np.sqrt(fan_in)
        if (roles == "bias").any() and self.activations[-1] is None:
            w[roles == "bias"] = outputs
        return w


def _along_first(matrix: Array, stack: Array) -> Array:
    return (matrix @ stack.reshape(len(stack), -1)).reshape(-1, *stack.shape[1:])


class LayersTrace(Trace):
    def __init__(self, net: Layers, w: Array, features: Array) -> None:
        self.net = net
        self.matrices, self.inputs, self.values = net.forward(w, features)
        self.z = self.values[-1]
        self.top = len(self.values) - 1
        self.derivatives: list[Tensor] = [
            None if activation is None else activation.derivative(value)
            for activation, value in zip(net.activations, self.values, strict=True)
        ]

    def _fan(self, layer: int) -> Array:
        """The weights from the units below into this layer."""
        return self.matrices[layer][:, : self.net.sizes[layer - 1]]

    def _backward(self, grad: Array) -> tuple[list[Array], list[Array]]:
        """For each layer, the gradient in its values and in its sums."""
        of_values, of_sums = [grad], []
        for layer in range(self.top, -1, -1):
            own = self.derivatives[layer]
            of_sums.append(of_values[-1] if own is None else of_values[-1] * own)
            if layer:
                of_values.append(self._fan(layer).T @ of_sums[-1])
        return of_values[::-1], of_sums[::-1]

    def gradient(self, grad: Array) -> Array:
        pairs = zip(self._backward(grad)[1], self.inputs, strict=True)
        return np.concatenate([(of_sums @ inputs.T).ravel() for of_sums, inputs in pairs])

    def _through_activation(self, layer: int, stack: Array) -> Array:
        own = self.derivatives[layer]
        return stack if own is None else stack * own[:, None]

    def _vjp(self, layer: int, top: int, squashed: bool, stack: Array) -> Array:
        stack = self._through_activation(top, stack) if squashed else stack
        for above in range(top, layer, -1):
            stack = _along_first(self._fan(above).T, stack)
            stack *= self.derivatives[above - 1][:, None]
        return stack

    def _jvp(self, layer: int, top: int, squashed: bool, stack: Array) -> Array:
        for above in range(layer + 1, top + 1):
            stack = _along_first(self._fan(above), self._through_activation(above - 1, stack))
        return self._through_activation(top, stack) if squashed else stack

    def _blocks_up_to(self, top: int, squashed: bool) -> list[Block]:
        """The network cut off at a layer's values if `squashed`, else at its sums."""
        outputs, blocks = np.arange(self.net.sizes[top]), []
        for layer in range(top + 1):
            shape = self.net.starts[layer], self.net.sizes[layer], self.inputs[layer], outputs
            if layer == top and not squashed:
                blocks.append(Block(*shape))
                continue
            route = layer, top, squashed
            passes = partial(self._vjp, *route), partial(self._jvp, *route)
            if layer == top - 1 and not squashed and len(outputs) <= FEW_OUTPUTS:
                fan, derivatives = self._fan(top), self.derivatives[layer]
                blocks.append(LastHiddenBlock(*shape, *passes, fan=fan, derivatives=derivatives))
            else:
                blocks.append(Block(*shape, *passes))
        return blocks

    def blocks(self) -> list[Block]:
        return self._blocks_up_to(self.top, self.derivatives[-1] is not None)

    def add_second_derivatives(self, grad: Array, hessian: Array) -> None:
        # Two terms for each layer: that of its activation's own second derivative, and that of
        # the products of its values with the weights above.
        of_values, of_sums = self._backward(grad)
        for layer, activation in enumerate(self.net.activations):
            if activation is None:
                continue
            units, own = self.net.sizes[layer], CurvatureSum(self.net.n_weights)
            second = of_values[layer] * activation.second_derivative(self.values[layer])
            own.add(self._blocks_up_to(layer, False), packed.diagonal(second), units)
            hessian += own.matrix()
            if layer < self.top:
                above = self._blocks_up_to(layer + 1, False)[-1]
                for block in self._blocks_up_to(layer, True):
                    add_cross_derivatives(hessian, above, of_sums[layer + 1], block)


def add_cross_derivatives(hessian: Array, above: Block, grad: Array, below: Block) -> None:
    """A weight of `above` multiplies a unit's value, which the weights of `below` move.

    `grad` is the gradient in the sums of `above`; the outputs of `below` are those units.
    """
    n_values, rows = len(below.outputs), grad.shape[1]
    moves = below.vjp(np.broadcast_to(np.eye(n_values)[:, :, None], (n_values, n_values, rows)))
    cross = np.zeros((above.units, len(above.inputs), below.units, len(below.inputs)))
    product = np.tensordot(grad[:, None] * below.inputs, moves, (2, 2))
    cross[:, :n_values] = product.transpose(0, 3, 2, 1)
    matrix = cross.reshape(above.units * len(above.inputs), -1)
    hessian[above.weights, below.weights] += matrix
    hessian[below.weights, above.weights] += matrix.T
