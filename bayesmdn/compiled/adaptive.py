"""What adaptive families share: the scale link, the gate, and the chain rule through both."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from bayesmdn._core.types import Array
from bayesmdn.compiled.elementary import exp, log, tanh
from bayesmdn.compiled.jit import INNER, inlined
from bayesmdn.compiled.lanes import Lanes, Stack, maximum, minimum
from bayesmdn.compiled.mixing import Targets, fade, softmax
from bayesmdn.kernels import gate, scale
from bayesmdn.kernels.adaptive import AdaptiveKernels


def score(kernel: Any, theta: Stack, precisions: Stack, targets: Targets, out: Stack) -> Lanes:
    """As `AdaptiveKernels.score`, for one kernel and less a constant. `out` takes the gradient.

    `precisions` are exp(-2 log sd). The `mean_covariance` begins with this kernel's.
    """
    raise NotImplementedError("Only compiled code calls this.")


@overload(score, jit_options=INNER, strict=False)
def _score_of(kernel: Any, *others: Any) -> Any:
    return kernel.instance_class.score


@inlined
def link(z: Lanes, low: float, high: float, margin: float, floor: float) -> tuple[Lanes, ...]:
    """As `ScaleLink`: the log standard deviation, its derivative, and the precision."""
    inside = minimum(maximum(z, low), high)
    excess = tanh((z - inside) * (1 / margin))
    free = exp(2 * (inside + margin * excess))
    variance = free + floor * floor
    precision = 1 / variance
    return 0.5 * log(variance), free * precision * (1 - excess * excess), precision


class Adaptive(NamedTuple):
    kernel: Any  # a named tuple with a static `score`
    layout: Array  # (parameters, kernels): their slots
    links: Array  # (targets, 4): low, high, margin, floor
    logits: int  # their first slot
    log_threshold: float
    depth: float
    width: float
    n_scratch: int

    @classmethod
    def of(cls, kernel: Any, kernels: AdaptiveKernels, slots: Array) -> "Adaptive":
        threshold = kernels.gate.threshold
        limits = *kernels.link.knees, scale.MARGIN, kernels.link.floor
        n_parameters, n_kernels = kernels.layout.shape
        return cls(
            kernel,
            np.ascontiguousarray(slots[kernels.layout]),
            np.column_stack([limit.ravel() for limit in np.broadcast_arrays(*limits)]),
            int(slots[0]),
            math.log(threshold) if threshold else -math.inf,
            gate.DEPTH,
            gate.WIDTH,
            (n_parameters + 2) * n_kernels + n_parameters + 2 * kernels.n_targets,
        )

    @staticmethod
    def errors(own: Any, z: Stack, targets: Targets, grad: Stack, scratch: Stack) -> Lanes:
        (n_parameters, n_kernels), n_targets = own.layout.shape, len(own.links)
        responsibilities, fade_derivatives = scratch, scratch[n_kernels:]
        precisions = fade_derivatives[n_kernels:]
        link_derivatives = precisions[n_targets:]
        theta = link_derivatives[n_targets:]
        scores = theta[n_parameters:]

        for k in range(n_kernels):
            for a in range(n_parameters):
                theta[a], grad[own.layout[a, k]] = z[own.layout[a, k]], 0
            for i in range(n_targets):
                theta[n_targets + i], link_derivatives[i], precisions[i] = link(
                    theta[n_targets + i],
                    own.links[i, 0],
                    own.links[i, 1],
                    own.links[i, 2],
                    own.links[i, 3],
                )
            of_kernel = scores[k * n_parameters :]
            covariance = targets.mean_covariance[k * n_targets * n_targets :]
            own_targets = Targets(targets.t, covariance, targets.is_averaged)
            responsibilities[k] = score(own.kernel, theta, precisions, own_targets, of_kernel)
            for i in range(n_targets):
                of_kernel[n_targets + i] *= link_derivatives[i]

        logits, mixing = z[own.logits :], grad[own.logits :]
        if n_kernels > 1:
            normaliser = softmax(logits, n_kernels, mixing)
            for k in range(n_kernels):
                log_weight, fade_derivatives[k] = fade(
                    logits[k] - normaliser, own.log_threshold, own.depth, own.width
                )
                responsibilities[k] += log_weight
        log_likelihood = softmax(responsibilities, n_kernels, responsibilities)

        if n_kernels > 1:
            total = responsibilities[0] * fade_derivatives[0]
            for k in range(1, n_kernels):
                total += responsibilities[k] * fade_derivatives[k]
            for k in range(n_kernels):
                mixing[k] = mixing[k] * total - responsibilities[k] * fade_derivatives[k]
        for k in range(n_kernels):
            for a in range(n_parameters):
                grad[own.layout[a, k]] -= responsibilities[k] * scores[k * n_parameters + a]
        return -log_likelihood
