import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from bestguess import shrink
from bestguess.learning import passes
from bestguess.learning.named.tally import Tally


def likeliest(log_likelihood, start):
    found = optimize.minimize(
        lambda logs: -log_likelihood(*np.exp(logs)).sum(),
        np.log(start),
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-9},
    )
    return tuple(np.exp(found.x))


@pytest.mark.parametrize("most", [30, 10**6])
def test_beta_is_the_likeliest(most):
    rng = np.random.default_rng(0)
    trials = rng.integers(1, most, 2000)
    successes = rng.binomial(trials, rng.beta(3, 40, 2000))
    prior = shrink.proportions(successes, trials, prior="beta").prior
    best = likeliest(lambda a, b: stats.betabinom.logpmf(successes, trials, a, b), [3, 40])
    assert (prior.a, prior.b) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("unit", [1e-9, 1, 3e7])
def test_gamma_is_the_likeliest_in_any_unit(unit):
    rng = np.random.default_rng(0)
    exposure = np.exp(rng.normal(1, 2, 3000))
    count = rng.poisson(exposure * rng.gamma(2, 0.5, 3000))
    prior = shrink.rates(count, exposure * unit, prior="gamma").prior
    best = likeliest(lambda a, b: stats.nbinom.logpmf(count, a, b / (b + exposure)), [2, 2])
    assert (prior.shape, prior.rate / unit) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("family", ["gamma", "npmle"])
def test_how_the_table_is_split_changes_nothing(family, monkeypatch):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.5, 8, 10_000)
    count = np.sort(rng.poisson(exposure * rng.gamma(1, 0.5, exposure.size)))
    whole = shrink.rates(count, exposure, prior=family).point()
    monkeypatch.setattr(passes, "_PART", 900)
    assert shrink.rates(count, exposure, prior=family).point() == pytest.approx(whole, rel=1e-6)


@pytest.mark.parametrize(
    ("verb", "family", "data", "point"),
    [
        (shrink.proportions, "beta", ([2, 1, 3, 2, 0], [20, 10, 30, 22, 3]), 8 / 85),
        (shrink.proportions, "beta", ([0, 0, 0, 0], [20, 35, 50, 80]), 0),
        (shrink.proportions, "beta", ([5, 5, 5], 5), 1),
        (shrink.proportions, "npmle", ([0, 0, 0, 0], [20, 35, 50, 80]), 0),
        (shrink.rates, "gamma", ([5, 5, 5, 5],), 5),
        (shrink.rates, "gamma", ([0, 0, 0],), 0),
        (shrink.rates, "npmle", ([5, 5, 5, 5],), 5),
    ],
)
def test_a_collapse_is_reported(verb, family, data, point):
    result = verb(*data, prior=family)
    assert result.point() == pytest.approx(point, rel=1e-3)
    assert "collapsed to a point" in " ".join(result.sentences())


def test_beta_follows_a_covariate():
    rng = np.random.default_rng(0)
    level = rng.normal(size=4000)
    mean = special.expit(level / 2 - 2)
    successes = rng.binomial(60, rng.beta(30 * mean, 30 * (1 - mean)))
    result = shrink.proportions(successes, 60, covariates=level, prior="beta")
    assert result.point() == pytest.approx((successes + 30 * mean) / 90, abs=0.015)
    again = shrink.proportions(successes, 60, covariates=level, prior=result.prior)
    assert again.point() == pytest.approx(result.point())


@given(st.integers(0, 10_000), st.integers(1, 2000), st.sampled_from([0.01, 1, 20]))
def test_tallies_keep_smooth_sums_however_they_are_split(seed, size, spread):
    rng = np.random.default_rng(seed)
    values = np.exp(rng.normal(0, spread, size)) * (rng.random(size) < 0.8)
    weights, cut = rng.uniform(0.5, 3, size), rng.integers(size)
    halves = Tally.of(values[:cut], weights[:cut]) + Tally.of(values[cut:], weights[cut:])
    points, shares = halves.points()
    assert shares @ np.log1p(points) == pytest.approx(weights @ np.log1p(values), rel=1e-10)
