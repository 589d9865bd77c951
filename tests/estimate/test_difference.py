"""The Behrens-Fisher posterior, against its definition."""

import numpy as np
import pytest
from scipy import integrate, stats

from bestguess import estimate


def from_figures(sds, sizes):
    return estimate.difference(sample_mean=(0, 0), sample_sd=sds, n=sizes)


def test_two_pairs_give_a_cauchy_posterior():
    posterior = from_figures((3, 1), (2, 2)).posterior
    cauchy = stats.cauchy(scale=4 / np.sqrt(2))
    assert posterior.sf([0.5, 30, 1e6]) == pytest.approx(cauchy.sf([0.5, 30, 1e6]), rel=1e-8, abs=0)
    assert posterior.pdf(2) == pytest.approx(cauchy.pdf(2))
    assert posterior.std() == np.inf


@pytest.mark.parametrize("sizes", [(5, 20), (2, 400), (300, 200)])
def test_the_posterior_is_a_sum_of_two_student_variables(sizes):
    first, second = (
        stats.t(n - 1, scale=sd / np.sqrt(n)) for sd, n in zip((3, 1), sizes, strict=True)
    )
    upper = from_figures((3, 1), sizes).interval()[1]
    tail = integrate.quad(lambda x: second.pdf(x) * first.sf(upper - x), -np.inf, np.inf)[0]
    assert tail == pytest.approx(0.025, rel=1e-7)


@pytest.mark.parametrize(("sizes", "null"), [((5, 20), 4.0), ((3, 2), 0.0), ((3, 3), 30.0)])
def test_the_statistic_is_the_mean_of_the_least_divergence(sizes, null):
    scores = stats.qmc.Sobol(4, seed=0).random(2**13).T
    n, sd = np.array(sizes)[:, None], np.array([[3], [1]])
    variances = sd**2 * (n - 1) / stats.chi2.ppf(scores[:2], n - 1)
    error = null - np.subtract(*(np.sqrt(variances / n) * stats.norm.ppf(scores[2:])))
    share = np.sin(np.linspace(0, np.pi / 2, 300))[:, None] ** 2
    both = n[0] * np.log1p((share * error) ** 2 / variances[0])
    both += n[1] * np.log1p(((1 - share) * error) ** 2 / variances[1])
    statistic = from_figures((3, 1), sizes).test(null).statistic
    assert statistic == pytest.approx(both.min(axis=0).mean() / 2, rel=2e-3)


def test_equal_sds_give_students_interval():
    x, y = [4.1, 5.3, 4.8], [3.0, 3.9, 2.7, 4.4]
    expected = stats.ttest_ind(x, y).confidence_interval()
    assert estimate.difference(x, y, equal_sd=True).interval() == pytest.approx(tuple(expected))
