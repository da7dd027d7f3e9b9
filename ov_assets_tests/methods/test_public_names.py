import re
from importlib import import_module
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
ROWS = re.findall(r"(?m)^\| (`\w+`(?:, `\w+`)*) \| (`.*?) \|", MANUAL)


@pytest.mark.parametrize(("modules", "names"), ROWS)
def test_the_manuals_import_paths_work(modules, names):
    found = [import_module(f"ov_assets.methods.{module}") for module in re.findall(r"\w+", modules)]
    assert [name for name in re.findall(r"\w+", names) if not any(hasattr(it, name) for it in found)] == []


def test_a_public_name_is_its_module_and_no_copy():
    from ov_assets.methods import batch
    from ov_assets.methods.preprocessing import batch as in_its_subject

    assert batch is in_its_subject
