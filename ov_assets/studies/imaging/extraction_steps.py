"""The steps that give each patient's image features."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scans import SCAN_CHECKS, Scans
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.reports.picture import PRIVATE, Picture
from ov_assets.sources.tables.cells import name_key
from ov_assets.studies.core import Step
from ov_assets.studies.core.samples import labelled_samples
from ov_assets.studies.core.settings import TwoClassSettings
from ov_assets.studies.imaging.agreement import reader_agreement
from ov_assets.studies.imaging.extraction import long_table, measure_all
from ov_assets.studies.imaging.extraction_settings import ExtractionSettings
from ov_assets.studies.imaging.measured import TUMOUR, Measured
from ov_assets.studies.imaging.model import ImagingModel
from ov_assets.studies.imaging.same_scans import repeated_scans, row_fingerprints
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.patients import Sample
from ov_assets.studies.workspace import NO_CACHE, Workspace

TABLES = ("radiomics", "scans", "reader_agreement")
MOST_OVERLAYS = 18
_CHECKS = SCAN_CHECKS | {"repeated_scan": "No scan is listed for two patients."}
_LONGEST_NAME = 200


@dataclass(frozen=True, kw_only=True)
class Features(Results):
    """The features of some cohorts. Bad scans have findings in their place.

    Attributes:
        second: Like `radiomics`, from a second reader's masks of the study's patients.
        files: The habitats' masks, by their path in the project, in which ``{study}`` stands for its name.
    """

    second: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def radiomics(self) -> pd.DataFrame:
        """``cohort``, ``sample_id``, ``region``, ``feature`` and ``value``. What is undefined has no row."""
        return self.table("radiomics")


def training_features(
    train: list[Cohort], train_scans: list[Scans], settings: ExtractionSettings, workspace: Workspace = NO_CACHE
) -> Features:
    """The features of each training patient's tumour and habitats, and those on which two readers agree."""
    measured, findings = measure_all(train_scans, settings.extraction, workspace, second_reader=settings.min_icc > 0)
    found = _features(train_scans, measured, settings, "training")
    patients = {
        measured[sample].facts["fingerprint"]: sample
        for sample in _of_study(train, settings)
        if sample in measured and measured[sample].second.size
    }
    agreement = reader_agreement([measured[sample] for sample in patients.values()], settings.min_icc)
    second = long_table({sample: measured[sample].second for sample in patients.values()})
    findings += repeated_scans(found.table("scans"), train) + _mixed(found.table("scans"))
    return replace(found, **vars(combined([Results(findings=findings), found, agreement])), second=second)


def validation_features(
    validation: list[Cohort],
    validation_scans: list[Scans],
    settings: ExtractionSettings,
    workspace: Workspace = NO_CACHE,
) -> Features:
    """The features of each validation patient's tumour and habitats."""
    measured, findings = measure_all(validation_scans, settings.extraction, workspace)
    found = _features(validation_scans, measured, settings, "validation")
    return replace(found, findings=findings + repeated_scans(found.table("scans"), validation))


def frozen_features(
    model: Trained,
    validation: list[Cohort],
    validation_scans: list[Scans],
    settings: ExtractionSettings,
    workspace: Workspace = NO_CACHE,
) -> Features:
    """The features of each validation patient's tumour and habitats, extracted as those of the frozen model were."""
    then = ImagingModel.from_json(model.model).extraction
    return validation_features(validation, validation_scans, settings.model_copy(update=dict(then)), workspace)


def steps(settings: ExtractionSettings) -> list[Step]:
    """``training_features``, and ``validation_features`` if the study has such cohorts."""
    checks = _CHECKS | {"reader_agreement": "A second reader's masks, if any, are enough to choose features by."}
    training = [Step(training_features, checks, publishes=True)]
    function = frozen_features if settings.freeze else validation_features
    validation = Step(function, _CHECKS, validates=True, name="validation_features", publishes=True)
    return [*training, validation] if settings.validation else training


def _of_study(train: Sequence[Cohort], settings: ExtractionSettings) -> list[Sample]:
    """Patients of other classes would widen the differences between patients, and so flatter an ICC."""
    assert isinstance(settings, TwoClassSettings)
    try:
        samples = labelled_samples(train, settings).samples
    except InputError:  # The model's steps report it, and features are published all the same.
        return []
    return list(zip(samples.cohort, samples.sample_id, strict=True))


def _features(
    cohorts: Sequence[Scans], measured: dict[Sample, Measured], settings: ExtractionSettings, role: str
) -> Features:
    values = {sample: each.features for sample, each in measured.items()}
    facts = {sample: each.facts for sample, each in measured.items()}
    markers, parts = set(map(name_key, settings.sheet_columns)), [long_table(values)]
    for scans in (scans for scans in cohorts if scans.ready.size):
        ready = scans.ready[[name for name in scans.ready if name_key(name) not in markers]]
        rows = ready.rename_axis(index="sample_id", columns="feature").stack().dropna().rename("value").reset_index()
        parts.append(rows.assign(cohort=scans.cohort, region=TUMOUR))
        facts |= {(scans.cohort, sample): {"fingerprint": it} for sample, it in row_fingerprints(ready).items()}
    tables = {"radiomics": pd.concat(parts, ignore_index=True)}
    if facts:
        rows = pd.DataFrame([{"cohort": cohort, "sample_id": sample, **it} for (cohort, sample), it in facts.items()])
        tables["scans"] = rows.reindex(columns=Results().table("scans").columns.drop("study")).assign(role=role)
    files = {_mask_path(*sample): each.habitats for sample, each in measured.items() if each.habitats}
    pictures = {f"{PRIVATE}{role}_overlays": _overlays(measured)} if measured else {}
    return Features(tables=tables, pictures=pictures, files=files)


def _mixed(scans: pd.DataFrame) -> list[Finding]:
    ready = scans.cohort[scans.volume_ml.isna()].unique()
    message = (
        f"The features of {listed(ready)} came ready, and the others were extracted here. Equal names are taken as "
        "one feature, which they are only if the settings were the same."
    )
    return [Finding("ready_features", "warning", message)] if 0 < len(ready) < scans.cohort.nunique() else []


def _mask_path(cohort: str, sample: str) -> str:
    name = quote(sample, safe=" +()")
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return Path("habitats", "{study}", cohort, f"{name}.nii.gz").as_posix()


def _overlays(measured: dict[Sample, Measured]) -> Picture:
    """Patients at even steps from the smallest tumour to the largest."""
    from ov_assets.reports.figures import overlay_plot

    ordered = sorted(measured, key=lambda sample: measured[sample].facts["volume_ml"])
    shown = [ordered[at] for at in np.unique(np.linspace(0, len(ordered) - 1, MOST_OVERLAYS).round().astype(int))]
    views = [(it[1], f"{measured[it].facts['volume_ml']:,.1f} mL", measured[it].view) for it in shown]
    count = max(len(each.features) for each in measured.values()) - 1
    names = [f"Habitat {number}" for number in range(1, count + 1)] or ["Tumour"]
    return overlay_plot(views, names)
