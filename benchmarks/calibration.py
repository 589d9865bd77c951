"""Do totals, ranks, selections and raw replicates keep their word?

Run `python -m benchmarks.calibration [decisions | replicates] [TABLES]`.
"""

import sys
from collections.abc import Callable

import numpy as np
from scipy import special

from bestguess import shrink

Shape = Callable[[np.random.Generator, int], np.ndarray]

SHAPES: dict[str, Shape] = {
    "heavy": lambda rng, size: 0.7 * rng.standard_t(3, size),
    "sparse": lambda rng, size: np.where(rng.random(size) < 0.9, 0, rng.normal(0, 4, size)),
}
FDR = 0.1


def benjamini_hochberg(p_values: np.ndarray, rate: float) -> np.ndarray:
    from scipy.stats import false_discovery_control

    return false_discovery_control(p_values) <= rate


def one_table(shape: Shape, size: int, rng: np.random.Generator) -> dict[str, float]:
    se, truth = np.exp(rng.normal(0, 0.4, size)), shape(rng, size)
    value = truth + se * rng.normal(size=size)
    result = shrink.means(value, se=se)
    found = {}
    for name, mask in (("winners", value / se > 1.96), ("positives", value > 0)):
        total, real = result.total(mask), truth[mask].sum()
        lower, upper = total.interval(0.95)
        found[f"{name}: bias"] = total.point() - real
        found[f"{name}: raw bias"] = total.raw - real
        found[f"{name}: 95% coverage"] = lower <= real <= upper
    # The random second key puts equal truths in a random order.
    ranks = 1 + np.argsort(np.lexsort((rng.random(size), -truth)))
    lower, upper = result.ranks().interval(0.9)
    found["ranks: 90% coverage"] = np.mean((lower <= ranks) & (ranks <= upper))
    chosen = result.select(above=0, fdr=FDR)
    found["false discovery rate"] = (truth[chosen] <= 0).sum() / max(chosen.sum(), 1)
    found["discoveries"] = chosen.sum()
    found["discoveries by BH"] = benjamini_hochberg(special.ndtr(-value / se), FDR).sum()
    return found


def study(shape: str, *, tables: int, size: int = 200, seed: int = 0) -> dict[str, float]:
    """Each figure's mean over simulated tables."""
    rng = np.random.default_rng([seed, size])
    found = [one_table(SHAPES[shape], size, rng) for _ in range(tables)]
    return {name: float(np.mean([each[name] for each in found])) for name in found[0]}


def ideal_means(readings: np.ndarray) -> np.ndarray:
    """The posterior means under the true priors: N(0, 1), and 6/χ²(6) for the variances."""
    grid = np.linspace(-6, 6, 601)[:, None]
    squares = ((readings - grid[:, :, None]) ** 2).sum(axis=2)
    # The variance integrates out to a Student likelihood.
    weight = np.exp(-(grid**2) / 2) * (6 + squares) ** (-(6 + readings.shape[1]) / 2)
    return (grid * weight).sum(axis=0) / weight.sum(axis=0)


def replicate_study(groups: int, replicates: int, *, tables: int) -> tuple[float, float]:
    """The coverage of 95% intervals, and the squared error over that under the true priors."""
    rng, found = np.random.default_rng([groups, replicates]), []
    for _ in range(tables):
        truth, variance = rng.normal(0, 1, groups), 6 / rng.chisquare(6, groups)
        readings = rng.normal(truth, np.sqrt(variance), (replicates, groups)).T
        result = shrink.means(readings)
        lower, upper = result.interval()
        errors = [(guess - truth) ** 2 for guess in (result.point(), ideal_means(readings))]
        found.append([(lower <= truth) & (truth <= upper), *errors])
    covered, ours, ideal = np.mean(found, axis=(0, 2))
    return float(covered), float(ours / ideal)


def print_decisions(tables: int = 400) -> None:
    studies = {shape: study(shape, tables=tables) for shape in SHAPES}
    print(f"\n| {tables} tables of 200 rows | {' | '.join(studies)} |")
    print("| --- " * (len(studies) + 1) + "|")
    for figure in studies["heavy"]:
        print(f"| {figure} | {' | '.join(f'{each[figure]:.3g}' for each in studies.values())} |")


def print_replicates(tables: int = 200) -> None:
    print("\n| Groups | Replicates | Tables | 95% coverage | Squared error over the ideal |")
    print("| ---: " * 5 + "|")
    # Larger tables vary less, so fewer of them will do.
    for groups, count in ((8, tables), (30, tables // 3 or 1), (1000, tables // 20 or 1)):
        for replicates in (2, 3, 6):
            covered, ratio = replicate_study(groups, replicates, tables=count)
            print(f"| {groups:,} | {replicates} | {count} | {covered:.1%} | {ratio:.3f} |")


if __name__ == "__main__":
    parts = {"decisions": print_decisions, "replicates": print_replicates}
    counts = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for part in [word for word in sys.argv[1:] if not word.isdigit()] or parts:
        parts[part](*counts)
