"""The risk table against an import, and a user's own loss and model against nested SciPy calls."""

import math
import subprocess
import sys

import numpy as np
from scipy import integrate, optimize, stats

from benchmarks.harness import Row, agree, effects, timed
from bestguess import compare, estimate, priors, shrink

SEARCH = "`quad` inside `minimize_scalar`"


def rows():
    yield risk_table()
    yield own_loss()
    yield own_model()


def import_time(module):
    """In a fresh process, without Python's own start."""
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def risk_table():
    ours, table = timed(lambda: compare.variance(n=range(2, 101)).table())
    row = table.filter(estimator="unbiased", n=10)

    def weighted(squares):
        distance = abs(np.log(squares / 9))
        return (distance + np.expm1(-distance)) / 2 * stats.chi2.pdf(squares, 9)

    agree(row["risk"][0], integrate.quad(weighted, 0, 200, points=[9])[0], 1e-8, "risk")
    work = "risk, nearness and dominance of 10 estimators, n = 2 to 100"
    return Row(work, ours, "importing scipy.stats", import_time("scipy.stats"), 1)


def own_loss():
    def loss(guess, truth):
        return np.abs(guess - truth) ** 1.5 * np.where(guess > truth, 3, 1)

    values, se = effects(10_000)
    prior = priors.Normal(0, 1)
    ours, found = timed(lambda: shrink.means(values, se, prior=prior).point(loss))

    def searched(mean, sd):
        def expected(guess):
            def weighted(truth):
                return loss(guess, truth) * math.exp(-(((truth - mean) / sd) ** 2) / 2)

            return integrate.quad(weighted, mean - 9 * sd, mean + 9 * sd, points=[guess])[0]

        bounds = mean - 3 * sd, mean + 3 * sd
        return optimize.minimize_scalar(expected, bounds=bounds, options={"xatol": 1e-7}).x

    # The peer is handed the posteriors.
    means, sds = (values / (1 + se**2))[:20], (se / np.hypot(1, se))[:20]
    theirs, exact = timed(lambda: list(map(searched, means, sds)))
    agree(found[:20], exact, 1e-5, "own loss")
    work = "a user's own loss, a row of 10,000"
    return Row(work, ours / values.size * 1e6, SEARCH, theirs / 20 * 1e6, 100, "µs")


def own_model():
    times = np.random.default_rng(0).exponential(2.0, 6)
    ours, estimated = timed(
        lambda: estimate.model(times, stats.expon, parameters={"scale": (0, None)}).point()
    )
    # The peer is handed the posterior, and a Gauss rule for each divergence.
    posterior = stats.invgamma(times.size, scale=times.sum())
    nodes, weights = np.polynomial.laguerre.laggauss(20)

    def divergence(one, other):
        x = one * nodes
        return weights @ (stats.expon.logpdf(x, scale=one) - stats.expon.logpdf(x, scale=other))

    def expected(null):
        def weighted(true):
            return min(divergence(true, null), divergence(null, true)) * posterior.pdf(true)

        return sum(integrate.quad(weighted, *ends)[0] for ends in [(0, null), (null, np.inf)])

    bounds = posterior.interval(0.9)
    theirs, found = timed(lambda: optimize.minimize_scalar(expected, bounds=bounds).x, repeats=1)
    agree(estimated, found, 1e-4, "own model")
    return Row("`estimate.model`, one parameter", ours, SEARCH, theirs)
