from pathlib import Path

import pytest

from bestguess import InputError, estimate, partitioned

MEANS = "shrink means in/ --value x --se 1"


@pytest.fixture(autouse=True)
def parts(bestguess):
    Path("in").mkdir()
    Path("in/a.csv").write_text("lot,arm,x\nA,old,1\nA,old,2\n")
    Path("in/b.csv").write_text("lot,arm,x\nA,new,4\nA,new,7\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o in/res/", "inside the input folder"),
        ("-o in/res.csv", "inside the input folder"),
        ("--report r.html -o out/", "--report needs all rows at once"),
    ],
)
def test_an_output_is_refused_for_its_true_reason(bestguess, options, message):
    run = bestguess(f"{MEANS} {options}")
    assert run.code == 2
    assert message in run.messages
    assert len(list(Path().rglob("*"))) == 3


def test_a_stray_file_is_named(bestguess):
    Path("in/README.txt").write_text("These are the parts.\n")
    assert "README.txt" in bestguess(MEANS).messages


def test_labels_are_looked_for_in_all_parts():
    def run(*labels):
        columns = {"values": "x", "group": "arm", "by": "lot", "labels": labels}
        return partitioned.run(estimate.difference, "in", None, chunk_bytes=10, **columns)

    assert run("new", "old").head["best_guess"].item() == pytest.approx(4)
    with pytest.raises(InputError, match="no label 'nwe'"):
        run("nwe", "old")


def test_blank_keys_can_be_filled(bestguess):
    Path("lots.csv").write_text("lot,x\nA,1\n,3\nB,5\n,9\n")
    run = bestguess("estimate mean lots.csv --value x --by lot --blank-keys fill")
    assert run.table["best_guess"].to_list() == pytest.approx([2, 7])
