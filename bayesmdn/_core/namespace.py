"""The array functions that the forward formulas use, so that NumPy and PyTensor share them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

Tensor = Any  # a NumPy array or a PyTensor variable


@dataclass(frozen=True)
class Namespace:
    """Elementwise functions, with `logsumexp` and `concatenate` over the first axis.

    `squared_distances` takes points (a, d) and (b, d), and gives (a, b).
    """

    exp: Callable[..., Tensor]
    log: Callable[..., Tensor]
    log1p: Callable[..., Tensor]
    expm1: Callable[..., Tensor]
    sinh: Callable[..., Tensor]
    floor: Callable[..., Tensor]
    equal: Callable[..., Tensor]
    where: Callable[..., Tensor]
    ndtri: Callable[..., Tensor]
    log_ndtr: Callable[..., Tensor]
    betainc: Callable[..., Tensor]
    tanh: Callable[..., Tensor]
    sin: Callable[..., Tensor]
    sqrt: Callable[..., Tensor]
    arcsinh: Callable[..., Tensor]
    clip: Callable[..., Tensor]
    i0e: Callable[..., Tensor]
    ones: Callable[..., Tensor]
    squared_distances: Callable[..., Tensor]
    logsumexp: Callable[..., Tensor]
    concatenate: Callable[..., Tensor]


def softmax(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The softmax over the first axis, and the log of its normaliser.

    SciPy's pair costs several times as much on the small arrays of a sampler's inner loop.
    """
    top = logits.max(axis=0)
    weights = logits - top
    if weights.dtype == np.float32:  # where they would soon be slow subnormal numbers
        np.maximum(weights, -40, out=weights)
    np.exp(weights, out=weights)
    total = weights.sum(axis=0)
    weights *= 1 / total
    return weights, top + np.log(total)


def _squared_distances(a: Tensor, b: Tensor) -> Tensor:
    from scipy.spatial.distance import cdist

    return cdist(a, b, "sqeuclidean")


NUMPY = Namespace(
    exp=np.exp,
    log=np.log,
    log1p=np.log1p,
    expm1=np.expm1,
    sinh=np.sinh,
    floor=np.floor,
    equal=np.equal,
    where=np.where,
    ndtri=special.ndtri,
    log_ndtr=special.log_ndtr,
    betainc=special.betainc,
    tanh=np.tanh,
    sin=np.sin,
    sqrt=np.sqrt,
    arcsinh=np.arcsinh,
    clip=np.clip,
    i0e=special.i0e,
    ones=np.ones,
    squared_distances=_squared_distances,
    logsumexp=lambda logits: softmax(logits)[1],
    concatenate=np.concatenate,
)
