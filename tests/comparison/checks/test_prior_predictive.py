import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesmdn as bm
from tests import cases


def test_the_simulated_mean_follows_its_closed_form():
    rng = np.random.default_rng(0)
    X, y = rng.normal(1, 1, (20, 2)), rng.normal(size=20)
    prior = bm.Prior("single", alpha=4, bias_precision=1e10)
    model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(1, scale="shared"), prior, standardise=False)
    table = bm.check_prior(model, X, y, draws=1000).table
    mean = stats.norm(0, np.sqrt(X.mean(axis=0) @ X.mean(axis=0) / 4 + 1 / 20))
    row = table.loc["mean of y"]
    assert [row["low"], row["high"]] == pytest.approx(mean.interval(0.95), rel=0.12)
    assert row["p"] == pytest.approx(2 * mean.sf(abs(y.mean())), abs=0.07)
    expected = [y.mean(), y.std(), stats.skew(y), stats.kurtosis(y, fisher=False)]
    np.testing.assert_allclose(table["observed"].iloc[:4], expected)


@pytest.mark.parametrize(("alpha", "inside"), [(0.01, True), (100, False)])
def test_a_prior_too_stiff_for_the_data_is_caught(alpha, inside):
    model = bm.MDN(bm.RBF(5), bm.FixedGaussian(20), bm.Prior("single", alpha=alpha))
    table = bm.check_prior(model, *bm.datasets.s_curve(200)).table
    assert table.loc["dependence on inputs", "inside"] == inside


def test_repeated_inputs_are_not_their_own_neighbours():
    X, y = np.repeat(np.arange(300.0), 2)[:, None], np.random.default_rng(0).normal(size=600)
    table = bm.check_prior(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y, draws=2).table
    expected = np.corrcoef(y[::2], y[1::2])[0, 1]
    assert table.loc["dependence on inputs", "observed"] == pytest.approx(expected, abs=0.02)


def test_directions_and_classes_have_statistics_of_their_own():
    problem, _, y = cases.problem("linear", "von-mises")
    observed = bm.check_prior(problem, draws=5).table["observed"]
    assert observed["concentration"] == pytest.approx(1 - stats.circvar(y, high=360))
    observed = bm.check_prior(cases.problem("linear", "classes")[0], draws=5).table["observed"]
    assert observed["share of b"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("kernels", cases.KERNELS)
def test_every_family_is_finite_and_repeatable_under_its_default_prior(kernels):
    problem = cases.problem("mlp", kernels)[0]
    check = bm.check_prior(problem, draws=20, max_rows=15)
    assert np.isfinite(check.table.to_numpy(float)).all()
    assert [each.shape for each in check.simulated.values()] == [(20, 101)] * len(check.observed)
    pd.testing.assert_frame_equal(check.table, bm.check_prior(problem, draws=20, max_rows=15).table)


@pytest.mark.parametrize("bad", [{"draws": 1}, {"max_rows": 1}, {"seed": -1}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        bm.check_prior(cases.problem("linear", "fixed")[0], **bad)
