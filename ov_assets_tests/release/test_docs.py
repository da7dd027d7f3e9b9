import re
import tomllib

import pytest

from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Document
from ov_assets.studies.kind import kinds
from ov_assets_tests.release.manual import PAGES, REFERENCE, REPOSITORY, anchors, examples

LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
TOML = examples("toml")


def test_the_reference_is_what_make_docs_writes():
    for path, text in REFERENCE["pages"]().items():
        assert path.read_text() == text, "Run `make docs`."
        assert not re.search(r"^\| `.*\|  \|$", text, re.MULTILINE), "A key has no description."


@pytest.mark.parametrize("page", [it for it in PAGES if LINK.search(it.read_text())], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", PAGES[0].read_text()))
    assert {str(page.relative_to(REPOSITORY)) for page in PAGES[1:]} <= linked


@pytest.mark.parametrize("name", TOML)
def test_an_example_of_ov_toml_is_valid(name):
    document = Document.model_validate(tomllib.loads(TOML[name]))
    for cohort in document.cohorts.values():
        CohortSettings.model_validate({"samples": "left out of the example"} | cohort)
    for study in document.studies.values():
        kinds()[study["kind"]].settings.model_validate(study)
