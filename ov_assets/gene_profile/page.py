"""A gene's page. Importing this module imports matplotlib."""

from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from ov_assets.gene_profile.answer import CAPTIONS, answer
from ov_assets.gene_profile.profile import Profile
from ov_assets.gene_profile.statistics import MIN_LINES, POOLED
from ov_assets.lookup.km import MIN_EVENTS, MIN_PATIENTS
from ov_assets.lookup.samples import Choice, followed
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.nodes.provenance import software
from ov_assets.orchestration.out_of_date import gene_warning, last_behind, results_digest
from ov_assets.orchestration.pages import page_path
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.project.folder import Folder
from ov_assets.reports.colours import painted_page
from ov_assets.reports.figures import interval_plot, survival_plot
from ov_assets.reports.figures.expression.values import scatter_plot, strip_plot
from ov_assets.reports.page import Block, Bullets, Figure, Page, Paragraph, Section, Table, render
from ov_assets.reports.stamp import stamped, with_data_version
from ov_assets.sources.remote.downloads import safe_name
from ov_assets.studies.shared.reporting.methods_section import versions
from ov_assets.studies.shared.reporting.sentences import paragraph, series
from ov_assets.studies.shared.survival.markers import Marker, cut_groups
from ov_assets.studies.shared.survival.section import ENDPOINTS

_MOST_PANELS, _LONG_TABLE = 6, 30
_HEADINGS = {
    "log2_fc": "log2 fold change",
    "auc": "AUC",
    "hr": "HR",
    "ci_low": "95% CI from",
    "ci_high": "to",
    "p_value": "p",
    "i_squared": "I²",
    "fdr": "FDR",
    "n": "n",
}


def write_page(folder: Folder, profile: Profile) -> Path:
    """Each choice of samples has a page of its own, which leaves the gene's plain one alone."""
    suffix = f"-{sha256(repr(profile.choice).encode()).hexdigest()[:8]}" * bool(_chosen(profile.choice))
    path = folder.reports / "genes" / f"{safe_name(profile.gene)}{suffix}.html"
    html = render(_page(profile, last_valid_project(folder).notice))
    html = with_data_version(painted_page(html, project_colours(folder)), profile.data_version)
    warning = gene_warning(last_behind(folder), profile.data_version != results_digest(folder))
    links = {
        "Cohorts": {it: f"../{quote(page_path('cohorts', it))}" for it in profile.samples.cohort.unique()},
        "Studies": {it: f"../{quote(page_path('studies', it))}" for it in profile.tables["panels"].get("study", ())},
    }
    folder.write(path, stamped(html, str(date.today()), links, warning).encode())
    return path


def _page(profile: Profile, notice: str | None) -> Page:
    parts: dict[str, tuple[str, list[Block]]] = {
        "tumour_normal": ("Tumour against normal", _tissues(profile)),
        "survival": ("Survival", _survival(profile)),
        "late_stage": ("Survival in stages III and IV", []),
        "drugs": ("Drug response", _drugs(profile)),
        "neighbours": ("Neighbours", []),
        "panels": ("Panels", []),
    }
    sections = [
        Section(title, [*figures, _table(name, profile.tables[name])])
        for name, (title, figures) in parts.items()
        if len(profile.tables[name])
    ]
    sections += [Section("Left out", [Bullets(profile.notes)])] * bool(profile.notes)
    sections.append(Section("Methods", [Paragraph(_methods(profile))]))
    footer = "`ov run` does not renew this page; `ov gene` does. For research use only."
    title = ", ".join(filter(None, [profile.gene, _chosen(profile.choice)]))
    return Page(title, "One gene in all cohorts", answer(profile), [], sections, notice, footer, "../index.html")


def _chosen(choice: Choice) -> str:
    said = {"tumours are {}": series(choice.tumour), "normals are {}": series(choice.normal)}
    parts = [f"in tumours where {choice.where}"] * bool(choice.where)
    return "; ".join([*parts, *(text.format(values) for text, values in said.items() if values)])


def _table(name: str, rows: pd.DataFrame) -> Table:
    pooled = [at for at, cohort in enumerate(rows.get("cohort", ())) if cohort == POOLED]
    headed = rows.dropna(axis=1, how="all").rename(columns=lambda it: _HEADINGS.get(it, it.capitalize()))
    return Table(headed, CAPTIONS[name], pooled, collapsed=len(rows) > _LONG_TABLE)


def _tissues(profile: Profile) -> list[Block]:
    cohorts = dict(list(profile.samples.dropna(subset="tissue").groupby("cohort")))
    shown = [name for name in profile.tumour_normal.cohort if name in cohorts][:_MOST_PANELS]
    panels = {name: cohorts[name].set_index("tissue").value for name in shown}
    caption = f"Every sample of up to {_MOST_PANELS} cohorts, with the medians. Each cohort has a scale of its own."
    return [Figure("tumour_normal", strip_plot(panels, f"{profile.gene}, log2"), caption)] if panels else []


def _survival(profile: Profile) -> list[Block]:
    blocks: list[Block] = []
    for name, rows in profile.survival.groupby("endpoint"):
        blocks += [_forest(str(name), rows), _curves(profile, name, rows.cohort)]
    return blocks


def _curves(profile: Profile, endpoint: Any, cohorts: pd.Series) -> Figure:
    patients = followed(profile.samples, endpoint).loc[lambda it: it.cohort.isin(cohorts)]
    marker = Marker(
        profile.gene, endpoint, patients.assign(group=cut_groups(patients.value, patients.cohort, "median"))
    )
    picture = survival_plot({f"{profile.gene} (n = {len(patients):,})": marker.panel()}, ENDPOINTS[endpoint])
    caption = (
        f"{ENDPOINTS[endpoint]} above and below each cohort's median, as `ov km` draws it. Its hazard ratios are "
        "stratified by cohort, and take no account of batches or of how cohorts differ."
    )
    return Figure(f"curves_{endpoint}", picture, caption)


def _forest(endpoint: str, rows: pd.DataFrame) -> Figure:
    shown = rows.assign(
        label=[f"{row.cohort} ({row.events:,} of {row.n:,})" for row in rows.itertuples()],
        kind=(rows.cohort == POOLED).map({False: "Cohort", True: "Random effects"}),
        value=rows.hr,
    )
    picture = interval_plot(shown, "Hazard ratio for one standard deviation", 1, ratios=True)
    caption = f"{ENDPOINTS[endpoint]}, with 95% intervals. Brackets hold events and patients."
    return Figure(f"forest_{endpoint}", picture, caption)


def _drugs(profile: Profile) -> list[Block]:
    screens = profile.lines.groupby(["cohort", "drug", "measure"])
    panels = {
        f"{row.drug} in {row.cohort}, rho {row.rho:.2f} (n = {row.n:,})": screens.get_group(
            (row.cohort, row.drug, row.measure)
        )
        .set_index("value")
        .response.rename(row.measure)
        for row in profile.drugs.head(_MOST_PANELS).itertuples()
    }
    caption = f"Up to {_MOST_PANELS} screens, those with the smallest p-values. A point is a line."
    return [Figure("drugs", scatter_plot(panels, f"{profile.gene}, log2"), caption)] if panels else []


def _methods(profile: Profile) -> str:
    sizes, choice = profile.samples.groupby("cohort", sort=False).size(), profile.choice
    return paragraph(
        f"{profile.gene} was read, without batch correction, in "
        f"{series(f'{cohort} ({size:,} samples)' for cohort, size in sizes.items())}; each cohort's report names its "
        "source.",
        f"Tumours are {series(choice.tumour) or 'primary malignant'} samples"
        f"{f' where {choice.where}' * bool(choice.where)},",
        f"and normals are {series(choice.normal) or 'healthy'} samples.",
        "A patient who is in several cohorts counts in the largest.",
        "Tumours and normals were compared within cohort and batch, by van Elteren's test and by the AUC with "
        "Newcombe's interval." * bool(len(profile.tumour_normal)),
        (
            f"Each cohort with {MIN_PATIENTS} patients and {MIN_EVENTS} events had a Cox model of the continuous "
            "value, stratified by batch, with Efron's ties and one tumour a patient. Only the curves use a "
            "cut-off, which is each cohort's median. Hazard ratios were combined by random effects (REML), with "
            "the wider of Hartung and Knapp's interval and Wald's."
        )
        * bool(len(profile.survival)),
        f"Drug screens of at least {MIN_LINES} lines were correlated by Spearman's method, with Benjamini and "
        "Hochberg's FDR over the screens." * bool(len(profile.drugs)),
        f"The analysis ran in {versions(software(['numpy', 'scipy', 'pandas']))}.",
    )
