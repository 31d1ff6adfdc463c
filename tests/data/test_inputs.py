import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from bayesmdn._core.arguments import DataWarning
from bayesmdn.data.inputs import InputEncoder

X = np.random.default_rng(0).normal(3, 2, (40, 3))


def encode(inputs, **options):
    return InputEncoder.fit(inputs, **options).transform(inputs)


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "speed": X[:, 0],
            "site": ["b", "a", "c", "a"] * 10,
            "dry": X[:, 1] > 3,
            "day": pd.date_range("2024-01-01", periods=40),
        }
    )


def test_arrays_become_z_scores():
    assert_allclose(encode(X), stats.zscore(X))
    assert InputEncoder.fit(X).names == ("x0", "x1", "x2")


def test_containers_agree(tmp_path):
    column = X[:, 0]
    np.save(tmp_path / "x.npy", column)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    forms = [column, list(column), pd.Series(column), mapped, {"a": column}, column.astype(str)]
    for form in [*forms, pd.Series(column, dtype="Float64"), column.astype(object)]:
        assert_array_equal(encode(form), encode(X[:, :1]))


@pytest.mark.parametrize(("scale", "shift"), [(1000, 1e6), (1e-200, 0), (1e200, 0), (1, 1.7e9)])
def test_units_change_nothing(scale, shift):
    assert_allclose(encode(X * scale + shift), encode(X), atol=1e-6)


def test_constant_and_duplicated_columns():
    inputs = pd.DataFrame(np.c_[X[:, 0], X[:, 0], np.full(40, 0.1)], columns=["a", "a", "c"])
    assert_allclose(encode(inputs), np.c_[stats.zscore(X[:, [0, 0]]), np.zeros(40)])
    assert_array_equal(encode(inputs, standardise=False), inputs)


def test_weights_equal_repeated_rows():
    counts = np.arange(40) % 3
    weighted = InputEncoder.fit(X, sample_weight=counts)
    assert_allclose(weighted.transform(X), InputEncoder.fit(X.repeat(counts, 0)).transform(X))


def test_mixed_table(table):
    encoder = InputEncoder.fit(table, standardise=False)
    assert encoder.names == ("speed", "site=a", "site=b", "site=c", "dry", "day")
    assert encoder.sources == ("speed", "site", "site", "site", "dry", "day")
    expected = np.c_[X[:, 0], pd.get_dummies(table.site), table.dry, 19723 + np.arange(40)]
    assert_array_equal(encoder.transform(table), expected)


def test_spellings_of_dates_agree(table):
    day = table.day
    zoned = day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for form in [day.dt.date, day.astype(str), day.to_numpy(), day.dt.to_period("D"), zoned]:
        assert_array_equal(encode(form, standardise=False), encode(day, standardise=False))


def test_rows_go_by_position_and_columns_by_name(table):
    encoder = InputEncoder.fit(table)
    other = table[table.columns[::-1]].set_axis(range(40, 0, -1)).assign(extra="unused")
    assert_array_equal(encoder.transform(other), encoder.transform(table))
    assert_array_equal(encoder.transform(table.iloc[[7]]), encoder.transform(table)[[7]])


def test_missing_values_are_imputed_marked_and_reported():
    inputs = pd.DataFrame({"a": [1, None, 3, 5], "b": ["u", "v", None, "v"]})
    with pytest.warns(DataWarning, match="missing in 1 of 4 rows"):
        encoder = InputEncoder.fit(inputs, standardise=False)
    assert encoder.names == ("a", "a missing", "b=u", "b=v", "b missing")
    assert len(encoder.notes) == 2
    assert_allclose(encoder.transform(inputs)[1:3], [[3, 1, 0, 1, 0], [3, 0, 1 / 3, 2 / 3, 1]])


def test_value_missing_only_at_prediction_warns():
    with pytest.warns(DataWarning, match="'x0' is missing in row 1"):
        assert InputEncoder.fit(X[:, 0]).transform([1, np.nan])[1] == 0


def test_state_survives_json_and_holds_no_row(table):
    encoder = InputEncoder.fit(table)
    text = json.dumps(encoder.to_state(), allow_nan=False)
    assert InputEncoder.from_state(json.loads(text)) == encoder
    assert not any(str(value)[:8] in text for value in table.speed)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([1, np.inf, 2], "infinity in input 'x0', in row 1"),
        (["1.5", "2", "calm", "4"], r"text in row 2 \('calm'\)"),
        (["1,500", "2,500"], "a decimal point"),
        (["5kg", "700g", "6kg"], "differ in their units"),
        (["01/02/2024", "03/02/2024"], "day first or the month first.*to_datetime"),
        ([f"id{i}" for i in range(101)], "101 categories"),
        ([np.nan, np.nan], "no values"),
        (np.empty((0, 2)), "no rows"),
        (np.empty((3, 0)), "no columns"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ([[1, 2], [3]], "same length"),
        ([1j, 2], "Complex"),
        (sparse.eye(3), "sparse"),
        (None, "got None"),
    ],
)
def test_bad_inputs_name_their_cause(inputs, message):
    with pytest.raises(ValueError, match=message):
        InputEncoder.fit(inputs)


def test_bad_inputs_at_prediction(table):
    encoder = InputEncoder.fit(table)
    with pytest.raises(ValueError, match="lacks the input column 'dry'"):
        encoder.transform(table.drop(columns="dry"))
    with pytest.raises(ValueError, match=r"3 column.*fitted with 4"):
        encoder.transform(X)


def test_look_alike_categories_are_reported():
    with pytest.warns(DataWarning, match="'Oslo', 'oslo"):
        encoder = InputEncoder.fit(["Oslo", "oslo.", "Z\u00fcrich", "Zu\u0308rich"])
    assert len(encoder.names) == 3


def test_true_and_one_are_different_labels():
    labels = pd.Series([True, 1, 1.0, "a", "b", "c", " c"], dtype=object)
    assert InputEncoder.fit(labels).codes[0].categories == ("1", "True", "a", "b", "c")


@pytest.mark.parametrize("training", [["a", "b", "b"], ["a", "b", None]])
@pytest.mark.filterwarnings("ignore:.*is missing in")
def test_an_unseen_category_is_unknown_and_unusual(training):
    encoder = InputEncoder.fit(training)
    with pytest.warns(DataWarning, match=r"row 0 \('z'\).*'a', 'b'"):
        assert_array_equal(encoder.transform(["z", "a"]), encoder.transform([None, "a"]))
    assert encoder.unusual(["z", "a", None]).tolist() == [True, False, None not in training]


def test_a_label_is_found_under_another_spelling_unless_that_is_a_label_too():
    with pytest.warns(DataWarning, match="separate categories"):
        encoder = InputEncoder.fit(pd.Categorical(["New York", "1", "007", "Co", "CO"]))
    found = encoder.transform(["new\xa0york.", "1.0", "7", "CO"])
    assert_array_equal(found, encoder.transform(["New York", "1", "007", "CO"]))
    assert encoder.unusual(["co", "Co"]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["26kg", "1,5 kg", "0"], [26, 1.5, 0]),
        (["06:00", "18:00", "12:00"], [0.25, 0.75, 0.5]),
        ([dt.time(6), dt.time(18), dt.time(12)], [0.25, 0.75, 0.5]),
        (pd.Series([dt.timedelta(hours=h) for h in (6, 36, 48)], dtype=object), [0.25, 1.5, 2]),
        (["1970-02", "1970-03", "1971-01"], [31, 59, 365]),
    ],
)
def test_quantities_in_text_are_no_categories(cells, numbers):
    assert encode(cells, standardise=False)[:, 0].tolist() == numbers


@pytest.mark.parametrize(
    "training",
    [
        pd.date_range("2024-01-01", periods=5, tz="America/New_York"),
        ["2024-01-01 10:00-05:00", "2024-01-02 10:00 EST"],
    ],
)
def test_times_with_no_zone_are_in_that_of_training(training):
    encoder = InputEncoder.fit(pd.Series(training), standardise=False)
    encoder = InputEncoder.from_state(json.loads(json.dumps(encoder.to_state())))
    for later in ["1970-01-02 07:00"], pd.to_datetime(["1970-01-02 07:00"]), ["1970-01-02 12:00Z"]:
        assert encoder.transform(later)[0, 0] == 1.5
