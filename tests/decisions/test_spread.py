import numpy as np
import pytest

from bestguess import estimate, shrink


def test_the_true_spread_is_recovered_with_a_prior_and_without():
    rng = np.random.default_rng(0)
    readings = rng.normal(rng.normal(100, 2, (5000, 1)), 8, (5000, 64))
    for result in (shrink.means(readings.mean(axis=1), se=1), estimate.mean(readings)):
        found = result.summary()
        assert found.observed_sd == pytest.approx(readings.mean(axis=1).std(ddof=1))
        assert (found.true_sd, found.noise_share) == pytest.approx((2, 0.2), rel=0.06)


def test_a_table_that_noise_explains():
    result = shrink.means([-0.4, -0.1, 0, 0.2, 0.3], se=1)
    assert result.summary().noise_share == 1
    assert "little more than noise" in result.findings()[0]


def test_figures_that_do_not_exist_are_nan():
    assert np.isnan(estimate.mean([[0, 1], [4, 6], [2, 9]]).summary().true_sd)
    assert np.isnan(estimate.mean([0, 1, 2, 4, 5]).summary().observed_sd)
