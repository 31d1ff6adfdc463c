"""On a real cluster of two worker processes on loopback, results equal the serial ones."""

import os
import socket
import sys
import time
from contextlib import contextmanager
from functools import partial

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.model_selection import cross_val_score

import bayesmdn as bm
from bayesmdn.cli import main
from bayesmdn.parallel import run_each, use_workers

distributed = pytest.importorskip("distributed")

X, y = bm.datasets.s_curve(60)
LINEAR = bm.MDN(bm.Linear(), bm.Gaussian(1), "single")
SMALL = bm.MDN(bm.MLP(2), bm.Gaussian(2), target=bm.Real())
BRIEF = {"max_rounds": 3, "refine": 0}
SHORT = {"draws": 15, "tune": 15, "chains": 2}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
LOOPBACK["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **LOOPBACK) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def on_workers(client):
    """A block under Dask's backend, in which the workers must call the named function so often.

    The workers count the calls themselves, so work that stayed in this process would be missed.
    """

    def watch(module, name):
        owner = __import__(module, fromlist=[name])
        original, calls = getattr(owner, name), []

        def counted(*arguments, **options):
            calls.append(name)
            return original(*arguments, **options)

        setattr(owner, name, counted)
        distributed.watched = owner, name, original, calls

    def count():
        owner, name, original, calls = distributed.watched
        setattr(owner, name, original)
        return len(calls)

    @contextmanager
    def on_workers(function, calls, backend="dask"):
        client.wait_for_workers(2)
        client.run(watch, *function.rsplit(".", 1))
        try:
            with joblib.parallel_config(backend=backend):
                yield
        finally:
            counts = client.run(count)
        assert sum(counts.values()) == calls

    return on_workers


MEMBER = "bayesmdn.evidence.member.starting_weights"
ITERATION = "bayesmdn.mcmc.transition.Trajectory"


def assert_same_members(ours, theirs):
    for one, other in zip(ours.members, theirs.members, strict=True):
        assert_array_equal(one.weights, other.weights)
    assert_array_equal(ours.predict(X).logpdf(y), theirs.predict(X).logpdf(y))


def test_members(on_workers):
    with on_workers(MEMBER, 3):
        remote = bm.fit_evidence(SMALL, X, y, n_members=3, **BRIEF)
    assert_same_members(remote, bm.fit_evidence(SMALL, X, y, n_members=3, **BRIEF))


def test_select_distributes_models_and_within_them_members(on_workers):
    select = partial(bm.select, [SMALL, LINEAR], X, y, n_members=2, **BRIEF)
    with on_workers(MEMBER, 4):
        remote = select()
    serial = select()
    assert_frame_equal(remote.drop(columns="fit"), serial.drop(columns="fit"), check_exact=True)
    assert_same_members(remote["fit"][0], serial["fit"][0])


def test_cross_validation_of_the_decay(on_workers):
    validate = partial(bm.classical.cross_validate, LINEAR, X, y, decays=[0.1, 1], folds=2)
    with on_workers("bayesmdn.classical.cross_validation.train", 4):
        remote = validate()
    assert_frame_equal(remote, validate(), check_exact=True)


def test_cross_validation_in_scikit_learn(on_workers):
    estimator = bm.MDNRegressor(SMALL, random_state=0, options={"n_members": 2, **BRIEF})
    scores = partial(cross_val_score, estimator, X.reshape(-1, 1), y, cv=2, error_score="raise")
    with on_workers(MEMBER, 4):
        remote = scores()
    assert_array_equal(remote, scores())


def test_calibration(on_workers):
    model = bm.MDN(bm.Linear(), bm.Gaussian(1), bm.Prior("single", alpha=1, bias_precision=1))
    calibrate = partial(bm.calibrate, model, X, y, simulations=5, draws=4, thin=2, tune=10)
    with on_workers(ITERATION, 5 * (10 + 4 * 2)):
        remote = calibrate()
    assert_frame_equal(remote.ranks, calibrate().ranks)


def test_chains_with_progress_checkpoints_and_extension(on_workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    seen = []
    with on_workers(ITERATION, 2 * (15 + 15 + 5)):
        first = bm.fit_mcmc(LINEAR, X, y, **SHORT, checkpoint="kept")
        remote = first.extend(5, progress=lambda *step: seen.append(step))
    serial = bm.fit_mcmc(LINEAR, X, y, **SHORT, cores=1).extend(5, cores=1)
    assert_array_equal(remote.weights, serial.weights)
    assert seen[-1] == ("MCMC to 20 draws", 10, 10)
    assert sorted(os.listdir("kept")) == ["chain-0.npz", "chain-1.npz"]
    with on_workers(ITERATION, 0):
        resumed = bm.fit_mcmc(LINEAR, X, y, **SHORT, checkpoint="kept")
    assert_array_equal(resumed.weights, first.weights)


def test_the_backends_own_options_reach_dask(client):
    address, pid = next(iter(client.run(os.getpid).items()))
    with joblib.parallel_config("dask", workers=[address]):
        assert run_each([os.getpid] * 6, None) == [pid] * 6


def test_an_error_drops_the_tasks_that_have_not_begun(client, tmp_path):
    def slow(name):
        time.sleep(0.2)
        (tmp_path / name).touch()

    tasks = [partial(int, "one"), *(partial(slow, str(i)) for i in range(40))]
    with joblib.parallel_config("dask"), pytest.raises(ValueError, match="one") as held:
        run_each(tasks, None)
    client.submit(int, pure=False, priority=-1).result()  # which waits its turn behind the rest
    assert held.traceback and len(list(tmp_path.iterdir())) < 20


def test_one_job_or_core_stays_in_this_process(on_workers):
    with on_workers(ITERATION, 0):
        bm.fit_mcmc(LINEAR, X, y, **SHORT, cores=1)
    with on_workers(MEMBER, 0):
        bm.select([SMALL, LINEAR], X, y, n_members=2, n_jobs=1, **BRIEF)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command on the S-curve's table, and gives its exit code and its messages."""
    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.column_stack([X, y]), "%.17g", ",", header="x,t", comments="")

    def command(words):
        with pytest.raises(SystemExit) as stop:
            main(words.split())
        return stop.value.code, capsys.readouterr().err

    return command


FIT = "fit data.csv --target t --model linear -q"
CHAINS = "--draws 15 --tune 15 --chains 2"


@pytest.mark.parametrize(
    ("words", "function", "calls"),
    [
        (f"{FIT} --members 2", MEMBER, 2),
        (f"{FIT} --engine mcmc {CHAINS}", ITERATION, 2 * 30),
        ("select data.csv --target t --model linear --members 2 -q", MEMBER, 2),
    ],
)
def test_the_scheduler_flag(words, function, calls, command, client, on_workers):
    with on_workers(function, calls, backend="loky"):
        assert command(f"{words} -o remote --scheduler {client.scheduler.address}")[0] == 0
    assert command(f"{words} -o serial --jobs 1")[0] == 0
    assert_array_equal(bm.load("remote").weights, bm.load("serial").weights)


def test_the_comparing_commands_take_the_flag(command, client, on_workers, monkeypatch):
    monkeypatch.setattr(bm, "write_report", lambda *_: None)
    command(f"{FIT} -o fit")
    flags = f"{CHAINS} -q --scheduler {client.scheduler.address.removeprefix('tcp://')}"
    with on_workers(ITERATION, 4 * 30, backend="loky"):
        assert command(f"compare data.csv --target t --model linear {flags}")[0] == 0
        assert command(f"validate fit data.csv {flags}")[0] == 0


def test_workers_of_another_version_are_refused(command, client, monkeypatch):
    monkeypatch.setattr(bm, "__version__", "0.0.1")
    code, message = command(f"{FIT} -o fit --scheduler {client.scheduler.address}")
    assert code == 2 and "must have bayesmdn 0.0.1" in message


def test_a_workers_address_is_refused(command, client):
    code, message = command(f"{FIT} -o fit --scheduler {next(iter(client.nthreads()))}")
    assert code == 2 and "is a Dask Worker" in message


def test_a_cluster_without_workers(command, monkeypatch):
    monkeypatch.setattr("bayesmdn.parallel.cluster.PATIENCE", 1.0)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        code, message = command(f"{FIT} -o fit --scheduler {empty.scheduler_address}")
    assert code == 2 and "has no workers" in message


@pytest.mark.parametrize("listening", [False, True])
def test_a_port_where_nothing_answers(listening, command, monkeypatch):
    monkeypatch.setattr("bayesmdn.parallel.cluster.PATIENCE", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        code, message = command(f"{FIT} -o fit --scheduler 127.0.0.1:{held.getsockname()[1]}")
    assert code == 2 and "No Dask scheduler answered" in message


def test_without_the_extra(command, client, monkeypatch):
    monkeypatch.delitem(sys.modules, "bayesmdn.parallel.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, message = command(f"{FIT} -o fit --scheduler {client.scheduler.address}")
    assert code == 2 and "bayesmdn[dask]" in message


def test_a_worker_lost_in_mid_run_changes_nothing(client, tmp_path):
    def plant(fuse):
        """The first worker to begin a member's rounds ends itself without a word."""
        from bayesmdn.evidence import member

        original = member.starting_weights

        def fatal(*arguments):
            try:
                os.remove(fuse)
            except FileNotFoundError:
                return original(*arguments)
            os._exit(1)

        member.starting_weights = fatal

    (fuse := tmp_path / "fuse").touch()
    select = partial(bm.select, [SMALL, LINEAR], X, y, n_members=2, **BRIEF)
    before = set(client.run(os.getpid).values())
    client.run(plant, fuse)
    with joblib.parallel_config(backend="dask"):
        remote = select()
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
    for ours, theirs in zip(remote["fit"], select()["fit"], strict=True):
        assert_same_members(ours, theirs)


def test_a_task_that_kills_every_worker_is_an_error_and_no_hang(client, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    client.wait_for_workers(2)
    with pytest.raises(ChildProcessError, match="memory"), use_workers(client.scheduler.address):
        run_each([partial(os._exit, 1), int], None)
