"""Readings, columns, groups and summary figures all give the same answers."""

import numpy as np
import pandas as pd
import pytest

from bestguess import InputError, estimate

X = np.array([[5.1, 6.3, 4.8, 5.9], [7.7, 9.0, 8.1, np.nan]])
Y = np.array([[4.0, 5.5, 3.1, np.nan], [7.0, 7.2, 9.9, 6.4]])
FRAME = pd.DataFrame({"lot": ["b", "a"] * 4, "x": X.T.ravel(), "y": Y.T.ravel()})

ONE_NORMAL = ["sd", "variance", "mean", "cv", "effect_size"]
TWO_NORMALS = ["difference", "variance_ratio", "effect_size"]


def answers(result):
    return np.array([result.point(), *result.interval()])


def figures(values):
    return np.nanmean(values, 1), np.nanstd(values, 1, ddof=1), np.isfinite(values).sum(1)


@pytest.mark.parametrize(
    ("name", "columns"),
    [(name, "x") for name in [*ONE_NORMAL, "failure_rate", "uniform_maximum"]]
    + [(name, "xy") for name in [*TWO_NORMALS, "correlation"]],
)
def test_rows_groups_and_single_samples_agree(name, columns):
    verb, arrays = getattr(estimate, name), [X, Y][: len(columns)]
    by_row, grouped = answers(verb(*arrays)), verb(*columns, by="lot", data=FRAME)
    assert answers(grouped) == pytest.approx(by_row)
    assert answers(verb(*(each[1] for each in arrays))) == pytest.approx(by_row[:, 1])
    assert grouped.table()["lot"].tolist() == ["b", "a"]
    assert grouped.table(rows=[1])["best_guess"].item() == pytest.approx(by_row[0, 1])


@pytest.mark.parametrize("name", ONE_NORMAL)
def test_summary_figures_stand_for_one_sample(name):
    verb, (mean, sd, n) = getattr(estimate, name), figures(X)
    assert answers(verb(sample_mean=mean, sample_sd=sd, n=n)) == pytest.approx(answers(verb(X)))
    merged = verb(sample_mean=mean + 9, sample_sd=sd, n=n, by=["k", "k"])
    assert answers(merged)[:, 0] == pytest.approx(answers(verb(X.ravel() + 9)))


@pytest.mark.parametrize("name", TWO_NORMALS)
def test_pairs_of_summary_figures_stand_for_two_samples(name):
    verb, (mean, sd, n) = getattr(estimate, name), zip(figures(X), figures(Y), strict=True)
    assert answers(verb(sample_mean=mean, sample_sd=sd, n=n)) == pytest.approx(answers(verb(X, Y)))


def test_other_summary_figures():
    x, y = X[0, :3], Y[0, :3]
    seen = np.corrcoef(x, y)[0, 1]
    for summary, readings in [
        (estimate.correlation(sample_correlation=seen, n=3), estimate.correlation(x, y)),
        (estimate.failure_rate(sample_mean=x.mean(), n=3), estimate.failure_rate(x)),
        (estimate.uniform_maximum(sample_maximum=6.3, n=3), estimate.uniform_maximum(x)),
        (
            estimate.failure_rate(total_time=9, n=2),
            estimate.failure_rate([1, 4, 4], censored=[False, False, True]),
        ),
    ]:
        assert answers(summary) == pytest.approx(answers(readings))


def test_the_counts_of_a_group_add_up_without_the_missing_rows():
    table = {"k": [1, 2, np.nan, 5], "n": [10, 20, 30, 40], "site": list("aaab")}
    for verb in (estimate.proportion, estimate.rate):
        grouped = verb("k", "n", by="site", data=table)
        assert answers(grouped) == pytest.approx(answers(verb([3, 5], [30, 40])))


def test_rows_with_no_information_stay_with_a_note():
    table = estimate.proportion([0, np.nan, 1], [0, 5, 2]).table(kind="intrinsic", null=0.5)
    assert table["best_guess"].to_numpy() == pytest.approx([np.nan, np.nan, 0.5], nan_ok=True)
    assert "no trials" in table["note"][0]
    assert "missing" in table["note"][1]


def test_a_table_in_which_no_group_has_an_answer_is_not_refused():
    table = estimate.sd([1, 2, 2], by=list("abb")).table(kind="intrinsic", null=1)
    assert table["evidence"].to_list() == ["no answer"] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimate.sd(), "readings .* or summary figures"),
        (lambda: estimate.sd([1, 2], sample_sd=1, n=2), "not both"),
        (lambda: estimate.sd(sample_sd=-1, n=2), "cannot be negative"),
        (lambda: estimate.sd(sample_sd=1, n=2.5), "whole number"),
        (lambda: estimate.sd(sample_sd=1, n=3, df=4), "cannot exceed"),
        (lambda: estimate.sd(sample_sd=1, n=3, known_mean=0), "`sample_mean` too"),
        (lambda: estimate.sd([1, np.inf]), "must be finite"),
        (lambda: estimate.mean(sample_sd=1, n=3), "`sample_mean` is needed"),
        (lambda: estimate.difference([1, 2]), "`y` is needed"),
        (lambda: estimate.difference([1], [1, 2]), "In x: one reading.*equal_sd"),
        (lambda: estimate.proportion([1, 7], 5), "row 2.*more successes than trials"),
        (lambda: estimate.rate(1, 0), "exposure of 0"),
        (lambda: estimate.rate_ratio(6), "must be a pair"),
        (lambda: estimate.rate_ratio((1, 2, 3)), "must be a pair"),
        (lambda: estimate.failure_rate([1, -2]), "row 2.*negative"),
        (lambda: estimate.failure_rate([1, 2], censored=[1, 1]), "Nothing failed"),
        (lambda: estimate.correlation([1, 2], [2, 1]), "at least 3 pairs"),
        (lambda: estimate.correlation([0.1, 0.2, 0.3], [1.3, 1.6, 1.9]), "on a line"),
        (lambda: estimate.correlation(sample_correlation=1.2, n=9), "between -1 and 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
