import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm

X = np.arange(8.0)
SHARES = np.array([0.1, 0.3, 0.2, 0.5, 0.4, 0.8, 0.6, 0.9])


def bind(y, target=None, kernels=None):
    return bm.MDN(bm.Linear(), kernels or bm.Gaussian(1), target=target).bind(X, y)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bm.Bounded(1, 0), "low must be below high"),
        (lambda: bm.Bounded(np.nan), "low must be a number"),
        (lambda: bm.Bounded("0"), "low must be a number"),
        (lambda: bm.Bounded(0, map="probit"), "needs both bounds"),
        (lambda: bm.Real(map="log"), "needs a bound"),
        (lambda: bm.Real(map="logit"), "map must be"),
        (lambda: bm.Real(step=-1), "step must be"),
        (lambda: bm.Count(2.5), "high must be a whole number"),
        (lambda: bm.MDN(target="count"), "target must be None or one such as"),
        (lambda: bm.MDN(target=bm.Count), "target must be None or one such as"),
        (lambda: bm.MDN(kernels=bm.VonMises(), target=bm.Count()), "for another kind"),
        (lambda: bind(SHARES, [bm.Real(), bm.Real()]), "2 entries for 1 column"),
        (lambda: bind(SHARES, {"share": bm.Real()}), r"names \['share'\].*\['y'\]"),
    ],
)
def test_a_kind_that_makes_no_sense(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("kind", "values", "wrong", "allowed"),
    [
        (bm.Bounded(0, 1), SHARES, 1.5, "a number from 0 to 1"),
        (bm.Bounded(high=1), SHARES, 1.5, "a number of at most 1"),
        (bm.Count(), X, -1, "a whole number of at least 0"),
        (bm.Count(), X, 2.5, "a whole number of at least 0"),
        (bm.Count(7), X, 8, "a whole number from 0 to 7"),
    ],
)
def test_an_impossible_value_is_named_with_its_rows(kind, values, wrong, allowed):
    y = np.where(np.isin(X, [2, 5]), wrong, values)
    message = rf"'y' must be {allowed}, and is not in rows 2\b.*5\b"
    with pytest.raises(ValueError, match=message):
        bind(y, kind)
    with pytest.raises(ValueError, match=message):
        bind(values, kind).with_targets(y)


def test_a_value_beyond_a_guessed_bound_comes_with_the_remedy():
    problem = bind([0, 0, 0, 1.2, 0, 3.4, 2.1, 5.5])
    with pytest.raises(ValueError, match=r"row 0.*read from the training rows.*Real\(\)"):
        problem.with_targets(X - 1)


@pytest.mark.parametrize(
    ("low", "high", "message"),
    [
        ([1, 5, 3], [2, 4, 3], "low is above high in row 1"),
        ([1, -np.inf], np.inf, "Both ends are infinite in row 1"),
        ([1, 2], [2, np.nan], r"high is missing \(NaN\) in row 1.* as inf"),
        ([1, 2], [2, 3, 4], "low has 2 rows but high has 3"),
        ([[1, 2]], [[2, 3]], "Only one target can be censored"),
    ],
)
def test_intervals_that_make_no_sense(low, high, message):
    with pytest.raises(ValueError, match=message):
        bm.Censored(low, high)


def test_an_interval_must_hold_a_possible_value():
    bind(bm.Censored(SHARES - 0.5, SHARES + 0.5), bm.Bounded(0, 1))
    with pytest.raises(ValueError, match="is not in row 7"):
        bind(bm.Censored(SHARES + 0.15, np.inf), bm.Bounded(0, 1))
    with pytest.raises(ValueError, match=r"whole number.*is not in rows 0"):
        bind(bm.Censored(X + 0.2, X + 0.8), bm.Count())


@pytest.mark.parametrize(
    ("kind", "column", "cause"),
    [
        (bm.Count(), X, "cells"),
        (bm.Bounded(0), np.where(X < 4, 0, SHARES), "rows piled on a bound"),
        (bm.Bounded(0, map="identity"), SHARES, "a bound that its map does not reach"),
    ],
)
def test_what_has_no_closed_form_in_a_vector(kind, column, cause):
    with pytest.raises(ValueError, match=f"'b' has {cause}, which has no closed form"):
        bind(pd.DataFrame({"a": np.sin(X), "b": column}), {"b": kind})


@pytest.mark.parametrize("kernels", [bm.VonMises(1), bm.Categorical()])
def test_angles_and_classes_cannot_be_censored(kernels):
    with pytest.raises(ValueError, match=r"[Cc]ensored"):
        bind(bm.Censored(SHARES, SHARES + 0.1), kernels=kernels)
