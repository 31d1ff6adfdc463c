"""One Gaussian kernel's log density and its gradient, as in `GaussianKernels`."""

from typing import Any, NamedTuple

from bayesmdn.compiled.lanes import Lanes, Stack
from bayesmdn.compiled.mixing import Targets
from bayesmdn.kernels.gaussian import GaussianKernels


class CompiledGaussian(NamedTuple):
    n_targets: int
    is_full: bool

    @classmethod
    def of(cls, kernels: GaussianKernels, dtype: type) -> tuple["CompiledGaussian", float]:
        """With the constant that `score` leaves out of each row's error."""
        return cls(kernels.n_targets, bool(kernels.entries)), kernels.log_normaliser

    @staticmethod
    def score(own: Any, theta: Stack, precisions: Stack, targets: Targets, out: Stack) -> Lanes:
        t, mean_covariance, is_averaged = targets
        count, log_density = own.n_targets, 0 * t[0]
        for i in range(count):
            out[i] = 0
        first = 2 * count
        for i in range(count):
            # Row i of U is 1 at column i, then triangle[j] at the later columns j.
            stop = count if own.is_full else i + 1
            triangle, of_triangle = theta[first - i - 1 :], out[first - i - 1 :]
            first += stop - i - 1

            residual = t[i] - theta[i]
            for j in range(i + 1, stop):
                residual += triangle[j] * (t[j] - theta[j])
            scaled_residual = residual * precisions[i]
            square = scaled_residual * residual
            out[i] += scaled_residual
            for j in range(i + 1, stop):
                out[j] += triangle[j] * scaled_residual
                of_triangle[j] = scaled_residual * (theta[j] - t[j])

            for j in range(i, stop if is_averaged else i):
                trace_terms = mean_covariance[i * count + j]
                for m in range(i + 1, stop):
                    trace_terms += triangle[m] * mean_covariance[m * count + j]
                trace_terms *= precisions[i]
                if j > i:
                    of_triangle[j] -= trace_terms
                    trace_terms *= triangle[j]
                square += trace_terms

            out[count + i] = square - 1
            log_density -= 0.5 * square + theta[count + i]
        return log_density
