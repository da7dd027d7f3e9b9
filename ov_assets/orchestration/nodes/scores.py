"""The assets of a cohort's `scores`: one for each published model."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed, number_of
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.orchestration.nodes.references import reference_keys
from ov_assets.project.config import Project
from ov_assets.project.matrix_settings import OF_GENES
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.studies.references import GeneSetCollection

CHECKS = {"not_scored": "The model has enough genes, patients and samples of its tissue."}


@dataclass(frozen=True)
class Scores:
    """Rows of the warehouse's ``scores``."""

    values: pd.DataFrame
    findings: list[Finding]


def score_key(group: str, model: str) -> Key:
    return Key(group, f"scores_{model}")


def collections_of(project: Project) -> dict[str, Key]:
    """The gene sets of ``[reference]``, by the names that they have as models."""
    names = (ScoreEntry.of(name.replace(".", "_")).name for name in project.reference.gene_sets)
    return dict(zip(names, reference_keys(project)["gene_sets"], strict=True))


def score_nodes(project: Project, name: str, group: str, cohort: Key, assays: dict[str, Key]) -> list[Node]:
    """They read the cohort's `expression`, or else its first assay of RNA. The user's own file has a node too."""
    settings = project.cohorts[name]
    if not (settings.expression or settings.source):
        cohort = next((key for assay, key in assays.items() if settings.assays[assay].assay in OF_GENES), cohort)
    return [node for entry in settings.score_entries for node in _nodes(project, name, group, cohort, entry)]


def published_scores(context: Context, nodes: list[Node]) -> Scores:
    """Those of all `score_nodes` as one."""
    parts = [context.load(node.key, Scores) for node in nodes if node.output is Scores]
    rows = pd.concat([part.values for part in parts] or [pd.DataFrame()], ignore_index=True)
    return Scores(rows, [finding for part in parts for finding in part.findings])


def _nodes(project: Project, name: str, group: str, cohort: Key, entry: ScoreEntry) -> list[Node]:
    root, place, file = project.folder.root, f"[cohorts.{name}]: scores", Key(group, f"model_{entry.name}_file")
    files = [input_node(project, file, name, place, entry.path)] if entry.path else []
    sets = None if entry.path else collections_of(project).get(entry.name)

    def compute(context: Context) -> Scores:
        from ov_assets.studies.shared.published.own_copies import find_model
        from ov_assets.studies.shared.published.scoring import score_cohort

        with unchanged_paths(root, context, {"model": file} if files else {}) as paths:
            members = context.load(sets, GeneSetCollection).members if sets else None
            model = find_model(entry._replace(path=paths.get("model", "")), root, members, f"ov.toml, {place}")
        scored = score_cohort(model, context.load(cohort, Cohort))
        rows, findings = scored.rows().assign(cohort=name), []
        for note, samples in scored.notes[scored.notes != ""].groupby(scored.notes, sort=False):
            message = f"{model.name}, {number_of(len(samples), 'sample')} ({listed(samples.index, 3)}): {note}"
            is_expected = samples.index[0] in scored.ruled_out and len(scored.ruled_out) < len(scored.notes)
            findings.append(Finding("not_scored", "info" if is_expected else "warning", message, name))
        scaled = f", against {scored.reference:,} of them as the reference" * bool(scored.reference and len(rows))
        message = f"{model.description} It scored {number_of(rows.sample_id.nunique(), 'sample')}{scaled}."
        return Scores(rows, [Finding("scores", "info", message, name), *findings])

    node = Node(
        score_key(group, entry.name),
        name,
        f"The outputs of the published model {entry.name} for each sample.",
        compute,
        Scores,
        (cohort, *(each.key for each in files), *filter(None, [sets])),
        settings=repr((name, entry)),
        checks=CHECKS,
        is_quick=True,
        is_pure=True,
    )
    return [*files, node]
