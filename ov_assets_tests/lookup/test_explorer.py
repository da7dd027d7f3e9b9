import io
import shlex
import shutil
from functools import partial
from html import unescape

import httpx
import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.explorer.page import explore
from ov_assets.reports.server import serving_reports
from ov_assets_tests.firefox import ENTER, TAB, firefox, needs_firefox
from ov_assets_tests.orchestration.browser import browsing, free_ports, serious_barriers, wait_until
from ov_assets_tests.projects import ov_table
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(lab):
    folder, (port,) = lab[0].folder, free_ports(1)
    with (
        serving_reports(folder.reports, port, partial(explore, folder)),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as client,
    ):
        yield client


def test_plots_have_rs_tests_on_each_patient_once(lab, tmp_path):
    project, samples = lab
    patients = samples[samples.diagnosis == "tumor"].drop_duplicates("patient_id")
    code = """
        do.call(rbind, lapply(split(d, d$cohort), function(own) data.frame(
            site = kruskal.test(MUC16 ~ site, own)$p.value,
            column = wilcox.test(MUC16 ~ TP53, own, exact = FALSE, correct = FALSE)$p.value,
            CCNE1 = cor.test(own$MUC16, own$CCNE1, method = "spearman", exact = FALSE)$p.value)))
    """
    expected = run_r(tmp_path, code, d=patients[["cohort", "site", "TP53", "MUC16", "CCNE1"]])
    for by in ("site", "column:TP53", "CCNE1"):
        found = project.plot("MUC16", by).statistics
        assert found.n.tolist() == [78, 43, 121]
        np.testing.assert_allclose(found.p_value[:2], expected[by.partition(":")[0]], rtol=1e-6)
    assert project.plot("site", "MUC16").statistics.equals(project.plot("MUC16", "site").statistics)
    assert set(project.plot("MUC16", "diagnosis").points.x) == {"tumor", "healthy"}
    with pytest.raises(InputError, match="one is a number"):
        project.plot("site", "column:TP53")


@pytest.mark.parametrize(
    "query",
    [
        "name=muc16&cut=tertiles&adjust=age,+stage&if=site&sign=!%3D&value=<B>%3Dperitoneum&if=hrd&sign=>&value=32",
        "name=MUC16&view=values&by=site&cohort=big&if=somatic:BRCA1&sign=%3D&value=wild+type",
    ],
)
def test_the_pages_command_gives_its_table(lab, site, query):
    page = site.get(f"/explore?{query}")
    assert page.status_code == 200, page.text[-3000:]
    assert "<b>=" not in page.text.casefold()
    command = shlex.split(unescape(page.text.partition("<pre><code>")[2].partition("</code>")[0]))
    saved = pd.read_csv(io.StringIO(site.get(f"/explore.csv?{query}").text))
    pd.testing.assert_frame_equal(saved, ov_table(lab[0].folder.root, *command[1:-2]))
    assert saved.n.max() < 110


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"name": "<script>"}, '"<script>" is no field'),
        ({"name": "MUC16", "if": "site", "sign": "=", "value": "x' OR true --"}, "site has no value"),
        ({"name": "MUC16", "if": "age", "sign": ">", "value": "0 OR true"}, "age is a number"),
        ({"name": "MUC16", "if": "age", "sign": "> 0 OR 1 >", "value": "0"}, "needs a name, a comparison"),
        ({"name": "MUC16", "view": "values"}, "to set MUC16 against"),
        ({"name": "x" * 201}, "200 characters"),
    ],
)
def test_every_input_is_text(site, query, message):
    page = site.get("/explore", params=query)
    assert page.status_code == 400
    assert message in unescape(page.text)
    assert page.text.count("<script>") == 1


def test_it_opens_no_file_and_answers_no_other_site(lab, site):
    assert "is no field" in site.get("/explore", params={"name": str(lab[0].folder.root / "signature.csv")}).text
    foreign = {"Host": "other.test", "Origin": "http://other.test", "Referer": f"{site.base_url}0/"}
    for header in [*foreign.items(), ("Sec-Fetch-Site", "cross-site")]:
        assert site.get("/explore.csv?name=age", headers=[header]).status_code == 403


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_visitor_gets_curves_by_keyboard_and_values_on_a_phone(site):
    requested = []
    with browsing(requested) as page:
        page.set_default_timeout(60_000)
        page.goto(str(site.base_url))
        page.get_by_text("Explore any gene").click()
        page.get_by_label("Gene, score or column", exact=True).focus()
        for typed in ("muc16", "", "tertiles", "", "stage", "ii"):  # Each i chooses the next comparison.
            page.keyboard.type(typed)
            page.keyboard.press("Tab")
        page.keyboard.type("3")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert "Overall survival by MUC16, where stage >= 3" in page.locator(".summary").inner_text()
        assert serious_barriers(page) == []
        with page.expect_download() as saving:
            page.get_by_role("link", name="PDF").click()
        assert saving.value.path().read_bytes().startswith(b"%PDF")

        page.set_viewport_size({"width": 375, "height": 700})
        page.reload()
        assert page.get_by_label("Cut at").input_value() == "tertiles"
        page.locator("[name=view]").select_option("values")
        page.get_by_label("Which one").fill("site")
        with page.expect_navigation():
            page.get_by_role("button", name="Show").click()
        assert "MUC16 by site, where stage >= 3" in page.locator(".summary").inner_text()
        assert page.evaluate("document.querySelector('img').naturalWidth") > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert serious_barriers(page) == []
    assert all(address.startswith((str(site.base_url), "data:")) for address in requested)


@needs_firefox
def test_firefox_gets_curves_by_keyboard(site, tmp_path):
    with firefox(tmp_path) as tab:
        for width in (375, 1600):
            tab.open(str(site.base_url.join("/explore")), width)
            tab.type("[name=name]", f"muc16{TAB}{TAB}tertiles{ENTER}")
            wait_until(lambda: tab.value("document.querySelector('img')?.naturalWidth"), 120)
            assert "Overall survival by MUC16" in tab.value("document.querySelector('.summary').textContent")
            assert tab.value("document.querySelector('[name=cut]').value") == "tertiles"
            assert tab.value("document.documentElement.scrollWidth") <= width
