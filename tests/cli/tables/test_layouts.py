"""What lies round the data in a text file: dialects, titles, units, totals and notes."""

import numpy as np
import pytest

HEADER = "site,speed,count\n"
ROWS = "Zürich,1.5,7\nNA,-0.25,1200\nOslo,3.0,9\nOslo,2.5,40\n"
CLEAN = HEADER + ROWS
EXPECTED = {
    "site": ["Zürich", "NA", "Oslo", "Oslo"],
    "speed": [1.5, -0.25, 3.0, 2.5],
    "count": [7, 1200, 9, 40],
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        HEADER + ROWS.replace("\n", ",\n"),
        HEADER.replace("\n", ",\n") + ROWS,
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("1.5", ' "1.5"').replace("-", "−").rstrip(),
        CLEAN.replace("Oslo", "Oslo\0"),
        CLEAN.replace(",", ",,"),
        "\ufeff" + CLEAN,
        "\n" + CLEAN,
        "# " + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_plain_files_need_no_word(read, content, capsys):
    assert read(content).to_dict("list") == EXPECTED
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Wind, 2024\n\n" + CLEAN, "header on line 3"),
        ("Wind,,\n" + CLEAN, "header on line 2"),
        ("Wind, Oslo, spring\n" + CLEAN, "header on line 2"),
        ("Height,10,\nLatitude,59.9,\nLongitude,10.7,\n" + CLEAN, "header on line 4"),
        ("lat,lon\n59.9,10.7\n\n" + CLEAN, "header on line 4"),
        ('# a, b, c\n# 5,"6\n' * 2000 + CLEAN, "header on line 4001"),
        ("Where,What,\n" + CLEAN, "header on line 2"),
        (HEADER + ",m/s,\n" + ROWS, "units or the like on line 2"),
        (HEADER + ",-,-\n" + ROWS, "line 2"),
        (HEADER + "name,m/s,1\n,Avg,Tot\n" + ROWS, "lines 2, 3"),
        (HEADER + "text,(furlongs),(birds)\n---,---,---\n" + ROWS, "lines 2, 3"),
        (HEADER + "15s,8n,4n\n" + ROWS, "line 2"),
        (CLEAN.replace("NA", "# checked, twice\nNA"), "no data on line 3"),
        (CLEAN.replace("NA", HEADER + "NA"), "no data on line 3"),
        (CLEAN + "Total,6.75,1256\n", "totals on line 6"),
        (CLEAN + "Summe,,1256\n", "totals on line 6"),
        (CLEAN + "All,6.75,1256\n", "totals on line 6"),
        (CLEAN + "\nSum,6.75,1256\nMean,1.69,314\n", "totals on lines 7, 8"),
        (CLEAN + ",6.75,1256\n", "totals on line 6"),
        (CLEAN + "\nSource: the harbour office\n(4 rows)\n", "notes on lines 7, 8"),
        (CLEAN + "Source: the harbour office,,\n", "notes on line 6"),
        ("```csv\n" + CLEAN + "```\n", "notes on line 7"),
    ],
    ids=lambda value: repr(value.replace(ROWS, "")[:50]),
)
def test_what_is_not_data_is_passed_over_and_named(read, content, said, delimiter, capsys):
    assert read(content.replace(",", delimiter)).to_dict("list") == EXPECTED
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " \t  ").replace("\n", " \n  "),
        "# Made by us\n# " + CLEAN.replace(",", "  "),
        "% " + CLEAN.replace(",", " "),
        "\\fixlen = T\n|site|speed|count|\n|char|double|int|\n| |m/s| |\n"
        + ROWS.replace(",", "  "),
        "".join(f"| {row} |\n" for row in [HEADER.strip(), "---,--:,--:", *ROWS.split()]).replace(
            ",", " | "
        ),
    ],
)
def test_aligned_columns(read, content):
    assert read(content).to_dict("list") == EXPECTED


def test_a_buoy_record(read):
    content = (
        "#YY  MM DD hh mm WDIR WSPD   PRES  VIS\n#yr  mo dy hr mn degT  m/s    hPa  nmi\n"
        "2024 01 31 00 50  999  5.0 1012.5   MM\n2024 01 31 01 50   99 99.0  999.0   MM\n"
        "2024 01 31 02 50  270   MM 1011.0   MM\n"
    )
    table = read(content, missing=["WDIR=999", "wspd=99"])
    assert list(table) == ["YY", "MM", "DD", "hh", "mm", "WDIR", "WSPD", "PRES", "VIS"]
    expected = [[np.nan, 5, 1012.5], [99, np.nan, 999], [270, np.nan, 1011]]
    np.testing.assert_array_equal(table[["WDIR", "WSPD", "PRES"]], expected)
    assert table["VIS"].isna().all()
    assert read(content, missing=["99,999"])["WDIR"].isna().tolist() == [True, True, False]


def test_a_loggers_export(read):
    table = read(
        '"TOA5","Mast","CR1000","4711","Std.32"\n"TIMESTAMP","RECORD","BattV","AirT","Rain"\n'
        '"TS","RN","Volts","Deg C","mm"\n"","","Min","Avg","Tot"\n'
        '"2024-01-31 00:00:00",0,12.5,"NAN",0\n"2024-01-31 00:30:00",1,12.4,-3.25,0.2\n'
    )
    assert list(table) == ["TIMESTAMP", "RECORD", "BattV", "AirT", "Rain"]
    np.testing.assert_array_equal(table["AirT"], [np.nan, -3.25])
    assert table["TIMESTAMP"].dt.minute.tolist() == [0, 30]


def test_a_catalogue(read):
    table = read(
        "#\n#   A catalogue; see the notes\n#Column\tVmag\t(F5.2)\tMagnitude | band V\n\n" * 40
        + 'DE|Name|Vmag\n"d:m:s"| |mag\n---------|------|-----\n'
        + "-12:00:00|HD 1  | 7.25\n+06:00:00|HD 22 |     \n+36:00:00|HD 333|11.50\n\n#END#\n"
    )
    assert table["Name"].tolist() == ["HD 1", "HD 22", "HD 333"]
    np.testing.assert_array_equal(
        table[["DE", "Vmag"]], [[-0.5, 7.25], [0.25, np.nan], [1.5, 11.5]]
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', {"column 1": ["a", "b"], "x": [1, 3], "y": [2, 4]}),
        ("x,y\n1,1.5,2\n2,3,4\n", {"column 1": [1, 2], "x": [1.5, 3], "y": [2, 4]}),
        (",x\n0,5\n1,6\n", {"column 1": [0, 1], "x": [5, 6]}),
        ("0,1\n5,6.5\n7,8\n", {"0": [5, 7], "1": [6.5, 8]}),
        ("site,2019,2020\na,1,2\nb,3,4\n", {"site": ["a", "b"], "2019": [1, 3], "2020": [2, 4]}),
        ("400,410,y\n1,2,3\n", {"400": [1], "410": [2], "y": [3]}),
        ("# all made up\n1.5 2\n3 4\n", {"column 1": [1.5, 3], "column 2": [2, 4]}),
        ("x,x\n1,2\n", {"x.1": [1], "x.2": [2]}),
        ("x,y\nm,kg\n1,2\n", {"x": [1], "y": [2]}),
        ("Station,Oslo\nx,y\n1,2\n", {"x": [1], "y": [2]}),
        ("x,y,,\n1,5,2,25\n-0,5,3,0\n", {"x": [1.5, -0.5], "y": [2.25, 3]}),
        ("x,y\n1,5,2,25\n-0,5,3,0\n", {"x": [1.5, -0.5], "y": [2.25, 3]}),
        ("x y\n1,5 200\n2,5 300\n", {"x": [1.5, 2.5], "y": [200, 300]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("net mass\n26 kg\n27 kg\n", {"net mass": [26, 27]}),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
        ("site\neast\nwest\n007\n", {"site": ["east", "west", "007"]}),
        ("a,b\nu,v\nw,z\n", {"a": ["u", "w"], "b": ["v", "z"]}),
        ('"a\nb",c\n"u\nv",1\n#2,3\n', {"a b": ["u v", "#2"], "c": [1, 3]}),
        ("x,y\n1,2\n2,4\n3,6\n", {"x": [1, 2, 3], "y": [2, 4, 6]}),
        (
            "grade,x\ngood,1\npoor,2\nfair,4\naverage,3\n",
            {"grade": ["good", "poor", "fair", "average"], "x": [1, 2, 4, 3]},
        ),
    ],
)
def test_small_and_odd_tables(read, content, expected):
    assert read(content).to_dict("list") == expected


def test_first_rows_with_gaps_are_data(read):
    table = read("x,y\n-,calm\n#N/A,2\n,3\n4,calm\n5,6\n6,7\n7,8\n8,9\n9,calm\n1,calm\n")
    assert table.isna().sum().tolist() == [3, 4] and len(table) == 10


def test_skip_rows_names_the_header(read):
    assert read("A title\n400,410.5\n1,2\n", skip_rows=1).to_dict("list") == {
        "400": [1],
        "410.5": [2],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header"),
        (HEADER, "needs a header"),
        (CLEAN + "Rome,1,2,3\n", "line 6 has 4"),
        (CLEAN + "Rome,1\n", "line 6 has 2"),
        (CLEAN.replace("NA,-0.25,", "NA,"), "line 3 has 2"),
        (CLEAN.replace("Zürich,1.5,", "Zürich,"), "line 2 has 2"),
        (CLEAN.replace("NA", '"NA'), "line 3 is never closed"),
        (CLEAN.replace("1200", '"1200'), "line 3 is never closed"),
        (CLEAN.replace("NA", "N\0A"), "line 3 holds a null character"),
        ("x,y,,\n1,5,2,25\n3,4,5,\n", "decimal commas had split"),
        (CLEAN + "x" * 2**23, "over 4,194,304 characters, which is the limit"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_broken_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)
