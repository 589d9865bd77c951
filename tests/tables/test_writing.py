import datetime
import io
import math
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestguess import InputError
from bestguess.tables import limits
from bestguess.tables.conversion import column_types, merge_types
from bestguess.tables.reading import read_table
from bestguess.tables.wanted import Wanted
from bestguess.tables.writing import join_files, write_csv_pipe, write_table

SUFFIXES = [".csv", ".tsv", ".csv.gz", ".parquet", ".jsonl", ".xlsx"]
GERMAN = "id;code;=name;x;mass;count\n007;1E5;=1+1;−1.234,5;-2,50;3\n8;12;-2+3;NA;1,5E-3;4\n"


def source_of(path, text, encoding="utf-8"):
    path.write_text(text, encoding)
    table = read_table(path, Wanted(("x",)))
    table.numbers("x")
    return table


@pytest.fixture
def german(tmp_path):
    source = source_of(tmp_path / "in.csv", GERMAN)
    return source.frame.with_columns(posterior_sd=pl.Series([0.25, math.inf])), source


def test_a_csv_file_opens_where_it_came_from_and_runs_nothing(german, tmp_path):
    frame, source = german
    assert write_table(frame, tmp_path / "out.csv", source=source) == 3
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id;code;'=name;x;mass;count;posterior_sd",
        "007;1E5;'=1+1;−1.234,5;-2,50;3;0,25",
        "8;12;'-2+3;NA;1,5E-3;4;",
    ]


@pytest.mark.parametrize("filler", [0, 100_000])
def test_every_start_of_a_formula_is_guarded(tmp_path, filler):
    risky, harmless = ["=1", "+a", "-a", "@a", "\ta", "\ra", " =1"], ["-2", "-1e-3", "-", "a=1"]
    frame = pl.DataFrame({"name": ["a"] * filler + risky + harmless})
    assert write_table(frame, tmp_path / "out.csv") == len(risky)
    written = pl.read_csv(tmp_path / "out.csv")["name"][filler:]
    assert written.to_list() == [f"'{text}" for text in risky] + harmless


def test_digits_of_another_script_in_an_unused_column_stay_text(tmp_path):
    source = source_of(tmp_path / "in.csv", "id,mass,x\n1٢,1.５,1\n3,2.5,2\n")
    write_table(source.frame, tmp_path / "out.parquet", source=source)
    assert pl.read_parquet(tmp_path / "out.parquet").row(0) == ("1٢", "1.５", 1)


def test_a_pipe_gets_commas_points_and_exact_text(german):
    frame, source = german
    write_csv_pipe(frame, pipe := io.BytesIO(), source)
    assert pipe.getvalue().decode().splitlines() == [
        "id,code,=name,x,mass,count,posterior_sd",
        "007,1E5,=1+1,-1234.5,-2.50,3,0.25",
        "8,12,-2+3,,1.5E-3,4,",
    ]


def cells_of(path):
    if path.suffix == ".xlsx":
        return list(openpyxl.load_workbook(path)["Results"].values)[1:]
    return (pl.read_parquet if path.suffix == ".parquet" else pl.read_ndjson)(path).rows()


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl", ".xlsx"])
def test_numbers_are_numbers_and_codes_are_text(german, tmp_path, suffix):
    frame, source = german
    write_table(frame, tmp_path / f"out{suffix}", source=source)
    assert cells_of(tmp_path / f"out{suffix}") == [
        ("007", "1E5", "=1+1", -1234.5, -2.5, 3, 0.25),
        ("8", "12", "-2+3", None, 0.0015, 4, None),
    ]


def test_a_workbook_is_formatted_inert_and_explained(tmp_path):
    names = ["=1+1", "{=1+1}", "https://example.org", "<r><t>a</t></r>"]
    frame = pl.DataFrame({"name": names, "best_guess": 1.23456, "lower": 1.0, "upper": 1.5})
    write_table(frame, tmp_path / "out.xlsx", about=["=made so"])
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    sheet = book["Results"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [
        (name, "s", None) for name in names
    ]
    assert (sheet.freeze_panes, sheet["B2"].number_format) == ("A2", "0.000")
    assert (book["About"]["A1"].value, book["About"]["A1"].data_type) == ("=made so", "s")


def test_text_from_windows_gets_the_mark_that_excel_needs(tmp_path):
    source = source_of(tmp_path / "in.csv", "id,x\nMüller,1\n", "cp1252")
    write_table(source.frame, tmp_path / "out.csv", source=source)
    assert (tmp_path / "out.csv").read_bytes() == "id,x\nMüller,1\n".encode("utf-8-sig")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_columns_of_any_type_can_be_written(tmp_path, suffix):
    moment = datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC)
    cells = [[1, 2], {"a": "b"}, b"\xff", moment, moment.date(), moment - moment, True, None, 2**62]
    frame = pl.DataFrame({f"c{place}": [cell] for place, cell in enumerate(cells)})
    frame = frame.with_columns(x=1.5, d=pl.lit(1).cast(pl.Decimal(5, 2)))
    write_table(frame, tmp_path / f"out{suffix}")
    back = read_table(tmp_path / f"out{suffix}", Wanted(("x", "d")))
    assert (back.frame.columns, back.numbers("d").values) == (frame.columns, [1])
    assert str(back.frame["c8"].item()) == str(2**62)


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".parquet"])
def test_parts_share_their_types_and_join(tmp_path, suffix):
    texts = ["id,x\n1,2\n", "id,x\n007,2.5\n"]
    sources = [source_of(tmp_path / "in.csv", text) for text in texts]
    types = merge_types(*map(column_types, sources))
    parts = [tmp_path / f"{place}{suffix}" for place in range(2)]
    for part, source in zip(parts, sources, strict=True):
        write_table(source.frame, part, source=source, types=types, header=part == parts[0])
    join_files(parts, tmp_path / f"out{suffix}")
    back = read_table(tmp_path / f"out{suffix}", Wanted(("x",)))
    assert (back.frame["id"].to_list(), back.numbers("x").values.tolist()) == (
        ["1", "007"],
        [2, 2.5],
    )


@pytest.mark.parametrize(
    ("cells", "name", "message"),
    [
        ([1], "out.xls", "which format"),
        ([1], "absent/out.csv", "folder does not exist"),
        (range(limits.SHEET_ROWS + 1), "out.xlsx", "1,048,575 rows"),
        (["a" * 40_000], "out.xlsx", "32,767 characters"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, cells, name, message):
    with pytest.raises(InputError, match=message):
        write_table(pl.DataFrame({"x": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())


FULL_DISK = """
import resource, sys
import numpy as np, polars as pl
from bestguess import InputError
from bestguess.tables.writing import write_table
frame = pl.DataFrame({"x": np.random.default_rng(0).normal(size=20_000)})
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
for path in sys.argv[1:]:
    try:
        write_table(frame, path)
    except InputError as error:
        print(error)
"""
KILLED = """
import os, signal, sys
from bestguess.atomic import replacing
with replacing(sys.argv[1]) as temporary:
    temporary.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits and signals")
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(tmp_path):
    paths = [tmp_path / f"out{suffix}" for suffix in SUFFIXES]
    for path in paths:
        path.write_text("earlier")
    full = subprocess.run([sys.executable, "-c", FULL_DISK, *paths], capture_output=True, text=True)
    assert full.stdout.count("Cannot write") == len(paths), full.stderr
    assert sorted(tmp_path.iterdir()) == sorted(paths)
    assert subprocess.run([sys.executable, "-c", KILLED, paths[0]]).returncode == -9
    assert {path.read_text() for path in paths} == {"earlier"}


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    rows=st.lists(
        st.tuples(
            st.text(
                st.characters(min_codepoint=32, max_codepoint=0x3000) | st.sampled_from('",;\n')
            ),
            st.floats(-1e300, 1e300),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_random_tables_come_back(tmp_path_factory, suffix, rows):
    frame = pl.DataFrame([(f"a{name}z", x) for name, x in rows], ["id", "x"], orient="row")
    path = tmp_path_factory.getbasetemp() / f"random{suffix}"
    write_table(frame, path)
    back = read_table(path, Wanted(("x",), decimal="."))
    assert back.frame["id"].to_list() == frame["id"].to_list()
    assert back.numbers("x").values == pytest.approx(frame["x"].to_list(), rel=1e-15, abs=0)
