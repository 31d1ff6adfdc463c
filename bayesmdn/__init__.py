"""Bayesian mixture density networks: the evidence framework, checked against MCMC."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesmdn import classical, datasets
from bayesmdn._core.arguments import ConvergenceWarning, DataWarning
from bayesmdn.classical import fit_ml
from bayesmdn.comparison.checks import calibrate, check_prior, diagnose, marginal_likelihood
from bayesmdn.comparison.comparing import compare
from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.scores import score
from bayesmdn.comparison.validation import validate
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit, fit_evidence, select
from bayesmdn.kernels import Categorical, FixedGaussian, FixedVonMises, Gaussian, StudentT, VonMises
from bayesmdn.mcmc import MCMCFit, fit_mcmc, from_draws, to_pymc
from bayesmdn.model import MDN, Problem
from bayesmdn.networks import MLP, RBF, Heads, Linear
from bayesmdn.posterior import Fit
from bayesmdn.priors import Gamma, LogNormal, Prior
from bayesmdn.report import write_report
from bayesmdn.storage import load, save
from bayesmdn.targets import Bounded, Censored, Count, Real

if TYPE_CHECKING:
    from bayesmdn.estimator import MDNRegressor

__version__ = "0.1.0"

__all__ = [
    "MDN",
    "MLP",
    "RBF",
    "Bounded",
    "Categorical",
    "Censored",
    "Comparison",
    "ConvergenceWarning",
    "Count",
    "DataWarning",
    "Density",
    "EvidenceFit",
    "Fit",
    "FixedGaussian",
    "FixedVonMises",
    "Gamma",
    "Gaussian",
    "Heads",
    "Linear",
    "LogNormal",
    "MCMCFit",
    "MDNRegressor",
    "Prior",
    "Problem",
    "Real",
    "StudentT",
    "VonMises",
    "calibrate",
    "check_prior",
    "classical",
    "compare",
    "datasets",
    "diagnose",
    "fit_evidence",
    "fit_mcmc",
    "fit_ml",
    "from_draws",
    "load",
    "marginal_likelihood",
    "save",
    "score",
    "select",
    "to_pymc",
    "validate",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """These load on first use, since Matplotlib and scikit-learn are slow to import."""
    if name == "plots":
        return import_module("bayesmdn.plots")
    if name == "MDNRegressor":
        return import_module("bayesmdn.estimator").MDNRegressor
    raise AttributeError(f"module 'bayesmdn' has no attribute {name!r}")
