import gzip
import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from bestguess import InputError, partitioned, priors, shrink
from bestguess.partitioned import memory, sources
from bestguess.tables.reading import read_table
from bestguess.tables.wanted import Wanted
from bestguess.tables.writing import write_csv_pipe, write_table

MEANS = {"values": "beta", "se": "se", "prior": "normal"}
GIVEN = {**MEANS, "prior": priors.Normal(0, 1)}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answers(source, **arguments):
    partitioned.run(shrink.means, source, "out/*.parquet", **{**MEANS, **arguments})
    parts = [pl.read_parquet(part) for part in sources.files("out")]
    assert all(part.schema == parts[0].schema for part in parts)
    return pl.concat(parts)


def write(folder, **parts):
    for name, columns in parts.items():
        rows = {"beta": [0.5, 2.0, -1.0], "se": [1.0, 1.0, 2.0], **columns}
        pl.DataFrame(rows).write_parquet(folder / f"{name}.parquet")


def test_what_is_streamed(tmp_path, monkeypatch):
    (tmp_path / "a[1].csv").write_text("x\n1\n")
    pl.DataFrame({"k": np.zeros(100_000, int)}).write_parquet("packed.parquet")
    monkeypatch.setattr(sources, "_LARGE_BYTES", 100_000)
    assert (tmp_path / "packed.parquet").stat().st_size < 100_000
    for source in ("*.csv", tmp_path, ["a.csv", "b.csv"], "packed.parquet"):
        assert partitioned.should_stream(source)
    for source in ("a[1].csv", "-", "absent.csv"):
        assert not partitioned.should_stream(source, "out.csv")
    assert partitioned.should_stream("a[1].csv", "out/")


def test_asking_loads_nothing_heavy():
    code = "import sys, bestguess.partitioned as p; p.should_stream('a.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"numpy", b"polars"} & set(loaded.split())


def test_parts_are_taken_in_natural_order_without_markers(simulated, in_parts):
    folder = in_parts(simulated(60), range(0, 60, 5))
    for name, text in {"_SUCCESS": "", ".part-1.crc": "x", "README.md": "x", "z.csv": ""}.items():
        (folder / name).write_text(text)
    assert answers(folder)["id"].to_list() == list(range(60))


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "in.jsonl", "in.parquet"])
def test_one_file_in_many_chunks(simulated, assert_same, name):
    write_table(frame := simulated(120), name)
    assert_same(answers(name, chunk_bytes=4000), shrink.means(**MEANS, data=frame).table())
    assert len(sources.files("out")) > 2


@pytest.mark.parametrize("by", [None, "lot"])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv.gz", "out.jsonl", None])
def test_text_is_written_as_in_memory(tmp_path, output, by):
    rows = "".join(f'00{row % 7};"=a\n{row}";{row},5;2\n' for row in range(40))
    (tmp_path / "in.csv").write_text(f"A title\nlot;name;beta;se\n{rows}")
    table = read_table("in.csv", Wanted(("beta", "se"), (by,) if by else ()))
    frame = shrink.means(**GIVEN, by=by, data=table).table()
    ours, theirs = io.BytesIO(), io.BytesIO()
    done = partitioned.run(shrink.means, "in.csv", output or ours, chunk_bytes=200, by=by, **GIVEN)
    if output is None:
        write_csv_pipe(frame, theirs, table)
        assert ours.getvalue() == theirs.getvalue()
    else:
        assert done.guarded == write_table(frame, f"whole-{output}", source=table)
        read = gzip.open if output.endswith(".gz") else open
        with read(output, "rb") as one, read(f"whole-{output}", "rb") as other:
            assert one.read() == other.read()


def test_text_gets_one_type_in_all_parts(tmp_path):
    (tmp_path / "a.csv").write_text("code,size,later,beta,se\n1,1,,1,1\n2,2,,2,1\n")
    (tmp_path / "b.csv").write_text("se,beta,code,size,later\n1,0.5,007,2.5,3\n")
    found = answers("*.csv", chunk_bytes=60)
    assert len(sources.files("out")) > 1
    assert found[:, :4].to_dict(as_series=False) == {
        "code": ["1", "2", "007"],
        "size": [1.0, 2.0, 2.5],
        "later": [None, None, 3],
        "beta": [1.0, 2.0, 0.5],
    }


@pytest.mark.parametrize("key", ["by", "within"])
def test_a_key_of_different_types_is_one_key(tmp_path, assert_same, key):
    write(tmp_path, a={"k": [1, 2, 3]}, b={"k": [1.0, 2.0, 3.5]}, c={"k": [None] * 3})
    frame = pl.concat(map(pl.read_parquet, sources.files("*.parquet")), how="vertical_relaxed")
    expected = shrink.means(**MEANS, **{key: "k"}, data=frame).table()
    assert_same(answers("*.parquet", chunk_bytes=100, **{key: "k"}), expected)


def test_a_covariate_is_of_one_kind_in_all_parts(tmp_path, simulated, assert_same):
    dose = pl.when(pl.col("id") >= 20).then("age")
    site = pl.when(pl.col("id") >= 70).then(pl.lit("2")).otherwise("site")
    (frame := simulated(90).with_columns(age=dose, site=site)).write_csv("in.csv")
    expected = shrink.means(**MEANS, covariates=["age", "site"], data=frame).table()
    assert_same(answers("in.csv", covariates=["age", "site"], chunk_bytes=1500), expected)


def test_folders_named_for_a_key(tmp_path, simulated, assert_same):
    frame = simulated(90).sort("site", maintain_order=True)
    for (site,), part in frame.partition_by("site", as_dict=True, include_key=False).items():
        (folder := tmp_path / "in" / f"site={site}").mkdir(parents=True)
        part.write_parquet(folder / "0.parquet")
    expected = shrink.means(**MEANS, within="site", data=frame).table()
    assert_same(answers("in", within="site").select(expected.columns), expected)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (
            {"k": [1, 2, 3], "more": [1, 2, 3]},
            "b.parquet has a column 'more' and a.parquet has none",
        ),
        ({"k": ["x", "y", "z"]}, "'k' is of type Int64 in a.parquet and of type String in b"),
    ],
)
def test_parts_that_are_not_one_table(tmp_path, second, message):
    write(tmp_path, a={"k": [1, 2, 3]}, b=second)
    with pytest.raises(InputError, match=message):
        answers("*.parquet")


def test_parts_with_different_decimal_marks(tmp_path):
    (tmp_path / "a.csv").write_text("beta;se\n1,5;1\n")
    (tmp_path / "b.csv").write_text("beta;se\n1.5;1\n")
    with pytest.raises(InputError, match=r"a\.csv and b\.csv do not show the same decimal mark"):
        answers("*.csv")


@pytest.mark.parametrize("more", [{}, {"by": "unit"}, {"table": {"top": 3}}], ids=str)
@pytest.mark.parametrize(("suffix", "row"), [("parquet", 38), ("csv", 39)])
def test_an_error_names_the_part_and_the_row(tmp_path, simulated, in_parts, suffix, row, more):
    frame = simulated(90).with_columns(se=pl.when(pl.col("id") == 67).then(-2).otherwise("se"))
    in_parts(frame, [0, 30, 80], suffix)
    with pytest.raises(InputError, match=rf"'se', row {row} of parts/part-1\.{suffix}, is -2"):
        answers("parts", chunk_bytes=2000, **more)
    assert [path.name for path in tmp_path.iterdir()] == ["parts"]


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("none/*.csv", {}, "no files with rows in none"),
        ("absent.csv", {}, "There is no file absent.csv"),
        ("-", {}, "A pipe cannot be read in parts"),
        (["a.parquet", "*.parquet"], {}, "a.parquet is in the input twice"),
        ("empty.csv", {}, "empty.csv has no rows"),
        ("a.parquet", {"se": [1, 2, 3]}, "`se` must be the name of a column"),
        ("a.parquet", {"se": "sd"}, "no column 'sd'"),
        ("a.parquet", {"table": {"level": 95}}, "`level`"),
        ("a.parquet", {"executor": "tcp://127.0.0.1:1"}, "Give an address as `scheduler`"),
    ],
)
def test_bad_calls(tmp_path, source, arguments, message):
    write(tmp_path, a={})
    (tmp_path / "empty.csv").write_text("beta,se\n")
    with pytest.raises(InputError, match=message):
        answers(source, **arguments)


def test_what_needs_all_rows_is_refused_before_any_is_read(tmp_path, monkeypatch):
    write(tmp_path, a={"se": [-1.0, 1.0, 1.0]})
    monkeypatch.setattr(memory, "memory_bytes", lambda: 100)
    with pytest.raises(InputError, match="`ranks` needs all rows at once"):
        answers("a.parquet", table={"ranks": True})


def test_a_key_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    write(tmp_path, a={"k": [1, 1, 1]})
    monkeypatch.setattr(memory, "memory_bytes", lambda: 100)
    with pytest.raises(InputError, match="The largest key of `by` needs its rows at once"):
        answers("a.parquet", by="k")


def test_a_part_that_changes_during_the_job(tmp_path):
    write(tmp_path, a={})

    def meddle(frame):
        write(tmp_path, a={"more": [1, 2, 3]})
        return frame

    with pytest.raises(InputError, match=r"a\.parquet changed during the job"):
        answers("a.parquet", before_writing=meddle)
    assert not (tmp_path / "out").exists()
