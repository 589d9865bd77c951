import numpy as np
import pytest

from bestguess import estimate, priors, shrink


def test_a_known_error_gives_half_of_one_plus_z_squared():
    z = np.array([0, 1.95, 2.9, 3.6])
    evidence = shrink.means(z, se=1, prior=priors.Flat()).test(0)
    assert evidence.statistic == pytest.approx((1 + z**2) / 2)
    assert evidence.least == pytest.approx(0.5)
    grades = [verdict.partition(" evidence")[0] for verdict in evidence.verdict]
    assert grades == ["no real", "mild", "strong", "very strong"]
    assert "Of 4 tests, 1: no real evidence" in repr(evidence)


def test_one_unit_gives_plain_numbers_and_words():
    evidence = estimate.proportion(2, 10).test(0.5)
    assert [type(x) for x in vars(evidence).values()] == [float, float, bool]
    assert repr(evidence).startswith("No real evidence against the null: d = 1.995")


@pytest.mark.parametrize(
    ("result", "refuted", "allowed"),
    [
        (estimate.proportion(1, 10), 0, 0.01),
        (estimate.proportion(0, 10), 1, 0),
        (estimate.proportion(10, 10), 0, 1),
        (estimate.rate(1), 0, 0.1),
        (estimate.rate_ratio((1, 0)), 0, 1e9),
        (estimate.uniform_maximum([1, 3]), 2.99, 3),
        (estimate.sd([1, 3]), 0, 1e-9),
        (estimate.correlation(sample_correlation=0.5, n=5), 1, 0.999),
    ],
    ids=range(8),
)
def test_a_null_that_the_data_refute_is_called_impossible(result, refuted, allowed):
    assert "impossible" in result.test(refuted).verdict
    assert not result.test(allowed).impossible


def test_it_says_when_even_the_best_value_is_rejected():
    evidence = estimate.sd(sample_sd=1, n=50, df=2).test(1)
    assert evidence.least == pytest.approx(11.25, abs=0.005)
    assert "Even the best value" in repr(evidence)
