"""`predict` on a file of many chunks."""

import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bayesmdn.cli.statistics import Statistics
from bayesmdn.cli.tables import delimited
from bayesmdn.cli.tables.files import Reading

READERS = {
    "out.csv": pd.read_csv,
    "out.tsv.gz": pd.read_table,
    "out.parquet": pd.read_parquet,
    "out.xlsx": pd.read_excel,
}
PREDICT = "predict fit long.csv --keep id,note --modes 0 --quantiles ''"


@pytest.fixture
def long(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 6000)
    ids, x = [f"r{i}" for i in range(900)], np.linspace(-1, 1, 900)
    long = pd.DataFrame({"id": ids, "x": x, "site": "east", "note": [None] * 899 + ["late"]})
    long.loc[500] = None
    long.to_csv("long.csv", index=False)
    return long


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
@pytest.mark.parametrize("name", READERS)
def test_each_row_is_predicted_before_the_rest_is_read(name, long, run, saved, monkeypatch):
    events, chunks, of = [], Reading.chunks, Statistics.of
    monkeypatch.setattr(Reading, "chunks", lambda *a: (events.append("r") or c for c in chunks(*a)))
    monkeypatch.setattr(Statistics, "of", lambda *a: events.append("p") or of(*a))
    assert run(f"{PREDICT} -o {name}").code == 0
    assert "".join(events).endswith("rprprp")
    written = READERS[name](name)
    assert written[["id", "note"]].fillna("").equals(long[["id", "note"]].fillna(""))
    assert_allclose(written["mean"], saved.predict(long).mean(), atol=1e-12)
    assert written["outside"][500]


@pytest.mark.parametrize("name", READERS)
def test_a_late_mistake_leaves_the_old_file_and_no_other(name, long, refused):
    long.assign(x=long["x"].mask(long.index == 880, np.inf)).to_csv("long.csv", index=False)
    Path(name).write_text("old")
    assert "infinity in input 'x', in line 882." in refused(f"{PREDICT} -o {name}")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_so_does_a_signal(number, code, long, run, monkeypatch):
    of, calls = Statistics.of, iter(range(900))
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # none in a background job

    def stopped(*arguments):
        if next(calls) == 2:
            signal.getsignal(number)(number, None)
        return of(*arguments)

    monkeypatch.setattr(Statistics, "of", stopped)
    Path("out.csv").write_text("old")
    before = set(Path().iterdir())
    result = run(f"{PREDICT} -o out.csv")
    signal.signal(signal.SIGINT, inherited)
    assert result.code == code
    assert set(Path().iterdir()) == before and Path("out.csv").read_text() == "old"


def test_a_folder_of_parquet_files_keeps_its_partitions(run, saved, table):
    table.assign(id=range(60)).to_parquet("parts.parquet", partition_cols=["site"])
    written = run("predict fit parts.parquet --keep id --modes 0").csv().sort_values("id")
    assert_allclose(written["mean"], saved.predict(table).mean())
