"""The penalty on faint and truncated kernels, summed over the training rows."""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.chain import CurvatureSum


def penalty(likelihood: Likelihood, w: Array) -> float:
    """The part of `likelihood.nll_and_grad(w)` that is not the targets' log density."""
    kernels = likelihood.kernels
    chunks = likelihood.traces(w, likelihood.gradient_cost) if kernels.loses_mass else ()
    each = (likelihood.weighted(kernels.fading_penalty(trace.z), rows) for rows, trace, _ in chunks)
    return float(sum(of_rows.sum() for of_rows in each))


def penalty_gradient(likelihood: Likelihood, w: Array) -> Array:
    kernels, gradient = likelihood.kernels, np.zeros(len(w))
    if not kernels.loses_mass:
        return gradient
    for rows, trace, _ in likelihood.traces(w, likelihood.gradient_cost):
        gradient += trace.gradient(
            likelihood.weighted(kernels.fading_penalty_gradient(trace.z), rows)
        )
    return gradient


def penalty_hessian(likelihood: Likelihood, w: Array) -> Array | float:
    """The same part of `likelihood.curvature(w)`: (weights, weights), or zero."""
    kernels = likelihood.kernels
    if not kernels.loses_mass:
        return 0.0
    total, of_network = CurvatureSum(len(w)), np.zeros((len(w), len(w)))
    for rows, trace, _ in likelihood.traces(w, likelihood.curvature_cost):
        of_rows = likelihood.weighted(kernels.fading_penalty_curvature(trace.z), rows)
        total.add(trace.blocks(), of_rows, len(trace.z))
        grad = likelihood.weighted(kernels.fading_penalty_gradient(trace.z), rows)
        trace.add_second_derivatives(grad, of_network)
    return total.matrix() + of_network
