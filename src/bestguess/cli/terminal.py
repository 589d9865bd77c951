"""Words for the person at the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable

from bestguess.tables.short_table import ShortTable
from bestguess.tables.text import safe

_LONGEST_LINE = 100


def tell(message: str) -> None:
    """A message on the standard error. Only a terminal gets it folded, so logs can be searched."""
    text = safe(message)
    print(_folded(text) if sys.stderr.isatty() else text, file=sys.stderr)


def show(table: ShortTable, sentences: Iterable[str], unused: Collection[str] = ()) -> None:
    lines = [
        table.text(shutil.get_terminal_size().columns, unused),
        "",
        *map(_folded, map(safe, sentences)),
    ]
    encoding = sys.stdout.encoding
    print("\n".join(lines).rstrip().encode(encoding, "replace").decode(encoding))


def _folded(text: str) -> str:
    width = min(shutil.get_terminal_size().columns, _LONGEST_LINE)
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
