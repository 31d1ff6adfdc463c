"""Whether a model suits the data: its calibration, and what it learns from the inputs."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import ConvergenceWarning, DataWarning
from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.comparison.observed import Observed, log_likelihoods, read_observed
from bayesmdn.comparison.scores import COVERAGES, JOINT_COVERAGES, standard_error
from bayesmdn.distributions import Density
from bayesmdn.evidence import fit_evidence
from bayesmdn.kernels import Categorical, Gaussian, KernelFamily, VonMises
from bayesmdn.model import MDN, Problem
from bayesmdn.networks import Linear
from bayesmdn.targets import Censored

BASELINE_ROWS, BASELINE_KERNELS = 2000, 3
FEWEST_ROWS = 10

# Each test wrongly fails a calibrated model this often. With many rows they would find
# any fault, so one must also be larger than the tolerance, in probability. So must a gain, in nats.
RISK, TOLERANCE = 0.01, 0.03


@dataclass(frozen=True)
class Suitability:
    """Of one prediction, on the test rows.

    Attributes:
        answer: "yes", "no" if it is miscalibrated or worse than ignoring the inputs, "no gain" if
            it is calibrated but no clearly better than that, or "unknown" with too few rows.
        rows: How many the calibration rests on.
        coverage_90: The share of targets inside their 90% intervals; None if censoring hides it.
        faults: Each test of calibration that failed, as a clause.
        gain: In nats a row, over a density of the same kind of target that ignores the inputs;
            None without training rows.
        gain_se: Its paired standard error.
    """

    answer: str
    rows: int
    coverage_90: float | None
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
    y = read_observed(density, y)
    own, gain, se = log_likelihoods(density, y), None, None
    faults, possible = _faults(scores, n_scored, density, y), np.isfinite(own)
    if not possible.all():
        faults += (f"it gives no probability to {(~possible).sum():,} of the targets",)
    if problem.has_rows and possible.sum() > 1:
        plain = log_likelihoods(_baseline(problem, density, seed), y)
        gains = own[possible] - plain[possible]
        gain, se = float(gains.mean()), standard_error(gains)
    learnt = gain is None or se is None or gain > max(2 * se, TOLERANCE)
    worse = gain is not None and se is not None and gain < -max(2 * se, TOLERANCE)
    answer = "no" if faults or worse else "yes" if learnt else "no gain"
    if n_scored < FEWEST_ROWS:
        answer = "unknown"
    coverage = None if np.isnan(scores["coverage_90"]) else float(scores["coverage_90"])
    return Suitability(answer, n_scored, coverage, faults, gain, se)


def _faults(scores: pd.Series, n_rows: int, density: Density, y: Observed) -> tuple[str, ...]:
    faults, tested = [], COVERAGES | (JOINT_COVERAGES if density.n_targets > 1 else {})
    # Under censoring a coverage is no binomial share, and the test of the PIT stands for it.
    for name, level in [] if isinstance(y, Censored) else reversed(tested.items()):
        share, (low, high) = scores[name], sampling_band(n_rows, level, 1 - RISK)
        # A set of whole classes holds more than its level by design.
        wide = share > max(high, level + TOLERANCE) and density.classes is None
        if wide or share < min(low, level - TOLERANCE):
            sets = f"{level:.0%} intervals" if name in COVERAGES else f"joint {level:.0%} regions"
            faults.append(
                f"its {sets} are too {'wide' if wide else 'narrow'}, holding "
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
    if rows.ends is not None:
        y = Censored(*rows.ends[kept].T)
    resolution = tuple(problem.settled.resolution.tolist())
    model = MDN(Linear(), family, target=problem.model.target, resolution=resolution)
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
