import numpy as np
import pytest
from scipy import stats

from bestguess.distributions.odds import Odds


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (3.0, 4.5), (1e6, 0.5), (1.5, 1e6)])
def test_it_is_scipys_beta_prime(a, b):
    ours, theirs = Odds(np.array([a]), np.array([b])), stats.betaprime(a, b)
    tails = np.array([[1e-9], [0.3]])
    with np.errstate(all="ignore"):
        low, high = ours.ppf(tails), ours.isf(tails)
        for tail in (theirs.cdf(low), theirs.sf(high), ours.cdf(low), ours.sf(high)):
            assert tail == pytest.approx(tails, rel=1e-6, abs=0)
        assert ours.logpdf(high) == pytest.approx(theirs.logpdf(high))
        assert ours.moments().ravel() == pytest.approx([theirs.mean(), theirs.var()])
