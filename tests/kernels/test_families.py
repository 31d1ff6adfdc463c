"""Each family against SciPy, and its Fisher information against simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayesmdn as bm
from bayesmdn._core import packed
from bayesmdn.kernels.gate import Gate
from bayesmdn.kernels.scale import ScaleLink
from tests.cases import data, differences


def kernels_of(family, kind, **options):
    X, y = data(kind)
    model = bm.MDN(bm.Linear(), family, target=bm.Real(), **options)
    return model.bind(X, y).kernels, y.reshape(len(y), -1)


@pytest.mark.parametrize("logit_sd", [1, 500])
def test_fixed_gaussians_have_the_reports_width_at_any_logits(logit_sd):
    kernels, y = kernels_of(bm.FixedGaussian(40, bounds=(-10, 29)), "real")
    z = logit_sd * np.random.default_rng(0).normal(size=(40, len(y)))
    each = stats.norm.logpdf(y.T, np.arange(-10, 30)[:, None], 0.6738873386790492)
    expected = special.logsumexp(special.log_softmax(z, axis=0) + each, axis=0)
    assert_allclose(-kernels.nll_and_grad(z, kernels.encode(y))[0], expected, rtol=1e-10)


def test_fixed_von_mises_against_scipy():
    kernels, y = kernels_of(bm.FixedVonMises(12, period=360), "degrees", standardise=False)
    z = np.random.default_rng(0).normal(size=(12, len(y)))
    kappa = (0.6738873386790492 * np.pi / 6) ** -2
    each = stats.vonmises.pdf(np.radians(y.T), kappa, np.arange(12)[:, None] * np.pi / 6)
    expected = (special.softmax(z, axis=0) * each).sum(axis=0) * np.pi / 180
    assert_allclose(np.exp(kernels.log_likelihood(z, kernels.encode(y))), expected)


@pytest.mark.parametrize("kappa", [0.1, 10, 1e3, 1999, 2001, 1e6])
def test_von_mises_is_accurate_at_any_concentration(kappa):
    kernels, _ = kernels_of(bm.VonMises(1, period=360), "degrees", standardise=False)
    angles = 0.3 + np.array([-1.0, 0.2, 2.0]) / np.sqrt(max(kappa, 1))
    t, z = kernels.encode(np.degrees(angles)[:, None]), np.array([0.3, -0.5 * np.log(kappa)])

    def errors(point):
        return kernels.nll_and_grad(np.tile(point[:, None], 3), t)

    expected = stats.vonmises.logpdf(angles, kappa, 0.3) + np.log(np.pi / 180)
    assert_allclose(-errors(z)[0], expected, rtol=1e-8)
    assert_allclose(errors(z)[1], differences(lambda p: errors(p)[0], z), rtol=1e-4, atol=1e-6)
    curvature = packed.unpack(kernels.curvature(np.tile(z[:, None], 3), t), 2)
    assert_allclose(curvature, differences(lambda p: errors(p)[1], z, 1e-4), rtol=1e-4, atol=1e-4)


def test_full_covariance_is_a_triangular_factor_of_the_precision():
    kernels, y = kernels_of(bm.Gaussian(1, covariance="full"), "triple", standardise=False)
    z = np.array([0.1, -0.2, 0.3, -0.5, 0.0, 0.4, 0.7, -0.3, 0.2])
    factor = np.exp(-z[3:6, None]) * np.array([[1, z[6], z[7]], [0, 1, z[8]], [0, 0, 1]])
    expected = stats.multivariate_normal.logpdf(y, z[:3], np.linalg.inv(factor.T @ factor))
    assert_allclose(
        kernels.log_likelihood(np.tile(z[:, None], len(y)), kernels.encode(y)), expected
    )


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        (bm.Gaussian(1), "rounded"),
        (bm.Gaussian(1), "pair"),
        (bm.Gaussian(1, covariance="full"), "triple"),
        (bm.VonMises(1, period=360), "degrees"),
        (bm.StudentT(1, df=3), "rounded"),
    ],
)
def test_fisher_information_is_the_mean_curvature(family, kind):
    kernels, _ = kernels_of(family, kind)
    z = 0.4 * np.random.default_rng(0).normal(size=(kernels.n_outputs, 1))
    y = kernels.mixture(z[:, None]).sample(20_000, np.random.default_rng(1)).reshape(20_000, -1)
    curvatures = kernels.curvature(np.tile(z, len(y)), kernels.encode(y))
    allowed = 5 * curvatures.std(axis=1) / np.sqrt(len(y)) + 1e-9
    assert (np.abs(kernels.fisher(z, None)[:, 0] - curvatures.mean(axis=1)) < allowed).all()


def test_a_tree_gate_multiplies_its_softmaxes():
    logits = np.random.default_rng(0).normal(size=(8, 1))
    top, left, right = (special.softmax(part[:, 0]) for part in np.split(logits, [2, 5]))
    expected = np.concatenate([top[0] * left, top[1] * right])
    assert_allclose(np.exp(Gate((2, 3)).log_weights(logits))[:, 0], expected)


def test_scales_are_floored_and_bounded_smoothly():
    link = ScaleLink(np.array(0.01), np.array(0.0))
    z = np.array([-500, -9.0, -4.0, 0.0, 2.5, 500])
    log_sd, derivative = link.with_derivative(z)
    assert log_sd[0] == pytest.approx(np.log(0.01), abs=1e-4)
    assert log_sd[-1] == pytest.approx(4.0)
    assert_allclose(derivative, differences(link.log_sd, z).diagonal(), atol=1e-8)
    assert_allclose(
        link.second_derivative(z),
        differences(lambda v: link.with_derivative(v)[1], z).diagonal(),
        atol=1e-8,
    )


def test_fading_against_its_formula():
    coefficients = np.array([[0.9], [0.09], [0.01]])
    shortfall = np.maximum(np.log(0.05 / coefficients), 0)
    kept = coefficients * np.exp(-16 * shortfall**3 / (shortfall**3 + 1.5**3))
    gate, logits = Gate((3,), threshold=0.05), np.log(coefficients) + 2
    assert_allclose(np.exp(gate.log_mixing(logits)), kept / kept.sum())
    assert_allclose(gate.fading_penalty(logits), -np.log(kept.sum()))
