"""The asset that is a cohort's page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.inputs import InputFile
from ov_assets.orchestration.nodes.source_outputs import decisions, source_rows
from ov_assets.project.config import Project
from ov_assets.reports.cohort_page import cohort_page
from ov_assets.reports.page import Table, render


@dataclass(frozen=True)
class CohortReport:
    summary: str
    html: str


@dataclass(frozen=True)
class Everyone:
    """What a `Cohort` and a `Roster` both have."""

    samples: pd.DataFrame
    findings: list[Finding]


def report_node(
    project: Project,
    name: str,
    assays: Sequence[Key],
    everyone: Key,
    files: Mapping[str, Key],
    checks: Mapping[str, str],
) -> Node:
    """``assays`` each give a `Cohort`, that of `expression` first. ``files`` are its input nodes, by role."""

    def write(context: Context) -> CohortReport:
        inputs = {role: context.load(key, InputFile) for role, key in files.items()}
        source, whole = Table(source_rows(inputs), "The files read."), context.load(everyone, Everyone)
        own, *others = (context.load(key, Cohort) for key in assays)
        own = replace(own, findings=decisions(inputs.values(), name) + whole.findings)
        page = cohort_page(own, source, checks, project.notice, others, whole.samples)
        return CohortReport(" ".join(page.summary), render(page))

    return Node(
        Key(everyone.group, "report"),
        name,
        "One self-contained page: its source, its patients, its distributions, and all that was repaired.",
        write,
        CohortReport,
        tuple(dict.fromkeys([*assays, everyone, *files.values()])),
        settings=repr(project.notice),
        tools=("html",),
        is_pure=True,
    )
