"""`estimate` beside Polars, SciPy, and the intrinsic estimate written the obvious way."""

import math
import sys

import numpy as np
import polars as pl
from scipy import integrate, optimize, special, stats

from benchmarks.harness import Row, agree, timed, timed_command
from bestguess import estimate

GROUPS = 10_000
SEARCH = "`quad` inside `minimize_scalar`"


def rows():
    rng = np.random.default_rng(0)
    yield from _sd_of_groups(rng)
    yield from _counts(rng)
    yield from _other_quantities(rng)
    yield _one_sample()


def _answers(result):
    return result.point(), *result.interval()


def _sd_of_groups(rng):
    size = 1_000_000
    readings = rng.normal(100, 2, (size, 5))
    ordered = pl.DataFrame({"lot": np.repeat(np.arange(size), 5), "result": readings.ravel()})
    multiplier = estimate.sd(sample_sd=1, n=5).point()
    for name, frame in (
        ("shuffled", ordered.sample(fraction=1, shuffle=True)),
        ("sorted", ordered),
    ):
        ours, answers = timed(lambda f=frame: _answers(estimate.sd("result", by="lot", data=f)))
        theirs, _ = timed(lambda f=frame: f.group_by("lot").agg(pl.col("result").std()))
        plain = frame.group_by("lot", maintain_order=True).agg(pl.col("result").std())["result"]
        agree(answers[0], multiplier * plain.to_numpy(), 1e-9, "SD")
        work = f"`estimate.sd` with intervals, 1,000,000 groups of 5, {name}"
        yield Row(work, ours, "Polars' group-by `std`", theirs, 0.5)
    theirs, ends = timed(lambda: [stats.bayes_mvs(x, 0.95)[2].minmax for x in readings[:50]])
    agree(np.transpose(answers[1:])[:50], ends, 1e-9, "interval of the SD")
    yield Row("the same, a group", ours / size * 1e6, "`bayes_mvs`", theirs / 50 * 1e6, 1000, "µs")


def _counts(rng):
    size = 100_000
    trials = rng.permutation(size) + 1
    successes, exposure = rng.binomial(trials, rng.random(size)), rng.uniform(1, 9, size)
    a, b = successes + 0.5, trials - successes + 0.5
    for name, ours, inverse, theirs in [
        (
            "proportion",
            lambda: estimate.proportion(successes, trials),
            "betaincinv",
            lambda q: special.betaincinv(a, b, q),
        ),
        (
            "rate",
            lambda: estimate.rate(trials - 1, exposure),
            "gammaincinv",
            lambda q: special.gammaincinv(trials - 0.5, q) / exposure,
        ),
    ]:
        our_time, answers = timed(lambda ours=ours: _answers(ours()), repeats=3)
        their_time, ends = timed(lambda theirs=theirs: (theirs(0.025), theirs(0.975)), repeats=3)
        agree(np.divide(answers[1:], ends), 1, 1e-8, name)
        work = f"`estimate.{name}` with intervals, 100,000 distinct rows"
        yield Row(work, our_time, f"two `{inverse}` calls", their_time, 0.5)


def _searched(density, loss, centre, width, lower=None):
    """The least expected loss, on a scale on which the posterior is roughly normal."""
    ends = centre - 14 * width if lower is None else lower, centre + 14 * width

    def expected(guess):
        return integrate.quad(lambda u: density(u) * loss(guess, u), *ends, points=[guess])[0]

    bounds = max(centre - 2 * width, ends[0]), centre + 2 * width
    return optimize.minimize_scalar(expected, bounds=bounds, options={"xatol": 1e-7}).x


def _failure_rate(x, y):
    def loss(guess, u):
        return abs(guess - u) + math.expm1(-abs(guess - u))

    n = len(x)
    root = _searched(lambda u: math.exp(n * u - math.exp(u)), loss, math.log(n), n**-0.5)
    return math.exp(root) / np.exp(x).sum()


def _uniform_maximum(x, y):
    root = _searched(lambda w: math.exp(-w), lambda guess, w: abs(guess - w), 1, 2, lower=0)
    return math.exp(x.max() + root / len(x))


def _correlation(x, y):
    n, r = len(x), np.corrcoef(x, x + y)[0, 1]
    z = math.atanh(r)

    def density(u):
        series = special.hyp2f1(0.5, 0.5, n - 0.5, (1 + r * math.tanh(u)) / 2)
        return math.cosh(u - z) ** (1.5 - n) * math.cosh(u) ** -0.5 * series

    return math.tanh(_searched(density, lambda g, u: math.log(math.cosh(g - u)), z, n**-0.5))


def _variance_ratio(x, y):
    a, b, share = (len(y) - 1) / 2, (len(x) - 1) / 2, min(len(x), len(y)) / (len(x) + len(y))

    def loss(guess, u):
        return math.log1p(share * math.expm1(-abs(guess - u))) + share * abs(guess - u)

    def density(u):
        return math.exp(a * u - (a + b) * math.log1p(math.exp(u)))

    root = _searched(density, loss, math.log(a / b), math.sqrt(1 / a + 1 / b))
    return math.exp(root) * x.var() * len(x) / (y.var() * len(y))


def _effect_size(x, y=None):
    n, seen = len(x), x.mean() / x.std(ddof=1)

    def loss(guess, phi):
        small, large = sorted((guess, phi), key=abs)
        product, spread = large * small, 1 + large**2
        ratio = (product + math.sqrt(product**2 + 4 * spread)) / (2 * spread)
        return ratio**2 - 1 - 2 * math.log(ratio) + (ratio * large - small) ** 2

    def density(phi):
        t = seen * math.sqrt(n)
        return stats.nct.pdf(t, n - 1, phi * math.sqrt(n)) / math.sqrt(1 + phi**2 / 2)

    return _searched(density, loss, seen, math.sqrt((1 + seen**2 / 2) / n) / 2)


def _rate_ratio(first, second):
    a, b = first + 0.5, second + 0.5

    def divergence(u, v):
        p = 1 / (1 + math.exp(-u))
        return p * (u - v) - math.log1p(math.exp(u)) + math.log1p(math.exp(v))

    def density(u):
        return math.exp(a * u - (a + b) * math.log1p(math.exp(u)) - log_beta)

    def loss(guess, u):
        return min(divergence(u, guess), -math.expm1(-divergence(guess, u)))

    log_beta = special.betaln(a, b)
    return math.exp(_searched(density, loss, math.log(a / b), math.sqrt(1 / a + 1 / b)))


def _other_quantities(rng):
    x, y = rng.normal(1, 1, (GROUPS, 5)), rng.normal(size=(GROUPS, 5))
    counts = rng.poisson(rng.uniform(5, 60, GROUPS), (2, GROUPS))
    for name, arguments, plain, plain_arguments in [
        ("failure_rate", (np.exp(x),), _failure_rate, (x, y)),
        ("uniform_maximum", (np.exp(x),), _uniform_maximum, (x, y)),
        ("correlation", (x, x + y), _correlation, (x, y)),
        ("variance_ratio", (x, y[:, :4]), _variance_ratio, (x, y[:, :4])),
        ("effect_size", (x,), _effect_size, (x,)),
        ("cv", (x + 5,), lambda x: 1 / _effect_size(x), (x + 5,)),
        ("rate_ratio", (counts,), _rate_ratio, counts),
    ]:
        verb, cases = getattr(estimate, name), list(zip(*plain_arguments, strict=True))[:5]
        ours, answers = timed(lambda v=verb, a=arguments: _answers(v(*a)), repeats=3)
        theirs, found = timed(lambda f=plain, c=cases: [f(*case) for case in c], budget=1)
        agree(answers[0][:5], found, 1e-4 * (answers[2] - answers[1])[:5], name)
        work = f"`estimate.{name}` with intervals, a group of 10,000"
        yield Row(work, ours / GROUPS * 1e6, SEARCH, theirs / 5 * 1e6, 100, "µs")


def _one_sample():
    x, y = [10.1, 10.3, 9.8], [9.0, 9.9, 9.4, 9.1]

    def everything(verb, arguments, null):
        result = verb(*arguments)
        return result.point(), result.interval(kind="intrinsic"), result.test(null).statistic

    calls = [
        *((verb, (x,), 0.5) for verb in (estimate.sd, estimate.mean, estimate.cv)),
        *((verb, (x,), 11) for verb in (estimate.failure_rate, estimate.uniform_maximum)),
        *((verb, (x, y), 1) for verb in (estimate.difference, estimate.variance_ratio)),
        (estimate.effect_size, (x, y), 0),
        (estimate.correlation, (x, y[:3]), 0),
        (estimate.mean_and_sd, (x,), (10, 1)),
        (estimate.proportion, (0, 20), 0.5),
        (estimate.rate, (3,), 1),
        (estimate.rate_ratio, ((6, 7),), 1),
    ]
    slowest = max(timed(lambda call=call: everything(*call), repeats=3)[0] for call in calls)
    numpy = timed_command(sys.executable, "-c", "import numpy")
    numpy -= timed_command(sys.executable, "-c", "pass")
    return Row(
        "one sample with region and test, slowest quantity", slowest, "importing NumPy", numpy, 1
    )
