"""The forward formulas on PyTensor's tensors. Importing this imports PyMC."""

import pytensor.tensor as pt
from pymc.distributions.dist_math import i0e, normal_lcdf  # pt.ive fails at the extremes
from pytensor.gradient import disconnected_grad

from bayesmdn._core.namespace import Namespace, Tensor


def _logsumexp(logits: Tensor) -> Tensor:
    top = disconnected_grad(pt.max(logits, axis=0))
    return top + pt.log(pt.exp(logits - top).sum(axis=0))


PYTENSOR = Namespace(
    exp=pt.exp,
    log=pt.log,
    log1p=pt.log1p,
    expm1=pt.expm1,
    sinh=pt.sinh,
    floor=pt.floor,
    equal=pt.eq,
    where=pt.switch,
    ndtri=lambda q: -(2**0.5) * pt.erfcinv(2 * q),
    log_ndtr=lambda z: normal_lcdf(0.0, 1.0, z),
    betainc=pt.betainc,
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
