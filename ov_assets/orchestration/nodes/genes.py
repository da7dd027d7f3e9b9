"""The assets of ``[reference] genes``, which every cohort's names pass through."""

from ov_assets.cohorts.nomenclature import GeneNames
from ov_assets.orchestration.node import REFERENCE, Context, Key, Node
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.project.config import Project
from ov_assets.sources.hgnc import read_hgnc

GENES_FILE, GENE_NAMES = Key(REFERENCE, "genes_file"), Key(REFERENCE, "gene_names")


def gene_nodes(project: Project) -> list[Node]:
    if project.reference.genes is None:
        return []
    root = project.folder.root

    def read(context: Context) -> GeneNames:
        with unchanged_paths(root, context, {"genes": GENES_FILE}) as paths:
            return GeneNames(read_hgnc(root, paths["genes"]))

    description = "Each approved symbol, with its ids, previous symbols and aliases."
    return [
        input_node(project, GENES_FILE, REFERENCE, "[reference]: genes", project.reference.genes),
        Node(GENE_NAMES, REFERENCE, description, read, GeneNames, (GENES_FILE,), is_quick=True),
    ]
