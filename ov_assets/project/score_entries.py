"""How a published model is named, in a cohort's `scores` and in ``ov predict``."""

import re
from typing import NamedTuple, Self


class ScoreEntry(NamedTuple):
    """``path`` is that of the user's own genes or weights, and is empty for a model that is known by its name."""

    name: str
    path: str

    @classmethod
    def of(cls, text: str) -> Self:
        """From ``NAME``, ``NAME=PATH``, or a path, whose file gives the name.

        >>> [tuple(ScoreEntry.of(it)) for it in ("MCP-counter", "emt = sets/a.txt", "sets/Hypoxia.v2.gmt")]
        [('mcp_counter', ''), ('emt', 'sets/a.txt'), ('hypoxia', 'sets/Hypoxia.v2.gmt')]
        """
        name, path = text.strip(), ""
        if found := re.fullmatch(r"([\w -]+)=\s*(.+)", name):
            name, path = found.groups()
        elif re.search(r"[./\\]", name):
            name, path = re.split(r"[/\\]", name.rstrip("/\\"))[-1].split(".")[0], name
        return cls(re.sub("[^a-z0-9]+", "_", name.casefold()).strip("_"), path)
