import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.cli.delivery import SHOWN
from bayesmdn.engines import ENGINES

COMPARE = "compare data.csv --target t --model linear -q"
SHORT = "--draws 20 --tune 30 --chains 2 --jobs 1"


@pytest.fixture
def seen(monkeypatch):
    """Records what a command hands to `validate`, and does none of the long work."""
    seen = SimpleNamespace(verdict="marginal", further_reasons=["A reason."], answers=[])
    seen.distinct_predictions = lambda: pd.DataFrame(1.0, ["moderated"], SHOWN)
    seen.reference = SimpleNamespace(stop_reason="until", draws=SimpleNamespace(n_chains=2))

    def validate(fit, *rows, **options):
        seen.problem, seen.rows, seen.options = fit.problem, rows, options
        seen.reference.problem = fit.problem
        seen.recommended = fit if seen.verdict == "adequate" else seen.reference
        return seen

    monkeypatch.setattr(bm, "fit_evidence", lambda problem, **_: SimpleNamespace(problem=problem))
    monkeypatch.setattr(bm, "validate", validate)
    monkeypatch.setattr(bm, "write_report", lambda _, path: path.write_text("report"))
    return seen


def test_compare_from_a_table_to_the_report(run):
    result = run(f"{COMPARE} {SHORT} --json numbers.json --save kept")
    assert result.out.startswith("Does the model suit the data? Yes.")
    assert "Which fit should you take? The evidence fit, for now." in result.out
    kept = bm.load("kept")
    assert isinstance(kept, bm.EvidenceFit) and kept.problem.settled.n_rows == 60
    numbers = json.loads(Path("numbers.json").read_text())
    assert result.code == 0 and "Verdict: inconclusive" in result.out
    assert numbers["verdict"] == "inconclusive"
    assert (numbers["training_rows"], numbers["test_rows"]) == (48, 12)
    assert (numbers["reference"]["chains"], numbers["reference"]["draws"]) == (2, 20)
    assert "inconclusive" in Path("report.html").read_text("utf-8").lower()


def test_report_compares_saved_fits(run, saved, monkeypatch):
    reports = []
    monkeypatch.setattr(bm, "write_report", lambda what, _, **rows: reports.append((what, rows)))
    run(f"fit data.csv --target t --model linear --engine mcmc {SHORT} -q -o chains")
    assert run("report fit data.csv --reference chains --require conclusive").code == 3
    assert run("report fit data.csv").code == 0
    (comparison, _), (fit, rows) = reports
    assert comparison.predictive.loc["moderated", "tv"] < 0.2
    assert fit.alpha == saved.alpha and rows["y"].name == "t"


@pytest.mark.parametrize("options", ["--target t", "--target t --period 24", "--target t,x"])
def test_compare_checks_the_model_that_fit_builds(options, run, seen, monkeypatch):
    built = []

    def stop(problem, **_):
        built.append(problem.model)
        raise ValueError("far enough")

    monkeypatch.setattr(bm, "fit_evidence", stop)
    monkeypatch.setitem(ENGINES, "evidence", replace(ENGINES["evidence"], fit=stop))
    run(f"compare data.csv {options} --test data.csv")
    run(f"fit data.csv {options} -o fit")
    assert built[0] == built[1] and built[0].kernels.adaptive


@pytest.mark.parametrize(("draws", "stop"), [("", "until"), ("--draws 20", "draws")])
def test_save_samples_every_row_if_the_chains_are_recommended(draws, stop, run, seen, monkeypatch):
    monkeypatch.setattr(bm, "fit_evidence", bm.evidence.fit_evidence)
    sampler = f"--chains 4 --jobs 1 --checkpoint draws {draws}"
    result = run(f"{COMPARE} {sampler} --save kept --require adequate")
    kept = bm.load("kept")
    assert result.code == 3 and "the MCMC fit of all 60 rows" in result.err
    assert isinstance(kept, bm.MCMCFit) and kept.problem.model == seen.problem.model
    assert Path("draws/all-rows").is_dir() and kept.stop_reason == stop


def test_an_interrupted_run_writes_its_report_and_stops(run, seen):
    seen.reference.stop_reason = "interrupted"
    assert run(f"{COMPARE} --save kept").code == 130
    assert Path("report.html").exists() and not Path("kept").exists()


def test_the_demo_holds_out_blocks_of_the_wind_data(run, seen):
    assert run("demo --model fixed-von-mises --draws 7 --budget 60 --checkpoint kept").code == 0
    assert seen.problem.family == bm.FixedVonMises(36, period=360)
    assert (np.diff(seen.options["X_test"].index) > 1).sum() == 4
    assert {"draws": 7, "budget": 60, "checkpoint": Path("kept")}.items() <= seen.options.items()


@pytest.mark.parametrize(
    ("options", "code"), [("", 0), ("--require marginal", 0), ("--require adequate", 3)]
)
def test_only_require_turns_a_verdict_into_an_exit_code(options, code, run, seen):
    assert run(f"{COMPARE} --quick {options}").code == code
    assert Path("report.html").exists() and seen.options["method"] == "quick"


def test_messages_count_the_rows_of_the_whole_table(run, table, seen):
    table.loc[50, "x"] = np.nan
    table.to_csv("data.csv", index=False)
    lines = [line for line in run(COMPARE).err.splitlines() if line.startswith("Warning")]
    assert len(lines) == 1 and "1 of 60 rows, line 52." in lines[0]
    table.loc[57, "t"] = np.nan
    table.to_csv("data.csv", index=False)
    assert "are left out: line 59." in run(f"{COMPARE} --split last").err


def test_a_label_that_only_test_rows_have(run, refused, table, seen):
    table.loc[58, "site"] = "rare"
    table.to_csv("data.csv", index=False)
    assert "'site' in line 60 ('rare')" in run(f"{COMPARE} --split last").err
    assert seen.options["X_test"].index.tolist() == [*range(48, 58), 59]
    assert "Every test row" in refused(f"{COMPARE} --split group:site --inputs x,site")


def test_the_group_column_is_no_input(run, table, seen):
    assert run(f"{COMPARE} --split group:site").code == 0
    assert seen.problem.settled.encoder.columns == ("x",)
    assert table.loc[seen.options["X_test"].index, "site"].nunique() == 1


def test_a_test_file_and_a_saved_fit(run, refused, table, saved, seen):
    table.head(7).rename(columns=str.upper).to_csv("test.csv", index=False)
    for command in COMPARE, "validate fit data.csv":
        assert run(f"{command} --test test.csv").code == 0
        assert seen.problem.settled.n_rows == 60 and len(seen.options["y_test"]) == 7
    assert "are not the 60 rows" in refused("validate fit test.csv")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{COMPARE} --test data.csv --split last", "give one of them"),
        (f"{COMPARE} --split first", "--split"),
        (f"{COMPARE} --test gap.csv", "In gap.csv: No row has a value of 't'"),
        (f"{COMPARE} --quick --budget 2", "both set the budget"),
        (f"{COMPARE} --save data.csv", "it is also an input"),
        (f"{COMPARE} --save absent/fit", "does not exist"),
        (f"{COMPARE} --save report.html", "--save and -o both name"),
        (f"{COMPARE} --save gap.csv", "it exists and is not a saved fit"),
        (f"{COMPARE} -o report.pdf", "it would hold HTML. Name it report.html"),
        (f"{COMPARE} --json numbers.csv", "it would hold JSON"),
        (f"{COMPARE} --budget 0", "--budget must be"),
        ("demo --scheduler head", "must be HOST:PORT"),
        (f"{COMPARE} -o data.csv", "it is also an input"),
        (f"{COMPARE} --json report.html", "give each its own file"),
        (f"{COMPARE} --json absent/numbers.json", "does not exist"),
        ("report fit --json numbers.json", "need --reference"),
        ("report fit --reference other", "--reference needs FILE"),
    ],
)
def test_mistakes_stop_before_the_long_work(command, message, refused, seen):
    Path("gap.csv").write_text("x,site,t\n0,east,\n")
    assert message in refused(command)
    assert not hasattr(seen, "problem")
