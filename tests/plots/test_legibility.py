import re

import numpy as np
import pytest

from bestguess import priors, shrink

LIFTS = {"lift $": np.random.default_rng(0).normal(0, 3, 200), "se": np.linspace(0.5, 2, 200)}


@pytest.fixture(scope="module")
def lifts():
    return shrink.means("lift $", se="se", data=LIFTS, prior=priors.Normal(0, 2))


def test_an_axis_has_the_columns_name_and_no_line_crosses_the_gap(lifts, tmp_path):
    ax = lifts.plot("forest", threshold=0, path=tmp_path / "forest.png")
    [gap] = (text for text in ax.texts if "more rows" in text.get_text())
    assert ax.get_xlabel() == "lift $"
    assert gap.get_position()[0] < 0
    assert gap.get_horizontalalignment() == "right"


def test_a_crowded_funnel_shows_only_measurements(lifts, tmp_path):
    labels = [line.get_label() for line in lifts.plot("funnel", path=tmp_path / "f.png").lines]
    assert "Measured" in labels
    assert "Best guess" not in labels


def test_a_report_has_its_verdicts_before_the_figures_behind_them(lifts, tmp_path):
    lifts.report(tmp_path / "report.html", threshold=0, decide=True, top=3)
    page = (tmp_path / "report.html").read_text("utf-8")
    names = re.findall(r'<button type="button">(.*?)</button>', page)
    assert names[5:9] == ["upper", "selected", "act", "prob_above"]
    assert "Noise scatters" in page


def test_a_prior_wider_than_the_data_is_said_to_be_so(tmp_path):
    schools = shrink.means([28, 8, -3, 7, -1, 1, 18, 12], se=[15, 10, 16, 11, 9, 11, 10, 18])
    schools.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "reaches further than these measurements" in page
    assert "Noise scatters" not in page
