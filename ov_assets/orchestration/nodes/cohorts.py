"""A cohort's assets: its files, its matrices, its samples, and their publication."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.assays.measurements import Measurements, measurement_checks, read_measurements
from ov_assets.cohorts.assays.roster import Roster
from ov_assets.cohorts.assembly import SAMPLE_CHECKS, assemble_cohort
from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.assays import ROSTER_STEP, assay_nodes, roster_node
from ov_assets.orchestration.nodes.cohort_report import CohortReport, Everyone, report_node
from ov_assets.orchestration.nodes.genes import GENES_FILE, gene_inputs, gene_setting, load_nomenclature
from ov_assets.orchestration.nodes.inputs import cohort_inputs, table_inputs, unchanged_paths
from ov_assets.orchestration.nodes.named_columns import SampleColumns, sample_columns_nodes
from ov_assets.orchestration.nodes.publishing import findings_table, publishing_node
from ov_assets.orchestration.nodes.scores import published_scores, score_nodes
from ov_assets.orchestration.nodes.sheet_inputs import MATRIX_STEP, SheetInputs
from ov_assets.orchestration.nodes.source_outputs import source_findings, source_tables
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.config import Project
from ov_assets.warehouse.manifests import Manifest, PageOutputs
from ov_assets.warehouse.store import Store

COHORT_STEP = "cohort"


@dataclass(frozen=True)
class Members:
    """The output of that step, without its matrix."""

    samples: pd.DataFrame


@dataclass(frozen=True)
class _Stored(Members):
    """The same output, with the name of its matrix's file."""

    expression: str
    findings: list[Finding]
    type: str


def cohort_nodes(project: Project, name: str, group: str) -> list[Node]:
    settings, root = project.cohorts[name], project.folder.root
    matrix_key, cohort_key = Key(group, MATRIX_STEP), Key(group, COHORT_STEP)
    inputs, further = cohort_inputs(project, name, group), table_inputs(project, name, group)
    matrix_files = {role: node.key for role, node in inputs.items() if role in ("expression", "probes")}
    sheets = SheetInputs(project, name, group)
    gene_names = gene_inputs(project) if matrix_files else []
    files = {role: node.key for role, node in (inputs | further).items()}
    files |= {"genes": GENES_FILE} if gene_names else {}
    assays = {assay: assay_nodes(project, name, group, assay) for assay in settings.assays}
    for assay, nodes in assays.items():
        files |= {f"assay {assay}" + f" {role}" * (role != "expression"): it.key for role, it in nodes.files.items()}
    assay_keys = {assay: nodes.cohort.key for assay, nodes in assays.items()}
    # A cohort of `assays` alone has the samples that they measured.
    roster = [roster_node(project, name, group, assays, cohort_key if inputs else None)] if assays else []
    everyone = Key(group, ROSTER_STEP) if assays else cohort_key
    columns = sample_columns_nodes(project, name, group, everyone)
    scores = score_nodes(project, name, group, cohort_key, assay_keys)
    checks = {kind: text for nodes in assays.values() for kind, text in nodes.cohort.checks.items()}
    checks = (measurement_checks(settings.assay) if matrix_files else {}) | checks | SAMPLE_CHECKS
    report = report_node(project, name, (cohort_key, *assay_keys.values()), everyone, files, checks)

    def measure(context: Context) -> Measurements:
        nomenclature = load_nomenclature(project, context.load)
        with unchanged_paths(root, context, matrix_files) as paths:
            return read_measurements(root, name, settings.with_paths(paths), nomenclature)

    def assemble(context: Context) -> Cohort:
        if not inputs:
            return Cohort.of_samples(name, context.load(everyone, Roster).samples)
        with sheets.opened(context) as declared:
            return assemble_cohort(root, name, *declared)

    def manifest(context: Context) -> Manifest:
        cohort, store = context.load(cohort_key, _Stored), Store(project.folder)
        whole = context.load(everyone, Everyone)
        others = {assay: context.load(key, _Stored) for assay, key in assay_keys.items()}
        tables = {"samples": store.put_frame(whole.samples.reset_index().assign(cohort=name))}
        for node in columns:
            tables["sample_columns"] = store.put_frame(context.load(node.key, SampleColumns).values)
        tables |= source_tables(project.folder, context, further, name)
        findings = whole.findings + [finding for assay in others.values() for finding in assay.findings]
        if len((scored := published_scores(context, scores)).values):
            tables["scores"] = store.put_frame(scored.values)
        findings += scored.findings
        if findings := source_findings(context, files.values(), name) + findings:
            tables["findings"] = store.put_frame(findings_table(findings))
        if len(cohort.samples) and store.rows(cohort.expression):
            tables["expression"] = cohort.expression
        page = context.load(report.key, CohortReport)
        outputs = PageOutputs(page.summary, store.put_text(page.html, ".txt"))
        matrices = {assay: it.expression for assay, it in others.items() if len(it.samples)}
        types = {assay: it.type for assay, it in ({EXPRESSION: cohort} | others).items()}
        return Manifest(name, tables, page=outputs, assays=matrices, types=types)

    measurements = Node(
        matrix_key,
        name,
        "The matrix as log2 values of genes: its scale decided, its genes named, and probes collapsed.",
        measure,
        Measurements,
        inputs=(*matrix_files.values(), *gene_names),
        settings=name + settings.cache_key("where") + gene_setting(project),
        checks=measurement_checks(settings.assay),
        is_quick=True,
        is_pure=True,
    )
    cohort = Node(
        cohort_key,
        name,
        "The samples with their clinical fields, matched to the matrix.",
        assemble,
        Cohort,
        inputs=sheets.keys or (everyone,),
        settings=name + settings.cache_key(),
        checks=SAMPLE_CHECKS,
        is_quick=True,
        is_pure=True,
    )
    return [
        *(inputs | further).values(),
        *([measurements] if matrix_files else []),
        *(node for nodes in assays.values() for node in (*nodes.files.values(), nodes.matrix)),
        *([cohort, *roster] if inputs else [*roster, cohort]),
        *(nodes.cohort for nodes in assays.values()),
        *columns,
        *scores,
        report,
        publishing_node(
            project, "cohorts", name, group, (*report.inputs, *(it.key for it in (*columns, *scores, report))), manifest
        ),
    ]
