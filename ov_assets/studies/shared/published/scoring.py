"""A published model applied to a cohort, or to new samples against a reference cohort."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scales import to_log2
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.abundance import direction, usual_abundance
from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.studies.shared.published import tissue
from ov_assets.studies.shared.published.catalogue import PublishedModel
from ov_assets.studies.shared.published.coverage import coverage
from ov_assets.studies.shared.published.reference import (
    features_of,
    reference_samples,
    scaling_cohort,
    too_few,
    with_reference,
    wrong_assay,
)
from ov_assets.studies.shared.published.rules import CALL, Profiles, vote
from ov_assets.studies.shared.scoring.cohort_model import scale_of
from ov_assets.studies.shared.scoring.direction import require_file_direction
from ov_assets.studies.shared.scoring.flags import NOTES
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES

_SHEET_FIELDS = ("diagnosis", "specimen_type", "histology", "histotype", "patient_id")
_UNSCALED = "Without a reference these are unscaled sums, which compare only between samples that have the same genes."


@dataclass(frozen=True)
class Scored:
    """One model's result.

    Attributes:
        outputs: Samples by outputs, with the calls as `CALL`. It has no columns if nothing could be scored.
        notes: For each sample, why it lacks a result or a part of one; or an empty string.
        reference: The number of samples that scaled it.
        profiles: Of new samples: theirs, and then those of their reference cohort.
        unfit: For each sample, or each of ``profiles``, why its sheet rules it out; or an empty string.
    """

    name: str
    outputs: pd.DataFrame
    notes: pd.Series
    reference: int = 0
    profiles: Profiles | None = None
    unfit: pd.Series | None = None

    @property
    def numbers(self) -> pd.DataFrame:
        return self.outputs.drop(columns=CALL, errors="ignore").astype(float)

    @property
    def main(self) -> pd.DataFrame:
        """``score`` and ``call``, for a model that has a main output. A call's score is its margin or its votes."""
        if CALL not in self.outputs and self.name not in self.outputs:
            return self.outputs[[]]
        calls = self.outputs.reindex(columns=[CALL])[CALL].astype("str")
        return pd.DataFrame({"score": self.outputs[self.numbers.columns[0]], "call": calls})

    @property
    def ruled_out(self) -> pd.Index:
        """The samples that their sheet rules out."""
        return pd.Index([]) if self.unfit is None else self.unfit.index[self.unfit != ""]

    def rows(self) -> pd.DataFrame:
        """Of the table ``scores``, but for ``cohort``. The main output has the model's name."""
        others = self.numbers.drop(columns=self.name, errors="ignore").melt(var_name="output", ignore_index=False)
        main = self.main.rename(columns={"score": "value"}).assign(output=self.name)
        rows = pd.concat([main, others]).rename_axis("sample_id").reset_index().assign(model=self.name)
        types = {"sample_id": "str", "model": "str", "output": "str", "value": "float64", "call": "str"}
        return rows.reindex(columns=list(types)).astype(types).dropna(subset="value", ignore_index=True)

    def table(self) -> pd.DataFrame:
        """What ``ov predict`` gives: ``sample_id``, the `main` columns, the other outputs and ``note``."""
        others = self.outputs.drop(columns=[self.name, *self.main], errors="ignore")
        table = pd.concat([self.main, others, self.notes.where(self.notes != "").rename("note")], axis=1)
        return table.rename_axis("sample_id").reset_index()


def score_cohort(model: PublishedModel, cohort: Cohort) -> Scored:
    """Every sample that the model is meant for, scaled by the `reference_samples` of its `scaling_cohort`."""
    if problem := wrong_assay(model, cohort):
        return _refused(model, cohort.expression.index, problem)
    whole = scaling_cohort(model, cohort)
    is_reference = reference_samples(model, whole.samples)
    if problem := too_few(model, is_reference.sum()):
        return _refused(model, cohort.expression.index, problem)
    values = features_of(model).renamed(whole.expression)
    unfit, own = tissue.by_sheet(whole.samples, model.tissue), slice(len(cohort.samples))
    scored = score(model, Profiles(values, is_reference), unfit)
    return replace(scored, outputs=scored.outputs[own], notes=scored.notes[own], unfit=unfit[own])


def score_new_samples(model: PublishedModel, matrix: pd.DataFrame, origin: Origin, cohort: Cohort | None) -> Scored:
    """Samples by features as they were written. ``cohort`` is the one that ``origin`` names."""
    ids, matrix = matrix.index.astype(str), matrix.reset_index(drop=True)
    matrix = features_of(model, cohort).renamed(-matrix if origin.scale == "delta_ct" else matrix)
    if not origin.scale:
        profile = usual_abundance().filter(matrix.columns).to_dict() if direction(matrix) else {}
        require_file_direction(matrix, matrix, profile, [cohort.expression.median()] if cohort else [])
    # Only a reference cohort can settle whether a few genes' values are counts.
    written, note = scale_of(matrix, replace(origin, as_cohort=not cohort)), ""
    unfit, is_own, unread = _by_sheet(model, ids, origin)
    if cohort:
        is_fit = (unfit == "").to_numpy()
        profiles = with_reference(model, matrix, _each_on_log2(matrix, written), written, cohort, is_fit)
    elif origin.as_cohort and (problem := too_few(model, is_own.sum())):
        raise InputError(f"The file cannot be its own reference. {problem} Name a cohort with --cohort.")
    elif origin.as_cohort:
        profiles, note = Profiles(to_log2(matrix, written, "")[0], is_own), NOTES["own_reference"]
    elif model.reference != "needed":
        profiles, note = Profiles(_each_on_log2(matrix, written), np.zeros(len(ids), bool)), _UNSCALED
    else:
        raise InputError(
            f"{model.name} scales samples against a reference cohort. Name a cohort of the project that was measured "
            f"as they were, with --cohort NAME. If the file is an unselected series of {MIN_SAMPLES} patients or more, "
            "--as-cohort makes it its own reference. Python takes `cohort` and `as_cohort`."
        )
    unfit = unfit.reindex(profiles.values.index, fill_value="")
    scored = score(model, profiles, unfit)
    outputs, notes = (each.iloc[: len(ids)].set_axis(ids) for each in (scored.outputs, scored.notes))
    notes = notes.mask(outputs.notna().any(axis=1) & (model.reference != "unused"), f"{note} " + notes).str.strip()
    notes = (notes + " " + unread.set_axis(ids)).str.strip()
    return replace(scored, outputs=outputs, notes=notes, profiles=profiles, unfit=unfit)


def _by_sheet(model: PublishedModel, ids: pd.Index, origin: Origin) -> tuple[pd.Series, np.ndarray, pd.Series]:
    """By position: why the sheet rules a sample out, whether it may be in the file's own reference, and its gaps."""
    sheet = origin.covariates(ids, _SHEET_FIELDS) if model.tissue != "any sample" else None
    if not sheet:
        nothing = pd.Series("", range(len(ids)), dtype="str")
        return nothing, np.ones(len(ids), bool), nothing
    is_own = reference_samples(model, sheet.values.set_axis(ids) if ids.is_unique else sheet.values)
    return tissue.by_sheet(sheet.values, model.tissue), is_own, sheet.notes


def _each_on_log2(matrix: pd.DataFrame, written: WrittenScale) -> pd.DataFrame:
    """No sample bears on another, as it would through TMM, or through a zero that calls for an offset."""
    if written not in ("counts", "linear"):
        return to_log2(matrix, written, "")[0]
    if written == "counts":
        per_million = matrix.clip(lower=0).div(matrix.sum(axis=1), axis=0) * 1e6
        return to_log2(per_million, "linear", "", is_tpm=True)[0]
    known = matrix[np.isfinite(matrix).any(axis=1)]
    return pd.concat(to_log2(known[at : at + 1], written, "")[0] for at in range(len(known))).reindex(matrix.index)


def score(model: PublishedModel, profiles: Profiles, unfit: pd.Series | None = None) -> Scored:
    """``unfit`` says why a sample is known not to be of the model's tissue, as `tissue.by_sheet` does."""
    reasons = tissue.by_values(profiles, model.tissue, None if unfit is None else (unfit == "").to_numpy())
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
        if problem := too_few(model, profiles.is_reference.sum()):
            return _refused(model, notes.index, problem)
    outputs = model.rule(profiles, model.weights)
    outputs = outputs.where(is_enough) if model.is_divisible else outputs.where(is_enough.any(axis=1), axis=0)
    return Scored(model.name, outputs, notes)


def _refused(model: PublishedModel, samples: pd.Index, problem: str) -> Scored:
    return Scored(model.name, pd.DataFrame(index=samples), pd.Series(problem, samples, dtype="str"))
