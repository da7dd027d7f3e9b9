"""The steps that assemble and describe the patients."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scans import Scans
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.preprocessing.pca import leading_components
from ov_assets.reports.characteristics import characteristics
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.dataset import rows_of
from ov_assets.studies.core.samples import training_samples, validation_set
from ov_assets.studies.imaging.extraction_steps import Features
from ov_assets.studies.imaging.markers import read_markers
from ov_assets.studies.imaging.names import SCANNER, column_names, parted, scanner_keys, wide
from ov_assets.studies.imaging.same_scans import one_patient_a_scan
from ov_assets.studies.imaging.scaling import ScannerScaler
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.samples import can_train, class_counts, labels_of

MIN_PATIENTS = 5
"""In each class, for folds within folds."""
_INPUTS = "inputs"
_FIELDS = ["patient_id", "diagnosis", "age", "histology", "stage", "grade", "batch"]


@dataclass(frozen=True, kw_only=True)
class Patients(Dataset):
    """``samples`` also has each one's ``scanner``.

    ``second`` has the features from a second reader's masks, for those of the rows that have one.
    """

    second: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def values(self) -> pd.DataFrame:
        """The inputs that `names` describes."""
        return self.assays[_INPUTS]


def training_patients(
    train: list[Cohort], train_scans: list[Scans], settings: ImagingSettings, sheet_columns: SheetColumns | None = None
) -> Patients:
    """The training cohorts' patients of either class, with their scanners, their markers and their scans' digests."""
    data = training_samples(train, settings)
    _require_enough(data.samples, "")
    patients = _patients(data, train, settings, sheet_columns, "training")
    # Files stand for the features in the data version, which a frozen study then checks without extracting any.
    files = {it.cohort: it.files.filter(like="sha256").assign(labels=" ".join(it.mask_labels)) for it in train_scans}
    sources = {"scans": files, "ready": {it.cohort: it.ready for it in train_scans}}
    return replace(patients, assays=patients.assays | {name: rows_of(of, data.samples) for name, of in sources.items()})


def validation_patients(
    train: list[Cohort], validation: list[Cohort], settings: ImagingSettings, sheet_columns: SheetColumns | None = None
) -> Patients:
    """The validation cohorts' patients of either class, less those that are in training too."""
    return _patients(validation_set(train, validation, settings), validation, settings, sheet_columns, "validation")


def training_set(training_patients: Patients, training_features: Features) -> Patients:
    """Each training patient's markers beside their image features."""
    samples = one_patient_a_scan(training_patients.samples, training_features.table("scans"))
    names = column_names(training_features.radiomics[["region", "feature"]].drop_duplicates())
    values = with_features(training_patients, training_features.radiomics, names)
    second = parted(with_features(training_patients, training_features.second, names))[1].dropna(how="all")
    has_markers, has_scan = (each.notna().any(axis=1).to_numpy() for each in parted(values))
    if not has_scan.any() and not has_markers.any():
        raise InputError(
            "No training patient has image features or markers. Give the cohorts' sheets `image` and `mask` columns, "
            "or the cohorts a `radiomics` table, or the study `markers`. The table `findings` names unusable scans."
        )
    if has_scan.any():
        _require_enough(samples[has_scan], " with image features")
    else:
        _require_enough(samples[has_markers], " with a marker")
    findings = []
    for cohort, lacks in pd.Series(~has_scan, samples.sample_id).groupby(samples.cohort.to_numpy(), sort=False):
        if has_scan.any() and lacks.any():
            message = (
                f"{lacks.sum()} of the {len(lacks)} training samples of {cohort} have no image features, and count by "
                f"their markers alone, if they have any: {listed(lacks.index[lacks])}."
            )
            findings.append(Finding("no_features", "warning", message, cohort))
    return replace(
        training_patients, samples=samples, assays={_INPUTS: values}, second=second, findings=findings, tables={}
    )


def with_features(patients: Patients, radiomics: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Their values, and the named features beside them, NaN where there is none."""
    if radiomics.empty:
        return patients.values
    rows = pd.MultiIndex.from_frame(patients.samples[["cohort", "sample_id"]])
    names = sorted(set(columns) - set(patients.values))
    features = wide(radiomics).reindex(index=rows, columns=names).set_axis(patients.values.index)
    return pd.concat([patients.values, features.where(np.isfinite(features))], axis=1)


def feature_pca(training_set: Patients) -> Results:
    """Principal components of the image features, before and after the scanners are harmonised."""
    from ov_assets.reports.figures import pca_plot

    features = parted(training_set.values)[1].dropna(how="all")
    samples, values = training_set.samples.loc[features.index], features.to_numpy(float)
    if (features.std() > 0).sum() < 2:
        return Results()
    scanners = scanner_keys(samples.scanner).to_numpy()
    views = {"Before harmonising": np.zeros(len(samples)), "After harmonising": scanners}
    panels = {}
    for title, names in (views if (has_several := len(set(scanners)) > 1) else {"": scanners}).items():
        scaled = ScannerScaler.fit(values, names, samples.is_positive.to_numpy()).apply(values, names)
        components = leading_components(pd.DataFrame(scaled, samples.index))
        panels[title] = components.assign(group=samples.scanner if has_several else samples.truth, kind=samples.truth)
    return Results(pictures={"pca": pca_plot(panels)})


def _require_enough(samples: pd.DataFrame, which: str) -> None:
    if not can_train(labels_of(samples), MIN_PATIENTS):
        raise InputError(
            f"Too few patients for a model: it needs {MIN_PATIENTS} of each class{which}, on scanners that saw both, "
            f"and there are {class_counts(samples)}; replicates count once. Image features are still published, in "
            "the table `radiomics`."
        )


def _patients(
    data: Dataset,
    cohorts: list[Cohort],
    settings: ImagingSettings,
    columns: SheetColumns | None,
    role: str,
) -> Patients:
    samples = data.samples
    rows = pd.MultiIndex.from_frame(samples[["cohort", "sample_id"]])
    sheet = pd.concat({cohort.name: cohort.samples for cohort in cohorts}).reindex(rows).set_axis(samples.index)
    samples = samples.assign(scanner=sheet.batch.astype("str").fillna(samples.cohort))
    markers, about = read_markers(samples, settings.markers, columns)
    if len(samples):
        about.tables["characteristics"] = _characteristics(sheet, samples, markers).assign(role=role)
    inputs, findings = {_INPUTS: markers.assign(**{SCANNER: samples.scanner})}, data.findings + about.findings
    return Patients(samples=samples, assays=inputs, y_columns=data.y_columns, tables=about.tables, findings=findings)


def _characteristics(sheet: pd.DataFrame, samples: pd.DataFrame, markers: pd.DataFrame) -> pd.DataFrame:
    from ov_assets.methods.differential.strata import rank_sum_test

    # Follow-up has no part in a diagnosis.
    sheet = sheet[_FIELDS].assign(diagnosis=samples.truth).reindex(columns=sheet.columns)
    others = markers[
        [name for name in markers if name.casefold() not in _FIELDS or sheet[name.casefold()].isna().all()]
    ]
    table = characteristics(sheet, others)
    heads = table.iloc[:, 0].replace(" ", np.nan).ffill()
    cells = {"characteristic": table.iloc[:, 0], "level": table.iloc[:, 1], "everyone": table.iloc[:, 2]}
    for side, rows in (("positive", samples[samples.is_positive]), ("negative", samples[~samples.is_positive])):
        cells[side] = table.iloc[:, 3:].get(rows.truth.max(), table.iloc[:, 2]) if len(rows) else "0"
    measures = others.select_dtypes("number").assign(**{"Age, years": sheet.age.astype(float)})
    p_values = {}
    for name, values in measures.items():
        if (labels := labels_of(samples[values.notna()])).is_comparable.any():
            p_values[name] = rank_sum_test(values.dropna().to_frame(), labels).p_value.iloc[0]
    rows = pd.DataFrame(cells).assign(p_value=table.iloc[:, 0].map(p_values).astype(float))
    return rows[heads != "Diagnosis"].rename_axis("line").reset_index()
