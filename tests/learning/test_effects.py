"""Under the default prior, a trend's coefficients are shrunk too."""

import numpy as np
import pytest
from scipy import stats

from bestguess import shrink


@pytest.mark.parametrize("numeric", [False, True])
def test_irrelevant_covariates_do_not_bring_back_the_winners_curse(numeric):
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        truth = rng.normal(0, 0.5, 100)
        noise = rng.normal(size=(100, 15)) if numeric else (np.arange(100) % 20).astype(str)
        result = shrink.means(rng.normal(truth), se=1, covariates=noise)
        winners = result.select(top=10)
        total, real = result.total(winners), truth[winners].sum()
        lower, upper = total.interval()
        found.append([lower <= real <= upper, total.point() - real, total.raw - real])
    covered, bias, raw_bias = np.mean(found, axis=0)
    assert covered >= 0.85
    assert abs(bias) < raw_bias / 5


@pytest.mark.parametrize("verb", [shrink.proportions, shrink.rates])
@pytest.mark.parametrize("size", [30, 300, 30_000])
def test_a_category_without_events_is_not_certain_to_have_none(verb, size):
    events = np.array([0, 0, 0, 2, 3, 1, 4, 2, 3]) * size // 30
    upper = verb(events, size, covariates={"region": list("aaabbbccc")}).interval()[1][0]
    alone = stats.gamma(0.5).ppf(0.975) / (3 * size)
    assert alone < upper < 3 * alone


def test_real_differences_between_categories_are_kept():
    rng = np.random.default_rng(1)
    effects, category = rng.normal(0, 3, 30), np.arange(600) % 30
    result = shrink.means(rng.normal(effects[category]), se=1, covariates=category.astype(str))
    assert np.polyfit(effects[category], result.point(), 1)[0] == pytest.approx(1, abs=0.03)


def test_a_saved_prior_is_as_unsure_of_a_category_as_the_fit_was(tmp_path):
    events, region = [0, 0, 0, 20, 30, 25, 40, 28, 33], list("aaabbbccc")
    fitted = shrink.rates(events, 300, covariates={"region": region})
    fitted.prior.save(tmp_path / "prior.json")
    new = shrink.rates(
        [0, 150], 300, covariates={"region": ["a", "unseen"]}, prior=tmp_path / "prior.json"
    )
    assert new.interval()[1][0] == pytest.approx(fitted.interval()[1][0], rel=0.5)
    assert new.point()[1] == pytest.approx(0.5, rel=0.02)
