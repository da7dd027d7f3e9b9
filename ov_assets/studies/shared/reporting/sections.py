"""Parts of a report that all kinds of study share."""

import re
from collections.abc import Mapping

import pandas as pd

from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Block, Bullets, Figure, Paragraph, Section, Table
from ov_assets.studies.results import Results

ESTIMATES = "Estimates, with 95% intervals below, and their own n if they rest on fewer samples than their row."
_PROTOCOLS = ("external", "nested", "as_published")
_METRICS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Sensitivity",
    "specificity": "Specificity",
}
_OF_A_SAMPLE = {
    "sample_id": "Sample",
    "cohort": "Cohort",
    "protocol": "Protocol",
    "score": "Score",
    "call": "Call",
    "truth": "Known class",
}
_WIDEST_NAME = 11
_MOST_ROWS = 200
_MOST_WARNINGS = 8


def figures(results: Results, captions: Mapping[str, str], *names: str) -> list[Block]:
    """Those of the named pictures, by default all with a caption, that the study drew."""
    return [
        Figure(name, results.pictures[name], captions[name]) for name in names or captions if name in results.pictures
    ]


def paragraphs(results: Results, *kinds: str) -> list[Block]:
    """One for each finding of these kinds."""
    return list(map(Paragraph, results.messages(*kinds)))


def headed(rows: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """The columns that have a heading, under it."""
    return rows[list(headings)].rename(columns=headings)


def long_table(rows: pd.DataFrame, headings: Mapping[str, str], caption: str, collapsed: bool = False) -> Table:
    """`headed`, and cut short if a page could not hold it."""
    more = f" These are the first {_MOST_ROWS}; the warehouse has all." * (len(rows) > _MOST_ROWS)
    return Table(headed(rows, headings)[:_MOST_ROWS], caption + more, collapsed=collapsed)


def auc_figure(results: Results, titles: Mapping[str, str], caption: str) -> Figure:
    """The overall AUC of each model that has a title, under each protocol."""
    from ov_assets.reports.figures import interval_plot

    rows = [
        {**estimate, "label": title, "kind": protocol.replace("_", " ")}
        for protocol in _PROTOCOLS
        for model, title in titles.items()
        if (estimate := results.estimate("auc", protocol, model)) is not None
    ]
    return Figure("auc", interval_plot(pd.DataFrame(rows), "AUC", 0.5), caption)


def performance_table(results: Results, titles: Mapping[str, str], metrics: Mapping[str, str] = _METRICS) -> Table:
    """A row for each model, protocol and cohort. The registered procedure's stand out."""
    rows: list[tuple[object, ...]] = []
    emphasis = []
    for model, title in titles.items():
        for protocol in _PROTOCOLS:
            estimates = results.table("performance", protocol=protocol, model=model)
            for cohort, part in estimates[estimates.metric.isin(list(metrics))].groupby("cohort", sort=False):
                cells = {
                    row.metric: f"{row.value:z.3f}\n{_interval(row.ci_low, row.ci_high)}"
                    + f"\nn = {row.n:,}" * int(row.n != part.n.max())
                    for row in part.itertuples()
                }
                emphasis += [len(rows)] * (model == "final" and protocol != "as_published")
                names = (f"{protocol.replace('_', ' ')}\nn = {part.n.max():,}", _folded(title), _folded(str(cohort)))
                rows.append((*names, *(cells.get(metric, MISSING) for metric in metrics)))
    frame = pd.DataFrame(rows, columns=["Protocol", "Model", "Cohort", *metrics.values()])
    caption = f"{ESTIMATES} Where calls are withheld there is only an AUC."
    return Table(frame, caption, emphasis)


def performance_tables(
    results: Results, titles: Mapping[str, str], metrics: Mapping[str, str] = _METRICS
) -> list[Block]:
    """The registered procedure's `performance_table`, and that of the other models folded away."""
    own = performance_table(results, {"final": titles["final"]}, metrics)
    others = performance_table(results, {name: it for name, it in titles.items() if name != "final"}, metrics).frame
    own = Table(own.frame.drop(columns="Model"), f"The registered model. {own.caption}", own.emphasis)
    return [own, *[Table(others, "The same for the other models.", collapsed=True)] * bool(len(others))]


def _interval(low: float, high: float) -> str:
    """Beside a minus sign, a dash would read as another."""
    return "" if pd.isna(low) else f"{low:z.2f}{' to ' if round(low, 2) < 0 else '–'}{high:z.2f}"


def _folded(name: str) -> str:
    """Rows are two lines high for their intervals, and names on one line would push the last columns off the page."""
    last, to_a_break, cut = f".{{1,{_WIDEST_NAME}}}$", f".{{1,{_WIDEST_NAME}}}[-_ ]", f".{{{_WIDEST_NAME}}}"
    return "\n".join(line.strip() for line in re.findall(f"{last}|{to_a_break}|{cut}", name))


def samples_table(results: Results) -> Table:
    rows = results.table("predictions", model="final")
    rows = rows[rows.protocol.isin(["training", "external"])]
    role = rows.protocol.replace("external", "validation").rename("Role")
    counts = rows.groupby([rows.cohort.rename("Cohort"), role, "truth"], sort=False).size().unstack(fill_value=0)
    return Table(counts.sort_index(level="Role"), "The samples that took part.")


def predictions_sections(results: Results) -> list[Section]:
    """A row for each sample: from a model that had not seen it or, if there is none, from the registered one."""
    rows = results.table("predictions", model="final")
    rows = pd.concat(rows[rows.protocol == it] for it in ("external", "nested", "training"))
    if rows.empty:
        return []
    rows = rows.drop_duplicates(["cohort", "sample_id"]).dropna(axis=1, how="all")
    caption = (
        "Open the table, and search it for a sample's id. An external or nested score comes from a model that had not "
        "seen the patient, and a training score from one that had."
    )
    table = headed(rows, {name: heading for name, heading in _OF_A_SAMPLE.items() if name in rows})
    return [Section("Each patient's prediction", [Table(table, caption, collapsed=True)])]


def findings_section(results: Results) -> Section:
    findings = sorted(results.findings, key=lambda finding: finding.severity != "warning")
    warnings = [finding.message for finding in findings if finding.severity == "warning"]
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"{len(warnings) - _MOST_WARNINGS} more warnings are in the table."]
    blocks: list[Block] = [Bullets(warnings) if warnings else Paragraph("All of the study's checks passed.")]
    if findings:
        rows = [(each.severity, each.kind, each.cohort, each.message) for each in findings]
        caption = (
            f"The study's findings, {len(findings):,} in all. The warehouse's findings table has the cohorts' too."
        )
        blocks.append(
            Table(pd.DataFrame(rows, columns=["Severity", "Kind", "Cohort", "Message"]), caption, collapsed=True)
        )
    return Section("Checks and exclusions", blocks)
