"""Where chains run, and how they go on."""

import itertools
import os
import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal

import bayesmdn as bm
from bayesmdn.mcmc import chain, chains, engine
from bayesmdn.mcmc.starts import starts
from tests.storage.version_1.write import table

X, y = bm.datasets.s_curve(60)
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1), "single")
SHORT = {"draws": 10, "tune": 10, "chains": 2, "cores": 1}

pytestmark = pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in iterations, at a second for each."""
    clock, move = SimpleNamespace(now=0.0, process_time=float), chain.Chain._move
    clock.monotonic = lambda: clock.now

    def timed(*arguments):
        clock.now += 1
        return move(*arguments)

    monkeypatch.setattr(chain.Chain, "_move", timed)
    for module in chain, chains, engine:
        monkeypatch.setattr(module, "time", clock)
    return clock


def interrupt_at(count):
    calls = itertools.count(1)

    def progress(*_):
        if next(calls) == count:
            raise KeyboardInterrupt

    return progress


def test_draws_do_not_depend_on_the_cores_and_chains_differ():
    serial, parallel = (bm.fit_mcmc(MODEL, X, y, **{**SHORT, "cores": cores}) for cores in (1, 2))
    assert_array_equal(serial.weights, parallel.weights)
    assert not np.allclose(*serial.weights)


def test_extending_gives_the_draws_of_one_longer_run_with_the_same_tuning():
    first = bm.fit_mcmc(MODEL, X, y, **SHORT)
    longer = first.extend(15, cores=1)
    assert_array_equal(longer.weights, bm.fit_mcmc(MODEL, X, y, **{**SHORT, "draws": 25}).weights)
    for name, value in vars(first.tunings[0]).items():
        assert_array_equal(getattr(longer.tunings[0], name), value)


def test_an_interrupted_run_returns_its_draws_and_resumes_exactly(tmp_path, clock):
    options = {**SHORT, "draws": 30, "checkpoint": tmp_path}
    with pytest.raises(KeyboardInterrupt):  # in the warm-up, with nothing to return
        bm.fit_mcmc(MODEL, X, y, **options, progress=interrupt_at(2))
    with pytest.warns(bm.ConvergenceWarning, match="interrupted"):
        part = bm.fit_mcmc(MODEL, X, y, **options, progress=interrupt_at(5))
    assert part.stop_reason == "interrupted"
    assert 0 < len(part.draws) < 30
    resumed = bm.fit_mcmc(MODEL, X, y, **options)
    assert clock.now == 2 * (10 + 30)  # no iteration was lost
    assert sorted(os.listdir(tmp_path)) == ["chain-0.npz", "chain-1.npz"]
    whole = bm.fit_mcmc(MODEL, X, y, **{**options, "checkpoint": None})
    assert_array_equal(resumed.weights, whole.weights)
    assert_array_equal(part.weights, whole.weights[:, : len(part.draws)])
    with pytest.raises(ValueError, match="does not hold draws of this problem"):
        bm.fit_mcmc(MODEL, X, 2 * y, **options)


@pytest.mark.parametrize(("budget", "tuned"), [(1e-9, False), (60, False), (300, True)])
@pytest.mark.parametrize("draws", [None, 1000])
def test_the_budget_bounds_the_whole_run(budget, tuned, draws, clock):
    with pytest.warns(bm.ConvergenceWarning, match="budget ran out"):
        fit = bm.fit_mcmc(MODEL, X, y, draws=draws, tune=60, chains=2, cores=1, budget=budget)
    assert budget <= clock.now <= budget + 2 * 3  # each chain ends its warm-up, and draws once
    assert (fit.stop_reason, fit.diagnostics.tuned) == ("budget", tuned)
    assert len(fit.draws) >= max(0.15 * budget, 1)


def test_a_checkpoint_finishes_a_warm_up_that_a_budget_cut_short(tmp_path, clock):
    options = {**SHORT, "tune": 60, "checkpoint": tmp_path}
    assert not bm.fit_mcmc(MODEL, X, y, **options, budget=20).diagnostics.tuned
    assert bm.fit_mcmc(MODEL, X, y, **options).diagnostics.tuned


def test_until_takes_the_place_of_convergence():
    seen = []

    def until(fit):
        seen.append(len(fit.draws))
        return len(seen) == 2

    with warnings.catch_warnings(action="error", category=bm.ConvergenceWarning):
        fit = bm.fit_mcmc(MODEL, X, y, **{**SHORT, "draws": None}, until=until)
    assert (seen, fit.stop_reason, fit.converged) == ([100, 150], "until", False)


def test_half_of_the_chains_start_away_from_the_guide():
    guide = bm.fit_evidence(MODEL, X, y, n_members=4, refine=0)
    sampling = replace(bm.fit_mcmc(guide.problem, **SHORT).sampling, chains=4)
    means = [gaussian.mean for gaussian in guide.posterior]
    found = starts(guide.problem, sampling, guide.posterior)
    at_guide = [any(np.array_equal(state.weights, mean) for mean in means) for state in found]
    assert at_guide == [True, False, True, False]


def test_chains_saved_in_the_first_format_can_be_extended():
    folder = Path(__file__).parents[1] / "storage" / "version_1"
    loaded = bm.load(folder / "mcmc.bmdn")
    rows = table(60, seed=0)
    longer = loaded.extend(2000, rows[["x"]], rows["angle"], cores=1)
    assert_array_equal(longer.weights[:, :30], loaded.weights)
    old, new = (np.mean(part) for part in np.split(longer.probes, [30], axis=1))
    assert new == pytest.approx(old, abs=loaded.probes.mean(axis=2).std())
    # Six of the hyperprior's sds, beyond which only rounding could take a chain.
    assert np.abs(longer.draws.log_alpha).max() < 24


def test_a_checkpoint_must_be_a_folder(tmp_path):
    (tmp_path / "file").touch()
    for checkpoint in True, tmp_path / "file":
        with pytest.raises(ValueError, match="checkpoint must be a folder"):
            bm.fit_mcmc(MODEL, X, y, checkpoint=checkpoint)


def test_new_and_extended_chains_use_every_core_unless_joblib_is_told_otherwise(monkeypatch):
    asked, as_finished = [], chains.as_finished

    def record(tasks, n_jobs):
        asked.append(n_jobs)
        return as_finished(tasks, 1)

    monkeypatch.setattr(chains, "as_finished", record)
    fit = bm.fit_mcmc(MODEL, X, y, **{**SHORT, "cores": None})
    fit.extend(2)
    with parallel_config(n_jobs=1):
        fit.extend(2)
    assert asked == [-1, -1, None]


@pytest.mark.parametrize("precondition", [True, False])
def test_a_loaded_fit_extends_as_the_original_does(precondition, tmp_path):
    fit = bm.fit_mcmc(MODEL, X, y, **SHORT, precondition=precondition)
    bm.save(fit, tmp_path / "f")
    loaded = bm.load(tmp_path / "f")
    assert_array_equal(loaded.extend(5, X, y, cores=1).weights, fit.extend(5, cores=1).weights)
    with pytest.raises(ValueError, match="needs the training rows"):
        loaded.extend(5)
    with pytest.raises(ValueError, match="X and y are both needed"):
        loaded.extend(5, X)
    with pytest.raises(ValueError, match="X and y are both needed"):
        fit.loo(sample_weight=y)


def test_growth_stops_at_what_can_be_stored_or_afforded(monkeypatch):
    problem, options = MODEL.bind(X, y), {**SHORT, "draws": None}
    monkeypatch.setattr(engine, "FIRST_DRAWS", 10)
    monkeypatch.setattr(engine, "MAX_STORED_NUMBERS", 2 * 20 * problem.n_weights)
    assert len(bm.fit_mcmc(problem, **options).draws) == 20
    monkeypatch.setattr(engine, "GRADIENTS", 1)
    assert len(bm.fit_mcmc(problem, **options).draws) == 10
    assert len(bm.fit_mcmc(problem, **options, budget=1000).draws) == 20
