"""The README and the pages under docs/, as tests read them."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
REFERENCE = runpy.run_path(REPOSITORY / "docs" / "reference.py")
PUBLIC = REFERENCE["public"]()
NEED_THE_DEMO = [name for name in PUBLIC if not name.startswith("ov_assets.methods.")]


def examples(language):
    """The code of each block, by a name such as `exports-sh-1`."""
    block = re.compile(rf"^```{language}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    return {
        f"{page.relative_to(REPOSITORY).with_suffix('').as_posix().removeprefix('docs/')}-{language}-{number}": code
        for page in PAGES
        for number, code in enumerate(block.findall(page.read_text()), 1)
    }


def anchors(page):
    """As GitHub names them."""
    titles = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def assert_docstring_runs(name):
    """With the imports that the reference takes for granted, and no others."""
    names = {"np": np, "pd": pd, name.rpartition(".")[2]: PUBLIC[name]}
    test, output = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, 0), []
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(test, out=output.append)
    assert result.attempted
    assert not result.failed, "".join(output)
