"""Answers that relate rows to each other, where a row stands for many units."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from bestguess import priors, shrink

FLAT = priors.Flat()
VALUES = np.array([0.1, -2.5, 1.2, 2.2, 3.1, 4.5, 6.0])
UNITS = np.array([400, 30, 90, 25, 6, 1, 2])


def both(verb, values, units, **keywords):
    """With weights, written out in full, and the first unit of each row in the latter."""
    weighted = verb(values, weights=units, **keywords)
    return weighted, verb(np.repeat(values, units), **keywords), np.cumsum(units) - units


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("top", [2, 40, 300])
@pytest.mark.parametrize(
    ("verb", "values", "keywords"),
    [
        (shrink.means, VALUES, {"se": 1, "prior": priors.Normal(0, 2)}),
        (shrink.means, VALUES, {"se": 1, "prior": "point-normal"}),
        (shrink.means, VALUES, {"se": 0, "prior": FLAT}),
        (shrink.rates, np.arange(7), {}),
    ],
)
def test_ranks_are_those_of_the_table_written_out(verb, values, keywords, top, lower_is_better):
    weighted, full, first = both(verb, values, UNITS, **keywords)
    ours, theirs = (each.ranks(lower_is_better=lower_is_better) for each in (weighted, full))
    assert ours.point() == pytest.approx(theirs.point()[first], rel=1e-3)
    assert ours.prob_top(top) == pytest.approx(theirs.prob_top(top)[first], abs=1e-3)
    ends = np.array(theirs.interval(0.9))[:, first]
    np.testing.assert_allclose(ours.interval(0.9), ends, atol=1)


@pytest.mark.parametrize("prior", [priors.Normal(0, 2), "point-normal", FLAT], ids=str)
def test_selections_are_those_of_the_table_written_out(prior):
    weighted, full, first = both(shrink.means, VALUES, UNITS, se=1, prior=prior)
    rules = [{"top": top} for top in (1, 2, 3, 4, 9, 10, 554, 999)]
    rules += [{"above": 0, "fdr": fdr} for fdr in (0.001, 0.01, 0.05, 0.2, 0.4)]
    for rule in [*rules, {"top": 3, "lower_is_better": True}, {"top": 4, "above": 0, "fdr": 0.1}]:
        assert weighted.select(**rule).tolist() == full.select(**rule)[first].tolist(), rule


def test_error_rates_are_those_of_the_table_written_out():
    weighted, full, first = both(shrink.means, VALUES, UNITS, se=1, prior="point-normal")
    assert weighted.s_values() == pytest.approx(full.s_values()[first], abs=1e-5)
    assert weighted.q_values() == pytest.approx(full.q_values()[first], abs=1e-5)


@pytest.mark.parametrize("top", [1, 20, 5000, 3_000_000, 10_000_000])
def test_millions_of_units_match_the_integrals(top):
    values, units = np.array([0, 1, 3, 5.0]), np.array([9_000_000, 2_000_000, 500, 2])
    ranks = shrink.means(values, se=1, weights=units, prior=FLAT).ranks()
    pairs = special.ndtr((values - values[:, None]) / np.sqrt(2))
    assert ranks.point() == pytest.approx(0.5 + pairs @ units, rel=0.01)
    x = np.linspace(-8, 13, 400_001)
    ahead = special.ndtr(values[:, None] - x)
    for row, chance in enumerate(ranks.prob_top(top)):
        # The crowd is Poisson, or so large that only its mean matters. The last row is exact.
        others = units - (np.arange(4) == row)
        fewer = stats.poisson.cdf(top - 1 - np.arange(3)[:, None], others[:3] @ ahead[:3])
        room = (fewer * stats.binom.pmf(np.arange(3)[:, None], others[3], ahead[3])).sum(axis=0)
        expected = integrate.trapezoid(room * stats.norm.pdf(x, values[row]), x)
        assert chance == pytest.approx(expected, rel=0.01)


def test_ranks_match_a_simulation_of_every_unit():
    ranks = shrink.means(VALUES, se=1, weights=UNITS, prior=FLAT).ranks()
    draws = np.random.default_rng(0).normal(np.repeat(VALUES, UNITS), 1, (4000, UNITS.sum()))
    drawn = np.split(stats.rankdata(-draws, axis=1), np.cumsum(UNITS)[:-1], axis=1)
    assert ranks.prob_top(5) == pytest.approx([np.mean(each <= 5) for each in drawn], abs=0.02)
    ends = np.transpose([np.quantile(each, [0.05, 0.95]) for each in drawn])
    np.testing.assert_allclose(ranks.interval(0.9), ends, rtol=0.03, atol=2)


def test_equal_data_in_other_groups_are_ranked_apart():
    prior = priors.Grouped({"a": priors.Normal(0, 1), "b": priors.Normal(40, 1)})
    result = shrink.means([1, 1, 1], se=1, within=list("aab"), prior=prior)
    assert result.ranks().point() == pytest.approx([2.5, 2.5, 1])


def test_the_interval_of_one_among_millions_of_equals():
    ranks = shrink.means([0, 0], se=1, weights=[4e6, 6e6], prior=FLAT).ranks()
    np.testing.assert_allclose(ranks.interval(0.9), [[5e5] * 2, [9.5e6] * 2], rtol=0.005)


def test_a_fraction_of_a_unit_is_there_by_chance_and_a_weight_of_0_displaces_nobody():
    result = shrink.means([50, 40, 30, 20, 10], se=0.1, weights=[0, 0.5, 2.5, 1, 0], prior=FLAT)
    ranks = result.ranks()
    assert ranks.point() == pytest.approx([1, 1, 1.5 + 1.5 / 2, 4, 5])
    assert ranks.prob_top(3) == pytest.approx([1, 1, 1 - 0.25 / 3, 0.25, 0], abs=0.01)
    assert result.select(top=3).tolist() == [False, True, True, False, False]
    assert result.select(above=0, fdr=0.1).tolist() == [False, True, True, True, False]
