"""How far the truth is expected to lie on each side of a threshold."""

from dataclasses import replace

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.beta import Beta
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Line, MappedBlock
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Normal
from bestguess.numerics.arrays import Array, floats, stack


def distances(block: Distribution, threshold: Array) -> Array:
    """E max(threshold − truth, 0) and E max(truth − threshold, 0), for one block of rows."""
    if (formula := _by_formula(block, threshold)) is not None:
        return np.maximum(formula, 0.0)
    return stack(
        block.expect(lambda truth: np.maximum(threshold - truth, 0), [threshold]),
        block.expect(lambda truth: np.maximum(truth - threshold, 0), [threshold]),
    )


def _by_formula(block: Distribution, threshold: Array) -> Array | None:
    match block:
        case Point(value):
            return np.maximum(stack(threshold - value, value - threshold), 0.0)
        case Normal(centre, sd):
            lead, bulge = centre - threshold, sd * (sd * block.pdf(threshold))
            return stack(bulge - lead * block.cdf(threshold), bulge + lead * block.sf(threshold))
        case Beta(a, b):
            return _by_weighting(block, Beta(a + 1, b), threshold)
        case Gamma(shape, _, power) if not np.any(shape + power <= 0):
            return _by_weighting(block, replace(block, shape=shape + power), threshold)
        case MappedBlock(source, Line() as line):
            own = _by_formula(source, line.undo(threshold, source))
            return None if own is None else line.stretch * own
        case Mixture(parts):
            total = floats(0.0)
            for part in parts:
                if (own := _by_formula(part.components, np.atleast_2d(threshold))) is None:
                    return None
                total = total + part.weigh(own)
            return total
    return None


def _by_weighting(block: Distribution, weighted: Distribution, threshold: Array) -> Array:
    """`weighted` has the density of `block` times x over its mean."""
    mean = block.mean()
    return stack(
        threshold * block.cdf(threshold) - mean * weighted.cdf(threshold),
        mean * weighted.sf(threshold) - threshold * block.sf(threshold),
    )
