"""A study's tumours, scored by a split's weights or by centroids."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.scoring.cohort_model import CohortModel, scaling_patients
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.subtyper import Subtyper
from ov_assets.studies.subtypes.settings import SubtypeSettings


def draft(name: str, rule: Subtyper, min_gene_share: float) -> CohortModel:
    """A model of one rule that knows no cohort yet."""
    features, scaler = Features(rule.panel), CohortScaler(rule.panel)
    return CohortModel(
        features=features, scaler=scaler, predictors={name: rule}, lead=name, min_gene_share=min_gene_share
    )


def subtype_patients(
    samples: pd.DataFrame, train: Sequence[Cohort], validation: Sequence[Cohort], settings: SubtypeSettings
) -> pd.DataFrame:
    """The `scaling_patients` of a study's tumours. A published mixture has learned nothing from ``train``."""
    patients = samples.drop_duplicates(["cohort", "patient"])
    return scaling_patients([*train, *validation], patients, [] if settings.mixture else train, settings)


def scaled_cohorts(
    model: CohortModel, cohorts: Sequence[Cohort], samples: pd.DataFrame, scaled_by: pd.DataFrame | None, name: str = ""
) -> Iterator[tuple[str, Scaled | str]]:
    """Each cohort's rows of ``samples``, scaled by its patients in ``scaled_by`` or else by those rows; or why not."""
    for cohort in cohorts:
        rows = samples[samples.cohort == cohort.name]
        yield cohort.name, model.scaled_cohort(cohort, rows, once(rows) if scaled_by is None else scaled_by, name)


def scores_of(
    model: CohortModel,
    cohorts: Sequence[Cohort],
    samples: pd.DataFrame,
    scaled_by: pd.DataFrame | None = None,
    name: str = "",
) -> tuple[pd.DataFrame, list[Finding]]:
    """The ``samples`` that a predictor scores, with what it gives and the count of ``genes``; findings on the rest."""
    name, parts, findings = name or model.lead, [samples[:0].assign(score=0.0, call="", genes=0)], []
    for cohort, scaled in scaled_cohorts(model, cohorts, samples, scaled_by, name):
        if isinstance(scaled, str):
            findings.append(
                Finding("not_scored", "warning", f"{name} does not score {cohort}: {scaled}.", cohort, subject=name)
            )
            continue
        rows = samples.join(model.score(scaled, name).drop(columns="note"), how="inner")
        message = f"{name} does not score {{}}: over half of its genes' values are missing."
        unscored = rows.sample_id[rows.score.isna()]
        findings += [Finding("not_scored", "warning", message.format(it), cohort, it, name) for it in unscored]
        parts.append(rows.assign(genes=scaled.values.shape[1]).dropna(subset="score"))
    return pd.concat(parts).assign(model=name), findings


def scaled_patients(model: CohortModel, cohorts: Sequence[Cohort], samples: pd.DataFrame) -> pd.DataFrame:
    """The panel, scaled, for each patient of the cohorts that the model can score. The index is that of ``samples``."""
    found = scaled_cohorts(model, cohorts, samples.drop_duplicates(["cohort", "patient"]), None)
    parts = [scaled.values for _, scaled in found if not isinstance(scaled, str)]
    return pd.concat([pd.DataFrame(), *parts]).reindex(columns=model.panel).astype(float)
