"""The assets of a cohort's `assays`. Each has its own, so that a change of one leaves the studies of others fresh."""

from dataclasses import dataclass

from ov_assets.cohorts.assays.measurements import Measurements, advising_assay, measurement_checks, read_measurements
from ov_assets.cohorts.assays.roster import Roster, assay_cohort, cohort_roster
from ov_assets.cohorts.assembly import SAMPLE_CHECKS
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.quality import QUALITY_CHECKS
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.genes import gene_inputs, gene_setting, load_nomenclature
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.orchestration.nodes.sheet_inputs import MATRIX_STEP, SheetInputs
from ov_assets.project.config import Project
from ov_assets.project.matrix_settings import TRANSCRIPTS
from ov_assets.sources.formats.mutations import files_beside
from ov_assets.sources.remote.addresses import is_url

ROSTER_STEP = "samples"


@dataclass(frozen=True)
class AssayNodes:
    """One assay's files by role, its matrix as it was read, and the `Cohort` that it gives."""

    files: dict[str, Node]
    matrix: Node
    cohort: Node


def assay_nodes(project: Project, name: str, group: str, assay: str) -> AssayNodes:
    settings, root, step = project.cohorts[name].of_assay(assay), project.folder.root, f"assay_{assay}"
    declared, place = project.cohorts[name].assays[assay], f"[cohorts.{name}]: assays.{assay}"
    files = {"expression": input_node(project, Key(group, f"{step}_file"), name, place, declared.path)}
    if declared.probes:
        files["probes"] = input_node(
            project, Key(group, f"{step}_probes_file"), name, f"{place}.probes", declared.probes
        )
    for at, path in enumerate([] if is_url(declared.path) else files_beside(root, declared.path)):
        role = f"panel_{at}_cases" if at else "cases"
        files[role] = input_node(project, Key(group, f"{step}_{role}_file"), name, place, path, is_optional=True)
    keys = {role: node.key for role, node in files.items()}

    def measure(context: Context) -> Measurements:
        nomenclature = load_nomenclature(project, context.load)
        with unchanged_paths(root, context, keys) as paths, advising_assay(project.cohorts[name], assay):
            return read_measurements(root, name, settings.with_paths(paths), nomenclature)

    matrix = Node(
        Key(group, f"{step}_{MATRIX_STEP}"),
        name,
        f"The matrix of the assay {assay}, handled as {declared.assay}.",
        measure,
        Measurements,
        inputs=(*keys.values(), *gene_inputs(project)),
        settings=name + settings.cache_key("where") + gene_setting(project),
        is_quick=True,
        is_pure=True,
    )
    roster = Key(group, ROSTER_STEP)

    def align(context: Context) -> Cohort:
        measured = context.load(matrix.key, Measurements)
        return assay_cohort(name, assay, measured, context.load(roster, Roster), settings.where)

    checks = measurement_checks(declared.assay) | {"unmatched_samples": "Every sample of the assay is the cohort's."}
    cohort = Node(
        Key(group, step),
        name,
        f"The assay {assay} ({declared.assay}), with the cohort's ids and fields for the samples it measured.",
        align,
        Cohort,
        inputs=(matrix.key, roster),
        settings=repr((name, assay, settings.where)),
        checks=checks | ({"outliers": QUALITY_CHECKS["outliers"]} if declared.assay in TRANSCRIPTS else {}),
        is_quick=True,
        is_pure=True,
    )
    return AssayNodes(files, matrix, cohort)


def roster_node(project: Project, name: str, group: str, assays: dict[str, AssayNodes], cohort: Key | None) -> Node:
    """``cohort`` is the node of its `expression` or its sheets, if it has either."""
    sheets = SheetInputs(project, name, group)

    def enrol(context: Context) -> Roster:
        ids = {each: context.load(it.matrix.key, Measurements).expression.index.tolist() for each, it in assays.items()}
        with sheets.opened(context) as declared:
            own = context.load(cohort, Cohort) if cohort else None
            return cohort_roster(project.folder.root, name, ids, own, *declared)

    return Node(
        Key(group, ROSTER_STEP),
        name,
        "The samples that any assay measured, with their clinical fields.",
        enrol,
        Roster,
        inputs=(*filter(None, [cohort]), *sheets.keys, *(it.matrix.key for it in assays.values())),
        settings=repr((name, list(assays), project.cohorts[name].cache_key())),
        checks={kind: text for kind, text in SAMPLE_CHECKS.items() if kind not in QUALITY_CHECKS},
        is_quick=True,
        is_pure=True,
    )
