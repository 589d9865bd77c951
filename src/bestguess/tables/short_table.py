"""The first rows of a table, rounded and laid out for a terminal or a notebook."""

import html
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from bestguess.tables.text import counted, magnitude, number, safe, shortened

_LONGEST_CELL = 40
_ESTIMATES = ("best_guess", "posterior_sd", "lower", "upper")
# The answers that a narrow terminal does without, the least missed first.
_SECONDARY = ("least_statistic", "posterior_sd", "loss_if_not", "loss_if_act")
_LOSSES = ("loss_if_act", "loss_if_not")
_LONG_DECIMAL = re.compile(r"\s*-?[0-9]+([.,])[0-9]{6,}([eE][-+]?[0-9]{1,2})?\s*")


@dataclass(frozen=True)
class ShortTable:
    """The first rows of a table, as rounded and harmless text."""

    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    omitted: int = 0

    def with_marks(
        self, notes: Iterable[str], said: Iterable[str]
    ) -> "tuple[ShortTable, list[str]]":
        """A number such as [1] in place of each note, and before the sentence that gives it."""
        said, cells = list(said), list(self.columns[-1])
        if not self.names[-1].startswith("note"):
            return self, said
        shown = [note for note in notes if any(safe(note) in cell for cell in cells)]
        # One note may be part of a longer one.
        for mark, note in sorted(enumerate(shown, 1), key=lambda each: -len(each[1])):
            for place, sentence in enumerate(said):
                if sentence == note or sentence.endswith(f": {note}"):
                    said[place] = f"[{mark}] {sentence}"
                    cells = [cell.replace(safe(note), f"[{mark}]") for cell in cells]
        return replace(self, columns=[*self.columns[:-1], cells]), said

    def text(self, width: int | None = None, unused: Collection[str] = ()) -> str:
        """Aligned lines. To fit `width`, `unused` columns go, then minor answers; others wrap."""
        columns = {
            place: _aligned([name, *(_brief(name, cell) for cell in cells)], right)
            for place, (name, cells, right) in enumerate(
                zip(self.names, self.columns, self.numeric, strict=True)
            )
        }
        places = {name: place for place, name in enumerate(self.names)}
        spare = [places[name] for name in map(safe, unused) if name in places][::-1]
        minor = [places[name] for name in _SECONDARY if name in places]
        if (
            width
            and _line_width([x for at, x in columns.items() if at not in spare + minor]) > width
        ):
            minor = []  # it wraps anyway, and then has room for them
        for place in spare + minor:
            if width and _line_width(list(columns.values())) > width:
                del columns[place]
        hidden = [name for place, name in enumerate(self.names) if place not in columns]
        shown = list(columns.values())
        blocks = [[shown[0]]]
        for cells in shown[1:]:
            if width and len(blocks[-1]) > 1 and _line_width([*blocks[-1], cells]) > width:
                blocks.append([shown[0]])
            blocks[-1].append(cells)
        text = "\n\n".join(
            "\n".join("  ".join(cells).rstrip() for cells in zip(*block, strict=True))
            for block in blocks
        )
        lines = [text, self._footer] if self.omitted else [text]
        if width and hidden:
            lines.append(shortened(f"No room for: {', '.join(hidden)}", width))
        return "\n".join(lines)

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ("right" if right else "left" for right in self.numeric)
            parts = (
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row("td", cells) for cells in zip(*self.columns, strict=True))
        footer = f"<p>{self._footer}</p>" if self.omitted else ""
        # The classes stop a notebook from typesetting a name such as $x$ as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{row('th', self.names)}</thead><tbody>{body}</tbody></table>{footer}"
        )

    @property
    def _footer(self) -> str:
        return f"… and {counted(self.omitted, 'more row')}"


def short_table(table: Any, *, max_rows: int = 20, size: int | None = None) -> ShortTable:
    """Round the first rows of a Polars frame or a dictionary of columns. Empty columns go.

    `size` is the number of rows in all, if `table` holds only some.

    >>> table = {"lot": ["a"], "best_guess": [120.3846], "lower": [104.077], "upper": [136.692]}
    >>> print(short_table(table).text())
    lot  best_guess  lower  upper
    a         120.4  104.1  136.7
    """
    whole = table if isinstance(table, Mapping) else table.to_dict()
    head = {name: list(cells[:max_rows]) for name, cells in whole.items()}
    total = size or max(map(len, whole.values()), default=0)
    rows = max(map(len, head.values()), default=0)
    ours, widths, decimals = _estimate_names(head), _widths(head), estimate_decimals(head)
    columns: dict[str, list[str]] = {}
    past_input = False
    for name, cells in head.items():
        is_estimate = name in ours.values()
        past_input |= is_estimate
        if name in decimals:
            texts = [f"{x:z.{decimals[name]}f}" if _is_finite(x) else _cell(x, None) for x in cells]
        elif past_input and name in _LOSSES:
            texts = [_loss(*row) for row in zip(cells, _stakes(head), strict=True)]
        elif past_input and not is_estimate and not any(isinstance(x, str) for x in cells):
            texts = [f"{x:.1e}" if _is_tiny(x) else _cell(x, None) for x in cells]
        elif columns and not is_estimate:
            texts = [_input(cell, width) for cell, width in zip(cells, widths, strict=True)]
        else:
            texts = [_cell(cell, width) for cell, width in zip(cells, widths, strict=True)]
        if any(texts) or name == ours["best_guess"]:
            columns[name] = texts
    return ShortTable(
        names=[safe(name) for name in columns],
        columns=list(columns.values()),
        numeric=[all(map(_looks_numeric, texts)) for texts in columns.values()],
        omitted=total - rows,
    )


def best_selected(table: Any, count: int, *, lowest: bool) -> Any:
    """The best `count` selected rows of a Polars frame of answers.

    If they have directions: the highest of those above, then the lowest of those below. Each side
    has half of the room, and any that the other leaves.
    """
    selected, guess = (
        [name for name in table.columns if name.replace("_guess", "") == own][-1]
        for own in ("selected", "best")
    )

    def first(rows: Any, most: int, *, descending: bool) -> Any:
        return rows[rows[guess].arg_sort(descending=descending, nulls_last=True).head(most)]

    chosen = table.filter(table[selected])
    # The input may have a column called direction, but only ours follows `selected`.
    direction = table.columns[table.columns.index(selected) + 1]
    if direction.replace("_guess", "") != "direction":
        return first(chosen, count, descending=not lowest)
    above, below = (chosen.filter(chosen[direction] == side) for side in ("above", "below"))
    above = first(above, count - min(below.height, count // 2), descending=True)
    return above.vstack(first(below, count - above.height, descending=False))


def estimate_decimals(table: Mapping[str, Sequence[Any]]) -> dict[str, int]:
    """Decimals for the columns of estimates that suit every row, so that the points line up.

    There are none for a single row, or for rows that differ too much in size.
    """
    ours = _estimate_names(table)
    guesses = table.get(ours["best_guess"], [])
    widths = [width for width in _widths(table) if width]
    sizes = sorted(abs(guess) for guess in guesses if _is_finite(guess) and guess)
    if len(guesses) < 2 or not widths or not sizes:
        return {}
    typical = max(sizes[len(sizes) // 2], min(widths) / 100)
    decimals = max(0, 2 - magnitude(min(*widths, typical)))
    fits = decimals <= 7 and decimals + magnitude(sizes[-1]) < 9
    return dict.fromkeys(ours.values(), decimals) if fits else {}


def _estimate_names(table: Mapping[str, Any]) -> dict[str, str]:
    # An added column takes a suffix where the input has its name.
    return {name: f"{name}_guess" if f"{name}_guess" in table else name for name in _ESTIMATES}


def _widths(table: Mapping[str, Sequence[Any]]) -> list[float | None]:
    ours, rows = _estimate_names(table), max(map(len, table.values()), default=0)
    ends = zip(*(table.get(ours[end], [None] * rows) for end in ("lower", "upper")), strict=True)
    return [abs(b - a) if _is_finite(a) and _is_finite(b) else None for a, b in ends]


def _cell(cell: Any, width: float | None) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Real) and not isinstance(cell, Integral):
        return number(float(cell), width)
    return safe(cell)


def _input(cell: Any, width: float | None) -> str:
    """A file's cells are text, whose long decimals are rounded as numbers would be."""
    if not (isinstance(cell, str) and (found := _LONG_DECIMAL.fullmatch(cell))):
        return _cell(cell, width)
    return number(float(cell.replace(",", ".")), width).replace(",", "").replace(".", found[1])


def _stakes(table: Mapping[str, Sequence[Any]]) -> list[float]:
    """The larger of each row's two expected losses."""
    rows = zip(*(table[name] for name in _LOSSES if name in table), strict=True)
    return [max(filter(_is_finite, losses), default=0.0) for losses in rows]


def _loss(cell: Any, stake: float) -> str:
    """A loss that is nothing beside that of the other choice shows as 0."""
    return "0" if _is_finite(cell) and abs(cell) < 1e-4 * stake else _cell(cell, None)


def _is_tiny(cell: Any) -> bool:
    return _is_finite(cell) and 0 < abs(cell) < 1e-4


def _brief(name: str, cell: str) -> str:
    if name == "evidence":
        # Its strength alone, as the sentences say what it is against.
        cell = cell.removesuffix(" evidence against the null").removesuffix(", given the data")
        cell = "none" if cell == "no real" else cell
    return shortened(cell, _LONGEST_CELL)


def _looks_numeric(text: str) -> bool:
    return not text.strip("0123456789.,+-−eE%∞ ")


def _aligned(cells: Sequence[str], right: bool) -> list[str]:
    widest = max(map(_width, cells))
    pads = (" " * (widest - _width(cell)) for cell in cells)
    return [pad + cell if right else cell + pad for cell, pad in zip(cells, pads, strict=True)]


def _line_width(columns: Sequence[Sequence[str]]) -> int:
    return sum(_width(cells[0]) + 2 for cells in columns) - 2


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.category(char) == "Mn" for char in text)


def _is_finite(cell: Any) -> bool:
    return isinstance(cell, Real) and math.isfinite(cell)
