"""Joint marginals, conditioning and highest-density levels, with maps and without."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bayesmdn.comparison.distances import distances
from bayesmdn.distributions import NormalMixture, VectorNormalMixture, transformed
from bayesmdn.targets import Transform
from bayesmdn.targets.maps import Log, Probit, SinhArcsinh
from tests.mixtures import density_of

POSITIVE, SHARE = Transform(Log(0, 1, 0, 1e30), low=0), Transform(Probit(0, 1, 0, 0), 0, 1)
MAPS = (POSITIVE, SHARE, Transform(SinhArcsinh(0, 1, 0.5)))


def latent(rows=2):
    rng = np.random.default_rng(0)
    roots = 0.25 * rng.normal(size=(rows, 3, 3, 3))
    return VectorNormalMixture(
        special.log_softmax(rng.normal(size=(2, 3)), axis=1),
        rng.uniform(-1.5, 1.5, (rows, 3, 3)),
        roots @ roots.swapaxes(2, 3) + 0.05 * np.eye(3),
    )


@pytest.fixture(params=[(2, ()), (2, MAPS), (1, MAPS)], ids=["plain", "mapped", "shared"])
def density(request):
    rows, maps = request.param
    return density_of(transformed(latent(rows), maps), target_names="abc")


def test_the_mapped_density_has_its_jacobian():
    base, (a, b, c) = latent(), (0.7, 0.2, -1.5)
    z = [np.log(a), stats.norm.ppf(b), 2 * np.sinh(np.arcsinh(c) / 2)]
    slope = np.cosh(np.arcsinh(c) / 2) / np.hypot(1, c) / a / stats.norm.pdf(z[1])
    parts = [stats.multivariate_normal(*p).pdf(z) for p in zip(base.means[0], base.covariances[0])]
    density, expected = density_of(transformed(base, MAPS))[0], base.weights[0] @ parts * slope
    assert density.pdf([a, b, c]) == pytest.approx(expected)
    assert_allclose(density.pdf_grid([[a, b, c], [a, 1.1, c]]), [[expected, 0]])
    assert density.logpdf([-1, b, c]) == -np.inf


def test_the_joint_is_a_marginal_times_a_conditional(density):
    y = density.sample(seed=1)[0]
    one = density.condition({"b": y[:, 1]})
    assert one.target_names == ("a", "c")
    expected = density.logpdf(y)
    assert_allclose(density.marginal("b").logpdf(y[:, 1]) + one.logpdf(y[:, [0, 2]]), expected)
    two, pair = density.condition({"c": y[:, 2], 0: y[:, 0]}), density.marginal(["c", "a"])
    assert_allclose(pair.logpdf(y[:, [2, 0]]) + two.logpdf(y[:, 1]), expected)
    assert_allclose(one.condition({"a": y[:, 0]})[1].mean(), given(density, y)[1:])


def given(density, y):
    return density.condition({"a": y[:, 0], "b": y[:, 1]}).mean()


def test_a_joint_marginal_is_the_integral_over_the_rest(density):
    c = np.sinh(np.linspace(-7, 7, 4001))
    joint = density.pdf_grid(np.column_stack([0.7 + 0 * c, 0.4 + 0 * c, c]))
    assert_allclose(density.marginal([1, 0]).pdf([0.4, 0.7]), np.trapezoid(joint, c), rtol=1e-4)


def test_moments_are_those_of_the_draws(density):
    draws = density.sample(20_000)
    assert (np.abs(draws.mean(axis=0) - density.mean()) < 4 * density.std() / 20_000**0.5).all()
    assert_allclose(draws.std(axis=0), density.std(), rtol=0.05)


def test_modes_are_summits_in_the_targets_units(density):
    modes = density.modes(4)[0]
    modes = modes[~np.isnan(modes[:, 0])]
    heights = density[0].logpdf_grid(modes)[0]
    assert (np.diff(heights) < 0).all()
    assert heights[0] > density[0].logpdf_grid(density[0].sample(2000)[:, 0]).max()
    for mode, height in zip(modes, heights):
        around = mode + 1e-3 * np.random.default_rng(0).normal(size=(200, 3))
        assert density[0].logpdf_grid(around).max() < height + 1e-8


def test_a_density_that_rises_to_a_bound_has_its_mode_there():
    maps = (Transform(SHARE.map, 0, 1, insets=(1e-3, 1e-3)), Transform())
    base = VectorNormalMixture([[0.0]], [[[-1.0, 3.0]]], [[np.diag([1.5, 1.0])]])
    assert_allclose(
        density_of(transformed(base, maps)).modes(2), [[[0, 3], [np.nan] * 2]], atol=1e-9
    )


def test_distances_do_not_depend_on_the_map():
    first, second = latent(), latent().take(np.array([1, 0]))
    mapped = [density_of(transformed(mixture, MAPS)) for mixture in (first, second)]
    assert_allclose(distances(*mapped), distances(density_of(first), density_of(second)), 1e-6)


def test_the_level_of_a_normal_follows_chi_squared():
    y = np.array([[0.1, 0.2], [1, 1], [-2, 1.5]])
    plane = VectorNormalMixture(np.zeros((3, 1)), np.zeros((1, 1, 2)), [[np.eye(2)]])
    assert_allclose(plane.hdr_level(y), stats.chi2.cdf((y**2).sum(axis=1), 2), atol=0.015)
    line = NormalMixture(np.zeros((3, 1)), [[0.0]], [[1.0]])
    assert_allclose(line.hdr_level(y[:, 0]), stats.chi2.cdf(y[:, 0] ** 2, 1), atol=0.003)


def test_levels_are_uniform_only_if_calibrated(density):
    many = density[np.arange(600) % 2]
    y = many.sample()[0]
    unrelated = np.column_stack([y[:, :2], np.roll(y[:, 2], 2)])  # with the right marginals
    right, wrong = (stats.kstest(many.hdr_level(v), "uniform").pvalue for v in (y, unrelated))
    assert right > 1e-3 > wrong


def test_an_impossible_value_cannot_be_given():
    with pytest.raises(ValueError, match=r"'y1' is impossible in row 1 .*at most 1"):
        density_of(transformed(latent(), MAPS)).condition({"y1": [0.5, 2]})
