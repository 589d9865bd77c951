"""Errors that follow the values, and truths that follow the sizes, against known truth."""

import numpy as np
import pytest

from bestguess import shrink


def coverage(result, truth):
    lower, upper = (end[: truth.size] for end in result.interval())
    return np.mean((lower <= truth) & (truth <= upper))


def skewed_means(rng):
    truth = rng.lognormal(1, 0.6, 200)
    readings = truth[:, None] * rng.lognormal(-0.245, 0.7, (200, 5))
    return truth, readings.mean(axis=1), readings.std(axis=1, ddof=1) / 5**0.5


def test_identical_shops_have_no_winners():
    rng = np.random.default_rng(0)
    spent = (rng.random((100, 1000)) < 0.05) * rng.lognormal(4, 1, (100, 1000))
    truth = np.full(100, 0.05 * np.exp(4.5))
    result = shrink.means(spent.mean(axis=1), se=spent.std(axis=1, ddof=1) / 1000**0.5)
    assert coverage(result, truth) > 0.95
    assert not result.select(above=truth[0], fdr=0.1).any()


@pytest.mark.parametrize(("value", "se"), [(-3, 1), (3, 1e6)])
def test_one_odd_row_leaves_skewed_means_alone(value, se):
    truth, values, errors = skewed_means(np.random.default_rng(2))
    plain = shrink.means(values, se=errors, df=4)
    odd = shrink.means(np.append(values, value), se=np.append(errors, se), df=4)
    assert coverage(odd, truth) > 0.9
    assert np.max(np.abs(odd.point()[:-1] - plain.point()) / plain.posterior.std()) < 1


def test_ratings_near_their_ceiling_are_covered():
    rng = np.random.default_rng(0)
    shares = rng.beta(12, 2, (8, 200))
    stars = 1 + rng.binomial(4, shares[..., None], (8, 200, 5))
    tables = zip(
        stars.mean(axis=2), stars.std(axis=2, ddof=1) / 5**0.5, 1 + 4 * shares, strict=True
    )
    assert np.mean([coverage(shrink.means(x, se=se, df=4), t) for x, se, t in tables]) > 0.9


def test_the_exposure_that_bursts_take_away_is_no_trend():
    rng = np.random.default_rng(0)
    truth, unit = rng.lognormal(0, 0.7, 300), np.arange(300).repeat(3)
    exposure = rng.lognormal(2, 1, 900)
    counts = rng.poisson(exposure * truth[unit] * rng.gamma(11, 1 / 11, 900))
    assert coverage(shrink.rates(counts, exposure, by=unit), truth) > 0.92


def test_a_prior_that_follows_the_trials_is_drawn(tmp_path):
    rng = np.random.default_rng(0)
    trials = rng.integers(5, 300, 120)
    result = shrink.proportions(rng.binomial(trials, 0.1 + trials / 1500), trials)
    result.report(tmp_path / "report.html")
    assert "differs from row to row" in (tmp_path / "report.html").read_text("utf-8")


def test_precise_rows_among_exact_nulls_keep_the_false_discovery_rate():
    rng = np.random.default_rng(0)
    truths = (rng.random((20, 150)) < 0.2) * rng.normal(0, 2, (20, 150))
    found = [shrink.means(rng.normal(t, 0.1), se=0.1).select(beyond=0, fdr=0.1) for t in truths]
    assert np.mean(truths[np.array(found)] == 0) < 0.13
