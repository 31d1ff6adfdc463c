"""Where the chains begin."""

import numpy as np

from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.start import starting_weights
from bayesmdn.mcmc.state import Sampling, State
from bayesmdn.model import Problem

SCATTER = 1.5  # the most that a log alpha is moved, either way


def starts(problem: Problem, sampling: Sampling, guide: EvidenceFit | None) -> list[State]:
    """Every other chain begins at a member of the guide, for as long as there are members.

    The rest begin at random weights, so that a bias of the evidence fit shows as a disagreement.
    """
    found, prior = [], problem.prior
    for index in range(sampling.chains):
        rng = np.random.default_rng([sampling.seed, index])
        if guide is not None and index % 2 == 0 and index // 2 < len(guide.runs):
            belief = guide.runs[index // 2].laplace
            w, alpha = belief.mean, belief.alpha
        else:
            w, alpha = starting_weights(problem, rng), prior.start(1.0)
        log_alpha = np.log(alpha[prior.free])
        found.append(State(w, log_alpha + rng.uniform(-SCATTER, SCATTER, len(log_alpha))))
    return found
