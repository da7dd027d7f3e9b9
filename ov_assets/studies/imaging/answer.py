"""The report's opening: the model, the honest estimate, what the images add, and what limits it."""

from ov_assets.errors import number_of
from ov_assets.studies.core import Opening, model_opening
from ov_assets.studies.core.verdict import SIGNIFICANT, is_found, leading_protocol, verdict
from ov_assets.studies.imaging.measured import TUMOUR
from ov_assets.studies.imaging.names import COMBINED, MARKERS, SCANNER_LEFT_OUT
from ov_assets.studies.imaging.nomogram import INTERCEPT
from ov_assets.studies.imaging.risk import SCORE
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_IN_THE_OPENING = ("unused_markers", "no_features", "withheld_calls", "not_validated", "frozen_model")


def registered_region(results: Results) -> str:
    """Empty for a model of markers alone."""
    return "".join(results.table("radiomics_models", is_registered=True).region)


def used_markers(results: Results) -> list[str]:
    return [name for name in results.table("risk_terms").term.unique() if name not in (INTERCEPT, SCORE)]


def opening(results: Results, settings: ImagingSettings) -> Opening:
    outcome = settings.target
    answer, protocol = verdict(results, outcome, f"A model of {_inputs(results)}"), leading_protocol(results, outcome)
    summary = [paragraph(answer, *_gain(results, protocol) * is_found(results))]
    facts = headline_facts(results, "auc", {"Markers alone, nested": MARKERS} if registered_region(results) else {})
    subtitle = f"Imaging study: {' against '.join(settings.class_names)}"
    return model_opening(results, outcome, subtitle, summary, facts, _limits(results, protocol) * is_found(results))


def _inputs(results: Results) -> str:
    markers, region = used_markers(results), registered_region(results)
    parts = markers if len(markers) <= 4 else [number_of(len(markers), "marker")]
    if region:
        count = number_of(len(results.table("panels", method=region)), "image feature")
        parts = [*parts, f"{count} of the {'whole tumour' if region == TUMOUR else 'habitats'}"]
    return series(parts)


def _gain(results: Results, protocol: str) -> list[str]:
    tests = results.table("model_comparisons", protocol=protocol, model=COMBINED, other=MARKERS)
    sentences = []
    for test in tests.dropna(subset="p_cautious").itertuples():
        verb, caveat = (
            "raise" if test.difference >= 0 else "lower",
            ", which chance could explain" * (test.p_cautious >= SIGNIFICANT),
        )
        p = "p < 0.001" if test.p_cautious < 0.001 else f"p = {test.p_cautious:.3f}"
        change = f"{verb} the AUC of the markers alone by {abs(test.difference):.3f}{caveat} (DeLong's {p})"
        sentences.append(f"The images {change if round(test.difference, 3) else 'add nothing to the markers'}.")
    return sentences


def _limits(results: Results, protocol: str) -> list[str]:
    limits, scored = [], results.table("predictions", model="final", protocol=protocol)
    if unscored := scored.score.isna().sum():
        limits.append(f"It leaves out {number_of(unscored, 'sample')} without any of the model's inputs.")
    if "auc" in (left_out := results.overall("nested", SCANNER_LEFT_OUT)).index:
        limits.append(f"On a scanner that was left out of training, the AUC is {left_out.value['auc']:.3f}.")
    warnings = [
        each.message for each in results.findings if each.severity == "warning" and each.kind in _IN_THE_OPENING
    ]
    return limits + warnings[:3]
