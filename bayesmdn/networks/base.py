"""What a kind of network must provide. Arrays put the data rows last."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.chain import Block

SettledState = Mapping[str, Array]

# What the priors know of each weight. `role` is "input", "hidden", "hidden bias", "centre",
# "output", "skip" or "bias". The others are the output that it feeds, and the input or the
# hidden unit that it leaves, or -1.
LABEL = np.dtype([("role", "U11"), ("output", int), ("input", int), ("unit", int)])


def labels(role: str, *, inputs: Array | None = None, units: Array | None = None) -> Array:
    """Labels for the weights into one unit: one for each input or unit, or just one."""
    sources = inputs if inputs is not None else units
    table = np.full(1 if sources is None else len(sources), np.array((role, -1, -1, -1), LABEL))
    if sources is not None:
        table["input" if inputs is not None else "unit"] = sources
    return table


def linear_labels(role: str, n_inputs: int, bias: str = "bias") -> Array:
    """Labels for the weights into one unit from each input, and then for its bias."""
    return np.concatenate([labels(role, inputs=np.arange(n_inputs)), labels(bias)])


def with_one(x: Tensor, xp: Namespace = NUMPY) -> Tensor:
    return xp.concatenate([x, xp.ones((1, x.shape[1]))])


class Trace(ABC):
    """One forward pass, kept for its derivatives."""

    z: Array  # (outputs, rows)

    def gradient(self, grad: Array) -> Array:
        """The weights' gradient, given that in the outputs, (outputs, rows)."""
        of_layers = (b.vjp(grad[b.outputs, None])[:, 0] @ b.inputs.T for b in self.blocks())
        return np.concatenate([matrix.ravel() for matrix in of_layers])

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The layers in the order of their weights; the last gives the outputs."""

    @abstractmethod
    def add_second_derivatives(self, grad: Array, hessian: Array) -> None:
        """Add the Hessian's term from the outputs' own second derivatives, times `grad`."""


class Head(ABC):
    """A settled network for some of the outputs."""

    n_weights: int
    linear: bool  # in its weights
    symmetries: float = 0.0  # the log of the number of relabellings of its units

    def features(self, x: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The work that needs no weights: (inputs, rows) to (features, rows)."""
        return with_one(x, xp)

    @abstractmethod
    def outputs(self, w: Tensor, features: Array, xp: Namespace = NUMPY) -> Tensor:
        """(outputs, rows)."""

    @abstractmethod
    def trace(self, w: Array, features: Array) -> Trace: ...

    def cut_to(self, outputs: Array) -> "tuple[Head, Array] | None":
        """A head for these outputs alone and the positions of its weights, where there is one."""
        return None

    @abstractmethod
    def labels(self) -> Array:
        """One `LABEL` for each weight."""

    @abstractmethod
    def start(self, outputs: Array, rng: np.random.Generator) -> Array:
        """Random weights that give about these outputs, (outputs,), for any input."""


class Architecture(ABC):
    """A description of a network, without data."""

    def settle(self, x: Array, weights: Array | None, seed: int) -> SettledState:
        """Whatever the network takes from the inputs, (rows, inputs). Saved fits store it."""
        return {}

    def least_weights(self, x: Array, parts: Array) -> int:
        """A lower bound, so that a model too large is refused before a slow `settle`."""
        return 0

    @abstractmethod
    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        """Heads that cover outputs of these parts, each with the positions of its outputs."""
