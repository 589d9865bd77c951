import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestguess import estimate

few = settings(max_examples=6)
seeds = st.integers(0, 10**6)
levels = st.floats(0.2, 0.995)

MODELS = {
    "sd": lambda x, y: estimate.sd(x),
    "mean": lambda x, y: estimate.mean(x),
    "cv": lambda x, y: estimate.cv(x + 30),
    "effect_size": estimate.effect_size,
    "difference": estimate.difference,
    "variance_ratio": estimate.variance_ratio,
    "correlation": lambda x, y: estimate.correlation(x[:3], y[:3]),
    "failure_rate": lambda x, y: estimate.failure_rate(np.exp(x)),
    "uniform_maximum": lambda x, y: estimate.uniform_maximum(np.exp(x)),
    "proportion": lambda x, y: estimate.proportion((x > 1).sum(), x.size),
    "rate": lambda x, y: estimate.rate((x > 1).sum(), y.size),
    "rate_ratio": lambda x, y: estimate.rate_ratio(((x > 1).sum(), y.size), (2, 3)),
}


def samples(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(centre, 1, rng.integers(3, 12)) for centre in (1, 0)]


def answers(result, level=0.9):
    return np.array([result.point(), *result.interval(level, kind="intrinsic")])


def reversed_ends(three):
    return three[[0, 2, 1]]


@pytest.mark.parametrize("model", MODELS)
@few
@given(seeds, levels)
def test_a_region_holds_its_mass_and_no_value_outside_is_better(model, seed, level):
    result = MODELS[model](*samples(seed))
    best, lower, upper = answers(result, level)
    assert lower < best < upper
    assert 1 - result.prob_below(lower) - result.prob_above(upper) == pytest.approx(level)
    outside = np.array([result.prob_below(lower), result.prob_above(upper)]) / 2
    beyond = np.array([result.posterior.ppf(outside[0]), result.posterior.isf(outside[1])])
    threshold = result.test([lower, upper]).statistic.max()
    assert (result.test(beyond[outside > 1e-9]).statistic > threshold).all()


@pytest.mark.parametrize("model", ["sd", "proportion", "rate_ratio", "uniform_maximum"])
@few
@given(seeds)
def test_answers_follow_a_decreasing_map(model, seed):
    result = MODELS[model](*samples(seed))
    mapped = result.transform(lambda value: 1 / (1 + value))
    assert answers(mapped) == pytest.approx(reversed_ends(1 / (1 + answers(result))))
    assert mapped.test(0.625).statistic == pytest.approx(result.test(0.6).statistic)


@few
@given(seeds, st.sampled_from([1e-12, 3.0, 1e12]))
def test_the_variance_is_the_square_of_the_sd_in_any_unit(seed, unit):
    x, _ = samples(seed)
    assert answers(estimate.variance(x * unit)) / unit**2 == pytest.approx(
        answers(estimate.sd(x)) ** 2
    )


@few
@given(seeds, st.sampled_from([-30, 30]))
def test_the_cv_is_the_reciprocal_of_the_effect_size(seed, shift):
    x = samples(seed)[0] + shift
    assert answers(estimate.cv(x)) == pytest.approx(
        reversed_ends(1 / answers(estimate.effect_size(x)))
    )


@few
@given(st.integers(0, 40), st.integers(1, 40))
def test_swapping_two_counts_mirrors_the_answer(one, other):
    shares = (answers(estimate.proportion(count, one + other)) for count in (one, other))
    assert next(shares) == pytest.approx(reversed_ends(1 - next(shares)))
    ratio = answers(estimate.rate_ratio((other, one), (3, 2)))
    assert answers(estimate.rate_ratio((one, other), (2, 3))) == pytest.approx(
        reversed_ends(1 / ratio)
    )


@pytest.mark.parametrize(
    ("model", "mirror"),
    [("difference", np.negative), ("effect_size", np.negative), ("variance_ratio", np.reciprocal)],
)
@few
@given(seeds)
def test_swapping_two_samples_mirrors_the_answer(model, mirror, seed):
    x, y = samples(seed)
    forward, backward = MODELS[model](x, y), MODELS[model](y, x)
    assert answers(forward) == pytest.approx(reversed_ends(mirror(answers(backward))))
    assert forward.test(2.0).statistic == pytest.approx(backward.test(mirror(2.0)).statistic)
