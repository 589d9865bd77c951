"""Users' names as text that a picture can show: short, inert, and in a font that has it."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bestguess.tables.text import safe

_USUAL_FONT = "DejaVu Sans"
BOX = "\N{WHITE SQUARE}"


@dataclass(frozen=True)
class Lettering:
    """Texts, and the keywords with which Matplotlib draws them just as they are."""

    texts: list[str]
    look: dict[str, Any]


def lettering(texts: Sequence[str], *, in_browser: bool = False) -> Lettering:
    """Find fonts for `texts`. A letter that none has becomes a box, unless a browser draws it."""
    fonts, lacking = ([_USUAL_FONT], set()) if in_browser else _fonts_for("".join(texts))
    boxes = dict.fromkeys(map(ord, lacking), BOX)
    look = {"fontfamily": fonts, "parse_math": False, "usetex": False}
    return Lettering([text.translate(boxes) for text in texts], look)


def fitted(name: str, width: int, lines: int = 1) -> str:
    """A name within `width` Latin letters a line. It loses its middle, as ends tell names apart.

    >>> fitted("Checkout page, second redesign, variant B", 24)
    'Checkout pag…, variant B'
    >>> print(fitted("Checkout page, second redesign, variant B", 24, lines=2))
    Checkout page, second
    redesign, variant B
    """
    text = safe(name)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    letters = round(width * len(text) / (len(text) + 0.8 * wide)) if text else width
    if len(text) <= letters:
        return text
    if len(wrapped := textwrap.wrap(text, letters)) <= lines:
        return "\n".join(wrapped)
    if lines == 1:
        return f"{text[: letters // 2]}…{text[letters // 2 + 1 - letters :]}"
    ending = textwrap.wrap(text[::-1], letters - 1)[0][::-1]
    return "\n".join([*wrapped[: lines - 1], f"…{ending}"])


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    from matplotlib import font_manager

    fonts: list[str] = []
    lacking = set(text) - {"\n"}
    # The "last resort" font has a placeholder for every letter, and so would end the search.
    installed = {font.name for font in font_manager.fontManager.ttflist if _is_plain(font)}
    others = sorted(installed, key=lambda name: ("Sans" not in name, "Mono" in name, name))
    for name in [_USUAL_FONT, *others]:
        path = font_manager.findfont(font_manager.FontProperties(family=[name]))
        font = font_manager.get_font(path)
        found = {letter for letter in lacking if font.get_char_index(ord(letter))}
        if found or not fonts:
            fonts.append(name)
        if not (lacking := lacking - found):
            break
    return fonts, lacking


def _is_plain(font: Any) -> bool:
    return font.style == "normal" and font.weight == 400 and "Last" not in font.name
