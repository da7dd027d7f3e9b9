"""``[reference] genes``, which every name of a gene passes through. The package's own table needs no asset."""

from collections.abc import Callable

from ov_assets.cohorts.genes.nomenclature import PACKAGED_RELEASE, GeneNames, Nomenclature, packaged_nomenclature
from ov_assets.orchestration.node import REFERENCE, Context, Key, Node
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.sources.formats.hgnc import read_hgnc

GENES_FILE, GENE_NAMES = Key(REFERENCE, "genes_file"), Key(REFERENCE, "gene_names")


def gene_nodes(project: Project) -> list[Node]:
    if not (declared := project.reference.genes_file):
        return []
    root = project.folder.root

    def read(context: Context) -> GeneNames:
        with unchanged_paths(root, context, {"genes": GENES_FILE}) as paths:
            return GeneNames(read_hgnc(root, paths["genes"]))

    description = "Each approved symbol, with its ids, previous symbols and aliases."
    return [
        input_node(project, GENES_FILE, REFERENCE, "[reference]: genes", declared),
        Node(GENE_NAMES, REFERENCE, description, read, GeneNames, (GENES_FILE,), is_quick=True, is_pure=True),
    ]


def gene_inputs(project: Project) -> list[Key]:
    """Among the inputs of a node that calls `load_nomenclature`."""
    return [GENE_NAMES] if project.reference.genes_file else []


def gene_setting(project: Project) -> str:
    """Among the settings of such a node: the package's table, if that is the one in use."""
    return f"HGNC's complete set of {PACKAGED_RELEASE}" if project.reference.genes is True else ""


def load_nomenclature(project: Project, load: Callable[[Key, type[GeneNames]], GeneNames]) -> Nomenclature | None:
    """None if the project takes names as written."""
    if project.reference.genes_file:
        return Nomenclature(load(GENE_NAMES, GeneNames).names)
    return packaged_nomenclature() if project.reference.genes else None


def last_nomenclature(project: Project) -> Nomenclature | None:
    """For a command outside a run. None too if no run has read the project's own table yet."""
    records = Records(project.folder)
    return load_nomenclature(project, records.load) if all(map(records.success, gene_inputs(project))) else None
