"""Posteriors of many components are integrated as one tabled prior times the likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bestguess import shrink
from bestguess.numerics.lookup import Lookup

rng = np.random.default_rng(0)
SIZE = 600
TRUTH = rng.choice([0.05, 0.3, 0.999], SIZE) * rng.uniform(0.9, 1, SIZE)
AMOUNT = np.ceil(rng.lognormal(3, 2, SIZE))
TABLES = {
    shrink.means: (rng.normal(TRUTH, AMOUNT**-0.5), AMOUNT**-0.5),
    shrink.proportions: (rng.binomial(AMOUNT.astype(int), TRUTH), AMOUNT),
    shrink.rates: (rng.poisson(AMOUNT * TRUTH), AMOUNT),
    shrink.variances: (TRUTH * rng.chisquare(AMOUNT + 4) / (AMOUNT + 4), AMOUNT + 4),
}


@pytest.mark.parametrize("verb", TABLES)
def test_quadrature_gives_the_mean_that_the_components_give(verb):
    posterior = verb(*TABLES[verb]).belief.posterior
    integrated = posterior.solve(lambda block: block.expect(lambda truth: truth), cost=64)
    assert_allclose((integrated - posterior.mean()) / posterior.std(), 0, atol=1e-6)


@pytest.mark.parametrize("verb", TABLES)
def test_a_row_alone_gets_the_answers_that_it_gets_among_others(verb):
    def answers(rows):
        result = verb(*(column[rows] for column in TABLES[verb]), prior=prior)
        region = result.interval(kind="intrinsic")
        found = [result.point("zero-one"), result.point("intrinsic"), *region]
        return np.array(found) / result.posterior.std(), result.test(0.5).least

    prior = verb(*TABLES[verb]).prior
    together, least = answers(slice(12))
    for row in range(3):
        alone, least_alone = answers(row)
        assert_allclose(together[:, row], alone, atol=1e-5)
        assert least[row] == pytest.approx(least_alone, rel=1e-6)


def test_a_lookup_computes_what_its_table_cannot_hold():
    def kinked(x):
        return np.abs(x - 0.3) + np.sin(x)

    x = np.append(np.linspace(-20, 20, 100_001), [np.nan, 0.3])
    assert_allclose(Lookup.of(kinked, (-5, 5), 0.0, 1.0)(x), kinked(x), rtol=0, atol=2e-9)


def test_quantiles_under_a_student_likelihood_agree_with_the_components():
    values, se = TABLES[shrink.means]
    # Far from 0 there is no point mass for a quantile to fall on.
    posterior = shrink.means(values + 1000, se, df=np.arange(SIZE) % 9 + 1).posterior
    assert_allclose(posterior.cdf(posterior.ppf(0.025)), 0.025, atol=1e-7)
