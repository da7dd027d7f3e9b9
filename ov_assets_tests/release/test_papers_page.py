"""The names in docs/reference/papers.md are the product's."""

import re

import pytest

from ov_assets.studies.kind import kinds
from ov_assets.warehouse.schema import TABLES
from ov_assets_tests.release.manual import REPOSITORY

KEYS = {
    "diagnostic": {},
    "response": {"drug_response": "ccle", "drug": "Paclitaxel"},
    "cell_lines": {},
    "subtypes": {},
    "imaging": {"positive": "malignant", "negative": "borderline"},
}
PAGE = (REPOSITORY / "docs/reference/papers.md").read_text(encoding="utf-8")
SECTIONS = dict(zip(KEYS, PAGE.split("\n## ")[1:], strict=True))


@pytest.mark.parametrize("name", KEYS)
def test_every_asset_and_table_exists(name):
    kind, rows = kinds()[name], [line.split("|") for line in SECTIONS[name].splitlines() if line.startswith("| ")]
    steps = kind.steps(kind.settings(kind=name, train="a", validate="b", **KEYS[name]))
    assets, tables = ({it for row in rows for it in re.findall(r"`(\w+)`", row[column])} for column in (2, 4))
    marts = {path.stem for path in (REPOSITORY / "dbt_like_sql/marts").glob("*.sql")}
    assert len(assets) > 5
    assert assets <= {step.name for step in steps} | {"report"}
    assert tables <= set(TABLES) | marts
