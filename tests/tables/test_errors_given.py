import numpy as np
import pytest
from scipy import stats

from bestguess import InputError
from bestguess.tables.arguments import Arguments
from bestguess.tables.errors_given import standard_errors

VALUE, SE = np.array([0.8, -1.5, 0.1]), np.array([0.5, 0.7, 0.2])


@pytest.mark.parametrize("df", [None, 4])
@pytest.mark.parametrize("ratio", [False, True])
def test_intervals_and_p_values_give_back_the_error(df, ratio):
    noise = stats.norm() if df is None else stats.t(df)
    shown = np.exp if ratio else np.asarray
    reach = noise.ppf(0.95) * SE
    for form in [
        {"se": SE},
        {"lower": shown(VALUE - reach), "upper": shown(VALUE + reach), "level": 0.9},
        {"p_value": 2 * noise.sf(np.abs(VALUE / SE))},
    ]:
        value, se, _ = standard_errors(Arguments(), shown(VALUE), df=df, ratio=ratio, **form)
        np.testing.assert_allclose([value, se], [VALUE, SE], rtol=1e-9)


def test_an_sd_gives_an_estimated_error():
    _, se, df = standard_errors(Arguments(), [1, 2], sd=[6, 1], n=[9, 0])
    assert (se.tolist(), df.tolist()) == ([2, np.inf], [8, 0])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({}, "exactly one way"),
        ({"se": 1, "p_value": 0.1}, "exactly one way"),
        ({"lower": 1}, "exactly one way"),
        ({"se": [1, -1]}, "row 2, is -1. A standard error cannot be negative"),
        ({"p_value": [0.1, 0]}, "rounded to 0"),
        ({"p_value": 5}, "between 0 and 1"),
        ({"lower": [3, 1], "upper": [1, 5]}, "swap"),
        ({"lower": [3, 1], "upper": [4, 5]}, "does not hold the value"),
        ({"lower": [1, 1], "upper": [4, 9]}, "Add `ratio`"),
        ({"sd": 1, "n": 2.5}, "whole"),
    ],
)
def test_impossible_errors_are_refused(form, message):
    with pytest.raises(InputError, match=message):
        standard_errors(Arguments(), [2, 3], **form)
