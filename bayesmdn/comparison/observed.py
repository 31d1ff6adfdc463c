"""The observed targets that a density is set against."""

from typing import Any

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.distributions.impossible import find_impossible
from bayesmdn.targets import Censored, Transform

Observed = Array | Censored


def read_observed(density: Density, y: Any) -> Observed:
    """One target for each row, (n[, D]), and `Censored` only if some row is.

    A value that the user's own model rules out is refused. One beyond a guessed bound is the
    fit's failure, and is scored as such.
    """
    low, high = density.chunks.observed(y)
    stated = [Transform() if each.guessed else each for each in density.transforms]
    if reasons := find_impossible(low, high, stated, density.target_names)[1]:
        raise ValueError(f"{reasons} Correct those rows, or the model's target.")
    return low if np.array_equal(low, high) else Censored(low, high)


def log_likelihoods(density: Density, y: Any) -> Array:
    """`density.logpdf(y)`, without naming the impossible rows again."""
    return density.chunks.log_likelihoods(*density.chunks.observed(y))
