"""The model picks a regime, the rows change it smoothly, and an option changes what it names."""

from copy import copy
from dataclasses import asdict, replace
from itertools import combinations

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from bayesmdn.evidence import regimes
from bayesmdn.evidence.committee import committee_size
from bayesmdn.evidence.regimes import choose, resolve
from comparisons.regimes import MODELS, regime_table
from comparisons.tools import DOCS

X, y = s_curve(60)
X_TEST, Y_TEST = s_curve(500, seed=100)
SMALL = bm.MDN(bm.MLP(8), bm.Gaussian(3))
# Each model, with its regime, schedule, update, curvature, point, tolerance and most rounds.
GRID = {
    bm.MDN(bm.RBF(4), bm.FixedGaussian(8)): "fixed kernels fixed-point exact exact mode 0.02 100",
    bm.MDN(bm.RBF(9), bm.FixedGaussian(40)): "fixed kernels fixed-point exact exact mode 0.02 100",
    bm.MDN(bm.RBF(4), bm.Gaussian(1)): "regression fixed-point mackay fisher marginal 1e-07 200",
    bm.MDN(bm.Linear(), bm.Gaussian(3)): "experts fixed-point mackay fisher marginal 0.1 100",
    SMALL: "small network best-round mackay fisher marginal 0.05 150",
    bm.MDN(bm.MLP(3), bm.FixedGaussian(8)): "small network best-round mackay fisher mode 0.05 150",
    bm.MDN(bm.MLP(20), bm.Gaussian(3)): "network best-round mackay fisher marginal 0.05 150",
    bm.MDN(bm.MLP((64, 64)), bm.Gaussian(3)): "sketch best-round mackay sketch marginal 0.2 60",
}
SHOWN = ("regime", "schedule", "update", "curvature", "point", "tolerance", "max_rounds")


def as_if(problem, n_rows):
    twin = copy(problem)
    twin.settled = replace(problem.settled, n_rows=n_rows)
    return twin


@pytest.mark.parametrize(("model", "expected"), GRID.items())
def test_the_model_alone_picks_the_regime(model, expected):
    problem = model.bind(X, y)
    for n_rows in (10, 200, 201, 3000, 30_000, 30_001, 10**7):
        regime = resolve(as_if(problem, n_rows))
        assert " ".join(str(getattr(regime, name)) for name in SHOWN) == expected


@pytest.mark.parametrize(
    ("model", "n_rows", "expected"),
    [
        (SMALL, 600, (4, 0, 20, 0, False, 8)),
        (SMALL, 5000, (1, 10, 10, 0, True, 8)),
        (SMALL, 10**5, (1, 10, 10, 0, True, 4)),
        (bm.MDN(bm.MLP(20), bm.Gaussian(3)), 100, (1, 3, 18, 0, True, 8)),
        (bm.MDN(bm.MLP(20), bm.Gaussian(3)), 1000, (1, 3, 18, 0, True, 4)),
        (bm.MDN(bm.Linear(), bm.Gaussian(3)), 200, (4, 0, 0, 30, False, 8)),
        (bm.MDN(bm.Linear(), bm.Gaussian(3)), 10**5, (4, 10, 10, 0, False, 4)),
        (bm.MDN(bm.RBF(4), bm.FixedGaussian(8)), 10**5, (4, 10, 10, 30, False, 1)),
    ],
)
def test_the_effort_at_each_size(model, n_rows, expected):
    problem = as_if(model.bind(X, y), n_rows)
    regime = resolve(problem)
    steps = regime.newton_steps, regime.reuse_steps[0], regime.reuse_steps[-1], regime.refine
    assert (*steps, regime.single, committee_size(problem)) == expected


@pytest.mark.parametrize("model", [SMALL, bm.MDN(bm.RBF(10), bm.Gaussian(5))])
def test_one_more_row_changes_no_count_of_steps_by_more_than_one(model):
    problem = model.bind(X, y)
    found = [resolve(as_if(problem, n_rows)) for n_rows in range(150, 1100)]
    steps = [(r.newton_steps, r.reuse_steps[0], r.reuse_steps[-1], r.refine) for r in found]
    assert steps[0] != steps[-1]
    assert np.abs(np.diff(steps, axis=0)).max() == 1


def log_densities(problem, rows, seed=0, **options):
    fit = bm.fit_evidence(problem.on_rows(np.array(rows)), n_members=1, seed=seed, **options)
    return fit.predict(X_TEST).logpdf(Y_TEST)


def distance(*pairs):
    return np.mean([np.abs(first - second).mean() for first, second in pairs])


def test_the_row_that_ends_cheap_work_changes_an_mlp_by_less_than_the_seed_does():
    n_rows = regimes.CHEAP_WORK // 97
    problem = SMALL.bind(*s_curve(n_rows + 1))
    assert problem.n_weights == 97
    before, after = (
        [log_densities(problem, range(n), seed) for seed in range(3)] for n in (n_rows, n_rows + 1)
    )
    assert distance(*zip(before, after, strict=True)) < distance(*combinations(before, 2))


def test_the_201st_row_does_not_switch_refinement_off():
    problem = bm.MDN(bm.Linear(), bm.Gaussian(3)).bind(*s_curve(201))
    before, after = (log_densities(problem, range(n_rows)) for n_rows in (200, 201))
    unrefined = log_densities(problem, range(201), refine=0)
    assert distance((before, after)) < distance((before, unrefined))


def test_one_row_in_thirty_thousand_adds_only_its_own_likelihood_to_the_evidence():
    inputs, targets = s_curve(30_001)
    more = bm.MDN(bm.RBF(3), bm.FixedGaussian(6)).bind(inputs, targets)
    before, after = (bm.fit_evidence(p, refine=0) for p in (more.on_rows(np.arange(30_000)), more))
    own = before.predict(inputs[-1:], "map").logpdf(targets[-1:])[0]
    assert after.log_evidence - before.log_evidence == pytest.approx(own, abs=0.1)


@pytest.mark.parametrize("model", GRID)
def test_an_option_changes_only_what_it_names(model):
    problem = model.bind(X, y)
    default = asdict(resolve(problem))
    options = {"tolerance": 1e-9, "point": "mode", "schedule": "fixed-point", "update": "cheap"}
    for name, value in (options | {"refine": 3, "max_rounds": 7, "start_alpha": 5.0}).items():
        assert asdict(resolve(problem, **{name: value})) == default | {name: value}


def test_an_mlp_ends_at_its_best_round_unless_a_fixed_point_is_asked_for():
    problem = SMALL.bind(*s_curve(150))
    best = bm.fit_evidence(problem, n_members=1, tolerance=1e-3)
    assert best.stop_reason == "plateau"
    evidence = best.history["log_evidence"].to_numpy()
    assert evidence[-1] == pytest.approx(evidence[4:-1].max())
    assert "regime small network: schedule best-round" in best.summary()
    fixed = bm.fit_evidence(problem, n_members=1, schedule="fixed-point")
    assert fixed.stop_reason == "tolerance"
    assert fixed.history["residual"].iloc[-2] < fixed.settings.tolerance


@pytest.mark.parametrize("schedule", ["fixed-point", "best-round", "quasi-newton"])
def test_each_schedule_keeps_to_max_rounds_and_moves_in_even_one(schedule):
    problem = SMALL.bind(X, y)
    start = 0.1 * np.random.default_rng(0).normal(size=problem.n_weights)
    for limit in (1, 3):
        with pytest.warns(bm.ConvergenceWarning):
            fit = bm.fit_evidence(problem, schedule=schedule, max_rounds=limit, start=start)
        assert (len(fit.history), fit.stop_reason) == (limit, "max_rounds")
        assert problem.error(fit.weights) < problem.error(start)


def test_a_loaded_fit_keeps_its_settings_whatever_the_regimes_become(tmp_path, monkeypatch):
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(2)), X, y, n_members=1, refine=0)
    bm.save(fit, tmp_path / "fit")
    monkeypatch.setattr(regimes, "EXPERTS", regimes.SKETCH)
    assert choose(fit.problem).sketched
    loaded = bm.load(tmp_path / "fit")
    assert asdict(loaded.settings).items() <= asdict(fit.settings).items()
    assert str(loaded.summary()) == str(fit.summary())


def test_the_manuals_table_is_current():
    assert set(MODELS) == {r for r in vars(regimes).values() if isinstance(r, regimes.Regime)}
    assert regime_table() in (DOCS / "method.md").read_text("utf-8")
