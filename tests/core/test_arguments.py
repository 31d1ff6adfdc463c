import numpy as np
import pytest

from bayesmdn._core import arguments as check


@pytest.mark.parametrize(
    ("checker", "good", "bad"),
    [
        (check.check_count, [1, np.int64(5)], [0, 2.0, True, "3", None]),
        (check.check_positive, [1, np.float32(0.5)], [0, -1, np.nan, np.inf, True, "1"]),
        (check.check_flag, [True, np.False_], [1, "yes", None]),
        (check.check_probability, [0.9], [0, 1, 90, np.nan]),
    ],
)
def test_checkers_pass_good_values_and_name_bad_ones(checker, good, bad):
    assert [checker("knob", value) for value in good] == good
    for value in bad:
        with pytest.raises(ValueError, match=f"knob must be .*; got {value!r}"):
            checker("knob", value)


def test_limits_are_stated():
    assert check.check_positive("noise", 0, allow_zero=True) == 0
    with pytest.raises(ValueError, match="from 2 to 9"):
        check.check_count("n", 10, minimum=2, maximum=9)
    with pytest.raises(ValueError, match="seed must be an integer from 0"):
        check.check_seed(-1)


@pytest.mark.parametrize("value", ["relu", ["tanh"], np.arange(3), None])
def test_choices_are_listed(value):
    with pytest.raises(ValueError, match="activation must be one of 'tanh', 'sigmoid'"):
        check.check_choice("activation", value, ("tanh", "sigmoid"))
