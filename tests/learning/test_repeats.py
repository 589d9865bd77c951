"""Several rows for one unit: they add up where they agree, and widen the interval where not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bestguess import priors, shrink

QUANTITIES = ["means", "proportions", "rates"]


def table(quantity, rng, units, *, apart):
    """The truths, each row's unit, and two columns. If `apart`, each row has a truth of its own."""
    unit = rng.permutation(np.arange(units).repeat(rng.integers(2, 6, units)))
    if quantity == "means":
        truth, se = rng.normal(3, 1, units), rng.uniform(0.1, 0.4, unit.size)
        own = rng.normal(truth[unit], 0.6) if apart else truth[unit]
        columns = rng.normal(own, se), se
    elif quantity == "proportions":
        truth, trials = rng.beta(4, 6, units), rng.integers(30, 120, unit.size)
        own = rng.beta(9 * truth[unit], 9 * (1 - truth[unit])) if apart else truth[unit]
        columns = rng.binomial(trials, own), trials
    else:
        truth, exposure = rng.gamma(4, 2, units), rng.uniform(2, 12, unit.size)
        own = truth[unit] * (rng.gamma(5, 1 / 5, unit.size) if apart else 1)
        columns = rng.poisson(own * exposure), exposure
    first_seen = list(dict.fromkeys(unit))
    return truth[first_seen], np.argsort(first_seen)[unit], columns


def added_up(quantity, unit, columns):
    first, second = columns
    if quantity != "means":
        return np.bincount(unit, first), np.bincount(unit, second)
    precision = np.bincount(unit, second**-2)
    return np.bincount(unit, first / second**2) / precision, precision**-0.5


def answers(result):
    return np.array([result.point(), *result.interval()])


@pytest.mark.parametrize("units", [8, 30, 200])
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_rows_that_agree_give_the_answers_of_their_sums(quantity, units):
    verb, rng, moves = getattr(shrink, quantity), np.random.default_rng(units), []
    for _ in range(5):
        _, unit, columns = table(quantity, rng, units, apart=False)
        by_hand = verb(*added_up(quantity, unit, columns))
        moved = answers(verb(*columns, by=unit)) - answers(by_hand)
        moves.append(np.abs(moved / by_hand.posterior.std()).max())
    assert max(moves) < 0.1, moves


CONJUGATE = {
    "means": (
        priors.Normal(2, 0.5),
        lambda x, se: stats.norm((8 + x / se**2) / (4 + se**-2), (4 + se**-2) ** -0.5),
    ),
    "proportions": (priors.Beta(2, 3), lambda m, n: stats.beta(2 + m, 3 + n - m)),
    "rates": (priors.Gamma(3, 0.5), lambda k, t: stats.gamma(3 + k, scale=1 / (0.5 + t))),
}


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_under_a_written_prior_the_rows_add_up_exactly(quantity, apart):
    _, unit, columns = table(quantity, np.random.default_rng(0), 40, apart=apart)
    prior, update = CONJUGATE[quantity]
    result = getattr(shrink, quantity)(*columns, by=unit, prior=prior)
    right = update(*added_up(quantity, unit, columns))
    assert_allclose(result.point("squared"), right.mean(), rtol=1e-9)
    assert_allclose(result.interval(), right.interval(0.95), rtol=1e-8)


@pytest.mark.parametrize(
    ("units", "tables", "prior"), [(10, 100, "auto"), (150, 3, "auto"), (150, 3, "hierarchical")]
)
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_rows_that_disagree_get_intervals_that_cover(quantity, units, tables, prior):
    verb, rng, ours, summed = getattr(shrink, quantity), np.random.default_rng(units), [], []
    for _ in range(tables):
        truth, unit, columns = table(quantity, rng, units, apart=True)
        lower, upper = verb(*columns, by=unit, prior=prior).interval()
        ours.append((lower <= truth) & (truth <= upper))
        lower, upper = CONJUGATE[quantity][1](*added_up(quantity, unit, columns)).interval(0.95)
        summed.append((lower <= truth) & (truth <= upper))
    assert np.mean(summed) < 0.7
    assert 0.9 <= np.mean(ours) <= 0.99
