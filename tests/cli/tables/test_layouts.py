"""What lies round the data in a text file: dialects, titles, units, totals and notes."""

import numpy as np
import pytest

from bayesmdn.cli.tables.files import Reading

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
        (CLEAN + ROWS * 300 + "x" * 140_000 + ",1,2\n", "line 1206 has over 131,072 characters"),
        (CLEAN + "x" * 2**23, "over 4,194,304 characters, which is the limit"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_broken_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


NUMBERS = {"x": [1.5, 2.5, 0.25, 4], "z": [30, 1200, 7, 45], "y": [-1, 2.75, 3, 8]}
BODY = "1.5,30,-1\n2.5,1200,2.75\n0.25,7,3\n4,45,8\n"


@pytest.mark.parametrize(
    "content",
    [
        "* A cast, 54 N\n# name 0 = x: dbar\n# name 1 = z: C\n# name 2 = y: psu\n*END*\n"
        + BODY.replace(",", "   "),
        "#   1 x   Flux [count]\n#   2 z   Size\n#   3 y   Magnitude\n" + BODY.replace(",", " "),
        "@relation r\n@attribute x real\n@attribute z real\n@attribute y real\n@data\n" + BODY,
        "Samples,4,4\nDelta,0.1,0.1\n***End_of_Header***,,\nx,z,y\n" + BODY,
        "# x z y\n" + BODY.replace(",", " ").replace("2.75", "2.75  # done twice"),
        "% x z y\n" + BODY.replace(",", " ").replace("0.25", "% new cell\n0.25"),
        "x,z,y\n" + BODY.replace("1200", "1200*").replace("8", "8#"),
        "x,z,y\n" + BODY + "-END-\nChecked by us\n",
        "x,z,y\n" + BODY + "Mean,320.5,3.19\nSt. dev.,586.5,3.69\nN,4,4\n",
        "x,z,y\n" + BODY + "\n,320.5,3.1875\n",
        "x,z,y\n" + BODY + "Total,1282,12.75\n* estimated,,\n",
        "x,z,y\n" + BODY + ",,\nCalibration,,\nslope,offset,\n1.02,,\n",
        "x,z,y\nTotal,1282,12.75\n" + BODY,
    ],
)
def test_what_instruments_and_analysts_add(read, content):
    assert read(content).to_dict("list") == NUMBERS


@pytest.mark.parametrize("label", ["Subtotal", "{} Total", "Total"])
def test_subtotals(read, label, capsys):
    groups = {"a": [(1.5, 7), (2, 9), (4, 1)], "b": [(3, 20)], "c": [(1, 2), (5, 6), (2.5, 3)]}
    content = "site,x,y\n"
    for site, rows in groups.items():
        content += "".join(f"{site},{x},{y}\n" for x, y in rows)
        content += "{},{:g},{:g}\n".format(label.format(site), *np.sum(rows, axis=0))
    assert read(content + "Total,19,48\n")["y"].tolist() == [7, 9, 1, 20, 2, 6, 3]
    assert "totals on lines 5, 7, 11, 12" in capsys.readouterr().err


@pytest.mark.parametrize("labels", ["Total P,NO3,Total N,Total P", "CA,NY,TX,SD", "E,W,SE,N"])
def test_labels_that_only_sound_like_totals(read, labels):
    rows = zip(labels.split(","), BODY.split())
    assert len(read("kind,x,z,y\n" + "".join(f"{label},{row}\n" for label, row in rows))) == 4


def test_rows_may_lack_their_last_cells_if_the_width_is_plain(read):
    logged = read("x,z,y,Stopped\n" + BODY.replace("8", "8,Logged"))
    assert logged[list(NUMBERS)].to_dict("list") == NUMBERS
    assert read("x,z,y,Comment\n" + BODY)[list(NUMBERS)].to_dict("list") == NUMBERS
    with pytest.raises(ValueError, match="line 2 has 3"):
        read("x,z, kg,y\n" + BODY)


def test_fixed_widths(read):
    header = "Site       Air temp   Wind run\n"
    rows = "New York        1.5         30\nOslo                      1200\n"
    rows += "Bergen         -2.5          7\n"
    table = read(header + 3 * rows)
    assert list(table) == ["Site", "Air temp", "Wind run"] and table["Site"][0] == "New York"
    np.testing.assert_array_equal(table.iloc[:3, 1:], [[1.5, 30], [np.nan, 1200], [-2.5, 7]])
    with pytest.raises(ValueError, match="line 1202 has 1"):
        read(header + 400 * rows + "Saint Petersburg 2.5         6\n" + rows)


def test_a_time_after_a_date_is_in_its_cell(read):
    table = read("at x\n2024-01-31 06:00 1.5\n2024-01-31 18:00 2\n2024-02-01 6:30 PM 3.5\n")
    assert table["at"].dt.hour.tolist() == [6, 18, 18] and table["x"].tolist() == [1.5, 2, 3.5]


@pytest.mark.parametrize("first", ["<0.5,1", "<0.5,>9", "calm,1"])
def test_a_first_row_with_a_word_or_a_limit_is_no_row_of_units(tmp_path, first):
    (path := tmp_path / "t.csv").write_text(f"x,y\n{first}\n2,3\n4,5\n6,7\n")
    assert len(Reading().read(path).raw) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n" + BODY.replace(",", ";"), "has 2 name.*but the rows have 3"),
        ("x,z,y\n" + BODY + "\na,b,c\n" + BODY, "Line 7 .* another table"),
    ],
)
def test_names_that_may_be_misplaced(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_commas_in_every_row_are_not_the_delimiter_if_they_leave_no_values(read):
    table = read("Trial 7, spring\n\nx\tmass, net\n1\t3,147.01\n2\t2,073.54\n3\t1,290.07\n")
    assert table.to_dict("list") == {"x": [1, 2, 3], "mass, net": [3147.01, 2073.54, 1290.07]}


def test_a_row_of_a_label_and_a_gap_word_is_no_header(read):
    rows = "a,1\nb,lost\n" + "".join(f"c,{i}\n" for i in range(30)) + "d,lost\nb,lost\nc,2\n"
    assert read("site,x\n" + rows).shape == (35, 2)
