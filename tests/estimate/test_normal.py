import numpy as np
import pytest
from scipy import stats

from bestguess import InputError, estimate


def multiplier(n):
    """c(n): the estimate of the variance over the sum of squares over n."""
    return estimate.variance(sample_sd=np.sqrt(n / (n - 1)), n=n).point()


@pytest.mark.parametrize(
    ("n", "expected"),
    [
        (2, 4.982198880728),
        (3, 2.356875051836),
        (10, 1.231087567087),
        (50, 1.040523913381),
        (10_000, 1.000199664449),
    ],
)
def test_the_multiplier_is_bernardos(n, expected):
    assert multiplier(n) == pytest.approx(expected, rel=1e-11)


def test_all_of_bernardos_table_1():
    small = [4.982, 2.357, 1.803, 1.569, 1.440, 1.359, 1.303, 1.262, 1.231]
    tens = [1.106, 1.069, 1.051, 1.041, 1.034, 1.029, 1.025, 1.022, 1.020]
    assert multiplier(np.r_[2:11, 20:101:10]) == pytest.approx(small + tens, abs=5e-4)


def test_the_expected_loss_is_that_of_bernardos_table_2():
    result = estimate.variance([-1, 1])
    guesses = [result.point(), 2, 2 / 3]
    assert result.expected_loss(guesses) == pytest.approx([0.48642439, 0.56197179, 0.8481097])


def test_the_certified_nist_samples(shared_table):
    certified = shared_table("reference/nist_certified")
    assert len(certified["dataset"]) == 9
    for name, n, mean, sd in zip(*list(certified.values())[:4], strict=True):
        *_, readings = shared_table(f"data/nist_{name}").values()
        assert estimate.mean(readings).point() == pytest.approx(mean, rel=1e-12)
        expected = sd * np.sqrt(multiplier(n) * (n - 1) / n)
        assert estimate.sd(readings).point() == pytest.approx(expected, rel=1e-7)


def test_intervals_are_those_of_scipy():
    readings = [4.1, 5.3, 4.8, 6.0, 5.1]
    verbs = estimate.mean, estimate.variance, estimate.sd
    for verb, theirs in zip(verbs, stats.bayes_mvs(readings, 0.9), strict=True):
        assert verb(readings).interval(0.9) == pytest.approx(theirs.minmax)
        assert verb(readings).point("squared") == pytest.approx(theirs.statistic)


def test_one_reading_is_enough_with_a_known_mean():
    result = estimate.variance(7, known_mean=4)
    assert result.interval() == pytest.approx(9 / stats.chi2.ppf([0.975, 0.025], 1))


def test_a_known_mean_may_differ_between_groups_but_not_within_one():
    table = {"lot": ["a", "b", "a"], "x": [1.0, 5, 2], "true": [0, 4, 0], "mixed": [0, 4, 1]}
    both = estimate.sd("x", by="lot", known_mean="true", data=table).point()
    each = estimate.sd([1, 2], known_mean=0).point(), estimate.sd(5, known_mean=4).point()
    assert both == pytest.approx(each)
    with pytest.raises(InputError, match=r"row 3.*same in all rows"):
        estimate.sd("x", by="lot", known_mean="mixed", data=table)


def test_summary_figures_serve_with_a_known_mean():
    figures = estimate.sd(sample_mean=2, sample_sd=1, n=3, known_mean=0.5)
    assert figures.point() == pytest.approx(estimate.sd([1, 2, 3], known_mean=0.5).point())


def test_residuals_have_their_own_degrees_of_freedom():
    result = estimate.variance([1, -2, 0, 2, -1], df=2)
    assert result.interval() == pytest.approx(10 / stats.chi2.ppf([0.975, 0.025], 2))


def test_the_table_has_the_sample_sd_and_the_text_explains_it():
    result = estimate.sd([10.1, 10.3])
    row = result.table().row(0, named=True)
    assert row["sample_sd"] == pytest.approx(np.sqrt(0.02))
    assert row["best_guess"] / row["sample_sd"] == pytest.approx(1.58, abs=0.005)
    assert row["posterior_sd"] == np.inf
    assert "58% larger" in repr(result)
