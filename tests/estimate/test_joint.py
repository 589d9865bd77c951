import numpy as np
import pytest

from bestguess import InputError, estimate

READINGS = [10.1, 10.3, 9.8, 10.0, 10.4]


def test_the_region_holds_its_share_of_draws_and_its_bounds_are_tight():
    result = estimate.mean_and_sd(READINGS)
    region, rng = result.region(0.8), np.random.default_rng(0)
    sd = np.sqrt(5 * np.var(READINGS) / rng.chisquare(4, 10_000))
    mean = rng.normal(np.mean(READINGS), sd / np.sqrt(5))
    inside = result.test((mean, sd)).statistic <= region.threshold
    assert inside.mean() == pytest.approx(0.8, abs=0.012)
    for draws, (lower, upper) in ((mean[inside], region.mean), (sd[inside], region.sd)):
        assert lower < draws.min() < lower + 0.03 * (upper - lower)
        assert upper > draws.max() > upper - 0.03 * (upper - lower)


def test_the_table_has_both_answers_for_each_sample():
    table = estimate.mean_and_sd([READINGS, [1.0], [1.0, 3.0]]).table(
        kind="intrinsic", null=(10, 1)
    )
    alone, first = estimate.mean_and_sd(READINGS), table.row(0, named=True)
    assert (first["best_guess"], first["sd_best_guess"]) == pytest.approx(alone.point())
    assert (first["upper"], first["sd_upper"]) == pytest.approx(alone.interval(kind="intrinsic")[1])
    assert first["test_statistic"] == pytest.approx(alone.test((10, 1)).statistic)
    assert table["sd_upper"][1] is None
    assert "One reading" in table["note"][1]


def test_other_losses_and_intervals_take_each_quantity_alone():
    result, sd = estimate.mean_and_sd(READINGS), estimate.sd(READINGS)
    assert result.point("absolute") == pytest.approx((10.12, sd.point("absolute")))
    assert [end[1] for end in result.interval()] == pytest.approx(sd.interval())
    assert "an SD of 0.2835" in repr(result)


def test_a_question_about_one_number_is_sent_to_the_margins():
    result = estimate.mean_and_sd(READINGS)
    with pytest.raises(InputError, match="must be a pair"):
        result.test(10)
    with pytest.raises(InputError, match=r"`\.mean` or `\.sd`"):
        result.prob_above(10)
