"""A streamed run gives the answers of a run in memory, however the table is split."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestguess import estimate, partitioned, priors, shrink
from bestguess.learning.summary import EXACT_ROWS

SUMMARISED = EXACT_ROWS + 500
MEANS = {"values": "beta", "se": "se"}
QUANTITIES = {
    "means": MEANS,
    "proportions": {"successes": "hits", "trials": "trials"},
    "rates": {"count": "claims", "exposure": "years"},
    "variances": {"variances": "variance", "df": "df"},
}


@pytest.fixture
def agree(simulated, in_parts, assert_same, tmp_path):
    def check(verb, frame, table=None, **arguments):
        frame = simulated(frame) if isinstance(frame, int) else frame
        size = frame.height
        parts = in_parts(frame, [0, 1, size // 7, size // 7, size // 2])
        done = partitioned.run(
            verb, parts, tmp_path / "out", table=table, chunk_bytes=size * 48, **arguments
        )
        expected = verb(**arguments, data=frame)
        assert_same(pl.read_parquet(tmp_path / "out"), expected.table(**table or {}))
        assert done.rows == expected.layout.size
        return done, expected

    return check


@pytest.mark.parametrize("size", [150, SUMMARISED])
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_every_quantity_with_the_default_prior(agree, quantity, size):
    table = {"loss": "squared"} if size == SUMMARISED else None
    agree(getattr(shrink, quantity), size, table, **QUANTITIES[quantity])


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize(
    "more",
    [{"by": "unit"}, {"within": "site"}, {"covariates": ["age", "site"]}],
    ids=lambda more: next(iter(more)),
)
def test_keys_and_covariates_that_span_parts(agree, quantity, more):
    agree(getattr(shrink, quantity), 150, {"loss": "squared"}, **QUANTITIES[quantity], **more)


@pytest.mark.parametrize(
    ("size", "arguments"),
    [
        (150, {"values": "beta", "by": "unit"}),
        (150, {"values": ["beta", "age"]}),
        (150, {**MEANS, "df": "df", "weights": "trials", "prior": "normal"}),
        (150, {**MEANS, "by": ["unit", "site"], "within": "site", "covariates": "age"}),
        (SUMMARISED, {**MEANS, "covariates": "age", "prior": "normal"}),
        (SUMMARISED, {**MEANS, "within": "site", "prior": "point-normal"}),
        (150, {**MEANS, "prior": "scale-mixture"}),
        (150, {**MEANS, "prior": "npmle"}),
        (150, {**MEANS, "prior": priors.Normal(0, 2)}),
    ],
    ids=str,
)
def test_other_ways_to_shrink_means(agree, size, arguments):
    agree(shrink.means, size, **arguments)


def test_many_groups_and_a_large_one(agree, simulated):
    frame = simulated(900).rename({"claims": "lower"})
    done, expected = agree(shrink.means, frame, **MEANS, within="ward", prior="normal")
    assert list(done.prior.priors) == list(expected.prior.priors)
    assert len(done.prior.priors) > 32


def test_options_for_each_row_and_what_is_said(agree):
    table = {"level": 0.8, "loss": "absolute", "threshold": 0.5, "decide": True}
    done, expected = agree(shrink.means, 300, table, **MEANS, prior="normal")
    assert done.sentences == [*expected.remarks(**table), *expected.method()]
    assert done.notes == {"A value is missing.": 5}
    assert done.head["id"].to_list() == list(range(20))
    assert "280 more rows" in repr(done)


def test_what_needs_all_rows_works_when_they_fit(agree):
    table = {"threshold": 0, "fdr": 0.1, "error_rates": True}
    done, expected = agree(shrink.means, 300, table, **MEANS, prior="normal")
    assert done.sentences == expected.sentences(**table)


def test_a_part_whose_errors_are_all_known(agree, simulated):
    known = pl.when(pl.col("id") < 60).then(np.inf).otherwise("df")
    agree(shrink.means, simulated(300).with_columns(df=known), **MEANS, df="df", prior="normal")


@settings(max_examples=5)
@given(starts=st.lists(st.integers(0, 90), max_size=6), chunk_bytes=st.integers(500, 9000))
def test_any_split(tmp_path_factory, simulated, assert_same, starts, chunk_bytes):
    folder, frame = tmp_path_factory.mktemp("split"), simulated(90)
    edges = [0, *sorted(starts), 90]
    for number in range(len(edges) - 1):
        frame[edges[number] : edges[number + 1]].write_csv(folder / f"{number}.csv")
    arguments = {**MEANS, "by": "unit", "prior": "normal"}
    output = folder / "out.parquet"
    partitioned.run(shrink.means, f"{folder}/*.csv", output, chunk_bytes=chunk_bytes, **arguments)
    assert_same(pl.read_parquet(output), shrink.means(**arguments, data=frame).table())


@pytest.mark.parametrize(
    ("quantity", "arguments"),
    [
        ("sd", {"values": "beta", "by": "unit"}),
        ("mean", {"values": "beta", "by": ["site", "df"]}),
        ("sd", {"values": ["beta", "age", "se"]}),
        ("variance", {"sample_sd": "se", "n": "trials"}),
        ("proportion", {"successes": "hits", "trials": "trials", "by": "ward"}),
        ("proportion", {"successes": "hits", "trials": "trials"}),
        ("rate", {"count": "claims", "exposure": "years", "by": "site"}),
        ("difference", {"x": "beta", "y": "age", "by": "site"}),
        ("failure_rate", {"values": "years", "by": "site"}),
        ("mean", {"values": "beta"}),
    ],
    ids=str,
)
def test_estimates(agree, quantity, arguments):
    agree(getattr(estimate, quantity), 150, **arguments)


def test_a_key_with_no_answer_gets_a_note_though_it_is_alone_in_its_bucket(tmp_path):
    (source := tmp_path / "in.csv").write_text("lot,x\na,1\nb,5\nc,7\n,3\na,2\n")
    done = partitioned.run(estimate.sd, source, None, values="x", by="lot", chunk_bytes=8)
    assert done.head["lot"].to_list() == ["a", "b", "c", None]
    assert done.head["note"].is_null().to_list() == [True, False, False, False]
