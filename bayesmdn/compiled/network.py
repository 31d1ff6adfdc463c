"""Layers of any number of heads, forward and backward, for one group of rows.

Every layer's inputs and values have a slot in one stack, and their gradients in another.
"""

from typing import NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.compiled.elementary import tanh
from bayesmdn.compiled.jit import inlined, inner
from bayesmdn.compiled.lanes import Lanes, Stack, multiply_add, total
from bayesmdn.networks import Network
from bayesmdn.networks.layers import Layers

LAYER = np.dtype(
    [
        ("start", np.int64),  # its first weight
        ("units", np.int64),
        ("fan_in", np.int64),
        ("below", np.int64),  # how many of its inputs, the first ones, are another layer's values
        ("inputs", np.int64),  # the first slot of its inputs
        ("values", np.int64),  # and of its values
        ("offset", np.float64),  # as in `Activation`
        ("gain", np.float64),  # 0 where there is no activation
    ]
)


class Wiring(NamedTuple):
    layers: Array  # (layers,) of LAYER, lowest first
    copies: Array  # (copies, 2): a slot, and the feature that it holds
    outputs: Array  # (outputs,): their slots
    n_slots: int
    n_weights: int


def wire(network: Network) -> Wiring | None:
    """None unless every head is a stack of layers."""
    copies: list[tuple[int, int]] = []
    outputs: list[int] = []
    layers, slot = [], 0
    for head, own, reads in zip(network.heads, network.weight_slices, network.feature_slices):
        if type(head) is not Layers:
            return None
        features, below = range(reads.start, reads.stop), 0
        for layer, extra in enumerate([slice(None), *head.extras]):
            copies += enumerate(features[extra], slot + below)
            units, fan_in = head.sizes[layer], head.fan_ins[layer]
            activation = head.activations[layer]
            shape = (activation.offset, activation.gain) if activation else (0, 0)
            start = own.start + head.starts[layer]
            layers.append((start, units, fan_in, below, slot, slot + fan_in, *shape))
            slot, below = slot + fan_in, units
        outputs += range(slot, slot + below)
        slot += below
    tables = np.array(layers, LAYER), np.array(copies), np.array(outputs)[network.order]
    return Wiring(*tables, slot, int(network.n_weights))


@inlined
def activation(sums: Lanes, offset: float, gain: float) -> Lanes:
    return offset + gain * tanh(gain * sums)


@inlined
def activation_derivative(value: Lanes, offset: float, gain: float) -> Lanes:
    centred = value - offset
    return gain * gain - centred * centred


@inner
def _multiply(
    w: Array, start: int, strides: tuple[int, int], source: Stack, count: int, out: Stack, size: int
) -> None:
    """The (size, count) matrix at `start` in w, times `source`. Two sums share each load."""
    for i in range(0, size, 2):
        other = min(i + 1, size - 1)
        first, second = np.uintp(start + i * strides[0]), np.uintp(start + other * strides[0])
        a, b = w[first] * source[0], w[second] * source[0]
        for j in range(1, count):
            step = np.uintp(j * strides[1])
            a = multiply_add(w[first + step], source[j], a)
            b = multiply_add(w[second + step], source[j], b)
        out[i], out[other] = a, b


@inner
def forward(wiring: Wiring, w: Array, features: Stack, values: Stack) -> None:
    for i in range(len(wiring.copies)):
        values[wiring.copies[i, 0]] = features[wiring.copies[i, 1]]
    for i in range(len(wiring.layers)):
        layer = wiring.layers[i]
        inputs, own = values[layer.inputs :], values[layer.values :]
        _multiply(w, layer.start, (layer.fan_in, 1), inputs, layer.fan_in, own, layer.units)
        offset, gain = layer.offset, layer.gain
        for unit in range(layer.units if gain else 0):
            own[unit] = activation(own[unit], offset, gain)


@inner
def backward(wiring: Wiring, w: Array, values: Stack, grad: Stack, gradient: Array) -> None:
    """Add to the weights' gradient, given the outputs' in `grad`."""
    for i in range(len(wiring.layers) - 1, -1, -1):
        layer = wiring.layers[i]
        inputs, own, fan_in = values[layer.inputs :], grad[layer.values :], layer.fan_in
        for unit in range(layer.units):
            delta, start = own[unit], layer.start + unit * fan_in
            if layer.gain:
                value = values[layer.values + unit]
                delta *= activation_derivative(value, layer.offset, layer.gain)
                own[unit] = delta
            for j in range(fan_in):
                gradient[np.uintp(start + j)] += total(delta * inputs[j])
        _multiply(w, layer.start, (1, fan_in), own, layer.units, grad[layer.inputs :], layer.below)
