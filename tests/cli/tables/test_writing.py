import csv
import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal

from bayesmdn.cli.tables import writing, writing_excel
from bayesmdn.cli.tables.writing import check_table, write_table

TEXT = ["=1+1", "@home", "-5", "007", "#N/A", "a\r=b"]
TABLE = pd.DataFrame(
    {
        "site": pd.Series([None, None, "Tromsø", "a,b", "c\td"], dtype=object),
        "mean": [0.1, np.nan, -2.5e-9, 4.25, 1e20],
        "outside": [True, False, False, True, False],
    }
)
PIECES = [TABLE[:2], TABLE[2:4], TABLE[4:]]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        *((name, pd.read_csv) for name in ("t", "t.csv", "t.csv.gz", "t.csv.bz2", "t.1.csv.xz")),
        *((name, pd.read_table) for name in ("t.TSV", "t.tsv.gz")),
        ("t.xlsx", pd.read_excel),
        ("t.parquet", pd.read_parquet),
    ],
)
def test_the_format_is_what_the_name_says(name, read, tmp_path):
    write_table(PIECES, tmp_path / name)
    found = read(tmp_path / name)
    assert_frame_equal(found.fillna({"site": ""}), TABLE.fillna({"site": ""}), check_dtype=False)


@pytest.mark.parametrize("name", ["t.xls", "t.json", "t.csv.zst", "t.zip", "t.xlsx.gz", "t.bmdn"])
def test_other_names_are_refused(name, tmp_path):
    with pytest.raises(ValueError, match="name must end in"):
        check_table(tmp_path / name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet"])
def test_a_late_error_leaves_the_old_file(name, tmp_path):
    def pieces():
        yield TABLE
        raise KeyboardInterrupt

    (path := tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(pieces(), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pyarrow.string())])
def test_text_stays_text_when_a_spreadsheet_opens_csv(dtype, tmp_path):
    table = pd.DataFrame({"=name": pd.Series(TEXT, dtype=dtype), "x": -1.5})
    write_table([table], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as file:
        names, numbers = zip(*csv.reader(file))
    assert names == ("'=name", "'=1+1", "'@home", "-5", "007", "#N/A", "a\n=b")
    assert numbers[1] == "-1.5"
    assert table.iloc[0, 0] == "=1+1"


def test_a_workbook_holds_each_value_or_its_exact_text(tmp_path):
    noon = datetime.datetime(2024, 3, 5, 12)
    held = [*TEXT[:5], 10**15 - 1, -0.5, True, noon, None]
    as_text = {
        2**60 + 1: "1152921504606846977",
        Decimal("0.12345678901234567"): "0.12345678901234567",
        -np.inf: "-inf",
        noon.replace(tzinfo=datetime.UTC): "2024-03-05 12:00:00+00:00",
        datetime.date(1850, 1, 2): "1850-01-02",
        "a\x01_x0041_": "a_x0001__x005F_x0041_",  # as Excel itself writes it
    }
    table = pd.DataFrame({"=A2": pd.Series([*held, *as_text], dtype=object), "x": 1.5})
    write_table([table], tmp_path / "t.xlsx")
    cells, numbers = openpyxl.load_workbook(tmp_path / "t.xlsx").active.columns
    assert [cell.value for cell in cells] == ["=A2", *held, *as_text.values()]
    assert {cell.data_type for cell in cells if isinstance(cell.value, str)} == {"s"}
    assert {cell.value for cell in numbers} == {"x", 1.5}


def test_what_a_sheet_has_no_room_for_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "t.xlsx"
    check_table(path, 2**20 - 1)
    check_table(tmp_path / "t.csv", 2**20)
    with pytest.raises(ValueError, match="room for only 1,048,575 rows"):
        check_table(path, 2**20)
    with pytest.raises(ValueError, match="room for only 32,767 characters"):
        write_table([pd.DataFrame({"note": ["x" * 2**15]})], path)
    monkeypatch.setattr(writing_excel, "MAX_ROWS", len(TABLE))
    with pytest.raises(ValueError, match="room for only 4 rows"):
        write_table(PIECES, path)
    assert not path.exists()


def test_parquet_gathers_pieces_into_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "GROUP_CELLS", 12)
    write_table(PIECES, tmp_path / "t.parquet")
    about = pyarrow.parquet.read_metadata(tmp_path / "t.parquet")
    assert [about.row_group(i).num_rows for i in range(about.num_row_groups)] == [4, 1]
