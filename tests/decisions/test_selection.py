import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, estimate, priors, shrink

UNIT = priors.Normal(0, 1)
SPIKED = priors.Mixture([priors.Discrete([0], [1]), priors.Normal(0, 3)], [0.8, 0.2])


def test_the_best_are_those_with_the_best_guesses():
    result = shrink.means([9, 3, np.nan, 3, -1], se=[9, 1, 1, 1, 1], prior=UNIT)
    assert np.flatnonzero(result.select(top=1)).tolist() == [1]
    assert np.flatnonzero(result.select(top=2, lower_is_better=True)).tolist() == [0, 4]
    assert result.select(top=99).sum() == 4
    assert np.flatnonzero(result.select(top=3, above=0, fdr=0.05)).tolist() == [1, 3]


def test_as_many_as_the_rate_allows():
    result = shrink.means(np.random.default_rng(0).normal(0, 2, 300), se=1, prior=SPIKED)
    chosen, false = result.select(above=0, fdr=0.1), 1 - result.prob_above(0)
    assert false[chosen].mean() <= 0.1 < np.append(false[chosen], false[~chosen].min()).mean()
    mirrored = result.transform(lambda x: np.exp(-x)).select(below=1, fdr=0.1)
    np.testing.assert_array_equal(mirrored, chosen)


def test_true_zeros_count_as_false_under_a_prior_with_no_point_mass():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(20_000) < 0.9, 0, rng.normal(0, 4, 20_000))
    se = np.exp(rng.normal(0, 0.4, truth.size))
    chosen = shrink.means(rng.normal(truth, se), se=se).select(above=0, fdr=0.1)
    assert chosen.sum() > 400
    assert np.mean(truth[chosen] <= 0) < 0.12


def test_with_no_prior_the_rule_is_benjamini_and_hochbergs():
    rng = np.random.default_rng(0)
    readings = rng.normal(2.0 * (np.arange(200) < 20)[:, None], 1, (200, 5))
    p_values = stats.ttest_1samp(readings, 0, axis=1, alternative="greater").pvalue
    chosen = estimate.mean(readings).select(above=0, fdr=0.1)
    assert chosen.any()
    np.testing.assert_array_equal(chosen, stats.false_discovery_control(p_values) <= 0.1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"above": 0},
        {"fdr": 0.1},
        {"above": 0, "below": 1, "fdr": 0.1},
        {"top": 0},
        {"top": 1.5},
        {"above": 0, "fdr": 10},
    ],
)
def test_unclear_selections_are_refused(options):
    with pytest.raises(InputError):
        shrink.means([1, 2], se=1, prior=UNIT).select(**options)


def test_error_rates_by_hand():
    value = np.array([0.5, -3, np.nan, 2])
    result = shrink.means(value, se=1, prior=SPIKED)
    spike, slab = 0.8 * stats.norm.pdf(value), 0.2 * stats.norm.pdf(value, 0, 10**0.5)
    null = spike / (spike + slab)
    wrong_sign = null + (1 - null) * stats.norm.sf(np.abs(value) * 0.9**0.5)
    np.testing.assert_allclose(result.null_probability(), null)
    np.testing.assert_allclose(result.false_sign_rate(), wrong_sign)
    for running, own in ((result.q_values(), null), (result.s_values(), wrong_sign)):
        np.testing.assert_allclose(running, [np.nanmean(own), own[1], np.nan, own[1::2].mean()])
    ratios = shrink.means(np.exp(value), se=1, ratio=True, prior=SPIKED)
    np.testing.assert_allclose(ratios.false_sign_rate(), wrong_sign)


def test_error_rates_match_ashr(shared_table):
    reference = shared_table("reference/prostate_z")
    result = shrink.means(shared_table("data/prostate_z")["z"], se=1, prior="scale-mixture")
    rows = reference["row"].astype(int) - 1
    ours = {
        "lfsr": result.false_sign_rate(),
        "lfdr": result.null_probability(),
        "svalue": result.s_values(),
        "qvalue": result.q_values(),
    }
    for name, values in ours.items():
        np.testing.assert_allclose(values[rows], reference[f"ashr_normal.{name}"], atol=2e-5)


def test_rates_that_have_no_meaning_are_refused():
    with pytest.raises(InputError, match="no point mass"):
        shrink.means([1, 2, 3], se=1).q_values()
    with pytest.raises(InputError, match="`shrink`"):
        estimate.mean([1, 2, 3]).null_probability()
    shares = shrink.proportions(3, 10, prior=priors.Beta(1, 1))
    with pytest.raises(InputError, match="`null`"):
        shares.false_sign_rate()
    assert shares.false_sign_rate(0.5) == pytest.approx(stats.beta.sf(0.5, 4, 8))
