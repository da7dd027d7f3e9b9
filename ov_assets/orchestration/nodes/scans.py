"""The asset of a cohort's scans. Planning looks only at their sizes and times; a run hashes those that changed."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.assays.ready_features import ready_features
from ov_assets.cohorts.assays.scans import ROLES, Scans, listed_scans, of_sample, scan_cells, survey, unusable
from ov_assets.cohorts.assembly import cohort_sheets
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.orchestration.digests import UNREADABLE, digest, file_digest
from ov_assets.orchestration.file_watch import looks
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP, Members
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.nodes.sheet_inputs import SheetInputs
from ov_assets.orchestration.records import Records
from ov_assets.progress import counted
from ov_assets.project.config import Project
from ov_assets.sources.matrices import read_sheets
from ov_assets.sources.remote.addresses import is_url

SCANS_STEP = "scans"


def scan_nodes(project: Project, name: str, group: str) -> list[Node]:
    """One, if a study reads the cohort's scans."""
    if not any(study.reads_scans and name in study.cohorts for study in project.studies.values()):
        return []
    settings, root, records = project.cohorts[name], project.folder.root, Records(project.folder)
    key, cohort = Key(group, SCANS_STEP), Key(group, COHORT_STEP)
    inputs = SheetInputs(project, name, group)

    def declared(context: Context) -> Scans:
        samples, scans = context.load(cohort, Members).samples.index, Scans(name)
        with inputs.opened(context) as (local, matrix, described):
            sheets, findings = cohort_sheets(root, local, matrix, described)[0], list[Finding]()
            if settings.radiomics:
                ready, findings = ready_features(sheets[-1], settings)
                reason = "the cohort's `radiomics` table has no values for it."
                ready = ready[ready.index.isin(samples)].dropna(how="all")
                findings += [
                    of_sample(unusable(reason), sample) for sample in samples.difference(ready.index, sort=False)
                ]
                scans = Scans(name, ready=ready)
            elif settings.samples:
                sheet = next((it for it in sheets if not scan_cells(it, local).empty), sheets[0])
                sheet = replace(sheet, rows=sheet.rows[sheet.rows.index.isin(samples)])
                listed, findings = listed_scans(root, sheet, local)
                scans = Scans(name, listed, mask_labels=list(settings.mask_labels))
        return replace(scans, findings=[replace(finding, cohort=name) for finding in findings])

    def identify(context: Context) -> Scans:
        scans, note = declared(context), records.note(key, "digests")
        before = json.loads(note.read_bytes()) if note.exists() else {}
        seen = {path: looks(root / path) for path in _paths(scans.files)}
        digests = {it: before.get(seen[it]) or file_digest(root / it) for it in counted(list(seen), "file")}
        project.folder.write(
            note, json.dumps({seen[it]: sha for it, sha in digests.items() if sha != UNREADABLE}).encode()
        )
        columns = {f"{role}_sha256": [digests.get(it, "") for it in scans.files[role]] for role in scans.files}
        return replace(scans, files=scans.files.assign(**columns))

    def inspect(context: Context) -> Scans:
        scans = declared(context)
        return replace(scans, findings=scans.findings + survey(root, scans)) if len(scans.files) else scans

    @lru_cache(maxsize=len(settings.samples))
    def worksheets(path: str, _looks: str) -> list[Sheet]:
        return [Sheet(table, pd.Series(range(len(table.lines))).rename(str)) for table in read_sheets(root, path)]

    def listed() -> list[Path]:
        """From the sheet as it is now, so that the sensor waits for a new patient's files too."""
        paths = list[Path]()
        for role, sheet in () if settings.radiomics else settings.sheets.items():
            if is_url(sheet) and records.success(inputs.files[role]):
                sheet = records.load(inputs.files[role], InputFile).path
            local = settings.model_copy(update={"samples": (sheet,)})
            with suppress(InputError):  # The steps report what is wrong with it.
                for each in worksheets(sheet, looks(root / Path(sheet).expanduser())):
                    with suppress(InputError):
                        paths += [root / path for path in _paths(listed_scans(root, each, local)[0])]
        return paths

    return [
        Node(
            key,
            name,
            "The images and masks that the sheet lists, or the ready features. Its data version follows their content.",
            identify,
            Scans,
            (cohort, *inputs.keys),
            settings=repr((name, settings.cache_key())),
            observe=lambda: digest([looks(path) for path in listed()]),
            listed=listed,
            tools=("file",),
            quickly=inspect,
        )
    ]


def _paths(files: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(path for role in ROLES if role in files for path in files[role] if path))
