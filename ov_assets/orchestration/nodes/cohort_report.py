"""The asset that is a cohort's page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ov_assets.cohorts.cohort import Cohort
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


def report_node(project: Project, name: str, cohort: Key, files: Mapping[str, Key], checks: Mapping[str, str]) -> Node:
    """``files`` are the cohort's input nodes, by role."""

    def write(context: Context) -> CohortReport:
        inputs = {role: context.load(key, InputFile) for role, key in files.items()}
        source, own = Table(source_rows(inputs), "The files read."), context.load(cohort, Cohort)
        own = replace(own, findings=decisions(inputs.values(), name) + own.findings)
        page = cohort_page(own, source, checks, project.notice)
        return CohortReport(" ".join(page.summary), render(page))

    return Node(
        Key(cohort.group, "report"),
        name,
        "One self-contained page: its source, its patients, its distributions, and all that was repaired.",
        write,
        CohortReport,
        (cohort, *files.values()),
        settings=repr(project.notice),
        tools=("html",),
    )
