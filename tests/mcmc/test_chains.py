"""Where chains run, and how they go on."""

import os
import tempfile
from dataclasses import replace

import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal

import bayesmdn as bm
from bayesmdn.mcmc import chains, engine

X, y = bm.datasets.s_curve(60)
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1), "single")
SHORT = {"draws": 10, "tune": 10, "chains": 2, "cores": 1}


def test_a_worker_that_cannot_see_the_callers_disk(tmp_path, monkeypatch):
    disk, advance = tmp_path / "disk", chains.advance
    disk.mkdir()

    def elsewhere(*arguments):
        hidden = disk.rename(tmp_path / "hidden")
        draws = advance(*arguments)
        assert not disk.exists()
        hidden.rename(disk)
        return draws

    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    monkeypatch.setattr(chains, "advance", elsewhere)
    remote = bm.fit_mcmc(MODEL, X, y, **SHORT, checkpoint=disk / "kept")
    assert sorted(os.listdir(disk / "kept")) == ["chain-0.npz", "chain-1.npz"]
    monkeypatch.setattr(chains, "advance", None)
    resumed = bm.fit_mcmc(MODEL, X, y, **SHORT, checkpoint=disk / "kept")
    assert_array_equal(resumed.weights, remote.weights)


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
    # A file does not say whether the gradient was compiled; NumPy's has the same coordinates.
    bm.save(replace(fit, sampling=replace(fit.sampling, compiled=not precondition)), tmp_path / "f")
    loaded = bm.load(tmp_path / "f")
    assert_array_equal(loaded.extend(5, X, y, cores=1).weights, fit.extend(5, cores=1).weights)
    with pytest.raises(ValueError, match="needs the training rows"):
        loaded.extend(5)
    with pytest.raises(ValueError, match="X and y are both needed"):
        loaded.extend(5, X)
    with pytest.raises(ValueError, match="X and y are both needed"):
        fit.loo(sample_weight=y)


def test_doubling_stops_at_what_can_be_stored(monkeypatch):
    problem = MODEL.bind(X, y)
    monkeypatch.setattr(engine, "FIRST_DRAWS", 5)
    monkeypatch.setattr(engine, "MAX_STORED_NUMBERS", 2 * 15 * problem.n_weights)
    assert len(bm.fit_mcmc(problem, **{**SHORT, "draws": None}).draws) == 10
