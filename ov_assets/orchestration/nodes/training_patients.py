"""The asset that finds the patients whom the scores that a study names were trained on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from ov_assets.advice import choices, dotted, line
from ov_assets.cohorts.clinical.filters import other_names
from ov_assets.cohorts.clinical.score_columns import model_in
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP
from ov_assets.project.config import Project
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import patient_codes
from ov_assets.studies.shared.published.training import TrainedOn

_KEYS = ["model", "cohort", "sample_id"]


@dataclass(frozen=True, kw_only=True)
class TrainingPatients(Results):
    """``seen`` has the ``model``, ``cohort`` and ``sample_id`` of their samples."""

    seen: pd.DataFrame

    def left_out_of(self, scores: pd.DataFrame, cohorts: Collection[str], place: str) -> pd.DataFrame:
        """Rows of ``scores`` without theirs. Each model that scored a sample of ``cohorts`` must keep one."""
        rows = scores[~pd.MultiIndex.from_frame(scores[_KEYS]).isin(pd.MultiIndex.from_frame(self.seen))]
        before, after = (set(it.model[it.cohort.isin(cohorts)]) for it in (scores, rows))
        if lost := sorted(before - after):
            raise InputError(
                f"{place}: {lost[0]} was trained on the patients of {listed(cohorts)}, so any result with it would be "
                "too good. Take it out of the study, or use other cohorts."
            )
        return rows


def training_patients_nodes(project: Project, study: str, group: str, groups: Mapping[str, str]) -> list[Node]:
    """One, if the study names a score that may have learned from patients. ``groups`` has each cohort's group."""
    settings = project.studies[study]
    scored = {name: [it.name for it in project.cohorts[name].score_entries] for name in settings.cohorts}
    declared = [model for models in scored.values() for model in models]
    named = dict.fromkeys(model_in(it, declared) for it in (*settings.sheet_columns, *other_names(settings.where)))
    models = [it for model in named if model and (it := TrainedOn.of_score(project, model)).is_fitted]
    if not models:
        return []
    predictors = {model_in(it, declared) for it in settings.predictor_columns}
    unknown = [it.model for it in models if it.sources is None and it.model in predictors]
    names = [*settings.cohorts, *(name for it in models for name in it.cohorts)]
    keys = tuple(dict.fromkeys(Key(groups[name], COHORT_STEP) for name in names))

    def find(context: Context) -> TrainingPatients:
        if unknown:
            cohort = next(name for name, own in scored.items() if unknown[0] in own)
            raise InputError(_undeclared(study, unknown[0], cohort))
        cohorts = [context.load(key, Cohort) for key in keys]
        ids = pd.concat({it.name: it.samples.patient_id.str.casefold() for it in cohorts}, names=_KEYS[1:])
        samples = ids.rename("patient").reset_index()
        samples = samples.assign(patient=patient_codes(samples, cohorts))
        seen = {it: samples[it.is_seen(samples) & samples.cohort.isin(settings.cohorts)] for it in models}
        return TrainingPatients(
            seen=pd.concat(rows.assign(model=it.model) for it, rows in seen.items())[_KEYS].astype("str"),
            findings=[Finding("trained_on", "warning", note) for it, rows in seen.items() for note in it.notes(rows)],
        )

    node = Node(
        Key(group, "training_patients"),
        study,
        "The patients that the scores which it names were trained on. They have no value of those scores.",
        find,
        TrainingPatients,
        keys,
        settings=repr((models, unknown, settings.cohorts)),
        checks={"trained_on": "No score that the study names was trained on its patients."},
        is_quick=True,
        is_pure=True,
    )
    return [node]


def _undeclared(study: str, model: str, cohort: str) -> str:
    key = dotted("trained_on", model)
    readings = {
        "it learned from no patient of this project": line(key, []),
        "it learned from these": line(key, [cohort]),
    }
    return (
        f"ov.toml, [studies.{study}]: {model} is a predictor, and whom it was trained on is not known. If it learned "
        f"from these patients, cross-validation cannot tell. Say it under [{dotted('cohorts', cohort)}]:"
    ) + choices(readings)
