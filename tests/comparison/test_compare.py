import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from tests.cases import problem

X, y = s_curve(150)
X_TEST, Y_TEST = s_curve(120, seed=1)
PRIOR = bm.Prior("smooth", hyperprior=bm.LogNormal(-1, 1), bias_precision=0.3)
MODEL = bm.MDN(bm.RBF(3, skip=False), bm.FixedGaussian(8), PRIOR)


@pytest.fixture(scope="module")
def fit():
    return bm.fit_evidence(MODEL, X, y)


@pytest.fixture(scope="module")
def far_off():
    return bm.fit_evidence(replace(MODEL, prior=bm.Prior("smooth", alpha=100)), X, y)


@pytest.fixture(scope="module")
def validated(fit):
    return bm.validate(fit, X, y, X_test=X_TEST, y_test=Y_TEST, chains=4, cores=1)


@pytest.fixture(scope="module")
def comparison(fit, validated):
    """A verdict is firm before the alphas have settled, so the chains go on."""
    return bm.compare(fit, validated.reference.extend(300, cores=1), X_TEST, Y_TEST)


def test_sampling_stops_once_the_verdict_is_firm(validated):
    assert validated.verdict == "adequate"
    assert validated.reference.stop_reason == "until" and validated.reference_error <= 0.02


def test_the_engines_agree_on_a_small_model(comparison):
    table = comparison.predictive
    assert comparison.verdict == table.loc["moderated", "verdict"] == "adequate"
    assert list(table.index) == ["map", "probit", "laplace", "moderated", "reference"]
    assert comparison.alphas.loc["weights", "inside"]
    assert comparison.recommended is comparison.fits["moderated"]
    assert comparison.answers[1].short == "Yes" and comparison.suitability.gain > 0.3
    assert table.loc["moderated", "tv"] < table.loc["laplace", "tv"]
    assert table.loc["map", "weight_variance_ratio"] == 0
    assert 0.5 < table.loc["moderated", "weight_variance_ratio"] < 2


def test_the_table_against_a_direct_calculation(fit, comparison):
    ours, theirs = fit.predict(X_TEST, "laplace"), comparison.reference.predict(X_TEST)
    grid, row = np.linspace(-1, 2, 3001), comparison.predictive.loc["laplace"]
    tv = 0.5 * np.abs(ours.pdf_grid(grid) - theirs.pdf_grid(grid)).sum(axis=1) * 0.001
    assert comparison.row_tv["laplace"].mean() == pytest.approx(tv.mean(), rel=0.01)
    assert row["tv_low"] < tv.mean() < row["tv_high"]
    assert row["tv"] == pytest.approx(tv.mean(), abs=comparison.reference_error)
    assert row["tv_95"] == pytest.approx(np.quantile(tv, 0.95), rel=0.01)
    excess = theirs.logpdf(Y_TEST) - ours.logpdf(Y_TEST)
    assert row["nll_difference"] == pytest.approx(excess.mean())
    assert row["nll_difference_se"] == pytest.approx(excess.std(ddof=1) / np.sqrt(120))


def test_alpha_forced_far_off_is_inadequate(far_off, comparison):
    found = bm.compare(far_off, comparison.reference, X_TEST, Y_TEST)
    assert found.verdict == "inadequate" and found.recommended is comparison.reference
    assert found.answers[2].short == "The MCMC fit"
    assert not found.alphas.loc["weights", "inside"]
    assert "regularises those weights more" in " ".join(found.reasons)
    assert "leaving alpha free" in found.reasons[-1]


@pytest.mark.parametrize("draws", [1, 10])
def test_chains_of_a_few_draws_are_inconclusive(fit, draws):
    found = bm.validate(fit, X, y, draws=draws, tune=20, chains=2, cores=1)
    assert found.verdict == "inconclusive"
    assert "moves, of the 20 needed" in found.reasons[0]
    assert not found.alphas["settled"].any() and found.alphas["inside"].isna().all()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["verdict"] == "inconclusive"


def test_nothing_is_claimed_of_an_unsettled_alpha(far_off, comparison):
    reference = comparison.reference
    apart = reference.draws.log_alpha + np.arange(4)[:, None, None]
    unsettled = replace(reference, draws=replace(reference.draws, log_alpha=apart))
    found = bm.compare(far_off, unsettled, X_TEST, max_rows=10)
    assert found.verdict == "inadequate"
    assert found.alphas.loc["weights", "inside"] is pd.NA
    assert "alpha of 'weights'" not in " ".join(found.reasons)


def test_methods_that_give_the_same_density_share_a_row(fit, comparison):
    unrefined = bm.fit_evidence(fit.problem, refine=0)
    rows = bm.compare(unrefined, comparison.reference, X_TEST[:3]).distinct_predictions().index
    assert list(rows) == ["moderated = laplace", "map", "probit", "reference"]
    assert len(comparison.distinct_predictions()) == 5


def test_several_named_fits_share_one_reference(fit, far_off, comparison):
    found = bm.compare({"free": fit, "forced": far_off}, comparison.reference, X_TEST, max_rows=30)
    assert found.predictive["verdict"].tolist()[:2] == ["adequate", "inadequate"]
    assert found.alphas["inside"].xs("weights", level="class").to_dict() == {
        "free": True,
        "forced": False,
    }
    assert found.to_dict()["predictive"]["free"]["nll"] is None
    assert len(found.row_tv) == 30


@pytest.mark.parametrize(
    ("options", "most"), [({"method": "quick"}, 15), ({"budget": 40}, 40), ({}, 600)]
)
def test_sampling_gets_what_is_left_of_the_budget(fit, comparison, monkeypatch, options, most):
    given = {}

    def exhausted(problem, **arguments):
        given.update(arguments)
        return replace(comparison.reference, stop_reason="budget")

    monkeypatch.setattr("bayesmdn.comparison.validation.fit_mcmc", exhausted)
    found = bm.validate(fit, X_test=X_TEST[:5], **options)
    assert most / 4 <= given["budget"] < most
    assert found.verdict == "adequate" and "used up its budget" in found.reasons[0]


@pytest.mark.parametrize(
    ("network", "kernels", "prior"),
    [("mlp", "full", "per-unit"), ("rbf", "von-mises", "per-kernel"), ("linear", "classes", None)],
)
def test_every_kind_of_target_is_compared(network, kernels, prior):
    bound, X, y = problem(network, kernels, prior=prior)
    fit = bm.fit_evidence(bound, n_members=2)
    found = bm.validate(fit, X_test=X[:5], y_test=y[:5], draws=10, tune=10, chains=2, cores=1)
    table = found.predictive.drop(index="reference")
    assert ((table["tv_low"] <= table["tv"]) & (table["tv"] < table["tv_high"])).all()
    assert np.isfinite(table[["nll", "crps", "mixing_difference"]]).all(axis=None)
    assert len(found.alphas) == len(bound.prior.names)


def test_fits_of_different_problems_are_refused(fit, comparison):
    with pytest.raises(ValueError, match="different problems"):
        bm.compare(bm.fit_evidence(MODEL, X[1:], y[1:], refine=0), comparison.reference, X_TEST)
    with pytest.raises(ValueError, match="reference must be"):
        bm.compare(fit, fit, X_TEST)
    with pytest.raises(ValueError, match="not the 150 rows"):
        bm.validate(fit, X_TEST, Y_TEST)
    with pytest.raises(ValueError, match="y has shape"):
        bm.validate(fit, X, y, X_test=X_TEST, y_test=Y_TEST[1:])
