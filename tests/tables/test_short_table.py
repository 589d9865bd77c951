import numpy as np

from bestguess.tables.notes import Notes
from bestguess.tables.short_table import short_table


def test_names_stay_text_in_a_terminal_and_a_page():
    table = short_table({"<b>": ["<script>", "a\x1b[2J\u202e\nb"]})
    assert table.text().splitlines() == ["<b>", "<script>", r"a\x1b[2J\u202e\nb"]
    assert "<script>" not in table.html()
    assert "&lt;b&gt;" in table.html()


def test_wide_characters_line_up_and_long_tables_are_cut():
    text = short_table({"name": ["東京", "Rome", "x"], "n": [1, 2, 3]}, max_rows=2).text()
    assert text.splitlines() == ["name  n", "東京  1", "Rome  2", "… and 1 more row"]


def test_the_answers_survive_a_narrow_terminal():
    columns = {"name": ["a"], "remark": ["x" * 30], "best_guess": [1.5], "lower": [1], "upper": [2]}
    lines = short_table(columns).text(40, unused=["remark"]).splitlines()
    assert lines[0].split() == ["name", "best_guess", "lower", "upper"]
    assert lines[-1] == "No room for: remark"


def test_long_decimals_are_rounded_but_names_and_codes_are_not():
    given = {"key": ["1.23456789"], "x": ["0.4922630976"], "y": ["0,4922630976"], "z": ["00123456"]}
    cells = [column[0] for column in short_table(given).columns]
    assert cells == ["1.23456789", "0.4923", "0,4923", "00123456"]


def test_vanishing_figures_are_short():
    answers = {"best_guess": [1.0], "prob_below": [7.484e-14]}
    answers |= {"loss_if_act": [6.048e-179], "loss_if_not": [2e-7]}
    assert [cells[0] for cells in short_table(answers).columns] == ["1", "7.5e-14", "0", "2e-07"]


def test_notes_merge_by_text():
    notes = Notes().add([0], "A.") + Notes().add(np.array([0, 2]), "A.").add(True, "B.")
    assert notes.counts(3) == {"A.": 2, "B.": 3}
    assert notes.take(np.array([1, 2])).column(2).to_list() == ["B.", "A. B."]
