"""The cases of the atlas and of the study of verdicts, and one run of `validate` on each."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.datasets import crossing_lines, s_curve
from bayesmdn.model.training_rows import digest
from comparisons.data import load
from comparisons.tools import cached

# Under the default hyperprior, small data lets whole classes switch off, and chains mix slowly.
NARROWER = bm.LogNormal(-1, 2)
TEST_ROWS = 200
SIMULATED = {"S-curve": s_curve, "crossing lines": crossing_lines}


@dataclass(frozen=True)
class Case:
    data: str
    rows: int
    network: object = None  # all three are left out for `MDN()`
    kernels: object = None
    classes: object = None

    @property
    def key(self) -> str:
        return f"{self.data}-{digest(self)[:8]}"

    def load(self, folder: Path) -> tuple[np.ndarray, ...]:
        if self.data in SIMULATED:
            simulate = SIMULATED[self.data]
            return *simulate(self.rows, seed=self.rows), *simulate(TEST_ROWS, seed=1)
        X, y, X_test, y_test = load(folder, self.data, 0)
        kept = np.sort(np.random.default_rng(0).permutation(len(X))[: self.rows])
        tested = spaced(len(X_test), TEST_ROWS)
        return X[kept], y[kept], X_test[tested], y_test[tested]

    def model(self) -> bm.MDN:
        if self.kernels is None:
            return bm.MDN()
        if not self.kernels.adaptive:
            return bm.MDN(
                self.network,
                self.kernels,
                bm.Prior(self.classes, hyperprior=NARROWER),
                target=bm.Real(),
            )
        prior = bm.Prior(self.classes, hyperprior=bm.Gamma(0.25, 0.0005), bias_precision=0.2)
        return bm.MDN(self.network, self.kernels, prior, target=bm.Real())


def validated(
    case: Case, folder: Path, cache: Path | None, seed: int = 0
) -> tuple[bm.Comparison, float]:
    """With its CPU seconds. The seed is the chains'; the budget is lifted, as it is wall time."""
    X, y, X_test, y_test = case.load(folder)
    fit = cached(cache, f"fit-{case.key}", lambda: bm.fit_evidence(case.model(), X, y))

    def sample() -> tuple[bm.MCMCFit, float]:
        began = time.process_time()
        found = bm.validate(fit, X_test=X_test, y_test=y_test, seed=seed, cores=1, budget=3600)
        return found.reference, time.process_time() - began

    reference, seconds = cached(cache, f"chains-{case.key}-{seed}", sample)
    return bm.compare(fit, reference, X_test, y_test, seed=seed), seconds


def interval(row: pd.Series) -> str:
    return f"{row['tv']:.3f} ({row['tv_low']:.3f} to {row['tv_high']:.3f})"


SMALL = [
    Case("mcycle", 106),
    Case("geyser", 239),
    Case("lane2", 300),
    Case("lane3", 300),
    Case("maxtemp", 400),
]

RBF, GRID = bm.RBF(5), bm.FixedGaussian(14)

OTHERS = [
    Case("S-curve", 30, RBF, GRID, "smooth"),
    Case("crossing lines", 40, bm.Linear(), bm.Gaussian(2), "per-output"),
    Case("mcycle", 50, RBF, GRID, "single"),
    Case("mcycle", 106, bm.RBF(8), bm.Gaussian(1), "per-output"),
    Case("mcycle", 106, RBF, GRID, "smooth"),
]
