"""A published model applied to a cohort, or to new samples against a reference cohort."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scales import to_log2
from ov_assets.cohorts.clinical.specimens import PRIMARY
from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.cohorts.genes.abundance import direction, usual_abundance
from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import OF_GENES
from ov_assets.studies.shared.published import tissue
from ov_assets.studies.shared.published.catalogue import GENE_SETS, PublishedModel
from ov_assets.studies.shared.published.coverage import coverage
from ov_assets.studies.shared.published.rules import CALL, Profiles, vote
from ov_assets.studies.shared.scoring.cohort_model import scale_of
from ov_assets.studies.shared.scoring.direction import require_file_direction
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.flags import NOTES, Scaled
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.reference import Reference
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, CohortPredictor, Statistics
from ov_assets.studies.shared.scoring.transfer import require_holding

_LEAST_FOR_Z = 3
"""Samples of a reference that only gives the scores their zero and their unit, and decides no call."""
_UNSCALED = "Without a reference these are unscaled sums, which compare only between samples that have the same genes."


@dataclass(frozen=True)
class Scored:
    """One model's result.

    Attributes:
        outputs: Samples by outputs, with the calls as `CALL`. It has no columns if nothing could be scored.
        notes: For each sample, why it lacks a result or a part of one; or an empty string.
        reference: The number of samples that scaled it.
        profiles: Of new samples: theirs, and then those of their reference cohort.
    """

    name: str
    outputs: pd.DataFrame
    notes: pd.Series
    reference: int = 0
    profiles: Profiles | None = None

    @property
    def numbers(self) -> pd.DataFrame:
        return self.outputs.drop(columns=CALL, errors="ignore").astype(float)

    @property
    def main(self) -> pd.DataFrame:
        """``score`` and ``call``, for a model that has a main output. A call's score is its margin or its votes."""
        if CALL not in self.outputs and self.name not in self.outputs:
            return self.outputs[[]]
        calls = self.outputs.reindex(columns=[CALL])[CALL].astype("str")
        return pd.DataFrame({"score": self.numbers.iloc[:, 0], "call": calls})

    def rows(self) -> pd.DataFrame:
        """Of the table ``scores``, but for ``cohort``. The main output has the model's name."""
        others = self.numbers.drop(columns=self.name, errors="ignore").melt(var_name="output", ignore_index=False)
        main = self.main.rename(columns={"score": "value"}).assign(output=self.name)
        rows = pd.concat([main, others]).rename_axis("sample_id").reset_index().assign(model=self.name)
        types = {"sample_id": "str", "model": "str", "output": "str", "value": "float64", "call": "str"}
        return rows.reindex(columns=list(types)).astype(types).dropna(subset="value", ignore_index=True)

    def table(self) -> pd.DataFrame:
        """What ``ov predict`` gives: ``sample_id``, the `main` columns, the other outputs and ``note``."""
        others = self.numbers.drop(columns=[self.name, *self.main], errors="ignore")
        table = pd.concat([self.main, others, self.notes.where(self.notes != "").rename("note")], axis=1)
        return table.rename_axis("sample_id").reset_index()


def score_cohort(model: PublishedModel, cohort: Cohort, is_reference: np.ndarray | None = None) -> Scored:
    """Every sample that the model is meant for, scaled by the cohort's `reference_samples` unless others are given."""
    if problem := _wrong_assay(model, cohort):
        return _refused(model, cohort.expression.index, problem)
    is_reference = reference_samples(model, cohort) if is_reference is None else is_reference
    if problem := _too_few(model, is_reference.sum()):
        return _refused(model, cohort.expression.index, problem)
    values = features_of(model).renamed(cohort.expression)
    return score(model, Profiles(values, is_reference), tissue.by_sheet(cohort.samples, model.tissue))


def reference_samples(model: PublishedModel, cohort: Cohort) -> np.ndarray:
    """One primary tumour of each patient that the model is meant for. If those are too few, her other tumours count.

    A model for any sample takes them all, as its own package does.
    """
    samples = cohort.samples
    if model.tissue == "any sample":
        return np.ones(len(samples), dtype=bool)
    meant = samples[tissue.by_sheet(samples, model.tissue) == ""].sort_index()
    is_primary = tissue.specimen_types(meant) == PRIMARY
    primary, every = (
        rows.index[~rows.patient_id.str.casefold().duplicated()]
        for rows in (meant[is_primary], pd.concat([meant[is_primary], meant[~is_primary]]))
    )
    return np.asarray(samples.index.isin(primary if len(primary) >= MIN_SAMPLES else every))


def score_new_samples(model: PublishedModel, matrix: pd.DataFrame, origin: Origin, cohort: Cohort | None) -> Scored:
    """Samples by features as they were written. ``cohort`` is the one that ``origin`` names."""
    ids, matrix = matrix.index.astype(str), matrix.reset_index(drop=True)
    features = features_of(model, cohort)
    matrix = features.renamed(-matrix if origin.scale == "delta_ct" else matrix)
    if not origin.scale:
        profile = usual_abundance().filter(matrix.columns).to_dict() if direction(matrix) else {}
        require_file_direction(matrix, matrix, profile, [cohort.expression.median()] if cohort else [])
    written = scale_of(matrix, origin)
    values, is_reference = to_log2(matrix, written, "")[0], np.full(len(ids), origin.as_cohort)
    note = NOTES["own_reference"] if origin.as_cohort else _UNSCALED
    if model.reference == "unused":
        is_reference[:], note = False, ""
    elif cohort:
        reference = _reference_values(model, cohort, features)
        logged = Reference.of(cohort, Statistics({}, {}), [""] * len(cohort.samples))
        as_reference = logged.logged(matrix, pd.Series("new", matrix.index), written)
        values = values if as_reference is None else as_reference
        require_transfer(model, values, reference, cohort.name)
        # Ranks and sums compare only over the same genes.
        values = pd.concat([values, reference], join="inner", ignore_index=True)
        is_reference, note = np.arange(len(values)) >= len(ids), ""
    elif origin.as_cohort and (problem := _too_few(model, len(ids))):
        raise InputError(f"The file cannot be its own reference. {problem} Name a cohort with --cohort.")
    elif model.reference == "needed" and not origin.as_cohort:
        raise InputError(
            f"{model.name} scales samples against a reference cohort. Name a cohort of the project that was measured "
            f"as they were, with --cohort NAME. If the file is an unselected series of {MIN_SAMPLES} patients or more, "
            "--as-cohort makes it its own reference. Python takes `cohort` and `as_cohort`."
        )
    scored = score(model, profiles := Profiles(values, is_reference))
    outputs, notes = (each.iloc[: len(ids)].set_axis(ids) for each in (scored.outputs, scored.notes))
    notes = notes.mask(outputs.notna().any(axis=1), f"{note} " + notes).str.strip()
    return replace(scored, outputs=outputs, notes=notes, profiles=profiles)


def features_of(model: PublishedModel, cohort: Cohort | None = None) -> Features:
    features = Features(model.weights.index.tolist())
    return features.with_probes(agreed_probes([cohort])) if cohort else features


def score(model: PublishedModel, profiles: Profiles, unfit: pd.Series | None = None) -> Scored:
    """``unfit`` says why a sample is known not to be of the model's tissue, as `tissue.by_sheet` does."""
    reasons = tissue.by_values(profiles, model.tissue)
    reasons = reasons if unfit is None else unfit.where(unfit != "", reasons)
    parts = [_applied(part, profiles) for part in model.parts]
    outputs, notes = parts[0].outputs, parts[0].notes
    if not model.rule:
        outputs = vote(pd.concat([part.outputs.reindex(columns=[CALL]) for part in parts], axis=1, ignore_index=True))
        notes = notes.str.cat([part.notes for part in parts[1:]], " ").str.strip()
    is_fit = reasons == ""
    count = int(profiles.is_reference.sum()) * (model.reference != "unused")
    return Scored(model.name, outputs.where(is_fit, axis=0), notes.where(is_fit, reasons), count)


def _applied(model: PublishedModel, profiles: Profiles) -> Scored:
    """The rule's outputs, less those for which a sample has too few genes."""
    assert model.rule
    is_enough, notes = coverage(model, profiles)
    is_scored = is_enough.any(axis=1).to_numpy()
    if not is_scored.any():
        return Scored(model.name, is_enough[[]], notes)
    if (profiles.is_reference & ~is_scored).any():  # A failed array must not set the reference's range.
        profiles = Profiles(profiles.values, profiles.is_reference & is_scored)
        if problem := _too_few(model, profiles.is_reference.sum()):
            return _refused(model, notes.index, problem)
    outputs = model.rule(profiles, model.weights)
    outputs = outputs.where(is_enough) if model.is_divisible else outputs.where(is_enough.any(axis=1), axis=0)
    return Scored(model.name, outputs, notes)


def _refused(model: PublishedModel, samples: pd.Index, problem: str) -> Scored:
    return Scored(model.name, pd.DataFrame(index=samples), pd.Series(problem, samples, dtype="str"))


def _wrong_assay(model: PublishedModel, cohort: Cohort) -> str:
    if cohort.type in OF_GENES or (cohort.type == "protein" and model.rule is GENE_SETS.rule):
        return ""
    return f"{model.name} is meant for gene expression, and the assay is {cohort.type}."


def _too_few(model: PublishedModel, count: int) -> str:
    least = {"needed": MIN_SAMPLES, "optional": _LEAST_FOR_Z, "unused": 0}[model.reference]
    whom = "samples" if model.tissue == "any sample" else f"patients with {model.tissue}"
    return f"Scaling {model.name} takes {least} {whom}, and there are {count}." if count < least else ""


def _reference_values(model: PublishedModel, cohort: Cohort, features: Features) -> pd.DataFrame:
    is_reference = reference_samples(model, cohort)
    if problem := _wrong_assay(model, cohort) or _too_few(model, is_reference.sum()):
        raise InputError(f'Cohort "{cohort.name}" cannot be a reference. {problem}')
    return features.renamed(cohort.expression[is_reference])


@dataclass(frozen=True)
class _Directions(CohortPredictor):
    """A model's weights as linear scores, by which to tell whether its results would hold against a reference."""

    weights: pd.DataFrame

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
        directions = _Directions(part.weights.index.intersection(values.columns).tolist(), part.weights.fillna(0))
        require_holding(values, directions.statistics(reference), directions, name)
