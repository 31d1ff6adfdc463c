"""Gaussian priors on the weights, with a precision alpha for each class of them."""

from bayesmdn.priors.description import Prior
from bayesmdn.priors.hyperpriors import Gamma, Hyperprior, LogNormal
from bayesmdn.priors.weight_prior import WeightPrior

__all__ = ["Gamma", "Hyperprior", "LogNormal", "Prior", "WeightPrior"]
