import numpy as np

from bestguess.tables.notes import Notes
from bestguess.tables.text import short_table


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
    assert short_table(columns).text(40).split()[:5] == [
        "name",
        "…",
        "best_guess",
        "lower",
        "upper",
    ]


def test_notes_merge_by_text():
    notes = Notes().add([0], "A.") + Notes().add(np.array([0, 2]), "A.").add(True, "B.")
    assert notes.counts(3) == {"A.": 2, "B.": 3}
    assert notes.take(np.array([1, 2])).column(2).to_list() == ["B.", "A. B."]
