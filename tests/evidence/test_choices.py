"""The number of kernels, the members that predict, and why a fit stops."""

import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn.evidence.committee import sound_members


def branches(count, n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n_rows)
    return x, np.sin(x) + 2 * rng.integers(count, size=n_rows) + rng.normal(0, 0.1, n_rows)


@pytest.mark.parametrize(("count", "least", "most"), [(1, 1, 2), (3, 3, 5), (7, 7, 12)])
def test_the_number_of_kernels_follows_the_branches(count, least, most):
    problem = bm.MDN().bind(*branches(count, 500))
    assert least <= problem.model.kernels.n <= most


def test_the_choice_is_repeatable_stated_and_can_be_pinned():
    x, y = branches(2, 120)
    problem = bm.MDN().bind(x, y)
    fit = bm.fit_evidence(bm.MDN(), x, y, n_members=1)
    assert fit.problem.fingerprint == problem.fingerprint == problem.model.bind(x, y).fingerprint
    assert f"{problem.model.kernels.n} kernel(s) chosen by trial fits" in fit.summary()


def test_a_member_that_never_found_the_signal_is_left_out():
    x, y = branches(1, 150)
    problem = bm.MDN(bm.MLP(4), bm.Gaussian(1)).bind(x, y)
    fit = bm.fit_evidence(problem, n_members=2)
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        flat = bm.fit_evidence(problem, n_members=1, start_alpha=1e6, max_rounds=2)
    runs = (*fit.committee, *flat.committee)
    joined = replace(fit, committee=runs, sound=sound_members(runs, 150))
    assert joined.sound == (True, True, False)
    np.testing.assert_allclose(joined.predict(x).std(), fit.predict(x).std())
    assert "left out of predictions" in joined.summary()


@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_fit_converges_without_a_warning(seed):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 200)
    with warnings.catch_warnings(action="error"):
        fit = bm.fit_evidence(bm.MDN(), x, np.sin(2 * x) + rng.normal(0, 0.1, 200), seed=seed)
    assert fit.converged and f"({fit.stop_reason})" in fit.summary()


@pytest.mark.parametrize(
    ("fitter", "limit"), [(bm.fit_evidence, "max_rounds"), (bm.fit_ml, "max_steps")]
)
def test_a_fit_that_is_cut_short_says_why(fitter, limit):
    with pytest.warns(bm.ConvergenceWarning, match=limit):
        fit = fitter(bm.MDN(bm.MLP(3), bm.Gaussian(2)), *branches(2, 60), **{limit: 3})
    assert not fit.converged and fit.stop_reason == limit


def test_a_member_fails_only_if_it_is_far_behind_by_evidence_and_by_expected_loss():
    """The first pair of gaps is of a sound member beside one that overfits replicated rows."""
    members = [
        SimpleNamespace(log_evidence=-1000 * evidence, expected_loss=lambda gap=loss: 1000 * gap)
        for evidence, loss in [(0, 0), (0.07, 0.5), (0.5, 0.07), (0.3, 0.3)]
    ]
    assert sound_members(members, 1000) == (True, True, True, False)
