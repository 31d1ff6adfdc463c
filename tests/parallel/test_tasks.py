import os
import sys
from functools import partial

import joblib
import pytest

import bayesmdn as bm
from bayesmdn.parallel import run_each, use_workers


def test_jobs_are_other_processes_and_results_keep_their_order():
    ticks = []
    with use_workers(jobs=2):
        *squares, worker = run_each(
            [*(partial(pow, i, 2) for i in range(5)), os.getpid], None, ticks.append
        )
    assert squares == [0, 1, 4, 9, 16] and ticks == [1, 2, 3, 4, 5, 6]
    assert worker != os.getpid()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_joblibs_other_backends(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        *squares, worker = run_each([*(partial(pow, i, 2) for i in range(3)), os.getpid], None)
    assert squares == [0, 1, 4]
    assert (worker != os.getpid()) == (backend == "multiprocessing")


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")
def test_negative_jobs_count_back_from_every_core():
    problem = bm.MDN(bm.Linear(), bm.Gaussian(1), "single").bind(*bm.datasets.s_curve(30))
    one = -joblib.cpu_count() - 1  # joblib never goes below one
    assert run_each([os.getpid] * 2, one) == [os.getpid()] * 2
    assert len(bm.fit_evidence(problem, n_members=2, n_jobs=one).members) == 2
    chains = bm.fit_mcmc(problem, draws=2, tune=2, chains=2, cores=one)
    assert chains.extend(1, cores=one).weights.shape[:2] == (2, 3)
    for wrong in 0, -1.0, True:
        with pytest.raises(ValueError, match=r"n_jobs must be an integer.*-2 for all but one"):
            bm.fit_evidence(problem, n_jobs=wrong)


def test_by_default_tasks_run_here():
    with use_workers():
        assert run_each([os.getpid] * 2, None) == [os.getpid()] * 2


@pytest.mark.parametrize(
    "address",
    [
        "",
        "8786",
        ":8786",
        "head",
        "head:port",
        "head:99999",
        "http://head:8787",
        "head:1/status",
        "a b:1",
        "[::1",
    ],
)
def test_a_malformed_address_is_refused_before_dask_sees_it(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "bayesmdn.parallel.cluster", None)
    with pytest.raises(ValueError, match="must be HOST:PORT"), use_workers(address):
        pass


def test_a_scheduler_and_jobs_exclude_each_other(monkeypatch):
    monkeypatch.setitem(sys.modules, "bayesmdn.parallel.cluster", None)
    with pytest.raises(ValueError, match="give one of them"), use_workers("head:1", 2):
        pass
