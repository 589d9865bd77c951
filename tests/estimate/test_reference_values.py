"""Every figure of a table that was computed twice, by other methods, to 11 digits or more."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import optimize

from bestguess import estimate


def sd_of(row):
    return np.sqrt(row["ss"] / row["df"])


def two_samples(row, difference):
    return {"sample_mean": (difference, 0), "sample_sd": (1, 1), "n": (row["n1"], row["n2"])}


def with_unit_error(row):
    return estimate.mean(sample_mean=0, sample_sd=np.sqrt(row["n"]), n=row["n"], df=row["df"])


def pooled_error(row):
    return np.sqrt(1 / row["n1"] + 1 / row["n2"])


CALLS = {
    "normal sigma": lambda r: estimate.sd(sample_sd=sd_of(r), n=r["n"]),
    "normal_known_mean sigma": lambda r: estimate.sd(np.ones(int(r["n"])), known_mean=0),
    "regression sigma": lambda r: estimate.sd(sample_sd=sd_of(r), n=r["n"], df=r["df"]),
    "exponential rate": lambda r: estimate.failure_rate(total_time=r["total_time"], n=r["r"]),
    "poisson rate": lambda r: estimate.rate(r["r"], r["exposure"]),
    "binomial p": lambda r: estimate.proportion(r["r"], r["n"]),
    "two_normals variance_ratio": lambda r: estimate.variance_ratio(
        sample_sd=(np.sqrt(r["var_ratio"]), 1), n=(r["n1"], r["n2"])
    ),
    "bivariate_normal correlation": lambda r: estimate.correlation(
        sample_correlation=r["corr"], n=r["n"]
    ),
    "normal standardized_mean": lambda r: estimate.effect_size(
        sample_mean=r["t"], sample_sd=np.sqrt(r["n"]), n=r["n"]
    ),
    "two_normals_common_sigma standardized_difference": lambda r: estimate.effect_size(
        **two_samples(r, r["t"] * pooled_error(r))
    ),
    "two_poissons rate_ratio": lambda r: estimate.rate_ratio((r["r1"], r["r2"])),
    "normal mean": with_unit_error,
    "regression coefficient": with_unit_error,
    "two_normals_common_sigma difference": lambda r: estimate.difference(
        **two_samples(r, 0) | {"sample_sd": 1 / pooled_error(r)}, equal_sd=True
    ),
    "uniform theta": lambda r: estimate.uniform_maximum(sample_maximum=r["maximum"], n=r["n"]),
    "normal mean_and_sigma": lambda r: estimate.mean_and_sd(
        sample_mean=0, sample_sd=sd_of(r), n=r["n"]
    ),
}


def figures(result, quantity, level, null):
    """Yields our value of each figure; a region gives its two ends and its threshold at once."""
    if quantity == "estimate":
        return {quantity: result.point()}
    if quantity == "d":
        return {quantity: result.test(null).statistic}
    if quantity == "d_min":
        return {quantity: result.test(result.point()).least}
    if quantity == "estimate_sigma":
        return {quantity: result.point()[1]}
    if quantity.startswith("critical_t"):
        height = np.log(int(quantity.removeprefix("critical_t_log")))
        return {quantity: optimize.brentq(lambda t: result.test(t).statistic - height, 0, 1e4)}
    if hasattr(result, "region"):
        return {quantity: result.region(level).threshold}
    lower, upper = result.interval(level, kind="intrinsic")
    threshold = result.test(np.array([lower, upper])).statistic.max()
    return {"region_lower": lower, "region_upper": upper, "region_threshold": threshold}


@pytest.mark.parametrize("model", CALLS)
def test_every_figure_is_reproduced(model, shared_table):
    table = shared_table("reference/intrinsic")
    rows = [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    rows = [row for row in rows if f"{row['model']} {row['target']}" == model]
    assert rows
    known = defaultdict(dict)
    for row in rows:
        null = row["null"] if np.isnan(row["null2"]) else (row["null"], row["null2"])
        case = known[
            str([cell for name, cell in row.items() if name not in ("quantity", "value", "digits")])
        ]
        if row["quantity"] not in case:
            case |= figures(CALLS[model](row), row["quantity"], row["level"], null)
        assert case[row["quantity"]] == pytest.approx(row["value"], rel=1e-8, abs=1e-11), row
