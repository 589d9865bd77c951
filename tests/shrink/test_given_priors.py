"""Figures from the post "Prior Confusion" (2009), and from independent computation."""

import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, losses, priors, shrink

IQ = priors.Normal(110, 15)


def test_one_score_and_then_a_second():
    one = shrink.means(125, se=10, prior=IQ)
    assert (one.point(), one.posterior.std()) == pytest.approx((120.384615, 8.320503))
    assert isinstance(one.point(), float)
    for two in (
        shrink.means([125, 125], se=10, by=["John", "John"], prior=IQ),
        shrink.means([[125, 125]], se=10, prior=IQ),
        shrink.means([125, np.nan, 125], se=[10, 1, 10], by=[7, 7, 7], prior=IQ),
    ):
        assert np.ravel([two.point(), two.posterior.std()]) == pytest.approx([122.272727, 6.396021])


def test_under_a_laplace_prior_mode_median_and_mean_differ():
    score = shrink.means(125, se=10, prior=priors.Laplace(110, 10))
    guesses = [score.point(loss) for loss in ("zero-one", "absolute", "squared")]
    assert guesses == pytest.approx([115, 117.3245, 118.0563], abs=1e-4)


def test_the_false_positive_paradox():
    chance_of_positive = priors.Discrete([0.99, 0.05], [0.001, 0.999])
    ill = shrink.proportions([1, 2], trials=[1, 2], prior=chance_of_positive).prob_above(0.5)
    assert ill == pytest.approx([0.019435, 0.281832], abs=5e-7)


def test_under_a_flat_prior_the_mode_is_the_maximum_likelihood_value():
    flat = priors.Flat()
    results = [
        shrink.means(0.25, se=10, prior=flat),
        shrink.proportions(3, 12, prior=flat),
        shrink.rates(2, 8, prior=flat),
        shrink.variances(0.25, df=7, prior=flat),
    ]
    assert [result.point("zero-one") for result in results] == pytest.approx([0.25] * 4)
    with pytest.raises(InputError, match="No proper posterior"):
        shrink.variances(0.25, df=2, prior=flat)


def test_each_tail_is_computed_from_its_own_end():
    unit = priors.Normal(0, 1)
    assert shrink.means(15, se=1, prior=unit).prob_below(0) == pytest.approx(1.388e-26, rel=1e-3)
    assert shrink.means(1, se=1, prior=unit).prob_above([0, 1]) == pytest.approx([0.76025, 0.23975])


@pytest.mark.parametrize("prior", [priors.Uniform(-1, 1), stats.uniform(-1, 2)])
def test_a_uniform_prior_a_thousand_errors_away(prior):
    posterior = shrink.means(1001, se=1, prior=prior).posterior
    assert (1 - posterior.mean(), posterior.std()) == pytest.approx((1e-3, 1e-3), rel=1e-4)


def test_a_beta_prior_of_huge_concentration():
    result = shrink.proportions(3, 10, prior=priors.Beta(0.3e16, 0.7e16))
    assert result.log_likelihood == pytest.approx(stats.binom.logpmf(3, 10, 0.3))


def test_an_estimated_error_gives_way_to_a_distant_prior():
    value, prior, grid = 40.0, priors.Normal(0, 1), np.linspace(-10, 50, 60_001)
    density = stats.norm.pdf(grid) * stats.t.pdf(value - grid, 2)
    result = shrink.means(value, se=1, df=2, prior=prior)
    assert result.point() == pytest.approx(np.average(grid, weights=density), rel=1e-6)
    assert result.log_likelihood == pytest.approx(np.log(density.sum() * 1e-3))
    wide = shrink.means(0.0, se=1, df=1, prior=priors.Normal(0, 1e7)).interval()
    assert wide == pytest.approx(stats.t.interval(0.95, 1), rel=1e-4)


def test_a_loss_with_a_jump():
    score = shrink.means(125, se=10, prior=IQ)

    def miss(guess, truth):
        return (truth < guess - 2) | (truth > guess + 8)

    assert score.point(miss) == pytest.approx(score.point() - 3, abs=0.01)
    assert score.expected_loss(score.point() - 3, miss) == pytest.approx(
        2 * stats.norm.sf(5 / 8.320503)
    )


def test_bad_losses_are_explained():
    score = shrink.means(125, se=10, prior=IQ)
    with pytest.raises(InputError, match="Did you mean 'squared'"):
        score.point("sqared")
    with pytest.raises(InputError, match="NumPy arrays"):
        score.point(lambda guess, truth: max(guess - truth, 0))
    with pytest.raises(InputError, match="between 0 and 1"):
        losses.Quantile(90)


def test_ratios_are_shrunk_on_the_log_scale():
    odds = shrink.means(4.0, se=1, ratio=True, prior=priors.Normal(0, 1))
    assert odds.point() == pytest.approx(2)
    assert odds.interval() == pytest.approx(np.exp(stats.norm.interval(0.95, np.log(2), 0.5**0.5)))
    assert odds.prob_above(2) == pytest.approx(0.5)


@pytest.mark.parametrize("quantity", ["means", "student", "variances", "proportions", "rates"])
def test_a_large_table_gets_the_answers_of_its_rows_alone(quantity):
    rng, size = np.random.default_rng(3), 30_000
    spread = np.exp(rng.normal(0, 0.2, size))
    normals = [priors.Normal(0, 0), priors.Normal(0, 1), priors.Normal(1, 3)]
    verb, first, second, parts, more = {
        "means": (shrink.means, rng.standard_t(3, size), spread, normals, {}),
        "student": (shrink.means, rng.standard_t(3, size), np.ones(size), normals, {"df": 4}),
        "variances": (
            shrink.variances,
            rng.f(4, 6, size),
            np.full(size, 4),
            [priors.InverseGamma(a, 3) for a in (2, 5, 9)],
            {},
        ),
        "proportions": (
            shrink.proportions,
            rng.poisson(3, size),
            rng.integers(30, 60, size),
            [priors.Beta(a, 30) for a in (1, 3, 9)],
            {},
        ),
        "rates": (
            shrink.rates,
            rng.poisson(spread),
            spread,
            [priors.Gamma(a, 2) for a in (1, 3, 9)],
            {},
        ),
    }[quantity]
    prior = priors.Mixture(parts, [6, 3, 1])

    def answers(rows):
        result = verb(first[rows], second[rows], prior=prior, **more)
        return np.array(
            [
                result.point(),
                result.posterior.std(),
                *result.interval(),
                np.log(result.prob_above(0.2)),
            ]
        )

    some = slice(0, 200)
    assert answers(slice(None))[:, some] == pytest.approx(answers(some), rel=1e-7, abs=1e-7)
