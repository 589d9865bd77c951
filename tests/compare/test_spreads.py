import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from bestguess import InputError, compare, losses

# At n = 5, for n·offset² = 0, 4 and 25, from the Poisson series of the noncentral χ².
RISKS = {
    ("relative-squared", "mre"): (0.333333, 0.333333, 0.333333),
    ("relative-squared", "stein"): (0.327456, 0.330331, 0.333331),
    ("relative-squared", "brewster-zidek"): (0.333333, 0.323950, 0.330232),
    ("entropy", "unbiased"): (0.270363, 0.270363, 0.270363),
    ("entropy", "brown"): (0.260842, 0.265380, 0.270358),
    ("entropy", "brewster-zidek-entropy"): (0.270363, 0.256108, 0.263989),
}


def figure(name, verb=compare.variance, **options):
    return verb(**options).columns()[name]


@pytest.mark.parametrize(("loss", "estimator"), RISKS)
def test_known_risks(loss, estimator):
    offsets = np.sqrt(np.array([0, 4, 25]) / 5)
    risk = figure("risk", n=5, loss=loss, estimators=estimator, offset=offsets)
    halves = 2 if loss == "entropy" else 1
    assert halves * risk == pytest.approx(RISKS[loss, estimator], abs=6e-7)


@pytest.mark.parametrize(
    ("loss", "pair"), [("relative-squared", "stein,mre"), ("entropy", "brown,unbiased")]
)
def test_a_look_at_the_mean_lowers_the_risk(loss, pair):
    risk = figure("risk", n=5, loss=loss, estimators=pair, offset=[0, 0.5, 1, 2])
    assert (risk[::2] < risk[1::2]).all()


def brewster_zidek(n, b, more):
    c = (n - 1) / 2 + more
    return special.betainc(0.5, c, b) / special.betainc(0.5, c + 1, b) / (2 * c)


@pytest.mark.parametrize(("n", "offset"), [(2, 0), (2, 4), (3, 1), (30, 0.2)])
def test_brewster_zidek_against_the_poisson_series(n, offset):
    def given_count(count):
        m = n + 2 * count

        def integrand(angle):
            b = np.sin(angle) ** 2
            h = (1 - b) * brewster_zidek(n, b, 1)
            log_density = special.xlogy(count, b) + (n - 2) * np.log(np.cos(angle))
            weight = 2 * np.exp(log_density - special.betaln(count + 0.5, (n - 1) / 2))
            return weight * (m * (m + 2) * h * h - 2 * m * h + 1)

        return integrate.quad(integrand, 0, np.pi / 2)[0]

    chances = stats.poisson.pmf(np.arange(60), n * offset**2 / 2)
    expected = sum(p * given_count(k) for k, p in enumerate(chances) if p > 1e-12)
    risk = figure("risk", n=n, offset=offset, loss="relative-squared", estimators="brewster-zidek")
    assert risk[0] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("shift", [0, 2, 5])
def test_known_risks_against_simulation(shift):
    offset, size = shift / np.sqrt(5), 200_000
    x = np.random.default_rng(4).normal(offset, 1, (size, 5))
    s, total = 5 * x.var(axis=1), (x**2).sum(axis=1)
    guesses = {
        "mre": s / 6,
        "stein": np.minimum(s / 6, total / 7),
        "brewster-zidek": s * brewster_zidek(5, 1 - s / total, 1),
        "unbiased": s / 4,
        "brown": np.minimum(s / 4, total / 5),
        "brewster-zidek-entropy": s * brewster_zidek(5, 1 - s / total, 0),
    }
    for loss, estimator in RISKS:
        y = guesses[estimator]
        costs = (y - 1 - np.log(y)) / 2 if loss == "entropy" else (y - 1) ** 2
        risk = figure("risk", n=5, loss=loss, estimators=estimator, offset=offset)
        assert risk[0] == pytest.approx(costs.mean(), abs=4 * costs.std() / size**0.5)


def band(guess, truth):
    return np.abs(guess / truth - 1) > 0.3


@pytest.mark.parametrize("loss", ["entropy", "absolute", losses.Linex(-1), band])
@pytest.mark.parametrize("against", ["unbiased", "brown"])
def test_every_criterion_against_simulation(loss, against):
    n, offset, size = 4, 0.5, 100_000
    x = np.random.default_rng(1).normal(offset, 1, (size, n))
    s, total = n * x.var(axis=1), (x**2).sum(axis=1)
    guesses = {
        "mle": s / n,
        "unbiased": s / (n - 1),
        "stein": np.minimum(s / (n + 1), total / (n + 2)),
        "brown": np.minimum(s / (n - 1), total / n),
        "brewster-zidek-entropy": s * brewster_zidek(n, 1 - s / total, 0),
    }
    costs = {name: losses.parse(loss)(guess, np.ones(1)) for name, guess in guesses.items()}
    table = compare.variance(
        n=n, offset=offset, loss=loss, estimators=list(guesses), against=against
    )
    for row in table.table().iter_rows(named=True):
        own, rival = costs[row["estimator"]], costs[against]
        wins = (own < rival) + (own == rival) / 2
        for name, sample in [
            ("risk", own),
            ("bias", guesses[row["estimator"]] - 1),
            ("nearness", wins),
        ]:
            assert row[name] == pytest.approx(
                sample.mean(), abs=4 * sample.std() / size**0.5 + 1e-9
            )


@pytest.mark.parametrize(
    ("loss", "even"),
    [("squared", 2 * 6 * 4 / 10), ("entropy", 12 * np.log(1.5)), ("intrinsic", 24**0.5)],
)
def test_nearness_of_two_divisors(loss, even):
    nearness = figure("nearness", n=5, loss=loss, estimators=6, against=4)
    assert nearness[0] == pytest.approx(stats.chi2.sf(even, 4), abs=1e-9)


def test_who_dominates_depends_on_the_loss():
    n = [2, 3, 5, 12, 100]
    verdicts = figure("dominance", n=n, estimators="mle,mre,intrinsic,unbiased").reshape(-1, 4)
    assert (verdicts == ["dominated", "dominated", "neither", "equal"]).all()
    assert set(figure("dominance", n=n, loss="absolute", estimators="intrinsic")) == {"dominated"}
    assert set(figure("dominance", n=n, estimators="unbiased", against="mre")) == {"dominates"}


def test_the_distribution_of_a_pretest_estimate_against_simulation():
    from bestguess.risk.estimators import OF_VARIANCE
    from bestguess.risk.sampling import Sampling

    x = np.random.default_rng(2).normal(0.4, 1, (200_000, 3))
    s, total, n = 3 * x.var(axis=1), (x**2).sum(axis=1), np.array([3.0])
    values = np.array([[0.1], [0.5], [1.5]])
    for name, guess in [
        ("brown", np.minimum(s / 2, total / 3)),
        ("brewster-zidek", s * brewster_zidek(3, 1 - s / total, 1)),
    ]:
        cdf = Sampling(n, np.array([0.4])).cdf(OF_VARIANCE[name](n), values)
        assert cdf[:, 0] == pytest.approx((guess <= values).mean(axis=1), abs=0.003)


def test_brewster_zidek_on_readings():
    x = np.array([0.9, -1.3, 0.4, 2.1])
    s = 4 * x.var()
    both = "brewster-zidek,brewster-zidek-entropy"
    expected = [s * brewster_zidek(4, 1 - s / (x @ x), more) for more in (1, 0)]
    assert figure("estimate", values=x, estimators=both) == pytest.approx(expected)
    at_target = figure("estimate", values=x, estimators=both, target_mean=x.mean())
    assert at_target == pytest.approx([s / 6, s / 4])


def test_own_estimator_is_simulated_with_an_honest_error():
    field = {
        "exact": "mle",
        "looped": lambda x: float(x @ x / 5 - x.mean() ** 2),
        "at once": np.var,
    }
    one, again = (compare.variance(n=5, estimators=field, simulations=5000).table() for _ in "12")
    exact, looped, at_once = one.iter_rows(named=True)
    assert one.equals(again)
    assert looped["risk"] == pytest.approx(at_once["risk"])
    assert exact["risk_se"] is None
    assert abs(looped["risk"] - exact["risk"]) < 3 * looped["risk_se"] < 0.01


def test_what_does_not_exist_is_said():
    found = compare.variance([1, 2, 4], estimators="posterior-mean")
    row = found.table().row(0, named=True)
    assert row["note"] in repr(found)
    assert (row["estimate"], row["risk"]) == (None, None)
    assert "does not exist" in row["note"]
    assert figure("expected_loss", values=[1, 2, 4], loss="squared", estimators="mle") == np.inf
    assert (figure("risk", n=2, loss="linex(2)", estimators="mle,stein") == np.inf).all()


def test_squared_risk_is_in_the_units_of_the_truth():
    risk = figure("risk", n=6, true=3, loss="squared", estimators="unbiased")
    assert risk[0] == pytest.approx(2 * 3**2 / 5)
    assert figure("bias", compare.sd, n=[2, 9], estimators="unbiased").tolist() == [0, 0]


@given(st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_estimates_follow_the_units(scale, shift):
    x, pair = np.array([0.9, -1.3, 0.4, 0.1]), "stein,unbiased"
    moved = figure(
        "estimate",
        compare.sd,
        values=scale * (x + shift),
        target_mean=scale * shift,
        estimators=pair,
    )
    assert moved == pytest.approx(scale * figure("estimate", compare.sd, values=x, estimators=pair))


def test_leaders_in_different_settings_are_not_called_a_tie():
    options = {"n": 5, "loss": "relative-squared", "offset": [0, 2]}
    apart = compare.variance(**options, estimators="stein,brewster-zidek,mre")
    assert apart.sentences()[0].endswith("loss, each in 1 of the 2 settings.")
    alike = compare.variance(n=[2, 3, 50], estimators=["unbiased", "n-1", 48])
    assert alike.sentences()[0].endswith("loss in 2 of the 3 settings.")


def test_it_prints_and_draws():
    found = compare.variance("x", data=pl.DataFrame({"x": [1.0, 2, None, 4]}))
    assert "intrinsic has the least expected loss" in repr(found)
    assert "<table" in found._repr_html_()
    curves = compare.sd(n=[2, 5, 9], offset=[0, 1], estimators="stein,n-1.5").plot()
    assert sum(len(line.get_xdata()) == 3 for line in curves.lines) >= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either readings"),
        ({"n": 1}, "whole number from 2"),
        ({"n": 2.5}, "whole number"),
        ({"n": range(2, 10**9)}, "at most 10,000"),
        ({"n": 5, "estimators": "stien"}, "Did you mean 'stein'"),
        ({"n": 5, "rng": "x"}, "NumPy generator"),
        ({"n": 5, "estimators": [-1]}, "positive"),
        ({"n": 5, "estimators": lambda x: x}, "one number"),
        ({"n": 5, "estimators": np.mean}, "no intrinsic loss"),
        ({"n": 10**6, "estimators": np.var}, "fewer `simulations`"),
        ({"values": [7.2, 7.2]}, "readings are equal"),
        ({"values": [[1, 2], [3, 5]]}, "one sample"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        compare.variance(**options)
