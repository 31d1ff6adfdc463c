import pandas as pd
import pytest

from bayesmdn.cli.tables.files import Reading, find_column
from bayesmdn.data.inputs import InputEncoder

CLEAN = "site,speed,count\nZürich,1.5,7\nNA,-0.25,1200\nOslo,3.0,9\n"
EXPECTED = {"site": ["Zürich", "NA", "Oslo"], "speed": [1.5, -0.25, 3.0], "count": [7, 1200, 9]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read_table(path, as_text=(), **options):
    cells = Reading(**options).read(path)
    return cells.table(cells.raw, labels=as_text)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("1.5", '"1.5"').replace("-", "−").rstrip(),
        "\ufeff" + CLEAN,
        "\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_variants_equal_the_clean_file(read, content):
    assert read(content).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (EUROPEAN, "'1,5' on line 2.*--decimal", {"decimal": ","}),
        (EUROPEAN.replace("1200", "1.200"), "--decimal", {"decimal": ","}),
        (CLEAN.replace("1200", '"1,200"'), "--decimal", {"decimal": "."}),
        ("Wind, 2024\n\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
        ("Wind,,\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
    ],
)
def test_ambiguous_files_name_the_option_that_settles_them(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **options).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header"),
        ("1.5,2\n3,4\n", "numbers, not column names"),
        ("a,a\n1,2\n", "repeats"),
        (CLEAN + "Rome,1,2,3\n", "line 5 has 4"),
        (CLEAN + "Rome,1\n", "line 5 has 2"),
        (CLEAN + "Total,4.25,1216\n", "line 5 .* sums up"),
        (CLEAN.replace("NA", '"NA'), "line 3 is never closed"),
        (CLEAN.replace("Oslo", "Os\0lo"), "line 4 holds a null character"),
    ],
)
def test_broken_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_absent_or_mislabelled_files(tmp_path):
    with pytest.raises(ValueError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    for name in ("a.xlsx", "a.parquet", "a.xls"):
        (tmp_path / name).write_bytes(CLEAN.encode())
        with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
            read_table(tmp_path / name)


def test_other_delimiters_are_asked_for(read):
    spaced = CLEAN.replace(",", "  ")
    with pytest.raises(ValueError, match="--delimiter"):
        find_column(read(spaced), "speed")
    assert read(spaced, delimiter="space").to_dict("list") == EXPECTED


def test_missing_values_and_stray_words(read):
    table = read("a,b,c\n1,1,true\nNA,2,\n,calm,FALSE\n4,4,true\n")
    assert table.a.isna().tolist() == [False, True, True, False]
    assert table.c.dropna().tolist() == [True, False, True]
    with pytest.raises(ValueError, match=r"'b'.*row 2 \('calm'\)"):
        InputEncoder.fit(table[["b"]])


def test_identifiers_and_digits_survive(read):
    content = "ID,x\n007,0.1234567890123456789\n010,1e-3\n"
    assert read(content, as_text=["ID"]).to_dict("list") == {
        "ID": ["007", "010"],
        "x": [0.1234567890123456789, 0.001],
    }


def test_an_unnamed_first_column_gets_a_name(read):
    assert read(pd.DataFrame(EXPECTED).to_csv()).to_dict("list") == {
        "column 1": [0, 1, 2],
        **EXPECTED,
    }


def test_excel_and_parquet(tmp_path):
    table = pd.DataFrame(EXPECTED)
    table.set_index("site").to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").to_dict("list") == EXPECTED
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table[:1].to_excel(book, sheet_name="notes")
        table.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    with pytest.raises(ValueError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")
    for sheet in ("data", "2"):
        assert read_table(tmp_path / "t.xlsx", sheet=sheet).to_dict("list") == EXPECTED


def test_find_column():
    table = pd.DataFrame(columns=["Wind Speed", "tt", "TT"])
    assert find_column(table, " wind_speed") == "Wind Speed"
    assert find_column(table, "TT") == "TT"
    with pytest.raises(ValueError, match="could be any"):
        find_column(table, "Tt")
    with pytest.raises(ValueError, match="Did you mean 'Wind Speed'"):
        find_column(table, "wind sped")


@pytest.mark.parametrize(
    "dates", ["03/01/2024\n14.2.2024", "1/3/2024\n2/14/2024 00:00", "3 Jan 2024\nFeb 14 2024"]
)
def test_dates_that_settle_their_own_order(read, dates):
    table = read("day\n" + dates)
    days = InputEncoder.fit(table, standardise=False).transform(table)
    assert days[:, 0].tolist() == [19725, 19767]


def test_a_decimal_comma_under_the_other_mark_names_the_flag(read):
    with pytest.raises(ValueError, match="'1,5' on line 2, with a comma, but --decimal is"):
        read(EUROPEAN, decimal=".")
