import re
import shutil

import matplotlib
import numpy as np
import polars as pl
import pytest

from bestguess import InputError, estimate, priors, shrink

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ODD = ["<script>", "$x^$", "</td><img src=x onerror=alert(1)>", "Zürich", "दिल्ली", "{{ 1 + 1 }}"]
NAMES = [*ODD, *(f"unit {number}" for number in range(1, 35))]
# The odd names are the extremes, so that the pictures show them too.
VALUES = [12000.0, 900, 80, -7, -60, -500, *np.linspace(-3, 3, 33), None]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    table = pl.DataFrame(
        {"site": NAMES, "lift": VALUES, "<b>se": np.linspace(1, 2, 40)}, strict=False
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    result = shrink.means("lift", se="<b>se", data=table, prior=priors.Normal(0, 1000))
    result.report(path, title="<i>Sites</i>", threshold=0)
    return path


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, report):
    """The open report. Whatever a test does with it, it must not fetch, log or alert."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(str(what)))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert events == [report.as_uri()]


def column(page, place=1):
    return page.locator(f"tbody td:nth-child({place})").all_inner_texts()


def test_it_sorts_by_number_with_empty_cells_last(page):
    page.get_by_role("button", name="Show all").click()
    heading = page.get_by_role("button", name="best_guess")
    rising = [NAMES[row] for row in np.argsort(VALUES[:-1])]
    heading.click()
    assert column(page) == [*rising[::-1], "unit 34"]
    heading.click()
    assert column(page) == [*rising, "unit 34"]


def test_it_sorts_names_as_people_count(page):
    page.get_by_role("searchbox").fill("unit")
    page.get_by_role("button", name="site").click()
    assert column(page) == NAMES[6:36]


def test_it_searches_rows_that_are_not_on_show(page):
    assert page.get_by_role("status").inner_text() == "Showing the first 30 of 40 rows."
    for wanted, found in [
        ("UNIT 33", ["unit 33"]),
        ("zurich", ["Zürich"]),
        ("$x^", ["$x^$"]),
        ("?", []),
    ]:
        page.get_by_role("searchbox").fill(wanted)
        assert column(page) == found


def test_names_show_as_text(page):
    page.get_by_role("button", name="Show all").click()
    assert set(column(page)) == set(NAMES)
    assert {"<script>", "$x^$", "दिल्ली"} <= set(page.locator("svg text").all_text_contents())
    assert "for <script>" in page.locator("#findings").inner_text()
    assert page.title() == page.locator("h1").inner_text() == "<i>Sites</i>"
    assert page.locator("script").count() == 1
    assert page.locator("img, i, th b").count() == 0


def test_it_fits_a_phone_with_readable_pictures(page):
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("svg text").first.bounding_box()["height"] > 9


def test_it_prints_the_whole_width_of_the_table(page):
    page.set_viewport_size({"width": 670, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 670
    assert not page.get_by_role("searchbox").is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(column(page)) == len(NAMES)


def test_parts_come_in_order_and_end_with_the_call(report):
    text = report.read_text("utf-8")
    assert re.findall("<h2>(.*)</h2>", text) == ["Findings", "Pictures", "Table", "Notes", "Method"]
    assert "A value is missing." in text
    assert "prior=priors.Normal(mean=0.0, sd=1000.0))\nresult.report(" in text


def test_a_large_table_is_cut_to_its_ends_and_says_so(tmp_path):
    values = np.random.default_rng(0).permutation(20_000) / 1000
    values[7] = np.nan
    settings = dict(matplotlib.rcParams)
    result = shrink.means(values, se=1, prior=priors.Normal(10, 5))
    result.report(tmp_path / "large.html", command="bestguess shrink means")
    text = (tmp_path / "large.html").read_text("utf-8")
    shown = {int(row) - 1 for row in re.findall(r"<tr><td>row (\d+)", text)}
    ranked = np.argsort(values)[:-1]
    assert shown == {7, *ranked[:500], *ranked[-500:]}
    assert "holds 1,001 of the 20,000 rows" in text
    assert "<code>bestguess shrink means</code>" in text
    assert len(text) < 1e6
    assert dict(matplotlib.rcParams) == settings


def test_a_prior_that_does_not_fit_is_among_the_findings(tmp_path):
    shrink.means(500, se=1, prior=priors.Normal(0, 1)).report(tmp_path / "far.html")
    findings = (tmp_path / "far.html").read_text("utf-8").split("<h2>")[1]
    assert "The prior does not fit" in findings


def test_one_sample_gets_its_posterior_and_its_loss(tmp_path):
    estimate.sd([10.1, 10.3]).report(tmp_path / "sd.html")
    text = (tmp_path / "sd.html").read_text("utf-8")
    assert "<td>0.2232" in text
    assert text.count("<svg") == 2


def test_rows_with_no_answer_still_get_a_report(tmp_path):
    estimate.sd([[1, 1], [2, 2]]).report(tmp_path / "ties.html")
    text = (tmp_path / "ties.html").read_text("utf-8")
    assert "<svg" not in text
    assert "<h2>Notes" in text


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"End its name in \.html"):
        estimate.sd([1, 2]).report(tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())
