import statistics

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestguess import InputError, shrink
from bestguess.tables.arguments import Arguments
from bestguess.tables.notes import Notes

COLUMNS = {"lot": ["b", "a", "b", None], "assay": [1.0, 2.0, 4.0, None], "lower": [1, 2, 3, 4]}
FRAMES = [pd.DataFrame(COLUMNS, index=[7, 5, 5, 1]), pl.DataFrame(COLUMNS), pa.table(COLUMNS)]


@pytest.mark.parametrize(
    "cells",
    [
        [1, None, 3],
        (1.0, float("nan"), 3.0),
        [1, pd.NA, 3],
        ["1", "n/a", " 3 "],
        iter([1, None, 3]),
        np.ma.array([1, 99, 3], mask=[False, True, False]),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, None, 3], dtype="float64[pyarrow]"),
        pd.Series([1, None, 3], dtype=object),
        pl.Series([1, None, 3]),
        pl.Series([1, None, 3]).cast(pl.Decimal(5, 1)),
        pa.chunked_array([[1], [None, 3]]),
    ],
)
def test_every_array_like_gives_the_same_numbers(cells):
    np.testing.assert_array_equal(Arguments().column(cells, "x").values, [1, np.nan, 3])


def test_later_changes_by_the_caller_reach_no_answer():
    array, frame = np.array([2.0, 1.0]), pd.DataFrame({"x": [2.0, 1.0]})
    inputs = Arguments(frame)
    columns = [inputs.column(argument, "x").values for argument in (array, "x")]
    assert np.shares_memory(columns[1], frame["x"].to_numpy())
    array[0] = frame.loc[0, "x"] = 9
    frame.sort_values("x", inplace=True)
    assert [column.tolist() for column in columns] == [[2, 1], [2, 1]]
    assert inputs.layout().table({"y": columns[1]}).to_numpy().tolist() == [[2, 2], [1, 1]]


def test_keys_can_be_index_levels_or_tuples():
    frame = pd.DataFrame({"lot": ["a", "b", "a"], "x": 1}).set_index("lot")
    assert Arguments(frame, by="lot").groups.labels == ["a", "b"]
    assert Arguments(by=[("a", 1), ("a", 2), ("a", 1)]).groups.labels == ["a, 1", "a, 2"]


def test_replicates_come_from_rows_of_any_length_or_from_several_columns():
    expected = [[1, 2], [3, np.nan]]
    columns = {"a": [1, 3], "b": [2, None]}
    for data, argument in [
        (None, [[1, 2], [3]]),
        (None, pd.DataFrame(columns)),
        (pl.DataFrame(columns), ["a", "b"]),
    ]:
        np.testing.assert_array_equal(Arguments(data).column(argument, "x").values, expected)


@pytest.mark.parametrize(
    ("data", "argument", "message"),
    [
        (None, "assay", "give the table too"),
        (COLUMNS, "asay", "Did you mean 'assay'"),
        (COLUMNS, "lot", "Column 'lot', row 1, is 'b'. That is not a number"),
        (FRAMES[0], "lot", r"row 1 \(index 7\)"),
        (None, [1, "two"], "`x`, row 2, is 'two'"),
        (None, ["1,234"], "decimals or thousands"),
        (None, [], "no values"),
        (None, np.zeros((2, 2, 2)), "3 dimensions"),
        (None, 1j, "complex"),
        (None, pd.to_datetime(["2020-01-02"]), "not a number"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "a", "Two columns are named 'a'"),
        ([1, 2], "a", "`data` is a list"),
    ],
)
def test_bad_arguments_are_refused(data, argument, message):
    with pytest.raises(InputError, match=message):
        Arguments(data).column(argument, "x")


def test_arguments_must_belong_to_the_same_rows():
    inputs = Arguments()
    inputs.column(pd.Series([1, 2], index=["a", "b"]), "values")
    assert inputs.column([1, 2, 3], "y", free_length=True).values.size == 3
    with pytest.raises(InputError, match="`se` has 3 rows but `values` has 2"):
        inputs.column([1, 2, 3], "se")
    with pytest.raises(InputError, match="another order"):
        inputs.column(pd.Series([1, 2], index=["b", "a"]), "se")


@pytest.mark.parametrize("frame", FRAMES)
def test_the_output_is_the_kind_of_frame_that_came_in(frame):
    inputs = Arguments(frame)
    values = inputs.column("assay", "values").values
    added = {"best_guess": values, "lower": values - 1, "note": Notes().add([3], "Missing.")}
    table = inputs.layout().table(added)
    assert type(table) is type(frame)
    assert pl.DataFrame(table).to_dict(as_series=False) == COLUMNS | {
        "best_guess": [1, 2, 4, None],
        "lower_guess": [0, 1, 3, None],
        "note": [None, None, None, "Missing."],
    }
    if isinstance(frame, pd.DataFrame):
        assert table.index.equals(frame.index)


@pytest.mark.parametrize("frame", FRAMES)
def test_groups_give_one_row_for_each_key(frame):
    inputs = Arguments(frame, by="lot")
    samples = inputs.samples(inputs.column("assay", "values"))
    layout = inputs.layout(rows="samples", shown={"n": samples.count})
    table = layout.table({"best_guess": samples.mean})
    assert type(table) is type(frame)
    assert pl.DataFrame(table).rows() == [("b", 2, 2.5), ("a", 1, 2.0), (None, 0, None)]
    assert layout.labels([0, 2]) == ["b", "(missing)"]


def test_one_sample_is_a_scalar_and_rows_of_replicates_are_not():
    for values, size, scalar in [(3.0, 1, True), ([1, 2], 1, True), ([[1, 2]], 1, False)]:
        inputs = Arguments()
        inputs.column(values, "values")
        layout = inputs.layout(rows="samples")
        assert (layout.size, layout.scalar) == (size, scalar)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.sampled_from("ab"), st.none() | st.floats(-1e6, 1e6)),
        min_size=1,
    ),
    st.booleans(),
)
def test_samples_match_exact_arithmetic(rows, in_order):
    rows = sorted(rows, key=lambda row: row[:2]) if in_order else rows
    first, second, values = map(list, zip(*rows, strict=True))
    inputs = Arguments(by=[first, second])
    samples = inputs.samples(inputs.column(values, "values"))
    keys = list(dict.fromkeys(row[:2] for row in rows))
    assert inputs.groups.codes.tolist() == [keys.index(row[:2]) for row in rows]
    for group, key in enumerate(keys):
        readings = [row[2] for row in rows if row[:2] == key and row[2] is not None]
        assert samples.count[group] == len(readings)
        if readings:
            squares = statistics.pvariance(readings) * len(readings)
            assert samples.mean[group] == pytest.approx(statistics.mean(readings), abs=1e-9)
            assert samples.sum_of_squares[group] == pytest.approx(squares, rel=1e-12, abs=1e-300)
            assert (samples.minimum[group], samples.maximum[group]) == (
                min(readings),
                max(readings),
            )


def test_samples_are_right_across_blocks():
    rng = np.random.default_rng(1)
    keys = np.repeat(np.arange(4_000), np.r_[np.full(3_000, 15), 70_000, rng.integers(2, 40, 999)])
    values = 1e7 + rng.normal(size=keys.size)
    inputs = Arguments(by=keys)
    samples = inputs.samples(inputs.column(values, "values"))
    expected = pd.Series(values - 1e7).groupby(keys).var()
    np.testing.assert_allclose(samples.sum_of_squares / (samples.count - 1), expected, rtol=1e-10)


def test_an_infinite_reading_is_refused():
    inputs = Arguments({"a": [1, 2], "b": [3, np.inf]})
    with pytest.raises(InputError, match="Column 'b', row 2, is inf"):
        inputs.samples(inputs.column(["a", "b"], "values"))


def test_covariates_are_numeric_or_categorical():
    inputs = Arguments(pd.DataFrame(COLUMNS).assign(level=pd.Categorical([1, 2, 1, 2])))
    kinds = [inputs.is_numeric(x) for x in ("assay", [1, None], "lot", "level", [True, False])]
    assert kinds == [True, True, False, False, False]


def test_a_long_pandas_table_without_notes_has_a_blank_column_that_can_be_filled():
    frame = pd.DataFrame({"value": np.zeros(140_000)})
    table = shrink.means("value", 1, prior="normal(0, 1)", data=frame).table()
    table.loc[0, "note"] = "mine"
    assert table["note"].dropna().to_dict() == {0: "mine"}
