"""What the studies that stack several assays share: their features, their scale, their folds and their new cohorts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.project.matrix_settings import ABUNDANCES
from ov_assets.studies.core.dataset import rows_of
from ov_assets.studies.core.external import CannotValidate
from ov_assets.studies.core.folds import FEWEST_COHORTS, Folds
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.shared.candidates import ENOUGH_GENES
from ov_assets.studies.shared.scoring.assays import LEAST_SHARE, AssayInput, unlike
from ov_assets.studies.shared.scoring.direction import require_cohort_direction
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.statistics import Statistics

Values = Mapping[str, pd.DataFrame]
"""By model, the same samples by its features."""
ScaledBy = Callable[[Cohort], pd.Index]
"""The samples whose statistics scale one cohort's assay."""

ASSAY_LEFT_OUT = "assay_left_out"
ASSAY_CHECKS = {ASSAY_LEFT_OUT: "Every cohort's assays have enough of the model's features, in its unit."}
_FEWEST_SAMPLES = 6
_NEARLY_ALL = 0.8
"""A cohort that has this share of the candidates narrows nothing. What it lacks counts as average."""


@dataclass(frozen=True)
class TrainingAssay:
    """One assay's ``features``, and the training ``cohorts`` that have enough of them."""

    features: list[str]
    cohorts: list[Cohort]
    findings: list[Finding]

    @classmethod
    def of(
        cls,
        train: Sequence[Cohort],
        validation: Sequence[Cohort],
        is_excluded: Callable[[str], bool] | None = None,
        fewest_samples: int = 0,
    ) -> Self:
        """From that assay in each cohort. The largest leads, and the others' lists of features may narrow its own."""
        first = max(train, key=lambda it: len(it.samples))
        values, name, findings = first.expression, first.assay, []
        features = values.columns[(values.notna().mean() >= LEAST_SHARE) & (values.max() > values.min())].sort_values()
        features = features[[not is_excluded(it) for it in features]] if is_excluded else features
        if features.empty:
            raise InputError(f"The {name} of {first.name} has no feature that varies and that half its samples have.")
        count, enough = len(features), min(ENOUGH_GENES, len(features) / 2)
        for cohorts in (train, validation):
            for cohort in sorted(cohorts, key=lambda it: -among(features, it.expression.columns).sum()):
                measured, is_unlike = among(features, cohort.expression.columns), unlike(cohort, first.type, first.unit)
                if enough <= measured.sum() < _NEARLY_ALL * len(features) and not is_unlike:
                    features = features[measured]
        if len(features) < count:
            message = f"Of the {count:,} features of {name}, the {len(features):,} that others measure too are used."
            findings.append(Finding("candidate_genes", "info", message))
        usable = []
        for cohort in train:
            shared, size = int(among(features, cohort.expression.columns).sum()), len(cohort.samples)
            few = f"it has {shared:,} of the {len(features):,} features" * (shared < LEAST_SHARE * len(features))
            is_small = cohort.type in ABUNDANCES and size < fewest_samples
            small = f"scaling takes {fewest_samples} patients, and it has {size}" * is_small
            if reason := unlike(cohort, first.type, first.unit) or few or small:
                message = f"The {name} of {cohort.name} was left out of training: {reason}."
                findings.append(Finding(ASSAY_LEFT_OUT, "warning", message, cohort.name))
            else:
                usable.append(cohort)
        return cls(list(features), usable, findings)

    def values(self, samples: pd.DataFrame, scaled_by: ScaledBy) -> pd.DataFrame:
        """The samples by the features, as `AssayInput` scales new ones. One that has too few has a row of NaN.

        No outcome enters. With one training cohort, each fold's own scaling undoes this.
        """
        parts = dict.fromkeys(samples.cohort.unique(), pd.DataFrame())
        matrices = (it.expression for it in self.cohorts if it.type in ABUNDANCES and len(self.cohorts) > 1)
        profile = Features(self.features).with_profile(matrices).profile
        for cohort in self.cohorts:
            own = cohort.expression.reindex(columns=self.features)
            if cohort.type in ABUNDANCES:
                require_cohort_direction(cohort, cohort.expression, profile)
                own = Statistics.of(own.loc[scaled_by(cohort)]).scaled(own).values
            parts[cohort.name] = own
        values = rows_of(parts, samples, self.features).astype(float)
        return values.where(values.notna().mean(axis=1) >= LEAST_SHARE, axis=0)


def of_assay(name: str, cohorts: Iterable[Cohort] | None) -> list[Cohort]:
    return [it for it in cohorts or () if it.assay == name]


def can_learn(has_it: np.ndarray, folds: np.ndarray) -> bool:
    """Whether the samples that have an assay are enough for its model, given each sample's inner fold."""
    return bool(has_it.sum() >= _FEWEST_SAMPLES and len(np.unique(folds[has_it])) > 1)


def nested_folds(samples: pd.DataFrame, assays: Values, outcome: Outcome, of_patients: Folds, most: int) -> Folds:
    """Whole cohorts, in at ``most`` so many folds, if they are enough and each model can be learned without any one."""
    by_cohort = Folds(most, of_patients.seed, by="cohort")
    is_in_several = all(samples.cohort[it.notna().any(axis=1)].nunique() > 1 for it in assays.values())
    is_enough = len(by_cohort.masks(samples, outcome)) >= max(FEWEST_COHORTS, min(samples.cohort.nunique(), most))
    return by_cohort if is_in_several and is_enough else of_patients


def assay_input(
    features: list[str],
    weights: np.ndarray,
    train: Sequence[Cohort],
    validation: Sequence[Cohort],
    reference: Sequence[Cohort],
    scaled_by: ScaledBy,
    diagnoses: tuple[str, ...] | None = None,
) -> AssayInput:
    """One assay's part of a registered model, with the means and standard deviations of each cohort that has it."""
    made = AssayInput.of(features, weights, sorted(train, key=lambda it: -len(it.samples)))
    for cohort in train:
        made = made.with_training(cohort, scaled_by(cohort))
    if made.is_scaled and validation:
        samples = pd.concat(pd.DataFrame({"cohort": it.name, "sample_id": scaled_by(it)}) for it in validation)
        made = made.with_cohorts(validation, samples)
    for cohort in reference if made.is_scaled else ():
        made = made.against(cohort, diagnoses)
    return replace(made, features=made.features.with_probes(agreed_probes(train)))


def validation_values(
    inputs: Mapping[str, AssayInput],
    cohort: str,
    rows: pd.DataFrame,
    assays: Iterable[Cohort],
    scaled_by: ScaledBy,
    findings: list[Finding],
) -> dict[str, pd.DataFrame]:
    """Some rows of a validation cohort, by the assays that a model can use. Each other one adds to ``findings``."""
    values, reasons = {}, []
    for assay in (it for it in assays if it.name == cohort and it.assay in inputs):
        if isinstance(scaled := inputs[assay.assay].of_cohort(assay, scaled_by(assay)), str):
            reasons.append(f"in {assay.assay}, {scaled}")
        else:
            values[assay.assay] = scaled.reindex(rows.sample_id).set_axis(rows.index)
    if inputs and not values:
        raise CannotValidate("; ".join(reasons) or f"it has no {listed(inputs, 20)}")
    findings += [
        Finding(ASSAY_LEFT_OUT, "warning", f"{cohort} was scored without an assay: {it}.", cohort) for it in reasons
    ]
    return values
