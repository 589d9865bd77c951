"""Shapes as arrays: the mass that many priors put in each cell, all computed at once."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from scipy import special

from bestguess.learning.auto.cells import Cells
from bestguess.learning.auto.shapes import (
    CENTRE,
    NULL_SHARE,
    OFF_NULL,
    Bump,
    Outlook,
    Shape,
    Unknown,
)
from bestguess.numerics.arrays import Array, Indices

STEP = 1e-7
# A bump as it is, and then with a step in each of its five features.
STEPS = np.vstack([np.zeros(5), STEP * np.eye(5)])


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Shapes whose parameters are standard normal under the hyperprior.

    A bump's features are `base + loadings @ parameters`. The first parameter moves the centre.
    Under a selection the second is the rule's, and where there may be nulls the next is their
    share. Shapes with fewer than the most are padded with parameters that do nothing.
    """

    log_odds: Array
    dimensions: Indices
    bump_counts: Indices
    base: Array
    loadings: Array
    curbs: Array
    spikes: Array
    anchored: Array
    """For each shape, 1 or 0."""
    null_logits: Array
    """For each shape, the mean and SD of the logit of its share of nulls."""
    null_parameter: int

    @classmethod
    def of(cls, shapes: Sequence[Shape], outlook: Outlook) -> Self:
        members = []
        for shape in shapes:
            mirrored = shape.odds * (1 - shape.upward) * shape.lopsided
            members += [(shape.odds - mirrored, 1, shape), (mirrored, -1, shape)]
        members = [member for member in members if member[0] > 0]
        common = outlook.selected + outlook.nulls
        unknowns = [_unknowns(shape, common) for _, _, shape in members]
        most = max(map(len, unknowns))
        maps = np.array(
            [
                _affine_map(bump, own, most) * np.array([side, 1, 1, side, 1])[:, None]
                for (_, side, shape), own in zip(members, unknowns, strict=True)
                for bump in shape.bumps
            ]
        )
        every_bump = [bump for _, _, shape in members for bump in shape.bumps]
        return cls(
            log_odds=np.log([odds for odds, _, _ in members]),
            dimensions=np.array([len(own) for own in unknowns]),
            bump_counts=np.array([len(shape.bumps) for _, _, shape in members]),
            base=maps[..., 0].copy(),
            loadings=maps[..., 1:].copy(),
            curbs=np.array([bump.curb for bump in every_bump], dtype=float),
            spikes=np.array([bump.spike for bump in every_bump], dtype=float),
            anchored=np.array([shape.anchored for _, _, shape in members], dtype=float),
            null_logits=np.array([astuple(shape.null_share) for _, _, shape in members]),
            null_parameter=common,
        )

    def odds_in(self, cells: Cells) -> Array:
        """The log odds of the shapes. One about the null is as plausible as that is."""
        return self.log_odds + self.anchored * np.log(cells.null_plausibility + 1e-300)

    def masses(self, cells: Cells, shapes: Indices, parameters: Array) -> Array:
        """The share of each prior in each cell and then at the null, as (priors, cells)."""
        features, bumps, starts = self._features(cells, shapes, parameters)
        masses = np.add.reduceat(_bump_masses(cells, features, self.curbs[bumps]), starts)
        masses /= masses.sum(axis=1, keepdims=True)
        if not cells.null_plausibility:
            return masses
        nulls = cells.null_plausibility * self._null_shares(shapes, parameters)
        return np.hstack([masses * (1 - nulls), nulls])

    def slopes(self, cells: Cells, shapes: Indices, parameters: Array) -> tuple[Array, Array]:
        """The masses, and their derivatives as (priors, parameters, cells)."""
        features, bumps, starts = self._features(cells, shapes, parameters)
        stepped = _bump_masses(cells, features[:, None] + STEPS, self.curbs[bumps, None])
        rises = stepped[:, 1:] - stepped[:, :1]
        rises[:, 0] *= np.hypot(1, self._anchors(cells, shapes))[:, None]
        changes = self.loadings[bumps].mT @ rises
        masses, changes = np.add.reduceat(stepped[:, 0], starts), np.add.reduceat(changes, starts)
        totals = masses.sum(axis=1, keepdims=True)
        masses /= totals
        changes -= masses[:, None] * changes.sum(axis=2, keepdims=True)
        changes /= STEP * totals[:, None]
        if not cells.null_plausibility:
            return masses, changes
        shares = self._null_shares(shapes, parameters)
        nulls = cells.null_plausibility * shares
        changes = np.concatenate([changes * (1 - nulls[:, None]), 0 * changes[..., :1]], axis=2)
        rise = self.null_logits[shapes, 1:] * nulls * (1 - shares)
        changes[:, self.null_parameter] = np.hstack([-masses * rise, rise])
        return np.hstack([masses * (1 - nulls), nulls]), changes

    def _null_shares(self, shapes: Indices, parameters: Array) -> Array:
        mean, sd = self.null_logits[shapes].T
        return special.expit(mean + sd * parameters[:, self.null_parameter])[:, None]

    def _anchors(self, cells: Cells, shapes: Indices) -> Array:
        """For every bump of every prior, the place from which it is measured."""
        anchors = self.anchored[shapes] * cells.null * (cells.null_plausibility > 0)
        return anchors.repeat(self.bump_counts[shapes])

    def _features(
        self, cells: Cells, shapes: Indices, parameters: Array
    ) -> tuple[Array, Indices, Indices]:
        """For every bump of every prior, its features and its number; where each prior starts."""
        counts = self.bump_counts[shapes]
        ends = counts.cumsum()
        bumps = (self.bump_counts.cumsum()[shapes] - ends).repeat(counts) + np.arange(ends[-1])
        moves = self.loadings[bumps] @ parameters.repeat(counts, axis=0)[:, :, None]
        features = self.base[bumps] + moves[:, :, 0]
        null = self._anchors(cells, shapes)
        features[:, 0] = null + features[:, 0] * np.hypot(1, null)
        features[:, 1] += self.spikes[bumps] * np.log(cells.error) + np.log1p(null**2) / 2
        return features, bumps, ends - counts


def _unknowns(shape: Shape, common: int) -> list[Unknown]:
    """The centre, stand-ins for the parameters that move no bump, and the bumps' own."""
    features = (feature for bump in shape.bumps for feature in bump.features)
    own = dict.fromkeys(feature for feature in features if isinstance(feature, Unknown))
    return [OFF_NULL if shape.anchored else CENTRE, *[NULL_SHARE] * common, *own]


def _affine_map(bump: Bump, unknowns: list[Unknown], most: int) -> Array:
    """Each feature's value at the hyperprior's mean, followed by its loadings."""
    table = np.zeros((5, 1 + most))
    table[0, 1] = unknowns[0].sd
    for row, feature in zip(table, bump.features, strict=True):
        if isinstance(feature, Unknown):
            row[0], row[1 + unknowns.index(feature)] = feature.mean, feature.sd
        else:
            row[0] = feature
    return table


def _bump_masses(cells: Cells, features: Array, curb: Array) -> Array:
    """The mass of bumps in each cell, with the outer cells taking all that lies beyond."""
    offset, skew = features[..., 0], features[..., 3]
    width, share, tail = (np.exp(features[..., column]) for column in (1, 2, 4))
    # A bump that fitted inside one cell could move without changing anything.
    width = np.hypot(width, np.interp(offset, cells.middles, cells.sizes) / 3)
    stretch = np.cosh(skew) * np.sinh(tail * np.arcsinh(curb) / curb) / width
    score = (cells.edges[1:-1] - offset[..., None]) * stretch[..., None]
    score = np.arcsinh(score + np.sinh(skew)[..., None]) - skew[..., None]
    score = np.sinh(score * (curb / tail)[..., None]) / curb[..., None]
    # A logistic stand-in for the normal tail, within 2e-4 of it and several times quicker.
    distance = np.minimum(np.abs(score), 12)
    beyond = share[..., None] / (1 + np.exp(distance * (1.5957691 + 0.0713548 * distance**2)))
    # The distribution function less a step at the median: both tails keep their digits.
    signed = np.zeros((*offset.shape, len(cells.edges)))
    np.copysign(beyond, score, out=signed[..., 1:-1])
    past = np.ones(signed.shape, dtype=bool)
    past[..., 0], past[..., 1:-1] = False, ~np.signbit(score)
    steps = (past[..., 1:] != past[..., :-1]) * share[..., None]
    return signed[..., :-1] - signed[..., 1:] + steps
