"""A model is a network, kernels and a prior; a problem is a model settled on training data."""

from bayesmdn.model.mdn import MDN, as_problem
from bayesmdn.model.problem import Problem

__all__ = ["MDN", "Problem", "as_problem"]
