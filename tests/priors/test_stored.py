"""Priors saved by release 0.1.0 open, and give the answers that they gave then.

That release wrote the files in `version_1`, and computed `version_1_answers.json` from them.
Neither is ever to be made again with later code. It could not save a learned prior that follows
the error, so that one was written down as a `Trending`.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bestguess import InputError, priors, shrink

FOLDER = Path(__file__).parent / "version_1"
RELEASED = json.loads(FOLDER.with_name("version_1_answers.json").read_text("utf-8"))


def assert_as_released(name, prior):
    """To 1e-5 of each interval's width, which leaves room for another way to integrate."""
    case = RELEASED[name]
    result = getattr(shrink, case["verb"])(**case["rows"], prior=prior)
    then = np.array([case["point"], case["lower"], case["upper"]])
    width = then[2] - then[1] + 1e-3
    assert_allclose([result.point(), *result.interval()] / width, then / width, atol=1e-5, rtol=0)


def test_every_file_is_of_version_1_and_has_its_answers():
    versions = {path.stem: json.loads(path.read_bytes())["version"] for path in FOLDER.iterdir()}
    assert versions == dict.fromkeys(RELEASED, 1)


@pytest.mark.parametrize("name", RELEASED)
def test_an_old_file_gives_its_old_answers(name):
    assert_as_released(name, priors.load(FOLDER / f"{name}.json"))


@pytest.mark.parametrize("name", RELEASED)
def test_an_old_prior_that_is_saved_again_keeps_them(name, tmp_path):
    priors.load(FOLDER / f"{name}.json").save(tmp_path / "again.json")
    assert_as_released(name, tmp_path / "again.json")


def test_an_old_prior_of_ratios_still_knows_its_scale(tmp_path):
    priors.load(FOLDER / "default_ratios.json").save(tmp_path / "again.json")
    for path in (FOLDER / "default_ratios.json", tmp_path / "again.json"):
        with pytest.raises(InputError, match="logs of ratios"):
            shrink.means(2, se=0.3, prior=path)
