"""A study's assets: the steps of its kind, then the MLflow run, the report and their publication."""

from dataclasses import dataclass, replace

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.features import feature_node
from ov_assets.orchestration.nodes.provenance import provenance_node
from ov_assets.orchestration.nodes.publishing import publishing_node, stored_tables
from ov_assets.orchestration.nodes.registration import Registration, registration_node
from ov_assets.orchestration.nodes.steps import step_nodes, supplied
from ov_assets.project.config import Project
from ov_assets.reports.page import Bullets, Paragraph, Section, render
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.reporting.methods_section import methods_section
from ov_assets.studies.versions import Version, cohort_digest, kept_versions, read_version
from ov_assets.warehouse.manifests import Manifest, StudyOutputs
from ov_assets.warehouse.store import Store


@dataclass(frozen=True)
class Report:
    summary: str
    html: str
    methods: str


def study_nodes(project: Project, name: str, group: str, cohort_groups: dict[str, str]) -> list[Node]:
    settings = project.studies[name]
    kind, store = kinds()[settings.kind], Store(project.folder)
    given, supplies = supplied(project, name, group, cohort_groups)
    steps = kind.steps(settings)
    nodes = [_frozen_node(project, name, group, settings.freeze, given["train"])] if settings.freeze else []
    nodes += step_nodes(project, name, group, steps, given)
    nodes.append(provenance_node(project, name, group, nodes, cohort_groups))
    validating = {Key(group, step.name) for step in steps if step.validates}
    registration = registration_node(project, name, group, [node.key for node in nodes], validating, cohort_groups)
    result_keys = (*(node.key for node in nodes), registration.key)
    early = [key for key in result_keys if any(step.publishes and step.name == key.step for step in steps)]
    features = [feature_node(project, name, group, early)] if kind.feature_tables else []

    def results(context: Context) -> Results:
        return combined(context.load(key, Results) for key in result_keys)

    def write_report(context: Context) -> Report:
        whole, run = results(context), context.load(registration.key, Registration)
        page, methods = kind.page(name, whole, settings), methods_section(kind, whole, settings)
        history = Section("What changed", [Bullets(run.changes + run.judgements)])
        footer = f"Model version {run.version}; MLflow run {run.run_id}; seed {settings.seed}. For research use only."
        sections = [*page.sections, history, Section("Methods", list(map(Paragraph, methods)))]
        page = replace(page, sections=sections, notice=project.notice, footer=footer)
        return Report(" ".join(page.summary), render(page), "\n\n".join(methods))

    report = Node(
        Key(group, "report"),
        name,
        "One self-contained page: the answer, then the evidence.",
        write_report,
        Report,
        result_keys,
        settings=repr((name, project.notice)) + settings.model_dump_json(),
        tools=("html",),
    )

    def manifest(context: Context) -> Manifest:
        whole = combined(context.load(key, Results) for key in result_keys if key not in early)
        page = context.load(report.key, Report)
        run = context.load(registration.key, Registration)
        tables = {table: rows for table, rows in whole.tables.items() if table not in kind.feature_tables}
        tables["methods"] = pd.DataFrame({"text": [page.methods]})
        outputs = StudyOutputs(settings.kind, page.summary, store.put_text(page.html, ".txt"), run.version, run.run_id)
        return Manifest(name, stored_tables(store, name, replace(whole, tables=tables)), outputs)

    publisher = publishing_node(project, "studies", name, group, (*result_keys, report.key), manifest)
    return [*supplies, *nodes, *features, registration, report, publisher]


def _frozen_node(project: Project, name: str, group: str, number: int, training: list[Key]) -> Node:
    def load(context: Context) -> Version:
        version = read_version(project.folder, name, number)
        now = {(cohort := context.load(key, Cohort)).name: cohort_digest(cohort) for key in training}
        changed = [each for each in now | version.learned_from if now.get(each) != version.learned_from.get(each)]
        message = f"The model is frozen at version {number}, and its training data has changed since, in {{}}."
        warnings = [Finding("frozen_model", "warning", message.format(cohort), cohort) for cohort in changed]
        return replace(version, findings=version.findings + warnings)

    return Node(
        Key(group, "model"),
        name,
        f"Version {number}, pinned by `freeze`, with the results of its training.",
        load,
        Version,
        tuple(training),
        settings=repr((name, number)),
        observe=lambda: str(number in kept_versions(project.folder, name)),
        checks={"frozen_model": "The training data is still what the frozen model learned from."},
        is_quick=True,
    )
