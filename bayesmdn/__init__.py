"""Bayesian mixture density networks: the evidence framework, checked against MCMC."""

from bayesmdn import classical, datasets
from bayesmdn.classical import fit_ml
from bayesmdn.comparison.comparing import compare
from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.scores import score
from bayesmdn.comparison.validation import validate
from bayesmdn.data.arguments import DataWarning
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit, fit_evidence, select
from bayesmdn.kernels import Categorical, FixedGaussian, FixedVonMises, Gaussian, VonMises
from bayesmdn.mcmc import MCMCFit, fit_mcmc, from_draws, to_pymc
from bayesmdn.model import MDN, Problem
from bayesmdn.networks import MLP, RBF, Heads, Linear
from bayesmdn.priors import Gamma, LogNormal, Prior
from bayesmdn.storage import load, save

__version__ = "0.1.0"

__all__ = [
    "MDN",
    "MLP",
    "RBF",
    "Categorical",
    "Comparison",
    "DataWarning",
    "Density",
    "EvidenceFit",
    "FixedGaussian",
    "FixedVonMises",
    "Gamma",
    "Gaussian",
    "Heads",
    "Linear",
    "LogNormal",
    "MCMCFit",
    "Prior",
    "Problem",
    "VonMises",
    "classical",
    "compare",
    "datasets",
    "fit_evidence",
    "fit_mcmc",
    "fit_ml",
    "from_draws",
    "load",
    "save",
    "score",
    "select",
    "to_pymc",
    "validate",
]
