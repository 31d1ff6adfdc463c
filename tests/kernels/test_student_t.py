"""Student-t kernels against SciPy, quadrature, a known truth and the other engine."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayesmdn as bm
from bayesmdn.comparison.distances import distances
from bayesmdn.comparison.scores import crps
from bayesmdn.distributions import NormalMixture
from bayesmdn.kernels.student_t import StudentTMixture
from tests.cases import data
from tests.mixtures import density_of


def student(df, means=(0.0,), scale=1.0):
    ones = np.ones((1, len(means)))
    return density_of(StudentTMixture(np.log(ones / ones.sum()), [means], scale * ones, df * ones))


def over_the_line(function, *breaks):
    ends = [-np.inf, *breaks, np.inf]
    return sum(integrate.quad(function, a, b, limit=200)[0] for a, b in pairwise(ends))


@pytest.mark.parametrize("df", [2.1, 4, 30, 1e9])
def test_one_component_is_scipys_t(df):
    density, truth = student(df, [5.0], 0.1), stats.t(df, 5, 0.1)
    for y in (-1e6, 4.7, 5.0, 5.5):
        assert density.logpdf(y) == pytest.approx(truth.logpdf(y))
        assert_allclose(density.cdf(y), truth.cdf(y))
    assert_allclose(density.prob(7, np.inf), truth.sf(7))
    levels = [1e-30, 1e-6, 0.3, 0.5, 0.999]
    assert_allclose(density.ppf(levels)[0], truth.ppf(levels), rtol=1e-7)
    assert_allclose([density.mean(), density.std()], [[5], [truth.std()]])
    assert_allclose(density.modes(2), [[5, np.nan]])
    for p in (0.5, 0.9999, 1 - 1e-7):
        assert_allclose(density.hdr(p)[0, 0], truth.interval(p), rtol=1e-5)


@pytest.mark.parametrize("df", [2.1, 4])
@pytest.mark.parametrize("y", [0.3, -40.0, 1e4])
def test_crps_keeps_the_tails_between_distant_components(df, y):
    def cdf(x):
        return stats.t.cdf(x - np.array([0, 100]), df).mean()

    breaks = sorted([y, -10, 10, 90, 110, 1000])
    expected = over_the_line(lambda x: (cdf(x) - (x > y)) ** 2, *breaks)
    assert crps(student(df, [0.0, 100.0]), y) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("df", [3, 4])
def test_distances_from_a_normal_keep_the_tails(df):
    normal = density_of(NormalMixture([[0.0]], [[0.5]], [[1.5]]))
    p, q = stats.t(df), stats.norm(0.5, 1.5)
    found = distances(normal, student(df))
    kl = over_the_line(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), 0)
    assert found.kl == pytest.approx(kl, rel=2e-3)
    tv = over_the_line(lambda x: abs(p.pdf(x) - q.pdf(x)), -10, 0, 10) / 2
    assert found.tv == pytest.approx(tv, abs=1e-4)


@pytest.mark.parametrize("variance", [0.1, 1, 3, 100])
def test_an_uncertain_mean_gives_nearly_the_convolution(variance):
    model = bm.MDN(bm.Linear(), bm.StudentT(1), standardise=False, resolution=0)
    kernels = model.bind(*data("real")).kernels
    mixture = kernels.mixture(np.zeros((2, 1, 1)), np.full((1, 1, 1, 1), variance))
    x = np.linspace(-100, 100, 2001)
    exact = 0.1 * np.convolve(stats.t.pdf(x, 4), stats.norm.pdf(x, 0, variance**0.5), "same")
    assert 0.1 * np.abs(mixture.pdf_grid(x) - exact).sum() / 2 < 0.02
    assert mixture.std() ** 2 == pytest.approx(2 + variance)


def test_no_scale_is_below_half_the_resolution():
    kernels = bm.MDN(bm.Linear(), bm.StudentT(1), target=bm.Real()).bind(*data("rounded")).kernels
    assert kernels.mixture(np.full((2, 1, 1), -50.0)).scales == pytest.approx(0.5, rel=1e-4)


def test_what_has_no_variance_or_several_targets_is_refused():
    with pytest.raises(ValueError, match="df must be above 2"):
        bm.StudentT(1, df=2)
    with pytest.raises(ValueError, match="df must be a positive, finite"):
        bm.StudentT(1, df=np.inf)
    with pytest.raises(ValueError, match="2 columns, but StudentT models one target"):
        bm.MDN(kernels=bm.StudentT()).bind(*data("pair"))


def line_with_t_noise(n_rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, n_rows)
    return x, 3 + 2 * x + 0.2 * rng.standard_t(4, n_rows)


def test_the_mean_the_spread_and_the_far_quantiles_of_t_noise_are_found():
    n_rows, x, noise = 1000, np.linspace(-0.8, 0.8, 9), stats.t(4, scale=0.2)
    # Three standard errors for a line in each, from the Fisher information, at the outermost x.
    allowed = 3 * np.sqrt((1 + 3 * 0.8**2) / n_rows)
    of_mean, of_log_scale = allowed * 0.2 * np.sqrt(7 / 5), allowed * np.sqrt(7 / 8)

    def errors(family):
        model = bm.MDN(bm.MLP(4), family)
        density = bm.fit_evidence(model, *line_with_t_noise(n_rows), n_members=2).predict(x)
        tails = (density.ppf([0.001, 0.999]).T - (3 + 2 * x)) / noise.ppf([[0.001], [0.999]])
        found = density.mean() - (3 + 2 * x), np.log(density.std() / noise.std()), np.log(tails)
        return [np.abs(error).max() for error in found]

    mean, std, tails = errors(bm.StudentT())
    assert mean < of_mean and std < of_log_scale and tails < of_log_scale
    assert errors(bm.Gaussian(1))[2] > of_log_scale


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")  # short chains suffice here
def test_the_engines_agree_and_their_fits_are_saved(tmp_path):
    x, y = line_with_t_noise(120)
    model = bm.MDN(bm.Linear(), bm.StudentT(1))
    fitted = bm.fit_evidence(model, x, y)
    sampled = bm.fit_mcmc(model, x, y, draws=200, tune=200, chains=2, cores=1)
    reference = sampled.predict(x[:20])
    assert distances(fitted.predict(x[:20]), reference).tv.mean() < 0.02
    wrong = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1)), x, y)
    assert distances(wrong.predict(x[:20]), reference).tv.mean() > 0.05
    for fit in (fitted, sampled):
        bm.save(fit, tmp_path / "fit.bmdn")
        loaded = bm.load(tmp_path / "fit.bmdn")
        assert_allclose(loaded.predict(x).logpdf(y), fit.predict(x).logpdf(y), rtol=1e-12)
