import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesmdn.comparison.censored_pit import EDGES, CensoredPit, central_share


def weibull_pit(rng, n, horizon, factor=1.0):
    """Of times censored by U(0, horizon), under a model whose scale is off by a factor."""
    scale = 10 * np.exp(rng.uniform(-1, 1, n))
    time, limit = scale * rng.weibull(1.5, n), rng.uniform(0, horizon, n)
    low = stats.weibull_min.cdf(np.minimum(time, limit), 1.5, scale=factor * scale)
    return CensoredPit(low, np.where(time < limit, low, 1))


def test_the_estimate_is_kaplan_and_meiers_under_right_censoring():
    pit = weibull_pit(np.random.default_rng(0), 2000, 25, factor=0.7)
    expected = stats.ecdf(stats.CensoredData.right_censored(pit.low, pit.low < pit.high))
    assert_allclose(pit.cdf[:37], expected.cdf.evaluate(EDGES[:37]), atol=0.005)
    assert np.abs(pit.cdf[:37] - EDGES[:37]).max() > 0.15


def test_without_censoring_the_test_is_kolmogorovs():
    values = np.random.default_rng(0).random(1000) ** 1.1
    expected = stats.kstest(values, "uniform")
    distance, p = CensoredPit(values, values).test(0)
    assert distance == pytest.approx(expected.statistic, abs=0.01)
    assert expected.pvalue < p < 5 * expected.pvalue  # the bins miss the very greatest distance


def test_the_test_keeps_its_level_and_its_power_when_nine_rows_in_ten_are_censored():
    rng = np.random.default_rng(0)
    right = np.array([weibull_pit(rng, 200, 3).test(0)[1] for _ in range(60)])
    assert (right < 0.1).sum() <= stats.binom.ppf(0.999, 60, 0.1) and np.median(right) < 0.8
    wrong = [weibull_pit(rng, 400, 3, factor=0.65) for _ in range(10)]
    drawn = [stats.kstest(rng.uniform(pit.low, pit.high), "uniform").pvalue for pit in wrong]
    assert np.median([pit.test(0)[1] for pit in wrong]) < 0.01 < np.median(drawn)


def test_a_coverage_that_no_row_could_show_is_unknown():
    rng = np.random.default_rng(0)
    assert np.isnan(central_share(weibull_pit(rng, 400, 3).cdf, 0.9))
    seen = weibull_pit(rng, 400, 25)
    error = central_share(seen.resampled(0), 0.5).std()
    assert 0.025 < error < 0.045  # the binomial's, 0.025, is for 400 rows that are all seen
    assert central_share(seen.cdf, 0.5) == pytest.approx(0.5, abs=3 * error)
