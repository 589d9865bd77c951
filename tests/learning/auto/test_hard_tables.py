"""Small tables on which other tools fail, under the default settings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bestguess import shrink

BASE = np.array([-2, -0.5, 0.3, 1, 4])
SCHOOLS = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]  # Rubin 1981

both_families = pytest.mark.parametrize("prior", ["auto", "hierarchical"])


def answers(result):
    return np.array([result.point(), *result.interval()])


@both_families
@pytest.mark.parametrize(
    ("table", "first"),
    [(([-0.4, -0.1, 0, 0.2, 0.3], 1), (-0.1, -1.5, 1.1)), (SCHOOLS, (11, -2, 31))],
)
def test_intervals_keep_their_width_when_the_likeliest_spread_is_zero(table, first, prior):
    found = answers(shrink.means(*table, prior=prior))[:, 0]
    assert_allclose(found, first, atol=(first[2] - first[1]) / 10)


@both_families
def test_alike_proportions(prior):
    point, lower, upper = answers(
        shrink.proportions([2, 1, 3, 2, 0], [20, 10, 30, 22, 3], prior=prior)
    )
    assert np.all((point > 0.08) & (point < 0.13) & (upper - lower > 0.1))


@both_families
def test_no_successes_at_all(prior):
    trials = [20, 35, 50, 80]
    none, every = (shrink.proportions(k, trials, prior=prior) for k in ([0] * 4, trials))
    assert np.all((none.point() > 0) & (none.point() < 0.02))
    assert_allclose(every.point(), 1 - none.point(), atol=1e-6)
    assert "upper bound" in none.table()["note"][0]
    assert "lower bound" in every.table()["note"][0]


@both_families
def test_equal_counts(prior):
    point, lower, upper = answers(shrink.rates([5, 5, 5, 5], prior=prior))
    assert_allclose(point, 5, atol=0.2)
    assert np.all((lower < 3.5) & (upper > 7))


@both_families
def test_alike_variances(prior):
    point, lower, upper = answers(shrink.variances([0.9, 1, 1.1, 1], df=2, prior=prior))
    assert np.all((point > 0.9) & (point < 1.5) & (lower < 0.6) & (upper > 2) & (upper < 15))


@both_families
def test_a_precise_row_keeps_its_value_and_the_others_are_still_shrunk(prior):
    point = shrink.means(BASE, se=[1, 1, 1, 1, 1e-12], prior=prior).point()
    assert point[-1] == pytest.approx(4, abs=1e-11)
    assert point[0] > -1.8
    point = shrink.means([*BASE, -0.75], se=[1] * 5 + [0.01], prior=prior).point()
    assert point[-1] == pytest.approx(-0.75, abs=0.001)


@both_families
def test_scores_are_pulled_to_their_own_centre(prior):
    scores = np.array([95, 102, 110, 118, 125])
    point = shrink.means(scores, se=10, prior=prior).point()
    assert np.all(np.abs(point - 110) <= 0.6 * np.abs(scores - 110) + 1e-4)


@both_families
def test_a_tiny_sample_among_large_ones_gets_their_rate(prior):
    successes = np.random.default_rng(0).binomial(2000, 0.023, 200)
    result = shrink.proportions([0, *successes], [5] + [2000] * 200, prior=prior)
    assert result.point()[0] == pytest.approx(0.023, abs=0.001)


@both_families
def test_values_a_million_errors_apart_stay_put(prior):
    found = answers(shrink.means(BASE * 1e6, se=1, prior=prior))
    assert_allclose(found - BASE * 1e6, np.outer([0, -1.96, 1.96], np.ones(5)), atol=1e-3)


def test_a_few_large_effects_stay_large():
    rng = np.random.default_rng(0)
    tables = (rng.normal([6] * 5 + [*rng.normal(0, 0.5, 495)]) for _ in range(12))
    assert np.mean([shrink.means(values, se=1).point()[:5] for values in tables]) > 5


def test_one_wild_variance_stays_large_while_the_rest_pool():
    point = shrink.variances([*np.linspace(0.6, 1.4, 20), 400], df=2).point()
    assert point[-1] > 50
    assert np.all((point[:-1] > 0.5) & (point[:-1] < 2))


@pytest.mark.parametrize("wild", [1e3, -1e6, 1e12])
def test_a_wild_row_keeps_its_value_and_leaves_the_others_alone(wild):
    found = answers(shrink.means([*BASE, wild], se=1))
    assert_allclose(found[:, -1], wild + np.array([0, -1.96, 1.96]), atol=0.01, rtol=1e-14)
    assert_allclose(found[:, :-1], answers(shrink.means(BASE, se=1)), atol=0.15)


def test_a_wild_count_keeps_its_value_and_leaves_the_others_alone():
    counts = [0, 1, 2, 1, 3, 0, 1]
    point = shrink.rates([*counts, 10**9]).point()
    assert point[-1] == pytest.approx(1e9, rel=1e-6)
    assert_allclose(point[:-1], shrink.rates(counts).point(), atol=0.1)


def test_a_very_noisy_row_far_out_gets_the_prior():
    result = shrink.means([*BASE, 1e6], se=[1] * 5 + [1e6])
    assert result.point()[-1] == pytest.approx(BASE.mean(), abs=0.3)


@both_families
def test_events_far_rarer_than_one_a_row(prior):
    result = shrink.rates([0, 1], weights=[999_000, 1000], prior=prior)
    assert result.point()[0] == pytest.approx(0.001, rel=0.03)


def test_the_prior_lets_a_wild_new_row_keep_its_value():
    prior = shrink.means(BASE, se=1).prior
    assert_allclose(shrink.means([60, -1e4], se=1, prior=prior).point(), [60, -1e4], atol=0.2)


def test_rare_large_wins_are_not_drawn_to_the_next_largest():
    rng, pulled = np.random.default_rng(2), []
    for _ in range(120):
        se = np.exp(rng.normal(0, 0.5, 300))
        value = rng.normal((rng.random(300) < 0.04) * rng.exponential(5, 300), se)
        pulled.extend(((value - shrink.means(value, se).point()) / se)[value > 10 * se])
    # Under the true prior they move by se/5 errors.
    assert max(pulled) < 2
