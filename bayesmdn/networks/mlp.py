"""Linear networks and multilayer perceptrons."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_choice, check_count, check_flag
from bayesmdn._core.limits import MAX_UNITS
from bayesmdn._core.namespace import Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState, linear_labels, with_one
from bayesmdn.networks.layers import ACTIVATIONS, Layers

OUTPUTS = ("identity", *ACTIVATIONS)


def _alone(x: Tensor, xp: Namespace) -> Tensor:
    return x


@dataclass(frozen=True, kw_only=True)
class Linear(Architecture):
    """Outputs that are linear in the inputs: z = W x + b.

    With Gaussian kernels this is a mixture of linear experts under a linear gate.

    Args:
        bias: Whether each output has an intercept b.
        output: "identity", or "tanh" or "sigmoid" to squash the outputs. They are in standardised
            units unless the model has `standardise=False`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> bm.MDN(bm.Linear(), bm.Gaussian(2)).bind(X, y).n_weights  # 6 outputs × (1 input + 1)
        12
    """

    bias: bool = True
    output: str = "identity"

    def __post_init__(self) -> None:
        check_flag("bias", self.bias)
        check_choice("output", self.output, OUTPUTS)

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        described = linear_labels("output", n_inputs)[: n_inputs + self.bias]
        head = Layers(with_one if self.bias else _alone, described, (len(parts),), self.output)
        return [(head, np.arange(len(parts)))]


@dataclass(frozen=True)
class MLP(Architecture):
    """A multilayer perceptron. With one hidden layer, z = W₂ tanh(W₁ x + b₁) + b₂.

    Args:
        hidden: The number of hidden units, or a tuple with one number for each layer.
        activation: Of the hidden units: "tanh" or "sigmoid".
        skip: Whether the inputs also connect straight to the outputs.
        output: "identity", or "tanh" or "sigmoid" to squash the outputs. They are in standardised
            units unless the model has `standardise=False`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> bm.MDN(bm.MLP(4), bm.Gaussian(2)).bind(X, y).n_weights  # 4 × (1 + 1) + 6 × (4 + 1)
        38
    """

    hidden: int | tuple[int, ...]
    _: KW_ONLY
    activation: str = "tanh"
    skip: bool = False
    output: str = "identity"

    def __post_init__(self) -> None:
        is_list = isinstance(self.hidden, tuple | list)
        given: Any = self.hidden if is_list and self.hidden else [self.hidden]
        sizes = tuple(check_count("hidden", n, maximum=MAX_UNITS) for n in given)
        object.__setattr__(self, "hidden", sizes if is_list else sizes[0])
        check_choice("activation", self.activation, tuple(ACTIVATIONS))
        check_flag("skip", self.skip)
        check_choice("output", self.output, OUTPUTS)

    @property
    def layers(self) -> tuple[int, ...]:
        return self.hidden if isinstance(self.hidden, tuple) else (self.hidden,)

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        described, sizes = linear_labels("skip", n_inputs), (*self.layers, len(parts))
        head = Layers(with_one, described, sizes, self.output, self.activation, self.skip)
        return [(head, np.arange(len(parts)))]
