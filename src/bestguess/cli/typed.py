"""Numbers typed on the command line."""

import math
import re
from collections.abc import Sequence

from bestguess.errors import InputError, unknown_name
from bestguess.tables.text import quoted

_MISSING = ("na", "nan")


def typed_number(word: str, decimal: str | None = None) -> float | None:
    """The number that a word is, or None.

    >>> typed_number("−1e3"), typed_number("12%"), typed_number("10,1", ","), typed_number("se")
    (-1000.0, 0.12, 10.1, None)
    """
    # A list pasted from elsewhere has a comma after each number.
    text = word.strip().replace("−", "-").removesuffix(",")
    if text.lower() in _MISSING:
        return math.nan
    if decimal == ",":
        text = text.replace(",", ".")
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        return None
    return float(f"{value / 100:.15g}") if text.endswith("%") else value


def number(word: str, decimal: str | None = None) -> float:
    value = typed_number(word, decimal)
    if value is not None:
        return value
    advice = "Correct it."
    if re.fullmatch(r"[-+−\d.]+,[-\d,.]+%?", word):
        advice = "Put spaces between numbers and no marks for thousands."
        advice += " For decimal commas in the data, add --decimal comma."
    raise InputError(f"{quoted(word)} is not a number. {advice}")


def whole_number(word: str) -> int:
    value = number(word)
    if not value.is_integer():
        raise InputError(f"{quoted(word)} is not a whole number. Correct it.")
    return int(value)


def number_or_word(word: str) -> float | str:
    value = typed_number(word)
    return word if value is None else value


def decimal_mark(word: str) -> str:
    marks = {"point": ".", "comma": ",", "dot": ".", ".": ".", ",": ","}
    if word not in marks:
        raise unknown_name("decimal mark", word, ["point", "comma"])
    return marks[word]


def with_ranges(words: Sequence[str]) -> list[str]:
    """
    >>> with_ranges(["--n", "2..4", "10"])
    ['--n', '2', '3', '4', '10']
    """
    spelled: list[str] = []
    for word in words:
        ends = re.fullmatch(r"([0-9]{1,100})\.\.([0-9]{1,100})", word)
        spelled += map(str, _range(int(ends[1]), int(ends[2]))) if ends else [word]
    return spelled


def _range(first: int, last: int) -> range:
    from bestguess.compare.settings import limit_settings

    if last < first:
        raise InputError(f"The range {first}..{last} is empty. Write {last}..{first}.")
    limit_settings(last - first + 1)
    return range(first, last + 1)
