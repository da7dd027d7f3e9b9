"""A bundle's ``index.html``. It is made of what the bundle holds, and of nothing else from the study's report."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ov_assets.bundles.archive import MODEL, PAGE, SETTINGS, Record
from ov_assets.bundles.checklists import GUIDELINES, checklists
from ov_assets.bundles.privacy import with_texts
from ov_assets.bundles.study import Study, references_of
from ov_assets.bundles.tables import as_csv, with_cells
from ov_assets.orchestration.nodes.publishing import findings_table
from ov_assets.reports.page import Block, Bullets, Figure, Page, Paragraph, Section, Table, render
from ov_assets.sources.remote.downloads import safe_name
from ov_assets.studies.shared.reporting.methods_section import methods_section
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.model import Model
from ov_assets.warehouse.schema import TABLES

_HEADLINES = ("performance", "contrasts")
_FEW_ROWS = 25
_HEADINGS = {"ci_low": "CI from", "ci_high": "CI to", "n": "n"}
_WITHOUT_PATIENTS = (
    "This bundle holds no patient's id, no patient's record, and no table, figure or model that shows single patients. "
    "It holds summaries of cohorts. Tables give means in place of medians and ranges. In the model, a range is rounded "
    "outward, and a median or a knot is a mean of three patients or more."
)
FROZEN = "The model is frozen at version"


def figures_of(report: Page) -> dict[str, Figure]:
    """By their paths in a bundle."""
    blocks = (block for section in report.sections for block in section.blocks)
    return {f"figures/{safe_name(it.name)}.svg": it for it in blocks if isinstance(it, Figure)}


def written_pages(
    study: Study,
    report: Page,
    model: Model | None,
    record: Record,
    members: Mapping[str, str],
    shown: Callable[[str], str],
) -> dict[str, str]:
    """The page and the checklists that go with the other ``members``. ``shown`` takes out of a text what is private."""
    figures = [replace(it, caption=shown(it.caption)) for name, it in figures_of(report).items() if name in members]
    methods = with_texts(methods_section(study.kind, study.results, study.settings), shown)
    lists = {name: with_cells(rows, shown) for name, rows in checklists(study, methods[0], members).items()}
    opening = with_texts(replace(report, sections=[], notice=study.project.notice), shown)
    references = references_of(model) if model and MODEL in members else None
    page = _front_page(study, opening, record, members, figures, methods, lists, references)
    return {PAGE: render(page)} | {f"checklists/{name}.csv": as_csv(rows) for name, rows in lists.items()}


def _front_page(
    study: Study,
    opening: Page,
    record: Record,
    members: Mapping[str, str],
    figures: Sequence[Figure],
    methods: Sequence[str],
    lists: Mapping[str, pd.DataFrame],
    references: Sequence[str] | None,
) -> Page:
    inputs = pd.DataFrame(
        [(it.role, it.name, it.source, it.size, it.sha256[:16]) for it in record.inputs],
        columns=["Role", "File", "Source", "Bytes", "Hash starts"],
    ).astype({"Bytes": "Int64"})
    left_out = pd.DataFrame(record.left_out.items(), columns=["Name", "Why"])
    sections = [
        Section("How to check it", _checking(study, record, members, references)),
        Section("Results", [*_results(members), *_warnings(study)]),
        Section("Figures", figures),
        Section("Methods", list(map(Paragraph, methods))),
        Section("Inputs", [Table(inputs, "What the study read. bundle.json has each whole SHA-256.")]),
        *(
            Section(f"{name} checklist", [Paragraph(GUIDELINES[name]["about"]), Table(rows, f"checklists/{name}.csv")])
            for name, rows in lists.items()
        ),
        Section("Left out", [Table(left_out, "What --patient-level would add.")] * bool(record.left_out)),
    ]
    footer = f"Bundled on {record.made} by ov-assets {record.software['ov-assets']}. For research use only."
    return replace(opening, sections=[it for it in sections if it.blocks], footer=footer, home="")


def _checking(
    study: Study, record: Record, members: Mapping[str, str], references: Sequence[str] | None
) -> list[Block]:
    privacy = (
        "This bundle holds patients' ids and values. report.html is the study's whole report."
        if record.is_patient_level
        else _WITHOUT_PATIENTS
    )
    scoring = f"`ov predict BUNDLE.zip FILE` scores new samples with {MODEL}, which holds no code."
    if references:
        scoring += f" `--cohort NAME` scales them by the statistics of one of these cohorts: {', '.join(references)}."
    steps = [
        f"{SETTINGS} has the study's settings, and requirements.txt the exact version of every library.",
        paragraph(
            "`ov verify BUNDLE.zip`, in a folder with your copies of the inputs, runs the study again. It says which "
            "inputs and tables are equal, and whether the model is.",
            f"{FROZEN} {study.settings.freeze}, and the rerun trains it anew." * bool(study.settings.freeze),
        ),
    ]
    return [Paragraph(privacy), Bullets([*steps, *[scoring] * (MODEL in members)])]


def _results(members: Mapping[str, str]) -> list[Block]:
    tables = {name.removeprefix("tables/").removesuffix(".csv"): name for name in members if name.startswith("tables/")}
    blocks: list[Block] = []
    for name in filter(tables.__contains__, _HEADLINES):
        rows = pd.read_csv(io.StringIO(members[tables[name]]), keep_default_na=False, na_values=[""])
        caption = TABLES[name].comment
        if "final" in set(rows.get("model", ())):
            rows, caption = rows[rows.model == "final"].drop(columns="model"), f"{caption} They are the final model's."
        rows = rows.dropna(axis=1, how="all").rename(columns=lambda it: _HEADINGS.get(it) or _in_words(it))
        blocks.append(Table(rows, caption, collapsed=len(rows) > _FEW_ROWS))
    listing = [(path, TABLES[name].comment if name in TABLES else "") for name, path in tables.items()]
    return [*blocks, Table(pd.DataFrame(listing, columns=["File", "Holds"]), "The bundle's tables.")]


def _in_words(column: str) -> str:
    return column.replace("_", " ").capitalize()


def _warnings(study: Study) -> list[Block]:
    findings = findings_table([it for it in study.results.findings if it.severity == "warning"]).fillna("")
    counts = findings.groupby(["kind", "cohort"]).size().reset_index().set_axis(["Check", "Cohort", "Warnings"], axis=1)
    return [Table(counts, "The study's checks that gave warnings.")] if len(counts) else []
