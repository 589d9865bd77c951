"""Rows that give no ordinary answer, and arguments that give none at all."""

import numpy as np
import pytest

from bestguess import InputError, priors, shrink

B = [-2, -0.5, 0.3, 1, 4]


def notes(result):
    return [note or "" for note in result.table()["note"]]


@pytest.mark.parametrize("tiny", [0, 1e-12])
def test_an_exact_row_keeps_its_value_and_the_rest_are_still_shrunk(tiny):
    result = shrink.means(B, se=[1, 1, 1, 1, tiny])
    assert result.point()[4] == pytest.approx(4, abs=1e-11)
    assert result.point()[0] > -1.9
    assert ("keeps its value" in notes(result)[4]) == (tiny == 0)


def test_rows_that_say_nothing_change_nothing():
    plain = shrink.means(B, se=1)
    result = shrink.means([*B, 7, None, 3], se=[1] * 5 + [np.inf, 1, np.nan])
    assert result.point()[:5] == pytest.approx(plain.point(), abs=1e-12)
    assert result.log_likelihood == pytest.approx(plain.log_likelihood)
    vague = shrink.means(0, se=1e8, prior=plain.prior)
    assert [end[5] for end in result.interval()] == pytest.approx(vague.interval())
    assert np.isnan(result.point()[6:]).all()
    assert [note.split()[1] for note in notes(result)[5:]] == ["information,", "value", "value"]


@pytest.mark.parametrize(
    ("verb", "first", "second", "prior", "mean"),
    [
        (shrink.proportions, [0, 1], [0, 5], priors.Beta(1, 3), 0.25),
        (shrink.rates, [0, 1], [0, 5], priors.Gamma(3, 2), 1.5),
        (shrink.variances, [np.nan, 1], [0, 5], priors.InverseGamma(3, 4), 2),
    ],
)
def test_no_trials_exposure_or_freedom_gives_the_prior(verb, first, second, prior, mean):
    result = verb(first, second, prior=prior)
    assert result.point("squared")[0] == pytest.approx(mean)
    assert notes(result) == ["No information, so it gets the prior.", ""]


def test_no_trials_gives_the_learned_prior():
    successes, trials = [2, 9, 4, 1, 6], [20, 30, 25, 18, 22]
    plain = shrink.proportions(successes, trials)
    result = shrink.proportions([*successes, 0], [*trials, 0])
    assert result.point() == pytest.approx([*plain.point(), plain.prior.distribution().mean()[0]])
    assert notes(result)[-1] == "No information, so it gets the prior."


@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-12), (0, 1e12), (1e9, 1)])
def test_the_default_scales_and_shifts_with_the_data(shift, unit):
    plain, moved = shrink.means(B, se=1), shrink.means(shift + unit * np.array(B), se=unit)
    found = (np.array([moved.point(), *moved.interval()]) - shift) / unit
    assert found == pytest.approx(np.array([plain.point(), *plain.interval()]), abs=1e-5)


def test_too_few_rows_are_not_shrunk():
    alone = shrink.means(125, se=10)
    assert (alone.point(), alone.posterior.std()) == (125, 10)
    assert "too few rows" in notes(alone)[0]
    grouped = shrink.means([*B, 9, 8], se=1, within=list("aaaaabb"))
    assert grouped.point() == pytest.approx([*shrink.means(B, se=1).point(), 9, 8])
    assert ["too few rows" in note for note in notes(grouped)] == [False] * 5 + [True] * 2


def test_a_table_with_nothing_in_it_keeps_its_rows():
    result = shrink.means([np.nan] * 3, se=1)
    assert np.isnan([result.point(), *result.interval(), result.point("zero-one")]).all()
    assert notes(result) == ["A value is missing."] * 3


def test_a_single_reading_borrows_the_others_sd():
    result = shrink.means([3.1, 4.0, 4.4, 2.0, 2.6, 5.2, 5.5], by=list("abbccdd"))
    lower, upper = result.interval()
    assert 1 < (upper - lower)[0] / (upper - lower)[1:].mean() < 2.5
    assert "borrows" in notes(result)[0]


def test_a_single_reading_has_no_raw_variance():
    result = shrink.variances([3.1, 4.0, 4.0, 2.0, 2.6, 5.2, 5.5, 1, 2], by=list("abbccddee"))
    np.testing.assert_allclose(result.raw, [np.nan, 0, 0.18, 0.045, 0.5])
    assert result.summary().count == 4


def test_tied_readings_get_an_interval_of_real_width():
    readings = [[4.0, 4.0], [2.0, 2.6], [5.2, 5.5], [3.1, 3.3]]
    for result in (shrink.means(readings), shrink.variances(readings)):
        lower, upper = result.interval()
        assert (upper - lower)[0] > (upper - lower)[1:].min() / 2
        assert notes(result)[0].startswith(("Its error is 0", "A variance of 0"))


def test_an_interval_that_ends_within_rounding_of_one():
    upper = shrink.proportions([206, 9, 0], [206, 9, 1], prior="hierarchical").interval()[1]
    assert upper[:2] == pytest.approx(1)


def test_a_units_rows_add_up():
    keys = ["b", "a", "b", "a", "c"]
    prior = priors.Beta(1, 1)
    result = shrink.proportions([1, 2, 3, None, None], [5, 6, 7, 8, 9], by=keys, prior=prior)
    np.testing.assert_allclose(result.point(), [5 / 14, 3 / 8, np.nan])
    pooled = shrink.variances([1, 4], df=[2, 6], by=[0, 0], prior=priors.InverseGamma(1, 1))
    assert pooled.point("entropy") == pytest.approx([(2 + 26) / (2 + 8)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shrink.means([1, 2], se=[1, -2]), "row 2, is -2.*cannot be negative"),
        (lambda: shrink.means([1, np.inf], se=1), "row 2.*finite"),
        (lambda: shrink.means([1, 2, 3]), "no errors"),
        (lambda: shrink.means([[1, 1], [2, 2]]), "cannot be estimated"),
        (lambda: shrink.means([1, 2], se=0, by=[0, 0]), "error of 0"),
        (lambda: shrink.means(B, se=1, prior="nmple"), "Did you mean 'npmle'"),
        (lambda: shrink.means(B, se=1, prior="beta"), "no prior family 'beta'"),
        (lambda: shrink.means(B, se=1, prior=3), "cannot serve as a prior"),
        (lambda: shrink.means(B, se=1, centre=3), "has its own centre"),
        (lambda: shrink.means(B, se=1, prior=priors.Flat(), covariates=B), "does not depend"),
        (lambda: shrink.means(B, se=1, by=list("aabbc"), covariates=B), "differs between"),
        (lambda: shrink.proportions([1, 7], [5, 5]), "row 2, is 7.*more successes than trials"),
        (lambda: shrink.proportions(0.3, 10), "whole number"),
        (lambda: shrink.rates(3, 0), "exposure of 0"),
        (lambda: shrink.rates([1, 2], weights=[1, -1]), "row 2.*weight"),
        (lambda: shrink.variances([1, -2], df=3), "row 2.*cannot be negative"),
        (lambda: shrink.variances([1, 2]), "degrees of freedom"),
    ],
)
def test_impossible_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("prior", ["auto", "inverse-gamma"])
def test_readings_that_tie_get_one_note(prior):
    readings = [[1, 1], [2, np.nan], [1, 2], [3, 5], [2, 9], [4, 4.1], [0, 30]]
    notes = shrink.variances(np.array(readings), prior=prior).table(polars=True)["note"]
    assert (
        notes[0]
        == "A variance of 0, as from rounded readings, so it is taken as small but not as 0."
    )
    assert notes[1] == "No information, so it gets the prior."


@pytest.mark.parametrize("df", [1, 2, 3])
def test_a_variance_of_zero_gets_the_point_to_which_an_inverse_gamma_collapses(df):
    variances = np.append(0, np.linspace(0.9, 1.1, 999))
    result = shrink.variances(variances, df=df, prior="inverse-gamma")
    assert result.point() == pytest.approx(np.full(1000, variances.mean()))


def test_sds_without_their_sizes_are_told_what_is_missing():
    with pytest.raises(InputError, match="`sample_sd` needs `df` or `n`"):
        shrink.variances(sample_sd=[1, 2, 3])
