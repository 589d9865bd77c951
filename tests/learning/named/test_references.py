"""The named families against the answers of ashr, ebnm, metafor, mixsqp, limma and glm.nb."""

import json

import numpy as np
import pytest

from bestguess import shrink

CENTRED_ON_ZERO = [
    "eight_schools",
    "bcg_trials",
    "neighbourhood_effects",
    "prostate_z",
    "asos_ab_tests_metric1",
    "golub_genes",
]
OFF_CENTRE = ["woba_2022", "efron_morris_1970_arcsine"]
PROPORTIONS = ["efron_morris_1970", "rat_tumours", "surgery_nodes"]
RATES = ["insurance_claims", "pump_failures", "scottish_lip_cancer"]


@pytest.fixture
def reference(shared, shared_table):
    def read(stem, method):
        table = shared_table(f"reference/{stem}")
        columns = {name.removeprefix(f"{method}."): values for name, values in table.items()}
        fit = json.loads((shared / f"reference/{stem}.json").read_text())[method]
        return table["row"].astype(int) - 1, columns, fit

    return read


@pytest.fixture
def means(shared_table):
    def read(stem):
        table = shared_table("data/" + stem.removesuffix("_arcsine").removesuffix("_metric1"))
        if "successes" in table:
            return np.sqrt(45) * np.arcsin(2 * table["successes"] / 45 - 1), np.ones(18)
        if "z" in table:
            return table["z"], np.ones_like(table["z"])
        rows = table["metric_id"] == 1 if "metric_id" in table else slice(None)
        return table["estimate"][rows], table["se"][rows]

    return read


@pytest.fixture
def counts(shared_table):
    def fit(stem, family):
        table = shared_table(f"data/{stem}")
        if "trials" in table:
            return shrink.proportions(table["successes"], table["trials"], prior=family)
        exposure, weights = table.get("exposure", 1), table.get("frequency")
        return shrink.rates(table["count"], exposure, weights=weights, prior=family)

    return fit


@pytest.mark.parametrize("stem", CENTRED_ON_ZERO + OFF_CENTRE)
@pytest.mark.parametrize(
    ("family", "method"),
    [
        ("normal", "ebnm_normal"),
        ("point-normal", "ebnm_point_normal"),
        ("point-laplace", "ebnm_point_laplace"),
        ("scale-mixture", "ashr_normal"),
        ("unimodal", "ashr_uniform"),
    ],
)
def test_means(stem, family, method, means, reference):
    values, se = means(stem)
    if stem in CENTRED_ON_ZERO and family == "scale-mixture":
        method += "_tight"
    rows, peer, fit = reference(stem, method)
    centre = "estimate" if stem in OFF_CENTRE and family != "normal" else None
    result = shrink.means(values, se, prior=family, centre=centre)
    assert np.max(np.abs(result.point()[rows] - peer["mean"]) / se[rows]) < 1e-3
    assert np.max(np.abs(result.posterior.std()[rows] - peer["sd"]) / se[rows]) < 2e-3
    assert result.log_likelihood == pytest.approx(fit["loglik"], abs=0.01)


def test_error_rates(means, reference):
    rows, peer, _ = reference("golub_genes", "ashr_normal")
    result = shrink.means(*means("golub_genes"), prior="scale-mixture")
    assert result.false_sign_rate()[rows] == pytest.approx(peer["lfsr"], abs=1e-4)
    assert result.null_probability()[rows] == pytest.approx(peer["lfdr"], abs=1e-4)
    assert result.s_values()[rows] == pytest.approx(peer["svalue"], abs=1e-4)
    assert result.q_values()[rows] == pytest.approx(peer["qvalue"], abs=1e-4)


def test_unimodal_with_estimated_errors(means, reference):
    values, se = means("golub_genes")
    rows, peer, fit = reference("golub_genes", "ashr_uniform_t")
    result = shrink.means(values, se, df=36, prior="unimodal")
    assert np.max(np.abs(result.point()[rows] - peer["mean"]) / se[rows]) < 1e-3
    assert result.log_likelihood == pytest.approx(fit["loglik"], abs=0.01)


def test_normal_is_metafors_maximum_likelihood(means, reference, shared_table):
    values, se = means("bcg_trials")
    _, peer, _ = reference("bcg_trials", "metafor_ML")
    assert shrink.means(values, se, prior="normal").point() == pytest.approx(peer["mean"], abs=1e-6)

    # From metafor 4.8: rma(x, sei=s, mods=~latitude, method="ML"), with logLik and blup.
    latitude = shared_table("data/bcg_trials")["latitude"]
    result = shrink.means(values, se, covariates=latitude, prior="normal")
    assert result.log_likelihood == pytest.approx(-7.685665528, abs=1e-7)
    assert result.point()[0] == pytest.approx(-1.00418375, abs=1e-5)


def test_gamma_with_a_covariate_is_near_glm_nb(shared_table):
    table = shared_table("data/scottish_lip_cancer")
    result = shrink.rates(
        "count", "exposure", covariates="outdoor_share", data=table, prior="gamma"
    )
    # From MASS: logLik(glm.nb(count ~ outdoor_share + offset(log(exposure)))).
    assert result.log_likelihood == pytest.approx(-171.470256, abs=1e-3)


@pytest.mark.parametrize("stem", CENTRED_ON_ZERO + OFF_CENTRE + PROPORTIONS + RATES)
def test_npmle(stem, means, counts, reference):
    if stem in PROPORTIONS + RATES:
        result = counts(stem, "npmle")
    else:
        result = shrink.means(*means(stem), prior="npmle")
    assert result.log_likelihood > reference(stem, "npmle300_polished")[2]["loglik"] - 0.01


@pytest.mark.parametrize("stem", [*PROPORTIONS, "upworthy_arms", *RATES])
def test_beta_and_gamma(stem, counts, reference):
    family, method = ("gamma", "glm_nb") if stem in RATES else ("beta", "direct_ml")
    rows, peer, fit = reference(stem, method)
    result = counts(stem, family)
    names = {"shape": "shape", "rate": "rate"} if stem in RATES else {"a": "alpha", "b": "beta"}
    for ours, theirs in names.items():
        assert getattr(result.prior, ours) == pytest.approx(fit[theirs], rel=1e-5)
    assert result.point()[rows] == pytest.approx(peer["mean"], rel=1e-5)
    assert result.posterior.std()[rows] == pytest.approx(peer["sd"], rel=1e-5)
    assert result.log_likelihood == pytest.approx(fit["loglik"], abs=1e-5)


@pytest.mark.parametrize(
    ("method", "tolerance"), [("plain", 1e-8), ("unequal_df", 1e-8), ("trend", 1e-6)]
)
def test_inverse_gamma(method, tolerance, shared_table, reference):
    table = shared_table("data/golub_genes")
    rows, peer, _ = reference("golub_genes_limma_3.54.1", method)
    result = shrink.variances(
        table["variance"],
        1 + np.arange(table["df"].size) % 36 if method == "unequal_df" else table["df"],
        covariates=table["mean_expression"] if method == "trend" else None,
        prior="inverse-gamma",
    )
    assert result.point("entropy")[rows] == pytest.approx(peer["var_post"], rel=tolerance)
