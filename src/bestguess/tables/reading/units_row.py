"""The row of units that instruments write under the header."""

import re
from collections.abc import Sequence

from bestguess.tables.cells import MISSING
from bestguess.tables.table import folded
from bestguess.tables.wanted import Wanted

# A list and not any word, so that a first reading such as "failed" is still refused.
_SYMBOL = (
    r"([GMkhdcmµμunp]?(g|m|s|[lL]|mol|M|V|A|W|J|N|Pa|bar|Hz|Ω|[oO]hm|I?U|S|T)"
    r"|%|‰|°[CF]?|℃|K|h|min|d|ppm|ppb|psi|rpm|dB|AU|CFU|lb|in|ft)(\^?-?[23]|[²³])?"
)
_UNIT = re.compile(rf"(1/)?{_SYMBOL}( ?[/·*] ?{_SYMBOL})*|\[[^\d<>\]][^\]]*\]")
_CAPTIONS = ("", "unit", "units", "einheit")
_NO_UNIT = ("", "-")


def is_units_row(header: Sequence[str], row: Sequence[str], wanted: Wanted) -> bool:
    """Whether a row names no sample and holds no reading, but only units.

    >>> [is_units_row(["lot", "x"], row, Wanted(("x",))) for row in (["", "mg/L"], ["A", "-"])]
    [True, False]
    """
    numbers, keys = set(map(folded, wanted.numbers)), set(map(folded, wanted.keys))
    pairs = zip(map(folded, header), map(str.strip, row), strict=False)
    cells = [(name, cell) for name, cell in pairs if name or cell]
    used = [cell for name, cell in cells if name in numbers]
    if not any(used):
        return False
    if cells[0][0] in numbers:
        # With no place for a name, dashes alone are missing readings.
        if not any(map(_is_unit, used)):
            return False
    elif folded(cells.pop(0)[1]) not in _CAPTIONS:
        return False
    return all(cell in _NO_UNIT or (_is_unit(cell) and name not in keys) for name, cell in cells)


def _is_unit(cell: str) -> bool:
    bare = cell.removeprefix("(").removesuffix(")")
    return bare.lower() not in MISSING and _UNIT.fullmatch(bare) is not None
