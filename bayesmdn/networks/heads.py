"""A network of its own for each part of the outputs."""

from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState
from bayesmdn.networks.mlp import Linear

PARTS = ("mixing", "mean", "scale")


@dataclass(frozen=True, kw_only=True)
class Heads(Architecture):
    """Separate networks for the mixing coefficients, the means and the scales.

    Each is a `Linear`, an `RBF` or an `MLP`. A part that is left out is linear, and one that the
    kernels lack is ignored.

    Args:
        mixing: The network for the logits of the mixing coefficients.
        mean: The network for the kernels' means, all of which share its hidden units.
        scale: The network for the kernels' widths.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> network = bm.Heads(mean=bm.RBF(5), scale=bm.RBF(2))  # noise that varies smoothly
        >>> bm.MDN(network, bm.Gaussian(1)).bind(X, y).n_weights  # (5 + 2) + (2 + 2)
        11
    """

    mixing: Architecture = Linear()
    mean: Architecture = Linear()
    scale: Architecture = Linear()

    def __post_init__(self) -> None:
        for part in PARTS:
            network = getattr(self, part)
            if not isinstance(network, Architecture) or isinstance(network, Heads):
                raise ValueError(
                    f"{part} must be a network such as Linear(), RBF(10) or MLP(8); "
                    f"got {network!r}."
                )

    def settle(self, x: Array, weights: Array | None, seed: int) -> SettledState:
        return {
            f"{part}.{key}": value
            for part in PARTS
            for key, value in getattr(self, part).settle(x, weights, seed).items()
        }

    def least_weights(self, x: Array, parts: Array) -> int:
        return sum(getattr(self, part).least_weights(x, parts[parts == part]) for part in PARTS)

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        found = []
        for part in (part for part in PARTS if part in parts):
            outputs, prefix = np.flatnonzero(parts == part), f"{part}."
            own = {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}
            heads = getattr(self, part).heads(own, n_inputs, parts[outputs])
            found += [(head, outputs[positions]) for head, positions in heads]
        return found
