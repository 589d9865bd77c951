"""Every decision on every kind of result, against draws from that result's posterior."""

import numpy as np
import pytest
from scipy import stats

from bestguess import estimate, priors, shrink

ROWS, MISSING, DRAWS = 9, 4, 20_000


def with_gap(values):
    values = np.array(values, float)
    values[MISSING] = np.nan
    return values


_rng = np.random.default_rng(3)
VALUES, ERRORS = with_gap(_rng.normal(0, 2, ROWS)), np.exp(_rng.normal(0, 0.3, ROWS))
COUNTS = with_gap([0, 3, 3, 9, 1, 14, 6, 2, 5])
READINGS = _rng.normal(_rng.normal(10, 1, (ROWS, 1)), 1, (ROWS, 8)) + 0 * VALUES[:, None]
SPIKED = priors.Mixture([priors.Discrete([0], [1]), priors.Normal(0, 3)], [0.6, 0.4])

KINDS = {
    "given": lambda: shrink.means(VALUES, se=ERRORS, prior=priors.Normal(0, 2)),
    "auto": lambda: shrink.means(VALUES, se=ERRORS),
    "point mass": lambda: shrink.means(VALUES, se=ERRORS, prior=SPIKED),
    "discrete": lambda: shrink.means(
        VALUES, se=2, prior=priors.Discrete([-2, 0, 3], [0.3, 0.4, 0.3])
    ),
    "laplace": lambda: shrink.means(VALUES, se=ERRORS, prior=priors.Laplace(0, 2)),
    "odd rows": lambda: shrink.means(
        VALUES, se=[0, np.inf, *ERRORS[2:]], prior=priors.Normal(0, 2)
    ),
    "within": lambda: shrink.means(
        VALUES, se=ERRORS, within=list("aaaaabbbb"), prior="hierarchical"
    ),
    "covariates": lambda: shrink.means(
        VALUES, se=ERRORS, covariates=ERRORS**2, prior="hierarchical"
    ),
    "ratios": lambda: shrink.means(
        np.exp(VALUES / 5), se=ERRORS / 5, ratio=True, prior=priors.Normal(0, 0.4)
    ),
    "proportions": lambda: shrink.proportions(COUNTS, 30),
    "rates": lambda: shrink.rates(COUNTS, ERRORS, prior=priors.Gamma(2, 0.5)),
    "variances": lambda: shrink.variances(COUNTS + 1, df=8, prior=priors.InverseGamma(4, 12)),
    "falling": lambda: shrink.rates(COUNTS, prior=priors.Gamma(6, 1)).transform(lambda x: 1 / x),
    "estimated mean": lambda: estimate.mean(READINGS),
    "estimated sd": lambda: estimate.sd(READINGS),
    "estimated proportion": lambda: estimate.proportion(COUNTS, trials=30),
    "estimated rate": lambda: estimate.rate(COUNTS, exposure=ERRORS),
    "estimated maximum": lambda: estimate.uniform_maximum(READINGS),
}
PRESENT = np.arange(ROWS) != MISSING


@pytest.fixture(scope="module", params=KINDS)
def case(request):
    result = KINDS[request.param]()
    draws = result.posterior.rvs(DRAWS, rng=1)[:, PRESENT]
    return result, draws, float(np.quantile(draws, 0.7)) + 1e-3


def agrees(ours, samples, slack=0.0):
    """Within the noise of the samples' mean; the missing row has no answer."""
    assert np.isnan(ours[MISSING])
    noise = 4.5 * samples.std(axis=0) / np.sqrt(len(samples)) + 5 * np.ptp(samples) / len(samples)
    assert (np.abs(ours[PRESENT] - samples.mean(axis=0)) <= noise + slack).all()


def test_expected_losses(case):
    result, draws, threshold = case
    choice = result.decide(threshold, cost_wrong=3, lower_is_better=True)
    agrees(choice.probability, 1.0 * (draws < threshold))
    agrees(choice.loss_if_act, 3 * np.maximum(draws - threshold, 0))
    agrees(choice.loss_if_not, np.maximum(threshold - draws, 0))
    assert not choice.act[MISSING]


def test_a_measurement_is_worth_less_than_certainty_and_a_great_many_nearly_as_much(case):
    result, _, threshold = case
    choice = result.decide(threshold, cost_missed=2)
    certainty = np.minimum(choice.loss_if_act, choice.loss_if_not)[PRESENT]
    one, many = (
        result.value_of_measurement(threshold, cost_missed=2, amount=amount)
        for amount in (1, 10**8)
    )
    assert np.isnan(one[MISSING])
    assert (one[PRESENT] >= 0).all() and (one[PRESENT] <= certainty + 1e-9).all()
    # A row with an infinite error learns nothing from more readings like its own.
    learns = result.notes.column(ROWS).is_null().to_numpy()[PRESENT] | (result.shrinkage is None)
    np.testing.assert_allclose(many[PRESENT][learns], certainty[learns], rtol=0.02, atol=1e-5)


def test_ranks(case):
    result, draws, _ = case
    luck = np.random.default_rng(2).random(draws.shape)
    places = 1.0 + np.argsort(np.lexsort((luck, -draws), axis=1), axis=1)
    ranks = result.ranks()
    agrees(ranks.point(), places, slack=0.01)
    agrees(ranks.prob_top(2), 1.0 * (places <= 2), slack=0.003)
    lower, upper = (end[PRESENT] for end in ranks.interval(0.8))
    assert (np.abs(np.stack([lower, upper]) - np.quantile(places, [0.1, 0.9], axis=0)) <= 1).all()
    assert ((lower <= places) & (places <= upper)).mean() > 0.8
    np.testing.assert_allclose(
        result.ranks(lower_is_better=True).point(), ROWS - ranks.point(), atol=1e-6
    )


def test_one_unit_against_the_others(case):
    result, draws, _ = case
    agrees(result.prob_beats(2, np.arange(ROWS)), 1.0 * (draws[:, 2:3] > draws))


def test_totals(case):
    result, draws, _ = case
    total, sums = result.total(np.arange(ROWS) > 1), draws[:, 2:].sum(axis=1)
    assert total.count == ROWS - 3
    assert total.point() == pytest.approx(sums.mean(), abs=5 * stats.sem(sums))
    lower, upper = total.interval(0.9)
    covered = np.mean((lower <= sums) & (sums <= upper))
    learned = result.shrinkage is not None and result.shrinkage.population.given is None
    assert 0.88 < covered < (0.995 if learned else 0.95)


def test_the_table_holds_everything_and_some_rows_agree_with_all(case):
    result, _, threshold = case
    options = {"threshold": threshold, "decide": True, "top": 3, "ranks": True}
    options |= {"null": threshold, "error_rates": True}
    whole, some = result.table(**options), result.table(rows=[7, MISSING, 0], **options)
    assert whole["selected"].sum() == 3
    assert whole["prob_top"].sum() == pytest.approx(3, abs=0.01)
    for name, cells in some.to_dict().items():
        expected = whole[name].gather([7, MISSING, 0]).to_list()
        numeric = cells.dtype.is_float()
        assert cells.to_list() == [pytest.approx(x) if numeric and x else x for x in expected], name
    said = " ".join(result.sentences(**options))
    assert "3 rows are selected" in said and "nan" not in said
    assert result.summary().count <= ROWS - 1
