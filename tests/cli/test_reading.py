"""What the commands make of a file, and what a saved fit remembers of it."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm
from bayesmdn.cli.choosing import choose_model
from bayesmdn.cli.options import Columns
from bayesmdn.cli.tables.data import data_for, training_data
from bayesmdn.cli.tables.files import Reading

FIT = "fit data.csv --target t --model linear -q -o new"
PREDICT = "predict new later.csv --modes 0 --quantiles ''"


def training(content, model=None):
    Path("data.csv").write_text(content, encoding="utf-8")
    return training_data(Reading().read(Path("data.csv")), Columns(["t"]), model=model)


def test_a_later_file_means_what_it_did_in_training(run):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=60, freq="2D"),
            "mass": rng.uniform(900, 2000, 60).round(1),
            "site": ["Oslo", "New York"] * 30,
            "plot": pd.Categorical([1, 2, 3] * 20),
        }
    )
    X.loc[:4, "mass"] = np.nan
    t = (np.arange(60) / 20 + X.mass.fillna(0) / 500 + rng.normal(0, 0.1, 60)).round(2)
    mass = [f"{m:.1f} kg".replace(".", ",") if m > 0 else "-999" for m in X.mass]
    written = X.assign(day=X.day.dt.strftime("%d/%m/%Y"), mass=mass, t=t)
    written.to_csv("data.csv", sep=";", decimal=",", index=False)
    assert run(f"{FIT} --categorical plot --missing -999").code == 0
    fit = bm.load("new")
    with pytest.warns(bm.DataWarning, match="missing"):
        assert fit.problem.fingerprint == choose_model("linear").bind(X, t).fingerprint

    Path("later.csv").write_text("day;mass;site;plot\n05/03/2024;1.200;oslo;1\n45356;-999;Oslo;2\n")
    meant = {"day": ["2024-03-05"] * 2, "mass": [1200, None], "site": ["Oslo"] * 2, "plot": [1, 2]}
    expected = fit.predict(meant).mean()
    assert_allclose(run(PREDICT).csv()["mean"], expected)
    assert_allclose(fit.predict(pd.read_csv("later.csv", sep=";", dtype=str)).mean(), expected)
    Path("later.csv").write_text("day,mass,site,plot\n2024-03-05,1200,OSLO,1.0\n")
    assert_allclose(run(PREDICT).csv()["mean"], expected[:1])
    Path("later.csv").write_text("day,mass,site,plot\n2024-03-05,2600 lb,Oslo,1\n")
    assert "is in lb, but in training it was in kg" in run(PREDICT).err


def test_an_unseen_category_is_flagged_and_named_by_its_line(run, saved):
    Path("later.csv").write_text("A title\nx,site\n0,east\n0,north\n0,\n")
    result = run("predict fit later.csv")
    written = result.csv()
    assert written["outside"].tolist() == [False, True, True]
    assert written["mean"][1] == written["mean"][2]
    assert result.err.count("line 4 ('north')") == 1


@pytest.mark.parametrize(
    "content", ['x\n0.5\n""\n0.1\n', "x\n0.5\n\n0.1\n\n", "x,z\n0.5,\n,\n\n0.1,\n,\n"]
)
def test_an_empty_row_gets_its_prediction(run, content):
    run(f"{FIT} --inputs x")
    Path("later.csv").write_text(content)
    assert run(PREDICT).csv()["outside"].tolist() == [False, True, False]


def test_percentages_are_fractions_if_they_were_in_training(run, saved):
    Path("later.csv").write_text("x,site\n26%,east\n")
    expected = saved.predict({"x": [0.26], "site": ["east"]}).mean()
    assert_allclose(run("predict fit later.csv").csv()["mean"], expected)


def test_rows_with_no_target_are_left_out_by_every_command(run, table):
    table.assign(t=table.t.mask(table.index % 20 == 1, -999)).to_csv("data.csv", index=False)
    result = run(f"{FIT} --missing t=-999")
    assert "3 of 60 rows have no target, and are left out: lines 3, 23, 43" in result.err
    rest, fit = table[table.index % 20 != 1], bm.load("new")
    assert fit.problem.with_rows(rest[["x", "site"]], rest.t).has_rows
    assert run("score new data.csv --by site -o scores.csv").code == 0
    expected = bm.score(fit.predict(rest), rest.t, by=rest.site)
    assert_allclose(pd.read_csv("scores.csv")["nll"], expected["nll"])


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
@pytest.mark.parametrize(
    ("cells", "period", "angles"),
    [
        (["N", "ene", "South-West", "Calm", "100"], 360, [0, 67.5, 225, 100]),
        (["06:00", "13:30"], 24, [6, 13.5]),
    ],
)
def test_compass_points_and_clock_times_are_angles(run, cells, period, angles):
    content = "x,t\n" + "".join(f"1.5,{cell}\n" for cell in cells)
    assert training(content, choose_model("auto", period)).y.tolist() == angles


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
@pytest.mark.parametrize(
    ("cells", "classes"),
    [("1 2 X", ["1", "2", "X"]), ("1 2.0 NA", [1, 2]), ("TRUE false", [True, False])],
)
def test_class_labels(run, cells, classes):
    model = choose_model("classifier")
    data = training("x,t\n" + "".join(f"{i},{c}\n" for i, c in enumerate(cells.split() * 2)), model)
    problem = data.bind(model, 0)
    assert repr(problem.kernels.classes.tolist()) == repr(sorted(classes))
    Path("data.csv").write_text(Path("data.csv").read_text().lower())
    assert data_for(problem, Reading().read(Path("data.csv"))).y.tolist() == classes * 2


def test_columns_that_hold_no_input_are_left_out(run, capsys):
    with pytest.warns(bm.DataWarning, match="only notes"):
        data = training(",x,spare,t,\nFiat,1,,2,\nFord,2,NA,3,check\nSaab,4,,5,\n")
    assert list(data.X) == ["x"] and "no values in 'spare'" in capsys.readouterr().err


def test_a_summary_beside_the_table_is_no_input(run):
    with pytest.warns(bm.DataWarning, match="'Summary' holds only notes"):
        data = training("x,t,,Summary\n1,2,,mean\n2,3,,\n4,5,,\n3,1,,\n")
    assert list(data.X) == ["x"]


def test_a_fit_remembers_a_named_encoding(run, table):
    table = table.assign(site=["Москва", "Тверь"] * 30)
    table.to_csv("data.csv", index=False, encoding="cp1251")
    assert run(f"{FIT} --encoding cp1251").code == 0
    expected = bm.load("new").predict(table).mean()
    for encoding in "cp1251", "utf-8":
        table.to_csv("later.csv", index=False, encoding=encoding)
        assert_allclose(run(PREDICT).csv()["mean"], expected)


@pytest.mark.parametrize(
    "cell", ["{}kg", "{}°C", "13:{}", "19{}-03", "Mon 01 Jan 20{}", "{}:00:00"]
)
def test_quantities_are_one_input_and_no_categories(run, cell):
    data = training("x,t\n" + "".join(f"{cell.format(i)},{i % 7}.5\n" for i in range(10, 50)))
    x = data.bind(choose_model("linear"), 0).encode(data.X)
    assert x.shape == (40, 1) and np.corrcoef(x[:, 0], np.arange(40))[0, 1] > 0.999


def test_an_unnamed_column_of_measurements_is_an_input(run):
    data = training(",x,t\n1990,1,2\n1875,2,3\n2004,4,5\n1961,3,1\n")
    assert data.X["column 1"].tolist() == [1990, 1875, 2004, 1961]


def test_kept_text_reaches_a_standard_output_in_an_ascii_locale(run, saved, monkeypatch):
    Path("later.csv").write_text("name,x,site\nZürich 東,0,east\n", encoding="utf-8")
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("predict fit later.csv --keep name").code == 0
    out.flush()
    assert "\nZürich 東," in out.buffer.getvalue().decode()
