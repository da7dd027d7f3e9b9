"""The patients of the validation cohorts: who counts, and the group that the model gives each."""

from dataclasses import dataclass, replace

import pandas as pd

from ov_assets.cohorts.clinical.filters import matching, other_names
from ov_assets.cohorts.clinical.other_columns import OF_SHEET
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.core import CannotValidate, Predictions
from ov_assets.studies.core.evaluation import prediction_rows
from ov_assets.studies.core.external import external_predictions
from ov_assets.studies.response.model import MOST_MISSING, ResponseModel
from ov_assets.studies.response.settings import GROUPS, ResponseSettings
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.patients import each_left_out
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients
from ov_assets.studies.shared.scoring.flags import NOTES
from ov_assets.studies.shared.survival.patients import each_record, primary_tumours


@dataclass(frozen=True, kw_only=True)
class Patients(Results):
    """Rows of `primary_tumours`.

    Attributes:
        tumours: One for each patient of each cohort. They give the cohort's scale, which so depends on no outcome.
        treated: Those whose survival is compared.
    """

    tumours: pd.DataFrame
    treated: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Grouped(Results):
    """``patients`` are the treated ones that have a ``score`` and a ``call``."""

    patients: pd.DataFrame


def for_patients(settings: ResponseSettings, validation: list[Cohort]) -> ResponseSettings:
    """Without a `where` that names only columns which no patient has: that is about the lines."""
    columns = [it.samples.get(OF_SHEET + name, ()) for it in validation for name in other_names(settings.where)]
    if not columns or any(pd.notna(it).any() for it in columns):
        return settings
    meets = (matching(it.samples, settings.where or "", "ov.toml, the study's where") for it in validation)
    return settings if any(it.any() for it in meets) else settings.model_copy(update={"where": None})


def patients(validation: list[Cohort], settings: ResponseSettings) -> Patients:
    """One primary tumour of each patient who had chemotherapy, or may have had, and lived beyond the first days."""
    samples, findings = primary_tumours(validation, for_patients(settings, validation))
    days, names = f"{settings.min_survival_days:g} days", [cohort.name for cohort in validation]
    records = each_record(samples, ["os_days", "os_event"]).index
    rules = {
        "one sample a patient": (~samples.index.isin(records), "its patient has an earlier sample"),
        "chemotherapy, or not recorded": (samples.chemotherapy.eq(False), "its patient had no chemotherapy"),
        f"lived beyond {days}, or not recorded": (
            samples.os_days <= settings.min_survival_days,
            f"follow-up ended within {days}",
        ),
    }
    counts = {"all samples": pd.Series([len(cohort.samples) for cohort in validation], names)}
    counts["primary tumours"], treated = samples.cohort.value_counts(), samples
    for criterion, (fails, reason) in rules.items():
        fails = pd.Series(fails, samples.index).fillna(False).astype(bool)[treated.index]
        findings, treated = findings + each_left_out(treated[fails], reason), treated[~fails]
        counts[criterion] = treated.cohort.value_counts()
    for cohort, unknown in treated.chemotherapy.isna().groupby(treated.cohort, sort=False):
        if unknown.any():
            message = f"Treatment is not recorded for {unknown.sum():,} of {cohort}'s {len(unknown):,} patients."
            message += " They were kept."
            findings.append(
                Finding("treatment_unknown", "warning" if unknown.mean() > 0.5 else "info", message, cohort)
            )
    remaining = (
        pd.DataFrame(counts).reindex(names).fillna(0).astype(int).rename_axis(index="cohort", columns="criterion")
    )
    flow = pd.DataFrame({"remaining": remaining.stack(), "left_out": -remaining.diff(axis=1).fillna(0).stack()})
    flow = flow.astype(int).reset_index().assign(step=lambda rows: rows.groupby("cohort").cumcount())
    tumours = samples.drop_duplicates(["cohort", "patient", "patient_id"])
    return Patients(tumours=tumours, treated=treated, tables={"patient_flow": flow}, findings=findings)


def patient_groups(model: Trained, patients: Patients, validation: list[Cohort], settings: ResponseSettings) -> Grouped:
    """Each patient's predicted group of response, by the model as registered."""
    from ov_assets.reports.characteristics import characteristics

    trained, findings = replace(ResponseModel.from_json(model.model), min_gene_share=1 - MOST_MISSING), []
    scaled_by = scaling_patients(validation, patients.tumours, [], for_patients(settings, validation))

    def predict(cohort: Cohort, tumours: pd.DataFrame) -> Predictions:
        if cohort.name not in set(patients.treated.cohort):
            raise CannotValidate("none of its patients had chemotherapy and lived long enough")
        if isinstance(scaled := trained.scaled_cohort(cohort, tumours, scaled_by), str):
            raise CannotValidate(scaled)
        if absent := [gene for gene in trained.panel if gene not in scaled.values.dropna(axis=1, how="all")]:
            message = f"{cohort.name} lacks the panel's {listed(absent, 20)}, so it validates only the other genes."
            findings.append(Finding("not_validated", "warning", message, cohort.name))
        return {"final": trained.score(scaled)}

    calls, about_calls = external_predictions(predict, patients.tumours, validation, harmless=[NOTES["filled"]])
    no_calls = pd.DataFrame({"score": pd.Series(dtype=float), "call": pd.Series(dtype="str")})
    rows = patients.treated.join(calls.get("final", no_calls)[["score", "call"]], how="inner")
    tables = {"predictions": prediction_rows(rows, "final", "external")}
    rows = rows.dropna(subset="call")
    described = [
        characteristics(part.assign(diagnosis=part.call, batch=None)).assign(cohort=cohort)
        for cohort, part in rows.groupby("cohort", sort=False)
    ]
    if described:
        tables["patient_characteristics"] = _tidy(pd.concat(described))
    return Grouped(patients=rows, tables=tables, findings=findings + about_calls)


def _tidy(described: pd.DataFrame) -> pd.DataFrame:
    """The shared table has a column for each diagnosis, in whose place it was given the groups."""
    names = {"Characteristic": "characteristic", "": "level", "All": "everyone"}
    rows = described.rename(columns=names).reindex(columns=["cohort", *names.values(), *GROUPS]).astype("str")
    rows["characteristic"] = rows.characteristic.replace(" ", None).ffill()
    rows = rows[~rows.characteristic.isin(["Samples", "Diagnosis"])].reset_index(drop=True)
    return rows.assign(level=rows.level.str.strip(), line=rows.index + 1)
