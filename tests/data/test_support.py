import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bayesmdn.data.support import Support


def flags(x, *rows):
    return Support.fit(x).outside(np.array(rows, dtype=float)).tolist()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(30, 1), (300, 1), (300, 5), (3000, 20)])
@pytest.mark.parametrize("family", ["normal", "uniform"])
def test_fresh_rows_are_rarely_flagged(rng, shape, family):
    draw = getattr(rng, family)
    assert Support.fit(draw(size=shape)).outside(draw(size=(2000, shape[1]))).mean() < 0.03


def test_beyond_the_range_and_in_a_gap(rng):
    x = np.r_[rng.uniform(0, 1, 150), rng.uniform(2, 3, 150)][:, None]
    assert flags(x, [0.5], [1.5], [3.6], [-1e300]) == [False, True, True, True]


def test_off_the_correlation(rng):
    x = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 2))
    assert flags(x, [1, 1], [0.5, -0.5]) == [False, True]


def test_hole_in_a_ring(rng):
    angle = rng.uniform(0, 2 * np.pi, 500)
    assert flags(np.c_[np.cos(angle), np.sin(angle)], [0, 1], [0, 0]) == [False, True]


def test_one_wild_row_does_not_blind_it(rng):
    x = np.r_[rng.normal(size=(300, 2)), [[1e6, 0]]]
    assert flags(x, [0, 0], [100, 0]) == [False, True]


def test_constant_duplicated_and_rare_columns(rng):
    a = rng.normal(size=200)
    x = np.c_[a, a, np.zeros(200), np.arange(200) == 0]
    rows = [1, 1, 0, 0], [1, 1, 0, 1], [1, -1, 0, 0], [1, 1, 1, 0]
    assert flags(x, *rows) == [False, False, True, True]
    assert flags(x[:1], x[0], x[1]) == [False, True]


@pytest.mark.parametrize("d", [1, 3])
def test_units_and_saving_change_nothing(rng, d):
    x, new = rng.normal(size=(200, d)), 2 * rng.normal(size=(500, d))
    expected = Support.fit(x).outside(new)
    assert 0 < expected.mean() < 1
    scale = np.array([1e6, -1e-6, 3])[:d]
    assert_array_equal(Support.fit(x * scale + 5).outside(new * scale + 5), expected)
    text = json.dumps(Support.fit(x).to_state(), allow_nan=False)
    assert_array_equal(Support.from_state(json.loads(text)).outside(new), expected)
    assert not any(str(value)[:10] in text for value in x.flat)


@pytest.mark.parametrize("family", ["normal", "exponential", "lognormal"])
def test_many_long_tails_raise_few_flags(rng, family):
    draw = getattr(rng, family)
    support, fresh = Support.fit(draw(size=(300, 30))), draw(size=(2000, 30))
    assert support.outside(fresh).mean() < 0.06
    fresh[:, 7] = 100
    assert support.outside(fresh).all()


def test_a_small_far_cluster_is_no_tail(rng):
    x = np.r_[rng.uniform(0, 1, 290), rng.uniform(9, 10, 10)][:, None]
    assert flags(x, [5], [9.5], [20]) == [True, False, True]
