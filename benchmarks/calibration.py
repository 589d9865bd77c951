"""Do totals, ranks and selections keep their word? Run `python -m benchmarks.calibration`."""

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


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    studies = {shape: study(shape, tables=count) for shape in SHAPES}
    print(f"| {count} tables of 200 rows | {' | '.join(studies)} |")
    print("| --- " * (len(studies) + 1) + "|")
    for figure in studies["heavy"]:
        print(f"| {figure} | {' | '.join(f'{each[figure]:.3g}' for each in studies.values())} |")
