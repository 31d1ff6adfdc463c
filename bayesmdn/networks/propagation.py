"""Carrying the weights' uncertainty to the outputs, through the network's Jacobian."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.networks.chain import Block, OutputCovariance


@dataclass(frozen=True, eq=False)
class LowRankCovariance:
    """A covariance too large to hold, as draws of the weights less their mean: (draws, weights)."""

    draws: Array


Covariance = Array | LowRankCovariance


def of_weights(covariance: Covariance, kept: Array) -> Covariance:
    """The marginal over the weights at these positions."""
    if isinstance(covariance, LowRankCovariance):
        return LowRankCovariance(covariance.draws[:, kept])
    return covariance[kept][:, kept]


class OutputMoves:
    """What moves of the weights, (moves, weights), do to a linearised network's outputs."""

    def __init__(self, moves: Array) -> None:
        self._moves = moves
        self._tables: dict[int, Array] = {}

    def _table(self, block: Block) -> Array:
        """(units × moves, inputs)."""
        if block.start not in self._tables:
            matrices = self._moves[:, block.weights].reshape(len(self._moves), block.units, -1)
            self._tables[block.start] = matrices.swapaxes(0, 1).reshape(-1, len(block.inputs))
        return self._tables[block.start]

    def moves(self, blocks: Sequence[Block], n_outputs: int) -> Array:
        """(outputs, moves, rows)."""
        shape = len(self._moves), blocks[0].inputs.shape[1]
        total = np.zeros((n_outputs, *shape))
        for block in blocks:
            of_units = (self._table(block) @ block.inputs).reshape(block.units, *shape)
            total[block.outputs] += block.jvp(of_units)
        return total

    def __call__(self, blocks: Sequence[Block], n_outputs: int) -> Array:
        """The moves' mean outer product: (outputs, outputs, rows)."""
        by_row = np.ascontiguousarray(self.moves(blocks, n_outputs).transpose(2, 0, 1))
        return (by_row @ by_row.swapaxes(1, 2)).transpose(1, 2, 0) / len(self._moves)

    def row_cost(self, blocks: Sequence[Block]) -> int:
        """About how many numbers are held for each data row."""
        return len(self._moves) * max(block.units for block in blocks)


def propagator(covariance: Covariance, dtype: type = float) -> OutputCovariance | OutputMoves:
    """A function from a trace's blocks and its number of outputs to the outputs' covariances."""
    if isinstance(covariance, LowRankCovariance):
        return OutputMoves(covariance.draws.astype(dtype, copy=False))
    return OutputCovariance(covariance.astype(dtype, copy=False))
