"""Encodings, compression, workbooks, Parquet, and reading in chunks."""

import bz2
import datetime as dt
import gzip
import lzma
import os
import threading
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from bayesmdn.cli.tables import delimited, parquet, workbooks
from bayesmdn.cli.tables.files import Reading, find_column

CLEAN = "site,speed,count\nZürich,1.5,7\nNA,-0.25,1200\nOslo,3.0,9\n"
EXPECTED = {"site": ["Zürich", "NA", "Oslo"], "speed": [1.5, -0.25, 3.0], "count": [7, 1200, 9]}
SHEET = [list(EXPECTED), *zip(*EXPECTED.values())]


@pytest.fixture
def workbook(tmp_path):
    def workbook(merged="", **sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "veryHidden" if name == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
            for cells in merged.split():
                sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 1500)
    monkeypatch.setattr(workbooks, "BLOCK_ROWS", 150)
    monkeypatch.setattr(parquet, "BLOCK_ROWS", 150)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("word", ["Zürich", "São Paulo", "€", "Tromsø", "µg/m³"])
def test_encodings(read, encoding, word):
    assert read(CLEAN.replace("Zürich", word).encode(encoding))["site"][0] == word


def test_an_accent_far_into_the_file_decides_the_encoding(read):
    content = "site,x\n" + "Oslo,1\n" * 40_000 + "Málaga,2\n"
    assert read(content.encode("cp1252"))["site"].iloc[-1] == "Málaga"


def test_an_encoding_can_be_named(read):
    content = CLEAN.replace("Zürich", "Москва").encode("cp1251")
    assert read(content, encoding="cp1251")["site"][0] == "Москва"
    for encoding in "utf-8", "klingon", "hex":
        with pytest.raises(ValueError, match="encoding"):
            read(content, encoding=encoding)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_text(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert read(packed, f"t.csv.{suffix}").to_dict("list") == EXPECTED
    with pytest.raises(ValueError, match="cut short"):
        read(packed[:-12], f"t.csv.{suffix}")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe(read, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert read(pipe).to_dict("list") == EXPECTED


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_absent_files(read, tmp_path, name):
    with pytest.raises(ValueError, match="No such file"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.xls", "a.csv.gz"])
def test_mislabelled_files(read, name):
    with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
        read(CLEAN, name)


def test_the_sheet_of_data_is_found(read, workbook):
    shifted = [["Winds"], [], *([None, *row] for row in SHEET), [None, "Total", "=1", 1216]]
    about = [["key", "value"], ["version", 2]]
    path = workbook(cover=[["Made by us"], ["in spring"]], Notes=about, data=shifted, hidden=SHEET)
    assert read(path).to_dict("list") == EXPECTED


def test_merged_cells_fill_their_rows_and_name_their_columns(read, workbook):
    rows = [
        ["Field season"],
        ["site", "Air", None, "Soil", None],
        [None, "low", "high", "low", "high"],
        ["east", 1, 5, 2, 3],
        [None, 2, 7, 3, 4],
        ["west", 0, 6, 1, 5],
        [None, 1, 9, 2, 2],
    ]
    table = read(workbook("A1:E1 A2:A3 B2:C2 D2:E2 A4:A5 A6:A7", data=rows))
    assert list(table) == ["site", "Air low", "Air high", "Soil low", "Soil high"]
    assert table["site"].tolist() == ["east", "east", "west", "west"]
    assert table["Air high"].tolist() == [5, 7, 6, 9]


def test_two_sheets_of_data_need_a_choice(read, workbook):
    path = workbook(first=SHEET[:2], second=SHEET)
    with pytest.raises(ValueError, match=r"\['first', 'second'\].*--sheet"):
        read(path)
    with pytest.raises(ValueError, match="--sheet must be one of"):
        read(path, sheet="third")
    for sheet in ("second", "3"):
        assert read(path, sheet=sheet).to_dict("list") == EXPECTED


def test_cells_of_a_workbook_keep_their_types(read, workbook):
    rows = [
        ["at", "took", "day", "site", "x"],
        [dt.time(6), dt.timedelta(hours=36), dt.date(2024, 1, 3), "#REF!", 1.234],
        [dt.time(18), dt.timedelta(hours=6), "14/02/2024", "east", "2,5"],
        ["12:00", "#DIV/0!", dt.datetime(2024, 3, 1, 12), "west", "1.200"],
    ]
    table = read(workbook(data=rows))
    expected = [[0.25, 1.5, 1.234], [0.75, 0.25, 2.5], [0.5, np.nan, 1200]]
    assert_allclose(table[["at", "took", "x"]], expected)
    assert table["day"].dt.strftime("%m-%d %H").tolist() == ["01-03 00", "02-14 00", "03-01 12"]
    assert table["site"].isna().tolist() == [True, False, False]


def test_damaged_and_oversized_workbooks(read, workbook, tmp_path, monkeypatch):
    path, damaged = workbook(data=SHEET), tmp_path / "damaged.xlsx"
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(damaged, "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -200 if "sheet2" in name else None])
    with pytest.raises(ValueError, match="damaged"):
        read(damaged)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 1000)
    with pytest.raises(ValueError, match="the limit"):
        read(path)


def test_parquet_keeps_indexes_and_categories(read, tmp_path, small_blocks):
    path = tmp_path / "t.parquet"
    pd.DataFrame(EXPECTED).set_index("site").to_parquet(path)
    assert read(path).to_dict("list") == EXPECTED
    years = pd.RangeIndex(1600, 2000, name="year")
    pd.DataFrame({"plot": pd.Categorical([1] * 200 + [2] * 200)}, years).to_parquet(path)
    assert read(path).to_dict("list") == {"year": list(years), "plot": ["1"] * 200 + ["2"] * 200}


def test_kept_columns_are_exact(tmp_path):
    identifiers = [1234567890123456789, None, 1234567890123456790]
    pq.write_table(pa.table({"id": identifiers}), tmp_path / "t.parquet")
    kept = Reading().read(tmp_path / "t.parquet").kept(["id"])
    assert pa.array(kept["id"]).to_pylist() == identifiers
    written = ["007", "1234567890123456789012", "1e5", "NA", "#N/A", "1,50", "u\u0308"]
    pd.DataFrame({"id": written, "x": 1}).to_csv(tmp_path / "t.csv", index=False)
    assert Reading().read(tmp_path / "t.csv").kept(["id"])["id"].tolist() == written


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_chunks_make_up_the_table(tmp_path, small_blocks, suffix):
    x = np.where(np.arange(900) % 7 == 2, np.nan, np.arange(900) / 8)
    table = pd.DataFrame({"x": x, "note": np.where(np.isnan(x), None, 'two\n"lines"')})
    path = tmp_path / f"t.{suffix}"
    getattr(table, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    chunks = list(Reading().chunks(path))
    sizes = [len(cells.raw) for cells in chunks]
    assert max(sizes) < 400 and [cells.start for cells in chunks] == [0, *np.cumsum(sizes[:-1])]
    assert_allclose(np.concatenate([cells.column("x") for cells in chunks]), x)


def test_later_chunks_are_read_as_the_first_and_name_their_lines(tmp_path, small_blocks):
    def days(last):
        (tmp_path / "t.csv").write_text(
            "day,x\n" + "13/01/2024,1\n" * 100 + "05/03/2024,1\n" * 900 + last
        )
        return pd.concat([cells.column("day") for cells in Reading().chunks(tmp_path / "t.csv")])

    assert days("Total,1000\n").dt.month.tolist() == [1] * 100 + [3] * 900
    with pytest.raises(ValueError, match=r"to 1002 .* earlier rows were read with 'dmy'"):
        days("03/13/2024,1\n")
    with pytest.raises(ValueError, match="line 1002 has 3"):
        days("05/03/2024,1,1\n")


def test_find_column():
    table = pd.DataFrame(columns=["Wind Speed", "tt", "TT"])
    assert find_column(table, " wind_speed") == "Wind Speed"
    assert find_column(table, "TT") == "TT"
    with pytest.raises(ValueError, match="could be any"):
        find_column(table, "Tt")
    with pytest.raises(ValueError, match="Did you mean 'Wind Speed'"):
        find_column(table, "wind sped")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("'x','y'\n'1','2'\n'3','5'\n", 'Only " is read'), ('"x,y"\n"1,2"\n"3,5"\n', "whole line")],
)
def test_unusual_quotes_are_named_as_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        find_column(read(text), "y")


def test_a_workbook_under_another_name(read, tmp_path):
    pd.DataFrame({"x": [1, 2]}).to_excel(tmp_path / "table.xlsx")
    with pytest.raises(ValueError, match=r"it is a workbook.*\.xlsx"):
        read((tmp_path / "table.xlsx").read_bytes())
