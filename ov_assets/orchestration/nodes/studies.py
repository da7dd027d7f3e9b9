"""A study's assets: the steps of its kind, then the MLflow run, the report and their publication."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.features import feature_node
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.nodes.inputs import cohort_inputs
from ov_assets.orchestration.nodes.provenance import provenance_node
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP, publishing_node, stored_tables
from ov_assets.orchestration.nodes.registration import Registration, registration_node
from ov_assets.orchestration.nodes.steps import Given, step_nodes, supplied
from ov_assets.project.config import Project
from ov_assets.reports.page import Bullets, Paragraph, Section, render
from ov_assets.studies.kind import kinds
from ov_assets.studies.migrations import is_earlier_data_version
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.reporting.methods_section import methods_section
from ov_assets.studies.versions import Frozen, read_version, stored_versions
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
    nodes = [_frozen_node(project, name, group, settings.freeze, given)] if settings.freeze else []
    nodes += step_nodes(project, name, group, steps, given)
    nodes.append(provenance_node(project, name, group, nodes, cohort_groups))
    validating = {Key(group, step.name) for step in steps if step.validates}
    registration = registration_node(project, name, group, [node.key for node in nodes], validating, cohort_groups)
    noting = [node for node in supplies if issubclass(node.output, Results)]
    result_keys = (*(node.key for node in (*noting, *nodes)), registration.key)
    early = [key for key in result_keys if any(step.publishes and step.name == key.step for step in steps)]
    features = [feature_node(project, name, group, early)] if kind.feature_tables else []

    def results(context: Context) -> Results:
        return combined(context.load(key, Results) for key in result_keys)

    def write_report(context: Context) -> Report:
        whole, run = results(context), context.load(registration.key, Registration)
        page, methods = kind.page(name, whole, settings), methods_section(kind, whole, settings)
        history = Section("What changed", [Bullets(run.changes + run.validations)])
        model = f"Model version {run.version}; " if run.version else ""
        footer = f"{model}MLflow run {run.run_id}; seed {settings.seed}. For research use only."
        sections = [*page.sections, history, Section("Methods", list(map(Paragraph, methods)))]
        page = replace(page, sections=sections, notice=project.notice, footer=footer)
        return Report(page.answer, render(page), "\n\n".join(methods))

    report = Node(
        Key(group, "report"),
        name,
        "One self-contained page: the answer, then the evidence.",
        write_report,
        Report,
        result_keys,
        settings=repr((name, project.notice)) + settings.model_dump_json(),
        tools=("html",),
        is_pure=True,
    )

    def manifest(context: Context) -> Manifest:
        whole = combined(context.load(key, Results) for key in result_keys if key not in early)
        page = context.load(report.key, Report)
        run = context.load(registration.key, Registration)
        tables = {table: rows for table, rows in whole.tables.items() if table not in kind.feature_tables}
        tables["methods"] = pd.DataFrame({"text": [page.methods]})
        outputs = StudyOutputs(settings.kind, page.summary, store.put_text(page.html, ".txt"), run.version, run.run_id)
        return Manifest(name, stored_tables(store, name, replace(whole, tables=tables)), outputs)

    # Its rows name the cohorts' samples, so those are published first, whatever a run has selected.
    cohorts = tuple(Key(cohort_groups[cohort], PUBLISHED_STEP) for cohort in settings.cohorts)
    publisher = publishing_node(project, "studies", name, group, (*result_keys, report.key), manifest)
    features, publisher = [_after(it, cohorts) for it in features], _after(publisher, cohorts)
    return [*supplies, *nodes, *features, registration, report, publisher]


def _after(node: Node, cohorts: tuple[Key, ...]) -> Node:
    return replace(node, inputs=(*node.inputs, *cohorts), noted=cohorts)


def _frozen_node(project: Project, name: str, group: str, number: int, given: Given) -> Node:
    """It assembles the training data as an unfrozen study would, only to compare its version."""
    settings = project.studies[name]
    step = kinds()[settings.kind].dataset_step(settings)
    assembly = step_nodes(project, name, group, [step] if step else [], given)
    cohorts = dict(zip(settings.train, given["train"], strict=True))
    files = {it: [node.key for node in cohort_inputs(project, it, key.group).values()] for it, key in cohorts.items()}
    inputs = [*cohorts.values(), *chain(*files.values(), *(node.inputs for node in assembly))]

    def load(context: Context) -> Frozen:
        version, now = read_version(project.folder, name, number), dict[str, str]()
        with suppress(InputError):  # Data that can no longer train a model has changed, and the version still serves.
            for node in assembly:
                now = node.compute(context).digests()

        def is_unchanged(cohort: str) -> bool:
            if (then := version.learned_from.get(cohort)) == now.get(cohort):
                return True
            if then is None or cohort not in cohorts:
                return False
            read = {context.load(key, InputFile).sha256 for key in files[cohort]}
            as_read = context.load(cohorts[cohort], Cohort)
            return is_earlier_data_version(project.folder, version.model, then, as_read, read)

        message = f"The model is frozen at version {number}, and its training data has changed since, in {{}}."
        changed = [cohort for cohort in now | version.learned_from if not is_unchanged(cohort)]
        version.findings.extend(Finding("frozen_model", "warning", message.format(it), it) for it in changed)
        return Frozen(**vars(version), data_versions=now)

    return Node(
        Key(group, "model"),
        name,
        f"Version {number}, pinned by `freeze`, with the results of its training.",
        load,
        Frozen,
        tuple(dict.fromkeys(inputs)),
        settings=repr((name, number, [node.settings for node in assembly])),
        observe=lambda: str(number in stored_versions(project.folder, name)),
        checks={"frozen_model": "The training data is still what the frozen model learned from."},
        is_quick=True,
    )
