"""How far the sheets of an ods workbook reach. A few bytes can repeat a row a million times."""

from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from bestguess.errors import InputError
from bestguess.tables import limits
from bestguess.tables.text import quoted

_CELLS = ("table:table-cell", "table:covered-table-cell")


def check_extent(content: IO[bytes], file: str) -> None:
    """The reader keeps every cell up to the furthest one in use, for all sheets at once."""
    sheets = _sheets(content)
    written = sum(sheet.written for sheet in sheets)
    allowed = min(max(limits.ODS_FREE_CELLS, limits.ODS_RATIO * written), limits.WORKBOOK_CELLS)
    if sum(sheet.area for sheet in sheets) > allowed:
        worst = max(sheets, key=lambda sheet: sheet.area)
        raise InputError(
            f"The sheet {quoted(worst.name)} of {file} reaches row {worst.height:,} and column "
            f"{worst.width:,}, and the limit for this workbook is {allowed:,} cells, empty or not. "
            "Delete stray cells, or save as CSV."
        )


@dataclass
class _Sheet:
    name: str
    height: int = 0
    width: int = 0
    written: int = 0
    """The cells in use, with a run of repeats counted once."""

    @property
    def area(self) -> int:
        return self.height * self.width


def _sheets(content: IO[bytes]) -> list[_Sheet]:
    sheets, row, column = [_Sheet("")], 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        if tag in _CELLS:
            column += _repeats(attributes.get("table:number-columns-repeated"))
            if "office:value-type" in attributes or any(map(_is_content, attributes)):
                sheet = sheets[-1]
                sheet.height, sheet.width = row, max(sheet.width, column)
                sheet.written += 1
        elif tag == "table:table-row":
            row, column = row + _repeats(attributes.get("table:number-rows-repeated")), 0
        elif tag == "table:table":
            sheets.append(_Sheet(attributes.get("table:name", "")))
            row = 0

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)
    return sheets


def _is_content(attribute: str) -> bool:
    return attribute.endswith(("value", "formula"))


def _repeats(count: str | None) -> int:
    try:
        return 1 if count is None else max(int(count), 1)
    except ValueError:
        raise expat.ExpatError("a count of repeats is not a whole number") from None
