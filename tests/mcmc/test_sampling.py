from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import bayesmdn as bm
from bayesmdn.datasets import crossing_lines, s_curve
from bayesmdn.mcmc.loo import leave_one_out
from bayesmdn.posterior.draws import Draws
from bayesmdn.posterior.export import linearised_log_likelihood
from tests.cases import problem

X, y = s_curve(60)
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1), bm.Prior("single", hyperprior=bm.LogNormal(0, 2)))
SHORT = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}
ROUNDING = {} if az.__version__.startswith("0.") else {"round_to": "none"}


@pytest.fixture(scope="module")
def fit():
    return bm.fit_mcmc(MODEL, X, y, chains=2, cores=1)


def test_the_defaults_converge_and_give_arviz_data(fit):
    assert fit.converged
    assert fit.alpha["weights"].shape == fit.idata["sample_stats"]["diverging"].shape
    pointwise = fit.idata["log_likelihood"]["y"].values
    assert_allclose(pointwise[1, 5], fit.problem.predict(fit.weights[1, 5], X).logpdf(y))
    assert fit.stop_reason == "converged"
    assert "\nconverged\n" in fit.summary()


def test_loo_is_near_the_evidence_fits_and_arviz_compares_them(fit):
    evidence = bm.fit_evidence(fit.problem).to_arviz()
    table = az.compare({"mcmc": fit.idata, "evidence": evidence}, **ROUNDING)
    column = "elpd_loo" if "elpd_loo" in table else "elpd"
    assert table.loc["mcmc", column] == pytest.approx(fit.loo().elpd, abs=0.02)
    assert table.loc["evidence", column] == pytest.approx(fit.loo().elpd, abs=1.5)
    assert fit.loo().elpd < fit.predict(X).logpdf(y).sum() - 1


def test_linearised_log_likelihoods_are_exact_for_small_moves():
    bound, _, _ = problem("heads", "gaussian", weighted=True)
    centre, move = np.random.default_rng(0).normal(size=(2, bound.n_weights)) * [[0.5], [1e-5]]
    found = linearised_log_likelihood(bound, centre, (centre + move)[None])[0]
    before, after = (bound.likelihood.pointwise(w) for w in (centre, centre + move))
    assert np.abs(found - after).max() < 1e-3 * np.abs(after - before).max()


def test_label_switching_is_not_a_failure_to_converge():
    bound = bm.MDN(bm.Linear(), bm.Gaussian(2), "per-kernel").bind(*crossing_lines(150))
    found = bm.fit_mcmc(bound, draws=300, tune=150, chains=1, cores=1)
    draws = found.draws
    swapped = draws.weights.reshape(1, 300, 3, 2, 2)[:, ::-1, :, ::-1].reshape(1, 300, -1)
    log_alpha = np.roll(draws.log_alpha, 3, axis=2)[:, ::-1]
    both = bm.MCMCFit.of(bound, Draws.join([draws, Draws(swapped, log_alpha, {})], 0), None)
    assert np.abs(np.diff(both.weights.mean(axis=1), axis=0)).max() > 1
    assert both.diagnostics.rhat < 1.05


def test_chains_that_disagree_or_diverge_have_not_converged(fit):
    shifted = fit.weights.copy()
    shifted[0] *= 0.5
    apart = bm.MCMCFit.of(fit.problem, replace(fit.draws, weights=shifted), None)
    assert "disagree" in apart.diagnostics.problems[0]
    diverging = {"diverging": np.random.default_rng(0).random(fit.weights.shape[:2]) < 0.1}
    assert "diverged" in replace(fit, draws=replace(fit.draws, statistics=diverging)).summary()


def test_convergence_takes_the_limits_that_pymc_does(fit):
    rng, shape = np.random.default_rng(0), fit.probes.shape
    draws = replace(fit.draws, log_alpha=rng.normal(size=fit.draws.log_alpha.shape))
    independent = rng.normal(size=shape)
    assert replace(fit, draws=draws, probes=independent).converged
    apart = replace(fit, draws=draws, probes=independent + np.array([0, 0.35])[:, None, None])
    assert 1.01 < apart.diagnostics.rhat < 1.05
    assert not apart.converged
    assert apart.diagnostics.settled == {"weights": True}
    drifting = replace(draws, log_alpha=np.sort(draws.log_alpha, axis=1))
    unsettled = replace(fit, draws=drifting, probes=independent)
    assert unsettled.diagnostics.settled == {"weights": False}
    assert "may be wrong: weights" in unsettled.summary()


def test_a_row_that_is_certain_stops_neither_convergence_nor_loo():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 0.6, 200)
    x[0] = 60
    labels = rng.random(200) < special.expit(3 * (x - 1))
    model = bm.MDN(bm.Linear(), bm.Categorical(), "single", standardise=False)
    found = bm.fit_mcmc(model, x, labels, chains=2, cores=1)
    assert np.ptp(found.probes[..., 0]) == 0
    assert found.converged
    assert found.loo().pointwise[0] == pytest.approx(0, abs=1e-12)
    stuck = replace(found.draws, weights=0 * found.weights, log_alpha=0 * found.draws.log_alpha)
    assert "never moved" in bm.MCMCFit.of(found.problem, stuck, None).diagnostics.problems[0]


def test_loo_counts_a_weight_as_so_many_rows(fit):
    counts = 1 + np.arange(len(y)) % 3
    rows, weights = fit.problem.likelihood, np.concatenate(fit.weights)
    weighted = leave_one_out(rows.subset(np.arange(len(y)), counts), weights, 1)
    repeated = leave_one_out(rows.subset(np.repeat(np.arange(len(y)), counts)), weights, 1)
    for name in "elpd", "se", "effective_parameters":
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("efficiency", [0.01, 1])
@pytest.mark.parametrize("copies", [1, 12])
def test_loo_answers_for_short_or_sticky_chains(fit, efficiency, copies):
    rows, weights = fit.problem.likelihood.subset(np.arange(4)), fit.weights[0].repeat(copies, 0)
    for count in 1, 2, 20, 24, 25, 26, 30, 60, 230:
        found = leave_one_out(rows, weights[:count], efficiency)
        values = np.array([rows.pointwise(w) for w in weights[:count]])
        assert (values.min(axis=0) - 1e-9 <= found.pointwise).all()
        assert (found.pointwise <= values.max(axis=0) + 1e-9).all()
        assert not np.isnan(found.pareto_k).any()


def test_arvizs_global_settings_change_nothing(fit):
    def results():
        fresh = replace(fit)  # with nothing cached
        imported = bm.from_draws(fit.problem, fresh.idata)
        dims = fresh.idata["posterior"]["w"].dims
        return fresh.summary(), fresh.loo().elpd, dims, imported.weights.tolist()

    settings = {"data.sample_dims": ["sample"], "data.index_origin": 1, "stats.ci_prob": 0.5}
    settings |= {"stats.ic_scale": "deviance", "stats.ic_pointwise": False, "stats.round_to": 1}
    with az.rc_context({key: value for key, value in settings.items() if key in az.rcParams}):
        unusual = results()
    assert unusual == results()


def test_an_unconverged_run_warns_with_the_cause_and_the_depth_limit():
    with pytest.warns(bm.ConvergenceWarning, match="effective draws.*max_depth shortened 20 of 20"):
        short = bm.fit_mcmc(MODEL, X, y, **{**SHORT, "draws": 10}, max_depth=1)
    assert (short.converged, short.stop_reason) == (False, "draws")
    assert "max_depth shortened" in short.summary()
    assert np.isinf(short.loo().pareto_k).all()


def test_reweighting_matches_sampling_under_the_other_hyperprior(fit):
    other = bm.LogNormal(1, 0.6)
    direct = bm.fit_mcmc(
        replace(MODEL, prior=bm.Prior("single", hyperprior=other)), X, y, chains=2, cores=1
    )
    before, after, expected = (
        np.log(f.alpha["weights"]) for f in (fit, fit.reweight(other), direct)
    )
    # Resampling keeps about 60% of the effective draws.
    error = np.sqrt(1 / (0.6 * az.ess(before)) + 1 / az.ess(expected)) * expected.std()
    assert after.mean() == pytest.approx(expected.mean(), abs=3.5 * error)
    assert after.std() == pytest.approx(expected.std(), abs=3.5 * error / np.sqrt(2))
    assert before.std() != pytest.approx(expected.std(), abs=3.5 * error / np.sqrt(2))
    with pytest.raises(ValueError, match="degenerate"):
        fit.reweight(bm.LogNormal(8, 0.1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.fit_mcmc(MODEL, X, y, draws=0), "draws must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, draws=10**9), "fewer draws"),
        (lambda: bm.fit_mcmc(MODEL, X, y, target_accept=1), "target_accept must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, guide="fit"), "guide must be"),
        (lambda: bm.fit_mcmc(replace(MODEL, prior=bm.Prior(hyperprior=None)), X, y), "flat"),
        (lambda: bm.fit_mcmc(MODEL, X, y, budget=0), "budget must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, until=True), "until must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, until=bool, draws=5), "until must be"),
        (lambda: bm.fit_mcmc(MODEL), "X and y"),
        (lambda: bm.to_pymc(MODEL), "problem must be"),
        (lambda: bm.from_draws(MODEL.bind(X, y), {}), "idata must be"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
