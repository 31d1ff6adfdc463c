"""An MCMC fit as plain values and arrays."""

from bayesmdn.mcmc import MCMCFit
from bayesmdn.mcmc.chains import Sampling
from bayesmdn.mcmc.draws import Draws
from bayesmdn.model import Problem
from bayesmdn.storage.stored import Stored, shaped

SAMPLER_OPTIONS = ("chains", "tune", "target_accept", "max_depth", "precondition", "seed")


def pack(fit: MCMCFit) -> Stored:
    return {
        "weights": fit.draws.weights,
        "log_alpha": fit.draws.log_alpha,
        "statistics": fit.draws.statistics,
        "probes": fit.probes,
        "seconds": fit.draws.seconds,
        "options": fit.sampling and {name: getattr(fit.sampling, name) for name in SAMPLER_OPTIONS},
    }


def unpack(stored: Stored, problem: Problem) -> MCMCFit:
    weights, options = shaped(stored, "weights", None, None, problem.n_weights), stored["options"]
    chains, length = weights.shape[:2]
    draws = Draws(
        weights=weights,
        log_alpha=shaped(stored, "log_alpha", chains, length, len(problem.prior.free_names)),
        statistics=stored["statistics"],
        seconds=stored["seconds"],
    )
    return MCMCFit(
        problem=problem,
        draws=draws,
        probes=shaped(stored, "probes", chains, length, None),
        sampling=options and Sampling(**{name: options[name] for name in SAMPLER_OPTIONS}),
    )
