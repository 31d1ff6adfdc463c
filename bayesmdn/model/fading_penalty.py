"""The penalty on faint kernels (see `kernels/gate.py`), summed over the training rows."""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.chain import CurvatureSum


def penalty_and_gradient(likelihood: Likelihood, w: Array) -> tuple[float, Array]:
    """The part of `likelihood.nll_and_grad(w)` that is not the targets' log density."""
    kernels, total, gradient = likelihood.kernels, 0.0, np.zeros(len(w))
    if kernels.fades:
        for rows, trace, _ in likelihood.traces(w, likelihood.gradient_cost):
            total += likelihood.weighted(kernels.fading_penalty(trace.z), rows).sum()
            grad = likelihood.weighted(kernels.fading_penalty_gradient(trace.z), rows)
            gradient += trace.gradient(grad)
    return float(total), gradient


def penalty_hessian(likelihood: Likelihood, w: Array) -> Array | float:
    """The same part of `likelihood.curvature(w)`: (weights, weights), or zero."""
    kernels = likelihood.kernels
    if not kernels.fades:
        return 0.0
    total, of_network = CurvatureSum(len(w)), np.zeros((len(w), len(w)))
    for rows, trace, _ in likelihood.traces(w, likelihood.curvature_cost):
        of_rows = likelihood.weighted(kernels.fading_penalty_curvature(trace.z), rows)
        total.add(trace.blocks(), of_rows, len(trace.z))
        grad = likelihood.weighted(kernels.fading_penalty_gradient(trace.z), rows)
        trace.add_second_derivatives(grad, of_network)
    return total.matrix() + of_network
