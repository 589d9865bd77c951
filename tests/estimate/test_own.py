import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from bestguess import InputError, estimate, priors

POSITIVE, REAL = (0, None), (None, None)
TIMES = np.array([3.1e5, 0.4e5, 7.7e5, 1.2e5])
READINGS = np.random.default_rng(5).normal(1000, 3, 9)
NORMAL = {"family": stats.norm, "parameters": {"scale": POSITIVE, "loc": REAL}}


def one_over_scale(loc, scale):
    return 1 / scale


def binomial(successes, trials):
    return estimate.model(successes, stats.binom, parameters={"p": (0, 1)}, fixed={"n": trials})


def answers(result, null):
    test = result.test(null)
    return [result.point(), *result.interval(0.9, "intrinsic"), test.statistic, test.least]


PAIRS = {
    "binomial": (lambda: binomial(2, 10), lambda: estimate.proportion(2, 10), 0.5),
    "no successes": (lambda: binomial(0, 20), lambda: estimate.proportion(0, 20), 0.0),
    "no failures": (lambda: binomial(3, 3), lambda: estimate.proportion(3, 3), 0.5),
    "poisson": (
        lambda: estimate.model([2, 0, 2], stats.poisson, parameters={"mu": POSITIVE}),
        lambda: estimate.rate(4, exposure=3),
        3.0,
    ),
    "poisson by formula": (
        lambda: estimate.model(
            [300, 350],
            log_likelihood=lambda x, rate: x * np.log(rate) - rate - special.gammaln(x + 1),
            parameters={"rate": POSITIVE},
            support=POSITIVE,
            discrete=True,
        ),
        lambda: estimate.rate(650, exposure=2),
        300.0,
    ),
    "exponential": (
        lambda: estimate.model(
            TIMES, lambda rate: stats.expon(scale=1 / rate), parameters={"rate": POSITIVE}
        ),
        lambda: estimate.failure_rate(TIMES),
        1e-5,
    ),
    "exponential in the log of its mean": (
        lambda: estimate.model(
            TIMES,
            log_likelihood=lambda x, a: -a - x / np.exp(a),
            parameters={"a": REAL},
            support=POSITIVE,
        ).transform(lambda a: np.exp(-a)),
        lambda: estimate.failure_rate(TIMES),
        1e-5,
    ),
    "uniform": (
        lambda: estimate.model(
            TIMES, stats.uniform, parameters={"scale": POSITIVE}, prior=lambda scale: 1 / scale
        ),
        lambda: estimate.uniform_maximum(TIMES),
        2e6,
    ),
    "sd": (
        lambda: estimate.model(READINGS, **NORMAL, prior=one_over_scale),
        lambda: estimate.sd(READINGS),
        1.0,
    ),
    "sd of two": (
        lambda: estimate.model([10.1, 10.3], **NORMAL, prior=one_over_scale),
        lambda: estimate.sd([10.1, 10.3]),
        1.0,
    ),
    "mean": (
        lambda: estimate.model(READINGS, **NORMAL, quantity="loc", prior=one_over_scale),
        lambda: estimate.mean(READINGS),
        1003.0,
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_it_reproduces_the_built_in_models(name):
    own, built_in, null = PAIRS[name]
    assert answers(own(), null) == pytest.approx(answers(built_in(), null), rel=1e-5)


@pytest.mark.parametrize("readings", [[1, 2], [1, 2, 4, 3, 7]])
def test_a_mean_from_few_readings(readings):
    own = estimate.model(readings, **NORMAL, quantity="loc", prior=one_over_scale)
    assert own.point() == pytest.approx(np.mean(readings), rel=1e-5)


def test_a_gamma_shape_whose_scale_runs_wild_in_the_far_tail():
    x = np.random.default_rng(0).gamma(2, size=10)
    both = {"a": POSITIVE, "scale": POSITIVE}
    result = estimate.model(x, stats.gamma, parameters=both, prior=lambda a, scale: 1 / (a * scale))

    def density(a):
        shares = np.log(x / x.sum()).sum()
        return np.exp(special.gammaln(10 * a) - 10 * special.gammaln(a) + a * shares) / a

    below, above = (integrate.quad(density, *ends)[0] for ends in [(0, 2), (2, 30)])
    assert result.prob_above(2) == pytest.approx(above / (below + above), rel=1e-6)


def test_a_weibull_shape_in_two_parametrisations():
    lives = np.array([61.0, 142, 97, 178, 114, 83, 35, 129])
    usual = estimate.model(
        lives,
        stats.weibull_min,
        parameters={"c": POSITIVE, "scale": POSITIVE},
        prior=lambda c, scale: 1 / (c * scale),
    )
    # The log of a Weibull life has a Gumbel distribution, whose scale is one over the shape.
    logs = estimate.model(
        np.log(lives),
        stats.gumbel_l,
        parameters={"scale": POSITIVE, "loc": REAL},
        prior=one_over_scale,
    )
    assert answers(usual, 1) == pytest.approx(answers(logs.transform(lambda b: 1 / b), 1), rel=1e-5)

    def density(c):
        return c**6 * np.exp(
            c * np.log(lives).sum() - 8 * special.logsumexp(c * np.log(lives)) + 15
        )

    below, above = (integrate.quad(density, *ends)[0] for ends in [(0, 2), (2, 30)])
    assert usual.prob_above(2) == pytest.approx(above / (below + above), rel=1e-6)


@pytest.mark.parametrize(
    ("family", "log_density", "gap"),
    [
        (stats.cauchy, lambda e: -np.log1p(e * e), lambda e: np.log1p(e * e / 4)),
        (stats.laplace, lambda e: -np.abs(e), lambda e: np.abs(e) + np.expm1(-np.abs(e))),
    ],
)
def test_heavy_tails_and_corners_against_formulas(family, log_density, gap):
    x = np.array([-1, 0.3, 2, 9])
    grid = np.sinh(np.linspace(-7, 7, 40_001))
    weights = np.exp(log_density(x[:, None] - grid).sum(axis=0)) * np.hypot(1, grid)
    best = optimize.minimize_scalar(lambda at: 4 * weights @ gap(grid - at) / weights.sum())
    result = estimate.model(x, family, parameters={"loc": REAL})
    assert (result.point(), result.test(0).least) == pytest.approx((best.x, best.fun), rel=2e-5)


def test_two_far_peaks_give_a_posterior_but_no_rough_intrinsic_estimate():
    result = estimate.model([0, 100], stats.cauchy, parameters={"loc": REAL})
    assert result.prob_above(50) == pytest.approx(0.5, abs=1e-5)
    with pytest.raises(InputError, match="peaks far apart"):
        result.point()


def test_a_peak_beyond_a_deep_valley_is_not_dropped():
    cluster = np.linspace(-1, 1, 10)
    with pytest.raises(InputError, match="separate peaks"):
        estimate.model([*cluster, *cluster + 1000], stats.cauchy, parameters={"loc": REAL})


def test_a_guarantee_time_with_an_unknown_scale():
    result = estimate.model(
        [5.0, 5.4, 7.1, 6.0],
        stats.expon,
        parameters={"loc": REAL, "scale": POSITIVE},
        prior=one_over_scale,
    )
    # The posterior falls as (S + 4·(5 − loc))^-4 below the least reading, with S = 3.5.
    assert result.posterior.cdf(4) == pytest.approx((3.5 / 7.5) ** 3, rel=1e-6)
    assert 4.5 < result.point() < 5
    assert result.test(5.1).impossible
    assert not result.test(4.9).impossible


def test_a_given_prior_and_the_other_losses():
    result = estimate.model(
        [4], stats.poisson, parameters={"mu": POSITIVE}, prior=priors.Gamma(2, 2)
    )
    assert (result.point("squared"), result.point("zero-one")) == pytest.approx(
        (2, 5 / 3), rel=1e-6
    )


def posterior_draws(seed, shape):
    rng, n = np.random.default_rng(seed), READINGS.size
    scale = np.sqrt(n * READINGS.var() / rng.chisquare(n - 1, shape))
    return {"scale": scale, "loc": rng.normal(READINGS.mean(), scale / np.sqrt(n))}


@pytest.mark.parametrize(("quantity", "exact"), [("scale", estimate.sd), ("loc", estimate.mean)])
def test_draws_are_within_their_stated_error(quantity, exact):
    result = estimate.model(**NORMAL, quantity=quantity, draws=posterior_draws(0, (4, 1000)), n=9)
    row, expected = result.table().row(0, named=True), exact(READINGS)
    assert abs(row["best_guess"] - expected.point()) < 3 * row["mc_error"] < 0.1
    assert result.expected_loss(row["best_guess"]) == pytest.approx(
        expected.expected_loss(expected.point()), rel=0.06
    )
    assert row["note"] is None
    assert f"best guess for the parameter {quantity} is" in repr(result)
    assert f"Monte Carlo error in the parameter {quantity} is" in repr(result.transform(np.sqrt))


def test_the_error_allows_for_correlated_draws():
    # Each draw ten times over holds no more than it does once.
    once = posterior_draws(1, 2000)
    tenfold = {name: np.repeat(draws, 10) for name, draws in once.items()}
    errors = [
        estimate.model(READINGS, **NORMAL, draws=each).table()["mc_error"][0]
        for each in (once, tenfold)
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.02)


def test_draws_alone():
    draws = np.random.default_rng(2).normal(size=(500, 4))
    result = estimate.model(draws=draws)
    assert result.point() == pytest.approx(draws.mean())
    assert result.interval(0.5) == pytest.approx(np.quantile(draws, [0.25, 0.75]))
    assert result.interval(0.9, "shortest") == pytest.approx((-1.645, 1.645), abs=0.2)
    assert result.point(lambda guess, truth: (guess - truth) ** 2) == pytest.approx(
        draws.mean(), abs=1e-6
    )
    assert "chains disagree" in estimate.model(draws=draws + np.arange(4)).table()["note"][0]
    with pytest.raises(InputError, match="draws alone"):
        result.test(0)


RATE = {"parameters": {"rate": POSITIVE}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (NORMAL, "no one prior is the default"),
        ({"family": stats.uniform, "parameters": {"scale": POSITIVE}}, "no Jeffreys prior"),
        ({**NORMAL, "prior": "flat"}, "improper"),
        ({**NORMAL, "prior": lambda loc, scale: -np.log(scale)}, "not its log"),
        ({**NORMAL, "family": stats.uniform, "prior": one_over_scale}, "nuisance parameter loc"),
        ({**NORMAL, "quantity": "sd"}, "no parameter 'sd'"),
        ({**NORMAL, "fixed": {"loc": 0}}, "loc is in both"),
        ({"family": stats.poisson}, "name and range"),
        ({"family": stats.poisson, **RATE}, "no parameter of poisson"),
        ({"family": stats.poisson, "parameters": {"mu": POSITIVE}}, "readings can arise"),
        ({"family": lambda rate: rate, **RATE}, "SciPy distribution"),
        ({"log_likelihood": lambda x, rate: -rate * x, "support": POSITIVE, **RATE}, "not 1"),
        ({"log_likelihood": lambda x, rate: np.sum(-rate * x), **RATE}, "sums nothing"),
        ({**NORMAL, "draws": {"scale": np.ones(500)}}, "are equal"),
        ({**NORMAL, "draws": {"scale": np.linspace(1, 2, 500)}}, "numbers for loc"),
        ({**NORMAL, "draws": {"scale": np.linspace(-1, 2, 500)}}, "inside its range"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        estimate.model([1.5, 2.5], **options)


def test_supports_that_never_nest_have_no_intrinsic_estimate():
    result = estimate.model([0.3, 0.9], stats.uniform, parameters={"loc": REAL}, prior="flat")
    assert result.point("squared") == pytest.approx(0.1)
    with pytest.raises(InputError, match="Choose another `loss`"):
        result.point()


def test_the_names_of_a_scipy_family_are_checked():
    lives = [0.4, 1.1, 0.9, 1.6]
    with pytest.raises(InputError, match=r"weibull_min.*'c', 'loc'"):
        estimate.model(lives, stats.weibull_min, parameters={"shape": (0, None)})
    unscaled = estimate.model(lives, stats.weibull_min, parameters={"c": (0, None)})
    assert "taken to be 1" in unscaled.table()["note"][0]
