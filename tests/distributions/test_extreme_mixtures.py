"""Narrow, flat, distant and numerous components."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

from bayesmdn.distributions import NormalMixture, VectorNormalMixture, VonMisesMixture
from tests.mixtures import density_of


def normal(weights, means, sds):
    return density_of(NormalMixture(np.log([weights]), [means], [sds]))


def degrees(weights, means, kappas):
    return density_of(VonMisesMixture(np.log([weights]), [means], [kappas], 360))


@pytest.mark.parametrize("kappa", [1e-4, 1, 20, 49.99, 50, 1e3, 1e6, 1e8])
def test_von_mises_is_accurate_at_any_concentration(kappa):
    density = density_of(VonMisesMixture([[0.0]], [[1.0]], [[kappa]], 2 * np.pi))
    width = min(1, kappa**-0.5)
    for offset in np.array([0.01, 1, 3]) * width:
        assert density.logpdf(1 + offset) == pytest.approx(stats.vonmises.logpdf(offset, kappa))
        mass = integrate.quad(stats.vonmises.pdf, 0, offset, args=(kappa,), epsabs=1e-13)[0]
        assert density.prob(1, 1 + offset) == pytest.approx(mass, abs=1e-10)
    assert density.modes() == pytest.approx(1)
    assert density.prob(*density.interval(0.9)) == pytest.approx(0.9)
    assert_allclose(density.hdr(0.9).ravel(), np.ravel(density.interval(0.9)), atol=1e-6 * width)
    assert np.isfinite(density.logpdf(4))


def test_angles_wrap():
    density = degrees([1.0], [720.0], [30.0])
    assert density.logpdf(-10) == pytest.approx(density.logpdf(710))
    assert density.prob(350, 10) == pytest.approx(2 * density.cdf(10))
    assert density.prob(-10, 10) == pytest.approx(1 - density.prob(10, 350))
    assert density.prob(0, 360) == pytest.approx(1)
    assert_allclose(density.modes(2), [[0, np.nan]], atol=1e-9)
    assert_allclose([density.mean(), density.dominant()], 0, atol=1e-9)
    low, high = density.interval(0.9)
    assert low > 300 and low + high == pytest.approx(360)
    assert density.span() == (0, 360)


@pytest.mark.parametrize("kappa", [0.0, 5.0])
def test_a_flat_circle_still_has_answers(kappa):
    density = degrees(np.full(36, 1 / 36), np.arange(36) * 10.0, np.full(36, kappa))
    assert density.ppf(0.25) == pytest.approx(90)
    assert np.isfinite([density.modes()[0], density.std()]).all()
    low, high = density.hdr(0.5)[0].T
    assert ((high - low) % 360).sum() == pytest.approx(180, abs=0.1)


def test_a_needle_on_a_slope_is_the_highest_mode():
    density = normal([0.999, 0.001], [0, 1.2345], [1, 1e-7])
    assert_allclose(density.modes(3), [[1.2345, 0, np.nan]], atol=1e-9)
    assert_allclose(density.hdr(0.5)[0, 1], 1.2345, atol=1e-6)


def test_a_needle_is_found_in_the_plane():
    covariances = [[np.eye(2), 1e-8 * np.eye(2)]]
    mixture = VectorNormalMixture(np.log([[0.999, 0.001]]), [[[0, 0], [0.5, 0.3]]], covariances)
    expected = [[[0.5, 0.3], [0, 0], [np.nan] * 2]]
    assert_allclose(density_of(mixture).modes(3), expected, atol=1e-6)


def test_a_grid_of_kernels_in_the_plane_integrates_to_one_and_has_two_modes():
    def square(axis):
        return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)

    means = square(np.arange(-10.0, 11))
    logits = np.logaddexp(-((means - 4) ** 2).sum(1) / 4, -5 - ((means + 4) ** 2).sum(1) / 4)
    covariances = np.broadcast_to(np.eye(2), (1, len(means), 2, 2))
    mixture = VectorNormalMixture(special.log_softmax(logits)[None], means[None], covariances)
    density = density_of(mixture)
    assert density.pdf_grid(square(np.arange(-16, 16, 0.5))).sum() / 4 == pytest.approx(1)
    assert_allclose(density.modes(3), [[[4, 4], [-4, -4], [np.nan] * 2]], atol=1e-3)


def test_components_far_apart():
    density = normal([0.3, 0.7], [-1e6, 1e6], [1e-3, 1e-3])
    assert_allclose(density.ppf([0.15, 0.65]), [[-1e6, 1e6]], atol=1e-8, rtol=0)
    assert_allclose(density.modes(3), [[1e6, -1e6, np.nan]], atol=1e-8, rtol=0)
    assert density[[0, 0]].prob(*density.hdr(0.9)[0].T).sum() == pytest.approx(0.9, abs=1e-5)


def test_the_far_tails():
    density = normal([0.5, 0.5], [0, 0], [1, 1])
    assert density.logpdf(1e6) == pytest.approx(stats.norm.logpdf(1e6))
    assert_allclose(density.prob(20, np.inf), stats.norm.sf(20))
    assert_allclose(density.ppf([0, 1e-200, 1]), [stats.norm.ppf([0, 1e-200, 1])])


def test_components_without_weight_change_nothing():
    log_weights = [[0, -np.inf, -800]] * 2
    density = density_of(NormalMixture(log_weights, [[0, 9, -5]] * 2, [[1, 1e-3, 1]]))
    assert_allclose(density.modes(2), [[0, np.nan]] * 2, atol=1e-9)
    assert_allclose(density.hdr(0.9), [[stats.norm.interval(0.9)]] * 2)
    assert_allclose(density.ppf(0.1), stats.norm.ppf(0.1))


@pytest.mark.parametrize("count", [2, 7, 300])
@pytest.mark.parametrize("narrowest", [1e-6, 1e-2, 0.5])
def test_quantiles_of_ragged_mixtures_are_those_that_scipy_finds(count, narrowest):
    rng = np.random.default_rng(count)
    weights = special.softmax(4 * rng.normal(size=(12, count)), axis=1)
    means = 3 * rng.normal(size=weights.shape)
    sds = np.exp(rng.uniform(np.log(narrowest), 0, weights.shape))
    levels = [1e-12, 1e-4, 0.05, 0.5, 0.95, 0.9999]
    found = density_of(NormalMixture(np.log(weights), means, sds)).ppf(levels)

    def gap(x, row, level):
        return weights[row] @ special.ndtr((x - means[row]) / sds[row]) - level

    for (row, column), quantile in np.ndenumerate(found):
        expected = optimize.brentq(gap, -50, 50, (row, levels[column]), xtol=1e-15)
        assert quantile == pytest.approx(expected, abs=1e-7 * sds[row].min() + 1e-11)


def test_a_committees_quantiles_take_about_two_passes_over_the_cdf(monkeypatch):
    rng = np.random.default_rng(0)
    means = rng.choice([-1.0, 0.0, 2.0], (20, 400)) + 0.1 * rng.normal(size=(20, 400))
    sds = 0.3 * np.exp(0.2 * rng.normal(size=means.shape))
    mixture = NormalMixture(np.full(means.shape, -np.log(400)), means, sds)
    points, cumulative = [], NormalMixture.cumulative

    def counted(self, x, rows):
        points.append(len(x))
        return cumulative(self, x, rows)

    monkeypatch.setattr(NormalMixture, "cumulative", counted)
    mixture.interval(0.9)
    assert 40 <= sum(points) <= 90  # 40 to a pass


def test_a_faint_kernel_whose_covariance_rounds_to_singular_does_no_harm():
    factor = np.array([[1, 0], [1e9, 1.0]])
    covariances = [[np.eye(2), factor @ factor.T]]
    mixture = VectorNormalMixture([[0.0, -50.0]], [[[0, 0], [0, 0]]], covariances)
    assert mixture.logpdf(np.zeros((1, 2))) == pytest.approx(-np.log(2 * np.pi))


def test_a_covariance_that_is_not_positive_definite_is_refused():
    mixture = VectorNormalMixture([[0.0]], [[[0, 0]]], [[[[1, 2], [2, 1]]]])
    with pytest.raises(ValueError, match="not positive definite"):
        mixture.logpdf(np.zeros((1, 2)))
