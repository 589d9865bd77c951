"""The shapes that a population may have, and what is believed of each before the rows are seen.

Lengths are in units of the values' own SD, from their median. The figures are rounded from
those that gave the least regret over simulated populations while intervals still covered.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False)
class Unknown:
    """A parameter with a normal hyperprior. Bumps that hold the same one share its value."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Bump:
    """One cluster of true values: normal, unless `skew` or `log_tail` bends it.

    Its quantile at normal score z is a shifted and scaled sinh(tail · asinh(curb · z)/curb + skew),
    with the median at `offset` and the quantiles at z = ±1 two widths apart. A `curb` of 1 gives
    the sinh-arcsinh family, and one near 0 Johnson's S_U, whose tails are lognormal.
    The width of a `spike` is in units of the typical error.
    """

    log_width: Unknown
    offset: Unknown | float = 0.0
    log_share: Unknown | float = 0.0
    skew: Unknown | float = 0.0
    log_tail: Unknown | float = 0.0
    curb: float = 1.0
    spike: bool = False

    @property
    def features(self) -> tuple[Unknown | float, ...]:
        return self.offset, self.log_width, self.log_share, self.skew, self.log_tail


CENTRE = Unknown(0, 1.5)
JOHNSON = 0.05

# The logit of the share of exact nulls.
NULL_SHARE = Unknown(-1.1, 2.6)
# How far a population that is anchored may lie from the null.
OFF_NULL = Unknown(0, 0.1)


@dataclass(frozen=True)
class Shape:
    """Bumps about one unknown centre, with the shape's prior odds.

    A lopsided shape stands for its mirror image too, which takes 1 − `upward` of the odds.
    """

    odds: float
    bumps: tuple[Bump, ...]
    upward: float = 1.0
    anchored: bool = False
    """Whether it lies about the null, with its widths in units of the values' distance from it."""
    null_share: Unknown = NULL_SHARE

    @property
    def lopsided(self) -> bool:
        return any(bump.offset != 0 or bump.skew != 0 for bump in self.bumps)


@dataclass(frozen=True)
class Outlook:
    """What the kind of quantity says of its population."""

    lean: int = 0
    """The side, if any, to which the conjugate prior is skewed on the working scale."""
    nulls: bool = False
    """Whether many units may be exactly alike, as when most treatments do nothing."""
    upward: float = 0.5
    """The chance that a lopsided population has its long side above."""
    selected: bool = False
    """Whether only some rows are seen, so that lengths are measured from the null."""


def usual_shapes(outlook: Outlook) -> list[Shape]:
    shapes = [*_single_shapes(), *_shapes_with_a_core(outlook.nulls), *_clustered_shapes()]
    shapes = [replace(shape, upward=outlook.upward) for shape in shapes]
    if outlook.selected:
        return [
            *(replace(shape, odds=shape.odds * 0.1) for shape in shapes),
            *_selected_shapes(),
        ]
    if outlook.nulls:
        return [*shapes, *_anchored_shapes()]
    if not outlook.lean:
        return shapes
    conjugate = Bump(Unknown(-0.4, 0.75), skew=Unknown(0.65, 0.3), log_tail=0.1)
    return [*shapes, Shape(3, (conjugate,), upward=float(outlook.lean > 0))]


def _anchored_shapes() -> list[Shape]:
    """Effects about the null, or many exact nulls with the rest around them or to one side."""
    normal = Bump(Unknown(-0.5, 0.9))
    heavy = Bump(Unknown(-0.7, 0.9), log_tail=Unknown(-0.4, 0.4), curb=JOHNSON)
    slab = Bump(Unknown(0.6, 0.7), log_tail=Unknown(-0.2, 0.3))
    # Where the rows are precise, the nulls alone set the unit.
    wide_slab = Bump(Unknown(2.2, 1), log_tail=Unknown(-0.2, 0.3))
    side_slab = Bump(Unknown(-0.5, 0.7), Unknown(2.2, 1), skew=Unknown(0.3, 0.6))
    cluster = Bump(Unknown(-1.1, 0.6), Unknown(1.3, 0.5))
    # Small effects pass for nulls where larger ones overlap them, and so hide their spread.
    core = Bump(Unknown(-1, 0.35), spike=True)
    rest = Bump(Unknown(-0.5, 0.5), Unknown(1.3, 0.4), Unknown(-0.6, 0.7), Unknown(0.2, 0.5))
    most, half = Unknown(1.6, 1.3), Unknown(-0.3, 1)
    return [
        Shape(2, (normal,), anchored=True),
        Shape(1.5, (heavy,), anchored=True),
        Shape(0.7, (slab,), anchored=True, null_share=most),
        Shape(0.5, (wide_slab,), anchored=True, null_share=most),
        Shape(2, (side_slab,), upward=0.5, anchored=True, null_share=most),
        Shape(5, (cluster,), upward=0.5, anchored=True, null_share=half),
        Shape(3, (core, rest), upward=0.5, anchored=True),
    ]


def _selected_shapes() -> list[Shape]:
    """Effects of which only the largest are seen."""
    normal = Bump(Unknown(-0.7, 0.6))
    heavy = Bump(Unknown(-1.2, 0.7), log_tail=Unknown(-0.5, 0.4), curb=JOHNSON)
    core, rest = Bump(Unknown(-1.5, 0.7)), Bump(Unknown(-0.2, 0.6), log_share=Unknown(-1.5, 1.5))
    # Of all that was tried, most may well have had no effect.
    nulls = Unknown(0.1, 2.5)
    every = (normal,), (heavy,), (core, rest)
    return [Shape(6, bumps, anchored=True, null_share=nulls) for bumps in every]


def _single_shapes() -> list[Shape]:
    normal = Bump(Unknown(-0.55, 0.8))
    narrow = Bump(Unknown(-1.7, 0.8))
    heavy = Bump(Unknown(-0.8, 0.8), log_tail=Unknown(-0.4, 0.4), curb=JOHNSON)
    flat = Bump(Unknown(-0.2, 0.6), log_tail=Unknown(-1.5, 0.4), curb=2)
    skewed = Bump(Unknown(-0.5, 0.6), skew=Unknown(1.6, 0.8), log_tail=Unknown(0.2, 0.3))
    long = Bump(
        Unknown(-0.8, 0.7), skew=Unknown(0.6, 0.7), log_tail=Unknown(-0.4, 0.4), curb=JOHNSON
    )
    odds = [(2, normal), (0.8, narrow), (0.7, heavy), (0.5, flat), (1.6, skewed), (0.5, long)]
    return [Shape(weight, (bump,)) for weight, bump in odds]


def _shapes_with_a_core(spiked: bool) -> list[Shape]:
    """Most units are alike, and the rest lie all around them or to one side."""
    spike = Bump(Unknown(-2, 0.7), spike=True)
    blunt = Bump(Unknown(-1.4, 0.7), spike=True)
    core = Bump(Unknown(-1, 0.8))
    slab = Bump(Unknown(0.6, 0.7), log_share=Unknown(-1.6, 1.2))
    heavy_slab = Bump(
        Unknown(0.2, 0.7), log_share=Unknown(-0.8, 1.3), log_tail=Unknown(-0.45, 0.4), curb=JOHNSON
    )
    side_slab = Bump(Unknown(-0.4, 0.7), Unknown(1.9, 1), Unknown(-1.6, 1.2), Unknown(0.5, 0.6))
    strays = Bump(Unknown(0.9, 0.7), log_share=Unknown(-2.3, 1.2))
    outliers = Bump(Unknown(-1, 0.8), Unknown(3, 1.4), Unknown(-2.8, 1.1))
    sharp, rounded = (0.4, 0.35) if spiked else (0.1, 0.7)
    return [
        Shape(3 * sharp, (spike, slab)),
        Shape(sharp, (blunt, heavy_slab)),
        Shape(2 * sharp, (blunt, side_slab)),
        Shape(rounded, (core, strays)),
        Shape(2 * rounded, (core, outliers)),
    ]


def _clustered_shapes() -> list[Shape]:
    width = Unknown(-1.8, 0.7)
    two = Bump(width, Unknown(-0.6, 0.5)), Bump(width, Unknown(1.3, 0.5), Unknown(-0.4, 0.7))
    unlike = (
        Bump(Unknown(-1.2, 0.8), Unknown(-0.5, 0.6)),
        Bump(Unknown(-0.8, 0.8), Unknown(0.9, 0.6), Unknown(-0.2, 1.2)),
    )
    width = Unknown(-2.1, 0.8)
    three = (
        Bump(width),
        Bump(width, Unknown(-1.1, 0.6), Unknown(-0.3, 1)),
        Bump(width, Unknown(1.4, 0.6), Unknown(-0.7, 1)),
    )
    return [Shape(3.5, two), Shape(0.4, unlike), Shape(1, three)]
