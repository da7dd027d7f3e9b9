"""The asset that looks for the same patient in two cohorts. It reads what is published, and feeds no study."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.repeats import Comparable
from ov_assets.findings import Finding
from ov_assets.orchestration.code_versions import code_version
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import WAREHOUSE, Context, Key, Node
from ov_assets.orchestration.nodes.publishing import findings_table
from ov_assets.orchestration.planner import code_of
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.warehouse.manifests import Manifest, commit, published
from ov_assets.warehouse.store import Store

OVERLAP = Key(WAREHOUSE, "cohort_overlap")
_COLUMNS = ["first_cohort", "first_sample", "second_cohort", "second_sample", "reason"]


@dataclass(frozen=True)
class Overlap:
    """``compared`` has a digest of each pair of cohorts, so that a new cohort costs only its own pairs."""

    pairs: pd.DataFrame
    compared: pd.DataFrame
    findings: list[Finding]


def overlap_node(project: Project, publishers: list[Key]) -> Node:
    folder, store = project.folder, Store(project.folder)

    def cohort_files() -> dict[str, tuple[str, str | None]]:
        manifests = published(folder, "cohorts")
        tables = {name: manifests[name].tables for name in project.cohorts if name in manifests}
        return {name: (files["samples"], files.get("expression")) for name, files in tables.items()}

    def compare(_: Context) -> Overlap:
        files, (earlier, done) = cohort_files(), _earlier(Records(folder), code_version(code_of(node)))

        @cache
        def cohort(name: str) -> Comparable:
            sheet, matrix = files[name]
            samples = store.frame(sheet).set_index("sample_id")
            values = store.matrix(matrix) if matrix else pd.DataFrame(index=samples.index)
            return Comparable(Cohort(name, values, samples.loc[values.index], "log2", pd.DataFrame(), []))

        rows, compared = [], []
        by_cohorts = {names: it.to_numpy().tolist() for names, it in earlier.groupby(["first_cohort", "second_cohort"])}
        for first, second in combinations(files, 2):
            compared.append(digest(first, files[first], second, files[second]))
            if compared[-1] in done:
                rows += by_cohorts.get((first, second), [])
            else:
                repeats = cohort(first).same_patients(cohort(second))
                rows += [[first, one, second, other, reason] for one, other, reason in repeats]
        pairs = pd.DataFrame(rows, columns=_COLUMNS, dtype="str")
        findings = [_finding(*pair) for pair in pairs.drop_duplicates(["first_cohort", *_COLUMNS[2:4]]).to_numpy()]
        tables = {"shared_patients": store.put_frame(pairs), "findings": store.put_frame(findings_table(findings))}
        commit(folder, Manifest(OVERLAP.step, tables), "project")
        return Overlap(pairs, pd.DataFrame({"digest": compared}, dtype="str"), findings)

    def is_intact(_: Context) -> bool:
        manifest = published(folder, "project").get(OVERLAP.step)
        return manifest is not None and all(store.path(file).exists() for file in manifest.files)

    node = Node(
        OVERLAP,
        WAREHOUSE,
        "Patients who are in more than one cohort, by their id or their expression profile.",
        compare,
        Overlap,
        after=tuple(publishers),
        observe=lambda: digest(cohort_files()),
        is_intact=is_intact,
        checks={"shared_patient": "No patient is in two cohorts."},
    )
    return node


def _earlier(records: Records, code: str) -> tuple[pd.DataFrame, set[str]]:
    last = records.success(OVERLAP)
    if last and last.cache_key["code"] == code and all(records.store.path(it).exists() for it in last.files):
        overlap = records.load(OVERLAP, Overlap)
        return overlap.pairs, set(overlap.compared["digest"])
    return pd.DataFrame(columns=_COLUMNS, dtype="str"), set()


def _finding(first_cohort: str, first: str, second_cohort: str, second: str, reason: str) -> Finding:
    message = f"Sample {second} of {second_cohort} and {first} of {first_cohort} are one patient, by their {reason}."
    return Finding("shared_patient", "warning", message, second_cohort, second)
