"""One study as its steps last left it. The authors' project and a reviewer's rerun are read by the same code."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import pandas as pd

from ov_assets.bundles.archive import Input
from ov_assets.bundles.privacy import forgetful, undeclared, without_medians
from ov_assets.bundles.tables import with_cells
from ov_assets.cohorts.assays.scans import Scans
from ov_assets.errors import InputError, number_of
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.graph import declared_graph, group_names
from ov_assets.orchestration.node import Key, Node
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.nodes.study_inputs import taken_cohorts
from ov_assets.orchestration.planner import with_ancestors
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.scoring import ProjectModel
from ov_assets.project.config import Project
from ov_assets.sources.citations import file_name, named_reference
from ov_assets.sources.remote.addresses import CCLE_DRUGS, is_url
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.published.weights import PACKAGED_SIGNATURE
from ov_assets.studies.shared.scoring.assays import AssaysModel
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.model import Model, Origin
from ov_assets.studies.versions import load_model


class Study:
    """``needed`` are the nodes behind its results. None of them publishes, registers, or runs a ``defs.py``."""

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name, self.settings = project, name, project.studies[name]
        self.kind, self.graph, self.records = (
            kinds()[self.settings.kind],
            declared_graph(project),
            Records(project.folder),
        )
        studies, cohorts = group_names(project)
        self.group = studies[name]
        self._steps = [key for key in self.graph[Key(self.group, "report")].inputs if key.step != "mlflow_run"]
        taken = taken_cohorts(project, name, self.group, cohorts).values()
        needed = with_ancestors(self.graph, [*self._steps, *(key for it in taken for key in it.assays.values())])
        self.needed = [node for key, node in self.graph.items() if key in needed]

    @cached_property
    def results(self) -> Results:
        return combined(self.records.load(key, Results) for key in self._steps)

    def tables(self, is_patient_level: bool) -> dict[str, pd.DataFrame]:
        """But for the record of its settings and software, which a bundle has in other forms."""
        return {
            name: with_cells(rows, without_medians)
            if name.endswith("characteristics") and not is_patient_level
            else rows
            for name, rows in sorted(self.results.tables.items())
            if name != "provenance"
        }

    def model(self, is_patient_level: bool) -> Model | None:
        """With the statistics of each of the study's cohorts that can be a reference."""
        if not self.kind.model:
            return None
        model = load_model(self.records.load(Key(self.group, "model"), Trained).model)
        for cohort in self.settings.cohorts:
            with suppress(InputError):  # It is too small, or lacks the genes.
                stored = ProjectModel(model, self.project.folder, self.name, 0)
                model = stored.with_reference_of(Origin(cohort=cohort))[0]
        model = with_default(model, "").validated(lambda: self.results)
        if is_patient_level:
            return model
        return forgetful(model.alone() if any(undeclared(forgetful(model))) else model)

    def own_files(self) -> Iterator[tuple[Node, InputFile]]:
        """Those that a reviewer must be given."""
        for node in filter(is_own_file, self.needed):
            if (file := self.records.load(node.key, InputFile)).path:
                yield node, file

    def other_inputs(self) -> Iterator[Input]:
        """Public downloads, and each cohort's scans as one, since their names are the patients'."""
        seen = set[str]()
        for node in self.needed:
            if node.output is Scans and len(files := self.records.load(node.key, Scans).files):
                hashes = files.filter(like="sha256").to_numpy().tolist()
                name = f"the images and masks of {number_of(len(files), 'sample')}"
                yield Input(role=role_of(node), name=name, sha256=digest(hashes))
            elif node.output is InputFile and not is_own_file(node):
                for it in self.records.load(node.key, InputFile).origins:
                    if it.sha256 not in seen:
                        seen.add(it.sha256)
                        name, source = file_name(it.name), self._source(node)
                        yield Input(role=role_of(node), name=name, source=source, sha256=it.sha256, size=it.size)

    def _source(self, node: Node) -> str:
        if node.settings.isidentifier():
            return named_reference(node.settings) or node.settings
        cohort = self.project.cohorts.get(node.owner)
        return f"{cohort.source} = {getattr(cohort, cohort.source)}" if cohort and cohort.source else node.settings


def is_own_file(node: Node) -> bool:
    """An input at a path or an address that ``ov.toml`` gives, unlike those of public sources and of the package."""
    if node.output is not InputFile or node.settings in (CCLE_DRUGS, str(PACKAGED_SIGNATURE)):
        return False
    return not node.recheck or is_url(node.settings)


def role_of(node: Node) -> str:
    return f"{node.owner}: {node.key.step.removesuffix('_file').replace('_', ' ')}"


def references_of(model: Model) -> list[str] | None:
    """The cohorts whose statistics it has. None if it needs no reference."""
    parts = model.inputs.values() if isinstance(model, AssaysModel) else [model]
    scaled = [it for it in parts if isinstance(it, CohortModel) and getattr(it, "is_scaled", True)]
    return list(dict.fromkeys(name for it in scaled for name in it.scaler.references)) if scaled else None


def with_default(model: Model, cohort: str) -> Model:
    """The model whose reference is this cohort wherever it knows it, and no other."""
    if isinstance(model, AssaysModel):
        return replace(model, inputs={name: it.with_default("") for name, it in model.inputs.items()}).against(
            cohort, ()
        )
    return model.with_default(cohort) if isinstance(model, CohortModel) else model
