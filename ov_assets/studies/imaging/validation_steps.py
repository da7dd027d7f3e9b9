"""The steps that validate the procedure and its model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.studies.core import Folds, Predictions, evaluate, evaluate_external, evaluate_predictions
from ov_assets.studies.imaging.comparisons import SEEN, by_scanner, compare, described, roc_panels, with_region
from ov_assets.studies.imaging.data_steps import Patients, with_features
from ov_assets.studies.imaging.extraction_steps import Features
from ov_assets.studies.imaging.model import OTHER_SCANNER, ImagingModel
from ov_assets.studies.imaging.names import SCANNER_LEFT_OUT, parted, scanner_keys
from ov_assets.studies.imaging.same_scans import without_training_scans
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results, Trained, combined


def nested_validation(training_set: Patients, settings: ImagingSettings) -> Results:
    """The whole procedure repeated inside each fold, and evaluated on the patients that the fold holds out."""
    from ov_assets.studies.imaging.procedure import ImagingClassifier

    procedure = ImagingClassifier(settings, training_set.second)
    return evaluate(procedure, training_set, settings.target, settings.patient_folds, described)


def scanner_left_out(training_set: Patients, settings: ImagingSettings) -> Results:
    """The whole procedure fitted without one scanner, and evaluated on that one, which it cannot harmonise."""
    from ov_assets.studies.imaging.procedure import ImagingClassifier

    data = training_set[training_set.values.notna().sum(axis=1) > 1]
    data = replace(data, samples=data.samples.assign(scanner_key=scanner_keys(data.samples.scanner)))
    procedure, folds = ImagingClassifier(settings, data.second), Folds(settings.folds, by="scanner_key")
    return evaluate(procedure, data, settings.target, folds, by_scanner, SCANNER_LEFT_OUT)


def as_published(training_set: Patients, settings: ImagingSettings) -> Results:
    """The paper's protocol, which flatters: one split, whose test patients choose the classifier and then test it."""
    from ov_assets.reports.figures import roc_plot
    from ov_assets.studies.imaging.procedure import ImagingClassifier

    values, samples = training_set.values, training_set.samples
    tenths = Folds(10, settings.seed).masks(samples, settings.target)
    is_test = np.any(tenths[: max(round(settings.test_share * len(tenths)), 1)], axis=0)
    train, test = samples[~is_test], samples[is_test]
    has_scan = parted(values)[1].notna().any(axis=1).to_numpy()
    fitted = ImagingClassifier(settings, training_set.second, (values[is_test & has_scan], samples[is_test & has_scan]))
    fitted.fit(values[~is_test], train.is_positive, train)
    scored, seen = fitted.predict(values[is_test], test), fitted.predict(values[~is_test], train)
    tested = evaluate_predictions(test, scored, settings.target, "as_published", described, one_split=True)
    results = combined([tested, compare(train, seen, SEEN, fitted.model_.region)])
    panels = roc_panels(train, seen, "training set:") | roc_panels(test, scored, "test set:")
    if panels:
        results.pictures["roc_as_published"] = roc_plot(
            dict(sorted(panels.items(), key=lambda it: "models" not in it[0]))
        )
    return results


def external_validation(
    model: Trained,
    validation: list[Cohort],
    validation_patients: Patients,
    validation_features: Features,
    settings: ImagingSettings,
    training_features: Features | None = None,
) -> Results:
    """The model, as registered, on cohorts that chose nothing. Each patient is scored alone, without their label."""
    trained = ImagingModel.from_json(model.model)
    outcome = settings.target.as_learned(*trained.classes)
    if absent := [name for name in trained.markers if name.casefold() not in map(str.casefold, settings.markers)]:
        raise InputError(f"The frozen model needs {listed(absent, 20)}. Restore `markers`, or take out `freeze`.")
    # A frozen model brings the tables of its training.
    scans = (training_features or model).table("scans").merge(model.table("predictions", protocol="training"))
    samples, findings = without_training_scans(validation_patients.samples, validation_features.table("scans"), scans)
    inputs = with_features(validation_patients, validation_features.radiomics, trained.image_features)

    def predict(cohort: Cohort, rows: pd.DataFrame) -> Predictions:
        values = trained.read(inputs.loc[rows.index].set_axis(rows.sample_id)).set_axis(rows.index)
        return with_region(trained.scored(values), trained.region)

    results = evaluate_external(predict, model, samples, validation, outcome, described, harmless=[OTHER_SCANNER])
    return combined([Results(findings=findings), results])
