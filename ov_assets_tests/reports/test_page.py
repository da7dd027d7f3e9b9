import re
import subprocess
import sys
from base64 import b64encode
from dataclasses import replace
from hashlib import sha256

import pandas as pd

from ov_assets.reports.index import CohortEntry, StudyEntry, render_index
from ov_assets.reports.page import Bullets, Fact, Figure, Page, Paragraph, Section, Table, render
from ov_assets.reports.picture import Picture
from ov_assets.reports.stamp import stamped

PICTURE = Picture('<svg xmlns="http://www.w3.org/2000/svg"><text>卵巣</text></svg>')
MARKUP = '"><i>'


def page_of(*blocks):
    return render(Page("Title", "Subtitle", ["The answer."], [], [Section("Same", blocks), Section("Same", [])]))


def test_the_answer_is_the_first_prose_and_the_contents_follow():
    html = page_of(Paragraph("Evidence."))
    assert re.findall("<p>(.*)</p>", html) == ["The answer.", "Evidence."]
    assert html.index("The answer.") < html.index('href="index.html"') < html.index("Evidence.")
    assert re.findall('href="#(.*?)"', html) == re.findall(' id="(.*?)"', html) == ["section-1", "section-2"]


def test_an_opening_has_three_parts_and_each_term_is_explained_once_where_it_first_appears():
    evidence = [Paragraph("The AUC, as in the paper."), Table(pd.DataFrame({"Gene": ["FDR"]}), "Genes.")]
    page = Page("T", "S", ["An AUC."], [], [Section("E", evidence)], trust="It is nested.", advice="Use `freeze`.")
    html = render(replace(page, paper="Lu et al."))
    assert re.findall("<(?:h2|p|dt)>([^<]+)", html) == [
        *("What was found", "An AUC.", "AUC:", "How far to trust it", "It is nested.", "Nested:"),
        *("What to do next", "Use ", "The AUC, as in the paper.", "The paper:"),
    ]
    assert "<dd>Lu et al." in html
    assert page.answer == "An AUC.\nHow far to trust it: It is nested.\nWhat to do next: Use `freeze`."


def test_scores_calls_and_as_published_are_explained_though_no_paper_is_named():
    html = render(Page("T", "S", ["Go by its scores, not its calls. As published, it is better."], [], []))
    assert re.findall("<dt>([^<]+)", html) == ["Score:", "Call:", "As published:"]
    assert "<dt>" not in render(Page("T", "S", ["That does not call for treatment."], [], []))


def test_a_stamp_stands_under_the_title_and_keeps_text_as_text():
    html = stamped(page_of(Paragraph("</header>")), "2020-01-02", {"Cohorts": {MARKUP: MARKUP}}, f"`{MARKUP}` failed.")
    header = html.partition("</header>")[0]
    assert all(text in header for text in ("2020-01-02", "Cohorts: <a href", "</code> failed."))
    assert (html.count("2020-01-02"), html.count("<i>")) == (1, 0)


def test_all_text_is_escaped():
    frame = pd.DataFrame({MARKUP: [MARKUP]})
    blocks = [Paragraph(MARKUP), Bullets([MARKUP]), Table(frame, MARKUP), Figure(MARKUP, PICTURE, MARKUP)]
    fact = Fact(MARKUP, MARKUP, MARKUP)
    page = render(Page(MARKUP, MARKUP, [MARKUP], [fact], [Section(MARKUP, blocks)], MARKUP, MARKUP))
    index = render_index(
        MARKUP, [StudyEntry(MARKUP, MARKUP, MARKUP, MARKUP)], [CohortEntry(*[MARKUP] * 3)], frame, MARKUP
    )
    assert "<i>" not in page + index
    assert [html.count("&#34;&gt;&lt;i&gt;") for html in (page, index)] == [19, 12]


def test_a_figure_is_stored_once_with_its_alt_text_and_download_link():
    html = page_of(Figure("roc", PICTURE, "AUC of 0.9 by cohort. More words."))
    assert html.count(b64encode(PICTURE.svg.encode()).decode()) == 1
    assert 'alt="AUC of 0.9 by cohort."' in html
    assert '<a download="roc.svg">Save as SVG</a>' in html


def test_the_page_forbids_the_network_and_allows_only_its_own_script():
    html = page_of(Figure("roc", PICTURE, "Curves."))
    (script,) = re.findall("<script>(.*)</script>", html, re.DOTALL)
    assert "default-src 'none'" in html
    assert f"script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}';" in html
    assert not re.search(r"https?:|url\(|@import", html)


def test_tables_are_numbered_emphasised_by_position_and_collapsed():
    frame = pd.DataFrame({"gene": ["A", "B"]}, index=[1, 0])
    html = page_of(Table(frame, "Open", emphasis=[1]), Table(frame, "Shut", collapsed=True), Table(frame[:0], "Empty"))
    assert re.findall('<tr class="emphasis"><td class="label">(.*?)<', html) == ["B"]
    assert re.findall("<summary.*?>(.*)</summary>", html) == ["<b>Table 2.</b> Shut (2 rows)"]
    assert (html.count("<table>"), html.count("None.")) == (2, 1)


def test_the_index_links_the_studies_that_have_a_report():
    studies = [
        StudyEntry("markers", "diagnostic", "Found.", "markers.html"),
        StudyEntry("b", "subtypes", "Failed.", ""),
    ]
    html = render_index(
        "lab",
        studies,
        [CohortEntry("a", "Loaded.", "cohorts/a.html")],
        pd.DataFrame({"Cohort": ["a"], "Samples": [1200]}),
    )
    assert re.findall('<a href="(.*?)"', html) == ["markers.html", "cohorts/a.html"]
    assert "2 studies · 1 cohort<" in html
    assert '<td class="number">1,200</td>' in html


def test_an_empty_index_says_what_to_do():
    html = render_index("lab", [], [], pd.DataFrame())
    assert "<code>ov run</code>" in html
    assert "<table" not in html


def test_pages_do_not_import_matplotlib():
    code = "import sys, ov_assets.reports.page, ov_assets.reports.index; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
