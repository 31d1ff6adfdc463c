"""A start for few rows and many inputs, from each input's own dependence with the target.

From an even start, such a network explains the targets by noise, or by nothing, before the alphas
have told the inputs apart. Screening (Fan and Lv 2008) sets only the start: the alphas then move
freely, and other members start evenly, since inputs can also act only together.
"""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.model import Problem

ROWS_PER_INPUT, FEWEST_INPUTS = 50, 5  # with more rows or fewer inputs, an even start does well
FALSE_ALARMS = 0.2  # inputs expected to pass by chance
HELD_BACK = 10.0  # times the inputs squared: the factor on the first alpha of one that fails


def _bins(column: Array, count: int) -> Array:
    """Each value's quantile bin, as a one-hot (rows, bins); equal values share a bin."""
    _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
    middles = (counts.cumsum() - counts / 2) / len(column)
    _, bins = np.unique((count * middles).astype(int)[position], return_inverse=True)
    return np.eye(bins.max() + 1)[bins]


def screened_strengths(problem: Problem) -> Array | None:
    """A factor on each class's first alpha, (classes,); None where screening has no use."""
    rows, sources = problem.rows, np.array(problem.settled.encoder.sources)
    screened = [c.source for c in problem.prior.classes if c.source is not None]
    if len(screened) < FEWEST_INPUTS or len(rows.x) > ROWS_PER_INPUT * len(screened):
        return None
    from scipy.stats import chi2_contingency  # slow to import

    count = int(np.clip(np.sqrt(len(rows.x) / 6), 2, 6))
    targets = [_bins(column, min(count, 4)) for column in rows.y.T]
    level = FALSE_ALARMS / len(sources) / len(targets)
    passes = [
        min(chi2_contingency(bins.T @ own, correction=False).pvalue for own in targets) < level
        for bins in (_bins(column, count) for column in rows.x.T)
    ]
    failed = set(screened) - set(sources[passes])
    if len(failed) in (0, len(screened)):
        return None
    factor = HELD_BACK * len(screened) ** 2
    return np.array([factor if c.source in failed else 1.0 for c in problem.prior.classes])


def screened_weights(problem: Problem, w: Array, strengths: Array) -> Array:
    """Random weights, with their variance moved onto the inputs that passed."""
    of_inputs = np.array([c.source is not None for c in problem.prior.classes])
    spectra, held = problem.prior.spectra > 0, strengths > 1
    passed = spectra[of_inputs & ~held].any(axis=0)
    factors = np.where(passed, np.sqrt(spectra[of_inputs].sum() / passed.sum()), 1.0)
    return w * np.where(spectra[held].any(axis=0), strengths.max() ** -0.5, factors)
