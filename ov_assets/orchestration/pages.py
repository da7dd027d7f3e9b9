"""Fill ``reports/`` from the manifests. A page is stamped as it is copied, so no study is computed again for that."""

from collections.abc import Iterable
from urllib.parse import quote

from ov_assets.orchestration.out_of_date import Behind, gene_warning, late_warning, page_warning, results_digest
from ov_assets.orchestration.project_colours import choose_colours
from ov_assets.project.config import Project
from ov_assets.reports.colours import painted_page
from ov_assets.reports.index import CohortEntry, StudyEntry, render_index
from ov_assets.reports.stamp import data_version_of, stamped, with_warning
from ov_assets.warehouse.manifests import Section, published
from ov_assets.warehouse.query import reading
from ov_assets.warehouse.store import Store

WITH_PAGES: tuple[Section, ...] = ("studies", "cohorts", "leaderboards", "features", "patients")
_BESIDE_STUDIES: dict[Section, str] = {"leaderboards": "leaderboard", "patients": "new samples"}
_NO_MODEL = "It has no model yet; `ov status` says why."
_NO_RESULTS = "It has no results yet. `ov status` says why."


def page_path(section: Section, name: str) -> str:
    """Where a page lies among the reports. A folder keeps the others apart from a study of the same name."""
    return f"{name}.html" if section == "studies" else f"{section}/{name}.html"


def write_pages(project: Project, behind: Behind) -> None:
    """Every published page, and their index."""
    folder, store = project.folder, Store(project.folder)
    manifests = {(of, name): it for of in WITH_PAGES for name, it in published(folder, of).items()}
    pages = {place: page for place, it in manifests.items() if (page := it.study or it.page)}
    for place in manifests.keys() - pages.keys():
        (folder.reports / page_path(*place)).unlink(missing_ok=True)
    studies, cohorts = list[StudyEntry](), list[CohortEntry]()
    colours = choose_colours(folder, (store.text(page.report) for page in pages.values()))
    for (section, name), page in pages.items():
        path = page_path(section, name)
        warning = page_warning(behind.get(page_path("studies", name) if section == "leaderboards" else path))
        html = stamped(
            painted_page(store.text(page.report), colours),
            manifests[section, name].date,
            _links(project, section, name, pages),
            warning,
        )
        folder.write(folder.reports / path, html.encode())
        if section == "cohorts":
            cohorts.append(CohortEntry(name, page.summary, quote(path), warning))
        elif section != "features" or ("studies", name) not in pages:
            kind = _BESIDE_STUDIES.get(section, project.studies[name].kind)
            summary = f"{_NO_MODEL} " * (section == "features") + page.summary
            studies.append(StudyEntry(name, kind, summary, quote(path), warning))
    current = results_digest(folder)
    for gene in folder.reports.glob("genes/*.html"):
        html = painted_page(gene.read_text("utf-8"), colours)
        folder.write(gene, with_warning(html, gene_warning(behind, data_version_of(html) != current)).encode())
    # These failed or wait for their first run. A reader must not take the others for the whole project.
    shown = {entry.name for entry in studies}
    cohorts += [CohortEntry(name, _NO_RESULTS, "") for name in project.cohorts if ("cohorts", name) not in pages]
    studies += [StudyEntry(name, it.kind, _NO_RESULTS, "") for name, it in project.studies.items() if name not in shown]
    date = max((it.date for it in manifests.values()), default="")
    folder.write(folder.reports / "index.html", _index(project, studies, cohorts, date).encode())


def _index(project: Project, studies: list[StudyEntry], cohorts: list[CohortEntry], date: str) -> str:
    with reading(project.folder) as warehouse:
        overlap = warehouse.execute(
            'SELECT second_cohort AS Cohort, count(DISTINCT second_sample) AS Samples, first_cohort AS "Also in", '
            'reason AS "Found by" FROM shared_patients GROUP BY ALL ORDER BY ALL'
        ).df()
    shared = {*overlap["Cohort"], *overlap["Also in"]}
    cohorts = [entry.qualified(entry.name in shared) for entry in cohorts]
    entries: list[CohortEntry | StudyEntry] = [*cohorts, *studies]
    warning = late_warning(entry.name for entry in entries if entry.warning or not entry.link)
    genes = {it.stem: quote(f"genes/{it.name}") for it in sorted(project.folder.reports.glob("genes/*.html"))}
    html = render_index(project.title, studies, cohorts, overlap, project.notice)
    return stamped(html, date, {"Genes": genes}, warning)


def _links(
    project: Project, section: Section, name: str, pages: Iterable[tuple[Section, str]]
) -> dict[str, dict[str, str]]:
    """A cohort's to its studies. Each of a study's pages has those to its cohorts and to its other pages."""

    def address(of: Section, other: str) -> str:
        return "../" * (section != "studies") + quote(page_path(of, other))

    def named(of: Section, names: Iterable[str]) -> dict[str, str]:
        return {it: address(of, it) for it in names if (of, it) in pages}

    if section == "cohorts":
        return {"Studies": named("studies", (study for study, it in project.studies.items() if name in it.cohorts))}
    titles: dict[Section, str] = {"studies": "report", "features": "scans"}
    own = {
        it: address(of, name) for of, it in (titles | _BESIDE_STUDIES).items() if of != section and (of, name) in pages
    }
    return {"Cohorts": named("cohorts", project.studies[name].cohorts), "See also": own}
