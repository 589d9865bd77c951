"""The equations and the table of Bernardo (2006), through the public interface."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from bestguess import InputError, compare, discrepancy, estimate

READINGS = np.array([0.9, -1.3, 0.4, 2.1, -0.6, -0.8])
N, S2 = READINGS.size, READINGS.var()

TABLE_2 = {
    2: (0.486, 0.562, 0.848),
    3: (0.225, 0.250, 0.381),
    4: (0.146, 0.159, 0.236),
    5: (0.109, 0.116, 0.168),
    10: (0.048, 0.050, 0.065),
    20: (0.023, 0.024, 0.028),
    30: (0.016, 0.016, 0.018),
    40: (0.012, 0.012, 0.013),
    50: (0.009, 0.009, 0.010),
}
# The same figures to more digits, by high-precision quadrature.
MORE_DIGITS = {
    2: (0.48642439, 0.56197179, 0.84810970),
    3: (0.22505721, 0.24980429, 0.38148098),
    10: (0.048438612, 0.05028929, 0.064540957),
    50: (0.0093766789, 0.0094582574, 0.010134759),
}


def estimates(verb, readings, **options):
    columns = verb(readings, **options).columns()
    return dict(zip(columns["estimator"], columns["estimate"], strict=True))


@pytest.mark.parametrize("n", TABLE_2)
def test_table_2_as_risk_and_as_posterior_loss(n):
    three = ["intrinsic", "unbiased", "mre"]
    readings = np.random.default_rng(n).normal(7, 3, n)
    for figures in (
        compare.variance(n=n, estimators=three).columns()["risk"],
        compare.variance(readings, estimators=three).columns()["expected_loss"],
        compare.sd(readings, estimators=["intrinsic", "sample-sd", "mre"]).columns()[
            "expected_loss"
        ],
    ):
        assert tuple(figures.round(3)) == TABLE_2[n]
        assert figures == pytest.approx(MORE_DIGITS.get(n, figures), abs=1e-8)


@pytest.mark.parametrize("target", [0.0, 0.3, 5.0])
def test_equations_3_and_5(target):
    found = estimates(compare.variance, READINGS, target_mean=target)
    stretch = 1 + (READINGS.mean() - target) ** 2 / S2
    assert found["stein"] == pytest.approx(N * S2 * min(1 / (N + 1), stretch / (N + 2)))
    assert found["brown"] == pytest.approx(N * S2 * min(1 / (N - 1), stretch / N))


def test_equation_9_gives_the_posterior_means():
    ratio = special.gamma((N - 2) / 2) / special.gamma((N - 1) / 2)
    for verb, result, expected in [
        (compare.sd, estimate.sd, np.sqrt(N / 2 * S2) * ratio),
        (compare.variance, estimate.variance, N * S2 / (N - 3)),
    ]:
        assert estimates(verb, READINGS)["posterior-mean"] == pytest.approx(expected)
        assert result(READINGS).point("squared") == pytest.approx(expected)


def test_equation_10_gives_the_posterior_modes():
    for verb, result, expected in [
        (compare.sd, estimate.sd, np.sqrt(S2)),
        (compare.variance, estimate.variance, N * S2 / (N + 1)),
    ]:
        assert estimates(verb, READINGS)["posterior-mode"] == pytest.approx(expected)
        assert result(READINGS).point("zero-one") == pytest.approx(expected)


@pytest.mark.parametrize(("loss", "divisor"), [("relative-squared", N + 1), ("entropy", N - 1)])
def test_equations_12_and_13(loss, divisor):
    assert estimate.variance(READINGS).point(loss) == pytest.approx(N * S2 / divisor)
    near = compare.variance(READINGS, loss=loss, estimators=divisor + np.array([-0.01, 0, 0.01]))
    assert near.columns()["expected_loss"].argmin() == near.columns()["risk"].argmin() == 1


def test_of_the_bayes_estimates_only_the_intrinsic_one_follows_a_function():
    variance = estimate.variance(READINGS)
    precision = variance.transform(lambda x: 1 / x)
    assert precision.point() == pytest.approx(1 / variance.point())
    # The precision is χ²(n − 1)/S: the divisors n − 3 and n + 1 become n − 1 and n − 3.
    mean_and_mode = [precision.point("squared"), precision.point("zero-one")]
    assert mean_and_mode == pytest.approx(np.array([N - 1, N - 3]) / (N * S2))


@pytest.mark.parametrize(
    ("loss", "formula"),
    [("relative-squared", lambda y: (y - 1) ** 2), ("entropy", lambda y: (y - 1 - np.log(y)) / 2)],
)
def test_equations_2_and_4_take_a_ratio_of_variances(loss, formula):
    expected = stats.chi2(N - 1).expect(lambda pivot: formula(1.5**2 * pivot / (N * S2)))
    assert estimate.variance(READINGS).expected_loss(1.5**2, loss) == pytest.approx(expected)
    assert estimate.sd(READINGS).expected_loss(1.5, loss) == pytest.approx(expected)
    with pytest.raises(InputError, match="can be negative"):
        estimate.mean(READINGS).point(loss)


def kl(p, q):
    ends = p.ppf([1e-15, 1 - 1e-15])
    return integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *ends)[0]


def test_equation_18():
    p, q = stats.norm(1, 2), stats.norm(-0.5, 0.7)
    assert discrepancy(p, q) == pytest.approx(min(kl(p, q), kl(q, p)), rel=1e-9)


@pytest.mark.parametrize("ratio", [0.2, 3.0])
def test_equations_19_and_20(ratio):
    true = stats.norm(4, 2)
    nearest = optimize.minimize_scalar(
        lambda mean: discrepancy(true, stats.norm(mean, 2 * np.sqrt(ratio)))
    )
    small = min(ratio, 1 / ratio)
    expected = (small - 1 - np.log(small)) / 2
    assert (nearest.x, nearest.fun) == pytest.approx((4, expected), rel=1e-6)
    fixed = compare.variance(n=2, true=4, estimators=lambda _: 4 * ratio, simulations=100)
    assert fixed.columns()["risk"][0] == pytest.approx(expected)


def test_the_unbiased_sd_is_a_quarter_above_the_root_of_the_unbiased_variance():
    pair = [10.1, 10.3]
    sd, variance = (estimates(verb, pair)["unbiased"] for verb in (compare.sd, compare.variance))
    assert (sd, np.sqrt(variance)) == pytest.approx((0.1 * np.sqrt(np.pi), 0.1 * np.sqrt(2)))
    assert round(sd / np.sqrt(variance), 2) == 1.25


@pytest.mark.parametrize("n", [2, 3, 7, 40])
def test_the_intrinsic_estimator_has_less_risk_than_every_divisor(n):
    divisors = np.concatenate([np.geomspace(0.05, 3 * n, 25), n - 2 + np.linspace(0.01, 0.5, 8)])
    risks = compare.variance(n=n, estimators=["intrinsic", *divisors]).columns()["risk"]
    assert (risks[0] < risks[1:]).all()
