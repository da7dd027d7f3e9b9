"""Remove the stored files that nothing needs any more."""

import shutil

from ov_assets.orchestration.cache import remove_unclaimed
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import DRAFT
from ov_assets.warehouse.manifests import all_published
from ov_assets.warehouse.readers import matrices_in_use


def collect_garbage(graph: Graph, records: Records) -> None:
    """The caller holds the write lock, so whatever lies in the scratch folder was left by a run that died."""
    folder = records.folder
    for path in records.root.glob("*/*.json"):
        if Key(path.parent.name, path.name.partition(".")[0]) not in graph:
            path.unlink()
    remove_unclaimed(records)
    needed = matrices_in_use(folder)
    needed.update(name for manifest in all_published(folder) for name in manifest.files)
    needed.update(name for key in graph if (success := records.success(key)) for name in success.files)
    for path in folder.store.glob("*"):
        if path.name not in needed:
            path.unlink()
    shutil.rmtree(folder.scratch, ignore_errors=True)
    for draft in folder.reports.rglob(f"{DRAFT}*"):
        draft.unlink(missing_ok=True)
