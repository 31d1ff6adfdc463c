"""Kernel families: from a row's network outputs and target to its error and derivatives."""

from bayesmdn.kernels.base import KernelFamily, Kernels
from bayesmdn.kernels.categorical import Categorical
from bayesmdn.kernels.fixed_gaussian import FixedGaussian
from bayesmdn.kernels.fixed_von_mises import FixedVonMises
from bayesmdn.kernels.gaussian import Gaussian
from bayesmdn.kernels.student_t import StudentT
from bayesmdn.kernels.von_mises import VonMises

__all__ = [
    "Categorical",
    "FixedGaussian",
    "FixedVonMises",
    "Gaussian",
    "KernelFamily",
    "Kernels",
    "StudentT",
    "VonMises",
]
