import io
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def csv(self, **options):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), **options)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x, site = rng.uniform(-1, 1, 60), np.array(["007", "east", "west"] * 20)
    t = x + (site == "007") + 0.2 * rng.normal(size=60)
    return pd.DataFrame({"x": x, "site": site, "t": t})


@pytest.fixture
def run(table, tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds `table` as data.csv."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("data.csv", index=False)

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def refused(run):
    """Runs a command that must stop at a user's mistake and change no file; gives the message."""

    def refused(command):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        result = run(command)
        assert result.code == 2 and result.out == "", result
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
        return result.err

    return refused


@pytest.fixture
def saved(run, table):
    """A linear fit of `table`, which is also in the file `fit`."""
    model = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))
    fit = bm.fit_evidence(model, table[["x", "site"]], table["t"], max_rounds=5)
    bm.save(fit, "fit")
    return fit
