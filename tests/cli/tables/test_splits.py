import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from bayesmdn.cli.tables.splits import split_rows

TABLE = pd.DataFrame({"Site": np.arange(200) % 20}, index=np.arange(200)[::-1])


@pytest.mark.parametrize("how", ["random", "blocks", "last", "group:site"])
def test_every_row_is_on_one_side(how):
    train, test = split_rows(TABLE, how, seed=1)
    assert len(test) == 40
    assert sorted([*train, *test]) == list(range(200))
    assert_array_equal(split_rows(TABLE, how, seed=1)[1], test)
    assert [len(side) for side in split_rows(TABLE[:2], how, seed=1)] == [1, 1]


def test_shapes_of_the_splits():
    assert_array_equal(split_rows(TABLE, "last")[1], np.arange(160, 200))
    assert (np.diff(split_rows(TABLE, "blocks")[1].reshape(5, 8)) == 1).all()
    train, test = split_rows(TABLE, "group:Site")
    assert set(TABLE.Site.iloc[train]).isdisjoint(TABLE.Site.iloc[test])


@pytest.mark.parametrize(
    ("table", "how", "message"),
    [
        (TABLE, "first", "group:COL"),
        (TABLE, "group:town", "no column 'town'"),
        (TABLE.assign(Site=1), "group:Site", "one value"),
        (TABLE.mask(TABLE == 3), "group:Site", "empty in rows 3, 23"),
        (TABLE[:1], "random", "at least 2 rows"),
    ],
)
def test_impossible_splits(table, how, message):
    with pytest.raises(ValueError, match=message):
        split_rows(table, how)
