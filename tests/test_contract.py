"""Every likelihood with every prior and loss: formula, generic path and mpmath must agree.

The densities and losses here are written from their definitions, and share no code with ours.
"""

import math
from functools import cache

import pytest
from mpmath import fp
from scipy import stats

from bestguess import InputError, losses, priors, shrink
from bestguess.decisions import points

INF = math.inf


def normal(x, mean, sd):
    return math.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))


def student(x, df, centre, scale):
    height = fp.gamma((df + 1) / 2) / (fp.gamma(df / 2) * math.sqrt(df * math.pi) * scale)
    return height * (1 + ((x - centre) / scale) ** 2 / df) ** (-(df + 1) / 2)


def gamma(x, shape, rate):
    if x <= 0:
        return 0.0
    return math.exp(shape * math.log(rate * x) - rate * x) / (x * math.gamma(shape))


def beta(x, a, b):
    return x ** (a - 1) * (1 - x) ** (b - 1) / fp.beta(a, b) if 0 < x < 1 else 0.0


def bernoulli(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def smaller(divergence):
    return lambda guess, truth: min(divergence(guess, truth), divergence(truth, guess))


# The call, the likelihood, the range of the truth, and the discrepancy of one observation.
LIKELIHOODS = {
    "normal": (
        lambda prior: shrink.means(0.3, se=0.2, prior=prior),
        lambda t: normal(0.3, t, 0.2),
        (-INF, INF),
        lambda guess, truth: (guess - truth) ** 2 / (2 * 0.2**2),
    ),
    "student": (
        lambda prior: shrink.means(0.3, se=0.2, df=9, prior=prior),
        lambda t: student(0.3, 9, t, 0.2),
        (-INF, INF),
        lambda guess, truth: (guess - truth) ** 2 / (2 * 0.2**2),
    ),
    "variance": (
        lambda prior: shrink.variances(0.3, df=20, prior=prior),
        lambda t: gamma(0.3, 10, 10 / t),
        (0, INF),
        smaller(lambda a, b: (a / b - 1 - math.log(a / b)) / 2),
    ),
    "binomial": (
        lambda prior: shrink.proportions(5, trials=14, prior=prior),
        lambda t: math.comb(14, 5) * t**5 * (1 - t) ** 9,
        (0, 1),
        smaller(bernoulli),
    ),
    "poisson": (
        lambda prior: shrink.rates(5, exposure=14, prior=prior),
        lambda t: gamma(14 * t, 6, 1),
        (0, INF),
        smaller(lambda a, b: a * math.log(a / b) - a + b),
    ),
}

# The prior, its density, and its point masses.
PRIORS = {
    "normal": (priors.Normal(0.4, 0.2), lambda t: normal(t, 0.4, 0.2), {}),
    "student": (priors.Student(3, 0.4, 0.1), lambda t: student(t, 3, 0.4, 0.1), {}),
    "laplace": (priors.Laplace(0.4, 0.2), lambda t: math.exp(-abs(t - 0.4) / 0.2) / 0.4, {}),
    "uniform": (priors.Uniform(0.1, 0.9), lambda t: 1.25 * (0.1 < t < 0.9), {}),
    "beta": (priors.Beta(1.5, 3), lambda t: beta(t, 1.5, 3), {}),
    "gamma": (priors.Gamma(2, 5), lambda t: gamma(t, 2, 5), {}),
    "inverse-gamma": (
        priors.InverseGamma(3, 1),
        lambda t: gamma(1 / t, 3, 1) / t**2 if t > 0 else 0.0,
        {},
    ),
    "discrete": (priors.Discrete([0.5, 0.2], [1, 3]), lambda t: 0.0, {0.5: 0.25, 0.2: 0.75}),
    "mixture": (
        priors.Mixture([priors.Normal(0.2, 0), priors.Beta(8, 4), priors.Gamma(9, 30)], [1, 2, 2]),
        lambda t: 0.4 * beta(t, 8, 4) + 0.4 * gamma(t, 9, 30),
        {0.2: 0.2},
    ),
    "flat": (priors.Flat(), lambda t: 1.0, {}),
    "scipy": (
        stats.lognorm(0.5, scale=0.3),
        lambda t: normal(math.log(t / 0.3), 0, 0.5) / t if t > 0 else 0.0,
        {},
    ),
}


def huber(guess, truth):
    distance = abs(guess - truth)
    return (distance < 0.05) * distance**2 / 2 + (distance >= 0.05) * 0.05 * (distance - 0.025)


LOSSES = {
    "intrinsic": ("intrinsic", None),
    "squared": ("squared", lambda g, t: (g - t) ** 2),
    "absolute": ("absolute", lambda g, t: abs(g - t)),
    "relative-squared": ("relative-squared", lambda g, t: (g / t - 1) ** 2),
    "entropy": ("entropy", lambda g, t: (g / t - 1 - math.log(g / t)) / 2),
    "quantile": (losses.Quantile(0.8), lambda g, t: max(0.8 * (t - g), 0.2 * (g - t))),
    "linex": (losses.Linex(2), lambda g, t: math.exp(2 * (g - t)) - 2 * (g - t) - 1),
    "own": (huber, huber),
}

every_pair = pytest.mark.parametrize(
    ("likelihood", "prior"), [(likelihood, prior) for likelihood in LIKELIHOODS for prior in PRIORS]
)


@cache
def result_of(likelihood, prior):
    return LIKELIHOODS[likelihood][0](PRIORS[prior][0])


def integral(likelihood, prior, function, marks=(), *, weigh=True):
    """The integral of function × prior × likelihood."""
    _, of_data, (lower, upper), _ = LIKELIHOODS[likelihood]
    _, density, atoms = PRIORS[prior]

    def integrand(t):
        if not lower < t < upper or not 1e-20 < abs(t) < 1e20:
            return 0.0
        weight = density(t) * (of_data(t) if weigh else 1.0)
        return weight * function(t) if weight else 0.0

    cuts = {lower, upper, -1, 0, 0.1, 0.4, 0.9, 1, 4, *marks}
    smooth = fp.quad(integrand, sorted(cut for cut in cuts if lower <= cut <= upper))
    return smooth + sum(w * function(t) * (of_data(t) if weigh else 1) for t, w in atoms.items())


@cache
def evidence(likelihood, prior):
    return integral(likelihood, prior, lambda t: 1.0)


def expectation(likelihood, prior, function, marks=()):
    return integral(likelihood, prior, function, marks) / evidence(likelihood, prior)


@every_pair
def test_the_posterior_is_prior_times_likelihood(likelihood, prior):
    result = result_of(likelihood, prior)
    inside = 1.0 if prior == "flat" else integral(likelihood, prior, lambda t: 1.0, weigh=False)
    assert result.log_likelihood == pytest.approx(
        math.log(evidence(likelihood, prior) / inside), abs=1e-7
    )
    mean = expectation(likelihood, prior, lambda t: t)
    variance = expectation(likelihood, prior, lambda t: (t - mean) ** 2)
    assert (result.posterior.mean(), result.posterior.var()) == pytest.approx((mean, variance))
    above = expectation(likelihood, prior, lambda t: t > 0.35, [0.35])
    assert (result.prob_above(0.35), result.prob_below(0.35)) == pytest.approx((above, 1 - above))
    for kind in ("equal-tailed", "shortest"):
        lower, upper = result.interval(0.9, kind)
        held = expectation(likelihood, prior, lambda t: lower <= t <= upper, [lower, upper])  # noqa: B023
        assert held >= 0.9 - 1e-7 if PRIORS[prior][2] else held == pytest.approx(0.9)
    widest = result.interval(0.9)
    assert upper - lower <= widest[1] - widest[0] + 1e-9


@every_pair
def test_the_mode_is_the_highest_point(likelihood, prior):
    _, of_data, (lower, upper), _ = LIKELIHOODS[likelihood]
    _, density, atoms = PRIORS[prior]
    mode = result_of(likelihood, prior).point("zero-one")
    if atoms:
        assert mode == max(atoms, key=lambda t: atoms[t] * of_data(t))
    else:
        rivals = [mode - 1e-5, mode + 1e-5, *(step / 50 for step in range(1, 50))]
        highest = max(density(t) * of_data(t) for t in rivals if lower < t < upper)
        assert density(mode) * of_data(mode) >= highest * (1 - 1e-12)


@every_pair
@pytest.mark.parametrize("name", LOSSES)
def test_the_best_guess_has_the_least_expected_loss(likelihood, prior, name):
    result, (loss, definition) = result_of(likelihood, prior), LOSSES[name]
    if name in ("relative-squared", "entropy") and LIKELIHOODS[likelihood][2][0] < 0:
        with pytest.raises(InputError, match="can be negative"):
            result.point(loss)
        return
    definition = definition or LIKELIHOODS[likelihood][3]
    best = result.point(loss)
    if (likelihood, name) == ("student", "linex") and prior in ("student", "flat"):
        assert not math.isfinite(best)  # A power tail has no exponential moment.
        return

    def expected(guess):
        marks = [guess, guess - 0.05, guess + 0.05, 1 - guess]
        return expectation(likelihood, prior, lambda t: definition(guess, t), marks)

    least = expected(best)
    assert result.expected_loss(best, loss) == pytest.approx(least, rel=1e-6)
    assert min(expected(best - 3e-5), expected(best + 3e-5)) > least

    chosen = points.loss_for(result.quantity, loss)
    if name not in ("intrinsic", "own"):
        posterior = result.belief.posterior
        assert points.searched_best(posterior, chosen)[0] == pytest.approx(best, abs=1e-6)
        assert points.integrated_loss(posterior, chosen, best)[0] == pytest.approx(least, rel=1e-6)
