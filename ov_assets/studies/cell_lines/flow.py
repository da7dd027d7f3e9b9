"""The study's flow chart. Importing this module imports matplotlib."""

from ov_assets.errors import number_of
from ov_assets.reports.figures.flow import Box
from ov_assets.reports.page import Figure
from ov_assets.studies.cell_lines.answer import groups
from ov_assets.studies.cell_lines.settings import STAGES
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.flow import flow_figure, protocol_boxes, tally


def flow(results: Results) -> Figure:
    """Of a study with a panel."""
    samples, found = results.table("cell_lines"), groups(results)
    lines, selected = samples.drop_duplicates("line"), results.table("panels").method.value_counts()
    genes = results.table("network_nodes", network="genes")
    cascade = [f"{title}: {number_of(selected.get(name, 0), 'gene')}" for name, title in STAGES.items()]
    return flow_figure(
        [
            [Box("Cell lines", [f"{len(samples):,} samples of {len(lines):,} lines", tally(lines.truth)])],
            [
                Box("Selection cascade", cascade),
                Box("Sample network", [f"{number_of(len(found), 'group')} of cancer lines"], is_aside=True),
            ],
            [Box("Panel, SMOTE and classifiers", [number_of(len(results.panel), "gene")])],
            [*protocol_boxes(results, "auc"), Box("Gene network", [number_of(len(genes), "gene")], is_aside=True)],
        ]
    )
