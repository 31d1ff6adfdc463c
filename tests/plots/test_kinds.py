"""Pictures of counts, atoms, skewed amounts, censored rows and vectors."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn import plots
from bayesmdn.distributions import VectorNormalMixture
from bayesmdn.plots.maps import contours
from bayesmdn.targets import Transform
from bayesmdn.targets.maps import Log
from tests.mixtures import COUNTS, ZEROS, density_of, latent_normal
from tests.plots import examples

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
COVARIANCE = np.array([[1, 0.8, 0], [0.8, 4, -1], [0, -1, 1]])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def normal_vector(covariance, n_rows=1):
    means = [[10.0 * np.arange(len(covariance))]]
    return density_of(VectorNormalMixture(np.zeros((n_rows, 1)), means, [[covariance]]))


def test_counts_get_a_bar_for_each_probability(ax):
    bars = plots.plot_density(latent_normal(COUNTS, 1, 2), ax=ax).patches
    counts = np.arange(len(bars))
    assert_allclose([bar.get_center()[0] for bar in bars], counts, atol=1e-9)
    assert_allclose(
        np.cumsum([bar.get_height() for bar in bars]), stats.norm.cdf(counts + 0.5, 1, 2)
    )


def test_an_atom_gets_a_stem_and_the_curve_holds_the_rest(ax):
    curve, stem = plots.plot_density(latent_normal(ZEROS, 0.5, 1), ax=ax).lines
    assert_allclose(stem.get_xydata(), [[0, 0], [0, stats.norm.cdf(-0.5)]])
    assert ax.texts[0].get_text() == "P(0) = 0.31"
    assert_allclose(curve.get_ydata(), stats.norm.pdf(curve.get_xdata(), 0.5), atol=0.002)


def test_a_skewed_amount_is_drawn_per_decade(ax):
    density = latent_normal(Transform(Log(0, 1, 0, 1e12), low=0), 0, 2)
    grid, heights = plots.plot_density(density, ax=ax).lines[0].get_data()
    assert ax.get_xscale() == "log" and 0.96 < np.trapezoid(heights, np.log10(grid)) < 1


def test_a_map_draws_the_chance_of_an_atom(ax):
    fit = examples.of_kind("zeros").fits["moderated"]
    x, chances = plots.plot_density_map(fit, ax=ax).child_axes[0].lines[0].get_data()
    assert_allclose(chances, stats.norm.cdf(-x), atol=0.12)
    assert ax.get_ylim()[0] == 0


def test_censored_rows_are_not_drawn_as_exact(ax):
    fit, (x, y) = examples.of_kind("censored").fits["moderated"], examples.amounts("censored")
    dots, triangles = plots.plot_density_map(fit, x, y, ax=ax).lines
    assert_allclose(dots.get_ydata(), y.low[y.exact])
    assert_allclose(triangles.get_ydata(), y.low[~y.exact])
    one = plots.plot_density(
        latent_normal(Transform(), 0, 1), y=bm.Censored(1, np.inf), ax=Figure().add_subplot()
    )
    assert_allclose(one.patches[0].get_bbox().intervalx, [1, one.get_xlim()[1]])


def test_censored_calibration_shows_a_wrong_fit_and_leaves_out_what_is_hidden():
    value = np.random.default_rng(0).normal(size=2000)
    y = bm.Censored(np.minimum(value, 0.1), np.where(value < 0.1, value, np.inf))
    for mean in 0, 0.5:
        ax = plots.plot_pit(latent_normal(Transform(), mean, 1, 2000), y, ax=Figure().add_subplot())
        heights = ax.patches[-1].get_data().values
        expected = 10 * np.diff(stats.norm.cdf(mean + stats.norm.ppf([0, 0.1, 0.2, 0.3])))
        assert_allclose(heights[:3], expected, atol=0.27)  # three standard errors
        assert np.isnan(heights[6:]).all() and "censoring hides" in ax.texts[0].get_text()


def test_joint_coverage_leaves_the_band_where_the_marginals_do_not(ax):
    y = np.random.default_rng(0).multivariate_normal([0, 10], [[1, 0.95], [0.95, 1]], 1000)
    marginal, joint, _ = plots.plot_coverage(normal_vector(np.eye(2), 1000), y, ax=ax).lines
    levels = joint.get_xdata()
    radii = ((y - [0, 10]) ** 2).sum(axis=1, keepdims=True)
    expected = 100 * (radii < stats.chi2.ppf(levels / 100, 2)).mean(axis=0) - levels
    assert_allclose(joint.get_ydata(), expected, atol=1.5)
    assert np.abs(marginal.get_ydata()).max() < 4 < 8 < expected.max()


def test_a_corner_has_each_marginal_and_contours_of_the_stated_mass():
    axes = plots.corner(normal_vector(COVARIANCE), [0.5, 11, 19], figure=Figure()).axes
    for j, ax in enumerate([axes[0], axes[2], axes[5]]):
        grid, heights = ax.lines[0].get_data()
        assert_allclose(heights, stats.norm.pdf(grid, 10 * j, COVARIANCE[j, j] ** 0.5), atol=0.003)
    draws = np.random.default_rng(0).multivariate_normal([0, 10, 20], COVARIANCE, 4000)
    for pair, ax in ([0, 1], axes[1]), ([0, 2], axes[3]), ([1, 2], axes[4]):
        inner = contours(ax).get_paths()[1]
        assert inner.contains_points(draws[:, pair]).mean() == pytest.approx(0.5, abs=0.05)
        assert_allclose(ax.lines[0].get_xydata()[0], np.array([0.5, 11, 19])[pair])


def test_a_corner_of_one_target_is_refused():
    with pytest.raises(ValueError, match="use plot_density"):
        plots.corner(latent_normal(ZEROS, 0, 1), figure=Figure())
