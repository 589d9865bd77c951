"""The Bayes estimate under any loss, and the expected loss of any value."""

from dataclasses import replace

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.errors import InputError
from bestguess.losses import Intrinsic, Loss, LossLike, RatioLoss, parse
from bestguess.models.belief import Belief
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Numbers, per_row, pick, quiet, stack
from bestguess.numerics.roots import find_root

_SCAN = (-3.0, -1.5, -0.7, 0.0, 0.7, 1.5, 3.0)


def loss_for(quantity: Quantity, loss: LossLike | None) -> Loss:
    """The loss that the user means, for this quantity."""
    chosen = parse(quantity.default_loss if loss is None else loss)
    if not isinstance(chosen, RatioLoss):
        return chosen
    if quantity.lower < 0:
        raise InputError(
            f"The {chosen} loss is on the ratio of guess to truth, and the {quantity.name} can be "
            "negative. Use a loss on the difference, such as squared or absolute."
        )
    return replace(chosen, power=quantity.power)


@quiet
def point(belief: Belief, loss: Loss) -> Array:
    """The value with the least expected loss: infinite or NaN where there is none."""
    if isinstance(loss, Intrinsic):
        return belief.intrinsic_estimate()
    best = loss.best(belief.posterior)
    return searched_best(belief.posterior, loss) if best is None else best


@quiet
def expected_loss(belief: Belief, loss: Loss, value: Array) -> Array:
    if isinstance(loss, Intrinsic):
        return belief.expected_discrepancy(value) / belief.observations
    expected = loss.expected(belief.posterior, value)
    return integrated_loss(belief.posterior, loss, value) if expected is None else expected


def integrated_loss(posterior: Distribution, loss: Loss, value: Numbers) -> Array:
    """The expected loss by quadrature."""

    def ask(block: Distribution, guess: Array) -> Array:
        if guess.ndim > 1:
            return np.stack([ask(block, each) for each in guess])
        return _expected(block, loss, guess)

    return posterior.solve(ask, np.atleast_1d(value), cost=QUADRATURE, smooth="linear")


def searched_best(posterior: Distribution, loss: Loss) -> Array:
    """The Bayes estimate by search."""
    return posterior.solve(lambda block: _search(block, loss), cost=QUADRATURE, smooth="linear")


def _expected(block: Distribution, loss: Loss, guess: Array) -> Array:
    return block.expect(lambda truth: loss(guess, truth), [guess])


def _search(block: Distribution, loss: Loss) -> Array:
    back = block.coordinate.back
    centre, width = block.rough()
    width = np.where(width > 0, width, 1e-3 * np.abs(centre) + 1e-9)

    def at(u: Array) -> Array:
        return per_row(_expected(block, loss, np.atleast_1d(back(u))), block.size)

    # A coarse scan first, as a bounded loss can have a minimum under each mode.
    grid = per_row(stack(*(centre + step * width for step in _SCAN)), block.size)
    scanned = np.nan_to_num([at(u) for u in grid], nan=np.inf, posinf=np.inf)
    start, nudge = pick(grid, scanned.argmin(axis=0)), 1e-4 * width
    root = find_root(lambda u: at(u + nudge) - at(u - nudge), start, width / 2, tolerance=1e-9)
    best, least = back(root), at(root)
    # The least loss often sits on a point mass, at a corner that a difference rounds off.
    for atom in block.atoms():
        there = _expected(block, loss, atom)
        better = there <= np.nan_to_num(least, nan=np.inf)
        best, least = np.where(better, atom, best), np.where(better, there, least)
    return np.where(np.isfinite(least), best, np.nan)
