"""The evidence engine against closed forms, quadrature, Netlab and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special, stats
from sklearn.linear_model import BayesianRidge

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from tests.cases import differences
from tests.reference import netlab

KNOWN = netlab("evidence_glm")
DESIGN, TARGETS = np.column_stack([KNOWN["x"], np.ones(25)]), KNOWN["t"].ravel()
NEGLIGIBLE = 1e-10
WIDTH = np.sqrt((3 + np.sqrt(6)) / 12)


@pytest.fixture(scope="module")
def regression():
    prior = bm.Prior("single", hyperprior=None, bias_precision=NEGLIGIBLE)
    model = bm.MDN(
        bm.Linear(bias=False), bm.Gaussian(1, scale="constant"), prior, standardise=False
    )
    return bm.fit_evidence(model, DESIGN, TARGETS)


def test_linear_regression_equals_netlab(regression):
    assert regression.converged
    assert regression.alpha["weights"] == pytest.approx(KNOWN["alpha"], rel=1e-6)
    assert np.exp(-2 * regression.weights[-1]) == pytest.approx(KNOWN["beta"], rel=1e-6)
    assert regression.gamma["weights"] == pytest.approx(KNOWN["gamma"], rel=1e-6)
    weights = np.append(KNOWN["weights"]["w1"], KNOWN["weights"]["b1"])
    assert_allclose(regression.weights[:-1], weights, rtol=1e-5)
    assert_allclose(np.linalg.inv(regression.covariance[:-1, :-1]), KNOWN["hessian"], rtol=1e-5)


def test_linear_regression_equals_bayesian_ridge(regression):
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    ridge = BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(DESIGN, TARGETS)
    assert regression.alpha["weights"] == pytest.approx(ridge.lambda_, rel=1e-6)
    assert_allclose(regression.weights[:-1], ridge.coef_, rtol=1e-5)
    variance = np.einsum("ni,ij,nj->n", DESIGN, ridge.sigma_, DESIGN)
    found = regression.predict(DESIGN, "laplace").variance_split().weights
    assert_allclose(found, variance, rtol=1e-4)


def test_log_evidence_is_the_closed_form_times_the_scales_occam_factor(regression):
    covariance = np.eye(25) / KNOWN["beta"] + DESIGN @ DESIGN.T / KNOWN["alpha"]
    closed_form = stats.multivariate_normal.logpdf(TARGETS, cov=covariance)
    occam = 0.5 * np.log(NEGLIGIBLE / (2 * 25))
    assert regression.log_evidence == pytest.approx(closed_form + occam, abs=1e-5)


def laplace_error(n_rows, seed):
    """Of the log evidence of two weights, against quadrature."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    y = (rng.random(n_rows) < special.expit(1.5 * x)) + WIDTH * rng.normal(size=n_rows)
    kernels, prior = bm.FixedGaussian(2, bounds=(0, 1)), bm.Prior("single", alpha=0.5)
    model = bm.MDN(bm.Linear(bias=False), kernels, prior, standardise=False)
    fit = bm.fit_evidence(model, x, y, refine=0)
    # Only the weights' difference enters the likelihood, and its prior variance is 4.
    slopes = np.linspace(-12, 12, 1201)
    upper = special.expit(slopes[:, None] * x)
    lower_pdf, upper_pdf = stats.norm.pdf(y, [[0], [1]], WIDTH)
    log_joint = np.log(upper * upper_pdf + (1 - upper) * lower_pdf).sum(axis=1)
    log_joint += stats.norm.logpdf(slopes, 0, 2)
    return abs(fit.log_evidence - special.logsumexp(log_joint) - np.log(0.02))


def test_log_evidence_approaches_quadrature_as_rows_grow():
    errors = [np.mean([laplace_error(n, seed) for seed in range(4)]) for n in (30, 300, 3000)]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 0.005


def test_the_exact_update_maximises_the_evidence_and_mackays_does_not():
    X, y = s_curve(200)
    prior = bm.Prior("single", hyperprior=None)
    problem = bm.MDN(bm.Linear(), bm.FixedGaussian(4), prior).bind(X, y)

    def slope(update):
        alpha = bm.fit_evidence(problem, update=update, tolerance=1e-4, refine=0).alpha["weights"]
        lower, upper = (
            bm.fit_evidence(problem.with_prior(replace(prior, alpha=alpha * step)), refine=0)
            for step in np.exp([-0.01, 0.01])
        )
        return (upper.log_evidence - lower.log_evidence) / 0.02

    assert abs(slope("exact")) < 0.2 * abs(slope("mackay"))


@pytest.mark.parametrize("update", ["mackay", "cheap"])
@pytest.mark.parametrize("schedule", ["newton", "quasi-newton"])
def test_updates_end_at_their_own_fixed_point(update, schedule):
    prior = bm.Prior("single", hyperprior=bm.Gamma(1, 2))
    problem = bm.MDN(bm.RBF(3), bm.FixedGaussian(5), prior).bind(*s_curve(100))
    options = {"update": update, "schedule": schedule, "tolerance": 1e-4, "max_rounds": 300}
    fit = bm.fit_evidence(problem, refine=0, **options)
    penalised = problem.network.labels()["role"] != "bias"
    count = fit.gamma["weights"] if update == "mackay" else penalised.sum()
    assert fit.converged
    expected = (count + 2) / ((fit.weights[penalised] ** 2).sum() + 4)
    assert fit.alpha["weights"] == pytest.approx(expected, rel=1e-3)


def test_gamma_and_covariance_follow_their_definitions_under_overlapping_penalties():
    problem = bm.MDN(bm.RBF(4), bm.FixedGaussian(12)).bind(*s_curve(100))
    fit, prior = bm.fit_evidence(problem, refine=0), problem.prior
    penalties = [prior.basis.matrix_weights(np.diag(spectrum)) for spectrum in prior.spectra]
    precision = prior.basis.matrix_weights(np.diag(prior.precision(fit.committee[0].laplace.alpha)))
    values, vectors = linalg.eigh(problem.hessian(fit.weights), precision)
    covariance = vectors / (1 + np.maximum(values, 0)) @ vectors.T
    assert_allclose(fit.covariance, covariance, atol=1e-6)
    assert fit.history["clipped"].iloc[-1] == (values < -1e-8).sum() > 0
    for name, penalty in zip(prior.names, penalties, strict=True):
        expected = fit.alpha[name] * np.trace((np.linalg.inv(precision) - covariance) @ penalty)
        assert fit.gamma[name] == pytest.approx(expected, abs=1e-6)


def test_blocks_drop_the_curvature_between_the_parts_and_keep_that_within():
    problem = bm.MDN(bm.Linear(), bm.Gaussian(2), bm.Prior("single", alpha=0.5)).bind(*s_curve(80))
    fit = bm.fit_evidence(problem, curvature="blocks", n_members=1, refine=0)
    parts = problem.kernels.parts[problem.network.labels()["output"]]
    fisher, same = problem.fisher(fit.weights), parts[:, None] == parts
    precision = np.diag(problem.prior.precision(np.array([0.5])))
    assert_allclose(np.linalg.inv(fit.covariance), same * fisher + precision, atol=1e-6)


def test_moderated_alpha_solves_the_variational_update_and_alpha_does_not():
    model = bm.MDN(bm.RBF(4), bm.FixedGaussian(10), bm.Prior("single", hyperprior=None))
    fit = bm.fit_evidence(model, *s_curve(200), refine=80)
    (gaussian,), own = fit.posterior, fit.problem.network.labels()["role"] != "bias"
    expected = 1 / np.mean((gaussian.mean**2 + gaussian.covariance.diagonal())[own])
    assert fit.moderated_alpha["weights"] == pytest.approx(expected, rel=0.01)
    assert fit.alpha["weights"] != pytest.approx(expected, rel=0.01)


def test_point_mode_is_a_stationary_point_of_the_posterior_that_is_sampled():
    X, y = s_curve(100)
    problem = bm.MDN(bm.Linear(), bm.Gaussian(2), bm.Prior("single", alpha=1.0)).bind(X, y)

    def steepest(point):
        w = bm.fit_evidence(problem, point=point, n_members=1, refine=0).weights
        return np.abs(differences(problem.log_posterior, w)).max()

    assert steepest("mode") < 1e-4 < 0.1 < steepest("marginal")
