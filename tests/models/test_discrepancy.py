import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bestguess import InputError, discrepancy


def gamma_kl(a, b):
    return (a - b) * special.digamma(a) - special.gammaln(a) + special.gammaln(b)


def geometric_kl(p, q):
    return np.log(p / q) + (1 - p) / p * (np.log1p(-p) - np.log1p(-q))


@pytest.mark.parametrize(
    ("p", "q", "expected"),
    [
        (stats.expon(scale=1e-9), stats.expon(scale=3e-9), np.log(3) - 2 / 3),
        (stats.gamma(0.2), stats.gamma(40), min(gamma_kl(0.2, 40), gamma_kl(40, 0.2))),
        (stats.cauchy(0, 1), stats.cauchy(300, 2), np.log((9 + 300**2) / 8)),
        (stats.laplace(0), stats.laplace(0.7), np.exp(-0.7) - 0.3),
        (stats.lognorm(1), stats.lognorm(1, scale=np.exp(1e-5)), 5e-11),
        (stats.uniform(1, 1), stats.uniform(0, 5), np.log(5)),
        (stats.halfnorm(), stats.norm(), np.log(2)),
        (stats.uniform(0, 2), stats.uniform(1, 2), np.inf),
        (stats.poisson(2), stats.poisson(5), special.kl_div(2, 5)),
        (stats.poisson(1e6), stats.poisson(1.002e6), special.kl_div(1e6, 1.002e6)),
        (stats.geom(1e-4), stats.geom(3e-4), geometric_kl(3e-4, 1e-4)),
        (stats.binom(5, 0), stats.binom(5, 0.3), -5 * np.log(0.7)),
        (stats.randint(0, 3), stats.randint(0, 600), np.log(200)),
        (stats.poisson(3), stats.norm(3), np.inf),
        (stats.Normal(mu=1, sigma=2), stats.norm(0, 2), 1 / 8),
        (stats.Uniform(a=0, b=1), stats.expon(), 0.5),
    ],
)
def test_known_values_in_either_order(p, q, expected):
    assert discrepancy(p, q) == discrepancy(q, p) == pytest.approx(expected, rel=1e-7)


@given(st.floats(-3, 3), st.floats(0.05, 20))
def test_a_one_to_one_map_of_the_readings_changes_nothing(mean, sd):
    by_formula = discrepancy(stats.norm(mean, sd), stats.norm())
    by_quadrature = discrepancy(stats.lognorm(sd, scale=np.exp(mean)), stats.lognorm(1))
    assert by_quadrature == pytest.approx(by_formula, rel=1e-7, abs=1e-14)


def test_parameters_broadcast():
    rates = np.array([[1.0, 2.0], [4.0, 9.0]])
    expected = special.kl_div(np.minimum(rates, [2, 3]), np.maximum(rates, [2, 3]))
    assert discrepancy(stats.poisson(rates), stats.poisson([2, 3])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("bad", "message"),
    [(3, "not a SciPy"), (stats.gamma, "not a SciPy"), (stats.norm(0, -1), "does not allow")],
)
def test_bad_input(bad, message):
    with pytest.raises(InputError, match=message):
        discrepancy(bad, stats.norm())
