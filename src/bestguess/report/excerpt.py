"""The report's table: which rows and columns it holds, as text."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.numerics.arrays import Array, Indices
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.tables.groups import joined_labels
from bestguess.tables.short_table import estimate_decimals, short_table
from bestguess.tables.text import counted, safe, shortened

if TYPE_CHECKING:
    import polars as pl

# Beyond these the page would be slow to open and too large to mail.
_ALL_ROWS, _EACH_END, _EXAMPLES_OF_NOTES = 5000, 500, 100
_INPUT_COLUMNS, _PRINTED_COLUMNS = 12, 11
_LONGEST_CELL, _LONGEST_NAME = 60, 200

# The verdicts stand before the figures behind them, which may need scrolling to.
_FIRST = ("best_guess", "posterior_sd", "lower", "upper", "selected", "direction", "act")

_MEANINGS = {
    "measured": "the raw value, before shrinking",
    "best_guess": "the single number to report",
    "posterior_sd": "its uncertainty, as a standard deviation",
    "lower": "the lower end of the {interval}",
    "upper": "its upper end",
    "prob_above": "the chance that the true value is {above}",
    "prob_below": "the chance that the true value is {below}",
    "loss_if_act": "the expected loss of acting",
    "loss_if_not": "that of not acting",
    "value_of_one_more": "how far one more measurement would cut the expected loss",
    "prob_discovery": "the chance, as the selection counted it, that the true value is {claim}",
    "selected": "whether the row is among those chosen in the findings",
    "direction": "the side on which a selected row is claimed to lie",
    "rank": "the expected rank of the true value, 1 being the best",
    "prob_top": "the chance that the row is truly among the best",
    "false_sign_rate": "the chance that the likelier sign is wrong",
    "null_probability": "the chance of no effect at all",
    "note": "numbers of the notes below",
}


@dataclass(frozen=True)
class Excerpt:
    names: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    scope: str
    """Which rows and columns these are."""
    meanings: dict[str, str]
    printed: int
    """How many of the columns go on paper."""


def excerpt(subject: Subject) -> Excerpt:
    """Each row's name, then its answers, then the input: what matters most is seen first."""
    layout, whole = subject.result.layout, subject.answers
    rows, scope = _rows(subject)
    answers = whole if rows.size == subject.size else replace(whole, rows=rows)
    added = {**answers.columns(), "note": whole.notes.numbered().take(rows)}
    frame = layout.table(added, True, answers.rows)
    given = frame.columns[: -len(added)]
    # An added column has a suffix where the input has its name.
    named = dict(zip(added, frame.columns[-len(added) :], strict=True))
    labels = layout.labels(rows)
    key = next((name for name in given[:50] if joined_labels([frame[name]]) == labels), None)
    unused = set(layout.unused)
    others = sorted((name for name in given if name != key), key=unused.__contains__)
    first = [name for name in _FIRST if name in named]
    cells = {named[name]: frame[named[name]].to_list() for name in [*first, *named]}
    if subject.result.shrinkage is not None:
        raw = subject.raw(rows)
        own = next((name for name in others[:50] if _holds(frame[name], raw)), None)
        others = [name for name in others if name != own]
        named["measured"] = own or ("raw_value" if "measured" in given else "measured")
        cells = {named["measured"]: _like_guesses(raw, cells, named["best_guess"]), **cells}
    if len(others) > _INPUT_COLUMNS:
        scope += f" It leaves out the last {counted(len(others) - _INPUT_COLUMNS, 'input column')}."
    cells |= {name: frame[name].to_list() for name in others[:_INPUT_COLUMNS]}
    short = short_table(cells, max_rows=rows.size)
    names, numeric = list(short.names), list(short.numeric)
    columns = [[shortened(cell, _LONGEST_CELL) for cell in column] for column in short.columns]
    if not layout.scalar:
        names, numeric = [safe(key or "name"), *names], [False, *numeric]
        shown = [shortened(safe(label), _LONGEST_NAME) for label in labels]
        columns.insert(0, subject.told_apart(shown, rows))
    words = {side: whole.past(side) for side in whole.edges}
    claim = " or ".join(words.values())
    claim += ", whichever is likelier" if whole.request.two_sided else ""
    words |= {"interval": subject.interval_name, "claim": claim}
    meanings = {
        named[name]: meaning.format(**words)
        for name, meaning in _MEANINGS.items()
        if named.get(name) in names
    }
    lines = list(zip(*columns, strict=True))
    if rows.size > NAMED_ROWS:
        # The page opens with only its first rows, which should be the ones that matter.
        order = np.argsort(-whole.merits[rows], kind="stable")
        if whole.request.two_sided:
            order = order[np.argsort(~whole.selected[rows[order]], kind="stable")]
        lines = [lines[place] for place in order]
    printed = max(_PRINTED_COLUMNS, sum(name in names for name in named.values()) + 1)
    return Excerpt(names, numeric, lines, scope.strip(), meanings, min(printed, len(names)))


def _rows(subject: Subject) -> tuple[Indices, str]:
    size = subject.size
    if size <= _ALL_ROWS:
        return np.arange(size), f"The table holds all {size:,} rows." if size > 1 else ""
    finite = np.isfinite(subject.guesses).any()
    ends = subject.extremes(_EACH_END) if finite else np.arange(0)
    noted = [rows for rows, _ in subject.answers.notes.entries if rows is not None]
    each = max(_EXAMPLES_OF_NOTES // max(len(noted), 1), 1)
    examples = np.concatenate([np.arange(0 if finite else 10), *(rows[:each] for rows in noted)])
    examples = np.setdiff1d(examples, ends)[:_EXAMPLES_OF_NOTES]
    scope = (
        f"The table holds {ends.size + examples.size:,} of the {size:,} rows: those with the "
        f"{_EACH_END} highest and the {_EACH_END} lowest best guesses"
        + (f", and {examples.size} that have a note. " if examples.size else ". ")
        + "Sorting and searching see only these."
    )
    return np.r_[ends, examples], scope


def _like_guesses(raw: Array, cells: dict[str, Any], guess: str) -> list[Any]:
    """The raw values with the decimals of the best guesses, if those share theirs."""
    if (decimals := estimate_decimals(cells).get(guess)) is None:
        return raw.tolist()
    return [f"{value:z.{decimals}f}" if abs(value) < 1e9 else value for value in raw.tolist()]


def _holds(column: "pl.Series", raw: Array) -> bool:
    """Whether an input column is the measurements themselves."""
    if not (column.dtype.is_numeric() or column.dtype.to_python() is str):
        return False
    return bool(np.allclose(column.cast(float, strict=False).to_numpy(), raw, 1e-12, 0, True))
