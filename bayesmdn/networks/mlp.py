"""Linear networks and multilayer perceptrons."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from bayesmdn._core.arguments import check_choice, check_count, check_flag
from bayesmdn._core.limits import MAX_UNITS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState, labels
from bayesmdn.networks.layers import ACTIVATIONS, Layers

OUTPUTS = ("identity", *ACTIVATIONS)


def with_one(x: Tensor, xp: Namespace = NUMPY) -> Tensor:
    return xp.concatenate([x, xp.ones((1, x.shape[1]))])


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
        described = labels("output", inputs=np.arange(n_inputs))
        if self.bias:
            described = np.concatenate([described, labels("bias")])
        expand = with_one if self.bias else _alone
        return [
            (Layers(expand, described, (len(parts),), output=self.output), np.arange(len(parts)))
        ]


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
        if isinstance(self.hidden, list):
            object.__setattr__(self, "hidden", tuple(self.hidden))
        sizes = [check_count("hidden", n, maximum=MAX_UNITS) for n in self.layers or (self.hidden,)]
        object.__setattr__(
            self, "hidden", tuple(sizes) if isinstance(self.hidden, tuple) else sizes[0]
        )
        check_choice("activation", self.activation, tuple(ACTIVATIONS))
        check_flag("skip", self.skip)
        check_choice("output", self.output, OUTPUTS)

    @property
    def layers(self) -> tuple[int, ...]:
        return self.hidden if isinstance(self.hidden, tuple) else (self.hidden,)

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        described = np.concatenate([labels("skip", inputs=np.arange(n_inputs)), labels("bias")])
        head = Layers(
            with_one,
            described,
            (*self.layers, len(parts)),
            activation=self.activation,
            output=self.output,
            skip=self.skip,
        )
        return [(head, np.arange(len(parts)))]
