"""The entry point: a model and its rows, packed once, and their error at any weights."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from bayesmdn._core.types import Array
from bayesmdn.compiled.adaptive import Adaptive
from bayesmdn.compiled.fixed import Fixed
from bayesmdn.compiled.gaussian import CompiledGaussian
from bayesmdn.compiled.intervals import CompiledIntervals
from bayesmdn.compiled.jit import INNER, cached, inner
from bayesmdn.compiled.lanes import Lanes, Stack, group_size, grouped, stack, total
from bayesmdn.compiled.mixing import Targets
from bayesmdn.compiled.network import Wiring, backward, forward, wire
from bayesmdn.compiled.student_t import CompiledStudentT
from bayesmdn.compiled.von_mises import CompiledVonMises
from bayesmdn.kernels import Kernels
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.kernels.fixed import FixedKernels
from bayesmdn.kernels.gaussian import GaussianKernels
from bayesmdn.kernels.intervals import IntervalKernels
from bayesmdn.kernels.student_t import StudentTKernels
from bayesmdn.kernels.von_mises import VonMisesKernels
from bayesmdn.networks import Network

# By exact class, since a subclass may have another density.
ADAPTIVE: dict[type, Any] = {
    GaussianKernels: CompiledGaussian,
    StudentTKernels: CompiledStudentT,
    VonMisesKernels: CompiledVonMises,
}


def _compiled_kernel(kernels: Kernels) -> Any:
    if isinstance(kernels, IntervalKernels):
        return CompiledIntervals if type(kernels.exact) is GaussianKernels else None
    return ADAPTIVE.get(type(kernels))


class Packed(NamedTuple):
    """The arrays of rows are (groups, numbers, group size), in the working precision."""

    wiring: Wiring
    mixture: Any  # a named tuple with a static `errors`, and the `n_scratch` that it needs
    features: Array
    targets: Array
    row_weights: Array  # zero in the rows that fill out the last group
    mean_covariance: Array  # no groups, if there is none
    constant: float  # the part of the error that no weight changes
    n_rows: int

    def with_mean_covariance(self, mean_covariance: Array) -> "Packed":
        """With this covariance of the means, (targets, targets, kernels, rows)."""
        if mean_covariance.shape[-1] != self.n_rows:
            raise ValueError(
                f"mean_covariance must have {self.n_rows} rows; got {mean_covariance.shape}."
            )
        by_kernel = mean_covariance.transpose(2, 0, 1, 3).reshape(-1, mean_covariance.shape[-1])
        return self._replace(mean_covariance=grouped(by_kernel, self.features.dtype.type))

    def nll_and_grad(self, w: Array) -> tuple[float, Array]:
        gradient = np.empty(len(w))
        return nll_and_grad(self, np.array(w, dtype=float), gradient), gradient


def pack(
    network: Network,
    kernels: Kernels,
    features: Array,
    t: Array,
    log_factors: Array,
    row_weights: Array,
    dtype: type,
) -> Packed | None:
    """None if the network or the kernels have no compiled form. The rows come last."""
    wiring = wire(network)
    if wiring is None:
        return None
    mixture: Fixed | Adaptive
    if isinstance(kernels, FixedKernels):
        mixture = Fixed.of(kernels, wiring.outputs)
        t, constant = Fixed.targets(kernels, t)
    elif (compiled := _compiled_kernel(kernels)) and len(kernels.softmaxes) <= 1:
        assert isinstance(kernels, AdaptiveKernels)
        kernel, constant = compiled.of(kernels, dtype)
        mixture = Adaptive.of(kernel, kernels, wiring.outputs)
    else:
        return None
    filled = np.pad(row_weights, (0, -len(row_weights) % group_size(dtype)))
    return Packed(
        wiring,
        mixture,
        features=grouped(features, dtype),
        targets=grouped(t, dtype),
        row_weights=grouped(filled[None], dtype),
        mean_covariance=np.empty((0, 0, group_size(dtype)), dtype),
        constant=float((row_weights * (constant - log_factors)).sum()),
        n_rows=len(row_weights),
    )


def errors(mixture: Any, z: Stack, targets: Targets, grad: Stack, scratch: Stack) -> Lanes:
    """As `Kernels.nll_and_grad`, less a constant. `grad` takes the gradient in `z`."""
    raise NotImplementedError("Only compiled code calls this.")


@overload(errors, jit_options=INNER, strict=False)
def _errors_of(mixture: Any, *others: Any) -> Any:
    return mixture.instance_class.errors


@inner
def _sum_over_groups(packed: Packed, w: Array, memory: Array, gradient: Array) -> float:
    wiring, values, error = packed.wiring, stack(memory), 0.0
    grad, scratch = values[wiring.n_slots :], values[2 * wiring.n_slots :]
    for group in range(len(packed.features)):
        features = stack(packed.features)[group * packed.features.shape[1] :]
        t = stack(packed.targets)[group * packed.targets.shape[1] :]
        mean_covariance = stack(packed.mean_covariance)[group * packed.mean_covariance.shape[1] :]
        row_weights = stack(packed.row_weights)[group]

        forward(wiring, w, features, values)
        targets = Targets(t, mean_covariance, len(packed.mean_covariance) > 0)
        error += total(row_weights * errors(packed.mixture, values, targets, grad, scratch))
        for i in range(len(wiring.outputs)):
            grad[wiring.outputs[i]] *= row_weights
        backward(wiring, w, values, grad, gradient)
    return error


@cached
def nll_and_grad(packed: Packed, w: Array, gradient: Array) -> float:
    """The error, with its gradient written over `gradient`. Both are summed in double precision.

    Compiled code may call this too, from any thread. Overflow gives NaN or inf.
    """
    if not len(w) == len(gradient) == packed.wiring.n_weights:
        raise ValueError("w and gradient must each hold one number for each weight.")
    dtype, size = packed.features.dtype, packed.features.shape[2]
    rounded = np.empty(len(w), dtype)
    for i in range(len(w)):
        rounded[i], gradient[i] = w[i], 0
    memory = np.empty((2 * packed.wiring.n_slots + packed.mixture.n_scratch) * size, dtype)
    return packed.constant + _sum_over_groups(packed, rounded, memory, gradient)
