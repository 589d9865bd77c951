import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, priors, shrink

SIZE = 1500


def means(rng, prior):
    return shrink.means(rng.normal(0, 2, SIZE) + rng.standard_t(5, SIZE), se=1, df=5, prior=prior)


def proportions(rng, prior):
    trials = rng.integers(1, 30, SIZE)
    return shrink.proportions(rng.binomial(trials, rng.beta(2, 8, SIZE)), trials, prior=prior)


def rates(rng, prior):
    counts, units = np.unique(rng.poisson(rng.gamma(2, 1 / 4, SIZE)), return_counts=True)
    return shrink.rates(counts, weights=units, prior=prior)


def variances(rng, prior):
    return shrink.variances(
        3 / rng.gamma(3, 1, SIZE) * rng.chisquare(4, SIZE) / 4, df=4, prior=prior
    )


@pytest.mark.parametrize(
    ("table", "right", "wrong", "fault"),
    [
        (means, priors.Normal(0, 2), priors.Normal(0, 1), "spread more"),
        (means, priors.Normal(0, 2), priors.Normal(0, 4), "spread less"),
        (proportions, priors.Beta(2, 8), priors.Beta(3, 7), "lower"),
        (rates, priors.Gamma(2, 4), priors.Gamma(2, 8), "higher"),
        (variances, priors.InverseGamma(3, 3), priors.InverseGamma(3, 5), "lower"),
    ],
)
def test_the_right_prior_passes_and_a_wrong_one_is_described(table, right, wrong, fault):
    good, bad = (table(np.random.default_rng(0), prior) for prior in (right, wrong))
    assert good.check().fits
    assert stats.kstest(good.check().scores, "norm").pvalue > 0.01
    assert not bad.check().fits
    assert fault in bad.check().sentences()[0]
    assert bad.check().sentences()[0] in bad.sentences()


def test_scores_match_the_normal_formula_and_skip_odd_rows():
    check = shrink.means(
        [125, np.nan, 90, 100], se=[10, 10, 20, 0], prior=priors.Normal(110, 15)
    ).check()
    assert check.rows.tolist() == [0, 2]
    np.testing.assert_allclose(check.scores, [15 / np.hypot(10, 15), -0.8], atol=1e-4)


def test_one_value_in_conflict_with_its_prior():
    assert "higher" in shrink.means(15, se=1, prior=priors.Normal(0, 1)).check().sentences()[0]


def test_a_long_table_with_a_trend_is_sampled():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    share = 1 / (1 + np.exp(1 - x))
    successes = rng.binomial(40, rng.beta(20 * share, 20 * (1 - share)))
    check = shrink.proportions(successes, 40, covariates=x, prior="beta").check()
    assert check.fits
    assert check.rows.size == 2000


def test_a_flat_prior_predicts_nothing():
    with pytest.raises(InputError, match="nothing to check"):
        shrink.means([1, 2], se=1, prior=priors.Flat()).check()


def rare_wins(rng, size):
    se = np.exp(rng.normal(0, 0.5, size))
    truth = (rng.random(size) < 0.04) * rng.exponential(5, size) + rng.normal(0, 0.1, size)
    return rng.normal(truth, se), se


def test_rare_large_wins_raise_no_alarm_under_the_default_prior_learned_or_saved():
    rng = np.random.default_rng(0)
    results = [shrink.means(*rare_wins(rng, 300)) for _ in range(50)]
    assert sum(not result.check().fits for result in results) <= 1
    assert shrink.means(*rare_wins(rng, 300), prior=results[0].prior).check().fits


@pytest.mark.parametrize("family", ["normal", "hierarchical"])
@pytest.mark.parametrize("others", [np.full(150, 8), [12]], ids=["cluster", "outlier"])
def test_one_bell_does_not_fit_a_cluster_or_an_outlier(others, family):
    values = np.append(np.random.default_rng(0).normal(0, 1.2, 300), others)
    (fault,) = shrink.means(values, se=1, prior=family).check().faults
    assert "Leave out `prior`" in fault


def test_a_far_row_counts_against_a_given_bell_even_if_it_keeps_its_value():
    (fault,) = shrink.means([0, 1, -1, 8], se=0.01, prior=priors.Normal(0, 1)).check().faults
    assert "1 row far beyond" in fault
    assert "Check the prior and its unit" in fault
