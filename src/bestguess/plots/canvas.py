"""Where a picture goes: onto the user's axes, a new figure, a file or a page."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.atomic import replacing
from bestguess.errors import InputError
from bestguess.numerics.arrays import quiet
from bestguess.plots import style
from bestguess.plots.names import lettering

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# In inches. A page's pictures are narrow, so that their text is still readable on a phone.
_WIDTH, _PAGE_WIDTH = 7.0, 4.7


@dataclass(frozen=True)
class Picture:
    """All that is to be drawn. Making one does the computing, and refuses if it cannot be done."""

    title: str
    draw: Callable[["Axes"], None]
    scope: str = ""
    """What the reader must know to avoid a wrong idea, such as that only some rows are shown."""
    reading: str = ""
    """How to read it, for a report."""
    height: float = 3.2
    """That of the axes, in inches."""


def check_path(path: str | PathLike[str]) -> None:
    """Refuse a file name that does not say which format to write."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot draw into {path}. End its name in {', '.join(_FORMATS)}.")


@quiet
def show(picture: Picture, ax: "Axes | None", path: str | PathLike[str] | None) -> "Axes":
    """Draw on `ax` or on a new figure, and save that if there is a `path`."""
    if path is not None:
        check_path(path)
    if ax is None:
        ax = _new_axes(_WIDTH, picture.height + 1.7, managed=path is None)
    _draw(picture, ax)
    _head(picture, ax)
    if path is not None:
        suffix = Path(path).suffix.lower()
        figure: Any = ax.figure.figure
        with replacing(Path(path)) as temporary:
            figure.savefig(temporary, format=suffix[1:], dpi=150, metadata=_FORMATS[suffix])
    return ax


@quiet
def as_svg(picture: Picture) -> str:
    """An element for a page, without the title. Its text is left for the browser to draw."""
    import matplotlib

    text = io.StringIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": picture.title, "text.usetex": False}
    settings |= {
        "figure.constrained_layout.use": False,
        "figure.autolayout": False,
        "savefig.bbox": None,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # Matplotlib only measures the text here, and the browser has fonts that it lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        ax = _new_axes(_PAGE_WIDTH, picture.height + 0.9, managed=False)
        _draw(picture, ax)
        figure: Any = ax.figure
        # Left to `savefig`, the layout would cost a second drawing of everything.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=unsigned)
    svg = text.getvalue()
    # Groups are numbered alike in every figure, and a page's ids must differ.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def _new_axes(width: float, height: float, *, managed: bool) -> "Axes":
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    margin = 0.15 if width == _WIDTH else 0.04
    layout = ConstrainedLayoutEngine(w_pad=margin, h_pad=margin)
    options: Any = {"figsize": (width, height), "layout": layout, "facecolor": "white"}
    if managed:
        from matplotlib import pyplot

        return pyplot.figure(**options).add_subplot(facecolor="white")
    from matplotlib.figure import Figure

    return Figure(**options).add_subplot(facecolor="white")


def _draw(picture: Picture, ax: "Axes") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(style.PALE)
    ax.tick_params(color=style.PALE, labelcolor=style.INK, labelsize=style.SMALL)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=style.INK, size=style.NORMAL)
    picture.draw(ax)
    _legend(ax)


def _legend(ax: "Axes") -> None:
    """Under the axes, where it hides nothing, in as many columns as fit."""
    from matplotlib.transforms import ScaledTranslation

    handles, labels = ax.get_legend_handles_labels()
    if not handles:
        return
    names = lettering(labels)
    drop = ScaledTranslation(0, -0.5 if ax.get_xlabel() else -0.3, ax.figure.dpi_scale_trans)
    legend = ax.legend(
        handles,
        names.texts,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + drop,
        ncols=_columns(labels, _letters_across(ax)),
        frameon=False,
        fontsize=style.SMALL,
        labelcolor=style.INK,
        columnspacing=1.4,
        borderaxespad=0,
        borderpad=0,
    )
    for text in legend.get_texts():
        text.set(**names.look)
    for handle in legend.legend_handles:
        # The specks of a crowded picture would be too faint to recognise.
        if handle is not None and hasattr(handle, "set_markersize"):
            handle.set(markersize=5.5, alpha=1)


def _columns(labels: list[str], room: float) -> int:
    """The columns of the shortest legend that fits."""
    for rows in range(1, len(labels)):
        columns = np.array_split(
            [len(label) + 6 for label in labels], math.ceil(len(labels) / rows)
        )
        if sum(map(max, columns)) <= room:
            return len(columns)
    return 1


def _head(picture: Picture, ax: "Axes") -> None:
    across = _letters_across(ax)
    scope = textwrap.wrap(picture.scope, max(int(across), 20))
    words = lettering([textwrap.fill(picture.title, max(int(across * 0.7), 15)), "\n".join(scope)])
    ax.set_title(
        words.texts[0],
        x=0,
        ha="left",
        size=style.LARGE,
        color=style.INK,
        pad=10 + 1.3 * style.SMALL * len(scope),
        **words.look,
    )
    if scope:
        ax.annotate(
            words.texts[1],
            (0, 1),
            (0, 6),
            xycoords="axes fraction",
            textcoords="offset points",
            va="bottom",
            size=style.SMALL,
            color=style.GREY,
            **words.look,
        )


def _letters_across(ax: "Axes") -> float:
    """About how many small letters fit along the axes, once the names beside them have room."""
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    ticks = [label.get_text() for label in ax.get_yticklabels()]
    longest = max((len(line) for text in ticks for line in text.split("\n")), default=0)
    return 17.5 * inches - longest - (12 if ax.child_axes else 0)
