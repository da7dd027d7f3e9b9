"""Tables, as a reader uses them in a browser."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ov_assets.reports.page import Page, Section, Table, render
from ov_assets_tests.firefox import ENTER, firefox, needs_firefox
from ov_assets_tests.orchestration.browser import browsing, serious_barriers

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
FRAME = pd.DataFrame(
    {
        "Sample": ["P-10", "P-9", '=SUM(1,"2")', "TCGA-04-1331"],
        "Days": [1200.5, -3, np.nan, 45],
        "AUC": ["0.9 (0.8 to 1.0)", "0.75 (0.6 to 0.8)", "0.61 (0.5 to 0.7)", "0.8 (0.7 to 0.9)"],
    }
)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    file = tmp_path_factory.mktemp("tables") / "page.html"
    file.write_text(render(Page("t", "s", [], [], [Section("n", [Table(FRAME, "Rows.")])])), encoding="utf-8")
    with browsing([]) as page:
        yield page, file.as_uri()


@pytest.fixture
def page(opened):
    opened[0].goto(opened[1])
    return opened[0]


def shown(page):
    return page.locator("tbody tr:visible td:first-child").all_inner_texts()


@pytest.mark.parametrize(
    ("column", "rising", "falling"),
    [("Sample", [2, 1, 0, 3], [3, 0, 1, 2]), ("Days", [1, 3, 0, 2], [0, 3, 1, 2]), ("AUC", [2, 1, 3, 0], [0, 3, 1, 2])],
)
def test_a_column_sorts_by_keyboard_up_down_and_back_with_gaps_last(page, column, rising, falling):
    for order in (rising, falling, [0, 1, 2, 3]):
        page.get_by_role("button", name=column).press("Enter")
        assert shown(page) == FRAME.Sample[order].tolist()


@pytest.mark.parametrize(("query", "rows"), [("tcga.04.1331", [3]), ("p 0.75", [1]), ("1200", [0]), ("x", [])])
def test_a_search_keeps_the_rows_with_all_its_words_however_an_id_is_punctuated(page, query, rows):
    page.get_by_label("Search Table 1").fill(query)
    assert shown(page) == FRAME.Sample[rows].tolist()


def test_a_saved_table_has_plain_numbers_and_no_formula(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    saved = pd.read_csv(download.value.path(), encoding="utf-8-sig")
    assert saved.Sample.tolist() == ["P-10", "P-9", '\'=SUM(1,"2")', "TCGA-04-1331"]
    np.testing.assert_allclose(saved.Days, FRAME.Days, atol=0.5)


def test_a_page_follows_dark_mode_and_prints_on_white(page):
    def background(**media):
        page.emulate_media(**media)
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    assert background(color_scheme="dark") == "rgb(20, 24, 29)"
    assert background(media="print") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(("width", "scheme"), [(375, "dark"), (1600, "light")])
def test_a_page_fits_its_screen_and_has_no_barrier(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media="screen", color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert serious_barriers(page) == []


@needs_firefox
@pytest.mark.slow
def test_firefox_sorts_and_searches_by_keyboard(opened, tmp_path):
    first_cells = "[...document.querySelectorAll('tbody tr:not([hidden]) td:first-child')].map((it) => it.textContent)"
    with firefox(tmp_path) as tab:
        for width in (375, 1600):
            tab.open(opened[1], width)
            tab.type("th:nth-child(2) button", ENTER)
            assert tab.value(first_cells) == FRAME.Sample[[1, 3, 0, 2]].tolist()
            tab.type("[type=search]", "tcga.04")
            assert tab.value(first_cells) == ["TCGA-04-1331"]
            assert tab.value("document.documentElement.scrollWidth") <= width
