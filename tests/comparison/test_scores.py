import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bayesmdn.comparison.scores import covered, crps, pit, score
from bayesmdn.distributions import (
    ClassMixture,
    NormalMixture,
    VectorNormalMixture,
    VonMisesMixture,
)
from tests.mixtures import density_of


def normal(n, sd=1.0, **options):
    return density_of(NormalMixture(np.zeros((n, 1)), [[0.0]], [[sd]]), **options)


def degrees(n, kappa, **options):
    mixture = VonMisesMixture(np.zeros((n, 1)), [[0.0]], [[kappa]], 360)
    return density_of(mixture, **options)


def plane(n):
    return density_of(VectorNormalMixture(np.zeros((n, 1)), [[[0, 0]]], [[np.eye(2)]]))


def test_crps_of_normal_mixtures_equals_the_closed_form():
    rng = np.random.default_rng(0)
    weights, means = rng.dirichlet(np.ones(6), 40), rng.normal(size=(40, 6))
    sds, y = np.exp(rng.uniform(-7, 1, (40, 6))), np.append(rng.normal(size=38), [-1e4, 1e4])

    def mean_absolute(mean, sd):
        return mean * special.erf(mean / sd / np.sqrt(2)) + 2 * sd * stats.norm.pdf(mean / sd)

    pairs = mean_absolute(means[..., None] - means[:, None], np.hypot(sds[..., None], sds[:, None]))
    expected = (weights * mean_absolute(means - y[:, None], sds)).sum(axis=1)
    expected -= np.einsum("ni,nij,nj->n", weights, pairs, weights) / 2
    density = density_of(NormalMixture(np.log(weights), means, sds))
    assert_allclose(crps(density, y), expected, rtol=5e-4)


def test_circular_crps_of_a_flat_and_of_a_sharp_density():
    y = [0, 10, 180, 350]
    assert_allclose(crps(degrees(4, 0.0), y), 45)
    assert_allclose(crps(degrees(4, 1e8), y), [0, 10, 180, 10], atol=0.01)


def test_the_energy_score_of_a_standard_normal_at_its_mean():
    assert crps(plane(1), [0, 0]) == pytest.approx((2**0.5 - 1) * np.pi**0.5 / 2, rel=0.02)


def test_classes_get_the_brier_score_and_sets_of_likeliest_labels():
    density = density_of(ClassMixture(np.log([[0.1, 0.6, 0.3]] * 3), [5, 6, 7]))
    assert_allclose(crps(density, [5, 6, 7]), [1.26, 0.26, 0.86])
    assert covered(density, [5, 6, 7], 0.8).tolist() == [False, True, True]


def test_score_of_the_true_density_and_of_an_overconfident_one():
    y = np.random.default_rng(0).normal(size=4000)
    good, bad = (score(normal(4000, sd), y).loc["all"] for sd in (1.0, 0.5))
    nll = -stats.norm.logpdf(y)
    assert_allclose(good[["n", "nll", "nll_se"]], [4000, nll.mean(), stats.sem(nll)])
    assert_allclose(good[["crps", "coverage_50", "coverage_90"]], [0.564, 0.5, 0.9], atol=0.02)
    assert good.pit_ks == pytest.approx(stats.kstest(y, "norm").statistic)
    assert good.pit_p > 0.01 and bad.pit_p < 1e-10 and bad.coverage_90 < 0.65


@pytest.mark.parametrize(("build", "spread", "step"), [(normal, 1.0, 1), (degrees, 1.0, 45)])
def test_pit_is_uniform_on_rounded_targets_only_if_randomised(build, spread, step):
    y = step * np.round(build(2000, spread).sample(seed=0)[0] / step)
    assert stats.kstest(pit(build(2000, spread, resolution=step), y), "uniform").pvalue > 0.01
    assert stats.kstest(pit(build(2000, spread), y), "uniform").pvalue < 1e-6


def test_one_bad_marginal_fails_the_pit_test():
    y = np.random.default_rng(0).normal(size=(500, 2))
    assert score(plane(500), y).pit_p.item() > 0.01
    assert score(plane(500), y * [1, 3]).pit_p.item() < 1e-6


def test_groups_go_by_position_and_keep_missing_labels():
    y = np.array([0.0, 1.0, 2.0, 3.0])
    by = pd.Series(["b", "a", None, "b"], index=[3, 2, 1, 0], name="site")
    table = score(normal(4), y, by=by)
    assert table.index.name == "site" and table.index[:2].tolist() == ["a", "b"]
    assert table.n.tolist() == [1, 2, 1]
    assert_allclose(table.loc["b"], score(normal(2), y[[0, 3]]).loc["all"])


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="by has shape"):
        score(normal(3), 0, by="site")
    with pytest.raises(ValueError, match="level must be"):
        covered(normal(3), 0, 90)
    with pytest.raises(ValueError, match=r"pass fit\.predict"):
        score(np.zeros(3), 0)
