"""The study's report, from its results alone."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Block, Bullets, Figure, Paragraph, Section, Table
from ov_assets.studies.core.verdict import is_found
from ov_assets.studies.response.network import NETWORK
from ov_assets.studies.response.panel_results import learned_from_all, of_panel
from ov_assets.studies.response.settings import GROUPS, ResponseSettings
from ov_assets.studies.response.survival_steps import TWO
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import ESTIMATES, figures, paragraphs, performance_table
from ov_assets.studies.shared.survival.section import ENDPOINTS, hazard_table

_CAPTIONS = {
    "heatmap": "The panel's z-scores in the lines, from the least to the most sensitive. The genes were chosen to "
    "differ between these groups, so the pattern is no evidence.",
    "stability": "How often each gene is chosen when the filter and the search are repeated without a fold of the "
    "lines. Genes in brackets are not in the panel.",
    "convergence": "The genetic algorithm on all lines. It starts from random panels and the most significant one.",
    "permutation": "The nested accuracy, against the same whole procedure on shuffled labels.",
    "random_panel": "The paper's test: leave-one-out accuracy of the panel and of random panels of the filtered genes.",
    **{key: f"{name} of the predicted groups, with 95% intervals." for key, name in ENDPOINTS.items()},
    "network": "The panel's known interactions. Genes in brackets are not in the panel, and link genes that are.",
}
_METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "spearman": "Spearman"}


def panel_sections(results: Results, settings: ResponseSettings) -> list[Section]:
    title, it = ("The paper's panel", "the panel") if learned_from_all(results) else ("The panel", "it")
    shown = partial(figures, results := of_panel(results), _CAPTIONS)
    return [
        Section(title, [_panel_table(results), *shown("stability", "heatmap")]),
        Section(f"How well {it} does", [*_accuracy(results, settings), *shown("permutation", "random_panel")]),
    ]


def search_sections(results: Results, settings: ResponseSettings) -> list[Section]:
    from ov_assets.studies.response.flow import flow

    notes = partial(paragraphs, results)
    search = [*notes("candidate_genes", "gene_filter"), *figures(results, _CAPTIONS, "convergence")]
    return [
        Section("Cell lines", [*notes("response_groups"), _waterfall(results), *notes("unmatched_lines")]),
        Section("How it was chosen", [flow(results, settings), *search]),
    ]


def patient_sections(results: Results, settings: ResponseSettings) -> list[Section]:
    return [
        Section("Patients", [*_flow(results), *paragraphs(results, "treatment_unknown"), *_characteristics(results)]),
        Section(
            "Survival", [*figures(results, _CAPTIONS, "rfs", "pfs", "os"), *_shares(results), *_cox_tables(results)]
        ),
        Section("Size of a validation cohort", [_sizes(results)]),
    ]


def network_sections(results: Results, settings: ResponseSettings) -> list[Section]:
    how_to_add = "To draw it, give the path of a table from STRING as `interactions`, under [reference] in ov.toml."
    notes = paragraphs(results, "network") or [Paragraph(how_to_add)]
    return [Section("Interactions", [*notes, *figures(results, _CAPTIONS, "network"), *_links(of_panel(results))])]


def _panel_table(results: Results) -> Table:
    final = results.table("panels", method="final").sort_values("rank")
    tests = results.table("response_genes").sort_values("in_pool", ascending=False, kind="stable")
    tests = tests.drop_duplicates("gene").set_index("gene").loc[final.feature].reset_index()
    columns = {"Gene": tests.gene, "Probe": tests.feature.where(tests.feature != tests.gene), "p": tests.p_value}
    columns |= {"FDR": tests.fdr, "Stability": final.stability.to_numpy()}
    caution = "" if is_found(results) else " The procedure returns a panel on any data: do not use this one."
    caption = f"The panel's genes, with their Kruskal–Wallis tests in all of its lines.{caution}"
    return Table(pd.DataFrame(columns).dropna(axis=1, how="all"), caption)


def _accuracy(results: Results, settings: ResponseSettings) -> list[Block]:
    nested, published = results.overall("nested"), results.overall("as_published")
    if settings.panel:
        opening = "The panel was given in ov.toml. If it was chosen on these lines, every estimate here is optimistic."
    else:
        opening = (
            f"Among {results.table('response_genes').gene.nunique():,} genes, some separate any three groups of "
            f"{nested.n['accuracy']} lines by luck. Whether the chosen ones mean anything shows only on lines that had "
            "no part in choosing them."
        )
    items = [
        f"As published, {published.value['accuracy']:.2f}: genes are chosen with every line's response in view, "
        "and only then is each line left out. The line under test has helped to pick the genes that predict it, so "
        "this estimate is near 1 even for pure noise.",
        f"Nested, {nested.value['accuracy']:.2f}: some lines are set aside first, and normalisation, filter and search "
        "start again without them. This is the estimate to expect on new lines.",
        f"The paper's test: {published.value['random_panel_p']:.2%} of {published.n['random_panel_p']:,} random panels "
        f"do as well as the chosen one, and they average {published.value['random_panel_accuracy']:.2f}. They "
        "come from the same filtered genes, so the test says that the search works, not that there is a signal.",
        f"The test for a signal: with the groups shuffled {nested.n['permutation_p']} times, the nested procedure "
        f"averages {nested.value['permutation_accuracy']:.2f}, and p = {nested.value['permutation_p']:.2g}.",
    ]
    table = performance_table(results, {"final": "Panel", "ridge": "Ridge"}, _METRICS)
    table = replace(table, caption=f"{ESTIMATES} Spearman is of the score with the response.")
    return [Paragraph(opening), Bullets(items[2 * bool(settings.panel) :]), table]


def _waterfall(results: Results) -> Figure:
    from ov_assets.reports.figures.performance.response import waterfall_plot

    lines = results.table("response_groups")
    first, low, high = lines.iloc[0], lines.value.min(), lines.value.max()
    lines = lines.sort_values("value", ascending=first.sensitive == "higher", kind="stable")
    picture = waterfall_plot(lines, GROUPS, first.measure, logarithmic=0 < 100 * low < high)
    return Figure("response", picture, f"Response to {first.drug}, from the least to the most sensitive line.")


def _flow(results: Results) -> list[Block]:
    if (flow := results.table("patient_flow")).empty:
        return []
    cells = [f"{row.remaining:,}" + f" (−{row.left_out:,})" * (row.left_out > 0) for row in flow.itertuples()]
    table = flow.assign(cell=cells).pivot(index="criterion", columns="cohort", values="cell")
    table = table.loc[flow.criterion.unique(), flow.cohort.unique()].rename_axis("Criterion")
    return [Table(table, "The samples that remain after each criterion, and those that it left out.")]


def _characteristics(results: Results) -> list[Block]:
    tables: list[Block] = []
    for cohort, rows in results.table("patient_characteristics").groupby("cohort", sort=False):
        rows = rows.replace(r" (?=\(.*–)", "\n", regex=True)  # A range goes below its median.
        columns = {"Characteristic": rows.characteristic.mask(rows.characteristic.duplicated(), " ")}
        columns |= {"Value": rows.level + " ", "All": rows.everyone} | {
            name.capitalize(): rows[name] for name in GROUPS
        }
        tables.append(
            Table(pd.DataFrame(columns), f"The patients of {cohort}, by predicted response.", (), bool(tables))
        )
    return tables


def _shares(results: Results) -> list[Block]:
    if (rows := results.table("survival_shares")).empty:
        return []
    cells = [
        "0%" if row.share == 0 else f"{row.share:.0%} ({row.ci_low:.0%} to {row.ci_high:.0%})"
        for row in rows.itertuples()
    ]
    cells = list(pd.Series(cells, rows.index).where(rows.share.notna(), MISSING))
    keys = {"Endpoint": rows.endpoint.map(ENDPOINTS), "Cohort": rows.cohort, "Response": rows.response, "n": rows.n}
    table = pd.DataFrame(keys).assign(cell=cells, when="Past " + rows.years.astype(str) + " years")
    table = table.pivot_table("cell", list(keys), "when", aggfunc="first", sort=False)
    return [Table(table, "Kaplan–Meier estimates of the share without an event, with 95% intervals.")]


def _cox_tables(results: Results) -> list[Block]:
    rows = results.table("hazard_ratios", variable=TWO)
    rows = rows[rows.method.isin(["univariate", "covariate_alone", "multivariate"])]
    parts = sorted(rows.groupby(["cohort", "endpoint"], sort=False), key=lambda part: part[0][0] != "pooled")
    tables: list[Block] = []
    for (cohort, endpoint), part in parts:
        caption = f"Cox models of {ENDPOINTS[endpoint].lower()}{', stratified by cohort' * (cohort == 'pooled')}."
        tables.append(hazard_table(part, caption, collapsed=cohort != parts[0][0][0]))
    return tables


def _sizes(results: Results) -> Table:
    rows = results.table("sample_sizes")
    columns = {"Effect": rows.basis, "Endpoint": rows.endpoint.map(ENDPOINTS), "HR": rows.hr, "Share": rows.share}
    columns |= {"Event rate": rows.event_rate, "Events": rows.events, "Patients": rows.patients}
    caption = (
        f"What a log-rank test of medium or high against low needs, at a two-sided level of "
        f"{rows.alpha.iloc[0]:g} and a power of {rows.power.iloc[0]:.0%}: for the planned effect, and for each "
        "favourable one that was seen. An effect that stood out in one cohort is usually smaller in the next."
    )
    return Table(pd.DataFrame(columns).dropna(axis=1, how="all"), caption, [0])


def _links(results: Results) -> list[Block]:
    from ov_assets.reports.explorer import explorer

    nodes, edges = (results.table(name, network=NETWORK) for name in ("network_nodes", "network_edges"))
    nodes = nodes.drop(columns="network").set_index("node")
    roles = pd.DataFrame(
        {"role": ["panel" if node in results.panel else "linking" for node in nodes.index]}, nodes.index
    )
    return [explorer(NETWORK, nodes, edges, roles, "The same network, to explore.")] if len(edges) else []
