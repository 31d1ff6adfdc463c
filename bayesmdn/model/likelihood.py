"""The training error and its derivatives in the weights, summed over chunks of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.kernels import Kernels
from bayesmdn.networks import Network
from bayesmdn.networks.base import Trace
from bayesmdn.networks.chain import CurvatureSum, OutputCovariance, row_cost

CHUNK_NUMBERS = 2**20  # what a chunk's working arrays hold, so that they stay in cache
FEWEST_ROWS = 128  # shorter matrix products are inefficient

# Freeing one large block makes glibc keep smaller ones, where it would otherwise hand every
# chunk's arrays back to the system and fault them in again, at a third of the running time.
np.empty(2**22 - 2**12)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Arrays put the rows last. `row_weights` multiplies each row's error."""

    network: Network
    kernels: Kernels
    features: Array
    targets: Array
    row_weights: Array | None

    @property
    def n_rows(self) -> int:
        return int(self.features.shape[1])

    @cached_property
    def curvature_cost(self) -> int:
        """About how many numbers the chain rule holds for each row."""
        trace = self.network.trace(np.zeros(self.network.n_weights), self.features[:, :1])
        return row_cost(trace.blocks())

    @property
    def gradient_cost(self) -> int:
        return 4 * self.kernels.n_outputs + len(self.features)

    def subset(self, rows: Array, factor: float = 1.0) -> "Likelihood":
        """These rows alone, with their errors multiplied by `factor`."""
        weights = np.ones(len(rows)) if self.row_weights is None else self.row_weights[rows]
        return replace(
            self,
            features=self.features.take(rows, axis=1),
            targets=self.targets.take(rows, axis=1),
            row_weights=factor * weights,
        )

    def traces(
        self, w: Array, cost: int, dtype: type = float
    ) -> Iterator[tuple[slice, Trace, Array]]:
        """Each chunk's rows, forward pass and targets, at `cost` numbers a row."""
        size, w = max(FEWEST_ROWS, CHUNK_NUMBERS // cost), w.astype(dtype, copy=False)
        for start in range(0, self.n_rows, size):
            rows = slice(start, start + size)
            features: Array = self.features[:, rows].astype(dtype, copy=False)
            yield rows, self.network.trace(w, features), self.targets[:, rows]

    def weighted(self, per_row: Array, rows: slice) -> Array:
        return per_row if self.row_weights is None else per_row * self.row_weights[rows]

    def pointwise(self, w: Array) -> Array:
        """Each row's weighted log likelihood: (rows,)."""
        return np.concatenate(
            [
                -self.weighted(self.kernels.error_gradient(trace.z, t)[0], rows)
                for rows, trace, t in self.traces(w, self.gradient_cost)
            ]
        )

    def error_gradient(self, w: Array, blur: Array | None = None) -> tuple[float, Array]:
        """The negative log likelihood, averaged over `blur` in the means, and its gradient."""
        total, gradient = 0.0, np.zeros(len(w))
        for rows, trace, t in self.traces(w, self.gradient_cost):
            own_blur = None if blur is None else blur[..., rows]
            errors, slopes = self.kernels.error_gradient(trace.z, t, own_blur)
            total += self.weighted(errors, rows).sum()
            gradient += trace.gradient(self.weighted(slopes, rows))
        return float(total), gradient

    def curvature(self, w: Array, exact: bool = True, dtype: type = float) -> Array:
        """The exact Hessian of the error, or its Fisher form: (weights, weights).

        The chain rule's products are made in `dtype`; the result is in double precision.
        """
        total = CurvatureSum(len(w))
        bend = np.zeros((len(w), len(w))) if exact and not self.network.linear else None
        for rows, trace, t in self.traces(w, self.curvature_cost, dtype):
            z = trace.z.astype(float, copy=False)
            of_rows = self.weighted(
                self.kernels.curvature(z, t) if exact else self.kernels.fisher(z), rows
            )
            if dtype is not float:  # without the offset, small entries become slow subnormals
                of_rows = np.add(of_rows, 1e-18, dtype=dtype)
            total.add(trace.blocks(), of_rows, len(z))
            if bend is not None:
                trace.add_bend(self.weighted(self.kernels.error_gradient(z, t)[1], rows), bend)
        matrix = total.matrix().astype(float, copy=False)
        return matrix if bend is None else matrix + bend

    def with_covariances(
        self, w: Array, covariance: Array, extra_cost: int = 0, dtype: type = float
    ) -> Iterator[tuple[slice, Trace, Array, Array]]:
        """`traces`, each with the outputs' covariances (outputs, outputs, rows)."""
        propagate = OutputCovariance(covariance.astype(dtype, copy=False))
        for rows, trace, t in self.traces(w, self.curvature_cost + extra_cost, dtype):
            yield rows, trace, t, propagate(trace.blocks(), len(trace.z))

    def blur(self, w: Array, covariance: Array, dtype: type = float) -> Array:
        """The covariance of each kernel's mean: (targets, targets, kernels, rows)."""
        means = self.kernels.means
        chunks = self.with_covariances(w, covariance, dtype=dtype)
        return np.concatenate([spread[means[:, None], means] for *_, spread in chunks], axis=-1)

    def skew(self, w: Array, covariance: Array, exact: bool = True) -> Array:
        """The gradient of tr(covariance @ curvature(w)), with the network's Jacobian held fixed."""
        return np.sum(
            [
                trace.gradient(self.weighted(self.kernels.skew(trace.z, t, spread, exact), rows))
                for rows, trace, t, spread in self.with_covariances(w, covariance)
            ],
            axis=0,
        )
