"""Inputs at which textbook formulas break down."""

import numpy as np
import pytest
from scipy import stats

from bestguess import estimate


def test_the_sd_of_two_readings():
    result = estimate.sd([10.1, 10.3])
    assert (result.point(), *result.interval()) == pytest.approx((0.2232, 0.0631, 4.513), rel=3e-4)


@pytest.mark.parametrize("reading", [7.2, 0.1])
def test_equal_readings_give_no_sd(reading):
    with pytest.raises(estimate.NoAnswerError, match="all equal"):
        estimate.sd([reading] * 3)


def test_a_group_with_no_answer_gets_a_note_and_leaves_the_others_alone():
    table = estimate.sd([[3.1], [4.0, 4.4], [2.0, 2.0], [5.2, 5.5]]).table()
    assert np.isnan(table["best_guess"].to_numpy()).tolist() == [True, False, True, False]
    assert table["best_guess"][1] == pytest.approx(estimate.sd([4.0, 4.4]).point())
    assert "One reading" in table["note"][0]
    assert "all equal" in table["note"][2]


def test_there_is_no_cv_where_the_mean_may_be_zero():
    with pytest.raises(estimate.NoAnswerError, match="mean may be zero"):
        estimate.cv([-0.02, 0.01, 0.012])


@pytest.mark.parametrize("n", [2, 3, 8, 200])
def test_a_cv_is_withheld_exactly_where_the_interval_of_its_reciprocal_holds_zero(n):
    figures = {"sample_mean": np.geomspace(1.5, 15, 60) / np.sqrt(n), "sample_sd": 1, "n": n}
    holds_zero = estimate.effect_size(**figures).interval()[0] < 0
    assert 0 < holds_zero.sum() < 60
    assert (np.isnan(estimate.cv(**figures).point()) == holds_zero).all()


def test_a_difference_is_covered_when_the_smaller_sample_has_the_larger_sd():
    rng = np.random.default_rng(1)
    x, y = rng.normal(0, 3, (4000, 5)), rng.normal(0, 1, (4000, 20))

    def coverage(**options):
        lower, upper = estimate.difference(x, y, **options).interval()
        return np.mean((lower < 0) & (upper > 0))

    assert coverage() > 0.94
    assert coverage(equal_sd=True) == pytest.approx(0.73, abs=0.03)


def test_no_successes_in_twenty():
    result = estimate.proportion(0, trials=20)
    assert 0 < result.point() < 0.02
    assert result.interval() == pytest.approx((0, 0.117), abs=5e-4)
    assert result.interval(kind="intrinsic")[0] == 0


def test_none_in_a_billion_is_like_a_count_of_zero():
    rare, counted = estimate.proportion(0, 10**9), estimate.rate(0, 10**9)
    assert rare.point() == pytest.approx(0.32515e-9, rel=2e-5, abs=0)
    assert rare.interval(kind="intrinsic")[1] == pytest.approx(
        counted.interval(kind="intrinsic")[1], rel=1e-7, abs=0
    )


def test_a_huge_sample_has_the_normal_statistic():
    successes, trials = 52_263_471, 104_490_000
    z = (successes - trials / 2) / np.sqrt(trials / 4)
    evidence = estimate.proportion(successes, trials).test(0.5)
    assert (evidence.statistic, evidence.least) == pytest.approx(((1 + z**2) / 2, 0.5), rel=1e-5)


def test_a_correlation_next_to_one_has_fishers_interval():
    result = estimate.correlation(sample_correlation=0.999999, n=5000)
    fisher = np.arctanh(0.999999) + stats.norm.ppf([0.025, 0.975]) / np.sqrt(5000)
    assert np.arctanh(result.interval(kind="intrinsic")) == pytest.approx(fisher, abs=4e-4)


def test_a_t_of_100_from_two_readings():
    result = estimate.effect_size(sample_mean=100, sample_sd=np.sqrt(2), n=2)
    assert result.point() == pytest.approx(45.7, abs=0.05)
    lower, upper = result.interval(kind="intrinsic")
    assert result.prob_below(upper) - result.prob_below(lower) == pytest.approx(0.95)


def test_readings_that_differ_by_arithmetic_alone_are_equal():
    with pytest.raises(estimate.NoAnswerError, match="all equal"):
        estimate.sd([0.1 + 0.2, 0.3, 0.3])


def test_a_mean_with_two_heavy_tails_has_no_posterior_mean():
    assert np.isnan(estimate.mean([-1, -2]).point("squared"))


def test_a_remark_names_its_rows():
    (remark,) = estimate.sd([1, 2, 4, 5, 7], by=list("AABCC")).remarks()
    assert remark.startswith("1 row (B): One reading")
