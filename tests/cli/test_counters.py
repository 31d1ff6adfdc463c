import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.cli.tables.counters import is_row_counter

FIT = "fit data.csv --target t --model linear -q -o new"
COUNT = np.arange(1, 61)


def inputs_used():
    return bm.load("new").problem.settled.encoder.columns


@pytest.mark.parametrize(
    "name", ["", "id", "column 1", "Unnamed: 0", "#", "PassengerId", "Row No."]
)
@pytest.mark.parametrize(
    "cells",
    [
        COUNT,
        COUNT[::-1],
        np.random.default_rng(0).permutation(60),
        COUNT[COUNT % 3 > 0],
        [f"S-{i:03}" for i in COUNT],
        [f"{i}.0" for i in COUNT],
    ],
)
def test_counters(name, cells):
    assert is_row_counter(name, pd.Series(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [(name, COUNT) for name in ("year", "day", "day_number", "x", "acid", "depth")]
    + [("column 1", 50 * COUNT), ("id", COUNT % 6), ("index", COUNT / 7), ("id", ["a", "b", "c"])],
)
def test_other_columns(name, cells):
    assert not is_row_counter(name, pd.Series(cells))


@pytest.mark.parametrize("cells", [COUNT + 1960, COUNT[::-1] + 1000, COUNT[COUNT % 3 > 0] + 17])
def test_numbers_that_start_far_from_one_need_a_name_to_be_counters(cells):
    assert is_row_counter("id", pd.Series(cells))
    assert not is_row_counter("column 1", pd.Series(cells))


def test_an_identifier_in_a_sorted_file_does_not_narrow_the_intervals(run, table):
    table[["x", "t"]].sort_values("t").assign(id=COUNT).to_csv("data.csv", index=False)
    assert "'id' only counts the rows" in run(FIT).err
    assert inputs_used() == ("x",)
    low, high = bm.load("new").predict(table).interval(0.9)
    assert ((low < table.t) & (table.t < high)).mean() > 0.8
    assert "counts the rows" not in run(f"{FIT} --inputs x,id").err
    assert inputs_used() == ("x", "id")


def test_an_unnamed_counter_stays_only_as_the_only_input(run, table):
    table.assign(year=1960 + COUNT).to_csv("data.csv")
    assert "'column 1' only counts" in run(FIT).err
    assert inputs_used() == ("x", "site", "year")
    table[["t"]].to_csv("data.csv")
    assert run(FIT).code == 0
    assert inputs_used() == ("column 1",)


def test_select_leaves_a_counter_out(run, table):
    table.assign(ID=COUNT).to_csv("data.csv", index=False)
    assert "'ID' only counts" in run("select data.csv --target t --model linear -q -o new").err
    assert inputs_used() == ("x", "site")


def test_compare_leaves_out_a_counter_and_a_wild_target(run, table):
    table.assign(ID=COUNT, t=table.t.where(COUNT != 31, 9999)).to_csv("data.csv", index=False)
    result = run("compare data.csv --target t --model linear -q --draws 10 --tune 10 --jobs 1")
    assert "'ID' only counts" in result.err and "line 32 (9999" in result.err
    assert "inputs: x, site\n" in result.out + result.err
