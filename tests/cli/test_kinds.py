"""Kinds of target, censoring and input errors on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesmdn as bm
from bayesmdn.cli.choosing import Kind
from bayesmdn.cli.holdout import hold_out, on_all_rows
from bayesmdn.cli.options import Censoring, Columns
from bayesmdn.cli.tables.data import Data, training_data
from bayesmdn.cli.tables.files import Reading
from bayesmdn.descriptions import named_model

FIT, INF = "fit data.csv --target t --model linear -q -o fit", np.inf
LINEAR = named_model("linear")


def write(table, **columns):
    table = table.assign(**columns)
    table.to_csv("data.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("options", "target"),
    [
        ({}, None),
        ({"unbounded": True}, bm.Real()),
        ({"bounds": (0, INF)}, bm.Bounded(0)),
        ({"count": True}, bm.Count()),
        ({"count": True, "bounds": (1, 5)}, bm.Count(5, low=1)),
        ({"count": True, "unbounded": True}, bm.Count(low=None)),
    ],
)
def test_the_options_state_a_kind(options, target):
    assert Kind(**options).model("auto") == bm.MDN(target=target)


def test_no_draw_leaves_stated_bounds(run):
    assert "t is a number from -1.5 to 2.5" in run(f"{FIT} --bounds -1.5 2.5").out
    Path("far.csv").write_text("x,site\n-2,east\n2,007\n")
    draws = run("predict fit far.csv --samples 50").csv().filter(like="sample_")
    assert draws.min(axis=None) > -1.5 and draws.max(axis=None) < 2.5


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_counts_are_written_as_whole_numbers(name, run, table):
    write(table, t=np.random.default_rng(0).poisson(np.exp(table["x"])))
    run(f"{FIT} --count")
    assert run(f"predict fit data.csv --samples 1 -o {name}").code == 0
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}[name[4:]]
    written, density = read(name), bm.load("fit").predict(table)
    assert {written[c].dtype.kind for c in ("mode_1", "q0.05", "q0.95", "sample_1")} == {"i"}
    assert written["mode_2"].isna().any()
    assert_array_equal(written["q0.95"], density.ppf(0.95))
    assert_allclose(written["prob_0"], density.cdf(0))


def test_each_atom_has_a_column(run, table):
    write(table, t=table["t"].clip(0, 1))
    run(FIT)
    written, density = run("predict fit data.csv").csv(), bm.load("fit").predict(table)
    assert_allclose(written["prob_0"], density.cdf(0), atol=1e-8)
    assert_allclose(written["prob_1"], 1 - density.cdf(1 - 1e-12), atol=1e-6)


def test_a_probability_is_not_ranked_against_a_density(run, refused, table):
    write(table, t=table["t"].clip(lower=0))
    for options in "-o guessed", "--bounds 0 inf -o stated", "--unbounded -o plain":
        run(f"{FIT} {options}")
    assert run("select guessed stated").code == 0
    assert "different units" in refused("select guessed plain")


@pytest.mark.parametrize(
    ("content", "options", "ends"),
    [
        ("t,c\n1.5,0\n2,1", {"censored": "c"}, [[1.5, 1.5], [2, INF]]),
        ("t,c\n1.5,No\n2,YES", {"event": "C"}, [[1.5, INF], [2, 2]]),
        ("t,c\n1.5,FALSE\n2,TRUE", {"left_censored": "c"}, [[1.5, 1.5], [-INF, 2]]),
        ("t,c\n1.5,1\n2,2.0\n3,NA\n,2", {"event": "c=2"}, [[1.5, INF], [2, 2]]),
        ("t,c\n1,a\n2,Lost\n3,dead", {"censored": "c=a,lost"}, [[1, INF], [2, INF], [3, 3]]),
        (
            "t,c\n1,<\n2,\n3,>",
            {"left_censored": "c=<", "censored": "c=>"},
            [[-INF, 1], [2, 2], [3, INF]],
        ),
        ("t,c\n1,2\n,3\n4,\n,\n5,5", {"upper": "c"}, [[1, 2], [-INF, 3], [4, INF], [5, 5]]),
        ("t,c\n1,Inf\n-Inf,3", {"upper": "c"}, [[1, INF], [-INF, 3]]),
        ("t\n<0.5\n0.7\n> 9\n<0.5", {}, [[-INF, 0.5], [0.7, 0.7], [9, INF], [-INF, 0.5]]),
        ("t\n<5\n7\n≥90", {}, [[-INF, 4.999], [7, 7], [90, INF]]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*have no target")
def test_censoring_as_files_hold_it(content, options, ends, run):
    header, *rows = content.split("\n")
    lines = [f"x,{header}", *(f"0.{i}1,{row}" for i, row in enumerate(rows))]
    Path("data.csv").write_text("\n".join(lines), "utf-8")
    columns = Columns(["t"], censoring=Censoring(**options))
    data = training_data(Reading().read(Path("data.csv")), columns)
    assert_allclose(data.y.ends, ends)
    assert list(data.X) == ["x"] and data.y.name == "t"


def test_a_fit_remembers_its_censoring(run, refused, table):
    seen = table["t"] < 1
    table = write(table, t=table["t"].clip(upper=1), status=1 + seen)
    counts = f"{seen.sum()} exact, {60 - seen.sum()} right-censored"
    assert counts in run(f"{FIT} --event status=2 --unbounded").err
    y, fit = bm.Censored(table["t"], np.where(seen, table["t"], INF)), bm.load("fit")
    fit.problem.with_rows(table, y)  # which refuses any other rows

    def nll(arguments):
        assert run(f"score fit {arguments} -o scores.csv").code == 0
        return pd.read_csv("scores.csv").at[0, "nll"]

    table.assign(alive=~seen).drop(columns="status").to_csv("new.csv", index=False)
    expected = -fit.predict(table).logpdf(y).mean()
    assert nll("data.csv") == nll("new.csv --censored alive") == pytest.approx(expected)
    as_if_exact = -fit.predict(table).logpdf(table["t"]).mean()
    assert nll("new.csv --uncensored") == pytest.approx(as_if_exact) != expected
    assert "The fit's target is censored" in refused("score fit new.csv")
    assert len(run("predict fit new.csv").csv()) == 60


def test_compare_validate_and_report_take_censored_targets(run, table):
    write(table, t=table["t"].clip(upper=1), alive=table["t"] > 1)
    short = "--draws 20 --tune 30 --chains 2 --jobs 1 -q"
    result = run(f"compare data.csv --target t --model linear --censored alive {short} --save fit")
    assert result.code == 0 and "inputs: x, site\n" in result.err
    assert run(f"validate fit data.csv --test data.csv {short}").code == 0
    assert run("report fit data.csv").code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--bounds -5 5", "from -5 to 5, and is not in line 9 (7.0)"),
        ("--count", "whole number of at least 0, and is not in lines 3 ("),
        ("--weight w", "negative or missing in line 9 (-1.0)"),
        ("--upper top", "low is above high in line 9;"),
        ("--event status", "has neither in lines 3 ('2'), 5 ('2')"),
        ("--event status=dead", "matches no row; 'status' holds '1', '2'"),
        ("--event status=2 --inputs x,status", "'status' gives the censoring"),
        ("--event status=2 --target x", "--event needs one real target"),
        ("--event status=2 --period 360", "--period needs circular kernels"),
        ("--event a --censored b", "each other's opposite"),
        ("--upper a --censored b", "takes no column of flags"),
        ("--bounds 1 0", "--bounds: low must be below high"),
        ("--bounds 0 1.5 --count", "must be a whole number"),
        ("--bounds 0 1 --unbounded", "contradict"),
        ("--count --period 24", "An angle (--period) takes no"),
        ("--count --model classifier", "describe real numbers"),
    ],
)
def test_mistakes_name_their_lines(options, message, refused, table):
    table.loc[[0, 7], "t"] = np.nan, 7.0  # the gap must not shift the lines below it
    write(table, w=np.where(table.index == 7, -1, 1), top=5.0, status=[1, 2] * 30)
    assert message in refused(f"{FIT} {options}")


def test_a_later_value_beyond_a_bound(run, refused, table):
    table = write(table, t=table["t"].clip(lower=0))
    table.assign(t=table["t"].mask(table.index == 5, -0.1)).to_csv("new.csv", index=False)
    run(FIT)
    result = run("score fit new.csv")
    assert "line 7 (-0.1)" in result.err and "--bounds or --unbounded" in result.err
    assert result.code == 0 and " inf " in result.out
    run(f"{FIT} --bounds 0 inf")
    assert "line 7 (-0.1). Correct or drop" in refused("score fit new.csv")


@pytest.mark.parametrize("stray", [-1.0, 2.5])
def test_no_held_out_row_is_impossible(stray, table):
    y = pd.Series(np.random.default_rng(0).poisson(np.exp(table["x"])), dtype=float)
    y[55] = stray
    data, (train, test) = Data(table[["x"]], y), np.split(np.arange(60), [48])
    assert data.take(test).impossible(data.take(train).bind(LINEAR, 0))
    problem, held_out = hold_out(LINEAR, data, train, test, 0)
    assert np.isfinite(problem.predict([0.1] * problem.n_weights, held_out.X).logpdf(y[48:])).all()
    refit = on_all_rows(problem, LINEAR, data, 0)
    assert refit.model == problem.model and refit.model.target == data.bind(LINEAR, 0).model.target
    assert problem.settled.transforms[0].guessed and refit.settled.transforms[0].guessed


@pytest.mark.filterwarnings("ignore:.*outlier")
def test_a_wild_code_below_a_guessed_bound_is_left_out_of_the_refit(table):
    y = table["t"].clip(lower=0).mask(table.index == 3, -9999)
    data, (train, test) = Data(table[["x", "site"]], y), np.split(np.arange(60), [48])
    refit = on_all_rows(hold_out(LINEAR, data, train, test, 0)[0], LINEAR, data, 0)
    assert refit.settled.encoder.left_out == (3,) and refit.settled.transforms[0].low == 0


def test_input_errors(run, refused, saved, table):
    table = write(table, dx=np.linspace(0, 0.5, 60), t=table["t"].mask(table.index == 2))
    for option, sds in ("X=dx", table["dx"]), ("x=0.3", 0.3), ("0.3", 0.3):
        written = run(f"predict fit data.csv --modes 0 --input-error {option}").csv()
        assert_allclose(written["std"], saved.predict(table, X_error={"x": sds}).std())
        assert written["std"].iloc[-1] > 1.3 * saved.predict(table).std()[-1]
    run("score fit data.csv --input-error x=dx --method map -o scores.csv")
    known = table.dropna()
    density = saved.predict(known, "map", X_error={"x": known["dx"]})
    assert_allclose(pd.read_csv("scores.csv")["nll"], -density.logpdf(known["t"]).mean())

    write(table, dx=np.where(table.index == 9, -1, 1), share="5%")
    for option, message in [
        ("x=dx", "negative or missing in line 11 "),
        ("x=-1", "0 or more"),
        ("x=share", "in their input's own units"),
        ("t=1", "the fit's inputs are 'x', 'site'"),
        ("site=1", "is a category"),
        ("x=dy", "There is no column 'dy'"),
    ]:
        assert message in refused(f"predict fit data.csv --input-error {option}")
