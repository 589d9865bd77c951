"""Inputs at the edges get the right answer or a clear refusal, and never a crash or a hang."""

import multiprocessing
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import integrate, stats

from bestguess import InputError, estimate, partitioned, priors, shrink
from bestguess.cli.typed import with_ranges
from bestguess.learning import auto, named
from bestguess.priors.written import LEARNED

INPUTS = Path(__file__).parent / "inputs"
SCHOOLS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
WILD = "A reading lies too far from the rest for normal data."


def python(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, timeout=120, check=False
    )


def command(*words):
    return python("-m", "bestguess", *words)


@pytest.mark.parametrize("threshold", [0.3, None])
@pytest.mark.parametrize("prior", ["auto", priors.Beta(2, 5)])
def test_no_trials_again_are_worth_nothing(threshold, prior):
    result = shrink.proportions([6, 0, 3, 2, 6, 0], [15, 0, 23, 5, 18, 0], prior=prior)
    value = result.value_of_measurement(threshold)
    assert value[[1, 5]] == pytest.approx(0, abs=1e-12)
    assert (value[[0, 2, 3, 4]] > 0).all()


def test_rows_that_share_a_posterior_each_get_the_value_of_a_trial():
    result = shrink.proportions([0, 1, 0], [0, 2, 0], prior=priors.Beta(1, 1))
    # A success has the chance 1/2, and moves the mean to 2/3.
    assert result.value_of_measurement(0.5, amount=1)[[0, 2]] == pytest.approx(1 / 12)


def test_an_unmeasured_row_has_the_relative_guess_of_its_prior():
    def table(prior):
        return shrink.proportions(0, 0, prior=prior).table(loss="relative-squared")

    def moment(power):
        ranges = ((0.1, 0.5), (0.4, 0.9))
        return sum(stats.uniform(a, b - a).expect(lambda x: x**power) for a, b in ranges)

    # E 1/p² is infinite.
    assert table(priors.Uniform(0, 1))["best_guess"][0] is None
    assert "No best guess" in table(priors.Uniform(0, 1))["note"][0]
    assert table(priors.Uniform(0.2, 1))["best_guess"][0] == pytest.approx(np.log(5) / 4)
    both = priors.Mixture([priors.Uniform(0.1, 0.5), priors.Uniform(0.4, 0.9)], [1, 1])
    assert table(both)["best_guess"][0] == pytest.approx(moment(-1) / moment(-2))


def test_a_funnel_with_no_weight_is_centred_on_the_pooled_value():
    result = shrink.means(SCHOOLS, se=ERRORS, weights=np.zeros(8))
    ax = result.plot("funnel", ax=Figure().subplots())
    (centre,) = (line for line in ax.lines if line.get_label() == "Pooled centre")
    assert centre.get_xdata()[0] == pytest.approx(np.average(SCHOOLS, weights=ERRORS**-2))


@pytest.mark.parametrize("prior", ["auto", priors.Beta(2, 5)])
def test_every_picture_and_the_report_take_rows_with_no_weight(prior, tmp_path):
    result = shrink.proportions([6, 3, 2], [15, 23, 5], weights=[0, 0, 0], prior=prior)
    for kind in ("funnel", "forest", "shrinkage", "unit", "loss"):
        assert result.plot(kind, ax=Figure().subplots()).has_data()
    with pytest.raises(InputError, match="needs 3 measured rows"):
        result.plot("check")
    result.report(tmp_path / "report.html")
    assert "Pooled centre" in (tmp_path / "report.html").read_text("utf-8") or prior != "auto"


@pytest.mark.parametrize("lower", [False, True])
def test_a_third_reading_has_a_value_though_the_sd_has_no_mean(lower):
    squares, threshold = 0.02, 0.5

    def gain_of_changing(more):
        """The predictive density of the added squares, times what the other act then saves."""
        mean_sd = np.sqrt(np.pi * (squares + more) / 2)
        return stats.f(1, 1, scale=squares).pdf(more) * (threshold - mean_sd)

    right = integrate.quad(gain_of_changing, 0, 2 * threshold**2 / np.pi - squares)[0]
    result = estimate.sd([10.1, 10.3])
    table = result.table(threshold=threshold, one_more=True, lower_is_better=lower)
    assert table["value_of_one_more"][0] == pytest.approx(right, rel=1e-4)


@pytest.mark.parametrize("threshold", [0.1, 3, 300])
def test_a_reading_that_leaves_an_expected_loss_infinite_cannot_change_the_choice(threshold):
    assert estimate.variance([1, 2]).value_of_measurement(threshold) == pytest.approx(0, abs=1e-9)


def test_a_value_that_does_not_exist_has_a_note():
    # With two readings the mean is Cauchy, and both acts have an infinite expected loss.
    table = estimate.mean([[1, 2], [1], [1, 2, 4]]).table(threshold=3, one_more=True)
    assert table["value_of_one_more"].is_null().to_list() == [True, True, False]
    assert ["is infinite" in (note or "") for note in table["note"]] == [True, False, False]


def test_a_range_is_spelled_out_up_to_the_limit_on_settings():
    assert with_ranges(["2..10000"]) == [str(n) for n in range(2, 10_001)]
    assert with_ranges(["100000..100001"]) == ["100000", "100001"]
    with pytest.raises(InputError, match=r"Write 2\.\.9"):
        with_ranges(["9..2"])
    refusal = command("compare", "variance", "--n", f"2..{10**30}")
    assert "at most 10,000 settings" in refusal.stderr


def changed_ods(path, old, new):
    with zipfile.ZipFile(INPUTS / "far_cell.ods") as source, zipfile.ZipFile(path, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return command("shrink", "means", path, "--value", "x", "--se", 1)


@pytest.mark.parametrize("gap", [95, 30])
def test_a_far_cell_in_an_ods_workbook_is_refused_before_it_is_read(gap, tmp_path):
    done = changed_ods(tmp_path / "far.ods", b'"95"', b'"%d"' % gap)
    assert f"reaches row 1,000,006 and column {gap + 1}" in done.stderr


def test_empty_cells_after_the_last_in_use_do_not_count(tmp_path):
    far = b'"95"/><table:table-cell  office:value-type="float" office:value="1"><text:p>1</text:p>'
    done = changed_ods(tmp_path / "padded.ods", far, b'"95"/><table:table-cell>')
    assert pl.read_csv(done.stdout.encode())["x"].to_list() == [0, 1, 2, 3]


def test_a_file_does_not_hide_a_family(tmp_path, monkeypatch):
    assert {family.name for family in (*auto.FAMILIES, *named.FAMILIES)} == LEARNED
    usual = shrink.means(SCHOOLS, se=ERRORS).point()
    monkeypatch.chdir(tmp_path)
    for name in (*LEARNED, "flat", "mine"):
        priors.Normal(100, 1).save(name)
    assert all(priors.parse(name) == name for name in LEARNED)
    assert priors.parse("flat") == priors.Flat()
    assert shrink.means(SCHOOLS, se=ERRORS).point() == pytest.approx(usual)
    for saved in ("./auto", Path("auto"), "mine"):
        assert shrink.means(0, se=1, prior=saved).point() == pytest.approx(50)


def test_a_collapsed_normal_prior_is_a_normal_with_no_spread(tmp_path):
    fit = shrink.means(SCHOOLS, se=ERRORS, prior="normal")
    pooled = np.average(SCHOOLS, weights=ERRORS**-2)
    assert (fit.prior.mean, fit.prior.sd) == (pytest.approx(pooled), 0)
    fit.prior.save(tmp_path / "prior.json")
    again = shrink.means(SCHOOLS, se=ERRORS, prior=tmp_path / "prior.json")
    assert (again.prior.mean, again.prior.sd) == (fit.prior.mean, 0)
    assert again.point() == pytest.approx(fit.point())
    trend = shrink.means(SCHOOLS, se=ERRORS, covariates={"a": np.arange(8.0)}, prior="normal")
    assert trend.prior.residual.sd == 0


def test_other_collapsed_priors_hold_the_common_value():
    assert shrink.proportions([3] * 4, 10, prior="beta").prior.values == pytest.approx([0.3])
    assert shrink.rates([3] * 4, exposure=2, prior="gamma").prior.values == pytest.approx([1.5])
    assert shrink.variances([2] * 4, 5, prior="inverse-gamma").prior.values == pytest.approx([2])


FORKING = """
import multiprocessing
from bestguess import estimate, priors, shrink

def plain():
    return shrink.means([2.0, 4.0], se=1, prior=priors.Normal(0, 1)).table()["best_guess"][1]

def grouped():
    return estimate.mean([1.0, 5.0, 3.0, 7.0], by=list("abab")).table()["best_guess"][1]

def in_child(work):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(work).get(40))
        except RuntimeError as error:
            print(error)

import polars
in_child(grouped)
plain(), grouped()
in_child(plain)
in_child(grouped)
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_worker_answers_or_names_the_way_out():
    before, plain, grouped = python("-c", FORKING).stdout.splitlines()
    assert (float(before), float(plain)) == pytest.approx((6, 2))
    assert '"spawn"' in grouped


@pytest.mark.parametrize(
    ("readings", "wild"),
    [
        ([10.1, 10.2, 10.1, 10.3, 102], "102"),
        ([10.1, 10.2, 1.03, 10.1], "1.03"),
        ([10.1, 10.1, 10.1, 101], "101"),
        ([10.11, 10.12, 1013], "1013"),
        ([10.1, 10.2, 10.1, -9.9e37], "-9.9e+37"),
        ([1000.1] * 9 + [1010.1], "1010.1"),
    ],
)
def test_a_wild_reading_is_named(readings, wild):
    result = estimate.mean(readings)
    assert result.remarks() == result.table()["note"].to_list() == [f"{WILD} Check {wild}."]


@pytest.mark.parametrize("count", [3, 4, 5, 8, 30])
@pytest.mark.parametrize(
    "pair",
    [(10.1, 10.2), (10, 10.5), (0, 1000), (25.654, 25.908), (10 / 3, 11 / 3), (0.1 + 0.2, 0.4),
     np.float32([10.1, 10.2])],
)  # fmt: skip
def test_one_step_of_rounding_is_not_wild(count, pair):
    assert not estimate.mean(np.repeat(pair, [count - 1, 1])).notes


@pytest.mark.parametrize("count", [3, 4, 5, 8])
def test_one_normal_sample_in_a_thousand_has_a_wild_reading(count):
    readings = np.random.default_rng(count).normal(50, 1, (200_000, count))

    def share(values):
        return estimate.mean(values).notes.counts().get(WILD, 0) / len(values)

    assert share(readings) == pytest.approx(1e-3, rel=0.25)
    for step in (0.01, 0.1, 0.5, 1, 2):
        assert share(np.round(readings / step) * step) < 1.5e-3


def test_each_group_has_its_own_wild_reading_in_memory_and_streamed(tmp_path):
    readings = np.tile([10.1, 10.2, 10.1, 10.3, 10.2], (600, 1))
    readings[::2, 3] = 100 + np.arange(300)
    frame = pl.DataFrame({"lot": np.repeat(np.arange(600), 5), "x": readings.ravel()})
    right = [None if lot % 2 else f"{WILD} Check {100 + lot // 2}." for lot in range(600)]
    result = estimate.mean("x", by="lot", data=frame)
    assert result.table()["note"].to_list() == right
    assert result.table(rows=np.arange(600) > 595)["note"].to_list() == right[596:]
    assert result.remarks() == [f"300 rows: {WILD}"]
    frame.write_csv(tmp_path / "in.csv")
    paths = tmp_path / "in.csv", tmp_path / "out.csv"
    done = partitioned.run(estimate.mean, *paths, values="x", by="lot", chunk_bytes=8000)
    assert pl.read_csv(paths[1]).sort("lot")["note"].to_list() == right
    assert done.notes == {WILD: 300}


def test_the_report_and_a_pair_of_samples_name_wild_readings(tmp_path):
    tame, wild = [10.1, 10.2, 10.1, 10.3, 10.2], [10.1, 10.2, 10.1, 10.3, 102]
    result = estimate.difference([wild, tame, tame, wild], [tame, tame, wild, wild])
    x, y = "Check 102 in x.", "Check 102 in y."
    right = [f"{WILD} {x}", None, f"{WILD} {y}", f"{WILD} {x} {y}"]
    assert result.table()["note"].to_list() == right
    result.report(tmp_path / "report.html")
    assert y in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "ask",
    [
        lambda both: both.ranks(),
        lambda both: both.select(top=1),
        lambda both: both.total(),
        lambda both: both.prob_top(1),
        lambda both: both.prob_beats(0, 1),
        lambda both: both.false_sign_rate(),
        lambda both: both.s_values(),
        lambda both: both.decide(1),
        lambda both: both.table(threshold=0),
        lambda both: both.table(threshold=1, fdr=0.1),
        lambda both: both.table(one_more=True),
        lambda both: both.table(top=1),
        lambda both: both.table(ranks=True),
        lambda both: both.table(error_rates=True),
    ],
)
def test_a_mean_and_sd_refuse_questions_about_one_quantity(ask):
    both = estimate.mean_and_sd([[1.0, 2, 4, 3], [5.0, 9, 6, 7]])
    with pytest.raises(InputError, match="for one quantity"):
        ask(both)
    ask(both.mean)
