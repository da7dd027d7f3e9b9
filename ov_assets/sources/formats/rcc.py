"""NanoString's RCC file, which holds one lane in tagged sections."""

from itertools import dropwhile
from pathlib import Path

from ov_assets.sources.files import damaged
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import open_text


def read_code_summary(root: Path, path: str) -> Table:
    """The table of probes and their counts."""
    with open_text(root, path) as text:
        lines = dropwhile(lambda line: not line.startswith("<Code_Summary>"), text)
        if next(lines, None) is None:
            raise damaged(path, "it has no <Code_Summary>")
        header = next(lines, "").split(",")
        return Table.of_blocks(path, header, text.blocks(len(header), "</code_summary>"), ",")
