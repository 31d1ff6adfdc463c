import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats

import bayesmdn as bm
from bayesmdn.comparison.checks import Calibration
from bayesmdn.comparison.checks.calibration import Experiment
from bayesmdn.comparison.checks.uniformity import UniformRanks
from bayesmdn.posterior.gaussian import GaussianPosterior
from comparisons.checks.calibration import ranked
from tests import cases


def regression(**prior):
    """The noise is pinned at 1, so that at a fixed alpha the Gaussian is the posterior."""
    rng = np.random.default_rng(0)
    prior = bm.Prior("single", bias_precision=1e8, **prior)
    model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(1, scale="shared"), prior, standardise=False)
    return model.bind(rng.normal(size=(5, 4)), rng.normal(size=5))


def test_false_alarms_come_at_the_stated_rate():
    test, rng = UniformRanks(60, 19), np.random.default_rng(1)
    p = np.array([test.p_value(rng.integers(20, size=60)) for _ in range(4000)])
    assert 0.035 < (p <= 0.05).mean() < 0.06


def test_with_one_draw_it_is_the_binomial_test():
    ranks = np.repeat([0, 1], [14, 26])
    assert UniformRanks(40, 1).p_value(ranks) == pytest.approx(
        stats.binomtest(14, 40).pvalue, abs=0.006
    )


@pytest.mark.parametrize(("shift", "scale"), [(0.5, 1), (0, 0.5), (0, 2)])
def test_shifted_narrow_and_wide_posteriors_fail(shift, scale):
    rng = np.random.default_rng(0)
    ranks = (rng.normal(shift, scale, (200, 19)) < rng.normal(size=(200, 1))).sum(axis=1)
    assert UniformRanks(200, 19).p_value(ranks) < 0.01


def test_the_band_agrees_with_the_verdict():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(20):
        found = Calibration(pd.DataFrame(rng.integers(5, size=(30, 2))), 4, 0.5)
        excess, band = found.excess.to_numpy(), found.band.to_numpy()
        assert (
            found.uniform == ((band[:, :1] - 1e-9 < excess) & (excess < band[:, 1:] + 1e-9)).all()
        )
        verdicts.append(found.uniform)
    assert any(verdicts) and not all(verdicts)


def test_mcmc_is_calibrated_and_half_or_twice_its_width_is_not():
    prior = bm.Prior("single", hyperprior=bm.LogNormal(0, 1), bias_precision=1.0)
    problem = bm.MDN(bm.Linear(), bm.Gaussian(2), prior).bind(*bm.datasets.s_curve(10))
    experiment = Experiment(problem, problem, "mcmc", "", 19, 2, {"tune": 20, "max_depth": 4})
    found = [experiment.simulation(rng) for rng in np.random.default_rng(0).spawn(70)]
    assert {"alpha (weights)", "log likelihood"} <= set(found[0][0])
    assert [ranked(found, width).p_value > 0.01 for width in (0.5, 1, 2)] == [False, True, False]


def test_mcmc_under_a_wrong_prior_is_not_calibrated():
    prior = bm.Prior("single", hyperprior=bm.LogNormal(0, 1))
    problem = bm.MDN(bm.Linear(bias=False), bm.FixedGaussian(3), prior).bind(
        *bm.datasets.s_curve(10)
    )
    options = {"draws": 9, "thin": 3, "tune": 25, "level": 0.01}
    other = bm.Prior(hyperprior=bm.LogNormal(4, 1))
    wrong = bm.calibrate(problem, simulations=6, simulate_from=other, **options)
    assert not wrong.uniform
    assert "NOT uniform" in wrong.summary()
    assert wrong.ranks["alpha (weights)"].mean() > 7


def test_the_truth_is_drawn_with_the_factor_against_faint_kernels():
    prior = bm.Prior("single", alpha=1, bias_precision=0.2)
    problem = bm.MDN(bm.Linear(), bm.Gaussian(2), prior).bind(*bm.datasets.s_curve(20))
    experiment, rng = Experiment(problem, problem, "mcmc", "", 1, 1, {}), np.random.default_rng(0)
    found = [problem.fading_penalty(experiment._truth(rng)[0][0]) for _ in range(200)]
    plain = np.array([problem.fading_penalty(w) for w in problem.prior.sample(4000, rng)[0]])
    error = 4 * np.std(found) / np.sqrt(len(found))
    assert np.mean(found) == pytest.approx(np.average(plain, weights=np.exp(-plain)), abs=error)
    assert np.mean(found) != pytest.approx(plain.mean(), abs=error)


def test_an_exact_gaussian_is_calibrated_and_a_wrong_prior_is_not():
    options = {"engine": "evidence", "method": "laplace", "point": "mode", "level": 0.01}
    options["max_rounds"] = 4
    assert bm.calibrate(regression(alpha=1), simulations=40, **options).uniform
    other = bm.Prior(alpha=0.03, bias_precision=1e8)
    wrong = bm.calibrate(regression(alpha=1), simulations=15, simulate_from=other, **options)
    assert not wrong.uniform


def test_an_engine_that_ignores_the_data_fails(monkeypatch):
    problem = regression(alpha=0.1)
    monkeypatch.setattr(
        GaussianPosterior,
        "draw",
        lambda posterior, count, rng: problem.prior.sample(count, rng)[0],
    )
    found = bm.calibrate(problem, engine="evidence", simulations=15, point="mode", max_rounds=4)
    assert found.p_values["log likelihood"] < 0.001 < found.p_values["size (weights)"]


@pytest.mark.parametrize("kernels", ["classes", "von-mises", "diagonal"])
def test_other_targets_and_committees_give_the_same_ranks_in_any_worker(kernels):
    prior = bm.Prior("per-kernel", alpha=1, bias_precision=1)
    problem = cases.problem("linear", kernels, prior=prior)[0]
    options = {"engine": "evidence", "simulations": 5, "n_members": 2, "max_rounds": 2, "refine": 0}
    ranks = bm.calibrate(problem, **options).ranks
    with parallel_config("threading"):
        pd.testing.assert_frame_equal(ranks, bm.calibrate(problem, n_jobs=2, **options).ranks)
    assert ranks.isin(range(20)).all(axis=None)
    assert ranks["log likelihood"].nunique() > 1
    assert any("kernel 0" in name for name in ranks) == problem.kernels.identifiable


@pytest.mark.parametrize(
    "bad",
    [
        {"engine": "nuts"},
        {"method": "map"},
        {"simulations": 1},
        {"thin": 0},
        {"level": 1e-6},
        {"simulate_from": bm.Prior("ard")},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        bm.calibrate(regression(), **bad)


def test_what_cannot_be_simulated_is_refused():
    with pytest.raises(ValueError, match="sample_weight"):
        bm.calibrate(cases.problem("linear", "fixed", weighted=True)[0])
    with pytest.raises(ValueError, match="hyperprior"):
        bm.calibrate(regression(hyperprior=None))


def test_only_the_members_that_predict_are_calibrated(monkeypatch):
    monkeypatch.setattr(bm.EvidenceFit, "active_members", property(lambda fit: fit.committee[:1]))
    counts, draw = [], GaussianPosterior.draw
    monkeypatch.setattr(
        GaussianPosterior, "draw", lambda b, n, rng: counts.append(n) or draw(b, n, rng)
    )
    problem = cases.problem("linear", "classes", prior=bm.Prior("single", alpha=1))[0]
    bm.calibrate(problem, engine="evidence", simulations=5, n_members=2, max_rounds=2, refine=0)
    assert counts == [19] * 5
