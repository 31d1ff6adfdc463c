import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

import bayesmdn as bm
from bayesmdn.data.inputs import InputEncoder

rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.normal(size=40), "b": rng.normal(size=40)})
Y = pd.DataFrame({"u": X.a + rng.normal(0, 0.1, 40), "v": 5 - X.b + rng.normal(0, 0.1, 40)})
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))
FORMS = {
    "polars": pl.from_pandas,
    "lazy": lambda table: pl.from_pandas(table).lazy(),
    "arrow": pa.table,
    "batch": pa.record_batch,
    "structured": lambda table: table.to_records(index=False),
}


@pytest.fixture(scope="module")
def fit():
    return bm.fit_evidence(MODEL, X, Y)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_table_goes_by_name(form, fit):
    assert MODEL.bind(form(X), form(Y)).fingerprint == fit.problem.fingerprint
    found = fit.predict(form(X[["b", "a"]])).logpdf(form(Y[["v", "u"]]))
    assert_array_equal(found, fit.predict(X).logpdf(Y))


def test_the_estimator_hands_on_the_names():
    regressor = bm.MDNRegressor(MODEL, random_state=0)
    settled = regressor.fit(pl.from_pandas(X), pl.from_pandas(Y)["u"]).fit_.problem.settled
    assert (settled.encoder.columns, settled.target_names) == (("a", "b"), ("u",))


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"c": pl.Series(["1", "2", "3", "1"], dtype=pl.Enum(["1", "2", "3"]))}),
        pl.Series("c", ["1", "2", "3", "1"], dtype=pl.Categorical),
        pa.table({"c": pa.array([1, 2, 3, 1]).dictionary_encode()}),
        {"c": pa.array([1, 2, 3, 1]).dictionary_encode()},
        pd.DataFrame(
            {"c": pd.arrays.ArrowExtensionArray(pa.array([1, 2, 3, 1]).dictionary_encode())}
        ),
    ],
)
def test_declared_categories_stay_categories(table):
    assert InputEncoder.fit(table).names == ("c=1", "c=2", "c=3")


def test_the_same_index_in_another_order_is_a_warning(recwarn):
    MODEL.bind(X.sort_values("a"), Y.u.loc[X.a.sort_values().index])
    MODEL.bind(X.set_axis(range(5, 45)), Y.u)
    assert not recwarn
    with pytest.warns(bm.DataWarning, match=r"y.loc\[X.index\]"):
        MODEL.bind(X.sort_values("a"), Y.u)


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
def test_a_rare_category_does_not_void_a_search():
    table = X.assign(site=["rare"] + ["east", "west", "east"] * 13)
    scoring, grid = bm.MDNRegressor.log_density_scorer, {"random_state": [0]}
    search = GridSearchCV(bm.MDNRegressor(MODEL), grid, scoring=scoring, cv=2, refit=False)
    assert search.fit(table, Y.u).best_score_ > 0
