"""What every engine returns: a `Fit`, whose posterior is Gaussians or draws."""

from bayesmdn.posterior.base import Fit, Posterior, check_fit
from bayesmdn.posterior.draws import Draws
from bayesmdn.posterior.gaussian import GaussianPosterior

__all__ = ["Draws", "Fit", "GaussianPosterior", "Posterior", "check_fit"]
