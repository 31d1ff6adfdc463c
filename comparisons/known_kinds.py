"""`MDN()` on simulated targets that are not free real numbers, against their true distributions.

The tests run some of the cases once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

import bayesmdn as bm
from comparisons.tools import cached, markdown, parser, write_section

ROWS, TEST_ROWS, CHECKED_ROWS = 600, 4000, 300
FOLLOW_UP = 25.0  # a censored row's observation ends at a time that is uniform up to this


@dataclass(frozen=True)
class WithZeros:
    """Zero with probability `chance`, and otherwise from `rest`."""

    chance: np.ndarray
    rest: Any

    def rvs(self, random_state: np.random.Generator) -> np.ndarray:
        is_zero = random_state.random(len(self.chance)) < self.chance
        return np.where(is_zero, 0, self.rest.rvs(random_state=random_state))

    def logpdf(self, y: np.ndarray) -> np.ndarray:
        return np.where(y == 0, np.log(self.chance), np.log1p(-self.chance) + self.rest.logpdf(y))

    def ppf(self, q: float) -> np.ndarray:
        return self.rest.ppf(np.maximum(q - self.chance, 0) / (1 - self.chance))

    def cdf(self, y: float) -> np.ndarray:
        return self.chance + (1 - self.chance) * self.rest.cdf(y)

    def support(self) -> tuple[Any, Any]:
        return self.rest.support()


class Case(NamedTuple):
    """`truth` takes two inputs that are uniform on (−1, 1)."""

    truth: Callable[[np.ndarray, np.ndarray], Any]
    is_count: bool = False
    is_censored: bool = False


def _beta(a: np.ndarray, b: np.ndarray) -> Any:
    mean = special.expit(2 * a + b)
    return stats.beta(5 * mean, 5 * (1 - mean))


CASES = {
    "log-normal": Case(lambda a, b: stats.lognorm(0.8, scale=np.exp(12 + 1.5 * a + 0.5 * b))),
    "beta": Case(_beta),
    "Poisson": Case(lambda a, b: stats.poisson(np.exp(0.5 + 1.5 * a + 0.5 * b)), is_count=True),
    "zero or log-normal": Case(
        lambda a, b: WithZeros(special.expit(1 - a), stats.lognorm(1, scale=np.exp(7 + 0.5 * b)))
    ),
    "Cauchy noise": Case(lambda a, b: stats.cauchy(2 * a + b, 0.3)),
    "censored Weibull": Case(
        lambda a, b: stats.weibull_min(1.5, scale=10 * np.exp(a + 0.3 * b)), is_censored=True
    ),
}


def simulate(case: Case, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    X = rng.uniform(-1, 1, (rows, 2))
    return X, case.truth(*X.T).rvs(random_state=rng).astype(float)


def censor(y: np.ndarray, rng: np.random.Generator) -> bm.Censored:
    ends = rng.uniform(0, FOLLOW_UP, len(y))
    return bm.Censored(np.minimum(y, ends), np.where(y <= ends, y, np.inf))


def impossible_share(case: Case, density: bm.Density, X: np.ndarray) -> float:
    """Of the draws, extreme quantiles and modes."""
    modes = density.modes(3)
    values = np.r_[density.sample(20).ravel(), *density.interval(0.9998), modes[~np.isnan(modes)]]
    low, high = case.truth(*X[0]).support()
    return float(np.mean((values < low) | (values > high) | (case.is_count & (values % 1 != 0))))


def judge(case: Case, density: bm.Density, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """How a density of new rows, which are never censored, stands to the truth."""
    truth = case.truth(*X.T)
    gaps = (truth.logpmf if case.is_count else truth.logpdf)(y) - density.logpdf(y)
    found = {"gap": gaps.mean(), "its error": stats.sem(gaps), "worst row": gaps.max()}
    density, X = density[:CHECKED_ROWS], X[:CHECKED_ROWS]
    truth = case.truth(*X.T)
    found["impossible"] = impossible_share(case, density, X)
    if truth.support()[0].min() == 0 and truth.cdf(0).any():
        found["P(0) error"] = np.abs(density.cdf(np.zeros(len(X))) - truth.cdf(0)).mean()
    if case.is_censored:
        errors = density.ppf(0.5) / truth.ppf(0.5) - 1
        found |= {"median bias": errors.mean(), "median error": np.abs(errors).mean()}
    return found


def measure(name: str, seed: int, target: Any = None) -> dict[str, Any]:
    """With `target=Real()`, censored rows count as ending where they were last seen."""
    case, rng = CASES[name], np.random.default_rng([seed, *name.encode()])
    (X, y), test = simulate(case, ROWS, rng), simulate(case, TEST_ROWS, rng)
    observed = censor(y, rng) if case.is_censored else y
    if case.is_censored and target == bm.Real():
        observed = observed.low
    fit = bm.fit_evidence(bm.MDN(target=target), X, observed)
    return {"kind": fit.problem.model.target} | judge(case, fit.predict(test[0]), *test)


def summarise(name: str, found: pd.DataFrame) -> dict[str, Any]:
    def mean(column: str, form: str) -> str:
        return format(found[column].mean(), form).replace("-", "−") if column in found else ""

    kinds = dict.fromkeys(f"{type(kind).__name__}, {kind.map}" for kind in found["kind"])
    return {
        "target": name,
        "read as": "; ".join(kinds),
        "gap": f"{found['gap'].mean():.3f} ± {found['gap'].sem():.3f}",
        "impossible values": f"{found['impossible'].mean():.0%}",
        "error of P(0)": mean("P(0) error", ".3f"),
        "bias of medians": mean("median bias", "+.1%"),
        "their mean absolute error": mean("median error", ".1%"),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=range(6, 11))
    options = arguments.parse_args()
    rows = []
    for name in CASES:
        found = pd.DataFrame(
            cached(options.cache, f"{name}-{seed}", partial(measure, name, seed))
            for seed in options.seeds
        )
        print(found.round(3).to_string(), flush=True)
        rows.append(summarise(name, found))
    write_section("accuracy.md", "kinds", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
