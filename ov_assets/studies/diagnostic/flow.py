"""The study's flow chart. Importing this module imports matplotlib."""

from ov_assets.errors import number_of
from ov_assets.reports.figures.flow import Box
from ov_assets.reports.page import Figure
from ov_assets.studies.diagnostic.data_steps import is_differential
from ov_assets.studies.diagnostic.settings import SELECTORS, TITLES, DiagnosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.flow import cohort_lines, flow_figure, protocol_boxes


def flow(results: Results, settings: DiagnosticSettings) -> Figure:
    chosen = {name: set(rows.feature) for name in SELECTORS if len(rows := results.table("panels", method=name))}
    agreed = set(results.panel).intersection(*chosen.values())
    origin = f"{len(agreed):,} chosen by all three" if chosen else "Given in ov.toml"
    search = [
        [Box("Shortlist", [f"At most {settings.shortlist:,} genes,", "by ranks within samples"])],
        [Box(TITLES[name], [number_of(len(genes), "gene")]) for name, genes in chosen.items()],
    ]
    first, *later = [*search * bool(chosen), [Box("Panel and forest", [number_of(len(results.panel), "gene"), origin])]]
    return flow_figure(
        [
            [Box("Training samples", cohort_lines(results, "training"))],
            [_differences(results, settings), *first, *_gene_sets(results), *_cells(results)],
            *later,
            protocol_boxes(results, "auc"),
        ]
    )


def _differences(results: Results, settings: DiagnosticSettings) -> Box:
    tests = results.table("differential_expression")
    changes = tests.log2_fc[is_differential(tests, settings)]
    lines = [f"{len(changes):,} of {len(tests):,} genes", f"{(changes > 0).sum():,} up, {(changes < 0).sum():,} down"]
    return Box("Differential expression", lines, is_aside=True)


def _gene_sets(results: Results) -> list[Box]:
    sets = results.table("enrichment").drop_duplicates(["collection", "gene_set"])
    return [Box("Pathways", [f"{number_of(len(sets), 'gene set')} tested"], is_aside=True)] * bool(len(sets))


def _cells(results: Results) -> list[Box]:
    types = results.table("cell_fractions").cell_type.nunique()
    return [Box("Immune infiltration", [number_of(types, "cell type")], is_aside=True)] * bool(types)
