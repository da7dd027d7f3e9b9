"""The README and the pages under docs/, as tests read them."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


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
