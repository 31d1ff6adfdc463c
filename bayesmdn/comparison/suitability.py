"""Whether a model suits the data: its calibration, and what it learns from the inputs."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import ConvergenceWarning, DataWarning
from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.comparison.scores import COVERAGE_LEVELS
from bayesmdn.distributions import Density
from bayesmdn.evidence import fit_evidence
from bayesmdn.kernels import Categorical, Gaussian, KernelFamily, VonMises
from bayesmdn.model import MDN, Problem
from bayesmdn.networks import Linear

BASELINE_ROWS, BASELINE_KERNELS = 2000, 3
FEWEST_ROWS = 10

# Each of three tests wrongly fails a calibrated model this often. With many rows they would find
# any fault, so one must also be larger than the tolerance, in probability. So must a gain, in nats.
RISK, TOLERANCE = 0.01, 0.03


@dataclass(frozen=True)
class Suitability:
    """Of one prediction, on the test rows.

    Attributes:
        answer: "yes", "no" if it is miscalibrated or worse than ignoring the inputs, "no gain" if
            it is calibrated but no clearly better than that, or "unknown" with too few rows.
        rows: How many the calibration rests on.
        coverage_90: The share of targets inside their 90% intervals.
        faults: Each test of calibration that failed, as a clause.
        gain: In nats a row, over a density that ignores the inputs; None without training rows.
        gain_se: Its paired standard error.
    """

    answer: str
    rows: int
    coverage_90: float
    faults: tuple[str, ...]
    gain: float | None
    gain_se: float | None


def sampling_band(n_rows: int, probability: Any, level: float) -> Array:
    """Low and high: where the share of independent rows with that probability falls by chance."""
    from scipy.stats import binom

    return np.array(binom.interval(level, n_rows, probability)) / n_rows


def assess(
    problem: Problem, density: Density, y: Any, scores: pd.Series, n_scored: int, seed: int
) -> Suitability:
    """`scores` are those of `n_scored` of the density's rows."""
    faults, gain, se = _faults(scores, n_scored, density.classes is not None), None, None
    if problem.has_rows and len(density) > 1:
        gains = density.logpdf(y) - _baseline(problem, density, seed).logpdf(y)
        gain, se = float(gains.mean()), float(pd.Series(gains).sem())
    learnt = gain is None or se is None or gain > max(2 * se, TOLERANCE)
    worse = gain is not None and se is not None and gain < -max(2 * se, TOLERANCE)
    answer = "no" if faults or worse else "yes" if learnt else "no gain"
    if n_scored < FEWEST_ROWS:
        answer = "unknown"
    return Suitability(answer, n_scored, float(scores["coverage_90"]), faults, gain, se)


def _faults(scores: pd.Series, n_rows: int, classes: bool) -> tuple[str, ...]:
    faults = []
    for level in COVERAGE_LEVELS[::-1]:
        share = scores[f"coverage_{100 * level:.0f}"]
        low, high = sampling_band(n_rows, level, 1 - RISK)
        # A set of whole classes holds more than its level by design.
        wide = share > max(high, level + TOLERANCE) and not classes
        if wide or share < min(low, level - TOLERANCE):
            faults.append(
                f"its {level:.0%} intervals are too {'wide' if wide else 'narrow'}, holding "
                f"{share:.0%} of the targets where chance allows {low:.0%} to {high:.0%}"
            )
    if scores["pit_p"] < RISK and scores["pit_ks"] > TOLERANCE:
        faults.append(
            f"its probabilities are off by up to {scores['pit_ks']:.2f} "
            f"(the PIT is not uniform, p = {scores['pit_p']:.1g})"
        )
    return tuple(faults)


def _baseline(problem: Problem, like: Density, seed: int) -> Density:
    """A small mixture fitted to the training targets alone, for each row of `like`."""
    rows, family = problem.rows, _family(like)
    kept = spaced(len(rows.y), BASELINE_ROWS if family.numeric else len(rows.y))
    y = pd.DataFrame(rows.y[kept], columns=rows.target_names).squeeze(axis=1)
    model = MDN(Linear(), family, resolution=tuple(problem.settled.resolution.tolist()))
    with warnings.catch_warnings():
        for category in DataWarning, ConvergenceWarning:  # of a model that the user never sees
            warnings.simplefilter("ignore", category)
        fit = fit_evidence(
            model,
            np.zeros(len(kept)),
            y,
            sample_weight=None if rows.weights is None else rows.weights[kept],
            n_members=2 if family.numeric else 1,
            refine=0,
            n_jobs=1,
            seed=seed,
        )
    return fit.predict(np.zeros(len(like)))


def _family(like: Density) -> KernelFamily:
    if like.classes is not None:
        return Categorical()
    if like.period is not None:
        return VonMises(BASELINE_KERNELS, period=like.period)
    return Gaussian(BASELINE_KERNELS, covariance="full" if like.n_targets > 1 else "spherical")
