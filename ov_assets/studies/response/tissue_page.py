"""The report's part on the model that learned from the lines of all tissues."""

from dataclasses import replace

from ov_assets.errors import number_of
from ov_assets.reports.page import Paragraph, Section
from ov_assets.studies.core import Continuous
from ov_assets.studies.response.panel_results import PANEL, learned_from_all
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import ESTIMATES, figures, performance_table
from ov_assets.studies.shared.reporting.sentences import paragraph, samples_used

_CAPTIONS = {
    "predicted_nested": "Each ovarian line's score from the fold that held it out, against its sensitivity. That is "
    "the screen's measure, logged if it is a concentration, and negated if lower values are more sensitive.",
    "weights": "The heaviest genes. Correlated ones share their weight, so none is a marker by itself. The table "
    "response_weights has all.",
}
_TITLES = {"final": "Ridge, all tissues", "ridge": "Ridge, ovarian lines", PANEL: "Panel, ovarian lines"}


def subject(results: Results) -> str:
    genes, lines = results.table("response_weights"), results.table("predictions", protocol="training")
    return f"Ridge regression on {number_of(len(genes), 'gene')} in {len(lines):,} cell lines of all tissues"


def sections(results: Results, settings: ResponseSettings) -> list[Section]:
    if not learned_from_all(results):
        return []
    text = (
        f"{subject(results)} is the registered model, and calls the patients. It is evaluated on ovarian lines alone, "
        "since telling tissues apart would flatter it. The paper's panel, further below, learns from those alone."
    )
    table = replace(performance_table(results, _TITLES, {"spearman": "Spearman"}), caption=ESTIMATES)
    return [Section("Learning from all tissues", [Paragraph(text), table, *figures(results, _CAPTIONS)])]


def methods(results: Results, settings: ResponseSettings) -> str:
    if not learned_from_all(results):
        return ""
    return paragraph(
        f"{subject(results)} predicted the continuous response from z-scores, with its penalty chosen in inner folds.",
        "Its weights were rescaled to the genes' standard deviations in the ovarian lines.",
        f"The fit was repeated without each of up to {settings.folds} folds of ovarian lines and their relatives, and "
        "evaluated on those.",
        Continuous.intervals,
        samples_used(results),
        "For comparison, the rest was done on the ovarian lines alone.",
    )
