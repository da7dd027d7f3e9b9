"""The asset of a study's `watch`: new samples' rows in ``predictions``, their pages, and a list of those."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from ov_assets.errors import InputError, number_of
from ov_assets.findings import Finding
from ov_assets.orchestration.digests import digest, file_digest
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP, is_published, stored_tables
from ov_assets.project.config import Project
from ov_assets.reports.templating import fill
from ov_assets.studies.results import Results
from ov_assets.warehouse.ledger import Ledger
from ov_assets.warehouse.manifests import Manifest, PageOutputs, commit, published
from ov_assets.warehouse.store import Store


@dataclass(frozen=True, kw_only=True)
class NewSamples(Results):
    files: list[str]
    pages: list[str]
    entries: int


def watch_nodes(project: Project, name: str, group: str) -> list[Node]:
    """One, if the study watches a folder or once did. The champion scores on while a new training fails."""
    folder, store, declared = project.folder, Store(project.folder), project.studies[name].watch
    ledger, key, pages = Ledger(folder, name), Key(group, "new_samples"), folder.reports / "patients" / name
    if not (declared or ledger.entries):
        return []
    watched = (folder.root / Path(declared).expanduser()).resolve() if declared else None
    own = (folder.reports, folder.state)
    # What a run writes must not start another.
    is_ours = bool(watched and any(it.is_relative_to(watched) or watched.is_relative_to(it) for it in own))
    paths = (watched,) if watched and not is_ours else ()

    def champion() -> int | None:
        manifest = published(folder, "studies", name).get(name)
        return manifest.study.version if manifest and manifest.study else None

    def arrivals() -> list[Finding]:
        from ov_assets.orchestration.arrivals import score_arrivals

        place = f'ov.toml, [studies.{name}]: watch = "{declared}"'
        if is_ours:
            raise InputError(f"{place} would take the project's own results for samples. Name a folder of their own.")
        if watched and not watched.is_dir():
            return [Finding("not_scored", "warning", f"{place} is no folder. Make it, or mend the path.")]
        return score_arrivals(project, name, version, watched) if watched and (version := champion()) else []

    def publish(_: Context) -> NewSamples:
        findings, rows = arrivals(), ledger.rows()
        for entry in ledger.entries:
            for file, html in ledger.pages(entry).items():
                folder.write(pages / file, html.encode())
        for withdrawn in {it.name for it in pages.glob("*.html")} - set(rows.page):
            (pages / withdrawn).unlink()
        summary = f"{number_of(len(rows), 'result')} of new samples."
        summary += f" {number_of(len(findings), 'problem')} with the watched folder." * bool(findings)
        listed = _listed(rows, name)
        html = fill("arrivals.html", title=name, notice=project.notice, summary=summary, findings=findings, rows=listed)
        tables = {"predictions": rows.drop(columns="page").assign(model="final", protocol="new")} if len(rows) else {}
        results = Results(tables=tables, findings=findings)
        manifest = Manifest(
            name, stored_tables(store, name, results), page=PageOutputs(summary, store.put_text(html, ".txt"))
        )
        commit(folder, manifest, "patients")
        return NewSamples(findings=findings, files=manifest.files, pages=list(rows.page), entries=len(ledger.entries))

    def is_intact(context: Context) -> bool:
        last = context.load(key, NewSamples)
        has_pages = last.entries == len(ledger.entries) and all((pages / it).exists() for it in last.pages)
        return has_pages and is_published(folder, "patients", name, last.files)

    node = Node(
        key,
        name,
        "The samples of the watched folder, each scored once by the champion of its day, with its page.",
        publish,
        NewSamples,
        after=(Key(group, PUBLISHED_STEP),),
        # Any edit of ov.toml may mend a file's fault.
        settings=digest(name, project.text),
        observe=lambda: digest(list(map(file_digest, paths)), champion()),
        watched=paths,
        is_intact=is_intact,
        checks={"not_scored": "Every file of the watched folder has been scored."},
        tools=("file", "html"),
    )
    return [node]


def _listed(rows: pd.DataFrame, study: str) -> list[dict[str, object]]:
    """The latest first, each with the address of its page."""
    records = rows[::-1].astype(object).where(rows.notna(), None).to_dict("records")
    return [row | {"link": quote(f"{study}/{row['page']}")} for row in records]
