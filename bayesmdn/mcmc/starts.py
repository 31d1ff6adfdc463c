"""Where the chains begin."""

from collections.abc import Sequence

import numpy as np

from bayesmdn.mcmc.state import ChainState, Sampling
from bayesmdn.model import Problem
from bayesmdn.model.start import starting_weights
from bayesmdn.posterior import GaussianPosterior

SCATTER = 1.5  # the most that a log alpha is moved, either way


def starts(
    problem: Problem, sampling: Sampling, initial: Sequence[GaussianPosterior]
) -> list[ChainState]:
    """Every other chain begins at one of the `initial` Gaussians, for as long as they last.

    The rest begin at random weights, so that a bias of the evidence fit shows as a disagreement.
    """
    found, prior = [], problem.prior
    for index in range(sampling.chains):
        rng = np.random.default_rng([sampling.seed, index])
        if index % 2 == 0 and index // 2 < len(initial):
            posterior = initial[index // 2]
            w, alpha = posterior.mean, posterior.alpha
        else:
            w, alpha = starting_weights(problem, rng), prior.start(1.0)
        log_alpha = np.log(alpha[prior.free])
        found.append(ChainState(w, log_alpha + rng.uniform(-SCATTER, SCATTER, len(log_alpha))))
    return found
