import math

import numpy as np
import pandas as pd
import pytest

from bestguess import InputError, estimate, priors, shrink
from bestguess.decisions import intervals

UNIT = priors.Normal(0, 1)
SCORE = shrink.means(125, se=10, prior=priors.Normal(110, 15))


def test_one_unit_is_told_why_its_value_moved():
    said = " ".join(SCORE.sentences(threshold=130, decide=True, one_more=True))
    for part in ("120.4", "104.1 and 136.7", "was 125", "on 110", "30.8%", "12.4%", "Do not act"):
        assert part in said


def test_notes_are_counted_and_names_stay_text():
    frame = pd.DataFrame({"name": ["<b>\x1b[2J", "b", "c", "d"], "x": [5, 1, None, None]})
    result = shrink.means("x", se=1, data=frame, prior=UNIT)
    assert result.remarks() == ["2 rows (c, d): A value is missing."]
    assert "\x1b" not in repr(result)
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()


def test_printing_and_findings_solve_only_the_rows_that_they_show(monkeypatch):
    sizes, solve = [], intervals.equal_tailed
    monkeypatch.setattr(
        intervals, "equal_tailed", lambda own, level: sizes.append(own.size) or solve(own, level)
    )
    result = shrink.means(np.arange(5000.0), se=1, prior=priors.Normal(0, 1000))
    assert "4,980 more rows" in repr(result)
    assert "row 5000" in " ".join(result.findings())
    assert sizes == [20, 1]


def test_the_columns_on_request():
    spiked = priors.Mixture([priors.Discrete([0], [1]), UNIT], [0.5, 0.5])
    result = shrink.means([-3.0, 0, 4], se=1, prior=spiked)
    table = result.table(
        threshold=0, null=0, cost_wrong=2, one_more=True, top=1, ranks=True, error_rates=True,
        lower_is_better=True,
    )  # fmt: skip
    assert " ".join(table.columns[6:]) == (
        "prob_below test_statistic least_statistic evidence loss_if_act loss_if_not act "
        "value_of_one_more selected rank rank_lower rank_upper prob_top false_sign_rate s_value "
        "null_probability q_value note"
    )
    assert table["selected"].to_list() == table["act"].to_list() == [True, False, False]
    assert table["rank"].arg_min() == 0
    np.testing.assert_allclose(table["test_statistic"], result.test(0).statistic)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"level": 95}, "level"),
        ({"kind": "shortes"}, "shortest"),
        ({"fdr": 0.1}, "threshold"),
        ({"cost_wrong": 2}, "threshold"),
        ({"threshold": math.nan}, "threshold"),
        ({"lower_is_better": True}, "needs"),
        ({"null": -1}, "cannot be -1"),
    ],
)
def test_bad_requests_are_refused(options, word):
    with pytest.raises(InputError, match=word):
        estimate.sd([1, 2, 4]).table(**options)


def test_an_estimate_that_does_not_exist_gets_a_note():
    result = estimate.variance([[1, 2, np.nan, np.nan, np.nan], [1, 2, 3, 4, 6], [np.nan] * 5])
    table = result.table(loss="squared")
    assert table["best_guess"][0] == table["posterior_sd"][0] == np.inf
    assert ["No best guess" in (note or "") for note in table["note"]] == [True, False, False]


def test_the_fit_reports_its_distance_from_the_optimum():
    assert 0 <= shrink.means([-2, -0.5, 0.3, 1, 4], se=1, prior="npmle").gap < 0.01
    assert SCORE.gap is None


@pytest.mark.parametrize("log", [np.log, math.log, lambda x: math.log(x) if x > 0 else math.nan])
def test_intrinsic_answers_follow_a_function(log):
    sd = estimate.sd([10.1, 10.3, 10.7])
    logs = sd.transform(log)
    assert logs.point() == pytest.approx(math.log(sd.point()))
    assert logs.interval(kind="intrinsic") == pytest.approx(np.log(sd.interval(kind="intrinsic")))
    assert logs.prob_above(0) == pytest.approx(sd.prob_above(1))
    assert logs.test(0).statistic == pytest.approx(sd.test(1).statistic)
    assert logs.quantity.lower == -np.inf


def test_a_function_need_only_hold_where_the_posterior_lies():
    inverse = SCORE.transform(lambda x: 1 / x)
    assert inverse.interval() == pytest.approx([1 / end for end in SCORE.interval()[::-1]])
    assert inverse.prob_above(1 / 130) == pytest.approx(SCORE.prob_below(130))
    assert inverse.prob_above(-1) == 1
    assert inverse.raw == 1 / 125
    assert SCORE.transform(np.square).point() == pytest.approx(120.384615**2 + 8.320503**2)


@pytest.mark.parametrize(
    ("function", "word"),
    [
        (np.square, "one-to-one"),
        (np.round, "one-to-one"),
        (lambda x: 1 / x, "one-to-one"),
        (lambda x: np.maximum(x, 0), "one-to-one"),
        (lambda x: 3, "one-to-one"),
        (np.log, "no number"),
        (math.log, "no number"),
        ("log", "takes a function"),
    ],
)
def test_bad_functions_are_refused(function, word):
    with pytest.raises(InputError, match=word):
        shrink.means(1, se=1, prior=UNIT).transform(function)
