"""Numbers and short tables for people: rounded, and safe in a terminal or a page."""

import html
import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

_DIGITS = 4
_LONGEST_CELL = 40
_SHORTEST_NOTE = 12
_ESTIMATES = ("best_guess", "posterior_sd", "lower", "upper")
_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def safe(text: object) -> str:
    r"""Text with its control characters spelled out, so that a terminal cannot act on them.

    >>> print(safe("lot\x1b[2J"))
    lot\x1b[2J
    """
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in str(text))


def quoted(cell: object) -> str:
    """A cell or a name as a message quotes it."""
    if isinstance(cell, Real):
        return "empty" if math.isnan(cell) else f"{float(cell):.15g}"
    return f"'{_shortened(safe(cell), 2 * _LONGEST_CELL)}'"


def number(value: float, width: float | None = None) -> str:
    """A number with four digits, or as many as an interval of this width calls for.

    >>> number(120.384615), number(10000000.2034, width=0.012), number(1.388e-26)
    ('120.4', '10,000,000.2034', '1.388e-26')
    """
    value = float(value)
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    digits = _DIGITS
    if width is not None and 0 < width < math.inf:
        if abs(value) < 1e-12 * width:
            return "0"
        above_width = _magnitude(value) - _magnitude(width)
        digits = min(15, max(_DIGITS - (above_width < -1), above_width + 3))
    if not -5 < _magnitude(value) < 12:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - _magnitude(value))
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def with_interval(value: float, lower: float, upper: float) -> str:
    """An estimate and its interval.

    >>> with_interval(0.223213, 0.063095, 4.51278)
    '0.2232 [0.0631, 4.513]'
    """
    value_text, *ends = (number(each, upper - lower) for each in (value, lower, upper))
    return f"{value_text} [{', '.join(ends)}]"


def percent(share: float) -> str:
    """A share as a percentage that is never rounded to 0% or 100%.

    >>> percent(0.95), percent(0.12394), percent(0.99999)
    ('95%', '12.4%', 'over 99.9%')
    """
    if 0.999 < share < 1:
        return "over 99.9%"
    return "under 0.001%" if 0 < share < 1e-5 else f"{float(f'{100 * share:.3g}'):g}%"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class ShortTable:
    """The first rows of a table, as rounded and harmless text."""

    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    omitted: int = 0

    def text(self, width: int | None = None) -> str:
        """Aligned lines. To fit `width`, notes and input columns give way, then the rest wraps."""
        columns = [
            _aligned([name, *map(_shortened, cells)], right)
            for name, cells, right in zip(self.names, self.columns, self.numeric, strict=True)
        ]
        if width and self.names[-1].startswith("note"):
            room = max(_SHORTEST_NOTE, width - _line_width(columns[:-1]) - 2)
            columns[-1] = _aligned([_shortened(cell.rstrip(), room) for cell in columns[-1]], False)
        answers = [place for place, name in enumerate(self.names) if name.startswith("best_guess")]
        end = kept = answers[-1] if answers else 0
        shown = columns
        while width and kept > 1 and _line_width(shown) > width:
            kept -= 1
            shown = [*columns[:kept], ["…"] * len(columns[0]), *columns[end:]]
        blocks = [[shown[0]]]
        for cells in shown[1:]:
            if width and len(blocks[-1]) > 1 and _line_width([*blocks[-1], cells]) > width:
                blocks.append([shown[0]])
            blocks[-1].append(cells)
        text = "\n\n".join(
            "\n".join("  ".join(cells).rstrip() for cells in zip(*block, strict=True))
            for block in blocks
        )
        return f"{text}\n{self._footer}" if self.omitted else text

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
    columns, past_input = {}, False
    for name, cells in head.items():
        is_estimate = name in ours.values()
        past_input |= is_estimate
        if name in decimals:
            texts = [f"{x:z.{decimals[name]}f}" if _is_finite(x) else _cell(x, None) for x in cells]
        elif past_input and not is_estimate:
            texts = [_cell(cell, None) for cell in cells]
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
    decimals = max(0, 2 - _magnitude(min(*widths, typical)))
    fits = decimals <= 7 and decimals + _magnitude(sizes[-1]) < 9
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


def _shortened(text: str, longest: int = _LONGEST_CELL) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _DIRECTION_MARKS


def _is_finite(cell: Any) -> bool:
    return isinstance(cell, Real) and math.isfinite(cell)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))
