"""The risk of the user's own estimator of a spread, by simulation."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, floats, take
from bestguess.numerics.blocks import BLOCK, slices
from bestguess.risk.criteria import Contest, Record, nearer

Function = Callable[..., Any]


def apply(function: Function, samples: Array) -> Array:
    """The estimate from each row: in one call if the function takes `axis`, as NumPy's do."""
    takes_axis = False
    with suppress(ValueError):  # some built-in functions have no signature
        takes_axis = "axis" in inspect.signature(function).parameters
    advice = "It is given an array of readings, and must give one number."
    try:
        estimates = floats(function(samples, axis=-1) if takes_axis else [*map(function, samples)])
    except (TypeError, ValueError) as error:
        raise InputError(f"The estimator failed: {error}. {advice}") from error
    if estimates.shape != samples.shape[:1] or np.isnan(estimates).any():
        raise InputError(f"The estimator gave NaN, or several numbers. {advice}")
    return estimates


def simulate(
    function: Function, contest: Contest, *, target_mean: float, simulations: int, seed: int
) -> tuple[Record, Array]:
    """The record in each setting, and the standard error of the risk.

    One seed gives every estimator the same samples, so differences are surer than the risks.
    """
    sd, truth = contest.true ** (contest.power / 2), floats(contest.true)
    figures = np.empty((4, contest.sampling.size))
    for row, (n, offset) in enumerate(
        zip(contest.sampling.n, contest.sampling.offset, strict=True)
    ):
        rng, rival = np.random.default_rng(seed), take(contest.rival, slice(row, row + 1))
        estimates, rival_ratios = np.empty((2, simulations))
        for block in slices(simulations, max(16 * BLOCK // int(n), 1)):
            standard = offset + rng.standard_normal((block.stop - block.start, int(n)))
            estimates[block] = apply(function, target_mean + sd * standard)
            squares = n * standard.var(axis=1)
            t = np.abs(standard.mean(axis=1)) * np.sqrt(n / squares)
            rival_ratios[block] = squares / rival(t)
        costs, rivals = contest.loss(estimates, truth), contest.guess(rival_ratios)
        if np.isnan(costs).any():
            raise InputError(
                f"The estimator gave {estimates[np.isnan(costs)][0]:.4g}, which has no "
                f"{contest.loss} loss. Make its estimates positive, or choose another loss."
            )
        # The same formula, summed in another order, is a tie.
        rivals = np.where(np.isclose(estimates, rivals, rtol=1e-9, atol=0), estimates, rivals)
        wins = np.where(np.isnan(rivals), np.nan, nearer(costs, contest.loss(rivals, truth)))
        error = costs.std(ddof=1) / np.sqrt(simulations)
        figures[:, row] = costs.mean(), estimates.mean() - truth, wins.mean(), error
    return Record(*figures[:3]), figures[3]
