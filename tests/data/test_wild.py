import numpy as np
import pytest
from scipy import stats

from bayesmdn.data.wild import wild_targets

RNG = np.random.default_rng(0)
X, Z, ROW = RNG.uniform(-2, 2, 200), RNG.normal(size=200), np.arange(200)


def wild(y, x=X, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    return np.flatnonzero(wild_targets(x[:, None], np.asarray(y, float), weights)).tolist()


def with_values(y, *values):
    return np.r_[values, y[len(values) :]]


@pytest.mark.parametrize(
    ("y", "count"),
    [
        (with_values(X, 20), 1),
        (with_values(Z, -100), 1),
        (with_values(X, 50, -700, 1e6), 3),
        (with_values(X, 100, 100), 2),
        (with_values(np.exp(Z), 1e6), 1),
        (with_values(3 + ROW % 6, 100), 1),
        (with_values(200 * np.exp(Z), *[-999] * 30), 30),
        (with_values(X, *[9999] * 30, 40), 31),
        (with_values(X, *[np.float32(-999.9)] * 9, *[9.97e36] * 9), 18),
    ],
)
def test_slips_and_codes_are_found(y, count):
    assert wild(y) == list(range(count))


@pytest.mark.parametrize(
    "y",
    [
        X + 50 * (ROW < 2),
        X + 50 * (ROW < 10),
        (ROW >= 2) * (100 + Z),
        (ROW >= 80) * (100 + Z),
        (ROW < 4) * np.exp(7 + 3 * Z),
        np.minimum(np.exp(3 + 1.5 * Z).round(), 99),
        np.array([9.99, 19.99, 29.99, 999.99])[ROW % 4],
    ],
)
def test_rare_modes_zeros_caps_and_prices_stay(y):
    assert wild(y) == []


@pytest.mark.parametrize("tail", [stats.lognorm(2), stats.pareto(1), stats.cauchy(), stats.t(2)])
def test_long_tails_seldom_lose_a_row(tail):
    """At the 0.3% that is meant, over 6 of 400 has a chance of 1 in 4,000. A bare gap gives 25%."""
    samples = tail.rvs((400, 200), random_state=0)
    assert sum(bool(wild(y)) for y in samples) <= 6


def test_an_extreme_input_explains_an_extreme_target():
    x = with_values(X, 100)
    assert wild(2 * x, x) == []
    assert wild(2 * x) == [0]


def test_units_and_weights():
    y = with_values(X, 30)
    assert wild(5 - 1e-6 * y) == [0]
    assert wild(y, weights=with_values(np.ones(200), 20)) == []
    assert wild(y, weights=with_values(np.ones(200), 0)) == []
