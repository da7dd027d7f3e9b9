"""The reports' figures as SVG and PDF, numbered and captioned as the reports have them."""

import zipfile
from collections.abc import Collection
from pathlib import Path

from ov_assets.exports.selection import Selection
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.progress import counted
from ov_assets.reports.colours import painted_page
from ov_assets.reports.page import figures_in
from ov_assets.sources.remote.downloads import safe_name
from ov_assets.warehouse.manifests import Section, published
from ov_assets.warehouse.store import Store


def write_figures(selection: Selection, path: Path) -> list[str]:
    pages, total, colours = _pages(selection), 0, project_colours(selection.folder)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for place in counted(list(pages), "report"):
            figures = figures_in(painted_page(pages[place].read_text(encoding="utf-8"), colours))
            for number, figure in figures.items():
                stem = f"{place}/{number:02}_{safe_name(figure.name)}"
                archive.writestr(f"{stem}.svg", figure.picture.svg)
                archive.writestr(f"{stem}.pdf", figure.picture.encoded("pdf"))
            if figures:
                captions = (f"Figure {number}. {figure.caption}\n" for number, figure in figures.items())
                archive.writestr(f"{place}/captions.txt", "\n".join(captions))
            total += len(figures)
    return [f"{total:,} figures, each as SVG and PDF"]


def _pages(selection: Selection) -> dict[str, Path]:
    """By their folder in the archive."""
    folder, store, is_all, cohorts = selection.folder, Store(selection.folder), not selection.studies, selection.cohorts
    pages = {}
    for name, manifest in published(folder, "studies").items():
        if manifest.study and (is_all or name in selection.studies):
            pages[f"studies/{name}"] = store.path(manifest.study.report)
    sections: dict[Section, Collection[str]] = {"cohorts": cohorts, "leaderboards": selection.studies}
    for section, chosen in sections.items():
        for name, manifest in published(folder, section).items():
            if manifest.page and (is_all or name in chosen):
                pages[f"{section}/{name}"] = store.path(manifest.page.report)
    return pages | {f"genes/{page.stem}": page for page in sorted(folder.reports.glob("genes/*.html")) if is_all}
