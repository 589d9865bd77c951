"""Numbers as people and spreadsheets type them. What could be read two ways is refused."""

from dataclasses import dataclass

import polars as pl

from bestguess.numerics.arrays import Array
from bestguess.tables.column import Origin
from bestguess.tables.forks import watched
from bestguess.tables.notes import Notes
from bestguess.tables.scanning import CELLS, TEXT_TYPES, for_each

MISSING = (
    *("", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "<na>", "\\n"),
    *("-", "--", "---", "—", ".", "..", "...", "?", "k.a.", "#n/a", "#na", "#nv"),
)
# English and German Excel and LibreOffice by name; other languages by their form, #...! or #...?
_SPREADSHEET_ERROR = r"^(#[\p{L}/0_ ¡¿]{2,16}[!?]|#{3,}|(Err|Fehler):\d{3})$"
_CENSORED = r"(?i)^([<>≤≥]|(n\.?d\.?|bdl|bql|blq|l?lo[dq]|not detected)$)"
_TRUE_OR_FALSE = {"true": 1, "yes": 1, "wahr": 1, "false": 0, "no": 0, "falsch": 0}
_SPACES = "[ \u00a0\u202f\u2009'’]"
# Minus signs, and the full-width forms of East Asian keyboards. Unicode's own table of
# equivalents would also make 102 of 10².
KEYBOARD = {"−": "-", "–": "-"} | {chr(ord(key) + 0xFEE0): key for key in "0123456789.,+-%"}


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, and perhaps thousands separators."""
    mark, thousands = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(({thousands}|{_SPACES})\d{{3}})+"
    indian = r"|[1-9]\d?(,\d\d)+,\d{3}" if decimal == "." else ""
    pattern = rf"^[-+]?((\d+|{grouped}{indian})({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?$"
    # \d matches the digits of every script, and those would be converted to nothing.
    return pattern.replace(r"\d", "[0-9]")


def tidy(cells: pl.Series) -> pl.Series:
    """Cells without the spaces around them, and with the digits and signs of the keyboard."""
    return cells.str.strip_chars().str.replace_many(list(KEYBOARD), list(KEYBOARD.values()))


def without_percent(cells: pl.Series) -> pl.Series:
    return cells.str.strip_suffix("%").str.strip_chars_end()


def is_missing(tidy_cells: pl.Series) -> pl.Series:
    return tidy_cells.str.to_lowercase().is_in(MISSING).fill_null(True)


@dataclass(frozen=True, eq=False)
class Parsed:
    values: Array
    notes: Notes
    plain: bool = True
    """Whether every cell was a bare number or empty."""


@watched
def parse_numbers(cells: pl.Series, title: str, origin: Origin, decimal: str = ".") -> Parsed:
    """The numbers in a column of any type.

    >>> parse_numbers(pl.Series([" 1.234,5", "−2", "n/a"]), "x", Origin(), decimal=",").values
    array([1234.5, -2. , nan])
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return Parsed(cells.cast(pl.Float64).to_numpy(), Notes())
    if cells.dtype not in TEXT_TYPES:
        advice = f"It holds {cells.dtype.base_type()} values. Name a column of numbers."
        raise origin.error(title, 0, str(cells[:1].to_list()[0]), advice)
    text = cells.cast(pl.String)
    numbers = _bare_numbers(text, decimal)
    if numbers.null_count() == text.null_count():
        return Parsed(numbers.to_numpy(), Notes())
    if numbers.null_count() == text.len():
        words = tidy(text).str.to_lowercase()
        flags = words.replace_strict(_TRUE_OR_FALSE, default=None, return_dtype=pl.Float64)
        if (flags.is_not_null() | is_missing(words)).all():
            return Parsed(flags.to_numpy(), Notes(), plain=False)
    return _parse_dressed(text, numbers, title, origin, decimal)


def _bare_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """The quick pass, which leaves null whatever needs a closer look."""
    if decimal == ".":
        return for_each(text, CELLS.cast(pl.Float64, strict=False))
    pointed = pl.field("pointed")
    both = pl.struct(pointed=CELLS.str.replace(",", ".", literal=True)).struct.with_fields(
        pointed.cast(pl.Float64, strict=False), no_comma=pointed == CELLS
    )
    numbers, no_comma = for_each(text, both).struct.unnest()
    # A point beside a comma has failed already, so only the other cells are searched for one.
    rows = no_comma.arg_true()
    grouped = rows.filter(for_each(text.gather(rows), CELLS.str.contains(".", literal=True)))
    return numbers.scatter(grouped, None) if len(grouped) else numbers


def _parse_dressed(
    text: pl.Series, bare: pl.Series, title: str, origin: Origin, decimal: str
) -> Parsed:
    rows = (bare.is_null() & text.is_not_null()).arg_true()
    cells = tidy(text.gather(rows))

    def refuse(bad: pl.Series, advice: str) -> None:
        if bad.any():
            row = rows.filter(bad)[0]
            raise origin.error(title, row, text[row], advice)

    failed = cells.str.contains(_SPREADSHEET_ERROR)
    digits = without_percent(cells).str.replace("∞", "inf", literal=True)
    valid = digits.str.contains(number_pattern(decimal) + r"|(?i)^[-+]?inf(inity)?$")
    unread = ~(valid | failed | is_missing(cells))
    refuse(
        unread & cells.str.contains(_CENSORED),
        "That is a censored reading, and neither dropping it nor taking its limit is safe. "
        "Enter the reading itself, or empty the cell to leave it out.",
    )
    other_mark = "," if decimal == "." else "."
    refuse(
        unread & digits.str.contains(number_pattern(other_mark)),
        f"The decimal mark here is {decimal!r}. Write every number with the same mark.",
    )
    refuse(
        unread & cells.str.contains(r"^(\([\d.,]+%?\)|[\d.,]+-)$"),
        "If that is a negative number, write it with a minus sign in front. If not, write the "
        "number alone.",
    )
    refuse(unread, "That is not a number. Correct it, or empty the cell to leave it out.")

    thousands = _SPACES.replace("[", f"[{other_mark}")
    digits = digits.str.replace_all(thousands, "").str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64, strict=False)
    percent = valid & cells.str.ends_with("%")
    if percent.any():
        if bare.is_not_nan().any() or (valid & ~percent).any():
            refuse(
                percent,
                "The column mixes percentages with bare numbers, which may or may not be "
                "percentages too. Write % in all of its cells or in none.",
            )
        # Moving the point in the text gives exactly the number that 0.123 would.
        numbers = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(numbers / 100)
    values = bare.to_numpy(writable=True)
    values[rows.to_numpy()] = numbers.to_numpy()
    notes = Notes()
    for error in cells.filter(failed).unique(maintain_order=True)[:20]:
        notes = notes.add(rows.filter(cells == error).to_numpy(), f"{title} holds {error}")
    return Parsed(values, notes, plain=False)


@watched
def holds_numbers(cells: pl.Series, decimal: str = ".") -> bool:
    """Whether a column is meant as numbers and not as categories.

    It is if most of its cells are numbers, so that a stray word is refused and does not turn
    a measurement into a thousand categories. Codes such as 007 are categories.
    """
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    text = tidy(cells.drop_nulls().head(1000))
    text = without_percent(text.filter(~is_missing(text)))
    numbers = text.str.contains(number_pattern(decimal))
    return 2 * numbers.sum() > text.len() and not text.str.contains(r"^0\d+$").any()


@watched
def parse_typed(cells: pl.Series, title: str, origin: Origin) -> Parsed:
    """The numbers in a column that came with no file to settle its decimal mark."""
    if cells.dtype == pl.String:
        doubtful = cells.str.contains(r"^\s*[-+−]?[1-9]\d{0,2},\d{3}\s*%?\s*$")
        if doubtful.any() and not cells.str.contains(r"\.\d|,\d{3},").any():
            row = doubtful.arg_true()[0]
            advice = "Its comma could mark decimals or thousands. Convert the column to numbers."
            raise origin.error(title, row, cells[row], advice)
    return parse_numbers(cells, title, origin)
