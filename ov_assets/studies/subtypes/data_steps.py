"""The steps that assemble the patients and choose the genes to search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.preprocessing.levels import anchors_of, levels
from ov_assets.studies.core import Dataset, Survival
from ov_assets.studies.core.dataset import COVARIATES, EXPRESSION, expression_of
from ov_assets.studies.shared.candidates import shared_genes
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES
from ov_assets.studies.shared.survival.patients import primary_tumours, without_repeats_of_training
from ov_assets.studies.shared.survival.section import ENDPOINTS
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.versions import Version

MIN_PATIENTS = 30
MIN_DUPLICATES = 3
SECOND_ASSAY = "mirna"


@dataclass(frozen=True, kw_only=True)
class Tumours(Dataset):
    """``samples`` is as `primary_tumours` gives it."""


@dataclass(frozen=True, kw_only=True)
class Searchable(Tumours):
    """One sample for each patient, with each gene standardised in each cohort."""

    @property
    def batches(self) -> np.ndarray:
        """Each patient's cohort and batch, as one label."""
        return (self.samples.cohort + "\t" + self.samples.batch.fillna("")).to_numpy(str)

    @property
    def cohort(self) -> str:
        """What an estimate of all these patients is filed under."""
        return "pooled" if self.samples.cohort.nunique() > 1 else str(self.samples.cohort[0])


def training_set(train: list[Cohort], settings: SubtypeSettings, mirna: list[Cohort] | None = None) -> Tumours:
    """The primary tumours of the training cohorts. For rISIS, some patients are held out as a selection set."""
    samples, findings = primary_tumours(train, settings)
    findings = [finding for finding in findings if finding.kind == "left_out"]
    is_repeat = samples.cohort != samples.groupby("patient").cohort.transform("first")
    message = "{} was left out: its patient is in an earlier training cohort too."
    findings += [
        Finding("repeated_patient", "warning", message.format(row.sample_id), row.cohort, row.sample_id)
        for row in samples[is_repeat].itertuples()
    ]
    samples = samples[~is_repeat].reset_index(drop=True)
    patients = once(samples)
    sizes = patients.cohort.value_counts().reindex([cohort.name for cohort in train], fill_value=0)
    if sizes.min() < MIN_SAMPLES or (sizes.sum() < MIN_PATIENTS and not settings.signature):
        raise InputError(
            f"Each training cohort needs {MIN_SAMPLES} patients with a primary tumour, and discovery {MIN_PATIENTS} in "
            f"all. There are {listed(f'{size} in {name}' for name, size in sizes.items())}."
        )
    turns = patients.sample(frac=1, random_state=settings.seed).groupby("cohort").cumcount()
    held_out = patients.patient[turns.sort_index() < (settings.held_out_share * patients.cohort.map(sizes)).round()]
    samples = samples.assign(is_selection=samples.patient.isin(held_out))
    # Late-stage high-grade serous patients give a cohort its scale.
    assays = {EXPRESSION: expression_of(train, samples), COVARIATES: samples[["stage", "grade", "histology"]]}
    for cohort in mirna or ():
        assays[SECOND_ASSAY], about_assay = _second_assay(cohort, samples, settings)
        findings += about_assay
    return Tumours(
        samples=samples,
        assays=assays,
        y_columns=[column for endpoint in ENDPOINTS for column in Survival.of(endpoint).sources],
        findings=findings,
    )


def _second_assay(
    assay: Cohort, samples: pd.DataFrame, settings: SubtypeSettings
) -> tuple[pd.DataFrame, list[Finding]]:
    """For each of the samples, the assay's mean of its patient's tumours, which match by patient or sample id."""
    tumours = primary_tumours([assay], settings.model_copy(update={"where": None}))[0]
    ids = pd.concat([samples.set_index(samples[key].str.casefold()).patient for key in ("sample_id", "patient_id")])
    codes = ids[ids.groupby(level=0).transform("nunique") == 1].to_dict()
    patients = tumours.patient_id.str.casefold().map(codes).fillna(tumours.sample_id.str.casefold().map(codes))
    if patients.nunique() < MIN_SAMPLES or assay.expression.empty:
        raise InputError(
            f'`mirna`: "{assay.name}" measures {patients.nunique() * (not assay.expression.empty)} of the training '
            f"patients, and needs {MIN_SAMPLES}. Its patients are {listed(tumours.patient_id, 3)}; those in `train` "
            f"are {listed(samples.patient_id, 3)}. Give both cohorts the same `patient_id`."
        )
    message = f"{assay.name} measures {patients.nunique()} of the {samples.patient.nunique()} training patients."
    values = assay.expression.loc[tumours.sample_id].groupby(patients.to_numpy(float, na_value=np.nan)).mean()
    return values.rename(index=int).reindex(samples.patient), [Finding("second_assay", "info", message, assay.name)]


def patients(
    train: list[Cohort], validation: list[Cohort], settings: SubtypeSettings, frozen: Version | None = None
) -> Tumours:
    """The primary tumours of all cohorts. A training patient is left out of validation, as are a frozen model's."""
    samples, findings = primary_tumours([*train, *validation], settings)
    names = [cohort.name for cohort in train]
    former = [cohort for cohort in validation if frozen and cohort.name in frozen.learned_from]
    samples, overlaps = without_repeats_of_training(samples, [*train, *former])
    samples = samples[~samples.cohort.isin([cohort.name for cohort in former])]
    message = "{} validates nothing: the frozen model learned from it."
    overlaps += [Finding("training_patient", "warning", message.format(it.name), it.name) for it in former]
    own = [finding for finding in findings if finding.cohort not in names or finding.kind != "left_out"]
    return Tumours(samples=samples, findings=own + overlaps)


def variable_genes(train: list[Cohort], training_set: Tumours, settings: SubtypeSettings) -> Searchable:
    """The genes that vary most between the training patients, of those that are steady between duplicate arrays."""
    samples = training_set.samples
    genes = shared_genes(train, 1)
    arrays = pd.concat(_levelled(cohort, training_set)[genes] for cohort in train)
    patients = once(samples).set_index("patient")
    values = arrays.groupby(samples.patient).mean().loc[patients.index]
    learned = values[~patients.is_selection].groupby(patients.cohort)
    means, sds = learned.mean(), learned.std()
    is_usable = (sds > 1e-9).all() & (values.notna().groupby(patients.cohort).mean() >= 0.8).all()
    if is_usable.sum() < settings.least_genes:
        examples = "; ".join(f"{cohort.name} has {listed(cohort.expression.columns, 3) or 'none'}" for cohort in train)
        raise InputError(
            f"The training cohorts share {is_usable.sum()} genes that vary, and a split takes {settings.least_genes}: "
            f"{examples}. Lower `split_genes`, or give a cohort of probes its map, as `probes`."
        )
    # A platform with a wide range must not outvote the others.
    variances = sds.loc[:, is_usable] ** 2
    variability = variances.div(variances.median(axis=1), axis=0).mean()
    steady, about_duplicates = _steady(
        arrays.loc[~samples.is_selection, variances.columns], samples, variances, settings
    )
    chosen = variability[steady].sort_values(ascending=False, kind="stable").index[: settings.variable_genes]
    offsets, scales = (table.loc[patients.cohort, chosen].to_numpy() for table in (means, sds))
    held_out = patients.is_selection.sum()
    who = f"Of {len(patients)} patients, {len(patients) - held_out} are searched and {held_out} test stability."
    message = (
        f"{who if held_out else f'All {len(patients)} patients are searched.'} The search sees the {len(chosen):,} "
        f"most variable of {is_usable.sum():,} genes. {about_duplicates}"
    )
    return Searchable(
        samples=patients.reset_index(),
        assays={EXPRESSION: ((values[chosen] - offsets) / scales).fillna(0)},
        findings=[Finding("variable_genes", "info", message)],
    )


def _levelled(cohort: Cohort, tumours: Tumours) -> pd.DataFrame:
    """The cohort's tumours, each less its overall level among the searched ones."""
    rows = tumours.samples[tumours.samples.cohort == cohort.name]
    values = tumours.expression.loc[rows.index, cohort.expression.columns]
    return values.sub(levels(values, anchors_of(values[~rows.is_selection])), axis=0)


def _steady(
    arrays: pd.DataFrame, samples: pd.DataFrame, variances: pd.DataFrame, settings: SubtypeSettings
) -> tuple[pd.Index, str]:
    """The genes that vary little within a patient, but at least the steadier half; and a sentence on that."""
    samples = samples.loc[arrays.index]
    samples = samples[samples.patient.duplicated(keep=False)]
    if (count := samples.patient.nunique()) < MIN_DUPLICATES:
        return arrays.columns, f"Fewer than {MIN_DUPLICATES} searched patients have duplicate arrays to filter them by."
    scaled = arrays.loc[samples.index] / np.sqrt(variances.loc[samples.cohort].to_numpy())
    noise = scaled.groupby(samples.patient).var().mean().fillna(0)
    limit = max(settings.duplicate_noise, noise.nsmallest(max(len(noise) // 2, settings.split_genes)).max())
    said = (
        f"{(noise > limit).sum():,} were first set aside as unsteady between the duplicate arrays of {count} patients."
    )
    return noise.index[noise <= limit], said
