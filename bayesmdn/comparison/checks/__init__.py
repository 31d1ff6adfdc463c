"""Checks of the approximation, of its log evidence, of the sampler and of the prior."""

from bayesmdn.comparison.checks.calibration import Calibration, calibrate
from bayesmdn.comparison.checks.diagnosis import Diagnosis, diagnose
from bayesmdn.comparison.checks.marginal import MarginalLikelihood, marginal_likelihood
from bayesmdn.comparison.checks.prior_predictive import PriorCheck, check_prior

__all__ = [
    "Calibration",
    "Diagnosis",
    "MarginalLikelihood",
    "PriorCheck",
    "calibrate",
    "check_prior",
    "diagnose",
    "marginal_likelihood",
]
