"""The steps that call every patient, and ask what the groups differ in. Nothing here feeds the model."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.clustering.bimodality import bimodality
from ov_assets.methods.clustering.mixtures import bics
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES
from ov_assets.studies.shared.survival.patients import LATE_SEROUS, is_late_serous, late_serous_count
from ov_assets.studies.shared.survival.terms import CLINICAL, as_groups, clinical_covariates
from ov_assets.studies.subtypes.data_steps import Tumours
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.scoring import scores_of, subtype_patients
from ov_assets.studies.subtypes.settings import SubtypeSettings


@dataclass(frozen=True, kw_only=True)
class Calls(Tumours):
    """``calls`` has each ``model``'s ``score`` and ``call`` for each ``row`` of ``samples`` that it scores."""

    calls: pd.DataFrame
    fields: str

    @cached_property
    def model(self) -> SubtypeModel:
        return SubtypeModel.from_json(self.fields)

    def of(self, name: str) -> pd.DataFrame:
        return self.samples.join(self.calls[self.calls.model == name].set_index("row"), how="inner")

    def groups(self, name: str) -> pd.Series:
        """A model's calls of all ``samples``, with the largest group as the reference. The unclear have none."""
        levels, calls = self.model.predictors[name].groups, self.of(name).call
        return calls[calls.isin(levels)].astype(pd.CategoricalDtype(levels)).reindex(self.samples.index).rename(name)


def calls(
    model: Trained, patients: Tumours, train: list[Cohort], validation: list[Cohort], settings: SubtypeSettings
) -> Calls:
    """Every tumour's score and group under each split or by the centroids, with genes scaled within its cohort."""
    fitted, parts, findings = SubtypeModel.from_json(model.model), [], []
    if settings.is_consensus == bool(fitted.splits):
        method = "risis" if fitted.splits else "consensus"
        raise InputError(
            f'The frozen version was made with method = "{method}". Write that in the study, or remove `freeze`.'
        )
    fitted = replace(fitted, min_gene_share=settings.min_gene_share)
    scaled_by = subtype_patients(patients.samples, train, validation, settings)
    for name in fitted.predictors:
        scored, problems = scores_of(fitted, [*train, *validation], patients.samples, scaled_by, name)
        parts.append(scored)
        findings += problems
    rows = pd.concat(parts)
    leading = rows[rows.model == fitted.lead].assign(model="final")
    predictions = pd.concat([leading, rows])[["model", "cohort", "sample_id", "score", "call"]]
    is_training = predictions.cohort.isin([cohort.name for cohort in train])
    predictions["protocol"] = is_training.map({True: "training", False: "external"}).array
    firsts = rows.drop_duplicates(["model", "patient"]).groupby(["model", "cohort"], sort=False)
    sizes = firsts.agg(genes=("genes", "first"), patients=("patient", "size")).reset_index()
    sizes["late_serous"] = pd.array([late_serous_count(part) for _, part in firsts], "Int64")
    return Calls(
        samples=patients.samples,
        calls=rows.filter(["model", "score", "call", "nearest"]).reset_index(names="row"),
        fields=model.model,
        tables={
            "predictions": predictions.assign(truth=None),
            "split_cohorts": sizes.assign(is_lead=sizes.model == fitted.lead),
        },
        findings=findings,
    )


def score_distributions(calls: Calls, settings: SubtypeSettings) -> Results:
    """The leading split's scores in each cohort, and by BIC the number of groups that they form: of all patients, and
    of late-stage high-grade serous ones."""
    patients = once(calls.of(calls.model.lead))
    typical = patients[is_late_serous(patients)]
    parts = [_distributions(patients, calls.model, settings, "all", "scores", 1)]
    if len(typical) < len(patients):
        parts.append(_distributions(typical, calls.model, settings, LATE_SEROUS, "scores_late_serous", MIN_SAMPLES))
    return combined(parts)


def _distributions(
    patients: pd.DataFrame, model: SubtypeModel, settings: SubtypeSettings, population: str, name: str, least: int
) -> Results:
    from ov_assets.studies.subtypes import pictures

    parts = {str(cohort): rows.score for cohort, rows in patients.groupby("cohort", sort=False)}
    if (pooled := patients[patients.cohort.isin(settings.pooled)]).cohort.nunique() > 1:
        parts = {"pooled": pooled.score} | parts
    parts = {cohort: scores for cohort, scores in parts.items() if len(scores) >= least}
    rows = [(cohort, *fit) for cohort, scores in parts.items() for fit in bics(scores.to_numpy()).items()]
    fits = pd.DataFrame(rows, columns=["cohort", "groups", "bic"]).assign(model=model.lead, population=population)
    fits["bimodality"] = fits.cohort.map({cohort: bimodality(scores.to_numpy()) for cohort, scores in parts.items()})
    drawn = {name: pictures.distributions(parts, fits, model.splits[model.lead])} if parts else {}
    return Results(tables={"mixture_fits": fits}, pictures=drawn)


def heatmaps(calls: Calls, train: list[Cohort], validation: list[Cohort]) -> Results:
    """Bars of the splits over their genes in the training patients, and the leading one in the validation patients."""
    from ov_assets.studies.subtypes import pictures

    model = calls.model
    scored = {name: once(calls.of(name)) for name in dict.fromkeys([model.lead, *model.predictors])}
    others = scored[model.lead].loc[lambda rows: rows.cohort.isin([cohort.name for cohort in validation])]
    drawn = pictures.modules("modules_training", train, scored, model)
    drawn |= pictures.modules("modules_validation", validation, {model.lead: others}, model)
    if MIN_SAMPLES <= len(typical := others[is_late_serous(others)]) < len(others):
        drawn |= pictures.modules("modules_late_serous", validation, {model.lead: typical}, model)
    return Results(pictures=drawn)


def survival(calls: Calls, settings: SubtypeSettings, sheet_columns: SheetColumns | None = None) -> Results:
    """Survival by group in each cohort and pooled, of all patients and of late-stage high-grade serous ones."""
    from ov_assets.studies.shared.survival.comparison import Comparison
    from ov_assets.studies.subtypes import pictures

    model, samples = calls.model, calls.samples

    def compared(groups: pd.Series, population: str) -> Comparison:
        rows = samples if population == "all" else samples[is_late_serous(samples)]
        return Comparison.of(rows, groups, settings.endpoint, settings.pooled, population)

    variables = [*map(calls.groups, model.predictors), *published(samples, settings, sheet_columns)]
    found = {}
    for groups in variables:
        for population in ("all", LATE_SEROUS):
            comparison = compared(groups, population)
            found[groups.name, population] = combined([comparison.curves(), comparison.univariate()])

    lead = compared(calls.groups(model.lead), "all")
    absent = Results(findings=_without_outcomes(calls.of(model.lead), settings.endpoint))
    if not lead.parts:
        return combined([*found.values(), absent])
    standard = [name.casefold() for name in settings.covariates if name.casefold() in CLINICAL]
    others = [name for name in settings.covariates if name.casefold() not in CLINICAL]
    covariates = clinical_covariates(samples, standard)
    covariates = covariates.assign(**{name: sheet_columns.of(samples, name) for name in others if sheet_columns})
    # A margin says how typical a patient is, which is no risk.
    split = model.splits.get(model.lead)
    indices = lead.concordance(calls.of(model.lead).score * split.direction) if split else {}
    external = {name: each for name, each in indices.items() if name not in settings.train and settings.validation}
    summary = Results(
        tables={"performance": performance_rows(external, "final", "external")},
        pictures=pictures.survival(found[model.lead, "all"], found[model.lead, LATE_SEROUS], settings),
    )
    return combined([*found.values(), lead.within_batches(), lead.multivariate(covariates), summary, absent])


def _without_outcomes(scored: pd.DataFrame, endpoint: str) -> list[Finding]:
    has_outcome = scored[[f"{endpoint}_days", f"{endpoint}_event"]].notna().all(axis=1)
    findings = []
    for cohort, known in has_outcome.groupby([scored.cohort, scored.patient], sort=False).any().groupby(level=0):
        if not known.all():
            message = (
                f"Survival leaves out {(~known).sum():,} of the {len(known):,} scored patients of {cohort}, for lack "
                f"of {endpoint}_days or {endpoint}_event."
            )
            findings.append(Finding("no_outcomes", "info", message, str(cohort)))
    return findings


def associations(calls: Calls, settings: SubtypeSettings, sheet_columns: SheetColumns | None = None) -> Results:
    """Exact tests of each split against stage, grade, debulking, age and published subtypes: of all patients, and
    of late-stage high-grade serous ones."""
    from ov_assets.studies.shared.cross_tables import cross_tables

    samples, cut = calls.samples, settings.age_cut
    ages = (samples.age >= cut).map({False: f"under {cut:g}", True: f"{cut:g} or over"}, na_action="ignore")
    variables = [samples.stage, samples.grade, samples.debulking, ages, *published(samples, settings, sheet_columns)]
    rows = [
        cross_tables(part, calls.groups(name), variable, settings.pooled, settings.seed).assign(population=population)
        for population, part in (("all", samples), (LATE_SEROUS, samples[is_late_serous(samples)]))
        if len(part)
        for name in calls.model.predictors
        for variable in variables
    ]
    return combined(Results(tables={"cross_tables": each}) for each in rows)


def published(samples: pd.DataFrame, settings: SubtypeSettings, columns: SheetColumns | None) -> list[pd.Series]:
    names = dict.fromkeys(settings.published_subtypes)
    return [as_groups(columns.of(samples, name, as_text=True).rename(name)) for name in names if columns]
