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
    """Outputs that are linear in the inputs. With Gaussian kernels, a mixture of linear experts.

    `output` squashes them through "tanh" or "sigmoid".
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
    """A perceptron with `hidden` units: a number, or a tuple with one for each layer.

    `activation` is "tanh" or "sigmoid". `skip` connects the inputs straight to the outputs too,
    and `output` squashes the outputs through "tanh" or "sigmoid".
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
