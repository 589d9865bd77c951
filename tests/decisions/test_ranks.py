import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from bestguess import InputError, priors, shrink

FLAT = priors.Flat()


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 2, size), np.exp(rng.normal(0, 0.7, size))


@pytest.mark.parametrize("size", [2, 30, 1500])
def test_expected_ranks_match_the_sum_over_all_pairs(size):
    value, se = table(size)
    pairs = special.ndtr((value - value[:, None]) / np.hypot(se, se[:, None]))
    ranks = shrink.means(value, se=se, prior=FLAT).ranks().point()
    np.testing.assert_allclose(ranks, 0.5 + pairs.sum(axis=1), atol=0.002 * size)


def test_the_chance_of_being_first_matches_its_integral():
    value, se = table(12)
    x = np.linspace(-30, 30, 20_001)[:, None]
    below = special.ndtr((x - value) / se) + 1e-300
    expected = (np.gradient(below, axis=0) * below.prod(axis=1, keepdims=True) / below).sum(axis=0)
    np.testing.assert_allclose(
        shrink.means(value, se=se, prior=FLAT).prob_top(1), expected, atol=1e-3
    )


@pytest.mark.parametrize("count", [1, 10, 600, 1199])
def test_a_long_table_against_simulation(count):
    value, se = table(1200)
    draws = np.random.default_rng(1).normal(value, se, (2000, 1200))
    share = (draws >= np.partition(draws, -count, axis=1)[:, [-count]]).mean(axis=0)
    chances = shrink.means(value, se=se, prior=FLAT).prob_top(count)
    assert (np.abs(chances - share) < 5 * np.sqrt(chances * (1 - chances) / 2000) + 0.003).all()
    assert chances.sum() == pytest.approx(count, abs=0.02 + count * 1e-4)


@pytest.mark.parametrize("se", [0, 1e-12, 1e-3])
def test_precise_rows_have_their_own_ranks(se):
    value = np.random.default_rng(0).permutation(700)
    ranks = shrink.means(value, se=se, prior=FLAT).ranks()
    np.testing.assert_allclose(ranks.point(), 700 - value, atol=1e-6)
    np.testing.assert_array_equal(ranks.interval(), [700 - value] * 2)
    np.testing.assert_allclose(ranks.prob_top(5), value >= 695, atol=1e-3)


@pytest.mark.parametrize("se", [0, 1])
def test_equal_rows_share_the_ranks_evenly(se):
    ranks = shrink.means(np.ones(100), se=se, prior=FLAT).ranks()
    np.testing.assert_allclose(ranks.point(), 50.5)
    np.testing.assert_allclose(ranks.interval(0.8), [[10.5] * 100, [90.5] * 100], atol=1)
    np.testing.assert_allclose(ranks.prob_top(10), 0.1, atol=1e-3)


@given(st.integers(2, 40), st.integers(0, 99))
def test_ranks_add_up_and_follow_the_rows(size, seed):
    value, se = table(size, seed)
    order = np.random.default_rng(seed).permutation(size)
    ranks = shrink.means(value, se=se, prior=FLAT).ranks().point()
    assert ranks.sum() == pytest.approx(size * (size + 1) / 2)
    moved = shrink.means(1e6 * value[order], se=1e6 * se[order], prior=FLAT).ranks().point()
    np.testing.assert_allclose(moved, ranks[order], atol=1e-6)


def test_one_unit_beats_another_by_name():
    result = shrink.means([1, 0, 5], se=[1, 0.01, 0], by=["a", "b", "c"], prior=FLAT)
    assert result.prob_beats("a", "b") == pytest.approx(special.ndtr(1 / np.hypot(1, 0.01)))
    assert result.prob_beats("c", "a") == pytest.approx(special.ndtr(4))
    assert result.prob_beats("a", "a") == 0
    with pytest.raises(InputError, match="no unit 'd'"):
        result.prob_beats("a", "d")


def test_interpolated_quantiles_hardly_move_the_ranks_of_a_long_table():
    rng = np.random.default_rng(0)
    se = rng.lognormal(0, 0.3, 10_000)
    result = shrink.means(rng.normal(rng.standard_t(3, se.size), se), se)
    even = result.posterior.ppf((np.arange(100)[:, None] + 0.5) / 100)
    above = 0.5 + se.size - np.sort(even, axis=None).searchsorted(even) / len(even)
    assert np.abs(result.ranks().point() - above.mean(axis=0)).max() < 0.003 * se.size
