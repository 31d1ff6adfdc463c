"""Each kind of fit as plain values and arrays.

The keys are the file format. They are spelled out so that renaming a field changes no file.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from bayesmdn.classical import MLFit
from bayesmdn.data.arguments import Array
from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.belief import Belief
from bayesmdn.evidence.member import Member
from bayesmdn.evidence.settings import resolve
from bayesmdn.mcmc import MCMCFit
from bayesmdn.mcmc.chains import Sampling
from bayesmdn.mcmc.draws import Draws
from bayesmdn.model import Problem
from bayesmdn.networks.spread import Deviations

Stored = dict[str, Any]

EVIDENCE_OPTIONS = (
    *("update", "curvature", "point", "schedule", "update_every"),
    *("max_rounds", "tolerance", "start_alpha", "refine"),
)
SAMPLER_OPTIONS = ("chains", "tune", "target_accept", "max_depth", "precondition", "seed")


def _shaped(stored: Stored, key: str, *shape: int | None) -> Array:
    """An array that must suit the model. None stands for any length."""
    array = stored[key]
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):
        raise ValueError(f"{key} has the shape {array.shape}, which does not suit the model")
    return array


def _pack_belief(belief: Belief) -> Stored:
    spread = belief.covariance
    held = (
        {"deviations": spread.draws} if isinstance(spread, Deviations) else {"covariance": spread}
    )
    return {"mean": belief.mean, **held, "alpha": belief.alpha}


def _unpack_belief(stored: Stored, problem: Problem) -> Belief:
    count = problem.n_weights
    return Belief(
        mean=_shaped(stored, "mean", count),
        covariance=Deviations(_shaped(stored, "deviations", None, count))
        if "deviations" in stored
        else _shaped(stored, "covariance", count, count),
        alpha=_shaped(stored, "alpha", len(problem.prior.names)),
    )


def _pack_member(member: Member) -> Stored:
    refined = member.moderated is not member.laplace
    return {
        "laplace": _pack_belief(member.laplace),
        "moderated": _pack_belief(member.moderated) if refined else None,
        "history": member.history,
        "eigenvalues": member.eigenvalues,
        "converged": member.converged,
        "seconds": member.seconds,
    }


def _unpack_member(stored: Stored, problem: Problem) -> Member:
    laplace, moderated = _unpack_belief(stored["laplace"], problem), stored["moderated"]
    return Member(
        laplace=laplace,
        moderated=laplace if moderated is None else _unpack_belief(moderated, problem),
        history=stored["history"],
        eigenvalues=stored["eigenvalues"],
        converged=stored["converged"],
        seconds=stored["seconds"],
    )


def _pack_evidence(fit: EvidenceFit) -> Stored:
    return {
        "members": [_pack_member(member) for member in fit.runs],
        "options": {name: getattr(fit.settings, name) for name in EVIDENCE_OPTIONS},
        "points": fit.points,
        "seed": fit.seed,
    }


def _unpack_evidence(stored: Stored, problem: Problem) -> EvidenceFit:
    return EvidenceFit(
        problem=problem,
        runs=tuple(_unpack_member(member, problem) for member in stored["members"]),
        settings=resolve(problem, **{name: stored["options"][name] for name in EVIDENCE_OPTIONS}),
        points=_shaped(stored, "points", problem.kernels.n_outputs, None),
        seed=stored["seed"],
    )


def _pack_mcmc(fit: MCMCFit) -> Stored:
    return {
        "weights": fit.draws.weights,
        "log_alpha": fit.draws.log_alpha,
        "statistics": fit.draws.statistics,
        "probes": fit.probes,
        "seconds": fit.draws.seconds,
        "options": fit.sampling and {name: getattr(fit.sampling, name) for name in SAMPLER_OPTIONS},
    }


def _unpack_mcmc(stored: Stored, problem: Problem) -> MCMCFit:
    weights, options = _shaped(stored, "weights", None, None, problem.n_weights), stored["options"]
    chains, length = weights.shape[:2]
    draws = Draws(
        weights=weights,
        log_alpha=_shaped(stored, "log_alpha", chains, length, len(problem.prior.free_names)),
        statistics=stored["statistics"],
        seconds=stored["seconds"],
    )
    return MCMCFit(
        problem=problem,
        draws=draws,
        probes=_shaped(stored, "probes", chains, length, None),
        sampling=options and Sampling(**{name: options[name] for name in SAMPLER_OPTIONS}),
    )


def _pack_ml(fit: MLFit) -> Stored:
    return {
        "weights": fit.weights,
        "method": fit.method,
        "history": {name: column.to_numpy() for name, column in fit.history.items()},
        "converged": fit.converged,
        "seconds": fit.seconds,
        "decay": fit.decay,
    }


def _unpack_ml(stored: Stored, problem: Problem) -> MLFit:
    return MLFit(
        problem=problem,
        weights=_shaped(stored, "weights", problem.n_weights),
        method=stored["method"],
        history=pd.DataFrame(stored["history"]).rename_axis("step"),
        converged=stored["converged"],
        seconds=stored["seconds"],
        decay=stored["decay"],
    )


class Kind(NamedTuple):
    type: Any
    pack: Callable[[Any], Stored]
    unpack: Callable[[Stored, Problem], Any]


KINDS = {
    "evidence": Kind(EvidenceFit, _pack_evidence, _unpack_evidence),
    "mcmc": Kind(MCMCFit, _pack_mcmc, _unpack_mcmc),
    "ml": Kind(MLFit, _pack_ml, _unpack_ml),
}
