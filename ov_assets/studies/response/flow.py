"""The study's flow chart. Importing this module imports matplotlib."""

from ov_assets.errors import number_of
from ov_assets.reports.figures.flow import Box
from ov_assets.reports.page import Figure
from ov_assets.studies.response.panel_results import learned_from_all, of_panel
from ov_assets.studies.response.settings import GROUPS, ResponseSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.flow import flow_figure, protocol_boxes


def flow(results: Results, settings: ResponseSettings) -> Figure:
    lines, tests = results.table("response_groups"), results.table("response_genes")
    groups = ", ".join(f"{(lines.response == group).sum():,} {group}" for group in GROUPS)
    genes = number_of(len(of_panel(results).panel), "gene")
    search = [
        [Box("Kruskal–Wallis filter", [f"{tests.in_pool.sum():,} of {tests.gene.nunique():,} genes"])],
        [Box("Genetic algorithm and SVM", [genes])],
    ]
    last = [[*_patients(results), *protocol_boxes(results, "accuracy")]]
    if learned_from_all(results):  # The patients are then another model's.
        last = [protocol_boxes(of_panel(results), "accuracy")]
    return flow_figure(
        [
            [Box("Cell lines", [f"{len(lines):,} with a response to {lines.drug.iloc[0]}", groups])],
            *([[Box("Panel and SVM", [genes, "Given in ov.toml"])]] if settings.panel else search),
            *last,
        ]
    )


def _patients(results: Results) -> list[Box]:
    called = results.table("predictions", model="final", protocol="external").dropna(subset="call").cohort
    samples = results.table("patient_flow").groupby("cohort", sort=False).remaining.max()
    lines = [f"{cohort}: {(called == cohort).sum():,} of {count:,}" for cohort, count in samples.items()]
    return [Box("Patients called, of all samples", lines)] * bool(lines)
