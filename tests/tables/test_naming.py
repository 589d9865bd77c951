import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bestguess import InputError, estimate, priors, shrink
from bestguess.tables.reading import read_table
from bestguess.tables.wanted import Wanted

GENES = {"gene": [2, 0, 829, 3], "tissue": ["skin"] * 4, "x": [1.0, 2.0, 8.0, 4.0]}


def shrunk(data, **options):
    return shrink.means("x", se=1, prior=priors.Normal(0, 1), data=data, **options)


def from_file(columns, folder):
    pl.DataFrame(columns).write_csv(folder / "in.csv")
    return read_table(str(folder / "in.csv"), Wanted(numbers=("x",)))


@pytest.fixture(params=["polars", "pandas", "index", "arrow", "file", "by"])
def genes(request, tmp_path):
    if request.param == "by":
        return shrunk(GENES, by="gene")
    forms = {
        "polars": pl.DataFrame,
        "pandas": pd.DataFrame,
        "index": lambda columns: pd.DataFrame(columns).set_index("gene"),
        "arrow": pa.table,
        "file": lambda columns: from_file(columns, tmp_path),
    }
    return shrunk(forms[request.param](GENES))


def test_ids_name_the_rows(genes):
    assert genes.layout.labels() == ["2", "0", "829", "3"]
    assert genes.total(["829"]).point() == pytest.approx(4)
    assert "for gene 829," in " ".join(genes.findings())
    assert "gene 829, gene 3." in " ".join(genes.findings(top=2))


@pytest.mark.parametrize("number", [2, 829])
def test_a_position_that_is_another_rows_id_is_refused(genes, number):
    for ask in (
        lambda: genes.total([number]),
        lambda: genes.prob_beats(number, "3"),
        lambda: genes.table(rows=[number]),
        lambda: genes.plot("unit", unit=number),
    ):
        with pytest.raises(InputError, match=f"as text, '{number}'; or give a mask"):
            ask()


def test_other_integers_stay_positions(genes):
    assert genes.total([1, 3]).point() == pytest.approx(3)


def test_the_index_of_a_sorted_frame_is_not_taken_for_positions():
    result = shrunk(pd.DataFrame({"name": ["a", "b"], "x": [1.0, 2.0]}).iloc[::-1])
    with pytest.raises(InputError, match="'a'"):
        result.total([0])


def test_a_long_table_with_ids_has_a_preview():
    assert "and 20 more rows" in repr(shrunk({"gene": np.arange(1, 41), "x": np.zeros(40)}))


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"x": [5, 6, 7]}, ["row 1", "row 2", "row 3"]),
        ({"id": [7.0, None, 9.0]}, ["7", "(missing)", "9"]),
        ({"": [1, 2, 3], "name": ["a", "b", "c"]}, ["a", "b", "c"]),
        ({"test": ["a", "a", "b"], "arm": [1, 2, 1], "n": [4, 5, 6]}, ["a, 1", "a, 2", "b, 1"]),
        ({"test": ["a", "a", "b"], "x": [1, 2, 1]}, ["a", "a", "b"]),
        ({"test": ["a" * 60] * 3, "arm": [1, 2, 3]}, ["a" * 60] * 3),
    ],
)
def test_which_columns_name_the_rows(columns, names):
    frame = pl.DataFrame({**columns, "x": columns.get("x", [0.5, 1.5, 2.5])})
    assert shrunk(frame).layout.labels() == names


@pytest.mark.parametrize("keys", [[1.0, 2.0, np.nan], ["1.0", "2.0", None]])
@pytest.mark.parametrize("role", ["within", "covariates"])
def test_a_prior_learned_on_whole_keys_knows_them_as_floats(keys, role):
    values = np.random.default_rng(0).normal(np.tile([0, 9], 30), 2)
    table = pd.DataFrame({"x": values, "key": pd.Categorical(np.tile([1, 2], 30))})
    options = {"se": 1, role: "key"}
    prior = shrink.means("x", data=table, prior="normal", **options).prior

    def guesses(cells):
        new = pd.DataFrame({"x": [4.0] * len(cells), "key": pd.Categorical(cells)})
        return shrink.means("x", data=new, prior=prior, **options).point()[:2]

    assert guesses([1, 2])[0] < 4 < guesses([1, 2])[1]
    assert guesses(keys) == pytest.approx(guesses([1, 2]))


def test_1_and_1_point_0_are_one_key_but_1_point_10_is_its_own():
    result = estimate.mean([1, 3, 5, 7], by=["1", "1.0", "1.1", "1.10"])
    assert result.layout.labels() == ["1", "1.1", "1.10"]
    assert result.table(rows="1.0")["best_guess"].item() == 2


def test_no_total_is_given_across_groups():
    values = np.random.default_rng(0).normal(np.tile([0, 50], 30), 3)
    result = shrink.means(values, se=1, within=np.tile([1, 2], 30), prior="normal")
    assert "true total" in " ".join(result.findings(top=5))
    assert "true total" not in " ".join(result.findings(top=40))
