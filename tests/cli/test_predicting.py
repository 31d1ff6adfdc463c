from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.cli import statistics

OLD = Path(__file__).parents[1] / "storage" / "version_1"
ROWS = pd.read_csv(OLD / "rows.csv")


def test_the_columns_are_the_densitys(run, saved, table, monkeypatch):
    monkeypatch.setattr(statistics, "ROWS_PER_STEP", 25)
    written = run("predict fit data.csv --prob -1 0.5 --grid -1 1 3 --method map").csv()
    density = saved.predict(table, "map")
    assert list(written) == [
        *("mean", "std", "mode_1", "mode_2", "q0.05", "q0.5", "q0.95"),
        *("prob", "pdf_-1", "pdf_0", "pdf_1", "outside"),
    ]
    expected = [
        *(density.mean(), density.std(), density.modes(2), density.ppf([0.05, 0.5, 0.95])),
        *(density.prob(-1, 0.5), density.pdf_grid([-1, 0, 1]), saved.outside(table)),
    ]
    assert_allclose(written.to_numpy(float), np.column_stack(expected), atol=1e-8)


def test_samples_follow_each_rows_density_independently(run, saved, table, monkeypatch):
    monkeypatch.setattr(statistics, "ROWS_PER_STEP", 30)

    def drawn(options=""):
        return run(f"predict fit data.csv --samples 100 {options}").csv().filter(like="sample_")

    draws, density = drawn(), saved.predict(table)
    assert list(draws) == [f"sample_{k}" for k in range(1, 101)]
    levels = np.array([density.cdf(draws[name]) for name in draws])
    assert stats.kstest(levels.ravel(), "uniform").pvalue > 0.001
    assert stats.pearsonr(levels[:, :30].ravel(), levels[:, 30:].ravel()).pvalue > 0.001
    assert stats.kstest(density.cdf(draws["sample_1"][::-1]), "uniform").pvalue < 0.001
    assert draws.equals(drawn()) and not draws.equals(drawn("--seed 1"))


def test_samples_of_several_targets_are_joint_and_of_classes_are_labels(run, saved, table):
    y = pd.DataFrame({"u": table["t"], "v": table["t"] + 0.01 * np.sin(np.arange(60))})
    model = bm.MDN(bm.Linear(), bm.Gaussian(1, covariance="full"))
    bm.save(bm.fit_ml(model, table[["x"]], y), "pair")
    row = run("predict pair data.csv --samples 50").csv().iloc[0]
    u, v = (row.filter(like=f"{name}_sample_").to_numpy(float) for name in "uv")
    assert np.corrcoef(u, v)[0, 1] > 0.9
    classes = run(f"predict {OLD}/classes.bmdn {OLD}/rows.csv --samples 20").csv()
    assert set(classes.filter(like="sample_").stack()) == {"minus", "plus"}


def test_labels_and_kept_columns_stay_text(run, saved):
    Path("new.csv").write_text("mean;SITE; X \n001;007;0,50\n=1+1;007;9\n")
    result = run("predict fit new.csv --keep mean,x --decimal , --modes 0 --quantiles ''")
    written = result.csv(dtype={"mean.1": str, "X": str})
    assert list(written) == ["mean.1", "X", "mean", "std", "outside"]
    assert written["mean.1"].tolist() == ["001", "'=1+1"] and written["X"].tolist() == ["0,50", "9"]
    assert_allclose(written["mean"], saved.predict({"x": [0.5, 9], "site": ["007"] * 2}).mean())
    assert written["outside"].tolist() == [False, True]


def test_a_column_that_is_not_used_is_not_judged(run, refused, saved):
    Path("new.csv").write_text("x,site,price\n0.5,east,about 12\n")
    assert len(run("predict fit new.csv").csv()) == 1
    assert "line 2 ('about 12')" in refused("predict fit new.csv --inputs price,site")


def test_columns_under_other_names(run, refused, saved, table):
    Path("new.csv").write_text("b,a\n007,0.5\n")
    assert "use --inputs" in refused("predict fit new.csv")
    written = run("predict fit new.csv --inputs a,b").csv()
    assert_allclose(written["mean"], saved.predict({"x": [0.5], "site": ["007"]}).mean())

    unnamed = bm.fit_evidence(saved.problem.model, table[["x"]].to_numpy(), table["t"].to_numpy())
    bm.save(unnamed, "unnamed")
    assert "made from an array" in refused("predict unnamed data.csv")
    assert run("score unnamed data.csv --inputs x --target t").code == 0


def test_vectors_angles_and_classes(run):
    vector = run(f"predict {OLD}/vector.bmdn {OLD}/rows.csv").csv()
    density = bm.load(OLD / "vector.bmdn").predict(ROWS)
    assert_allclose(vector[["t_mode_1", "u_mode_1"]], density.modes(1)[:, 0])
    assert_allclose(vector[["t_q0.95", "u_q0.95"]], density.ppf(0.95))

    angle = run(f"predict {OLD}/mcmc.bmdn {OLD}/rows.csv --prob 350 10").csv()
    density = bm.load(OLD / "mcmc.bmdn").predict(ROWS)
    assert_allclose(angle["prob"], density.prob(350, 10))
    assert_allclose(density.prob(angle["q0.05"], angle["q0.5"]), 0.45, atol=1e-6)
    assert_allclose(angle[["q0.05", "q0.95"]].T, density.interval(0.9))

    classes = run(f"predict {OLD}/classes.bmdn {OLD}/rows.csv").csv()
    assert list(classes) == ["class", "p_minus", "p_plus", "outside"]
    assert classes["class"].tolist() == np.where(classes["p_plus"] > 0.5, "plus", "minus").tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data.csv fit", "not a saved fit"),
        ("fit absent.csv", "Cannot read absent.csv"),
        ("fit data.csv -o fit", "it is also an input"),
        ("fit absent.csv -o out.xls", "name must end in .csv, .tsv, .xlsx or .parquet"),
        ("fit data.csv --samples 1000000000", "--samples"),
        ("fit data.csv --keep id", "There is no column 'id'"),
        ("fit data.csv --inputs x", "--inputs must name 2"),
        ("fit data.csv --quantiles 5,95", "--quantiles must lie between 0 and 1"),
        ("fit data.csv --quantiles half", "--quantiles must be numbers"),
        ("fit data.csv --grid 0 1 1000000000", "2 to 10,000 points"),
        ("fit data.csv --prob 1 0", "--prob needs LOW <= HIGH"),
        (f"{OLD}/classes.bmdn data.csv --prob 0 1", "predicts classes"),
        (f"{OLD}/ml.bmdn data.csv --method map", "--method chooses among"),
    ],
    ids=lambda value: value.replace(str(OLD), ""),
)
def test_mistakes(arguments, message, refused, saved):
    assert message in refused(f"predict {arguments}")


def test_score_by_group(run, saved, table):
    result = run("score fit data.csv --by Site -o scores.csv")
    expected = bm.score(saved.predict(table), table["t"], by=table["site"])
    written = pd.read_csv("scores.csv", index_col="group")
    assert written.index.tolist() == ["007", "east", "west"]
    assert_allclose(written, expected)
    assert f"{expected['nll'].iloc[0]:.4f}" in result.out
