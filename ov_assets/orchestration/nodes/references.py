"""The assets of ``[reference]`` that a study's steps ask for by name: gene sets, cell signature, interactions."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ov_assets.cohorts.genes.symbols import approved_names
from ov_assets.orchestration.node import REFERENCE, Context, Key, Node
from ov_assets.orchestration.nodes.genes import gene_inputs, gene_setting, load_nomenclature
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.project.config import Project
from ov_assets.sources.formats.gene_sets import Approve, read_gene_sets
from ov_assets.sources.formats.interactions import read_interactions
from ov_assets.sources.formats.signatures import read_signature
from ov_assets.studies.references import CellSignature, GeneSetCollection, Interactions
from ov_assets.studies.shared.published.weights import OVARIAN, PACKAGED_SIGNATURE


def reference_keys(project: Project) -> dict[str, list[Key]]:
    """The nodes behind each parameter of a step. One that the project does not declare has none."""
    # Dagster takes only ASCII letters, digits and underscores. Escaping the rest keeps two names from becoming one.
    names = [re.sub(r"[^A-Za-z0-9_]", lambda odd: f"_{ord(odd[0]):x}_", name) for name in project.reference.gene_sets]
    return {
        "gene_sets": [Key(REFERENCE, f"{name}_gene_sets") for name in names],
        "cell_signature": [Key(REFERENCE, "cell_signature")] if project.reference.cell_signature else [],
        "interactions": [Key(REFERENCE, "interactions")] if project.reference.interactions else [],
    }


def reference_nodes(project: Project) -> list[Node]:
    keys, reference, nodes = reference_keys(project), project.reference, []
    for key, (name, path) in zip(keys["gene_sets"], reference.gene_sets.items(), strict=True):
        about = "The genes of each set."
        nodes += _nodes(project, key, f"gene_sets.{name}", path, about, read_gene_sets, GeneSetCollection, name)
    for key in keys["cell_signature"]:
        about = "Marker genes in pure cell types."
        path = str(reference.cell_signature)
        path = str(PACKAGED_SIGNATURE) if path.strip().casefold() == OVARIAN else path
        nodes += _nodes(project, key, key.step, path, about, read_signature, CellSignature)
    for key in keys["interactions"]:
        about = "Pairs of genes whose proteins interact."
        nodes += _nodes(project, key, key.step, str(reference.interactions), about, read_interactions, Interactions)
    return nodes


def _nodes(
    project: Project,
    key: Key,
    setting: str,
    declared: str,
    description: str,
    read: Callable[[Path, str, Approve], tuple[Any, ...]],
    output: type,
    *first_fields: str,
) -> list[Node]:
    """The file, and what is read from it."""
    file = input_node(project, Key(REFERENCE, f"{key.step}_file"), REFERENCE, f"[reference]: {setting}", declared)
    inputs = (file.key, *gene_inputs(project))

    def compute(context: Context) -> Any:
        def approve(names: list[str]) -> list[str]:
            # A signature's rows are measurements, like a cohort's. Sets and pairs only mention their genes.
            return approved_names(names, load_nomenclature(project, context.load), distinct=output is CellSignature)

        with unchanged_paths(project.folder.root, context, {"file": file.key}) as paths:
            return output(*first_fields, *read(project.folder.root, paths["file"], approve))

    settings = setting + gene_setting(project)
    parsed = Node(key, REFERENCE, description, compute, output, inputs, settings=settings, is_quick=True, is_pure=True)
    return [file, parsed]
