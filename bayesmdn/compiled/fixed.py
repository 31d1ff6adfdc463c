"""Fixed kernels and classes, whose log densities at the targets are known beforehand."""

from typing import Any, NamedTuple

from bayesmdn._core.types import Array
from bayesmdn.compiled.lanes import Lanes, Stack
from bayesmdn.compiled.mixing import Targets, largest, softmax
from bayesmdn.kernels.fixed import FixedKernels


class Fixed(NamedTuple):
    n_kernels: int
    logits: int  # their first slot
    n_scratch: int

    @classmethod
    def of(cls, kernels: FixedKernels, slots: Array) -> "Fixed":
        return cls(kernels.n_kernels, int(slots[0]), kernels.n_kernels)

    @staticmethod
    def targets(kernels: FixedKernels, t: Array) -> tuple[Array, Array]:
        """Each kernel's log density less the row's largest, and the error that this leaves out."""
        largest = t[kernels.n_kernels]
        return kernels.log_densities(t[kernels.n_kernels + 1 :]) - largest, -largest

    @staticmethod
    def errors(own: Any, z: Stack, targets: Targets, grad: Stack, scratch: Stack) -> Lanes:
        logits, mixing, responsibilities = z[own.logits :], grad[own.logits :], scratch
        # Only the prior bounds the logits' common shift, which could round the normaliser away.
        top = largest(logits, own.n_kernels)
        for k in range(own.n_kernels):
            mixing[k] = logits[k] - top
            responsibilities[k] = mixing[k] + targets.t[k]
        normaliser = softmax(mixing, own.n_kernels, mixing)
        log_likelihood = softmax(responsibilities, own.n_kernels, responsibilities)
        for k in range(own.n_kernels):
            mixing[k] -= responsibilities[k]
        return normaliser - log_likelihood
