"""The steps that assemble the patients, and test every gene."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.studies.core import CannotValidate, Dataset, Survival
from ov_assets.studies.core.dataset import COVARIATES, EXPRESSION, expression_of
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import strata_of
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, standardised
from ov_assets.studies.shared.survival.patients import each_record, primary_tumours, without_repeats_of_training
from ov_assets.studies.shared.survival.terms import CLINICAL, clinical_covariates

MIN_EVENTS = 5
_TERMS = set(CLINICAL) - {"batch"}
CHECKS = {
    "too_few_outcomes": "Every cohort has an assay of the study, and enough patients and events.",
    "mislabelled": "No expression profile has two patients' outcomes.",
}


@dataclass(frozen=True, kw_only=True)
class Patients(Dataset):
    """One sample of each patient, with the clinical covariates as an assay. The training set has the expression too.

    Attributes:
        repeats: ``cohort``, ``sample_id`` and ``patient`` of every tumour, also those that count in another cohort.
    """

    repeats: pd.DataFrame

    @property
    def covariates(self) -> pd.DataFrame:
        return self.assays[COVARIATES]

    def standardised(self) -> dict[str, pd.DataFrame]:
        """`values`, from its own expression."""
        return {
            str(name): standardised(rows) for name, rows in self.expression.groupby(self.samples.cohort, sort=False)
        }

    def values(self, cohorts: list[Cohort]) -> dict[str, pd.DataFrame]:
        """Each cohort's genes, standardised, under the index of ``samples``."""
        matrices = {cohort.name: cohort.expression for cohort in cohorts}
        return standardised_cohorts(self.samples, matrices)


def standardised_cohorts(samples: pd.DataFrame, matrices: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    parts = samples.sample_id.groupby(samples.cohort, sort=False)
    return {name: standardised(matrices[name].loc[ids].set_axis(ids.index)) for name, ids in parts if name in matrices}


def training_set(
    train: list[Cohort], settings: PrognosticSettings, sheet_columns: SheetColumns | None = None
) -> Patients:
    """Each training patient's primary tumour, outcome and covariates."""
    samples, findings = primary_tumours(train, settings)
    data = with_outcomes(samples, _measured(samples, train), samples, train, findings, settings, sheet_columns)
    return replace(data, assays=data.assays | {EXPRESSION: expression_of(train, data.samples)})


def patients(
    train: list[Cohort],
    validation: list[Cohort],
    settings: PrognosticSettings,
    sheet_columns: SheetColumns | None = None,
) -> Patients:
    """The same for all cohorts. A training patient is left out of validation."""
    cohorts = [*train, *validation]
    samples, findings = primary_tumours(cohorts, settings)
    names = [cohort.name for cohort in train]
    distinct, overlaps = without_repeats_of_training(samples, train)
    found = with_outcomes(
        distinct, _measured(distinct, cohorts), samples, cohorts, findings + overlaps, settings, sheet_columns
    )
    found.findings[:] = [finding for finding in found.findings if finding.cohort not in names]
    return found


def _measured(samples: pd.DataFrame, cohorts: list[Cohort]) -> pd.DataFrame:
    return samples[samples.cohort.isin([cohort.name for cohort in cohorts if not cohort.expression.empty])]


def require_events(samples: pd.DataFrame) -> None:
    """Of one validation cohort."""
    if (events := samples.event.sum()) < MIN_EVENTS:
        raise CannotValidate(f"its patients who are new to the model have {events} events, and it needs {MIN_EVENTS}")


def with_outcomes(
    samples: pd.DataFrame,
    measured: pd.DataFrame,
    tumours: pd.DataFrame,
    cohorts: list[Cohort],
    findings: list[Finding],
    settings: PrognosticSettings,
    columns: SheetColumns | None,
) -> Patients:
    """Each patient's first among the ``measured`` of the ``samples``, in the cohorts that have enough of them."""
    endpoint, assays = settings.endpoint, " or ".join(settings.assay_names)
    rows = each_record(measured.join(settings.target.read(measured), how="inner"), ["days", "event"])
    rows = rows.assign(stratum=strata_of(rows.cohort, rows.batch))
    is_outlived = rows.event & (rows.days < rows.groupby("stratum").days.transform("max"))
    for cohort in cohorts:
        name, own = cohort.name, rows.event[rows.cohort == cohort.name]
        if len(own) < MIN_SAMPLES or own.sum() < MIN_EVENTS:
            message = (
                f"{name} was left out: it has {len(own)} patients of its own with {assays}, {endpoint}_days and "
                f"{endpoint}_event, and {own.sum()} events. A cohort needs {MIN_SAMPLES} and {MIN_EVENTS}."
            )
            findings.append(Finding("too_few_outcomes", "warning", message, name))
            rows = rows[rows.cohort != name]
        elif (compared := is_outlived[own.index].sum()) < MIN_EVENTS:
            message = (
                f"{name} was left out: patients are compared within a batch, and only {compared} of its events have a "
                f"patient of their batch who was followed for longer. It needs {MIN_EVENTS}. Check its `batch` and "
                f"`{endpoint}_days`."
            )
            findings.append(Finding("too_few_outcomes", "warning", message, name))
            rows = rows[rows.cohort != name]
        elif lost := (samples.cohort == name).sum() - len(own):
            message = f"{name}: {lost} left out, for want of an outcome or since their patient counts already."
            findings.append(Finding("left_out", "info", message, name))
    if rows.empty:
        raise InputError(" ".join(each.message for each in findings if each.kind == "too_few_outcomes"))
    rows = rows.reset_index(drop=True)
    covariates = clinical_covariates(
        rows, [name.casefold() for name in settings.covariates if name.casefold() in _TERMS]
    )
    others = {name: columns.of(rows, name) for name in settings.sheet_columns if columns}
    return Patients(
        samples=rows[["cohort", "sample_id", "batch", "patient", "stratum", "days", "event", "truth"]],
        assays={COVARIATES: covariates.assign(**others)},
        y_columns=list(Survival.columns),
        repeats=tumours[["cohort", "sample_id", "patient"]],
        findings=findings,
    )


def gene_screen(training_set: Patients, settings: PrognosticSettings) -> Results:
    """A Cox model of every gene in each training cohort, allowing for batch, and their meta-analyses."""
    from ov_assets.methods.differential.linear_models import benjamini_hochberg
    from ov_assets.methods.survival.meta import meta_analyses, ratio_columns
    from ov_assets.reports.figures import volcano_plot
    from ov_assets.studies.prognostic.learner import screen

    samples = training_set.samples
    screens = {name: screen(values, samples) for name, values in training_set.standardised().items()}
    parts = [
        each.assign(**ratio_columns(each.log_hr.to_numpy(), each.se.to_numpy()), cohort=name, method="screen")
        for name, each in screens.items()
    ]
    if len(screens) > 1:
        wide = pd.concat(screens, axis=1).swaplevel(axis=1)
        sizes = {column: wide[column].sum(axis=1).astype(int) for column in ("n", "events")}
        both = meta_analyses(wide["log_hr"].to_numpy().T, wide["se"].to_numpy().T)
        parts += [
            rows.set_axis(wide.index).assign(**sizes, cohort="pooled", method=f"screen_{method}")
            for method, rows in both.items()
        ]
    rows = pd.concat(each.assign(fdr=benjamini_hochberg(each.p_value.to_numpy())) for each in parts if len(each))
    rows = rows.rename_axis("term").reset_index().assign(endpoint=settings.endpoint, variable="genes", population="all")
    last = rows[rows.method == rows.method.iloc[-1]]
    points = last.assign(gene=last.term, log2_fc=last.log_hr / np.log(2))
    picture = volcano_plot(points, "for one standard deviation", "log2 hazard ratio")
    return Results(tables={"hazard_ratios": rows.assign(analysis=rows.method)}, pictures={"screen": picture})
