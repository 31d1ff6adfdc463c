"""The sketched curvature, against the whole matrix that it stands for."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesmdn as bm
from bayesmdn._core import packed
from bayesmdn.datasets import s_curve
from bayesmdn.evidence.curvature import sketch
from bayesmdn.evidence.curvature.sketch import SketchBackend
from bayesmdn.evidence.curvature.sketch_factorisation import SketchFactorisation
from bayesmdn.evidence.regimes import SKETCH
from bayesmdn.networks.propagation import LowRankCovariance, propagator
from tests.cases import KERNELS, NETWORKS, problem, random_weights

X, y = s_curve(400)
X_TEST, Y_TEST = s_curve(2000, seed=100)


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def nll(fit):
    return -fit.predict(X_TEST).logpdf(Y_TEST).mean()


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("kernels", ["tree", "full", "von-mises", "classes", "zeros"])
def test_a_sketch_squares_to_the_fisher_form(network, kernels):
    bound, _, _ = problem(network, kernels, weighted=True)
    w, sketches = random_weights(bound), SketchBackend(*setting(bound))
    sketches.size = 2000
    matrix = sketches.at(w, np.ones(len(w)), None).matrix
    assert relative_error(matrix.T @ matrix, bound.fisher(w)) < 0.15


def setting(bound):
    return bound.likelihood, bound.prior, SKETCH, np.random.default_rng(0)


@pytest.mark.parametrize("name", ["fixed", "fixed-grid", "fixed-circle"])
def test_fixed_kernels_random_gradients_vary_as_the_exact_curvature_says_on_average(name):
    kernels, rng = problem("linear", name)[0].kernels, np.random.default_rng(0)
    z = np.tile(rng.normal(size=(kernels.n_outputs, 1)), 20_000)
    targets = kernels.mixture(z[:, None]).sample(1, rng)[0].reshape(z.shape[1], -1)
    expected = packed.unpack(kernels.curvature(z, kernels.encode(targets)).mean(axis=1), len(z))
    assert relative_error(np.cov(kernels.random_gradients(z, None, rng)), expected) < 0.05


def test_the_correction_removes_the_bias_of_a_small_sketch():
    rng, count, size = np.random.default_rng(0), 1500, 400
    precision, values = rng.uniform(0.5, 2, count), 1e4 * 0.95 ** np.arange(count)
    matrix = rng.normal(size=(size, count)) * np.sqrt(values * precision / size)
    factor = SketchFactorisation(matrix, precision)
    assert factor.correction > 1.7
    assert_allclose(factor.gamma, (values / (1 + values)).sum(), rtol=0.01)
    assert_allclose(factor.log_volume, np.log1p(values).sum(), atol=3)
    variances, stiff = 1 / precision / (1 + values), values > 10
    drawn = (factor.deviations(200, rng) ** 2).mean(axis=0) / variances
    assert_allclose([drawn[stiff].mean(), drawn[~stiff].mean()], 1, rtol=0.05)
    gammas = 1 - precision * factor.variances
    assert_allclose(gammas[stiff].sum(), (values / (1 + values))[stiff].sum(), rtol=0.03)


def test_woodbury_solves_the_sketched_system():
    rng = np.random.default_rng(0)
    matrix, precision, vector = (
        rng.normal(size=(30, 80)),
        rng.uniform(5, 9, 80),
        rng.normal(size=80),
    )
    factor = SketchFactorisation(matrix, precision)
    curvature = factor.correction * matrix.T @ matrix
    assert_allclose((curvature + np.diag(precision)) @ factor.solve(vector), vector, atol=1e-9)
    step = factor.correction * factor.damped_solver(2.0)(vector)
    assert_allclose((curvature + np.diag(3 * precision)) @ step, vector, atol=1e-9)


@pytest.mark.parametrize("network", NETWORKS)
def test_deviations_reach_the_outputs_as_their_covariance_does(network):
    bound, _, _ = problem(network, "constant-scale")
    draws = np.random.default_rng(0).normal(size=(5, bound.n_weights))
    trace = bound.network.trace(random_weights(bound), bound.likelihood.features)
    found, expected = (
        propagator(covariance)(trace.blocks(), len(trace.z))
        for covariance in (LowRankCovariance(draws), draws.T @ draws / 5)
    )
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "model", [bm.MDN(bm.RBF(8), bm.FixedGaussian(20)), bm.MDN(bm.RBF(8), bm.Gaussian(3))]
)
def test_a_sketched_fit_agrees_with_the_whole_one(model):
    whole, sketched = (
        bm.fit_evidence(
            model, X, y, curvature=curvature, n_members=1, refine=12 * (not model.kernels.adaptive)
        )
        for curvature in ("auto", "sketch")
    )
    assert abs(nll(sketched) - nll(whole)) < 0.03
    assert abs(sketched.log_evidence - whole.log_evidence) < 6
    assert_allclose(sum(sketched.gamma.values()), sum(whole.gamma.values()), rtol=0.2)


@pytest.mark.parametrize("kernels", KERNELS)
def test_every_family_fits_predicts_and_is_saved(kernels, tmp_path):
    bound, inputs, targets = problem("mlp", kernels)
    fit = bm.fit_evidence(bound, curvature="sketch", n_members=1, max_rounds=2, refine=1)
    bm.save(fit, tmp_path / "fit")
    for method in ("map", "probit", "laplace", "moderated"):
        found = fit.predict(inputs, method).logpdf(targets)
        assert np.isfinite(found).all()
        assert_array_equal(bm.load(tmp_path / "fit").predict(inputs, method).logpdf(targets), found)


@pytest.fixture(scope="module")
def wide():
    tracemalloc.start()
    fit = bm.fit_evidence(bm.MDN(bm.MLP((110, 110))), X[:100], y[:100], max_rounds=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return fit, peak


def test_many_weights_are_sketched_unasked_and_never_squared(wide):
    fit, peak = wide
    assert "curvature sketch" in str(fit.summary())
    assert peak < 8 * fit.problem.n_weights**2 / 4
    assert fit.to_arviz(draws=20).posterior["w"].shape[1:] == (20, fit.problem.n_weights)


def test_a_report_needs_no_matrix(wide, tmp_path):
    bm.write_report(wide[0], tmp_path / "page.html", X=X[:20], y=y[:20])
    assert "spectrum is left out" in (tmp_path / "page.html").read_text("utf-8")


def test_what_needs_the_matrix_says_how_to_get_it(wide):
    fit = wide[0]
    for name in ("covariance", "eigenvalues"):
        with pytest.raises(ValueError, match="curvature='fisher'"):
            getattr(fit, name)
    with pytest.raises(ValueError, match="curvature='fisher' needs a matrix over all"):
        bm.fit_evidence(fit.problem, curvature="fisher")
    with pytest.raises(ValueError, match="which a sketch lacks"):
        bm.fit_evidence(fit.problem, update="exact")


def test_the_summary_warns_of_a_sketch_that_is_too_small(monkeypatch):
    monkeypatch.setattr(sketch, "MOST_SIZE", 16)
    fit = bm.fit_evidence(bm.MDN(bm.MLP(8)), X, y, curvature="sketch", n_members=1, max_rounds=3)
    assert "TOO FEW" in str(fit.summary())
    assert not bm.fit_evidence(fit.problem, curvature="sketch", n_members=1).converged


def test_a_sketched_guide_is_refitted_for_the_preconditioner():
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y, curvature="sketch")
    sampled = bm.fit_mcmc(fit.problem, guide=fit, draws=30, tune=30, chains=1)
    assert sampled.sampling.precondition
    assert_allclose(sampled.weights.mean(axis=(0, 1)), fit.weights, atol=0.05)
