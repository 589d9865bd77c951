import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from bestguess.cli import main

GIVEN = "--value estimate --se se --prior 'normal(0, 9)'"


@pytest.fixture
def shown(bestguess, monkeypatch):
    """What a command prints in a terminal of 80 columns."""

    def run(command):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        return bestguess(command).output

    ids = np.arange(1, 61)
    idle = {f"unused_column_{place}": ids for place in range(4)}
    pl.DataFrame({"trial": ids, **idle, "estimate": ids / 7, "se": 1}).write_csv("in.csv")
    return run


@pytest.mark.parametrize("source", ["in.csv", "'i*.csv'"])
def test_names_data_and_selected_rows_come_first(shown, source):
    header, *rows = shown(f"shrink means {source} {GIVEN} --top 2").splitlines()
    assert header.split()[:4] == ["trial", "estimate", "se", "best_guess"]
    assert [row.split()[:2] for row in rows[:2]] == [["60", "8.571"], ["59", "8.429"]]
    assert rows[2] == "… and 58 more rows"
    assert rows[3].startswith("No room for: unused_column_0")


def test_a_test_fits_in_one_block_and_notes_are_whole(shown):
    Path("lots.csv").write_text("lot,x\na,10.1\na,10.3\nb,9\n")
    text = shown("estimate mean lots.csv --value x --by lot --null 10")
    assert text.count("lot ") == 1
    assert text.splitlines()[2].endswith("[1]")
    assert "[1] 1 row (b): One reading shows no spread." in text
    assert "d is called test_statistic" in text


def test_two_groups_of_a_long_file(bestguess):
    Path("in.csv").write_text("arm,v\n01,1\n01,2\n02,5\n02,7\n")
    command = "estimate difference in.csv --value v --group arm"
    assert bestguess(command).table["best_guess"].item() == -4.5
    assert bestguess(f"{command} --labels 02 01").table["best_guess"].item() == 4.5
    assert "both samples" in bestguess("estimate difference in.csv --x v --y V").messages


def test_a_prior_for_estimate_points_to_shrink(bestguess):
    assert "bestguess shrink" in bestguess("estimate sd 1 2 3 --prior 'gamma(2,2)'").messages


@pytest.mark.parametrize(
    ("quantity", "wrong"),
    [
        ("means", ["FILE |", "COLUMN", "to learn", "divisor", "folder"]),
        ("variance", ["--n COLUMN", "one true value"]),
    ],
)
def test_the_help_of_compare_has_its_own_words(capsys, quantity, wrong):
    with pytest.raises(SystemExit):
        main(["compare", quantity, "--help"])
    text = " ".join(capsys.readouterr().out.split())
    assert "--estimators" in text
    assert not [words for words in wrong if words in text]
