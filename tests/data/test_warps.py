import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.warp_choice import with_warps

pytestmark = pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")

RNG = np.random.default_rng(0)
U, Z, ROW = RNG.uniform(-2, 2, 200), RNG.normal(size=200), np.arange(200)
WELL_BEHAVED = {
    "uniform": U,
    "normal": Z,
    "rare flag": 1.0 * (ROW < 2),
    "levels": np.array([1.0, 2, 5, 10])[ROW % 4],
    "levels round a centre": np.array([-5, -2.4, -2.3, -2.2, 0])[ROW % 5],
    "exponential": RNG.exponential(size=200),
    "log-normal": np.exp(Z / 2),
    "far clusters": Z + 1000 * (ROW < 40),
    "near clusters": Z + 20 * (ROW < 40),
    "mostly zeros": (ROW < 30) * (100 + 5 * Z),
    "quarter turns": np.sin(ROW * np.pi / 2),
    "two precisions": np.array([0.3, np.float32(0.3).item(), 1])[ROW % 3],
}
AWKWARD = {
    "one slip": np.where(ROW == 7, 100, U),
    "fill value": np.where(ROW == 7, 9.97e36, U),
    "two codes": np.where(ROW < 40, -9999, np.where(ROW < 50, 99, U)),
    "coded scores": np.where(ROW < 20, 99, 1.0 + ROW % 5),
    "mostly coded": np.where(ROW < 120, -9999, U),
    "decades": np.exp(3 * U),
    "decades of levels": 10.0 ** (ROW % 7),
    "decades and a code": np.where(ROW < 30, -9999, np.exp(3 * U)),
    "Cauchy": np.tan(U * np.pi / 4),
}


def encoder_of(column, weights=None):
    plain = InputEncoder.fit(column, sample_weight=weights)
    counts = np.ones(len(column)) if weights is None else weights
    return with_warps(plain, column, np.zeros((len(column), 1)), counts)


@pytest.mark.parametrize("name", WELL_BEHAVED)
def test_a_well_behaved_column_is_standardised_and_extrapolates_linearly(name):
    column = WELL_BEHAVED[name]
    points = column.mean() + column.std() * np.linspace(-100, 100, 41)
    assert_allclose(
        encoder_of(column).transform(points)[:, 0], np.linspace(-100, 100, 41), atol=1e-9
    )


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_column_is_evened_out_and_keeps_its_order(name):
    column = AWKWARD[name]
    encoder, distinct = encoder_of(column), np.unique(column)
    x = encoder.transform(distinct)
    assert (np.diff(x[:, 0]) > 0).all()
    assert stats.iqr(x[:, 0]) > 0.8
    assert np.abs(x).max() < 6
    assert_allclose(encoder.restore(x)[:, 0], distinct, rtol=1e-6, atol=1e-9)
    assert InputEncoder.from_state(json.loads(json.dumps(encoder.to_state()))) == encoder


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(("factor", "shift"), [(1000, 5e4), (-0.01, 3), (1e-30, 0)])
def test_units_change_no_warp(name, factor, shift):
    column = AWKWARD[name]
    moved = factor * column + shift
    found, expected = encoder_of(moved).transform(moved), encoder_of(column).transform(column)
    found[:, 0] *= np.sign(factor)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("name", AWKWARD)
def test_weights_warp_as_repeated_rows_do(name):
    column, counts = AWKWARD[name], ROW % 3
    weighted, repeated = encoder_of(column, 1.0 * counts), encoder_of(column.repeat(counts))
    assert_allclose(weighted.transform(column), repeated.transform(column), atol=1e-9)


def test_other_rows_are_scaled_as_if_the_wild_ones_were_absent():
    column = np.where(ROW < 40, -9999, np.where(ROW == 199, np.nan, U))
    encoder = encoder_of(column)
    x = encoder.transform(column)
    assert encoder.names == ("x0", "x0 wild", "x0 missing")
    assert_allclose(x[40:199, 0], stats.zscore(U[40:199]))
    assert_array_equal(x[:, 1], ROW < 40)
    assert_allclose(x[199], [0, 0, 1], atol=1e-12)


def test_a_warp_has_no_corner():
    points = np.linspace(-6, 6, 12001)
    slopes = np.diff(encoder_of(AWKWARD["two codes"]).transform(points), axis=0) / 0.001
    assert np.abs(np.diff(slopes, axis=0)).max() < 0.01


def test_six_decades_become_their_logarithm():
    x = encoder_of(np.exp(3 * U)).transform(np.exp(3 * U))[:, 0]
    assert_allclose(x, stats.zscore(U), atol=0.1)
