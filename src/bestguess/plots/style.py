"""The look that all pictures share. It is set on each artist, never in Matplotlib's settings."""

from itertools import cycle, islice
from typing import Any

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ as well.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
)  # fmt: skip
INK, GREY, PALE, FAINT = "#222222", "#666666", "#BBBBBB", "#E4E4E4"

SMALL, NORMAL, LARGE = 9, 10, 12

Look = dict[str, Any]

RAW: Look = {"ls": "none", "marker": "o", "ms": 5.5, "color": GREY, "mfc": "white", "zorder": 3}
GUESS: Look = {"ls": "none", "marker": "o", "ms": 6, "color": BLUE, "mew": 0, "zorder": 4}
POPULATION: Look = {"color": ORANGE, "ls": "--", "lw": 1.6, "zorder": 2}
BAND: Look = {"color": ORANGE, "alpha": 0.16, "lw": 0}
THRESHOLD: Look = {"color": INK, "ls": ":", "lw": 1.2, "zorder": 2}

_SERIES = [
    {"color": colour, "ls": dashes, "marker": marker}
    for colour, dashes, marker in zip(
        [BLUE, RED, GREEN, INK, ORANGE, PURPLE, SKY] * 2,
        cycle(["-", "--", "-.", ":"]),
        cycle("os^Dv"),
        strict=False,
    )
]


def series(count: int) -> list[Look]:
    """Looks that differ in colour, dashes and marker at once."""
    return list(islice(cycle(_SERIES), count))


def dots(count: int) -> Look:
    """Markers that get smaller and fainter as they get more."""
    if count <= 60:
        return {"ms": 6}
    return {"ms": 4, "alpha": 0.7} if count <= 500 else {"ms": 2.8, "alpha": 0.5}
