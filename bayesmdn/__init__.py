"""Bayesian mixture density networks."""

from bayesmdn.kernels import Categorical, FixedGaussian, FixedVonMises, Gaussian, VonMises
from bayesmdn.model import MDN, Problem
from bayesmdn.networks import MLP, RBF, Heads, Linear
from bayesmdn.priors import Gamma, LogNormal, Prior
