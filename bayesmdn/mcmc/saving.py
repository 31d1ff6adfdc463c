"""An MCMC fit as plain values and arrays."""

from bayesmdn._core.stored import Stored, shaped
from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.mcmc.state import Sampling, Tuning
from bayesmdn.model import Problem
from bayesmdn.posterior.draws import Draws

SAMPLER_OPTIONS = ("chains", "tune", "target_accept", "max_depth", "precondition", "seed")
TUNING = (
    *("information", "information_vector", "step", "duration", "widths"),
    *("single", "centre", "variances", "iterations", "progress"),
)


def pack(fit: MCMCFit) -> Stored:
    return {
        "weights": fit.draws.weights,
        "log_alpha": fit.draws.log_alpha,
        "statistics": fit.draws.statistics,
        "probes": fit.probes,
        "seconds": fit.draws.seconds,
        "options": fit.sampling and {name: getattr(fit.sampling, name) for name in SAMPLER_OPTIONS},
        "stop_reason": fit.stop_reason,
        "tunings": [
            each and {name: getattr(each, name) for name in TUNING} for each in fit.tunings
        ],
    }


def _unpack_tuning(stored: Stored, problem: Problem) -> Tuning:
    count = problem.n_weights
    shaped(stored, "information", count, 1 if stored["information"].size == count else count)
    shaped(stored, "widths", 2, stored["widths"].shape[-1])
    for name in "information_vector", "centre", "variances":
        shaped(stored, name, count)
    return Tuning(**{name: stored[name] for name in TUNING})


def unpack(stored: Stored, problem: Problem) -> MCMCFit:
    weights, options = shaped(stored, "weights", None, None, problem.n_weights), stored["options"]
    chains, length = weights.shape[:2]
    if len(stored["tunings"]) not in (0, chains) or (options and options["chains"] != chains):
        raise ValueError("its chains, their tunings and its options differ in number")
    draws = Draws(
        weights=weights,
        log_alpha=shaped(stored, "log_alpha", chains, length, len(problem.prior.free_names)),
        statistics={
            k: values.reshape(chains, length) for k, values in stored["statistics"].items()
        },
        seconds=float(stored["seconds"]),
    )
    return MCMCFit(
        problem=problem,
        draws=draws,
        probes=shaped(stored, "probes", chains, length, None),
        sampling=options and Sampling(**{name: options[name] for name in SAMPLER_OPTIONS}),
        stop_reason=stored["stop_reason"],
        tunings=tuple(each and _unpack_tuning(each, problem) for each in stored["tunings"]),
    )
