"""Shapes as arrays: the mass that many priors put in each cell, all computed at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.learning.auto.cells import Cells
from bestguess.learning.auto.shapes import CENTRE, Bump, Shape, Unknown
from bestguess.numerics.arrays import Array, Indices

STEP = 1e-6
# A bump as it is, and then with a step in each of its five features.
STEPS = np.vstack([np.zeros(5), STEP * np.eye(5)])


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Shapes whose parameters are standard normal under the hyperprior.

    A bump's features are `base + loadings @ parameters`. The first parameter moves the centre,
    and shapes with fewer than the most are padded with parameters that do nothing.
    """

    log_odds: Array
    dimensions: Indices
    bump_counts: Indices
    base: Array
    loadings: Array
    curbs: Array
    spikes: Array

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> Self:
        members = []
        for shape in shapes:
            mirrored = shape.odds * (1 - shape.upward) * shape.lopsided
            members += [(shape.odds - mirrored, 1, shape.bumps), (mirrored, -1, shape.bumps)]
        members = [member for member in members if member[0] > 0]
        unknowns = [_unknowns(bumps) for _, _, bumps in members]
        most = max(map(len, unknowns))
        maps = np.array(
            [
                _affine_map(bump, own, most) * np.array([side, 1, 1, side, 1])[:, None]
                for (_, side, bumps), own in zip(members, unknowns, strict=True)
                for bump in bumps
            ]
        )
        every_bump = [bump for _, _, bumps in members for bump in bumps]
        return cls(
            log_odds=np.log([odds for odds, _, _ in members]),
            dimensions=np.array([len(own) for own in unknowns]),
            bump_counts=np.array([len(bumps) for _, _, bumps in members]),
            base=maps[..., 0].copy(),
            loadings=maps[..., 1:].copy(),
            curbs=np.array([bump.curb for bump in every_bump], dtype=float),
            spikes=np.array([bump.spike for bump in every_bump], dtype=float),
        )

    def masses(self, cells: Cells, shapes: Indices, parameters: Array) -> Array:
        """The share of each prior in each cell, as (priors, cells)."""
        features, bumps, starts = self._features(cells, shapes, parameters)
        masses = np.add.reduceat(_bump_masses(cells, features, self.curbs[bumps]), starts)
        return masses / masses.sum(axis=1, keepdims=True)

    def slopes(self, cells: Cells, shapes: Indices, parameters: Array) -> tuple[Array, Array]:
        """The masses, and their derivatives as (priors, parameters, cells)."""
        features, bumps, starts = self._features(cells, shapes, parameters)
        stepped = _bump_masses(cells, features[:, None] + STEPS, self.curbs[bumps, None])
        changes = self.loadings[bumps].mT @ (stepped[:, 1:] - stepped[:, :1])
        masses, changes = np.add.reduceat(stepped[:, 0], starts), np.add.reduceat(changes, starts)
        totals = masses.sum(axis=1, keepdims=True)
        masses /= totals
        changes -= masses[:, None] * changes.sum(axis=2, keepdims=True)
        return masses, changes / (STEP * totals[:, None])

    def _features(
        self, cells: Cells, shapes: Indices, parameters: Array
    ) -> tuple[Array, Indices, Indices]:
        """For every bump of every prior, its features and its number; where each prior starts."""
        counts = self.bump_counts[shapes]
        ends = counts.cumsum()
        bumps = (self.bump_counts.cumsum()[shapes] - ends).repeat(counts) + np.arange(ends[-1])
        moves = self.loadings[bumps] @ parameters.repeat(counts, axis=0)[:, :, None]
        features = self.base[bumps] + moves[:, :, 0]
        features[:, 1] += self.spikes[bumps] * np.log(cells.error)
        return features, bumps, ends - counts


def _unknowns(bumps: Sequence[Bump]) -> list[Unknown]:
    features = (feature for bump in bumps for feature in bump.features)
    return [CENTRE, *dict.fromkeys(f for f in features if isinstance(f, Unknown))]


def _affine_map(bump: Bump, unknowns: list[Unknown], most: int) -> Array:
    """Each feature's value at the hyperprior's mean, followed by its loadings."""
    table = np.zeros((5, 1 + most))
    table[0, 1] = CENTRE.sd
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
