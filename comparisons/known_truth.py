"""`MDN()` on simulated problems whose true mean, spread and tails are known.

A log likelihood can look good while a hundredth of the mass lies far from any data, so this checks
what users read. The tests run a few of the cases.
"""

import itertools
import time
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import bayesmdn as bm
from bayesmdn.parallel import run_each, use_workers
from comparisons.tools import cached, markdown, parser, with_workers, write_section

TEST_ROWS, TAIL = 500, 0.001
SHAPES = ("line", "curve", "two", "partial", "three")
PERIOD = 12.0  # so that the branches, about 3 apart, are distinct on the circle


@dataclass(frozen=True)
class Case:
    """In "partial", a second branch exists only where the first input is above 0.5."""

    shape: str
    noise: float
    rows: int
    inputs: int = 1
    target: str = "real"  # or "circular", or "vector"

    @property
    def model(self) -> bm.MDN:
        return bm.MDN(kernels=bm.VonMises(period=PERIOD) if self.target == "circular" else None)

    def truth(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The branches' probabilities and centres, each (branches, rows)."""
        x, drift = X[:, 0], 0.3 * X[:, 1:3].sum(axis=1)  # any further inputs are irrelevant
        first = {"line": 2 * x, "curve": np.sin(2 * x)}.get(self.shape, np.sin(x))
        count = {"two": 2, "partial": 2, "three": 3}.get(self.shape, 1)
        centres = np.array([first, 3 + 0.5 * x, -3 + 0.2 * x**2])[:count] + drift
        shares = np.ones_like(centres)
        if self.shape == "partial":
            shares[1] = x > 0.5
        return shares / shares.sum(axis=0), centres

    def simulate(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A vector's second target is another curve, with noise correlated with the first's."""
        X, errors = rng.uniform(-2, 2, (rows, self.inputs)), rng.normal(size=(2, rows))
        shares, centres = self.truth(X)
        branch = (rng.random(rows) > shares.cumsum(axis=0)[:-1]).sum(axis=0)
        y = centres[branch, np.arange(rows)] + self.noise * errors[0]
        if self.target == "vector":
            other = np.cos(X[:, 0]) + branch + self.noise * (0.6 * errors[0] + 0.8 * errors[1])
            return X, np.column_stack([y, other])
        return X, y % PERIOD if self.target == "circular" else y

    def offset(self, values: np.ndarray, origin: np.ndarray) -> np.ndarray:
        difference = values - origin
        if self.target == "circular":
            return (difference + PERIOD / 2) % PERIOD - PERIOD / 2
        return difference

    def moments(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true mean and standard deviation, as `Density` defines them."""
        shares, centres = self.truth(X)
        if self.target == "circular":
            unit = PERIOD / (2 * np.pi)
            resultant = (shares * np.exp(1j * centres / unit)).sum(axis=0)
            variance = -2 * unit**2 * np.log(np.abs(resultant))
            return unit * np.angle(resultant), np.sqrt(variance + self.noise**2)
        mean = (shares * centres).sum(axis=0)
        return mean, np.sqrt((shares * (centres - mean) ** 2).sum(axis=0) + self.noise**2)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def judge(case: Case, density: bm.Density, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """How a density of new rows stands to the truth. A vector is judged by its first target."""
    density, y = density.marginal(0), y.reshape(len(y), -1)[:, 0]
    (shares, centres), (mean, sd) = case.truth(X), case.moments(X)
    fitted_mean, fitted_sd, single = density.mean(), density.std(), (shares > 0).sum(axis=0) == 1
    low, high = density.interval(1 - 2 * TAIL)
    inner_low, inner_high = density.interval(0.9)
    median = density.interval(1e-9)[0]
    # How far the extreme quantiles lie beyond the outer branches; the truth is 2.7 to 3.1.
    lowest = np.where(shares > 0, centres, np.inf).min(axis=0)
    highest = np.where(shares > 0, centres, -np.inf).max(axis=0)
    reach = np.array([case.offset(lowest, low), case.offset(high, highest)]) / case.noise
    true_reach = -special.ndtri(TAIL / shares.max(axis=0))
    past_low, width = y - inner_low, inner_high - inner_low
    if case.target == "circular":
        past_low, width = past_low % PERIOD, width % PERIOD
    has_one_branch = len(centres) == 1
    # With several branches the curve is the nearest mode.
    modes = density.modes(len(centres))
    misses = np.nanmin(np.abs(case.offset(modes.T[:, None], centres)), axis=0)
    return {
        "curve error": np.sqrt((shares * misses**2).sum(axis=0).mean()) / case.noise,
        "std": np.median(fitted_sd / sd),
        "std, one branch": np.median((fitted_sd / sd)[single]) if single.any() else np.nan,
        "RMS std / RMSE": _rms(fitted_sd) / _rms(case.offset(y, fitted_mean)),
        "mean / median": _rms(case.offset(fitted_mean, mean)) / _rms(case.offset(median, mean))
        if has_one_branch
        else np.nan,
        "lower tail": np.median(reach[0] / true_reach),
        "upper tail": np.median(reach[1] / true_reach),
        "coverage": np.mean((past_low >= 0) & (past_low <= width)),
    }


def measure(case: Case, seed: int = 0) -> dict[str, float]:
    rng = np.random.default_rng([seed, case.rows, case.inputs, round(1000 * case.noise)])
    (X, y), test = case.simulate(case.rows, rng), case.simulate(TEST_ROWS, rng)
    began = time.process_time()
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        fit = bm.fit_evidence(case.model, X, y)
    about = {"kernels": fit.problem.kernels.n_kernels, "converged": fit.converged}
    about["seconds"] = time.process_time() - began
    return about | judge(case, fit.predict(test[0]), *test)


def spread_is_right(found: dict[str, float]) -> bool:
    """Within 25% of the truth where the curve is well fitted, and else within 1.5 of the RMSE."""
    if found["curve error"] < 0.5:
        ratios = np.array([found["std"], found["std, one branch"]])
        return bool(np.nanmax(np.abs(ratios - 1)) <= 0.25)
    return 1 / 1.5 <= found["RMS std / RMSE"] <= 1.5


def cases() -> list[Case]:
    """Every shape, noise level and kind of target at 200 rows; then other sizes."""
    noises, targets = (1.0, 0.1, 0.01, 0.001), ("real", "circular", "vector")
    found = [Case(s, n, 200, 1, t) for t, s, n in itertools.product(targets, SHAPES, noises)]
    sizes = (30, 1), (60, 3), (300, 3), (300, 10), (1000, 1), (1000, 10), (5000, 2)
    for i, ((rows, inputs), shape) in enumerate(itertools.product(sizes, SHAPES)):
        found.append(Case(shape, noises[i % 4], rows, inputs, targets[i % 3]))
    return found


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    def span(column: pd.Series) -> str:
        return f"{column.median():.2f} ({column.min():.2f} to {column.max():.2f})"

    sizes = np.where(table["rows"] < 200, "30 to 60", "200 to 5000")
    rows = [
        {
            "rows": size,
            "target": target,
            "cases": len(group),
            "converged": group["converged"].sum(),
            "spread right": group["right"].sum(),
            "median `std()` / truth": span(group["std"]),
            "tails' reach / truth": span(group[["lower tail", "upper tail"]].stack()),
            "90% coverage": span(group["coverage"]),
            "error of mean / of median, most": group["mean / median"].max(),
        }
        for (size, target), group in table.groupby([sizes, "target"])
    ]
    return pd.DataFrame(rows)


def main() -> None:
    arguments = with_workers(parser(__doc__))
    arguments.add_argument("--seed", type=int, default=1, help="the defaults were chosen on 0")
    options = arguments.parse_args()
    tasks = [
        partial(
            cached, options.cache, f"{case}-{options.seed}", partial(measure, case, options.seed)
        )
        for case in cases()
    ]
    with use_workers(options.scheduler, options.jobs):
        found = run_each(tasks, None)
    table = pd.DataFrame(
        vars(case) | each | {"right": spread_is_right(each)} for case, each in zip(cases(), found)
    )
    print(table.round(3).to_string())
    write_section("accuracy.md", "truth", markdown(summarise(table), 2))


if __name__ == "__main__":
    main()
