"""Gaussian fits that start the chains and shape their coordinates, never the posterior."""

from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.evidence.belief import Belief
from bayesmdn.evidence.engine import committee_size
from bayesmdn.evidence.settings import SKETCHED_WEIGHTS
from bayesmdn.mcmc.chains import Sampling
from bayesmdn.model import Problem
from bayesmdn.progress import Report


def guides_for(
    problem: Problem, sampling: Sampling, report: Report, fit: EvidenceFit | None = None
) -> list[Belief]:
    """Where the start matters, each chain gets a fit from a random start of its own."""
    wanted = 1 if committee_size(problem) == 1 else sampling.chains
    if fit is None or len(fit.runs) < wanted or (sampling.precondition and fit.settings.sketched):
        whole = sampling.precondition and problem.n_weights > SKETCHED_WEIGHTS
        fit = fit_evidence(
            problem,
            n_members=wanted,
            curvature="fisher" if whole else "auto",
            seed=sampling.seed,
            progress=report,
        )
    return [run.moderated for run in fit.runs]
