"""The value of one more measurement, against a sum over everything that it might give."""

import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, estimate, priors, shrink

SCORE = {"values": 125, "se": 10, "prior": priors.Normal(110, 15)}


def enumerated(truths, masses, likelihoods, gain):
    """`likelihoods` is (outcomes, truths). Gives the value for a choice, and for an estimate."""
    joint = masses / masses.sum() * likelihoods / likelihoods.sum(axis=0)
    after, chances = joint @ gain, joint.sum(axis=1) + 1e-300
    explained = ((joint @ truths) ** 2 / chances).sum() - (joint @ truths).sum() ** 2
    return np.maximum(after, 0).sum() - max(after.sum(), 0), explained


def test_a_second_test_cuts_the_variance_to_that_after_two():
    assert shrink.means(**SCORE).value_of_measurement() == pytest.approx(8.320503**2 - 6.396021**2)


def test_the_normal_loss_integral():
    mean, sd = 120.384615, np.sqrt(8.320503**2 - 6.396021**2)
    z = (130 - mean) / sd
    expected = sd * (stats.norm.pdf(z) - z * stats.norm.sf(z))
    assert shrink.means(**SCORE).value_of_measurement(130) == pytest.approx(expected, rel=1e-5)


def test_one_more_reading_is_one_of_those_in_hand():
    twice = shrink.means([125, 125], se=10, by=["a", "a"], prior=SCORE["prior"])
    after_three = 1 / (1 / 225 + 3 / 100)
    assert twice.value_of_measurement() == pytest.approx(6.396021**2 - after_three, rel=1e-5)


def middles(lower, upper, count=2000):
    return lower + (np.arange(count) + 0.5) * (upper - lower) / count


def normal(se):
    return lambda truths: stats.norm.pdf(middles(-25, 25, 1000)[:, None], truths, se)


def binomial(truths):
    return stats.binom.pmf(np.arange(21)[:, None], 20, truths)


def poisson(truths):
    return stats.poisson.pmf(np.arange(90)[:, None], 2 * truths)


def one_df(variances):
    squares = np.exp(middles(-28, 9, 1000))[:, None]
    return stats.chi2.pdf(squares / variances, 1) * squares


TWO_PEAKS = priors.Mixture([priors.Normal(-2, 0.3), priors.Normal(2, 1)], [0.5, 0.5])
CASES = {
    "two peaks": (lambda: shrink.means(0, se=1.5, prior=TWO_PEAKS), (-10, 10), normal(1.5), 0.5),
    "laplace": (lambda: shrink.means(1, se=1, prior=priors.Laplace(0, 1)), (-10, 10), normal(1), 1),
    "beta": (lambda: shrink.proportions(3, 20, prior=priors.Beta(2, 8)), (0, 1), binomial, 0.2),
    "gamma": (lambda: shrink.rates(4, 2, prior=priors.Gamma(2, 2)), (0, 10), poisson, 2),
    "variance": (
        lambda: shrink.variances(2, df=12, prior=priors.InverseGamma(3, 3)),
        (0, 40),
        one_df,
        2,
    ),
    "proportion": (lambda: estimate.proportion(3, trials=20), (0, 1), binomial, 0.2),
    "rate": (lambda: estimate.rate(4, exposure=2), (0, 20), poisson, 2),
    "sd": (lambda: estimate.sd(sample_sd=1, n=12), (0, 10), lambda sds: one_df(sds**2), 1.1),
}


@pytest.mark.parametrize("name", CASES)
def test_against_enumeration(name):
    make, ends, likelihood, threshold = CASES[name]
    result, truths = make(), middles(*ends)
    model = truths, result.posterior.pdf(truths), likelihood(truths)
    lead = truths - threshold
    choice, explained = enumerated(*model, lead)
    assert result.value_of_measurement(threshold) == pytest.approx(choice, rel=2e-3)
    assert result.value_of_measurement() == pytest.approx(explained, rel=4e-3)
    lopsided, _ = enumerated(*model, np.where(lead < 0, 1.0, -1.5))
    assert result.value_of_measurement(
        threshold, cost_wrong=1.5, cost_by="mistake", lower_is_better=True
    ) == pytest.approx(lopsided, rel=2e-3, abs=1e-9)


def test_a_second_medical_test():
    result = shrink.proportions(1, 1, prior=priors.Discrete([0.05, 0.99], [0.999, 0.001]))
    ill = 0.019435
    saved = 20 * ill * 0.99 - (1 - ill) * 0.05
    worth = result.value_of_measurement(0.5, cost_missed=20, cost_by="mistake")
    assert worth == pytest.approx(saved, abs=1e-5)


def test_costs_follow_a_falling_transform():
    result = shrink.means(**SCORE)
    mirrored = result.transform(lambda x: -2 * x).value_of_measurement(-250, lower_is_better=True)
    assert mirrored == pytest.approx(2 * result.value_of_measurement(125), rel=1e-6)


def test_rows_that_repeat_get_the_answer_of_their_kind():
    prior = priors.Beta(2, 8)
    few = shrink.proportions([1, 5], [10, 20], prior=prior).value_of_measurement(0.2)
    many = shrink.proportions([1, 5] * 200, [10, 20] * 200, prior=prior).value_of_measurement(0.2)
    np.testing.assert_allclose(many, np.tile(few, 200))


def test_half_a_trial_is_refused():
    with pytest.raises(InputError, match="whole"):
        estimate.proportion(3, trials=20).value_of_measurement(amount=0.5)
