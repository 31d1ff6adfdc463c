"""How well a predictive density suits observed targets."""

from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_probability, check_seed
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density, Mixture

COVERAGE_LEVELS = (0.5, 0.9)


def crps(density: Density, y: Any) -> Array:
    """The continuous ranked probability score of each row, (n,); lower is better.

    It uses arc length on a circle, and is the energy score for vectors and Brier's for classes.
    """
    return density.chunks.map(lambda mixture, y: mixture.crps(y), density.chunks.targets(y))


def pit(density: Density, y: Any, seed: int = 0) -> Array:
    """The probability integral transform, (n[, D]): uniform if the density is calibrated.

    It is randomised over the rounding step of a tied target, and over a class's probability.
    On a circle it counts from opposite the mean.
    """
    return density.chunks.map(
        lambda mixture, y, uniform: mixture.pit(y, density.resolution, uniform),
        density.chunks.targets(y),
        _uniforms(density, seed),
    )


def covered(density: Density, y: Any, level: float) -> Array:
    """Whether y is in `density.interval(level)`: (n[, D]).

    For classes, whether it is among the likeliest that together reach `level`.
    """
    check_probability("level", level)
    y = density.chunks.targets(y)
    return density.chunks.map(lambda mixture, y: mixture.covers(y, level), y)


def score(density: Density, y: Any, *, by: Any = None, seed: int = 0) -> pd.DataFrame:
    """Measure the accuracy and the calibration of predictions.

    Args:
        density: Predictions for rows that the fit has not seen, from `fit.predict(X)`.
        y: Their targets, (rows[, targets]).
        by: A label for each row, (rows,), to score groups apart.
        seed: For randomising the PIT of rounded targets and of classes.

    Returns:
        One row, "all", or one for each label. The columns are `n`; `nll`, the mean of
        -log p(y | x), and its standard error `nll_se`; `crps`; `coverage_50` and `coverage_90`, the
        shares of targets inside those intervals; and the Kolmogorov-Smirnov test that the PIT is
        uniform, `pit_ks` and `pit_p`. For a vector target, coverage is the mean over the marginals,
        and the test is of the worst one, with Bonferroni's correction.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> X_test, y_test = bm.datasets.s_curve(500, seed=1)
        >>> table = bm.score(bm.fit_evidence(model, X, y).predict(X_test), y_test)
        >>> print(f"{table.loc['all', 'nll']:.1f}")
        -0.1
    """
    if not isinstance(density, Density):
        raise ValueError(f"density is a {type(density).__name__}; pass fit.predict(X).")
    labels, members = _groups(by, len(density))

    def measure(mixture: Mixture, y: Array, uniform: Array) -> tuple[Array, ...]:
        return (
            -mixture.logpdf(y),
            mixture.crps(y),
            mixture.pit(y, density.resolution, uniform),
            *(mixture.covers(y, level) for level in COVERAGE_LEVELS),
        )

    # One pass, because a large density builds its mixtures anew each time.
    chunks = density.chunks.each(measure, density.chunks.targets(y), _uniforms(density, seed))
    columns = [np.concatenate(parts) for parts in zip(*chunks, strict=True)]
    summaries = [_summarise(*(column[rows] for column in columns)) for rows in members]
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


def _summarise(nll: Array, crps: Array, pit: Array, *hits: Array) -> dict[str, float]:
    from scipy.stats import kstest

    n = len(nll)
    tests = [kstest(column, "uniform") for column in pit.reshape(n, -1).T]
    worst = max(tests, key=lambda test: test.statistic)
    levels = zip(COVERAGE_LEVELS, hits, strict=True)
    return {
        "n": n,
        "nll": nll.mean(),
        "nll_se": nll.std(ddof=1) / np.sqrt(n) if n > 1 and np.isfinite(nll).all() else np.nan,
        "crps": crps.mean(),
        **{f"coverage_{100 * level:.0f}": hit.mean() for level, hit in levels},
        "pit_ks": worst.statistic,
        "pit_p": min(1.0, len(tests) * worst.pvalue),
    }
