import mpmath
import numpy as np
import pytest
from scipy import stats

from bestguess.distributions.base import Distribution
from bestguess.distributions.beta import Beta
from bestguess.distributions.composite import Repeated, Stitched
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Affine, Map, Mapped
from bestguess.distributions.mixture import Mixture, Part
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Laplace, Normal, Student, Uniform
from bestguess.distributions.truncated import TruncatedNormal

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ONE = np.ones(1)
PAIRS = {
    "normal": (Normal(3 * ONE, 2.0), stats.norm(3, 2)),
    "student": (Student(3 * ONE, 2.0, 5.0), stats.t(5, 3, 2)),
    "laplace": (Laplace(3 * ONE, 2.0), stats.laplace(3, 2)),
    "uniform": (Uniform(3 * ONE, 2.0), stats.uniform(1, 4)),
    "truncated": (TruncatedNormal(ONE, 2.0, 0.0, 4.0), stats.truncnorm(-0.5, 1.5, 1, 2)),
    "gamma": (Gamma(0.5 * ONE, 2.0), stats.gamma(0.5, scale=2)),
    "large gamma": (Gamma(1e5 * ONE, 2.0), stats.gamma(1e5, scale=2)),
    "inverse gamma": (Gamma(3.5 * ONE, 2.0, -1.0), stats.invgamma(3.5, scale=2)),
    "root inverse gamma": (Gamma(2.5 * ONE, 2.0, -0.5), stats.gengamma(2.5, -2, scale=2)),
    "beta": (Beta(0.5 * ONE, 20.5), stats.beta(0.5, 20.5)),
    "affine": (Affine(Gamma(3 * ONE), 1.0, 2.0), stats.gamma(3, 1, 2)),
    "mapped": (Mapped(Normal(ONE, 0.5), Map(np.exp)), stats.lognorm(0.5, scale=np.e)),
    "reversed": (Mapped(Gamma(4 * ONE), Map(np.reciprocal, False)), stats.invgamma(4)),
}
TAILS = np.array([[1e-6], [0.025], [0.5], [0.9]])


@pytest.mark.parametrize("name", PAIRS)
def test_agrees_with_scipy(name):
    ours, theirs = PAIRS[name]
    x = theirs.ppf(TAILS)
    for method, argument in [("ppf", TAILS), ("isf", TAILS), ("cdf", x), ("sf", x), ("pdf", x)]:
        expected = getattr(theirs, method)(argument)
        assert getattr(ours, method)(argument) == pytest.approx(expected, rel=1e-7), method
    assert ours.moments()[:, 0] == pytest.approx(theirs.stats("mv"), rel=1e-8)
    draws = ours.draw(np.random.default_rng(0), 2000)[:, 0]
    assert stats.kstest(draws, theirs.cdf).pvalue > 1e-3


@pytest.mark.parametrize("name", list(PAIRS)[:-3])
def test_formulas_agree_with_the_generic_path(name):
    ours = PAIRS[name][0]
    assert Distribution.mean(ours) == pytest.approx(ours.mean(), rel=1e-9)
    assert Distribution.var(ours) == pytest.approx(ours.var(), rel=1e-7)
    assert Distribution.quantile(ours, TAILS, upper=True) == pytest.approx(ours.isf(TAILS))
    if name != "uniform":
        assert Distribution.mode(ours) == pytest.approx(ours.mode(), rel=1e-4)


def test_the_generic_path_knows_a_moment_that_does_not_exist():
    variances = Gamma(np.array([0.5, 1.0, 1.5, 2.0, 2.5]), 1.0, -1.0)
    assert Distribution.mean(variances) == pytest.approx([np.inf, np.inf, 2, 1, 2 / 3])
    assert Distribution.var(variances) == pytest.approx([np.inf] * 4 + [8 / 9])


@pytest.mark.parametrize(("lower", "upper"), [(999, 1001), (19, 30), (-1e-4, 2e-4), (5, 5.03)])
def test_a_truncated_normal_far_out_or_narrow(lower, upper):
    with mpmath.workdps(60):
        mass = mpmath.ncdf(-lower) - mpmath.ncdf(-upper)
        mean = (mpmath.npdf(lower) - mpmath.npdf(upper)) / mass
        variance = 1 + (lower * mpmath.npdf(lower) - upper * mpmath.npdf(upper)) / mass - mean**2
    found = TruncatedNormal(0 * ONE, 1.0, lower, upper).moments()[:, 0]
    assert found == pytest.approx([float(mean), float(variance)], rel=1e-6)


def test_a_quantile_rests_on_a_point_mass_and_tails_are_strict():
    spike, slab = Part(np.array([[0.6]]), Point(np.zeros((1, 1)))), Normal(np.zeros((1, 1)), 1.0)
    mixture = Mixture((spike, Part(np.array([[0.4]]), slab)))
    quantiles = mixture.ppf(np.array([[0.1], [0.21], [0.79], [0.9]]))[:, 0]
    assert quantiles.tolist() == [pytest.approx(-0.67448975), 0, 0, pytest.approx(0.67448975)]
    assert np.ravel([mixture.below(0.0), mixture.mass(0.0), mixture.sf(0.0)]) == pytest.approx(
        [0.2, 0.6, 0.2]
    )


def test_quadrature_finds_a_light_narrow_spike():
    mixture = Mixture.of([0.999, 0.001], Normal(np.array([[0], [1.234]]), np.array([[1], [1e-5]])))
    assert mixture.expect(lambda x: x) == pytest.approx(0.001234, rel=1e-6)
    assert mixture.mode() == pytest.approx(1.234, abs=1e-7)


def test_stitched_and_repeated_rows_keep_their_places():
    repeated = Repeated(Normal(np.array([1.0, 2.0]), 1.0), np.array([1, 0, 1]))
    whole = Stitched(((np.array([0, 2, 4]), repeated), (np.array([3]), Point(9 * ONE))), 5)
    np.testing.assert_array_equal(whole.mean(), [2, np.nan, 1, 9, 2])
    np.testing.assert_array_equal(whole.take(np.array([4, 1, 3, 2])).mean(), [2, np.nan, 9, 1])
    np.testing.assert_array_equal(
        whole.cdf(np.array([2.0, 0, 1, 8, 2])), [0.5, np.nan, 0.5, 0, 0.5]
    )
