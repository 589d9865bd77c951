import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, compare, priors, shrink

PEOPLE = priors.Normal(110, 15)
KEPT = 225 / 325


def rows(**options):
    table = compare.means(**{"prior": PEOPLE, "se": 10, **options}).table()
    return {row["estimator"]: row for row in table.iter_rows(named=True)}


def test_over_the_population():
    found = rows()
    assert [row["risk"] for row in found.values()] == pytest.approx([100, 69.230769, 69.230769])
    assert [row["coverage"] for row in found.values()] == pytest.approx([0.95] * 3)
    assert rows(repeats=2)["map"]["risk"] == pytest.approx(1 / (1 / 225 + 2 / 100))


def test_for_one_true_value():
    raw, _, shrunk = rows(true=140).values()
    bias, sd = -30 * (1 - KEPT), 10 * KEPT
    half = stats.norm.isf(0.025) * 10 * KEPT**0.5
    coverage = stats.norm(bias, sd).cdf(half) - stats.norm(bias, sd).cdf(-half)
    assert (raw["risk"], raw["bias"], raw["coverage"]) == pytest.approx((100, 0, 0.95), rel=1e-6)
    assert (shrunk["bias"], shrunk["risk"]) == pytest.approx((bias, bias**2 + sd**2))
    assert shrunk["coverage"] == pytest.approx(coverage, abs=1e-6)
    assert (round(shrunk["risk"], 3), round(shrunk["coverage"], 4)) == (133.136, 0.8466)


def test_among_those_with_one_score():
    raw, _, shrunk = rows(observed=125).values()
    assert (round(raw["bias"], 3), round(shrunk["nearness"], 3)) == (4.615, 0.609)
    assert (raw["estimate"], shrunk["estimate"]) == pytest.approx((125, 120.384615))


@pytest.mark.parametrize(
    ("true_prior", "square"),
    [("normal(130, 5)", 425), ("student(2.5, 110, 10)", 500), ("student(2, 110, 10)", np.inf)],
)
def test_a_wrong_prior(true_prior, square):
    found = rows(true_prior=true_prior)
    assert found["mle"]["risk"] == pytest.approx(100)
    expected = 100 * KEPT**2 + (1 - KEPT) ** 2 * square
    assert found["posterior-mean"]["risk"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("prior", "draw"),
    [
        (priors.Laplace(110, 10), lambda rng, size: rng.laplace(110, 10, size)),
        (
            priors.Discrete([0, 25, 5000], [1, 1, 1]),
            lambda rng, size: rng.choice([0, 25, 5000], size),
        ),
    ],
)
@pytest.mark.parametrize("true", [None, 25])
def test_against_simulation(prior, draw, true):
    rng, size = np.random.default_rng(3), 20_000
    truth = draw(rng, size) if true is None else np.full(size, true)
    scores = rng.normal(truth, 10)
    result = shrink.means(scores, se=10, prior=prior)
    lower, upper = result.interval()
    found = rows(prior=prior, true=true, loss="absolute")
    for name, loss in [("map", "zero-one"), ("posterior-mean", "squared")]:
        error = result.point(loss) - truth
        samples = {
            "risk": np.abs(error),
            "bias": error,
            "coverage": (lower <= truth) & (truth <= upper),
            "nearness": np.abs(error) < np.abs(scores - truth),
        }
        for criterion, sample in samples.items():
            slack = 4 * sample.std() / size**0.5 + 1e-4
            assert found[name][criterion] == pytest.approx(sample.mean(), abs=slack)


def test_a_flat_prior_is_the_raw_score():
    for row in rows(prior="flat", true=3).values():
        assert (row["risk"], row["nearness"]) == pytest.approx((100, 0.5))


def test_a_scipy_prior_and_an_own_estimator():
    found = rows(prior=stats.norm(110, 15), estimators=["bayes", {"half": lambda x: 55 + x / 2}])
    assert found["bayes"]["risk"] == pytest.approx(69.230769)
    assert (found["half"]["risk"], found["half"]["coverage"]) == (pytest.approx(325 / 4), None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "auto"}, "no table to learn"),
        ({"prior": "flat"}, "no population"),
        ({"se": 0}, "positive"),
        ({"true": 1, "observed": 2}, "fixes the truth"),
        ({"loss": "entropy"}, "can be negative"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        rows(**options)
