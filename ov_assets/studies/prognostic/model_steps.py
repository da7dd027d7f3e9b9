"""The steps that learn the risk model and validate it. What is slow to import is imported when they run."""

import json
from dataclasses import asdict, dataclass, replace
from functools import partial

import pandas as pd

from ov_assets.advice import line
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.core import CannotValidate, Predictions, evaluate, evaluate_external, evaluate_predictions
from ov_assets.studies.core.dataset import COVARIATES, EXPRESSION
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.core.outcomes.survival import compared
from ov_assets.studies.core.verdict import RANDOM_SHARE
from ov_assets.studies.prognostic.chances import CohortCheck
from ov_assets.studies.prognostic.clinical import WITH_COVARIATES, RiskModels, recorded, with_calls
from ov_assets.studies.prognostic.data_steps import Patients, require_events, standardised_cohorts
from ov_assets.studies.prognostic.model import RiskModel, RiskScore
from ov_assets.studies.prognostic.settings import FAMILY_TITLES, YEAR, PrognosticSettings
from ov_assets.studies.results import Results, Trained, combined, panel_rows
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features

_TELLING_GENES = 60


@dataclass(frozen=True, kw_only=True)
class Score(Results):
    """``with_covariates`` is the JSON of `RiskModels`, or of nothing."""

    weights: dict[str, float]
    with_covariates: str


def risk_score(training_set: Patients, settings: PrognosticSettings) -> Score:
    """A meta-analysis score, ridge Cox or elastic-net Cox: whichever does best in the cohorts that it leaves out."""
    from ov_assets.studies.prognostic.learner import Learner
    from ov_assets.studies.prognostic.procedure import RiskProcedure

    learner, samples = Learner(training_set, settings), training_set.samples
    procedure = RiskProcedure(learner, settings).fit(training_set.covariates, training_set.y, samples)
    choices, others = procedure.choices_, procedure.with_covariates_
    final, panels = choices["final"], []
    for name, choice in choices.items():
        weights = choice.weights.sort_values(key=abs, ascending=False, kind="stable")
        panels.append(panel_rows(name, weights.index, weight=weights.to_numpy()))
    folds = "cohorts" if learner.by_cohort else f"{settings.folds} folds of patients"
    message = (
        f"Leaving out {folds} in turn chose the {FAMILY_TITLES[final.family].lower()} of {len(final.weights)} genes."
    )
    risks = with_calls(learner.risks(final.weights, samples.index))
    fitted = evaluate_predictions(samples, {"final": risks}, settings.target, "training")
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
    nested_validation: Results | None = None,
) -> Trained:
    """The risk score, each cohort's means and standard deviations of its genes, and its calibration."""
    if risk_score is None:
        return Trained(model=RiskModel(features=Features([]), scaler=CohortScaler([]), predictors={}).to_json())
    weights, cohorts, others = risk_score.weights, [*train, *validation], json.loads(risk_score.with_covariates)
    common = pd.Series([gene for cohort in cohorts for gene in cohort.expression.columns]).value_counts().sort_index()
    genes = list(dict.fromkeys([*weights, *common.nlargest(_TELLING_GENES).index]))
    whole = RiskModel(
        features=Features(genes).with_profile(cohort.expression for cohort in train),
        scaler=CohortScaler.of(genes, train),
        predictors={"final": RiskScore(list(weights), list(weights.values()))},
        min_gene_share=settings.min_gene_share,
        with_covariates=others and RiskModels(**others),
        checks=CohortCheck.all_of((nested_validation or Results()).table("cohort_calibration")),
        endpoint=settings.endpoint,
    )
    whole = whole.with_cohorts(cohorts, scaling_patients(cohorts, patients.samples, train, settings))
    return Trained(model=(whole.against(reference[0], settings.diagnoses) if reference else whole).to_json())


def nested_validation(training_set: Patients, settings: PrognosticSettings) -> Results:
    """The whole procedure, from the screen to the choice of model, without each cohort in turn."""
    from ov_assets.studies.prognostic.comparisons import described
    from ov_assets.studies.prognostic.learner import Learner
    from ov_assets.studies.prognostic.procedure import RiskProcedure

    learner = Learner(training_set, settings)
    data = replace(training_set, assays={COVARIATES: training_set.covariates})
    return evaluate(
        RiskProcedure(learner, settings), data, settings.target, learner.scheme, partial(described, settings)
    )


def cohort_matrix(training_set: Patients, settings: PrognosticSettings) -> Results:
    """The C-index in each training cohort of a ridge model from each other one alone."""
    from ov_assets.methods.survival.concordance import c_indices
    from ov_assets.reports.figures import transfer_plot
    from ov_assets.studies.prognostic.learner import Learner

    learner, cohorts = Learner(training_set, settings), dict(list(training_set.samples.groupby("cohort", sort=False)))
    if len(cohorts) < 2:
        return Results()
    fits = in_parallel(learner.ridge, [rows.index for rows in cohorts.values()], "cohort")
    weights = pd.concat(dict(zip(cohorts, fits, strict=True)), axis=1).fillna(0)
    tested = {
        name: c_indices(*compared(rows, learner.risks(weights, rows.index).to_numpy()))
        for name, rows in cohorts.items()
    }
    matrix = pd.DataFrame(tested, list(cohorts)).rename_axis(index="trained_on", columns="cohort")
    matrix = matrix.mask(matrix.index.to_numpy()[:, None] == matrix.columns.to_numpy())
    rows = matrix.stack().dropna().rename("c_index").reset_index()
    return Results(tables={"cohort_matrix": rows}, pictures={"cohort_matrix": transfer_plot(matrix)})


def frozen_endpoint(model: Trained, settings: PrognosticSettings) -> Results:
    """A frozen version brings its own results, which must be of the endpoint and the assays that the report names."""
    if (learned := list(json.loads(model.model).get("inputs", [EXPRESSION]))) != list(settings.assays):
        raise InputError(
            f"Version {settings.freeze} learned from other assays. Write {line('assays', learned)}, or remove `freeze`."
        )
    if others := set(model.table("hazard_ratios").endpoint) - {settings.endpoint}:
        raise InputError(
            f'Version {settings.freeze} learned the endpoint "{min(others)}", but `endpoint` is "{settings.endpoint}". '
            "Change it back, or remove `freeze`. Another study's leaderboard can test the panel on that endpoint."
        )
    return Results()


def external_validation(
    model: Trained,
    train: list[Cohort],
    validation: list[Cohort],
    patients: Patients,
    settings: PrognosticSettings,
    frozen_endpoint: Results | None = None,
) -> Results:
    """The registered score, and the clinical and combined models, in the validation cohorts."""
    from ov_assets.studies.prognostic.comparisons import described

    fitted, samples = RiskModel.from_json(model.model), patients.samples
    if not fitted.predictors:
        return Results()
    scaled_by = scaling_patients([*train, *validation], samples, train, settings)

    def predict(cohort: Cohort, rows: pd.DataFrame) -> Predictions:
        require_events(samples.loc[rows.index])
        if isinstance(scaled := fitted.scaled_cohort(cohort, rows, scaled_by), str):
            raise CannotValidate(scaled)
        risks = fitted.score(scaled).score.dropna()
        predictions = {"final": with_calls(risks)}
        if others := fitted.with_covariates:
            covariates = recorded(samples.loc[risks.index], patients.covariates.loc[risks.index])
            predictions[WITH_COVARIATES] = others.predict(covariates, risks)
        return predictions

    if fitted.with_covariates:  # A frozen model predicts survival at the time that it was trained for.
        settings = settings.model_copy(update={"years": round(fitted.with_covariates.horizon / YEAR, 9)})
    cohorts = [cohort for cohort in validation if cohort.name in set(samples.cohort)]
    describe = partial(described, settings)
    results = evaluate_external(predict, model, samples, cohorts, settings.target, describe, repeats=patients.repeats)
    message = "{} validates nothing: too few of its own patients have an outcome to compare."
    lost = [cohort.name for cohort in validation if cohort.name not in set(samples.cohort)]
    results.findings.extend(Finding("not_validated", "warning", message.format(name), name) for name in lost)
    return combined([results, _among_random(fitted.predictors["final"], results, samples, cohorts, settings)])


def _among_random(
    score: RiskScore, results: Results, samples: pd.DataFrame, cohorts: list[Cohort], settings: PrognosticSettings
) -> Results:
    """The share of random signatures with the score's weights that do as well, on the patients that validated it."""
    from ov_assets.studies.prognostic.leaderboard import Board, Entry

    scored = results.table("predictions", model="final")
    scored = scored[scored.cohort.isin(results.table("performance", model="final").cohort)]
    if scored.empty:
        return Results()
    rows = samples.merge(scored[["cohort", "sample_id"]]).assign(clinical_risk=float("nan"))
    board = Board(rows, standardised_cohorts(rows, {cohort.name: cohort.expression for cohort in cohorts}), settings)
    shares = board.rows(Entry("final", pd.Series(score.weights, score.panel), 1, ())).dropna(subset="random_p")
    estimates = {
        row.cohort: {RANDOM_SHARE: Estimate(row.random_p, float("nan"), float("nan"), int(row.n))}
        for row in shares.itertuples()
        if row.cohort != "pooled" or rows.cohort.nunique() > 1
    }
    return Results(tables={"performance": performance_rows(estimates, "final", "external")})
