"""The asset that records a study's refresh in MLflow and registers its model."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed
from ov_assets.formulas import inert
from ov_assets.orchestration.code_versions import package_version
from ov_assets.orchestration.damage import lost_files
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.inputs import InputFile
from ov_assets.orchestration.nodes.numbering import version_number
from ov_assets.orchestration.nodes.provenance import shown_settings
from ov_assets.orchestration.nodes.study_inputs import taken_cohorts
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.study_settings import StudySettings
from ov_assets.reports.picture import PRIVATE
from ov_assets.sources.remote.addresses import without_login
from ov_assets.studies.changes import changes, drops
from ov_assets.studies.core import Dataset
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.versions import Frozen, Version, store_version, stored_versions
from ov_assets.tracking.database import has_run, incomplete_models, registered_name
from ov_assets.tracking.outside import outside_uri
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.store import Store

if TYPE_CHECKING:
    from ov_assets.tracking.registry import Registry


@dataclass(frozen=True, kw_only=True)
class Registration(Results):
    """``version`` is that of the model, if the study has one."""

    version: int | None
    experiment_id: str
    run_id: str
    metrics: dict[str, float]
    changes: list[str]
    validations: list[str]


def registration_node(
    project: Project, name: str, group: str, steps: list[Key], validating: set[Key], cohort_groups: dict[str, str]
) -> Node:
    folder, settings, key = project.folder, project.studies[name], Key(group, "mlflow_run")
    kind = kinds()[settings.kind]
    headline = kind.headline if isinstance(kind.headline, str) else kind.headline(settings)
    has_model, assembly = kind.model is not None, kind.dataset_step(settings)
    dataset = assembly and Key(group, assembly.name)
    taken = taken_cohorts(project, name, group, cohort_groups)
    cohorts = {cohort: it.main for cohort, it in taken.items()}
    files = {f"{cohort}.{role}": key for cohort, it in taken.items() for role, key in it.files.items()}
    files |= {each: Key(group, f"{each}_file") for each in settings.files}

    def training_versions(context: Context) -> dict[str, str]:
        if settings.freeze:
            return context.load(Key(group, "model"), Frozen).data_versions
        return context.load(dataset, Dataset).digests() if dataset else {}

    def register(context: Context) -> Registration:
        from ov_assets.tracking.registry import VALIDATED_BY, Entry, open_registry

        parts = {step: context.load(step, Results) for step in steps}
        whole, before = combined(parts.values()), _published_results(folder, name)
        learned_from = data_versions = training_versions(context)
        for cohort in cohorts.keys() - learned_from.keys():
            data_versions = data_versions | Dataset.of_cohort(context.load(cohorts[cohort], Cohort)).digests()
        sentences = changes(before, whole, headline)
        validating_cohorts = list(whole.table("predictions", protocol="external").cohort.unique())

        params = _params(settings)
        params |= {f"sha256.{label}": context.load(at, InputFile).sha256 for label, at in files.items()}
        tags = {
            "dagster.run_id": context.run_id,
            "ov.code_version": package_version(),
            "ov.panel": ", ".join(whole.panel),
            **_selected_genes(whole),
            # Sample ids stand in brackets, and stay off a tracking server.
            "ov.what_changed": " ".join(each.partition(" (")[0].rstrip(".") + "." for each in sentences),
            **{f"ov.data_version.{cohort}": data_version for cohort, data_version in data_versions.items()},
            **{f"{VALIDATED_BY}.{cohort}": "true" for cohort in validating_cohorts},
        }
        models = whole.table("performance").model.unique()
        children = [Entry(each, {"model": each}, _metrics(whole, each), {}) for each in models]
        metrics = _metrics(whole, "final") | kind.counts(whole)
        with open_registry(folder, name) as registry:
            run_id = registry.start_run(
                Entry("refresh", params, metrics | _counts(whole), tags), children, _artifacts(whole)
            )
            version = None
            if has_model:
                model = context.load(Key(group, "model"), Trained).model
                version = version_number(folder, name, registry, run_id, model, settings.freeze)
                if not settings.freeze:
                    learned = vars(combined(part for step, part in parts.items() if step not in validating))
                    store_version(folder, name, version, Version(**learned, model=model, learned_from=learned_from))
            registry.finish_run(run_id, version)
            validations = [_validations(registry, cohort) for cohort in validating_cohorts]
        return Registration(
            findings=drops(before, whole, headline),
            version=version,
            experiment_id=registry.experiment_id,
            run_id=run_id,
            metrics={each: value for each, value in metrics.items() if each.endswith((f"_{headline}", "panel_size"))},
            changes=sentences,
            validations=validations,
        )

    def is_intact(context: Context) -> bool:
        last, stored = context.load(key, Registration), stored_versions(folder, name)
        has_models = not has_model or (
            last.version in stored and stored.keys().isdisjoint(incomplete_models(folder, name))
        )
        return has_models and has_run(folder, last.run_id) and not lost_files(folder, last.run_id)

    return Node(
        key,
        name,
        "Parameters, metrics, input hashes and figures as an MLflow run. A new model becomes a registered version.",
        register,
        Registration,
        (*steps, *cohorts.values(), *files.values()),
        noted=tuple(files.values()),  # A sheet that is saved again has other bytes, and is no new result.
        settings=name + settings.model_dump_json(),
        observe=lambda: digest(without_login(outside_uri()), registered_name(folder, name)),
        is_intact=is_intact,
        checks={"performance_drop": "The headline has not clearly dropped since the last result."},
        tools=("mlflow",),
    )


def _params(settings: StudySettings) -> dict[str, str]:
    """A URL may hold a login, and a condition may name patients: a store outside the project gets only its digest."""
    shown = shown_settings(settings)
    if settings.where and outside_uri():
        shown["where"] = f"digest {digest(settings.where)[:12]}"
    return {name: str(value) for name, value in shown.items()}


def _published_results(folder: Folder, study: str) -> Results | None:
    manifest, store = published(folder, "studies", study).get(study), Store(folder)
    if manifest is None:
        return None
    return Results(
        tables={name: store.frame(file) for name, file in manifest.tables.items() if store.path(file).exists()}
    )


def _metrics(results: Results, model: str) -> dict[str, float]:
    """Named PROTOCOL_METRIC in every run, so that runs can be compared; one cohort's as ``COHORT/external_METRIC``."""
    metrics: dict[str, float] = {}
    for protocol in ("external", "nested", "as_published"):
        for metric, row in results.overall(protocol, model).iterrows():
            name = f"{protocol}_{metric}"
            metrics |= {name: row.value, f"{name}_ci_low": row.ci_low, f"{name}_ci_high": row.ci_high}
    for row in results.table("performance", model=model, protocol="external").itertuples():
        if row.cohort != "pooled":
            metrics[f"{row.cohort}/external_{row.metric}"] = row.value
    if size := len(results.table("panels", method=model)):
        metrics["panel_size"] = size
    return {name: float(value) for name, value in metrics.items() if pd.notna(value)}


def _counts(results: Results) -> dict[str, float]:
    """The samples that trained and validated the model, in all and by cohort."""
    rows, counts = results.table("predictions", model="final"), dict[str, float]()
    # Not every kind scores its training samples with the final model, but each holds them out in turn.
    for protocol, among in {"training": ["training", "nested"], "external": ["external"]}.items():
        samples = rows[rows.protocol.isin(among)].drop_duplicates(["cohort", "sample_id"]).cohort
        counts |= {f"{cohort}/{protocol}_samples": float(count) for cohort, count in samples.value_counts().items()}
        counts |= {f"{protocol}_samples": float(len(samples))} if len(samples) else {}
    return counts


def _selected_genes(results: Results) -> dict[str, str]:
    """A tag for each selector. Some stores take 5,000 characters for one, and panels.csv has them all."""
    panels = results.table("panels").sort_values("rank").groupby("method").feature
    tags = {re.sub(r"[^\w .-]", "_", f"ov.panel.{method}"): listed(genes, 100) for method, genes in panels}
    return {name: genes[:5000] for name, genes in tags.items() if name != "ov.panel.final"}


def _artifacts(results: Results) -> dict[str, bytes]:
    """Figures, and the tables that name no sample. MLflow compares runs' files only outside folders."""
    figures = {f"{name}.svg": picture.svg for name, picture in results.pictures.items() if not name.startswith(PRIVATE)}
    tables = {f"{name}.csv": results.table(name).map(inert).to_csv(index=False) for name in ("panels", "performance")}
    for name in ("enrichment", "cell_tests", "cell_correlations"):
        if len(rows := results.table(name)):
            # All the sets of the Gene Ontology, for every panel gene, would take tens of megabytes.
            selected = rows[rows.gene_set == rows.represented_by] if name == "enrichment" else rows
            tables[f"{name}.csv"] = selected.map(inert).to_csv(index=False)
    return {name: text.encode() for name, text in (figures | tables).items()}


def _validations(registry: "Registry", cohort: str) -> str:
    count = registry.versions_validated_by(cohort)
    if count == 1:
        return f"{cohort} has validated 1 model version."
    return f"{cohort} has validated {count} model versions; if it guided the changes, it is no longer independent."
