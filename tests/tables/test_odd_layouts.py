"""Summary rows, blank keys and other layouts that would be misread in silence."""

import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import stats

from bestguess import InputError, estimate, partitioned, shrink
from bestguess.tables.conversion import column_types
from bestguess.tables.reading import read_table
from bestguess.tables.wanted import Wanted


@pytest.fixture
def read(tmp_path):
    """Reads rows that are written on one line, with | between them."""

    def read(rows, **options):
        (tmp_path / "in.csv").write_text(rows.replace("|", "\n") + "\n")
        return read_table(tmp_path / "in.csv", Wanted(("x",), **options))

    return read


@pytest.mark.parametrize(
    "rows",
    [
        "lot,rep,x|A,1,1.1|A,2,1.3|*A,Mean,1.2|*A,SD,0.14|B,1,2.1|B,2,2.6|*B,Mean,9|*B,SD,0.35",
        "lot,rep,x|A,1,1.1|A,2,1.3|*A,%CV,11|B,1,2.1|B,2,2.6|B,3,2|B,4,2",
        "site,lot,rep,x|u,A,R1,1|u,A,R2,2|*u,A,Average,9|u,B,R1,1|u,B,R2,2|u,B,R3,2",
        "lot,x|A,1.1|A,1.3|*Mean,1.2|B,2.1|B,2.6|*Mean,2.35|C,1|C,2|C,3",
        "lot,x|A,1|A,2|*N,2|*Mean,1.5|*SD,0.7|*Min,1|*Max,2|B,1|B,2|B,3",
        "lot,x|A,1.1|A,1.3|*A Total,2.4|B,2.1|B,2.6|*B Total,4.7",
        "lot,x|A,1|*Total A,7|B,2|B,3|B,4",
        "id,gene,x|a,u,1|b,v,2|*SD,,0.7",
        "state,x|SC,1|SD,2|TN,4|*Mean,2.3|*SD,1.5|*Min,1|*Max,4",
        "state,x|RI,4|SC,1|SD,2|*Total,7",
        "state,x|NY,4|RI,1|*Total,5|SD,2|TN,2|*Total,4",
        "gene,x|ABC,4|KRAS,1|MAX,2|*Mean,2.3",
    ],
)
def test_summary_rows_are_refused_or_all_dropped(read, rows):
    lines, text = rows.split("|"), rows.replace("*", "")
    first = next(row for row, line in enumerate(lines, 1) if line[0] == "*")
    with pytest.raises(InputError, match=f"row {first} of .*--totals drop"):
        read(text)
    kept = [tuple(line.split(",")) for line in lines[1:] if line[0] != "*"]
    assert read(text, totals="drop").frame.rows() == kept


@pytest.mark.parametrize(
    "rows",
    [
        "state,x|RI,1|SC,2|SD,0.7",
        "gene,x|A1,1|B2,2|MAX,2|MIN,1",
        "id,statistic,x|a,mean,1|b,mean,1|c,mean,1",
        "id,statistic,x|a,mean,1|a,sd,1|b,mean,1|b,sd,2",
        "grade,x|Good,5|Poor,1|Average,2|Good,5|Poor,2|Average,4|Good,4",
        "test,x|Sodium,140|Urea,5|Protein total,70|Iron,9|Zinc,12|Lead,1",
    ],
)
def test_names_that_sound_like_summaries_are_read(read, rows):
    assert read(rows).frame.height == rows.count("|")


def test_summary_rows_are_dropped_from_a_file_in_parts(tmp_path):
    rows = "".join(f"L{k},1,{k}\nL{k},2,{k + 2}\nL{k},Mean,1\nL{k},SD,1\n" for k in range(300))
    (path := tmp_path / "in.csv").write_text(f"lot,rep,x\n{rows}")
    wanted, output = Wanted(("x",), ("lot",), totals="drop"), tmp_path / "out.parquet"
    partitioned.run(
        estimate.mean, path, output, values="x", by="lot", wanted=wanted, chunk_bytes=3000
    )
    assert pl.read_parquet(output)["best_guess"].to_list() == pytest.approx(range(1, 301))


def test_keys_on_first_rows_only_are_refused_or_filled(read):
    rows, keys = "site,lot,x|u,A,1|,,2|,B,3|, ,4|v,A,5|,,6", ("site", "lot")
    with pytest.raises(InputError, match=r"row 3 of .*--blank-keys fill"):
        read(rows, keys=keys)
    filled = read(rows, keys=keys, blank_keys="fill").frame
    assert ["".join(row) for row in filled.rows()] == ["uA1", "uA2", "uB3", "uB4", "vA5", "vA6"]
    assert read(rows, keys=keys, blank_keys="missing").keys("lot").null_count() == 3
    assert read("lot,x|A,1|A,2|,3|B,4|,5", keys=("lot",)).frame.height == 5
    with pytest.raises(InputError, match=r"row 2 of .*no key above"):
        read("lot,x|,1|A,2", keys=("lot",), blank_keys="fill")


@pytest.mark.parametrize(
    "keys", [["a", "a", None, None], ["a", "a", "", ""], [1, 1, *[np.nan] * 2]]
)
def test_rows_with_no_key_are_never_pooled(keys):
    data = {"lot": keys, "x": [1.0, 3, 10, 20]}
    table = estimate.mean("x", by="lot", data=data).table()
    assert table["best_guess"].fill_nan(None).to_list() == [2, None]
    assert "blank `by` key" in table["note"][1]


def test_rows_with_no_key_get_no_shrunk_answer_and_do_not_move_the_others():
    data = pl.DataFrame({"lot": [*"abcdef", None, None], "x": [1.0, 3, 2, 7, 5, 0, 90, 80]})
    found, expected = (
        shrink.means("x", se=1, by="lot", data=rows).table()["best_guess"].fill_nan(None)
        for rows in (data, data[:6])
    )
    assert found.to_list() == pytest.approx([*expected, None])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("1.10 1.1", pl.String),
        ("1.10 1.100", pl.String),
        ("1.10 2.50", pl.Float64),
        ("1.10 2.5 1.10 1.0 1", pl.Float64),
    ],
)
def test_cells_are_not_numbers_if_that_merges_them(read, cells, kind):
    table = read("x,version|" + "|".join(f"1,{cell}" for cell in cells.split()))
    assert column_types(table)["version"] == kind


@pytest.mark.parametrize("separator", ["\t", " "])
def test_row_names_as_r_writes_them(read, separator):
    table = read('"gene" "x"|"1" "a" 0.5|"2" "b" 1.5'.replace(" ", separator))
    assert table.numbers("x").values.tolist() == [0.5, 1.5]
    assert table.frame["gene"].to_list() == ["a", "b"]


def test_a_zip_archive_is_called_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("in.csv", "x\n1\n")
    with pytest.raises(InputError, match="Unpack it"):
        read_table(tmp_path / "in.zip", Wanted(("x",)))


def test_p_values_of_ratios_ask_for_ratio():
    rng = np.random.default_rng(0)
    logs, se = rng.normal(size=40), rng.uniform(0.5, 1, 40)
    ratios = np.exp(logs)
    with pytest.raises(InputError, match="Add `ratio`"):
        shrink.means(ratios, p_value=2 * stats.norm.sf(np.abs(logs) / se))
    assert shrink.means(ratios, p_value=2 * stats.norm.sf(ratios / se)).point().size == 40
