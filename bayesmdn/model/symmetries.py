"""The copies of each mode of the posterior."""

import math

from bayesmdn.model.problem import Problem


def log_symmetries(problem: Problem) -> float:
    """The log of the number of relabellings of the weights that change no density.

    Hidden units can be reordered and tanh units negated, and the branches at each node of the
    gate of adaptive kernels can be reordered.
    """
    kernels = problem.kernels
    nodes = [] if kernels.identifiable else kernels.softmaxes
    of_kernels = sum(math.lgamma(len(kernels.parts[node]) + 1) for node in nodes)
    return float(of_kernels + sum(head.symmetries for head in problem.network.heads))
