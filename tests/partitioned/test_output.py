"""A folder is never mistaken for complete, never mixes two runs, and keeps what is not ours."""

from pathlib import Path

import openpyxl
import polars as pl
import pyarrow.parquet
import pytest

from bestguess import InputError, partitioned, priors, shrink

GIVEN = {"values": "beta", "se": "se", "prior": priors.Normal(0, 1)}


@pytest.fixture(autouse=True)
def _with_input(tmp_path, monkeypatch, simulated):
    monkeypatch.chdir(tmp_path)
    simulated(60).write_parquet("in.parquet")


def run(output="out/", chunk_bytes=3200, **more):
    return partitioned.run(
        shrink.means, "in.parquet", output, chunk_bytes=chunk_bytes, **GIVEN, **more
    )


def listing():
    return sorted(path.name for path in Path().iterdir())


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def interrupt_near_the_end(frame):
    if 59 in frame["id"]:
        raise KeyboardInterrupt
    return frame


def test_a_folder_reads_as_one_table():
    run()
    names = sorted(contents())
    assert names == ["_SUCCESS", *(f"bestguess-0000{n}-of-00003.parquet" for n in (1, 2, 3))]
    assert pl.read_parquet("out")["id"].to_list() == list(range(60))
    assert pyarrow.parquet.read_table("out")["id"].to_pylist() == list(range(60))
    assert listing() == ["in.parquet", "out"]


def test_a_second_run_replaces_the_first_and_nothing_else():
    run()
    Path("out/prior.json").write_text("mine")
    run("out/*.csv", chunk_bytes=1 << 20)
    assert sorted(contents()) == ["_SUCCESS", "bestguess-00001-of-00001.csv", "prior.json"]
    assert contents()["prior.json"] == b"mine"


def test_a_folder_with_other_tables_is_refused():
    Path("out").mkdir()
    Path("out/part-00000.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"already holds part-00000\.parquet"):
        run()
    assert contents() == {"part-00000.parquet": b"mine"}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("./", "would replace or hold in.parquet"),
        ("in.parquet", "would replace or hold in.parquet"),
        ("in.parquet/", "is not a folder"),
        ("absent/out.csv", "there is no such folder"),
        ("out.doc", "does not say which format"),
    ],
)
def test_outputs_that_cannot_be_written(output, message):
    with pytest.raises(InputError, match=message):
        run(output)
    assert listing() == ["in.parquet"]


def test_an_interrupted_run_changes_nothing():
    with pytest.raises(KeyboardInterrupt):
        run(before_writing=interrupt_near_the_end)
    assert listing() == ["in.parquet"]
    run(table={"level": 0.5})
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        run(before_writing=interrupt_near_the_end)
    assert contents() == before


def test_an_interruption_while_parts_are_swapped_leaves_no_marker(monkeypatch):
    run(chunk_bytes=2000)
    rename = Path.rename

    def stop_at_the_second(path, target):
        if "00002-of" in target.name:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stop_at_the_second)
        run()
    assert list(contents()) == ["bestguess-00001-of-00003.parquet"]
    run()
    assert pl.read_parquet("out").height == 60


def test_what_a_killed_run_left_is_cleared():
    Path(".out.partial-0123456789abcdef").mkdir()
    Path(".out.partial-0123456789abcdef/a.parquet").write_text("half")
    Path(".out.partial-mine").mkdir()
    run()
    assert listing() == [".out.partial-mine", "in.parquet", "out"]


def test_of_two_runs_at_once_the_later_wins():
    def start_another(frame):
        run("out/*.csv", chunk_bytes=1 << 20)
        return frame

    with pytest.raises(InputError, match="another job starts on the same output"):
        run(chunk_bytes=1 << 20, before_writing=start_another)
    assert sorted(contents()) == ["_SUCCESS", "bestguess-00001-of-00001.csv"]


def test_one_parquet_file_or_a_workbook():
    run("out.parquet")
    run("out.xlsx")
    assert pl.read_parquet("out.parquet")["id"].to_list() == list(range(60))
    assert openpyxl.load_workbook("out.xlsx").worksheets[0].max_row == 61


def test_only_a_terminal_gets_a_progress_bar(capsys, monkeypatch):
    run(None)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    run(None)
    printed = capsys.readouterr()
    assert (printed.out, "Answering" in printed.err) == ("", True)
