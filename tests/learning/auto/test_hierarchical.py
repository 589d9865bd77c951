"""The quadrature against brute force on a dense grid of hyperparameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bestguess import priors, shrink


def test_the_eight_schools_agree_with_a_flat_hyperprior():
    """Gelman et al., Bayesian Data Analysis, section 5.4, with the centre integrated exactly."""
    values = np.array([28, 8, -3, 7, -1, 1, 18, 12])
    se = np.array([15, 10, 16, 11, 9, 11, 10, 18])
    spread = np.arange(0.05, 200, 0.1)[:, None]
    precision = 1 / (se**2 + spread**2)
    total = precision.sum(axis=1, keepdims=True)
    centre = (precision @ values)[:, None] / total
    log_chance = (np.log(precision) - precision * (values - centre) ** 2).sum(axis=1) / 2
    chance = special.softmax(log_chance - np.log(total[:, 0]) / 2)
    pull = se**2 * precision
    mean, sd = values + pull * (centre - values), np.sqrt(pull * spread**2 + pull**2 / total)

    result = shrink.means(values, se=se, prior="hierarchical")
    assert_allclose(result.point(), chance @ mean, atol=0.15)
    for end, level in zip(result.interval(), (0.025, 0.975), strict=True):
        assert_allclose(chance @ stats.norm.cdf(end, mean, sd), level, atol=0.002)


@pytest.mark.parametrize("size", [3000, 50_000])
def test_a_large_table_gives_the_answers_of_the_true_prior(size):
    rng = np.random.default_rng(size)
    trials, exposure = rng.integers(10, 200, size), rng.uniform(0.5, 8, size)
    studies = [
        (shrink.means, priors.Normal(5, 2), rng.normal(5, np.hypot(2, exposure)), exposure),
        (
            shrink.proportions,
            priors.Beta(3, 40),
            rng.binomial(trials, rng.beta(3, 40, size)),
            trials,
        ),
        (shrink.rates, priors.Gamma(0.3, 2), rng.poisson(rng.gamma(0.3, exposure / 2)), exposure),
        (shrink.variances, priors.InverseGamma(5, 5), rng.f(4, 10, size), 4),
    ]
    for verb, true_prior, *table in studies:
        learned, ideal = verb(*table, prior="hierarchical"), verb(*table, prior=true_prior)
        distance = (learned.point("squared") - ideal.point("squared")) / ideal.posterior.std()
        assert np.mean(distance**2) < 30 / size
