import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from bestguess import InputError, estimate, partitioned

VERBS = [estimate.difference, estimate.variance_ratio, estimate.effect_size]
RNG = np.random.default_rng(0)
LONG = pl.DataFrame(
    {"line": np.repeat([1, 2, 3], 9), "arm": ["t", "c", "c"] * 9, "v": RNG.normal(size=27)}
)


def readings(arm, line=None):
    rows = LONG.filter(arm=arm) if line is None else LONG.filter(arm=arm, line=line)
    return rows["v"].to_numpy()


@pytest.mark.parametrize("verb", VERBS)
def test_a_long_table_gives_what_two_columns_do(verb):
    result = verb(values="v", group="arm", data=LONG)
    assert result.interval() == pytest.approx(verb(readings("t"), readings("c")).interval())
    assert result.table().select("group_x", "group_y", "n_x", "n_y").row(0) == ("t", "c", 9, 18)
    assert "x is 't' and y is 'c'" in " ".join(result.sentences())


@pytest.mark.parametrize("verb", VERBS)
def test_labels_choose_x_for_each_key(verb):
    data = pd.DataFrame(LONG.to_dict(as_series=False))
    table = verb("v", group="arm", labels=("c", "t"), by="line", data=data).table()
    expected = [verb(readings("c", line), readings("t", line)).point() for line in (1, 2, 3)]
    assert table["best_guess"].tolist() == pytest.approx(expected)
    assert table["group_x"].tolist() == ["c"] * 3


def test_two_of_several_labels_can_be_named_and_unlabelled_readings_are_noted():
    result = estimate.difference(
        [1, 2, 5, 7, 90, 99], group=[1.0, 1.0, 2.0, 2.0, 3.0, np.nan], labels=(2, 1)
    )
    assert result.point() == 4.5
    assert result.remarks() == ["A reading with no `group` is left out."]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"values": "v", "group": "line"}, "3 labels, not 2 .*Name two"),
        ({"values": "v", "group": "arm", "labels": ("t", "x")}, "no label 'x'"),
        ({"values": "v", "group": "arm", "labels": ("t", "t")}, "two different"),
        ({"values": "v", "group": "arm", "labels": "tc"}, "two different"),
        ({"values": "v"}, "needs `values` and `group`"),
        ({"x": "v", "y": "line", "group": "arm"}, "needs `values` and `group`"),
        ({"x": "v", "y": "v"}, "'v' is given for both"),
        ({"sample_mean": ("v", "v"), "sample_sd": 1, "n": 5}, "'v' is given for both"),
    ],
)
@pytest.mark.parametrize("verb", VERBS)
def test_refusals(verb, keywords, message):
    with pytest.raises(InputError, match=message):
        verb(data=LONG, **keywords)


@pytest.mark.parametrize("by", [None, "line"])
def test_parts_give_the_same_answers_or_ask_for_labels(tmp_path, by):
    (parts := tmp_path / "parts").mkdir()
    LONG[:13].write_csv(parts / "1.csv")
    # The same keys, as a program writes them once a blank has made them floats.
    LONG[13:].cast({"line": float}).write_csv(parts / "2.csv")
    out, keywords = tmp_path / "out.parquet", {"values": "v", "group": "arm", "by": by}
    if by:
        with pytest.raises(InputError, match="`labels`"):
            partitioned.run(estimate.difference, parts, out, chunk_bytes=100, **keywords)
        keywords["labels"] = ("c", "t")
    partitioned.run(estimate.difference, parts, out, chunk_bytes=100, **keywords)
    expected = estimate.difference(data=LONG, **keywords).table()
    apart = ["line", "posterior_sd"]  # a file has its keys as typed, and no infinite SD
    assert_frame_equal(*(x.drop(apart, strict=False) for x in (pl.read_parquet(out), expected)))
