"""The chain rule between outputs and weights, as matrix products over the data rows.

A layer's Jacobian at one row is (sensitivity of the outputs to its units) ⊗ (its inputs). So each
block of J'CJ is one product of a table of unit pairs with a table of input pairs, and the
rows × outputs × weights Jacobian is never formed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayesmdn._core import packed
from bayesmdn._core.types import Array


def unchanged(array: Array) -> Array:
    return array


@dataclass(frozen=True)
class Block:
    """One layer's weights, a (units, inputs) matrix stored row by row from `start`."""

    start: int
    units: int
    inputs: Array  # (inputs, rows)
    outputs: Array  # the outputs that the layer reaches
    vjp: Callable[[Array], Array] = unchanged  # (outputs, m, rows) to (units, m, rows)
    jvp: Callable[[Array], Array] = unchanged  # its transpose

    @property
    def weights(self) -> slice:
        return slice(self.start, self.start + self.units * len(self.inputs))

    def vjp_twice(self, matrices: Array) -> Array:
        """Packed matrices over its outputs to packed matrices over its units."""
        if self.vjp is unchanged:
            return matrices
        once = self.vjp(packed.unpack(matrices, len(self.outputs)))
        return packed.pack(self.vjp(once.swapaxes(0, 1)))

    def jvp_twice(self, matrices: Array) -> Array:
        """Packed matrices over its units to whole ones over its outputs."""
        return self.jvp(self.jvp(packed.unpack(matrices, self.units)).swapaxes(0, 1))


@dataclass(frozen=True, kw_only=True)
class LastHiddenBlock(Block):
    """A layer whose sensitivity is one matrix for all rows times each unit's derivative.

    Both passes are then a single product on the packed forms, which is most of an MLP's cost.
    """

    fan: Array  # (outputs, units)
    derivatives: Array  # (units, rows)

    def vjp_twice(self, matrices: Array) -> Array:
        backward = packed.congruence(self.fan.T) @ matrices
        backward *= packed.outer(self.derivatives)
        return backward

    def jvp_twice(self, matrices: Array) -> Array:
        scaled = packed.outer(self.derivatives)
        scaled *= matrices
        return packed.unpack(packed.congruence(self.fan) @ scaled, len(self.outputs))


def _pairs(blocks: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
    for i, first in enumerate(blocks):
        for second in blocks[i:]:
            yield first, second


def _input_pairs(first: Block, second: Block) -> Array:
    if first is second:
        return packed.outer(first.inputs)
    return (first.inputs[:, None] * second.inputs).reshape(-1, first.inputs.shape[1])


def row_cost(blocks: Sequence[Block]) -> int:
    """About how many numbers the products hold for each data row."""
    units, inputs = sum(b.units for b in blocks), sum(len(b.inputs) for b in blocks)
    return (units**2 + inputs**2) // 2 + 1


class CurvatureSum:
    """The sum of J'CJ over chunks of rows."""

    def __init__(self, n_weights: int) -> None:
        self.n_weights = n_weights
        self._products: dict[tuple[int, int], tuple[Block, Block, Array]] = {}

    def add(self, blocks: Sequence[Block], curvature: Array, n_outputs: int) -> None:
        """Add rows with this packed curvature in the outputs, (pairs, rows)."""
        where = packed.positions(n_outputs)
        for first, second in _pairs(blocks):
            entries = where[second.outputs[:, None], first.outputs]
            if first is not second:
                unit_pairs = first.vjp(second.vjp(curvature[entries]).swapaxes(0, 1))
            elif len(entries) == n_outputs:
                unit_pairs = first.vjp_twice(curvature)
            else:
                unit_pairs = first.vjp_twice(curvature[packed.pack(entries)])
            product = unit_pairs.reshape(-1, curvature.shape[1]) @ _input_pairs(first, second).T
            key = first.start, second.start
            if key in self._products:
                self._products[key][2][...] += product
            else:
                self._products[key] = first, second, product

    def matrix(self) -> Array:
        """(weights, weights)."""
        products = list(self._products.values())
        if len(products) == 1 and products[0][0].weights == slice(0, self.n_weights):
            return _arrange(*products[0])
        total = np.zeros((self.n_weights, self.n_weights), products[0][2].dtype)
        for first, second, product in products:
            block = _arrange(first, second, product)
            total[first.weights, second.weights] = block
            if first is not second:
                total[second.weights, first.weights] = block.T
        return total


def _arrange(first: Block, second: Block, product: Array) -> Array:
    """From (unit pairs, input pairs) to (first's weights, second's weights)."""
    width = len(first.inputs)
    if first is second:
        strips = product.take(packed.positions(width).ravel(), axis=1).reshape(-1, width)
        order = packed.positions(first.units)[:, None] * width + np.arange(width)[:, None]
        return strips.take(order.ravel(), axis=0).reshape(first.units * width, -1)
    table = product.reshape(first.units, second.units, width, -1)
    return table.transpose(0, 2, 1, 3).reshape(first.units * width, -1)


class OutputCovariance:
    """JΣJ' for each row: the transpose of `CurvatureSum`, at the same cost."""

    def __init__(self, covariance: Array) -> None:
        self._covariance = covariance
        self._tables: dict[tuple[int, int], Array] = {}

    row_cost = staticmethod(row_cost)

    def _table(self, first: Block, second: Block) -> Array:
        """Σ's block as (unit pairs, input pairs)."""
        key = first.start, second.start
        if key not in self._tables:
            shape = first.units, len(first.inputs), second.units, len(second.inputs)
            table = self._covariance[first.weights, second.weights].reshape(shape).swapaxes(1, 2)
            if first is second:
                table = packed.pack(table)
                r, s = packed.triangle(shape[1])
                self._tables[key] = table[:, r, s] + table[:, s, r] * (r != s)
            else:
                self._tables[key] = table.reshape(first.units * second.units, -1)
        return self._tables[key]

    def __call__(self, blocks: Sequence[Block], n_outputs: int) -> Array:
        """(outputs, outputs, rows)."""
        rows = blocks[0].inputs.shape[1]
        total = np.zeros((n_outputs, n_outputs, rows), self._covariance.dtype)
        for first, second in _pairs(blocks):
            unit_pairs = self._table(first, second) @ _input_pairs(first, second)
            if first is second:
                term = first.jvp_twice(unit_pairs)
            else:
                forward = first.jvp(unit_pairs.reshape(first.units, second.units, rows))
                term = second.jvp(forward.swapaxes(0, 1))
            if len(blocks) == 1:
                return term
            whole = len(first.outputs) == len(second.outputs) == n_outputs
            where = ... if whole else np.ix_(second.outputs, first.outputs)
            total[where] += term
            if first is not second:
                total.swapaxes(0, 1)[where] += term
        return total
