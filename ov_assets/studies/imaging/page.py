"""The study's report, from its results alone."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.reports.page import Block, Figure, Paragraph, Section, Table
from ov_assets.studies.core.verdict import leading_protocol
from ov_assets.studies.imaging.answer import registered_region, used_markers
from ov_assets.studies.imaging.comparisons import SEEN
from ov_assets.studies.imaging.names import CLASSIFIERS, FINAL, RIDGE, SCANNER_LEFT_OUT, in_order, title
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import (
    auc_figure,
    figures,
    headed,
    performance_table,
    performance_tables,
)

_MOST_MARKERS = 4
_WEIGHTS = ("lasso_path", "lasso_weights", "ridge_weights")
_METRICS = {"auc": "AUC", "accuracy": "Accuracy", "recall": "Sensitivity", "specificity": "Specificity"}
_PLACES = {
    "external": "on the validation cohorts",
    "nested": "in nested cross-validation",
    "as_published": "on the test set of the paper's split",
    SEEN: "on the training set of the paper's split, which the models have seen",
}
_EACH_PROTOCOL = {
    "roc": "ROC curves {}, with each AUC.",
    "delong": "DeLong's test of each pair of models {}, unadjusted, beside their AUCs.",
    "calibration": "Calibration {}: groups of patients by predicted risk, with 95% intervals of the observed share.",
    "decisions": "Decision curves {}. A model is of use at the thresholds where it lies above treating all and none.",
}
_CAPTIONS = {
    **{f"{name}_{it}": text.format(place) for name, text in _EACH_PROTOCOL.items() for it, place in _PLACES.items()},
    "roc_as_published": "ROC curves of the paper's split, with each AUC. The training set's are of patients that the "
    "models have seen.",
    "nomogram": "Nomogram of the registered model. Read each input's points off the top scale, add them, and read the "
    "risk under the total. ov predict gives a patient's radiomics score. Risks hold for the training patients' mix of "
    "classes.",
    "lasso_path": "The LASSO on the registered model's region: each feature's weight as the penalty λ changes, and the "
    "held-out deviance that chooses it.",
    "lasso_weights": "The features that the LASSO keeps, and their weights.",
    "ridge_weights": "The heaviest of ridge's weights. It uses every feature, and correlated ones share their weight.",
    "pca": "Principal components of the training patients' image features. Harmonising is told the classes, so this is "
    "no evidence that they differ.",
}
_PROTOCOLS = (
    "External estimates come from cohorts that chose nothing. Nested estimates repeat the whole procedure inside each "
    "fold, from harmonising to the choice of classifier, and DeLong's variance is doubled there. An AUC compares "
    "patients of one cohort and scanner, so knowing the scanner earns nothing."
)
_REGISTERED = (
    "The registered model is the combined one. It falls back on the markers or the image for a patient who lacks the "
    "other. Habitat 1 is the brightest."
)


def model_sections(results: Results, settings: ImagingSettings) -> list[Section]:
    from ov_assets.studies.imaging.flow import flow

    shown = partial(figures, results, _CAPTIONS)

    def held_out(figure: str) -> list[Block]:
        return shown(f"{figure}_external", f"{figure}_nested")

    models, honest = in_order(set(results.table("performance").model)), _of(results, "external", "nested")
    titles = _titles(results, models)
    return [
        Section("The model", [*shown("nomogram"), _equation(results), flow(results)]),
        Section(
            "How well it does",
            [
                Paragraph(f"{_PROTOCOLS}{f' {_REGISTERED}' * ('combined' in models)}"),
                auc_figure(honest, titles, "Each model's AUC, with its 95% interval."),
                *performance_tables(honest, titles, _METRICS),
                *held_out("roc"),
                *held_out("delong"),
            ],
        ),
        Section("Calibration and decisions", [*held_out("calibration"), *_calibration(honest), *held_out("decisions")]),
        Section("Features and classifiers", [*_choices(results), *shown(*_WEIGHTS)]),
    ]


def patient_sections(results: Results, settings: ImagingSettings) -> list[Section]:
    misclassified = _misclassified(results, leading_protocol(results, settings.target))
    patients = [*_characteristics(results, settings), *figures(results, _CAPTIONS, "pca"), misclassified]
    return [Section("Scanners", _scanners(results)), Section("Patients", patients)]


def published_sections(results: Results, settings: ImagingSettings) -> list[Section]:
    published, models = _of(results, "as_published", SEEN), in_order(set(results.table("performance").model))
    split = (
        "The paper splits the patients once, chooses the classifier by its AUC on the test set, and reports that AUC. "
        "A small test set can fall either way, and the choice flatters it. This picks nothing."
    )
    drawn = (f"{figure}_{group}" for figure in _EACH_PROTOCOL for group in (SEEN, "as_published"))
    table = performance_table(published, {each: title(each) for each in models}, _METRICS)
    blocks = [
        Paragraph(split),
        replace(table, collapsed=True),
        *figures(results, _CAPTIONS, *drawn),
        *_calibration(published),
    ]
    return [Section("As published", blocks)]


def _titles(results: Results, models: list[str]) -> dict[str, str]:
    """The registered model has rows of its own only where its estimates are not just those of the fullest model."""
    rows = results.table("performance", metric="auc")
    final, fullest = (rows[["value", "n"]][rows.model == name].to_numpy().tolist() for name in (FINAL, models[0]))
    if final == fullest:
        return {FINAL: f"{title(models[0])}, registered", **{each: title(each) for each in models[1:]}}
    return {each: title(each) for each in (FINAL, *models)}


def _of(results: Results, *protocols: str) -> Results:
    tables = {name: results.table(name) for name in ("performance", "calibration_tests")}
    return Results(tables={name: rows[rows.protocol.isin(protocols)] for name, rows in tables.items()})


def _equation(results: Results) -> Table:
    rows = headed(results.table("risk_terms"), {"term": "Term", "form": "Counts as", "coefficient": "Coefficient"})
    return Table(rows, "The nomogram's equation: the log odds are the sum of each coefficient times its term.")


def _calibration(results: Results) -> list[Block]:
    rows = results.table("calibration_tests")
    rows = rows.assign(model=rows.model.map(title), protocol=rows.protocol.map(lambda name: name.replace("_", " ")))
    headings = {"protocol": "Protocol", "model": "Model", "n": "n", "chi_square": "χ²", "df": "df", "p_value": "p"}
    caption = "Hosmer–Lemeshow tests. A small p says that the risks are off; a large one in few patients says little."
    return [Table(headed(rows, headings | {"brier": "Brier score"}), caption)] if len(rows) else []


def _choices(results: Results) -> list[Block]:
    rows, region = results.table("radiomics_models"), registered_region(results)
    if not region:
        return []
    rows = rows.assign(title=rows.region.map(title), name=rows.classifier.map(CLASSIFIERS))
    chosen, rivals = rows[rows.is_chosen], rows[rows.region == rows.region.iloc[0]]
    counts = {"title": "Region", "features": "Features", "uncorrelated": "After the filter", "kept": "After the LASSO"}
    nested = [results.overall("nested", name).value.get("auc") for name in rivals.classifier]
    grids = {"name": "Classifier", "parameters": "Best of its grid", "tuning_auc": "Tuning AUC", "nested": "Nested AUC"}
    panel = {"feature": "Feature", "weight": "Weight", "stability": "Share of tuning folds"}
    is_sparse = chosen.classifier.iloc[0] != RIDGE
    features = headed(results.table("panels", method=region), panel).dropna(axis=1, how="all")
    return [
        Table(
            headed(chosen, counts | {"penalty": "λ"} if is_sparse else {"title": "Region", "features": "Features"}),
            "Features at each stage, on all training patients. The registered model's region is shaded.",
            [list(chosen.region).index(region)],
        ),
        Table(
            headed(rivals.assign(nested=pd.array(nested, float)), grids),
            f"The classifiers on {rivals.title.iloc[0].lower()}. The tuning AUC chose the marked one for every region, "
            "and is optimistic. The nested AUC chose nothing."
            + " The others must beat ridge by a standard error."
            * (RIDGE in rivals.classifier.array and len(rivals) > 1),
            [list(rivals.is_chosen).index(True)],
        ),
        Table(features, "The registered features.", collapsed=True),
    ]


def _scanners(results: Results) -> list[Block]:
    from ov_assets.reports.figures import interval_plot

    rows = results.table("scanner_performance").sort_values(["protocol", "scanner", "model"])
    if rows.empty:
        return []
    kind = rows.protocol.where(rows.model != SCANNER_LEFT_OUT, "left out of training")
    rows = rows.assign(value=rows.auc, kind=kind, label=rows.scanner + " (n = " + rows.n.astype(str) + ")")
    caption = (
        "The registered procedure's AUC on each scanner, with 95% intervals. One that is left out of training is not "
        "harmonised, as a new scanner would not be."
    )
    return [Figure("scanners", interval_plot(rows, "AUC", 0.5), caption)]


def _characteristics(results: Results, settings: ImagingSettings) -> list[Block]:
    positive, negative = settings.class_names
    headings = {"characteristic": "Characteristic", "level": "Value", "everyone": "All"}
    headings |= {"positive": positive, "negative": negative, "p_value": "p"}
    return [
        Table(headed(rows, headings), f"The {role} patients. p is of a rank-sum test within scanners.")
        for role, rows in results.table("characteristics").groupby("role")
    ]


def _misclassified(results: Results, protocol: str) -> Table:
    keys = ["cohort", "sample_id"]
    rows = results.table("predictions", protocol=protocol).set_index(keys)
    called = rows[rows.model == FINAL].dropna(subset="call")
    wrong = called[called.call != called.truth].sort_values(["truth", "score"])
    table = headed(wrong, {"truth": "Diagnosis", "score": "Risk"})
    if (markers := used_markers(results)) and (region := registered_region(results)):
        table["By the image alone"] = rows.score[rows.model == region].reindex(table.index)
    for name in markers[:_MOST_MARKERS]:
        texts = results.table("markers", marker=name).drop_duplicates(keys).set_index(keys).text
        table.insert(len(table.columns), name, texts.reindex(table.index), allow_duplicates=True)
    caption = (
        f"The misclassified cases {_PLACES[protocol]}: {(called.call != called.truth).sum():,} of {len(called):,}. The "
        "warehouse's misclassified_samples has them with their clinical fields."
    )
    return Table(table.rename_axis(["Cohort", "Sample"]), caption, collapsed=len(table) > 15)
