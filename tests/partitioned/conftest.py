import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def simulated():
    """Makes a table with columns for every quantity, keys that are spread over it, and gaps."""

    def table(size):
        rng = np.random.default_rng(size)
        unit = rng.integers(size // 3, size=size)
        age = rng.normal(size=size // 3)[unit]
        truth = (rng.standard_t(4, size // 3) + 2 * (rng.random(size // 3) < 0.2))[unit] + age / 2
        se, trials = np.exp(rng.normal(0, 0.4, size)), rng.integers(5, 300, size)
        exposure, df = rng.uniform(1, 9, size), rng.integers(2, 9, size)
        beta = truth + se * rng.normal(size=size)
        beta[rng.integers(size, size=5)] = np.nan
        columns = {
            "id": np.arange(size),
            "unit": [f"u{key}" for key in unit],
            "site": [f"s{min(key % 8, 2)}" for key in unit],
            "ward": np.where(unit % 2, 1, unit % 80),
            "age": age,
            "beta": beta,
            "se": se,
            "df": df,
            "hits": rng.binomial(trials, 1 / (1 + np.exp(1 - truth / 3))),
            "trials": trials,
            "claims": rng.poisson(exposure * np.exp(np.tanh(truth))),
            "years": exposure,
            "variance": np.exp(truth / 2) * rng.chisquare(df) / df,
        }
        return pl.DataFrame(columns, nan_to_null=True)

    return table


@pytest.fixture
def in_parts(tmp_path):
    """Writes a frame as parts that start at the given rows, and returns their folder."""

    def write(frame, starts, suffix="parquet", name="parts"):
        (folder := tmp_path / name).mkdir()
        for number, (start, stop) in enumerate(zip(starts, [*starts[1:], None], strict=True)):
            getattr(frame[start:stop], f"write_{suffix}")(folder / f"part-{number}.{suffix}")
        return folder

    return write


@pytest.fixture(scope="session")
def assert_same():
    """Checks two outputs: the answers to 1e-6 of each row's posterior SD, the rest exactly."""

    def check(found, expected):
        assert found.schema == expected.schema
        spread = expected["posterior_sd"].replace(np.inf, None)
        # That SD is less than the standard error. Where there is none, the interval stands in.
        scale = (
            spread.fill_null((expected["upper"] - expected["lower"]) / 4)
            .fill_null(0)
            .fill_nan(0)
            .to_numpy()
        )
        for name, cells in expected.with_columns(posterior_sd=spread).to_dict().items():
            if not cells.dtype.is_float():
                assert found[name].to_list() == cells.to_list(), name
                continue
            ours, theirs = found[name].to_numpy(), cells.to_numpy()
            close = np.isclose(ours, theirs, rtol=1e-12, atol=1e-6 * scale, equal_nan=True)
            assert close.all(), (name, np.nanmax(np.abs(ours - theirs)[~close] / scale[~close]))

    return check
