"""Numbers and names for people: rounded, and safe in a terminal or a page."""

import math
import unicodedata
from numbers import Real

_DIGITS = 4
_LONGEST_QUOTE = 80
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
    return f"'{shortened(safe(cell), _LONGEST_QUOTE)}'"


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
        above_width = magnitude(value) - magnitude(width)
        digits = min(15, max(_DIGITS - (above_width < -1), above_width + 3))
    if not -5 < magnitude(value) < 12:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - magnitude(value))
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


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def magnitude(value: float) -> int:
    """The power of ten of the first digit."""
    return math.floor(math.log10(abs(value)))


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _DIRECTION_MARKS
