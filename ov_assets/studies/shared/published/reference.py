"""The samples by which a published model scales others, under the rule for reference cohorts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.specimens import PRIMARY
from ov_assets.cohorts.cohort import Cohort, Unselected, agreed_probes
from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.levels import drawn_genes
from ov_assets.project.matrix_settings import OF_GENES
from ov_assets.studies.shared.published import tissue
from ov_assets.studies.shared.published.catalogue import GENE_SETS, PublishedModel
from ov_assets.studies.shared.published.rules import Profiles
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.reference import Reference
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, CohortPredictor, Statistics
from ov_assets.studies.shared.scoring.transfer import is_selection, require_holding

_TELLING_GENES, _MOST_DIRECTIONS = 100, 50
_LEAST_FOR_Z = 3
"""Samples of a reference that only gives the scores their zero and their unit, and decides no call."""


def features_of(model: PublishedModel, cohort: Cohort | None = None) -> Features:
    features = Features(model.weights.index.tolist())
    return features.with_probes(agreed_probes([cohort])) if cohort else features


def reference_samples(model: PublishedModel, samples: pd.DataFrame) -> np.ndarray:
    """One primary tumour of each patient that the model is meant for. If those are too few, her other tumours count.

    A model for any sample takes them all, as its own package does.
    """
    if model.tissue == "any sample":
        return np.ones(len(samples), dtype=bool)
    meant = samples[tissue.by_sheet(samples, model.tissue) == ""].sort_index()
    is_primary = tissue.specimen_types(meant) == PRIMARY
    primary, every = (
        rows.index[~rows.patient_id.str.casefold().duplicated()]
        for rows in (meant[is_primary], pd.concat([meant[is_primary], meant[~is_primary]]))
    )
    return np.asarray(samples.index.isin(primary if len(primary) >= MIN_SAMPLES else every))


def scaling_cohort(model: PublishedModel, cohort: Cohort) -> Cohort:
    """The cohort, with those whom its `where` leaves out if it selects tumours that their own scale would miscall."""
    rest = cohort.unselected
    if model.reference != "needed" or rest.expression.empty:
        return cohort
    samples, expression = pd.concat([cohort.samples, rest.samples]), pd.concat([cohort.expression, rest.expression])
    whole = replace(cohort, expression=expression, samples=samples, unselected=Unselected())
    values = features_of(model).of(expression[reference_samples(model, samples)])
    is_own = values.index.isin(cohort.samples.index)
    if is_own.all() or is_own.sum() < MIN_SAMPLES or values.columns.empty:
        return cohort
    return whole if is_selection(values[is_own], values[~is_own], _Directions.of(model, values)) else cohort


def with_reference(
    model: PublishedModel, matrix: pd.DataFrame, values: pd.DataFrame, written: str, cohort: Cohort, is_fit: np.ndarray
) -> Profiles:
    """New samples and then the cohort's reference. ``matrix`` is on the scale ``written``, and ``values`` on log2.

    Only the samples that the model is meant for, by ``is_fit``, must resemble the reference.
    """
    cohort = scaling_cohort(model, cohort)
    is_reference = reference_samples(model, cohort.samples)
    if problem := wrong_assay(model, cohort) or too_few(model, is_reference.sum()):
        raise InputError(f'Cohort "{cohort.name}" cannot be a reference. {problem}')
    known = features_of(model).renamed(cohort.expression)
    # Ranks and sums compare only over the same genes.
    genes = values.columns.intersection(known.columns)
    scaler = CohortScaler(drawn_genes(genes, _TELLING_GENES))
    reference = Reference.of(cohort, Statistics({}, {}), scaler.fingerprints(known).tolist())
    reference = replace(reference, levels=known[scaler.telling_genes].mean(axis=1).tolist())
    logged = reference.logged(matrix, prints := scaler.fingerprints(values), written)
    values = (values if logged is None else logged).reindex(columns=genes)
    is_new = ~reference.holds(prints, values[scaler.telling_genes])
    require_transfer(model, values[is_new & is_fit], known[is_reference], cohort.name)
    both = pd.concat([values, known.loc[is_reference, genes]], ignore_index=True)
    return Profiles(both, np.arange(len(both)) >= len(values))


def wrong_assay(model: PublishedModel, cohort: Cohort) -> str:
    if cohort.type in OF_GENES or (cohort.type == "protein" and model.rule is GENE_SETS.rule):
        return ""
    return f"{model.name} is meant for gene expression, and the assay is {cohort.type}."


def too_few(model: PublishedModel, count: int) -> str:
    least = {"needed": MIN_SAMPLES, "optional": _LEAST_FOR_Z, "unused": 0}[model.reference]
    whom = "samples" if model.tissue == "any sample" else f"patients with {model.tissue}"
    return f"Scaling {model.name} takes {least} {whom}, and there are {count}." if count < least else ""


@dataclass(frozen=True)
class _Directions(CohortPredictor):
    """A model's weights as linear scores, by which to tell whether its results would hold against a reference."""

    weights: pd.DataFrame

    @classmethod
    def of(cls, model: PublishedModel, values: pd.DataFrame) -> Self:
        """The vote has those of the subtyper with the most genes among the ``values``."""
        weights = max((part.weights for part in model.parts), key=lambda it: it.index.isin(values.columns).sum())
        weights = weights.iloc[:, :_MOST_DIRECTIONS].dropna(how="all")
        return cls(weights.index.intersection(values.columns).tolist(), weights.fillna(0))

    @property
    def contrasts(self) -> pd.DataFrame:
        return self.weights

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        weights = self.weights.loc[scaled.values.columns]
        scores = (scaled.values.fillna(0) @ weights / (weights**2).sum() ** 0.5).fillna(0)
        calls = scores.idxmax(axis=1) if scores.shape[1] > 1 else scores.iloc[:, 0] > 0
        return pd.DataFrame({"score": scores.max(axis=1), "call": calls.astype("str")})


def require_transfer(model: PublishedModel, values: pd.DataFrame, reference: pd.DataFrame, name: str) -> None:
    for part in model.parts:
        directions = _Directions.of(part, values)
        require_holding(values, directions.statistics(reference), directions, name)
