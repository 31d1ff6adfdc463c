import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn.cli.choosing import choose_model, model_name
from bayesmdn.descriptions import named_model

FIT = "fit data.csv --model linear -q -o new"


def test_help_and_version(run):
    assert run("--version").out == f"bayesmdn {bm.__version__}\n"
    assert "Exit codes" in run("--help").out
    for command in [
        "compare",
        "demo",
        "fit",
        "predict",
        "score",
        "report",
        "validate",
        "select",
        "models",
    ]:
        assert run(f"{command} --help").code == 0


def test_a_missing_argument_is_a_usage_error(refused):
    assert "Missing option" in refused("fit data.csv --target t")
    assert "Missing argument" in refused("predict")


def test_fit_is_the_librarys_fit(run, table):
    weights = np.arange(60) % 4
    table.assign(w=weights, id=range(60)).to_csv("data.csv", index=False)
    result = run(f"{FIT} --target T --weight W --ignore id --seed 2")
    assert "log evidence" in result.out and result.err == "Wrote new\n"
    X = table[["x", "site"]]
    direct = bm.fit_evidence(named_model("linear"), X, table["t"], sample_weight=weights, seed=2)
    np.testing.assert_allclose(bm.load("new").weights, direct.weights)


def test_inputs_and_numeric_labels(run, table):
    table.assign(code=["01", "02"] * 30).to_csv("data.csv", index=False)
    assert run(f"{FIT} --target t --inputs code,x --categorical code").code == 0
    assert bm.load("new").problem.settled.encoder.names == ("code=01", "code=02", "x")


def test_default_models_and_periods():
    assert choose_model(model_name(None, None)) == bm.MDN()
    hours = bm.MDN(kernels=bm.VonMises(period=24))
    assert choose_model(model_name(None, 24.0), 24.0) == choose_model("auto", 24.0) == hours


def test_a_printed_model_is_a_model_file(run):
    assert "fixed-gaussian " in run("models").out
    Path("mine.toml").write_text(run("models linear-experts").out)
    assert choose_model("mine.toml") == named_model("linear-experts")


def test_warnings_are_plain_lines_and_names_stay_text(run, table):
    table.loc[5, "x"] = np.nan
    table.rename(columns={"x": "[/b]x", "t": "\x1b[2Jt"}).to_csv("data.csv", index=False)
    result = run(f"{FIT} --target \x1b[2Jt")
    assert result.err.startswith("Warning: Input '[/b]x' is missing in 1 of 60 rows, line 7.")
    assert len(result.err.splitlines()) == 2
    assert "\x1b" not in result.out and r"\x1b[2Jt" in result.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--target is needed"),
        ("--target sight", "Did you mean 'site'"),
        ("--target site", "found text in lines 3 ('east')"),
        ("--target t --inputs x,t", "'t' is the target"),
        ("--target t --ignore x --ignore site", "No column is left"),
        ("--target t --categorical t", "--model classifier"),
        ("--target t --period 360", "--period needs circular kernels"),
        ("--target t --model auto --period 0", "--period must be a positive"),
        ("--target t --model linaer", "Did you mean 'linear'"),
        ("--target t --model absent.toml", "Cannot read the model absent.toml"),
        ("--target t --draws 5", "--draws would have no effect"),
        ("--target t --engine mcmc --members 2", "--members would have no effect"),
        ("--target t --scheduler head", "must be HOST:PORT"),
        ("--target t -o data.csv", "it is also an input"),
        ("--target t -o new.csv", "a saved fit is no .csv file. Name it new.bmdn"),
        ("--target t -o other", "it exists and is not a saved fit"),
        ("--target t --jobs 0", "--jobs must be an integer"),
        ("--target t -o absent/fit", "does not exist"),
    ],
)
def test_mistakes_stop_before_the_fit(options, message, refused, monkeypatch):
    monkeypatch.delattr(bm, "fit_evidence")
    Path("other").write_text("x,y\n1,2\n")
    assert message in refused(f"{FIT} {options}")


def test_an_interrupt_keeps_the_old_file(run, saved, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    old = Path("fit").rename("new").read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    assert run(f"{FIT} --target t").code == 130
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "new"]
    assert Path("new").read_bytes() == old


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_keeps_the_draws_and_stops_the_workers(run):
    def both_chains_have_saved():
        return len(list(Path("draws").glob("chain-*.npz"))) == 2

    options = "--draws 1000000 --tune 10 --chains 2 --jobs 2 --checkpoint draws"
    command, give_up = f"{FIT} --target t --engine mcmc {options}", time.monotonic() + 600
    with subprocess.Popen(
        [sys.executable, "-m", "bayesmdn", *command.split()],
        env=os.environ | {"PYTHONPATH": str(Path(bm.__file__).parents[1])},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job would hand down its deafness to SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not both_chains_have_saved():
                assert time.monotonic() < give_up, "the chains never saved"
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
            messages = process.communicate(timeout=120)[1]  # until no worker holds the pipe
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 130 and "Traceback" not in messages, messages
    assert "rests on the draws made so far" in messages
    assert bm.load("new").stop_reason == "interrupted"


def test_select_ranks_models_and_saved_fits(run, refused, saved):
    Path("stiff.toml").write_text(run("models linear").out + "[prior]\nalpha = 1e6\n")
    result = run("select data.csv --target t --model stiff.toml --model linear -q -o best")
    assert [line.split()[0] for line in result.out.splitlines()[1:]] == ["linear", "stiff.toml"]
    assert bm.load("best").problem.model.prior.alpha is None

    run(f"{FIT} --target t --model stiff.toml")
    ranked = run("select new best").out.splitlines()[1:]
    assert [line.split()[0] for line in ranked] == ["best", "new"]
    run(f"{FIT} --target x")
    assert "cannot be ranked" in refused("select new best")
    for option in "--jobs 2", "--members 2":
        assert "no effect on saved fits" in refused(f"select new best {option}")
    assert "a --model for each" in refused("select data.csv --target t")
