from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bayesmdn as bm
from bayesmdn.comparison.checks import alphas, shape
from tests import cases

SHORT = {"chains": 1, "cores": 1, "tune": 60}


@pytest.fixture(scope="module")
def linear():
    """Regression with the noise pinned at 1: at any one alpha the Gaussian is exact."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6, 8))
    y = X @ rng.normal(0, 0.5, 8) + rng.normal(size=6)
    prior = bm.Prior("single", hyperprior=bm.LogNormal(0, 2), bias_precision=1e8)
    model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(1, scale="shared"), prior, standardise=False)
    fit = bm.fit_evidence(model, X, y, refine=0)
    reference = bm.fit_mcmc(fit.problem, draws=1000, precondition=True, **SHORT)
    X_test = 2 * rng.normal(size=(20, 8))
    return (
        fit,
        reference,
        bm.diagnose(fit, reference, X_test, draws=4000, precondition=True, **SHORT),
        X,
        y,
    )


def test_an_exact_gaussian_leaves_only_the_error_of_fixing_alpha(linear):
    errors = linear[2].errors.loc["laplace"]
    assert errors["gaussian"] < 0.025 < errors["alpha"]
    assert abs(errors["total"] - errors["alpha"]) <= errors["gaussian"]


def test_the_fixed_run_holds_the_fitted_alpha(linear):
    fit, _, found, *_ = linear
    assert (found.fixed["laplace"].alpha["weights"] == fit.alpha["weights"]).all()


def test_profiles_of_a_gaussian_are_the_quadratic(linear):
    fit, _, found, X, _ = linear
    np.testing.assert_allclose(found.profiles["true"], found.profiles["quadratic"], atol=0.02)
    largest = np.linalg.eigvalsh(X.T @ X)[-1] / fit.alpha["weights"]
    assert found.profiles["eigenvalue"].iloc[0] == pytest.approx(largest, rel=1e-4)


def test_whitened_draws_of_a_gaussian_are_standard_normal(linear):
    table = linear[2].whitened.loc["laplace"]
    assert table["mean"].abs().max() < 0.15
    np.testing.assert_allclose(table["sd"], 1, atol=0.15)
    np.testing.assert_allclose(table["high"], 1.645, atol=0.3)


def test_the_evidence_curve_is_the_closed_form_and_follows_the_histogram(linear):
    *_, found, X, y = linear
    curve = found.alpha_curves["weights"]
    exact = [stats.multivariate_normal(cov=np.eye(6) + X @ X.T / a).logpdf(y) for a in curve.index]
    np.testing.assert_allclose(curve["log_evidence"], exact, atol=1e-3)
    widths = np.log(curve["high"] / curve["low"])
    assert widths @ curve["laplace"] == pytest.approx(1)
    assert 0.5 * widths @ (curve["laplace"] - curve["sampled"]).abs() < 0.1


def test_gamma_is_the_trace_of_the_hat_matrix(linear):
    fit, _, found, X, y = linear
    hat = X @ np.linalg.solve(X.T @ X + fit.alpha["weights"] * np.eye(8), X.T)
    np.testing.assert_allclose(found.gamma["gamma"], np.trace(hat), rtol=1e-3)
    np.testing.assert_allclose(found.gamma["sampled"], np.trace(hat), atol=0.5)
    variances = np.diag(hat) * (y - hat @ y) ** 2 + np.diag(hat) ** 2 / 2
    assert found.gamma.loc["all weights", "waic"] == pytest.approx(variances.sum(), rel=0.25)


def test_a_row_of_weight_two_counts_as_two_rows(linear):
    fit, _, found, X, y = linear
    model = replace(fit.problem.model, resolution=0)
    weighted = bm.fit_evidence(model, X, y, sample_weight=np.full(6, 2))
    repeated = bm.fit_evidence(model, np.tile(X, (2, 1)), np.tile(y, 2))
    first, second = (
        alphas.effective_parameters(each, found.fixed["laplace"], True)
        for each in (weighted, repeated)
    )
    np.testing.assert_allclose(first, second, rtol=1e-3)


def test_a_one_sided_posterior_blames_the_gaussian():
    X, y = bm.datasets.s_curve(40)
    model = bm.MDN(bm.Linear(), bm.FixedGaussian(6), bm.Prior("single", alpha=0.01))
    fit = bm.fit_evidence(model, X, y, refine=0)
    reference = bm.fit_mcmc(fit.problem, draws=100, **SHORT)
    found = bm.diagnose(fit, reference, X, draws=100, **SHORT)
    errors = found.errors.loc["laplace"]
    assert errors["gaussian"] > 2 * errors["alpha"] > 0
    assert (found.profiles["true"] - found.profiles["quadratic"]).abs().max() > 2
    assert found.whitened.loc["laplace", "mean"].abs().max() > 0.5
    assert not found.alpha_curves


def test_axes_factorise_the_covariance_under_the_smooth_prior():
    fit = bm.fit_evidence(cases.problem("linear", "fixed")[0], refine=0, max_rounds=2)
    axes = shape.PrincipalAxes.of(fit.problem.prior, fit.committee[0].laplace)
    np.testing.assert_allclose(axes.steps.T @ axes.steps, fit.covariance, atol=1e-7)
    np.testing.assert_allclose(axes.duals @ axes.steps.T, np.eye(len(axes.mean)), atol=1e-7)


def test_without_labels_it_says_what_is_left_out():
    problem, X, _ = cases.problem("mlp", "fixed", prior="per-unit")
    fit, short = bm.fit_evidence(problem, n_members=1), {**SHORT, "tune": 10, "max_depth": 3}
    reference = bm.fit_mcmc(problem, draws=10, guide=fit, **short)
    found = bm.diagnose(fit, reference, X, classes=[], directions=[0, 2], draws=10, **short)
    with pytest.raises(ValueError, match="swap labels"):
        _ = found.whitened
    with pytest.raises(ValueError, match="classes"):
        bm.diagnose(fit, reference, X, classes=["unit 0"])
    assert found.gamma["sampled"].isna().all()
    assert found.gamma.loc["all weights", "waic"] > 0
    assert found.profiles.index.unique("direction").tolist() == [0, 2]
    assert "The reference has not converged" in found.summary()


@pytest.mark.parametrize(
    "bad", [{"directions": [9]}, {"directions": 0}, {"classes": "weights"}, {"max_rows": 0}]
)
def test_bad_arguments_are_named(linear, bad):
    fit, reference, _, X, _ = linear
    with pytest.raises(ValueError, match=next(iter(bad))):
        bm.diagnose(fit, reference, X, **bad)


def test_wrong_fits_are_refused(linear):
    fit, reference, _, X, y = linear
    with pytest.raises(ValueError, match="fit must come from fit_evidence"):
        bm.diagnose(reference, reference, X)
    with pytest.raises(ValueError, match="reference must be an MCMCFit"):
        bm.diagnose(fit, fit, X)
    for other in (fit.problem.with_targets(-y), fit.problem.with_prior(bm.Prior("ard"))):
        with pytest.raises(ValueError, match="fit and reference differ"):
            bm.diagnose(replace(fit, problem=other), reference, X)
