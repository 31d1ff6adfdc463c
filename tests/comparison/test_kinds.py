"""Scores and comparisons of counts, atoms, censored values and vectors, with wrong fits beside."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.comparison.answers import suits
from bayesmdn.comparison.masses import masses
from bayesmdn.comparison.scores import covered, crps, pit
from bayesmdn.comparison.suitability import assess
from bayesmdn.distributions import VectorNormalMixture
from bayesmdn.targets import Transform
from tests.mixtures import COUNTS, ZEROS, density_of, latent_normal
from tests.plots import examples

N = 2000
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.mark.parametrize("kind", [COUNTS, ZEROS])
def test_the_truth_is_calibrated_though_most_rows_are_zero(kind):
    y = kind.to_target(np.random.default_rng(0).normal(-0.3, 1, N))
    truth, wide = (latent_normal(kind, -0.3, sd, N) for sd in (1, 1.5))
    good, bad = (bm.score(each, y).loc["all"] for each in (truth, wide))
    assert_allclose(good[["coverage_50", "coverage_90"]], [0.5, 0.9], atol=3 * 0.5 / N**0.5)
    assert good.coverage_90 == covered(truth, y, 0.9).mean()
    assert good.pit_p == stats.kstest(pit(truth, y), "uniform").pvalue
    assert good.pit_p > 0.01 and bad.pit_p < 1e-4
    assert good.nll < bad.nll and good.crps < bad.crps
    low, high = truth.interval(0.5)
    assert ((low <= y) & (y <= high)).mean() > 0.7  # which would look far too wide


def test_censored_rows_score_their_probability_and_no_crps():
    rng = np.random.default_rng(0)
    value, limit = rng.normal(size=N), rng.normal(0.5, 1.5, N)
    seen = np.minimum(value, limit)
    y = bm.Censored(seen, np.where(value < limit, value, np.inf))
    truth = latent_normal(Transform(), 0, 1, N)
    naive = latent_normal(Transform(), seen.mean(), seen.std(), N)
    good, bad = (bm.score(each, y).loc["all"] for each in (truth, naive))
    expected = np.where(y.exact, stats.norm.logpdf(seen), stats.norm.logsf(seen))
    assert good.nll == pytest.approx(-expected.mean()) and good.nll < bad.nll
    assert_allclose(good[["coverage_50", "coverage_90"]], [0.5, 0.9], atol=0.045)
    assert good.pit_p > 0.01 and bad.pit_p < 0.001 and np.isnan(good.crps)
    grid = np.linspace(-3, 3, 200)
    gap = np.abs(stats.norm.cdf(grid, seen.mean(), seen.std()) - stats.norm.cdf(grid)).max()
    assert bad.pit_ks == pytest.approx(gap, abs=0.03)
    groups = bm.score(truth, y, by=limit > 0)
    assert groups.loc[True, "nll"] == pytest.approx(-expected[limit > 0].mean())
    assert bm.score(truth, bm.Censored(value, value)).equals(bm.score(truth, value))
    for function in crps, pit:
        with pytest.raises(ValueError, match="of a censored row is not known"):
            function(truth, y)


@pytest.mark.parametrize(
    ("kind", "y"),
    [
        (COUNTS, [1, -1, 2]),
        (COUNTS, [1, 0.5, 2]),
        (ZEROS, [1, -0.1, 0]),
        (ZEROS, bm.Censored([1, -np.inf, 2], [1, -1, np.inf])),
    ],
)
def test_an_impossible_value_is_refused_if_stated_and_named_if_guessed(kind, y):
    with pytest.raises(ValueError, match=r"impossible in row 1\b.*states"):
        bm.score(latent_normal(kind, 0, 1, 3), y)
    guessed = latent_normal(replace(kind, guessed=True), 0, 1, 3)
    with pytest.warns(bm.DataWarning, match=r"impossible in row 1\b.*target=Real\(\)"):
        assert bm.score(guessed, y).nll.item() == np.inf


def test_joint_coverage_shows_a_correlation_that_the_marginals_hide():
    tight = np.array([[1, 0.95], [0.95, 1]])
    y = np.random.default_rng(0).multivariate_normal([0, 0], tight, 500)
    good, bad = (
        density_of(VectorNormalMixture(np.zeros((500, 1)), [[[0, 0]]], [[covariance]]))
        for covariance in (tight, np.eye(2))
    )
    inside = np.vecdot(y, np.linalg.solve(tight, y.T).T) < stats.chi2.ppf(0.5, 2)
    right, wrong = (bm.score(each, y).loc["all"] for each in (good, bad))
    assert right.joint_coverage_50 == pytest.approx(inside.mean(), abs=0.01)
    assert wrong.joint_coverage_50 == pytest.approx((np.vecdot(y, y) < 1.386).mean(), abs=0.01)
    assert wrong.coverage_50 == pytest.approx(right.coverage_50)
    assert "joint_coverage_50" not in bm.score(good.marginal(0), y[:, 0])
    problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(np.zeros(500), y)
    assert not assess(problem, good, y, right, 500, 0).faults
    assert "joint 50% regions are too wide" in suits(assess(problem, bad, y, wrong, 500, 0)).detail


@pytest.mark.parametrize("kind", [COUNTS, ZEROS])
def test_the_verdicts_masses_count_atoms(kind):
    """The ratio of two normals of one width crosses 1 once, here at a latent value of 0.5."""
    first, second = (latent_normal(kind, mean, 1) for mean in (0, 1))
    (p,), (q,) = masses([first], [second], 0)
    assert np.maximum(p - q, 0).sum() == pytest.approx(2 * stats.norm.cdf(0.5) - 1, abs=0.005)


@pytest.mark.parametrize("kind", ["counts", "zeros", "censored"])
def test_ignoring_the_inputs_gains_nothing_whatever_the_kind(kind):
    """A baseline that took the target for a free, exact number would be far behind, or ahead."""
    fit, (x, y) = examples.of_kind(kind).fits["moderated"], examples.amounts(kind, 400, seed=1)
    model = bm.MDN(bm.Linear(), bm.Gaussian(1), target=fit.problem.model.target)
    blind = bm.fit_evidence(model, np.zeros(150), examples.amounts(kind)[1])
    nothing, something = (
        assess(fit.problem, density, y, bm.score(density, y).iloc[0], 400, 0)
        for density in (blind.predict(0 * x), fit.predict(x))
    )
    assert abs(nothing.gain) < 0.04 and nothing.answer == "no gain"
    assert something.gain > 0.06 and something.answer == "yes"
