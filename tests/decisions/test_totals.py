import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from benchmarks.calibration import study
from bestguess import InputError, estimate, priors, shrink

UNIT = priors.Normal(0, 1)


@pytest.mark.parametrize("size", [1, 3, 500])
def test_a_sum_of_normal_posteriors(size):
    value = np.random.default_rng(0).normal(0, 1.4, size)
    total = shrink.means(value, se=1, prior=UNIT).total()
    exact = stats.norm(value.sum() / 2, np.sqrt(size / 2))
    assert (total.raw, total.point()) == pytest.approx((value.sum(), exact.mean()))
    assert total.interval(0.9) == pytest.approx(exact.interval(0.9), abs=0.03 * exact.std())


def test_a_sum_of_skewed_posteriors_and_its_mean():
    result = shrink.rates([0, 0, 1], prior=priors.Gamma(0.5, 1))
    exact = stats.gamma(2.5, scale=0.5)
    assert result.total().interval() == pytest.approx(exact.interval(0.95), rel=0.04)
    assert result.total(mean=True).interval() == pytest.approx(
        np.divide(result.total().interval(), 3)
    )
    assert result.total(mean=True).raw == pytest.approx(1 / 3)


def test_a_sum_of_posteriors_with_no_variance():
    interval = estimate.mean([[0, 2], [4, 6]]).total().interval(0.5)
    assert interval == pytest.approx(stats.cauchy(6, 2).interval(0.5), abs=0.15)


def test_a_row_counts_as_often_as_its_weight():
    total = shrink.means([1, 3], se=1, weights=[30, 10], prior=UNIT).total()
    assert (total.raw, total.point()) == (60, 30)
    assert total.interval() == pytest.approx(stats.norm(30, 20**0.5).interval(0.95))


@pytest.mark.parametrize("covariate", [False, True])
def test_the_prior_knows_no_more_about_the_mean_of_a_whole_group_than_its_rows(covariate):
    """With a flat hyperprior on the centre and equal errors, it has the raw total's error."""
    rng = np.random.default_rng(1)
    group = np.arange(600) < 200
    value = rng.normal(0, 1.1, 600) + group * covariate
    result = shrink.means(
        value, se=1, prior="hierarchical", covariates=1.0 * group if covariate else None
    )
    mask = group if covariate else np.ones(600, bool)
    lower, upper = result.total(mask).interval()
    assert upper - lower == pytest.approx(2 * 1.96 * np.sqrt(mask.sum()), rel=0.1)


def test_totals_do_not_depend_on_the_run_or_on_the_order_of_rows():
    value = np.random.default_rng(2).standard_t(3, 50)
    one, other = (shrink.means(x, se=1).total(x > 0).interval() for x in (value, value[::-1]))
    assert one == pytest.approx(other, rel=1e-6)


@pytest.mark.parametrize(
    "mask",
    [
        [True, False, True],
        [0, -1],
        pl.Series([True, None, True]),
        pd.array([True, None, True]),
        ["row 1", "row 3"],
    ],
)
def test_ways_to_choose_rows(mask):
    assert shrink.means([2, 10, 4], se=1, prior=UNIT).total(mask).point() == pytest.approx(3)


def test_no_rows_and_wrong_masks():
    result = shrink.means([2, 10, 4], se=1, prior=UNIT)
    nothing = result.total([False] * 3)
    assert (nothing.raw, nothing.point(), nothing.interval()) == (0, 0, (0, 0))
    for mask in ([True], [0.5], [3], [[True] * 3], [0, 1, 1]):
        with pytest.raises(InputError):
            result.total(mask)


def test_calibration_on_a_heavy_tailed_truth():
    """A short run of benchmarks/calibration.py, with bounds to match its noise."""
    found = study("heavy", tables=16)
    assert abs(found["winners: bias"]) < found["winners: raw bias"] / 5
    assert min(found["winners: 95% coverage"], found["positives: 95% coverage"]) > 0.8
    assert 0.87 < found["ranks: 90% coverage"] < 0.95
    assert found["false discovery rate"] < 0.12
    assert found["discoveries"] > found["discoveries by BH"]
