"""The outline of a distribution: a curve, and spikes where it has point masses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.sampled import Sampled
from bestguess.numerics.arrays import Array, floats, per_row
from bestguess.plots import style
from bestguess.plots.axis import Span, rounded
from bestguess.tables.text import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 240
_MOST_SPIKES = 60
_LEAST_MASS = 1e-3


@dataclass(frozen=True, eq=False)
class Outline:
    """`heights` is the mass per width of the picture, so areas are true on a log axis too."""

    span: Span
    values: Array
    heights: Array
    atoms: Array
    masses: Array

    @classmethod
    def of(cls, span: Span, parts: Sequence[tuple[float, Distribution]]) -> "Outline":
        """The average of the distributions' rows, each part having the given weight in all."""
        grid = span.possible().grid(2 * _STEPS + 1)
        edges, total = grid[::2], sum(weight for weight, _ in parts)
        steps = floats(sum(weight * _cell_masses(part, grid) for weight, part in parts)) / total
        atoms, masses = _point_masses([(weight / total, part) for weight, part in parts])
        inside = ~span.outside(atoms)
        if inside.sum() > _MOST_SPIKES:
            inside[:] = False
        atoms, masses = atoms[inside], masses[inside]
        cells = np.searchsorted(edges, atoms) - 1
        np.subtract.at(steps, cells[cells >= 0], masses[cells >= 0])
        heights = np.where(steps > 1e-12, steps, 0.0) / np.diff(span.share(edges))
        return cls(span, grid[1::2], heights, atoms, masses)

    @property
    def peak(self) -> float:
        """The height worth showing: a needle, or a pole at an end, may leave the picture."""
        return float(min(self.heights.max(), 2.5 * np.sort(self.heights)[-_STEPS // 30]))

    def draw(
        self, ax: "Axes", label: str, look: style.Look, spike: float, width: float = 2.4
    ) -> None:
        """A point mass is `width` wide and `spike` times its probability high."""
        if self.heights.any():
            ax.plot(self.values, self.heights, label=label, **look)
            label = ""
        if self.atoms.size:
            ax.vlines(self.atoms, 0, spike * self.masses, look["color"], lw=width, label=label)

    def name_spike(self, ax: "Axes", spike: float) -> None:
        """Say what the heaviest point mass holds, since its height has no scale."""
        if not self.atoms.size:
            return
        atom, mass = self.atoms[self.masses.argmax()], self.masses.max()
        side = 1 if self.span.share(atom) < 0.7 else -1
        ax.annotate(
            f"{percent(mass)} at exactly {rounded(atom, self.span.high - self.span.low)}",
            (atom, spike * mass),
            (6 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="top",
            size=style.SMALL,
            color=style.INK,
            bbox={"color": "white", "alpha": 0.8, "pad": 1},
        )


def spike_scale(top: float, outlines: Iterable[Outline]) -> float:
    """The height of a certainty. The heaviest spike nears the top, unless it is slight."""
    masses = [max(each.masses.max(initial=0), 0.3 * each.heights.any()) for each in outlines]
    return 0.9 * top / (max(masses) or 1)


def _cell_masses(part: Distribution, grid: Array) -> Array:
    """The mean mass of the cells whose edges and middles alternate in `grid`."""
    if isinstance(part, Sampled):
        # Counting the draws in cells this narrow would show only their noise.
        return part.pdf(grid[1::2]) * np.diff(grid[::2])
    return np.diff(part.cdf(grid[::2, None]).mean(axis=-1))


def _point_masses(parts: Sequence[tuple[float, Distribution]]) -> tuple[Array, Array]:
    places, weights = [], []
    for weight, part in parts:
        atoms, masses = part.solve(_atoms_with_masses)
        places.append(atoms.ravel())
        weights.append(weight * masses.ravel() / masses.shape[-1])
    atoms, which = np.unique(np.concatenate(places), return_inverse=True)
    masses = floats(np.bincount(which, np.concatenate(weights), atoms.size))
    return atoms[masses > _LEAST_MASS], masses[masses > _LEAST_MASS]


def _atoms_with_masses(block: Distribution) -> Array:
    atoms = per_row(block.atoms(), block.size)
    return np.stack([atoms, block.mass(atoms) if len(atoms) else atoms])


def hide_heights(ax: "Axes", top: float, label: str) -> None:
    """The numbers on a density's axis would mean nothing to a reader."""
    ax.set_ylim(0, top)
    ax.set_yticks([])
    ax.set_ylabel(label)
    ax.spines["left"].set_visible(False)
