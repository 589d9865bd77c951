"""How far to shrink a trend's own coefficients.

Fitted freely, many coefficients soak up luck, and the rows that they lift are taken for winners.
So those of one factor's categories share a normal prior, as do those of all numeric covariates.
Its SD has a half-Cauchy hyperprior (Gelman 2006), and is averaged over.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bestguess.numerics.arrays import Array, Indices
from bestguess.priors.conditional import Term

_LOG_RATIOS = np.linspace(-12, 8, 401)


def kindred_columns(terms: Sequence[Term]) -> list[Indices]:
    """The columns of the design that share a prior. The first, the intercept, has none."""
    kinds = [number if term.levels else -1 for number, term in enumerate(terms)]
    of_column = np.repeat(kinds, [term.width for term in terms])
    return [1 + np.flatnonzero(of_column == kind) for kind in dict.fromkeys(kinds)]


def learned_ridge(
    ridge: Array, information: Array, pull: Array, kindred: list[Indices], scale: float
) -> Array:
    """Each coefficient's prior precision, updated one set at a time.

    The rows alone give the coefficients b by `information @ b = pull`. `scale` is the hyperprior's.
    """
    ridge, variances = ridge.copy(), (scale * np.exp(_LOG_RATIOS))[:, None] ** 2
    for own in kindred * (3 if len(kindred) > 1 else 1):
        # What the rows say of this set, with the others integrated out, in independent directions.
        rest = np.setdiff1d(np.arange(ridge.size), own)
        others = information[np.ix_(rest, rest)] + np.diag(ridge[rest])
        explained = np.linalg.solve(others, information[np.ix_(rest, own)]).T
        left = information[np.ix_(own, own)] - explained @ information[np.ix_(rest, own)]
        precisions, directions = np.linalg.eigh(left)
        scores = (pull[own] - explained @ pull[rest]) @ directions
        seen = precisions > 1e-11 * information[own, own].max()
        if not seen.any():
            continue
        precisions, scores = precisions[seen], scores[seen]
        gains = variances * precisions
        log_likelihood = (variances * scores**2 / (1 + gains) - np.log1p(gains)).sum(axis=1) / 2
        chances = special.softmax(log_likelihood - np.log(np.cosh(_LOG_RATIOS)))
        # The one prior that shrinks a typical direction as far as they do on average.
        gain = gains.mean(axis=1)
        lost, kept = chances @ (1 / (1 + gain)), chances @ (gain / (1 + gain))
        ridge[own] = precisions.mean() * lost / kept
    return ridge
