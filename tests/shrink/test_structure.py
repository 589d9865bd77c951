"""Covariates, groups, weights, estimated errors, and priors that depend on the error."""

import numpy as np
import pytest
from scipy import special

from benchmarks.calibration import replicate_study
from bestguess import priors, shrink


def coverage(result, truth, rows=slice(None)):
    lower, upper = result.interval()
    return ((lower <= truth) & (truth <= upper))[rows].mean()


def simulated(quantity, working, rng):
    """The call, and the truth, for true values given on the log or logit scale."""
    size = working.size
    if quantity == "means":
        return shrink.means, (rng.normal(working, 0.5), 0.5), working
    if quantity == "proportions":
        truth, trials = special.expit(working - 2), rng.integers(10, 60, size)
        return shrink.proportions, (rng.binomial(trials, truth), trials), truth
    truth = np.exp(working)
    if quantity == "rates":
        exposure = rng.uniform(0.5, 4, size)
        return shrink.rates, (rng.poisson(truth * exposure), exposure), truth
    return shrink.variances, (truth * rng.chisquare(4, size) / 4, 4), truth


@pytest.mark.parametrize("quantity", ["means", "proportions", "rates", "variances"])
def test_covariates_sharpen_the_answers_and_still_cover(quantity):
    rng = np.random.default_rng(5)
    dose, site = rng.normal(size=600), rng.choice(["north", "south", "west"], 600)
    working = 0.7 * dose + (site == "south") + rng.normal(0, 0.3, 600)
    verb, data, truth = simulated(quantity, working, rng)
    plain, helped = verb(*data), verb(*data, covariates={"dose": dose, "site": site})
    errors = [np.mean(np.abs(result.point() - truth)) for result in (plain, helped)]
    assert errors[1] < 0.8 * errors[0]
    # The rows of one table share its luck in the fitted spread, so coverage is over several.
    others = [simulated(quantity, working, rng) for _ in range(4)]
    covered = [coverage(verb(*d, covariates={"dose": dose, "site": site}), t) for _, d, t in others]
    assert 0.91 < np.mean([coverage(helped, truth), *covered]) < 0.99
    assert helped.log_likelihood > plain.log_likelihood + 50
    again = verb(*data, covariates={"dose": dose, "site": site}, prior=helped.prior)
    assert np.median(np.abs(again.point() - helped.point()) / helped.posterior.std()) < 0.1


def test_a_small_table_carries_the_uncertainty_of_its_trend():
    rng, covered = np.random.default_rng(6), []
    for _ in range(60):
        covariates = rng.normal(size=(12, 3))
        truth = covariates[:, 0] + rng.normal(0, 0.3, 12)
        covered.append(
            coverage(shrink.means(rng.normal(truth), se=1, covariates=covariates), truth)
        )
    assert 0.93 < np.mean(covered) < 0.995


def test_the_prior_follows_the_error_where_the_truth_does():
    rng = np.random.default_rng(7)
    se = np.exp(rng.normal(0, 0.8, 2000))
    truth = -np.log(se) + rng.normal(0, 0.3, 2000)
    result = shrink.means(rng.normal(truth, se), se=se)
    assert np.polyfit(np.log(se), result.point(), 1)[0] == pytest.approx(-1, abs=0.1)
    assert coverage(result, truth, se > np.quantile(se, 0.75)) > 0.9
    truth = se * rng.normal(0, 1, 2000)
    # The truths have the variance of the noise, so the best guess is half of each value.
    values = rng.normal(truth, se)
    assert np.std((shrink.means(values, se=se).point() - values / 2) / se) < 0.1


def test_the_prior_ignores_the_error_where_the_truth_does():
    rng = np.random.default_rng(8)
    for _ in range(8):
        se = np.exp(rng.normal(0, 0.5, 400))
        result = shrink.means(rng.normal(rng.standard_t(2, 400), se), se=se)
        assert not isinstance(result.prior, priors.Trending)


@pytest.mark.parametrize("trials", [(200, 201), (100, 400)])
def test_errors_computed_from_the_values_do_not_mislead(trials):
    rng = np.random.default_rng(9)
    truth, trials = rng.beta(30, 270, 2000), rng.integers(*trials, 2000)
    share = rng.binomial(trials, truth) / trials
    result = shrink.means(share, se=np.sqrt(share * (1 - share) / trials))
    assert coverage(result, truth) >= 0.92
    assert "shrink.proportions" in result.table()["note"][0]


@pytest.mark.parametrize("replicates", [2, 3, 6])
def test_raw_replicates_with_unequal_variances(replicates):
    covered, error_over_ideal = replicate_study(1000, replicates, tables=10)
    assert 0.92 <= covered <= 0.98
    assert error_over_ideal <= 1.1


def test_summary_figures_stand_for_replicates():
    replicates = 3
    readings = np.random.default_rng(3).normal(np.arange(12), 2, (replicates, 12)).T
    result = shrink.means(readings)
    summarised = shrink.means(
        readings.mean(axis=1), sample_sd=readings.std(axis=1, ddof=1), n=replicates
    )
    assert summarised.point() == pytest.approx(result.point())


@pytest.mark.parametrize("family", ["auto", "gamma"])
def test_weights_stand_for_repeated_rows(family):
    count, frequency = np.arange(5), np.array([78, 13, 5, 0, 2])
    weighted = shrink.rates(count, weights=frequency, prior=family)
    repeated = shrink.rates(np.repeat(count, frequency), prior=family)
    assert np.repeat(weighted.point(), frequency) == pytest.approx(repeated.point())
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood)


def test_each_group_learns_as_if_it_were_alone():
    rng = np.random.default_rng(10)
    group = rng.choice(3, 90)
    value, se = rng.normal(10 * group, 1 + group), np.exp(rng.normal(0, 0.3, 90))
    result = shrink.means(value, se=se, within=group)
    for label in range(3):
        alone = shrink.means(value[group == label], se=se[group == label])
        assert np.array(result.interval())[:, group == label] == pytest.approx(
            np.array(alone.interval())
        )
        assert result.prior[label] == alone.prior


@pytest.mark.parametrize("family", ["auto", "hierarchical", "gamma", "npmle"])
def test_the_unit_of_exposure_changes_nothing_under_any_family(family):
    count, years = [1, 12, 1, 6, 2, 5, 0, 18], np.array([3.3, 20, 0.7, 20, 1.5, 2.2, 0.4, 9])
    by_year, by_hour = (shrink.rates(count, years * unit, prior=family) for unit in (1, 8766))
    assert by_hour.point() * 8766 == pytest.approx(by_year.point())
    assert np.array(by_hour.interval()) * 8766 == pytest.approx(np.array(by_year.interval()))


def test_the_method_names_the_covariates():
    result = shrink.means([1, 2, 4, 3, 6, 7], se=1, covariates={"dose": range(6)})
    assert "That prior is relative to a trend in dose." in result.sentences()


@pytest.mark.parametrize(("groups", "tables"), [(5, 150), (1000, 2)])
def test_duplicates_are_neither_pooled_completely_nor_trusted_too_far(groups, tables):
    covered, error_over_ideal = replicate_study(groups, 2, tables=tables)
    assert 0.92 <= covered <= 0.98
    assert groups < 1000 or error_over_ideal <= 1.1


@pytest.mark.parametrize("variance", [1e-8, 1e8])
def test_a_learned_prior_lets_a_remote_new_variance_keep_its_size(variance):
    prior = shrink.variances(np.linspace(0.6, 1.4, 20), df=6).prior
    assert 0.5 < shrink.variances(variance, df=6, prior=prior).point() / variance < 2


def test_a_summary_counts_the_units_that_the_weights_stand_for():
    assert shrink.rates([0, 1, 2, 3], weights=[8300, 1400, 250, 40]).summary().count == 9990


def test_pooled_errors_are_called_what_they_are():
    values = np.arange(8.0)
    se = np.sqrt(np.random.default_rng(0).chisquare(3, 8) / 3)
    assert "the typical standard error is" in shrink.means(values, se=se, df=3).method()[0]
    assert "a reading's typical SD is" in shrink.means(values, sample_sd=2, n=4).method()[0]


def test_effects_are_those_of_least_squares_in_the_covariates_own_units():
    rng = np.random.default_rng(0)
    dose, north = rng.uniform(10, 90, 60), np.arange(60) % 2
    values = 0.03 * dose + 2 * north + rng.normal(size=60)
    covariates = {"dose": dose, "site": np.where(north, "north", "south")}
    prior = shrink.means(values, se=0.5, covariates=covariates, prior="normal").prior
    _, slope, step = np.linalg.lstsq(np.c_[np.ones(60), dose, north], values)[0]
    assert prior.effects["dose"] == pytest.approx(slope)
    assert prior.effects["site"]["north"] - prior.effects["site"]["south"] == pytest.approx(step)
    assert f"{slope:.4g} per unit of dose" in str(prior)
    pooled = shrink.means(values, se=0.5, df=9, covariates=covariates, within=["a"] * 60).prior
    assert pooled.effects["a"]["dose"] == pytest.approx(slope, rel=0.1)
