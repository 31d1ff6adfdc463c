"""Random tables in random dialects are read back, and damaged files are refused in words."""

import csv
import gzip
import io
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from bayesmdn.cli.options import Columns
from bayesmdn.cli.tables.data import training_data
from bayesmdn.cli.tables.files import Reading

quick = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
NAMES = ["x", "wind speed", "T (°C)", "Größe", "a/b", "mass, net", "y2"]
LABELS = ["Oslo", "New York", "São Paulo", "Smith, J", "a;b", "O'Neil", 'the "Hut"', "u|v"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%a %d-%b-%y %H:%M"]


@st.composite
def files(draw):
    """The bytes of a file, and the columns that they stand for."""

    def one_of(*choices):
        return draw(st.sampled_from(choices))

    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_rows, delimiter, decimal = one_of(3, 8, 40), one_of(*",;\t| "), one_of(*".,")
    marks = str.maketrans({".": decimal, ",": one_of("", " ", "," if decimal == "." else ".")})
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    columns, written = {}, []
    for j, name in enumerate(names):
        kind = one_of("number", "date", "label") if j != 1 else "number"
        if kind == "number":
            values = rng.normal(0, one_of(1, 5000), n_rows).round(2)
            values[2:][rng.random(n_rows - 2) < one_of(0, 0.3)] = np.nan
            unit, gap = one_of("", "", " kg", "%"), one_of("NA", "-", "#N/A", "lost")
            cells = [gap if np.isnan(v) else f"{v:,.2f}".translate(marks) + unit for v in values]
        elif kind == "date":
            days = np.r_[0, rng.integers(0, 300, n_rows - 1)]
            values = pd.Timestamp("2023-12-31", tz="UTC") + pd.to_timedelta(days, "D")
            cells = values.strftime(one_of(*DATES))
        else:
            values = cells = rng.choice(LABELS, n_rows).tolist()
        columns[name] = list(values)
        written.append(cells)

    text, end = io.StringIO(), one_of("\n", "\r\n", "\r")
    quoting = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=end)
    text.write(one_of("", "Trial 7, spring\n\n", "# Site: Oslo\n# a;b,c\n").replace("\n", end))
    writer.writerow(names)
    writer.writerows([["[m]"] * len(names)] * one_of(0, 1))
    writer.writerows(zip(*written))
    text.write(one_of("", end, f"{end}Source: ours{end}"))
    return text.getvalue().encode(one_of("utf-8", "utf-8-sig", "cp1252", "utf-16")), columns


@quick
@given(files())
def test_random_dialects(read, file):
    content, columns = file
    expected = pd.DataFrame(columns)
    pd.testing.assert_frame_equal(read(content).astype(expected.dtypes), expected, check_exact=True)


@pytest.fixture(scope="module")
def binary_files():
    table = pd.DataFrame({"x": [1.5, 2, 4], "site": ["a", "b", "a"], "y2": [1, 2, 5]})
    table.to_excel(book := io.BytesIO(), index=False)
    packed = gzip.compress(table.to_csv().encode(), mtime=0)
    return [("t.xlsx", book.getvalue()), ("t.parquet", table.to_parquet()), ("t.csv.gz", packed)]


DAMAGE = st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"#", b"9" * 400, b"e999"])


@quick
@given(files(), st.integers(0, 5), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), DAMAGE)))
def test_damage_is_a_value_error_or_nothing(tmp_path, binary_files, file, which, damage):
    name, content = binary_files[which] if which < 3 else ("t.csv", file[0])
    for where, lost, added in damage:
        at = int(where * len(content))
        content = content[:at] + added + content[at + lost :]
    (path := tmp_path / name).write_bytes(content)
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        cells = Reading().read(path)
        assert len(cells.raw) <= sum(len(chunk.raw) for chunk in Reading().chunks(path))
        data = training_data(cells, Columns([cells.raw.columns[-1]]))
        assert len(data.X) == len(data.y) > 0
