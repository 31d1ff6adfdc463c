"""The MCMC engine: Hamiltonian Monte Carlo, and the PyMC model that defines its posterior."""

from bayesmdn.mcmc.engine import fit_mcmc
from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.mcmc.importing import from_draws
from bayesmdn.mcmc.pymc_model import pymc_data, to_pymc

__all__ = ["MCMCFit", "fit_mcmc", "from_draws", "pymc_data", "to_pymc"]
