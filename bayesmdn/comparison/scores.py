"""How well a predictive density suits observed targets."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning, check_probability, check_seed
from bayesmdn._core.types import Array
from bayesmdn.comparison.censored_pit import CensoredPit, central_share
from bayesmdn.comparison.observed import Observed, log_likelihoods, read_observed
from bayesmdn.distributions import Density, Mixture
from bayesmdn.targets import Censored

COVERAGES = {"coverage_50": 0.5, "coverage_90": 0.9}
JOINT_COVERAGES = {f"joint_{name}": level for name, level in COVERAGES.items()}


def crps(density: Density, y: Any) -> Array:
    """The continuous ranked probability score of each row, (n,); lower is better.

    It uses arc length on a circle, and is the energy score for vectors and Brier's for classes.
    """
    return density.chunks.map(lambda mixture, y: mixture.crps(y), _exact(density, y, "The CRPS"))


def pit(density: Density, y: Any, seed: int = 0) -> Array:
    """The probability integral transform, (n[, D]): uniform if the density is calibrated.

    It is randomised over the probability of a class, a count, an atom or a rounding step.
    On a circle it counts from opposite the mean.
    """
    return density.chunks.map(
        lambda mixture, y, uniform: mixture.pit(y, density.resolution, uniform),
        _exact(density, y, "The PIT"),
        _uniforms(density, seed),
    )


def censored_pit(density: Density, y: Censored, seed: int = 0) -> CensoredPit:
    """`pit` for the exact rows, and its range for the others."""
    ranges = density.chunks.map(lambda m, *ends: m.pit_range(*ends), y.low, y.high)
    drawn = ranges[:, :1] + _uniforms(density, seed) * np.diff(ranges)
    return CensoredPit(*np.where(y.exact[:, None], drawn, ranges).T)


def covered(density: Density, y: Any, level: float) -> Array:
    """Whether y is in `density.interval(level)`: (n[, D]).

    A count or an atom at the interval's end counts by the share of its probability that the level
    needs, so that calibrated predictions average `level`. For classes, it is whether y is among
    the likeliest that together reach `level`.
    """
    check_probability("level", level)
    y = _exact(density, y, "Coverage")
    return density.chunks.map(lambda mixture, y: mixture.covers(y, level), y)


def joint_levels(density: Density, y: Any) -> Array:
    """The mass of the least highest-density region that holds y, (n,): uniform if calibrated."""
    return density.hdr_level(_exact(density, y, "Coverage"))


def _exact(density: Density, y: Any, what: str) -> Array:
    if isinstance(y := read_observed(density, y), Censored):
        raise ValueError(f"{what} of a censored row is not known; use score(density, y).")
    return y


def score(density: Density, y: Any, *, by: Any = None, seed: int = 0) -> pd.DataFrame:
    """Measure the accuracy and the calibration of predictions.

    Args:
        density: Predictions for rows that the fit has not seen, from `fit.predict(X)`.
        y: Their targets, (rows[, targets]), which may be `Censored`.
        by: A label for each row, (rows,), to score groups apart.
        seed: For randomising the PIT of counts, atoms, rounded targets and classes.

    Returns:
        One row, "all", or one for each label. The columns are `n`; `nll`, the mean of
        -log p(y | x), and its standard error `nll_se`; `crps`; `coverage_50` and `coverage_90`, the
        shares of targets inside those intervals; and the Kolmogorov-Smirnov test that the PIT is
        uniform, `pit_ks` and `pit_p`. For a vector target, coverage is the mean over the marginals,
        and the test is of the worst one, with Bonferroni's correction; `joint_coverage_50` and
        `joint_coverage_90` are of the joint highest-density regions. With censored rows there is
        no CRPS, and a coverage that the censoring hides is NaN.

    Raises:
        ValueError: If a target breaks the bounds or the `Count` that the model states. One beyond
            a bound that the fit guessed gives a `DataWarning` and an infinite NLL.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> X_test, y_test = bm.datasets.s_curve(500, seed=1)
        >>> table = bm.score(bm.fit_evidence(model, X, y).predict(X_test), y_test)
        >>> print(f"{table.loc['all', 'nll']:.1f}")
        -0.4
    """
    if not isinstance(density, Density):
        raise ValueError(f"density is a {type(density).__name__}; pass fit.predict(X).")
    table = scores_of(density, read_observed(density, y), by, seed)
    if reasons := density.chunks.impossible(*density.chunks.observed(y))[1]:
        warnings.warn(f"The NLL is infinite. {reasons}", DataWarning, stacklevel=2)
    return table


def scores_of(density: Density, y: Observed, by: Any = None, seed: int = 0) -> pd.DataFrame:
    """`score` of targets that have been read."""
    labels, members = _groups(by, len(density))
    if isinstance(y, Censored):
        nll, found = -log_likelihoods(density, y), censored_pit(density, y, seed)
        summaries = [_accuracy(nll[rows]) | _censored(found[rows], seed) for rows in members]
        return pd.DataFrame(summaries, index=labels)

    def measure(mixture: Mixture, y: Array, uniform: Array) -> dict[str, Array]:
        found = {"nll": -mixture.logpdf(y), "pit": mixture.pit(y, density.resolution, uniform)}
        found["crps"] = mixture.crps(y)
        found |= {name: mixture.covers(y, level) for name, level in COVERAGES.items()}
        if density.n_targets > 1:
            levels = mixture.hdr_level(y)
            found |= {name: levels <= level for name, level in JOINT_COVERAGES.items()}
        return found

    # One pass, because a large density builds its mixtures anew each time.
    chunks = list(density.chunks.each(measure, y, _uniforms(density, seed)))
    columns = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    nll, levels = columns.pop("nll"), columns.pop("pit")
    summaries = [
        _accuracy(nll[rows])
        | {name: column[rows].mean() for name, column in columns.items()}
        | _uniformity(levels[rows])
        for rows in members
    ]
    return pd.DataFrame(summaries, index=labels)


def _uniforms(density: Density, seed: int) -> Array:
    # A stream of its own: data simulated from the same seed would otherwise echo these numbers.
    (rng,) = np.random.default_rng(check_seed(seed)).spawn(1)
    return rng.random((len(density), density.n_targets))


def _groups(by: Any, n_rows: int) -> tuple[pd.Index, list[Array]]:
    """The sorted labels and each one's rows. Missing labels make a group of their own."""
    if by is None:
        return pd.Index(["all"]), [np.arange(n_rows)]
    if np.shape(by) != (n_rows,):
        raise ValueError(
            f"by has shape {np.shape(by)}, but the density has {n_rows} row(s); pass one group "
            'label for each row, such as table["site"].'
        )
    series = pd.Series(by)
    codes, labels = pd.factorize(series, sort=True, use_na_sentinel=False)
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return pd.Index(labels, name=series.name), members


def standard_error(values: Array) -> float:
    """Of the mean; NaN if that is not finite, or of one value."""
    known = len(values) > 1 and np.isfinite(values).all()
    return float(values.std(ddof=1) / np.sqrt(len(values))) if known else np.nan


def _accuracy(nll: Array) -> dict[str, float]:
    return {"n": len(nll), "nll": nll.mean(), "nll_se": standard_error(nll)}


def _uniformity(pit: Array) -> dict[str, float]:
    from scipy.stats import kstest

    tests = [kstest(column, "uniform") for column in pit.reshape(len(pit), -1).T]
    worst = max(tests, key=lambda test: test.statistic)
    return {"pit_ks": worst.statistic, "pit_p": min(1.0, len(tests) * worst.pvalue)}


def _censored(pit: CensoredPit, seed: int) -> dict[str, float]:
    # A CRPS of the censored values would reward a fit that took them for exact.
    coverages = {name: float(central_share(pit.cdf, level)) for name, level in COVERAGES.items()}
    distance, p = pit.test(seed)
    return {"crps": np.nan, **coverages, "pit_ks": distance, "pit_p": p}
