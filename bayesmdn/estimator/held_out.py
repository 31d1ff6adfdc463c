"""Scoring a test fold under a kind of target that was guessed without it."""

from typing import Any

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density


def held_out_logpdf(density: Density, y: Any, n_training_rows: int) -> Array:
    """`density.logpdf(y)`, but finite where only a guess rules a value out: (rows,).

    One infinite score would void a search. A guess that n rows obeyed fails in the next with
    probability 1 / (n + 2), by the rule of succession. That is spread as a Cauchy distribution
    about each row's mean, with the predictions' typical spread.
    """
    values = density.logpdf(y)  # which names those rows in a warning
    if not np.isneginf(values).any():
        return values
    ends = density.chunks.observed(y)
    wrong, reasons = density.chunks.impossible(*ends)
    if not reasons:
        return values
    if not any(transform.guessed for transform in density.transforms):
        raise ValueError(f"{reasons} Correct those rows, or the estimator's target.")
    scale = np.sqrt(np.mean(density.std() ** 2, axis=0))
    low, high = ((end - density.mean()) / scale for end in ends)
    spread = np.where(low == high, 1 / (scale * (1 + low**2)), np.arctan(high) - np.arctan(low))
    log_cauchy = np.log(spread / np.pi).reshape(len(density), -1).sum(axis=1)
    return np.where(wrong, log_cauchy - np.log(n_training_rows + 2), values)
