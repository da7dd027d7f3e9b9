"""The colours of a project's classes and models, as its pages were last published in them."""

import json
from collections.abc import Iterable

from ov_assets.project.folder import Folder
from ov_assets.reports.colours import PALETTE, Colours, agreed, legends_in, name_key
from ov_assets.warehouse.query import reading

_FILE = "colours.json"
_CLASSES = """
    SELECT list(DISTINCT value ORDER BY value) FROM (
        UNPIVOT (SELECT COLUMNS(* EXCLUDE (sample_id, patient_id))::VARCHAR FROM samples) ON COLUMNS(*)
        UNION ALL SELECT name, value FROM sample_columns
        UNION ALL SELECT model || '.' || output, call FROM scores
        UNION ALL SELECT study, call FROM predictions
    ) WHERE value IS NOT NULL GROUP BY name HAVING count(DISTINCT value) <= ? ORDER BY name
"""


def choose_colours(folder: Folder, pages: Iterable[str]) -> Colours:
    """For the figures of these pages, and for the groups that `ov km` and the explorer may be asked for."""
    legends = [legend for page in pages for legend in legends_in(page)]
    with reading(folder) as warehouse:
        groups = [names for (names,) in warehouse.execute(_CLASSES, [len(PALETTE)]).fetchall()]
    colours = agreed([*legends, *(dict(zip(map(name_key, it), PALETTE, strict=False)) for it in groups)])
    folder.write(folder.state / _FILE, json.dumps(colours).encode())
    return colours


def project_colours(folder: Folder) -> Colours:
    """Without a record of them, figures stay as they are drawn."""
    try:
        return dict(json.loads((folder.state / _FILE).read_bytes()))
    except (OSError, ValueError):
        return {}
