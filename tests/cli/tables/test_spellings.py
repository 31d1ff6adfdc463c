"""Numbers, dates and labels as people write them."""

import pandas as pd
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose


@pytest.fixture
def column(read):
    def column(cells, delimiter=",", **options):
        rows = "".join(f'{i % 2}{delimiter}"{cell}"\n' for i, cell in enumerate(cells.split("|")))
        return read(f"n{delimiter}x\n{rows}", **options)["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (
            "0.1234567890123456789|1e-3|+2|1.5D+03|-Inf",
            [0.1234567890123456789, 1e-3, 2, 1500, -inf],
        ),
        ("2,061|950", [2061, 950]),
        ("1,5|1.234,5|1.200", [1.5, 1234.5, 1200]),
        ("2 626|1\xa0234,5|1'000", [2626, 1234.5, 1000]),
        ("1,23,456.5|7", [123456.5, 7]),
        ("$3386.18|-$5|$(1,200.50)|($2)", [3386.18, -5, -1200.5, -2]),
        ("12,50 €|3 €", [12.5, 3]),
        ("26%|0|3.5 %", [26, 0, 3.5]),
        ("(2.95)|2.95-|−1|１２", [-2.95, -2.95, -1, 12]),
        ("26kg|27 kg|28", [26, 27, 28]),
        ("26°C|-3°C", [26, -3]),
        ("59.9°N|33.9°S", [59.9, -33.9]),
        ("5 m/s|6 m/s", [5, 6]),
        ("5 m2|6 m2", [5, 6]),
        ("1 day|2 days", [1, 2]),
        ("13:30|6:00 AM|12:00 am|6pm", [0.5625, 0.25, 0, 0.75]),
        ("36:00:00|1 day, 6:00:00|0 days 06:00:00|1h 30m|PT6H", [1.5, 1.25, 0.25, 0.0625, 0.25]),
        ("TRUE|false|", [1, 0, nan]),
        ("1|#DIV/0!|n/a|NULL|?|.|2", [1, nan, nan, nan, nan, nan, 2]),
        ("-|-|-|1.5|-", [nan, nan, nan, 1.5, nan]),
        ("calm|calm|1.5|calm|2", [nan, nan, 1.5, nan, 2]),
    ],
)
def test_numbers(column, cells, numbers):
    assert_allclose(column(cells), numbers, rtol=0)


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        ("1,250|2,375", ";", [1.25, 2.375]),
        ("950|1,200|400", "\t", [950, 1200, 400]),
        ("1.250|999|2.375", " ", [1.25, 999, 2.375]),
    ],
)
def test_the_delimiter_hints_at_the_decimal_mark(column, cells, delimiter, numbers):
    assert column(cells, delimiter).tolist() == numbers


def test_one_column_settles_the_mark_of_another(read):
    assert read("x;y\n1.200;0,5\n").to_dict("list") == {"x": [1200], "y": [0.5]}
    assert read("x;y\n1.200;0.5\n").to_dict("list") == {"x": [1.2], "y": [0.5]}


@pytest.mark.parametrize(
    ("cells", "delimiter", "comma", "point"),
    [
        ("950|1.200|400|2.000", ";", [950, 1200, 400, 2000], [950, 1.2, 400, 2]),
        ("950|1.200|400", "\t", [950, 1200, 400], [950, 1.2, 400]),
        ("1,250|2,375", "\t", [1.25, 2.375], [1250, 2375]),
    ],
)
def test_a_mark_in_doubt_is_asked_for(column, cells, delimiter, comma, point):
    with pytest.raises(ValueError, match=r"lines? \d.*thousands.*--decimal"):
        column(cells, delimiter)
    assert column(cells, delimiter, decimal=",").tolist() == comma
    assert column(cells, delimiter, decimal=".").tolist() == point


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("1|2|about 3|4", {}, r"line 4 \('about 3'\).*--missing"),
        ("1|2|<0.5|4", {}, "line 4"),
        ("1|2|3|calm|gusty", {}, "--missing"),
        ("1|2|3O|4", {}, r"units, as in line 4"),
        ("900|1.2k|1.5k", {}, "units"),
        ("26kg|900g|27kg", {}, "units"),
        ("12°30'N|13°10'N|14°05'N", {}, "--categorical"),
        ("1,5|2", {"decimal": "."}, "need --decimal ',', but it is '.'"),
        ("13/01/2024|01/13/2024|14/01/2024", {}, r"day first, but not those in line 3"),
        ("01/02/2024|01/13/2024", {"dates": "dmy"}, "need --dates 'mdy'"),
        ("2024-01-31|2024-02-30|2024-03-01", {}, "line 3"),
        ("2024-01-31 12:00 IST|2024-02-01 12:00 IST|2024-02-02 12:00 IST", {}, "time zone"),
    ],
)
def test_cells_that_are_not_guessed_at(column, cells, options, message):
    with pytest.raises(ValueError, match=message):
        column(cells, **options)


def test_named_words_and_codes_are_missing(column):
    found = column("1|calm|gusty|-999.0|2", missing=["calm,gusty", "-999"])
    assert_allclose(found, [1, nan, nan, nan, 2])


@pytest.mark.parametrize(
    "cells",
    [
        "2024-01-03|2024-02-14",
        "2024/1/3|2024.02.14 00:00",
        "03/01/2024|14.2.2024",
        "1/3/2024|2/14/2024 12:00 AM",
        "03/01/24|14/02/24",
        "3. Januar 2024|14 févr. 2024",
        "3 de enero de 2024|2024年2月14日",
        "03-Jan-24|14FEB2024",
        "Wed 03 Jan 2024|Wednesday, February 14th, 2024",
        "Wed Jan  3 00:00:00 2024|20240214T000000Z",
        "2024-01-03 03:00 UTC+03:00|2024-02-14 03:00 GMT+3",
        "2024-01-03 03:00 GMT+0300|2024-02-13T18:30:00.000-05:30",
        "2024-01-02 19:00 EST|2024-02-14 01:00 Europe/Oslo",
    ],
)
def test_dates(column, cells):
    assert column(cells).tolist() == list(pd.to_datetime(["2024-01-03", "2024-02-14"], utc=True))


@pytest.mark.parametrize(
    ("step", "form"),
    [("MS", form) for form in ("%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%d.%m.%Y", "%d/%m/%Y")]
    + [("MS", "%m/%d/%y"), ("D", "%y/%m/%d"), ("D", "%Y%m%d"), ("W-MON", "%G-W%V")]
    + [("7h", "%Y%m%d%H"), ("30min", "%Y%m%d%H%M")],
)
def test_series_of_dates(column, step, form):
    dates = pd.date_range("2020-01-01", periods=40, freq=step, tz="UTC")
    assert column("|".join(dates.strftime(form))).tolist() == list(dates)


def test_an_order_in_doubt_is_asked_for(column):
    with pytest.raises(ValueError, match="--dates dmy or --dates mdy"):
        column("01/02/2024|05/03/2024")
    assert column("01/02/2024|05/03/2024", dates="dmy").dt.month.tolist() == [2, 3]
    assert column("01/02/2024|05/03/2024", dates="mdy").dt.month.tolist() == [1, 5]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("New York|New\xa0York|new york|New York|Oslo.|Oslo|Oslo", "New York|" * 4 + "Oslo|" * 3),
        ("east|#REF!|NA|None", "east||NA|None|"),
        ("AA|Aa|aa", "AA|Aa|aa|"),
        ("AABB|AaBb|aabb", "AABB|AaBb|aabb|"),
        ("1st|2nd|3rd|1st|2nd|1st", "1st|2nd|3rd|1st|2nd|1st|"),
        ("10-14|15-19|10-14", "10-14|15-19|10-14|"),
        ("May|June|May", "May|June|May|"),
    ],
)
def test_labels(column, cells, labels):
    assert column(cells).fillna("").tolist() == labels.split("|")[:-1]


def test_what_was_assumed_is_one_line(read, capsys):
    read("Masses\nday;mass\n31/01/24;1,5 kg\n01/02/24;lost\n02/02/24;2 kg\n".encode("utf-16"))
    assert capsys.readouterr().err.partition("assuming: ")[2] == (
        "the encoding UTF-16 (if it is not, give --encoding); ';' between cells; "
        "the header on line 2; decimal commas; dates with "
        "the day first in 'day'; the unit 'kg' dropped in 'mass'; 'lost' as missing in 'mass'.\n"
    )
