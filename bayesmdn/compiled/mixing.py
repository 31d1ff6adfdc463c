"""The mixture of a group's rows: from logits and kernels' log densities to errors."""

from typing import NamedTuple

from bayesmdn.compiled.elementary import exp_or_zero, log
from bayesmdn.compiled.jit import inlined, inner
from bayesmdn.compiled.lanes import Lanes, Stack, maximum, minimum


class Targets(NamedTuple):
    """What a group's outputs are scored against."""

    t: Stack
    mean_covariance: Stack  # (kernels, targets, targets), flattened
    is_averaged: bool  # if not, `mean_covariance` holds nothing and must not be read


@inner
def largest(logits: Stack, count: int) -> Lanes:
    top = logits[0]
    for k in range(1, count):
        top = maximum(top, logits[k])
    return top


@inner
def softmax(logits: Stack, count: int, probabilities: Stack) -> Lanes:
    """Fill `probabilities`, which may be `logits` itself, and return the log of the normaliser."""
    top = largest(logits, count)
    whole = 0 * top
    for k in range(count):
        probabilities[k] = exp_or_zero(logits[k] - top)
        whole += probabilities[k]
    inverse = 1 / whole
    for k in range(count):
        probabilities[k] *= inverse
    return top + log(whole)


@inlined
def fade(
    log_weight: Lanes, log_threshold: float, depth: float, width: float
) -> tuple[Lanes, Lanes]:
    """As `Gate.faded`, with its derivative."""
    shortfall = minimum(maximum(log_threshold - log_weight, 0), 1e4) * (1 / width)
    cube = shortfall * shortfall * shortfall
    kept = 1 / (1 + cube)
    ratio = shortfall * kept
    return log_weight - depth * cube * kept, 1 + 3 * depth / width * ratio * ratio
