"""An evidence fit as plain values and arrays."""

from bayesmdn._core.limits import MAX_MEMBERS
from bayesmdn._core.stored import Stored, shaped
from bayesmdn.evidence.fit import EvidenceFit
from bayesmdn.evidence.member import Member
from bayesmdn.evidence.settings import Settings, check_option
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.model import Problem
from bayesmdn.networks.propagation import LowRankCovariance
from bayesmdn.posterior.gaussian import GaussianPosterior

EVIDENCE_OPTIONS = (
    *("update", "curvature", "point", "schedule", "update_every"),
    *("max_rounds", "tolerance", "start_alpha", "refine"),
)


def _pack_gaussian(posterior: GaussianPosterior) -> Stored:
    covariance = posterior.covariance
    held = (
        {"deviations": covariance.draws}
        if isinstance(covariance, LowRankCovariance)
        else {"covariance": covariance}
    )
    return {"mean": posterior.mean, **held, "alpha": posterior.alpha}


def _unpack_gaussian(stored: Stored, problem: Problem) -> GaussianPosterior:
    count = problem.n_weights
    return GaussianPosterior(
        mean=shaped(stored, "mean", count),
        covariance=LowRankCovariance(shaped(stored, "deviations", None, count))
        if "deviations" in stored
        else shaped(stored, "covariance", count, count),
        alpha=shaped(stored, "alpha", len(problem.prior.names)),
    )


def _pack_member(member: Member) -> Stored:
    refined, gate = member.moderated is not member.laplace, member.gate_correction
    return {
        "laplace": _pack_gaussian(member.laplace),
        "moderated": _pack_gaussian(member.moderated) if refined else None,
        "history": member.history,
        "eigenvalues": member.eigenvalues,
        "stop_reason": member.stop_reason,
        "seconds": member.seconds,
        "gate": gate and {"threshold": gate.threshold, "shifts": gate.shifts},
    }


def _unpack_gate(stored: Stored, problem: Problem) -> GateCorrection:
    return GateCorrection(stored["threshold"], shaped(stored, "shifts", problem.kernels.n_kernels))


def _unpack_member(stored: Stored, problem: Problem) -> Member:
    laplace, moderated = _unpack_gaussian(stored["laplace"], problem), stored["moderated"]
    return Member(
        laplace=laplace,
        moderated=laplace if moderated is None else _unpack_gaussian(moderated, problem),
        history=stored["history"],
        eigenvalues=stored["eigenvalues"],
        stop_reason=stored["stop_reason"],
        seconds=stored["seconds"],
        gate_correction=_unpack_gate(stored["gate"], problem) if problem.kernels.fades else None,
    )


def pack(fit: EvidenceFit) -> Stored:
    return {
        "members": [_pack_member(member) for member in fit.committee],
        "sound": fit.sound,
        "regime": fit.settings.regime,
        "options": {name: getattr(fit.settings, name) for name in EVIDENCE_OPTIONS},
        "points": fit.points,
        "seed": fit.seed,
    }


def unpack(stored: Stored, problem: Problem) -> EvidenceFit:
    members, sound = stored["members"], tuple(map(bool, stored["sound"]))
    if not 1 <= len(members) <= MAX_MEMBERS or len(sound) != len(members) or not any(sound):
        raise ValueError(f"it needs 1 to {MAX_MEMBERS} members, of which one or more predict")
    options = {name: check_option(name, stored["options"][name]) for name in EVIDENCE_OPTIONS}
    fit = EvidenceFit(
        sound=sound,
        problem=problem,
        committee=tuple(_unpack_member(member, problem) for member in members),
        settings=Settings(regime=stored["regime"], **options),
        points=shaped(stored, "points", problem.kernels.n_outputs, None),
        seed=stored["seed"],
    )
    for member in fit.members:
        member.summary()  # which fails on a history that was edited
    return fit
