"""The forward formulas on PyTensor's tensors. Importing this imports PyMC."""

from functools import singledispatch

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import i0e  # pt.ive fails at both ends of the range
from pytensor.gradient import disconnected_grad

from bayesmdn._core.namespace import Namespace, Tensor
from bayesmdn.kernels import Kernels
from bayesmdn.kernels.categorical import IMPOSSIBLE, Classes
from bayesmdn.kernels.circular import von_mises_log_density
from bayesmdn.kernels.fixed_gaussian import GaussianGrid
from bayesmdn.kernels.fixed_von_mises import VonMisesRing
from bayesmdn.kernels.gaussian import GaussianKernels
from bayesmdn.kernels.von_mises import VonMisesKernels


def _logsumexp(logits: Tensor) -> Tensor:
    top = disconnected_grad(pt.max(logits, axis=0))
    return top + pt.log(pt.exp(logits - top).sum(axis=0))


PYTENSOR = Namespace(
    exp=pt.exp,
    log=pt.log,
    tanh=pt.tanh,
    sin=pt.sin,
    sqrt=pt.sqrt,
    arcsinh=pt.arcsinh,
    clip=pt.clip,
    i0e=i0e,
    ones=pt.ones,
    squared_distances=lambda a, b: pt.sqr(a[:, None] - b[None]).sum(axis=2),
    logsumexp=_logsumexp,
    concatenate=pt.concatenate,
)


@singledispatch
def log_likelihood(kernels: Kernels, z: Tensor, y: Tensor) -> Tensor:
    """(rows,), of outputs (outputs, rows) and targets (targets, rows) that are not encoded."""
    raise NotImplementedError(f"{type(kernels).__name__} has no form for PyMC.")


@log_likelihood.register
def _(kernels: GaussianKernels, z: Tensor, y: Tensor) -> Tensor:
    return kernels.log_likelihood(z, ((y.T - kernels.shift) / kernels.unit).T, PYTENSOR)


@log_likelihood.register
def _(kernels: VonMisesKernels, z: Tensor, y: Tensor) -> Tensor:
    return kernels.log_likelihood(z, y * kernels.radians_per_unit - kernels.origin, PYTENSOR)


def _mixed(z: Tensor, log_densities: Tensor) -> Tensor:
    return _logsumexp(z + log_densities) - _logsumexp(z)


@log_likelihood.register
def _(kernels: GaussianGrid, z: Tensor, y: Tensor) -> Tensor:
    return _mixed(z, kernels.log_densities(y))


@log_likelihood.register
def _(kernels: VonMisesRing, z: Tensor, y: Tensor) -> Tensor:
    radians_per_unit = 2 * np.pi / kernels.period
    offsets = (y - kernels.centres[kernels.owners, None]) * radians_per_unit
    per_radian = von_mises_log_density(offsets, pt.as_tensor(np.float64(kernels.kappa)), PYTENSOR)
    return _mixed(z, per_radian + np.log(radians_per_unit))


@log_likelihood.register
def _(kernels: Classes, z: Tensor, y: Tensor) -> Tensor:
    is_own = pt.eq(y, np.arange(kernels.n_kernels)[:, None])
    return _mixed(z, pt.where(is_own, 0.0, np.float64(IMPOSSIBLE)))
