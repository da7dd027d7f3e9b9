"""External validation: the registered model on cohorts that chose nothing."""

from collections.abc import Callable, Collection, Sequence

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.studies.core.evaluation import Describe, evaluate_predictions, gathered
from ov_assets.studies.core.outcomes.base import Outcome, Predictions
from ov_assets.studies.results import METRICS, Results, Trained

Predict = Callable[[Cohort, pd.DataFrame], Predictions]
"""The model's predictions for some samples of one cohort, which come without their outcome."""

EXTERNAL_CHECKS = {
    "not_validated": "Every validation cohort is new to the model, measures what it needs, and gives its metric.",
    "withheld_calls": "Every validation sample has all of the model's inputs, and a call.",
}


class CannotValidate(Exception):
    """Raised by a `Predict` for a cohort that the model cannot score, with a clause on why."""


def evaluate_external(
    predict: Predict,
    model: Trained,
    samples: pd.DataFrame,
    validation: Sequence[Cohort],
    outcome: Outcome,
    describe: Describe | None = None,
    harmless: Collection[str] = (),
    repeats: pd.DataFrame | None = None,
) -> Results:
    """The model's metrics in each validation cohort and pooled, and a warning for each cohort that gives none.

    A frozen model may have learned from patients who are no longer in `train`, so its own record of them counts.

    Args:
        harmless: The model's notes that are no warnings.
        repeats: ``cohort``, ``sample_id`` and ``patient`` of all samples, if ``samples`` has one for each patient.
    """
    learned = model.table("predictions", protocol="training")[["cohort", "sample_id"]].astype("str")
    is_seen = samples.patient.isin((samples if repeats is None else repeats).merge(learned).patient)
    message = "{} of the {} samples of {} are of patients that the model learned from, and were left out."
    findings = [
        Finding("not_validated", "warning", message.format(seen.sum(), len(seen), cohort), str(cohort))
        for cohort, seen in is_seen.groupby(samples.cohort, sort=False)
        if seen.any() and not seen.all()
    ]
    samples = samples[~is_seen].assign(truth=outcome.truth)
    blinded = samples.drop(columns=["truth", *outcome.columns])
    predictions, about_cohorts = external_predictions(predict, blinded, validation, harmless)
    if not predictions:
        return Results(findings=findings + about_cohorts)
    scored = samples.join(predictions["final"].score, how="inner")
    results = evaluate_predictions(
        samples, predictions, outcome, "external", describe if scored.score.count() else None
    )
    measured = set(results.table("performance", model="final", metric=outcome.metric).cohort)
    for cohort, rows in scored[~scored.cohort.isin(measured)].groupby("cohort", sort=False):
        reason = outcome.why_no_metric(rows.dropna(subset="score")) if rows.score.count() else "no sample has a score"
        message = f"{cohort} gives no {METRICS[outcome.metric]}: {reason}."
        about_cohorts.append(Finding("not_validated", "warning", message, str(cohort)))
    results.findings.extend(findings + about_cohorts)
    return results


def external_predictions(
    predict: Predict, samples: pd.DataFrame, validation: Sequence[Cohort], harmless: Collection[str] = ()
) -> tuple[Predictions, list[Finding]]:
    """Those of all cohorts, with a finding for each cohort that has none, and for each note that samples got."""
    parts, findings = [], []
    for cohort in validation:
        name, rows = cohort.name, samples[samples.cohort == cohort.name]
        try:
            if rows.empty:
                raise CannotValidate("none of its patients is new to the model")
            parts.append(predict(cohort, rows))
        except CannotValidate as reason:
            findings.append(Finding("not_validated", "warning", f"{name} validates nothing: {reason}.", name))
            continue
        for note, count in parts[-1]["final"].get("note", pd.Series()).value_counts().items():
            message = f"{name}, {count} of {len(rows)} samples. {note}"
            findings.append(Finding("withheld_calls", "info" if note in harmless else "warning", message, name))
    return gathered(parts), findings
