import numpy as np
import pytest
from scipy import optimize, stats

from bestguess import estimate, priors, shrink


def test_under_a_normal_measurement_the_region_is_centred_on_the_posterior_mean():
    result = shrink.means(125, se=10, prior=priors.Laplace(110, 10))
    lower, upper = result.interval(0.9, kind="intrinsic")
    assert (lower + upper) / 2 == pytest.approx(result.point())
    assert result.prob_below(lower) + result.prob_above(upper) == pytest.approx(0.1)


def test_a_given_jeffreys_prior_gives_the_reference_region():
    given = shrink.proportions([0, 2, 10], 10, prior=priors.Beta(0.5, 0.5))
    reference = estimate.proportion([0, 2, 10], 10).interval(kind="intrinsic")
    assert np.array(given.interval(kind="intrinsic")) == pytest.approx(np.array(reference))


def test_a_heavy_point_mass_is_one_end_and_its_mirror_image_the_other():
    prior = priors.Mixture([priors.Discrete([0], [1]), priors.Normal(3, 1)], [0.995, 0.005])
    result = shrink.means(2, se=1, prior=prior)
    assert result.posterior.cdf(0) > 0.95
    assert result.interval(0.9, kind="intrinsic") == pytest.approx((0, 2 * result.point()))


@pytest.mark.parametrize("level", [0.3, 0.6, 0.9, 0.99])
def test_a_discrete_posterior_takes_its_values_in_order_of_loss(level):
    values, weights = np.arange(5.0), np.array([0.4, 0.1, 0.3, 0.1, 0.1])
    posterior = weights * stats.norm.pdf(1.4, values)
    posterior /= posterior.sum()
    order = np.argsort(np.abs(values - posterior @ values))
    taken = values[order[: np.searchsorted(np.cumsum(posterior[order]), level) + 1]]
    result = shrink.means(1.4, se=1, prior=priors.Discrete(values, weights))
    assert result.interval(level, kind="intrinsic") == (taken.min(), taken.max())


def test_an_end_is_found_where_the_tail_beyond_it_underflows():
    result = estimate.sd([1, 2])
    lower, upper = result.interval(0.9999, kind="intrinsic")
    assert result.prob_below(lower) == 0
    height = result.test(upper).statistic
    root = optimize.brentq(lambda u: result.test(np.exp(u)).statistic - height, -20, 0)
    assert lower == pytest.approx(np.exp(root))
