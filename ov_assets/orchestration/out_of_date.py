"""Which results the last run left out of date, for whatever shows or draws on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ov_assets.errors import listed
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import WAREHOUSE, Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.warehouse.manifests import Section, published

CATALOGUE = Key(WAREHOUSE, "ov_duckdb")

Behind = Mapping[str, list[str]]
"""By `page_path`, the pages that are out of date, each with the cohorts and studies whose failure holds it back."""


@dataclass(frozen=True)
class _Stamped:
    """Of the catalogue's last output."""

    behind: dict[str, list[str]] = field(default_factory=dict)


def last_behind(folder: Folder) -> Behind:
    records = Records(folder)
    return records.load(CATALOGUE, _Stamped).behind if records.is_stored(CATALOGUE) else {}


def page_warning(failed: list[str] | None) -> str:
    if failed is None:
        return ""
    if failed:
        return f"Out of date: {listed(failed)} failed, so these results are from an earlier run. `ov status` says why."
    return "Out of date: data, settings or code have changed since these results. `ov run` renews them."


def project_warning(behind: Behind) -> str:
    """For an answer that may draw on any cohort or study. It is empty if all are fresh."""
    return late_warning(PurePosixPath(page).stem for page in behind)


def results_digest(folder: Folder) -> str:
    """Of all that a gene's page may draw on."""
    sections: tuple[Section, ...] = ("cohorts", "studies", "project")
    return digest([(name, it.tables, it.assays) for of in sections for name, it in published(folder, of).items()])


def gene_warning(behind: Behind, is_old: bool) -> str:
    """For a gene's page, which no run renews. ``is_old`` says that the `results_digest` has changed since."""
    old = "Out of date: data or results have changed since these numbers. `ov gene NAME --page` renews them."
    return f"{old * is_old} {project_warning(behind)}".strip()


def late_warning(names: Iterable[str]) -> str:
    late = dict.fromkeys(names)
    return f"Results are missing or out of date for {listed(late, 10)}. `ov status` says why." * bool(late)
