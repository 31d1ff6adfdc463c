import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from bayesmdn.data import targets
from bayesmdn.datasets import s_curve

Y = s_curve(200)[1]


def test_forms_of_y_agree():
    for y in ([1, 2], [[1], [2]], np.float32([1, 2]), pd.Series([1, 2], index=[1, 0])):
        values, names = targets.as_targets(y, 2)
        assert (values.tolist(), values.dtype, names) == ([[1], [2]], np.float64, ("y",))
    assert targets.as_targets(np.eye(2), 2)[1] == ("y0", "y1")
    assert targets.as_targets(pd.DataFrame({"u": [1], "v": [2]}), 1)[1] == ("u", "v")


@pytest.mark.parametrize(
    ("y", "n_rows", "message"),
    [
        ([1, np.nan, None], 3, r"NaN\) in rows 1, 2"),
        ([1, -np.inf], 2, "infinity in target 'y', in row 1"),
        (["1", "high"], 2, r"text in row 1 \('high'\)"),
        ([1, 2], 3, "X has 3 rows but y has 2"),
        ([], 0, "no rows"),
    ],
)
def test_bad_targets(y, n_rows, message):
    with pytest.raises(ValueError, match=message):
        targets.as_targets(y, n_rows)


def test_constant_target_and_single_row():
    with pytest.raises(ValueError, match="'b' is constant"):
        targets.check_varies(np.array([[1, 0.3], [2, 0.1 + 0.2]]), ["a", "b"])
    with pytest.raises(ValueError, match="n_samples=1"):
        targets.check_varies(np.ones((1, 1)), ["a"])


def test_labels():
    labels, name = targets.as_labels(pd.Series(["a", "b"], name="kind", dtype="category"), 2)
    assert (labels.tolist(), name) == (["a", "b"], "kind")
    assert targets.as_labels([3, 1], 2)[0].tolist() == [3, 1]
    with pytest.raises(ValueError, match="row 1"):
        targets.as_labels(["a", None], 2)


def test_sample_weight():
    assert targets.as_sample_weight(None, 2) is None
    assert_array_equal(targets.as_sample_weight([0, 2], 2), [0, 2])
    for bad, message in [([1, -1], "row 1"), ([np.nan, 1], "row 0"), ([0, 0], "zero in every")]:
        with pytest.raises(ValueError, match=message):
            targets.as_sample_weight(bad, 2)
    with pytest.raises(ValueError, match="each of the 2 rows"):
        targets.as_sample_weight([1], 2)
