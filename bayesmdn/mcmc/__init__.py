"""The sampling engine: it alone imports PyMC or PyTensor, and only when called."""

from bayesmdn.mcmc.engine import fit_mcmc
from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.mcmc.importing import from_draws
from bayesmdn.mcmc.pymc_model import pymc_data, to_pymc

__all__ = ["MCMCFit", "fit_mcmc", "from_draws", "pymc_data", "to_pymc"]
