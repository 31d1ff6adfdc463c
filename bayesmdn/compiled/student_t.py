"""One Student-t kernel's log density and its gradient, as in `StudentTKernels`."""

from typing import Any, NamedTuple

from bayesmdn.compiled.elementary import log
from bayesmdn.compiled.lanes import Lanes, Stack
from bayesmdn.compiled.mixing import Targets
from bayesmdn.kernels.student_t import StudentTKernels


class CompiledStudentT(NamedTuple):
    df: float

    @classmethod
    def of(cls, kernels: StudentTKernels, dtype: type) -> tuple["CompiledStudentT", float]:
        """With the constant that `score` leaves out of each row's error."""
        return cls(kernels.df), -kernels.log_peak

    @staticmethod
    def score(own: Any, theta: Stack, precisions: Stack, targets: Targets, out: Stack) -> Lanes:
        offset, rate = targets.t[0] - theta[0], precisions[0] * (1 / own.df)
        ratio = offset * offset * rate
        if targets.is_averaged:
            ratio += targets.mean_covariance[0] * rate
        total = 1 + ratio
        inverse = 1 / total
        out[0], out[1] = (own.df + 1) * inverse * rate * offset, (own.df + 1) * inverse * ratio - 1
        # The second term restores what rounding took from `total`, which a large df magnifies.
        return -theta[1] - 0.5 * (own.df + 1) * (log(total) + (ratio - (total - 1)) * inverse)
