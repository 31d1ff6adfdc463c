"""The training error and its derivatives in the weights, summed over chunks of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesmdn._core.memory import BUDGET_FLOATS, CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.kernels import Kernels
from bayesmdn.networks import Network
from bayesmdn.networks.base import Trace
from bayesmdn.networks.chain import CurvatureSum, row_cost
from bayesmdn.networks.propagation import Covariance, of_weights, propagator

if TYPE_CHECKING:
    from bayesmdn.compiled.gradient import Packed

FEWEST_ROWS = 128  # shorter matrix products are inefficient
COMPILED_WEIGHTS = 20_000  # larger networks leave the cache, and BLAS is as quick
ROUNDING_PROBES = 6


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Of encoded inputs `x` and latent values `y`, rows first. All that it returns puts them last.

    `log_factors` takes each row's log likelihood to the target's own units, and `row_weights`
    multiplies its error.
    """

    network: Network
    kernels: Kernels
    x: Array
    y: Array
    log_factors: Array
    row_weights: Array | None

    @property
    def n_rows(self) -> int:
        return len(self.x)

    def _of_all_rows(self, convert: Callable[[Array], Array], source: Array) -> Array:
        whole = np.empty((len(convert(source[:1])), self.n_rows))
        for rows in blocks(self.n_rows, len(whole), CHUNK_FLOATS):
            whole[:, rows] = convert(source[rows])
        return whole

    @cached_property
    def features(self) -> Array:
        return self._of_all_rows(self.network.features, self.x)

    @cached_property
    def targets(self) -> Array:
        return self._of_all_rows(self.kernels.encode, self.y)

    @cached_property
    def _single_features(self) -> Array:
        return self.features.astype(np.float32)

    @cached_property
    def _is_held(self) -> bool:
        width = self.network.feature_slices[-1].stop + len(self.kernels.encode(self.y[:1]))
        return self.n_rows * width <= BUDGET_FLOATS

    @cached_property
    def gradient_cost(self) -> int:
        """About how many numbers a gradient holds for each row."""
        return sum(4 * block.units + len(block.inputs) for block in self.network.layers)

    @cached_property
    def curvature_cost(self) -> int:
        """The same for the chain rule's products."""
        return row_cost(self.network.layers)

    def subset(self, rows: Array, factor: Array | float = 1.0) -> "Likelihood":
        """These rows alone, with their errors multiplied by `factor`."""
        weights = None if self.row_weights is None else factor * self.row_weights[rows]
        if weights is None and np.any(factor != 1):
            weights = factor * np.ones(len(rows))
        x, y, log_factors = self.x[rows], self.y[rows], self.log_factors[rows]
        return replace(self, x=x, y=y, log_factors=log_factors, row_weights=weights)

    @cached_property
    def _by_rarity(self) -> Array:
        """The rows, from the one whose inputs lie furthest out."""
        distance = np.zeros(self.n_rows)
        for column in self.x.T:
            np.maximum(distance, np.abs(column - column.mean()) / (column.std() or 1), out=distance)
        return np.argsort(-distance, kind="stable")

    def sample(self, count: int, rng: np.random.Generator, scaled: bool = True) -> "Likelihood":
        """`count` rows, `scaled` to stand for all; or all, if that would save little.

        The rarest rows are always among them, since they alone may inform some weights.
        """
        if self.n_rows <= 1.3 * count:
            return self
        rare, common = np.split(self._by_rarity, [count // 10])
        drawn = np.sort(rng.choice(common, count - len(rare), replace=False))
        factors = np.repeat([1, len(common) / len(drawn)], [len(rare), len(drawn)])
        return self.subset(np.concatenate([rare, drawn]), factors if scaled else 1.0)

    def _chunks(self, cost: int, dtype: type) -> Iterator[tuple[slice, Array, Array]]:
        """Each chunk's rows, features and targets."""
        # The shortest chunk gives way where a row is so dear that memory would matter.
        budget = max(CHUNK_FLOATS, min(FEWEST_ROWS * cost, BUDGET_FLOATS))
        for rows in blocks(self.n_rows, cost, budget):
            if self._is_held:
                features = (self.features if dtype is float else self._single_features)[:, rows]
                targets = self.targets[:, rows]
            else:
                features = self.network.features(self.x[rows]).astype(dtype, copy=False)
                targets = self.kernels.encode(self.y[rows])
            yield rows, features, targets

    def traces(
        self, w: Array, cost: int, dtype: type = float
    ) -> Iterator[tuple[slice, Trace, Array]]:
        """Each chunk's rows, forward pass in `dtype`, and targets, at `cost` numbers a row."""
        w = w.astype(dtype, copy=False)
        for rows, features, targets in self._chunks(cost, dtype):
            yield rows, self.network.trace(w, features), targets

    def weighted(self, per_row: Array, rows: slice) -> Array:
        if self.row_weights is None:
            return per_row
        return per_row * self.row_weights[rows].astype(per_row.dtype, copy=False)

    def pointwise(self, w: Array) -> Array:
        """Each row's weighted log likelihood: (rows,)."""
        return np.concatenate(
            [
                self.weighted(
                    self.kernels.log_likelihood(trace.z, t) + self.log_factors[rows], rows
                )
                for rows, trace, t in self.traces(w, self.gradient_cost)
            ]
        )

    @cached_property
    def _packs(self) -> dict[type, "Packed | None"]:
        return {}

    def packed(self, dtype: type) -> "Packed | None":
        """What the compiled gradient reads to work in `dtype`, or None if it cannot serve."""
        if not self._is_held or self.network.n_weights > COMPILED_WEIGHTS:
            return None
        if dtype not in self._packs:
            from bayesmdn.compiled.gradient import pack

            weights = np.ones(self.n_rows) if self.row_weights is None else self.row_weights
            rows = self.features, self.targets, self.log_factors, weights
            self._packs[dtype] = pack(self.network, self.kernels, *rows, dtype)
        return self._packs[dtype]

    def nll_and_grad(
        self, w: Array, mean_covariance: Array | None = None, dtype: type = float
    ) -> tuple[float, Array]:
        """The sum of `Kernels.nll_and_grad` over the rows, and its gradient in w.

        `dtype=np.float32` works each row in single precision, in half the time; `rounding` says
        what that costs. The rows are summed in double precision either way.
        """
        packed = self.packed(dtype)
        if packed is None:
            return self.numpy_nll_and_grad(
                w, mean_covariance, dtype if self.kernels.single_precision else float
            )
        return (
            packed if mean_covariance is None else packed.with_mean_covariance(mean_covariance)
        ).nll_and_grad(w)

    def rounding(self, w: Array) -> float:
        """The typical error of a single-precision `nll_and_grad` near w, in nats; or inf."""
        nudges = 1e-6 * np.random.default_rng(0).normal(size=(ROUNDING_PROBES, len(w)))
        with np.errstate(all="ignore"):
            gaps = [
                self.nll_and_grad(near, dtype=np.float32)[0] - self.numpy_nll_and_grad(near)[0]
                for near in w * (1 + nudges)
            ]
            typical = float(np.sqrt(np.mean(np.square(gaps))))
        return typical if np.isfinite(typical) else np.inf

    def numpy_nll_and_grad(
        self, w: Array, mean_covariance: Array | None = None, dtype: type = float
    ) -> tuple[float, Array]:
        """`nll_and_grad` for any model, and the reference for the compiled one."""
        total, gradient = 0.0, np.zeros(len(w))
        for rows, trace, t in self.traces(w, self.gradient_cost, dtype):
            own_covariance: Array | None = (
                None
                if mean_covariance is None
                else mean_covariance[..., rows].astype(dtype, copy=False)
            )
            errors, grad = self.kernels.nll_and_grad(
                trace.z, t.astype(dtype, copy=False), own_covariance
            )
            total += self.weighted(errors - self.log_factors[rows], rows).sum(dtype=float)
            gradient += trace.gradient(self.weighted(grad, rows))
        return float(total), gradient

    def curvature(self, w: Array, exact: bool = True, dtype: type = float) -> Array:
        """The exact Hessian of the error, or its Fisher form: (weights, weights).

        The chain rule's products are made in `dtype`, and so is the result.
        """
        total = CurvatureSum(len(w))
        of_network = np.zeros((len(w), len(w))) if exact and not self.network.linear else None
        for rows, trace, t in self.traces(w, self.curvature_cost, dtype):
            z = trace.z.astype(float, copy=False)
            form = self.kernels.curvature if exact else self.kernels.fisher
            of_rows = self.weighted(form(z, t), rows)
            if dtype is not float:  # without the offset, small entries become slow subnormals
                of_rows = np.add(of_rows, 1e-18, dtype=dtype)
            total.add(trace.blocks(), of_rows, len(z))
            if of_network is not None:
                trace.add_second_derivatives(
                    self.weighted(self.kernels.nll_and_grad(z, t)[1], rows), of_network
                )
        matrix = total.matrix()
        return (matrix if of_network is None else matrix + of_network).astype(dtype, copy=False)

    def with_covariances(
        self, w: Array, covariance: Covariance, extra_cost: int = 0
    ) -> Iterator[tuple[slice, Trace, Array, Array]]:
        """`traces`, each with the outputs' covariances (outputs, outputs, rows)."""
        propagate = propagator(covariance)
        for rows, trace, t in self.traces(w, propagate.row_cost(self.network.layers) + extra_cost):
            yield rows, trace, t, propagate(trace.blocks(), len(trace.z))

    def mean_covariance(self, w: Array, covariance: Covariance, dtype: type = float) -> Array:
        """The covariance of each kernel's mean: (targets, targets, kernels, rows)."""
        network, kept, means = self.network.cut_to(self.kernels.means)
        w, propagate = w[kept].astype(dtype), propagator(of_weights(covariance, kept), dtype)
        mean_covariance: Array = np.empty((len(means), *means.shape, self.n_rows), dtype)
        for rows, features, _ in self._chunks(propagate.row_cost(self.network.layers), dtype):
            trace = network.trace(w, features)
            of_outputs = propagate(trace.blocks(), len(trace.z))
            mean_covariance[..., rows] = of_outputs[means[:, None], means]
        return mean_covariance

    def trace_gradient(self, w: Array, covariance: Covariance, exact: bool = True) -> Array:
        """The gradient of tr(covariance @ curvature(w)), with the network's Jacobian held fixed."""
        total = np.zeros(len(w))
        for rows, trace, t, of_outputs in self.with_covariances(w, covariance):
            grad = self.kernels.trace_gradient(trace.z, t, of_outputs, exact)
            total += trace.gradient(self.weighted(grad, rows))
        return total
