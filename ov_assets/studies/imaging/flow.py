"""The study's flow chart. Importing this module imports matplotlib."""

from ov_assets.errors import number_of
from ov_assets.reports.figures.flow import Box
from ov_assets.reports.page import Figure
from ov_assets.studies.imaging.answer import registered_region, used_markers
from ov_assets.studies.imaging.names import CLASSIFIERS, RIDGE, title
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.flow import cohort_lines, flow_figure, protocol_boxes


def flow(results: Results) -> Figure:
    region, markers, models = registered_region(results), used_markers(results), results.table("radiomics_models")
    regions = [
        Box(
            title(row.region),
            [number_of(row.features, "feature")]
            + ([] if row.classifier == RIDGE else [f"{row.uncorrelated:,} uncorrelated", f"{row.kept:,} by the LASSO"]),
            is_aside=row.region != region,
        )
        for row in results.table("radiomics_models", is_chosen=True).head(5).itertuples()
    ]
    scores = [
        Box("Radiomics score", [CLASSIFIERS[name], f"of {number_of(models.classifier.nunique(), 'classifier')}"])
        for name in results.table("radiomics_models", is_registered=True).classifier
    ]
    return flow_figure(
        [
            [Box("Training patients", cohort_lines(results, "training"))],
            regions,
            scores,
            [Box("Logistic regression", ["Out-of-fold radiomics score"] * bool(region) + markers)],
            protocol_boxes(results, "auc"),
        ]
    )
