"""The risk table against an import, and a user's own model against nested SciPy calls."""

import subprocess
import sys

import numpy as np
from scipy import integrate, optimize, stats

from benchmarks.harness import Row, agree, timed
from bestguess import compare, estimate


def rows():
    yield risk_table()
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
    return Row("`estimate.model`, one parameter", ours, "quad inside minimize_scalar", theirs)
