"""The steps that learn the risk model and judge it. What is slow to import is imported when they run."""

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.methods.parallel import in_parallel
from ov_assets.progress import counted
from ov_assets.studies.prognostic.clinical import RiskModels, recorded
from ov_assets.studies.prognostic.data_steps import MIN_EVENTS, Patients, outcome, strata
from ov_assets.studies.prognostic.model import RiskModel, RiskScore
from ov_assets.studies.prognostic.settings import FAMILY_TITLES, YEAR, PrognosticSettings
from ov_assets.studies.results import Results, Trained, combined, panel_rows
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features

if TYPE_CHECKING:
    from ov_assets.studies.prognostic.learner import Learner

_TELLING_GENES = 60
_MIN_CLINICAL_EVENTS = 10


@dataclass(frozen=True, kw_only=True)
class Score(Results):
    """``with_covariates`` is the JSON of `RiskModels`, or of nothing."""

    weights: dict[str, float]
    with_covariates: str


def _learner(train: list[Cohort], patients: Patients, settings: PrognosticSettings) -> "Learner":
    from ov_assets.studies.prognostic.learner import Learner

    return Learner(patients.values(train), patients.samples, settings.max_genes, settings.folds, settings.seed)


def _with_covariates(patients: Patients, genes: pd.Series, settings: PrognosticSettings) -> RiskModels | None:
    """Fitted on the patients who have a score in ``genes``, if enough of them have covariates."""
    covariates = recorded(patients.samples.loc[genes.index], patients.covariates.loc[genes.index])
    if patients.samples.event[covariates.index].sum() < _MIN_CLINICAL_EVENTS or covariates.nunique().max() < 2:
        return None
    return RiskModels.fit(patients.samples, covariates, genes, settings.horizon)


def risk_score(train: list[Cohort], training_set: Patients, settings: PrognosticSettings) -> Score:
    """A meta-analysis score, ridge Cox or elastic-net Cox: whichever does best in the cohorts that it leaves out."""
    from ov_assets.studies.prognostic.judging import predictions

    learner = _learner(train, training_set, settings)
    choices = learner.choices()
    final, panels = choices["final"], []
    for name, choice in choices.items():
        weights = choice.weights.sort_values(key=abs, ascending=False, kind="stable")
        panels.append(panel_rows(name, weights.index, weight=weights.to_numpy()))
    others = _with_covariates(training_set, final.held_out, settings)
    folds = "cohorts" if learner.by_cohort else f"{settings.folds} folds of patients"
    message = (
        f"Leaving out {folds} in turn chose the {FAMILY_TITLES[final.family].lower()} of {len(final.weights)} genes."
    )
    fitted = predictions(
        training_set.samples, learner.risks(final.weights, training_set.samples.index), "final", "training"
    )
    return Score(
        weights=final.weights.to_dict(),
        with_covariates=json.dumps(others and asdict(others)),
        tables=fitted.tables | {"panels": pd.concat(panels)},
        findings=[Finding("risk_model", "info", message)],
    )


def model(
    train: list[Cohort],
    validation: list[Cohort],
    patients: Patients,
    settings: PrognosticSettings,
    risk_score: Score | None = None,
    reference: list[Cohort] | None = None,
) -> Trained:
    """The risk score, with each cohort's means and standard deviations of its genes."""
    if risk_score is None:
        return Trained(model=RiskModel(features=Features([]), scaler=CohortScaler([]), predictors={}).to_json())
    weights, cohorts, others = risk_score.weights, [*train, *validation], json.loads(risk_score.with_covariates)
    common = pd.Series([gene for cohort in cohorts for gene in cohort.expression.columns]).value_counts().sort_index()
    genes = list(dict.fromkeys([*weights, *common.nlargest(_TELLING_GENES).index]))
    whole = RiskModel(
        features=Features(genes).with_profile(cohort.expression for cohort in train),
        scaler=CohortScaler(genes),
        predictors={"final": RiskScore(list(weights), list(weights.values()))},
        min_gene_share=settings.min_gene_share,
        with_covariates=others and RiskModels(**others),
    )
    whole = whole.with_cohorts(cohorts, scaling_patients(cohorts, patients.samples, train, settings))
    return Trained(model=(whole.against(reference[0], settings.diagnoses) if reference else whole).to_json())


def nested_validation(train: list[Cohort], training_set: Patients, settings: PrognosticSettings) -> Results:
    """The whole procedure, from the screen to the choice of model, without each cohort in turn."""
    from ov_assets.studies.prognostic import judging

    learner, samples = _learner(train, training_set, settings), training_set.samples
    covariates, risks, predicted = recorded(samples, training_set.covariates), [], []
    findings = {}
    learner.prepare(frozenset({fold}) for fold in set(learner.folds))
    for fold, rows in counted(list(samples.groupby(learner.folds)), "fold"):
        choices = learner.choices(frozenset({fold}))
        risks.append(pd.DataFrame({name: learner.risks(each.weights, rows.index) for name, each in choices.items()}))
        genes = choices["final"].weights.index
        for cohort in rows.cohort.unique():
            if (count := among(genes, learner.values[cohort].columns).sum()) < settings.min_gene_share * len(genes):
                message = (
                    f"{cohort} measures only {count} of the {len(genes)} genes that were chosen to score it, which "
                    "pulls the nested C-index towards 0.5."
                )
                findings[cohort] = Finding("few_genes", "warning", message, cohort)
        if others := _with_covariates(training_set, choices["final"].held_out, settings):
            predicted.append(others.predict(covariates[covariates.index.isin(rows.index)], risks[-1].final))
    held_out = pd.concat(risks).sort_index()
    parts = [judging.judged(samples, held_out[name], name, "nested") for name in held_out]
    parts.append(judging.risk_groups(samples, held_out.final, "nested", settings))
    parts += [judging.added_value(samples, pd.concat(predicted), "nested", settings)] if predicted else []
    found = combined([*parts, Results(findings=list(findings.values()))])
    if not found.overall("nested").ci_low.get("c_index", 0) > 0.5:
        found.findings.append(Finding("nothing_found", "warning", "The nested C-index is not clearly above 0.5."))
    return found


def cohort_matrix(train: list[Cohort], training_set: Patients, settings: PrognosticSettings) -> Results:
    """The C-index in each training cohort of a ridge model from each other one alone."""
    from ov_assets.methods.survival.concordance import c_indices
    from ov_assets.reports.figures import transfer_plot

    learner, cohorts = (
        _learner(train, training_set, settings),
        dict(list(training_set.samples.groupby("cohort", sort=False))),
    )
    if len(cohorts) < 2:
        return Results()
    fits = in_parallel(learner.ridge, [rows.index for rows in cohorts.values()], "cohort")
    weights = pd.concat(dict(zip(cohorts, fits, strict=True)), axis=1).fillna(0)
    tested = {
        name: c_indices(*outcome(rows), learner.risks(weights, rows.index).to_numpy(), strata(rows))
        for name, rows in cohorts.items()
    }
    matrix = pd.DataFrame(tested, list(cohorts)).rename_axis(index="trained_on", columns="cohort")
    matrix = matrix.mask(matrix.index.to_numpy()[:, None] == matrix.columns.to_numpy())
    rows = matrix.stack().dropna().rename("c_index").reset_index()
    return Results(tables={"cohort_matrix": rows}, pictures={"cohort_matrix": transfer_plot(matrix)})


def frozen_endpoint(model: Trained, settings: PrognosticSettings) -> Results:
    """A frozen version brings its own figures, which must be of the endpoint that the report names."""
    if others := set(model.table("hazard_ratios").endpoint) - {settings.endpoint}:
        raise InputError(
            f'Version {settings.freeze} learned the endpoint "{min(others)}", but `endpoint` is "{settings.endpoint}". '
            "Change it back, or remove `freeze`. Another study's leaderboard can judge the panel on that endpoint."
        )
    return Results()


def external_validation(
    model: Trained, train: list[Cohort], validation: list[Cohort], patients: Patients, settings: PrognosticSettings
) -> Results:
    """The registered score, and the clinical and combined models, in the validation cohorts."""
    from ov_assets.studies.prognostic import judging

    fitted, samples = RiskModel.from_json(model.model), patients.samples
    # A frozen model may have learned from a cohort that is now in `validate`.
    learned = model.table("predictions", protocol="training")[["cohort", "sample_id"]].astype("str")
    is_new = ~samples.patient.isin(patients.repeats.merge(learned).patient)
    parts, findings = [], []
    scaled_by = scaling_patients([*train, *validation], samples, train, settings)
    for cohort in validation if fitted.predictors else ():
        is_own = samples.cohort == cohort.name
        ids = samples.sample_id[is_own & is_new]
        if seen := (is_own & ~is_new).sum():
            message = f"{seen} of the {is_own.sum()} patients of {cohort.name} trained the model, and judge nothing."
            findings.append(Finding("not_scored", "warning", message, cohort.name))
            if samples.event[ids.index].sum() < MIN_EVENTS:
                continue
        if not isinstance(statistics := fitted.statistics_of(cohort, scaled_by), str):
            values = fitted.values_of(cohort).loc[ids].set_axis(ids.index)
            parts += [fitted.score(statistics.scaled(values)).score.dropna()] if len(ids) else []
        elif len(ids):
            message = f"{cohort.name} was not scored: {statistics}."
            findings.append(Finding("not_scored", "warning", message, cohort.name))
    if not parts:
        return Results(findings=findings)
    risks = pd.concat(parts)
    found = [Results(findings=findings), judging.judged(samples, risks, "final", "external")]
    found.append(judging.risk_groups(samples, risks, "external", settings))
    if others := fitted.with_covariates:
        covariates = recorded(samples.loc[risks.index], patients.covariates.loc[risks.index])
        # A frozen model predicts survival at the time that it was trained for, whatever `years` says now.
        as_trained = settings.model_copy(update={"years": round(others.horizon / YEAR, 9)})
        found.append(judging.added_value(samples, others.predict(covariates, risks), "external", as_trained))
    return combined(found)
