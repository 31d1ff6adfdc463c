"""An evidence fit in words."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayesmdn.evidence import updates
from bayesmdn.model.summary import Summary, describe_problem, table_text

if TYPE_CHECKING:
    from bayesmdn.evidence.fit import EvidenceFit


STOPS = {
    "tolerance": "the alphas and weights are at their fixed point",
    "plateau": "the evidence has stopped rising",
    "max_rounds": "it was still changing at the limit, so raise max_rounds",
    "sketch_size": "its sketch has TOO FEW rows for what the data determine, so the densities may "
    "be too wide; use a smaller network, or curvature='fisher'",
}


def describe_stop(fit: "EvidenceFit") -> str:
    state = "converged" if fit.converged else "NOT converged"
    return f"{state} after {len(fit.history)} rounds ({fit.stop_reason}): {STOPS[fit.stop_reason]}"


def describe(fit: "EvidenceFit") -> Summary:
    settings, prior, history = fit.settings, fit.problem.prior, fit.history
    lines = [
        *describe_problem("Evidence fit", fit.problem),
        f"regime {settings.regime}: schedule {settings.schedule}, update {settings.update}, "
        f"curvature {settings.curvature}, point {settings.point}",
        describe_stop(fit),
        f"log evidence {fit.log_evidence:.2f}; {fit.seconds:.1f} s of CPU time",
    ]
    if len(fit.committee) > 1:
        each = ", ".join(f"{member.log_evidence:.1f}" for member in fit.committee)
        lines.append(f"committee of {len(fit.committee)}, with log evidences {each}")
    if stuck := len(fit.committee) - len(fit.active_members):
        lines.append(f"left out of predictions as stuck far behind: {stuck} member(s)")
    if settings.sketched:
        lines.append(
            "the curvature is a random sketch of the Fisher form, and the covariance draws"
        )
    else:
        lines.append(f"negative eigenvalues set to zero: {history['clipped'].iloc[-1]}")
    unrefined = sum(np.array_equal(m.moderated.mean, m.laplace.mean) for m in fit.committee)
    if settings.refine and unrefined:
        lines.append(f"refinement failed for {unrefined} member(s): Laplace's is kept, or narrowed")
    limits = updates.LOWEST, updates.HIGHEST
    if capped := [name for name in prior.free_names if fit.alpha[name] in limits]:
        lines.append(f"alphas held at their limit: {', '.join(capped)}")
    classes = pd.DataFrame({"alpha": fit.alpha, "gamma": fit.gamma})
    classes["weights"] = (prior.spectra > 0).sum(axis=1)
    if not prior.free.all():
        classes["fixed"] = ~prior.free
    lines += ["", table_text(classes)]
    if len(fit.relevance):
        lines += ["", table_text(fit.relevance.to_frame())]
    return Summary("\n".join(lines))
