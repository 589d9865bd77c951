"""Ranks, totals and choices, against the direct way of computing each."""

import sys
from collections.abc import Iterator

import numpy as np
from scipy import integrate, special, stats

from benchmarks.harness import Row, agree, effects, peak_megabytes, timed
from bestguess import priors, shrink

_RANKS = """
from benchmarks.harness import effects
from bestguess import shrink
value, se = effects(100_000)
ranks = shrink.means(value, se=se).ranks()
ranks.point(), ranks.interval(0.9), ranks.prob_top(100)
"""


def _ranked(result):
    ranks = result.ranks()
    return ranks.point(), ranks.interval(0.9)


def _all_pairs(mean, sd):
    blocks = np.array_split(np.arange(mean.size), 200)
    chances = (
        special.ndtr((mean - mean[rows, None]) / np.hypot(sd, sd[rows, None])) for rows in blocks
    )
    return 0.5 + np.concatenate([block.sum(axis=1) for block in chances])


def _ranks() -> Iterator[Row]:
    value, se = effects(10_000)
    result = shrink.means(value, se=se, prior=priors.Normal(0, 1))
    ours, (ranks, _) = timed(lambda: _ranked(result))
    theirs, exact = timed(lambda: _all_pairs(result.point(), result.posterior.std()), repeats=1)
    agree(ranks, exact, 0.001 * value.size, "expected ranks")
    yield Row("ranks and their intervals, 10,000 rows", ours, "all pairs, ranks alone", theirs)

    small, large = (shrink.means(*effects(size)) for size in (25_000, 100_000))
    scaled = timed(lambda: _ranked(small))[0] * 4 * np.log(100_000) / np.log(25_000)
    ours = timed(lambda: _ranked(large))[0]
    yield Row("the same with `auto`, 100,000 rows", ours, "25,000 scaled by n log n", scaled, 0.8)
    peak = peak_megabytes(sys.executable, "-c", _RANKS)
    yield Row("its peak memory, with the top 100", peak, "the limit", 1000, 1, "MB")


def _choices() -> Iterator[Row]:
    value, se = effects(1_000_000)
    given = shrink.means(value, se=se, prior=priors.Normal(0, 1))
    ours, choice = timed(lambda: given.decide(0))
    peers = list(map(stats.norm, given.point()[:20], given.posterior.std()[:20]))
    theirs, losses = timed(lambda: [integrate.quad(each.sf, 0, np.inf)[0] for each in peers])
    agree(choice.loss_if_not[:20], losses, 1e-7, "expected losses")
    yield Row("`decide`, 1,000,000 rows", ours, "`quad`, scaled from 20 rows", theirs * 50_000)

    def fitted():
        result = shrink.means(value, se=se)
        return result, result.point(), result.interval()

    usual, (result, *_) = timed(fitted, repeats=2)
    further = {
        "`decide`": lambda: result.decide(0),
        "`select` at a false discovery rate": lambda: result.select(above=0, fdr=0.1),
        "`total` of the positive rows": lambda: result.total(value > 0).interval(),
        "`s_values`": result.s_values,
        "`check`": result.check,
    }
    for name, work in further.items():
        ours = timed(work, repeats=1)[0]
        yield Row(f"{name} with `auto`, 1,000,000 rows", ours, "the fit with intervals", usual)


def rows() -> Iterator[Row]:
    yield from _ranks()
    yield from _choices()
