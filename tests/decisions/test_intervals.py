"""Shortest intervals, against a direct search on SciPy's distributions."""

import numpy as np
import pytest
from scipy import optimize, stats

from bestguess import estimate, priors, shrink

CASES = [
    *(
        (estimate.proportion(k, n), stats.beta(k + 0.5, n - k + 0.5))
        for n in (10, 40, 100)
        for k in (0, 1, 2, 3, 6, n - 3)
    ),
    *(
        (estimate.rate_ratio((k, j)), stats.betaprime(k + 0.5, j + 0.5))
        for k in (1, 2, 5)
        for j in (3, 30)
    ),
    *((estimate.rate(k), stats.gamma(k + 0.5)) for k in (0, 1, 4)),
    (shrink.proportions(3, 40, prior=priors.Beta(1, 2)), stats.beta(4, 39)),
]


@pytest.mark.parametrize(("result", "law"), CASES)
def test_no_interval_is_shorter(result, law):
    def ends(below):
        return law.ppf([below, below + 0.95])

    best = optimize.minimize_scalar(
        lambda below: np.ptp(ends(below)), bounds=(0, 0.05), options={"xatol": 1e-12}
    )
    assert result.interval(kind="shortest") == pytest.approx(ends(best.x), abs=1e-5 * best.fun)


def test_a_beta_quantile_exists_where_scipy_gives_none():
    posterior = estimate.proportion(3, 40).posterior
    assert stats.beta.cdf(posterior.ppf(1e-200), 3.5, 37.5) == pytest.approx(
        1e-200, abs=0, rel=1e-6
    )
