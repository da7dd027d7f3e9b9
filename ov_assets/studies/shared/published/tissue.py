"""Whether samples are what a published model is meant for: by their sheet, and by their values."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.specimens import CELL_LINE, PRIMARY, specimen_type, type_of_diagnosis
from ov_assets.studies.shared.published.catalogue import SEROUS, Tissue
from ov_assets.studies.shared.published.rules import Profiles, enrichment
from ov_assets.studies.shared.published.weights import shipped
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES

_TUMOURS = (PRIMARY, "metastatic", "recurrent")
_WITHOUT_HUMAN_STROMA = (CELL_LINE, "xenograft")
_MAY_BE_SEROUS = ("high-grade serous", "serous", "undifferentiated", "mixed")
_LEAST_MARKERS = 10
_LEAST_IN_TISSUE = 0.05
"""The enrichment of stromal or of epithelial markers. Platelets and blood cells have neither."""
_LEAST_STROMA = 0.0
"""A cohort's median enrichment of stromal markers: 0.04 or more in tumours, and -0.05 in cell lines."""
_GENES_SEEN, _SAMPLES_SEEN = 1_000, 100
_COPY_NUMBERS = (
    "Most genes have the very values of another, as copy numbers do. The model is meant for gene expression."
)


def specimen_types(samples: pd.DataFrame) -> pd.Series:
    """What the fields say that each sample is. Any other type outranks a primary tumour, which is assumed."""
    types = pd.Series(PRIMARY, samples.index, dtype=object)
    for field, read in (("histology", specimen_type), ("diagnosis", type_of_diagnosis), ("specimen_type", str)):
        said = samples[field].astype(object).map({text: read(text) for text in samples[field].dropna().unique()})
        types = types.mask(said.notna() & (said != PRIMARY), said)
    return types


def by_sheet(samples: pd.DataFrame, tissue: Tissue) -> pd.Series:
    """Why a sample is not of that tissue, or an empty string."""
    types, histotypes = specimen_types(samples), samples["histotype"].astype(object).fillna("serous")
    is_other = types.isin(_WITHOUT_HUMAN_STROMA) if tissue == "tissue" else ~types.isin(_TUMOURS)
    other = types.where(is_other, histotypes.where(~histotypes.isin(_MAY_BE_SEROUS) & (tissue == SEROUS)))
    reasons = other.map(lambda it: f'The sheet says "{it}", and the model is meant for {tissue}.', na_action="ignore")
    return reasons.where(other.notna() & (tissue != "any sample"), "").astype("str")


def by_values(profiles: Profiles, tissue: Tissue, is_fit: np.ndarray | None = None) -> pd.Series:
    """As `by_sheet`. It takes abundances and enough markers to tell the tissue.

    Without a reference, the samples stand for it: those that their sheet allows, by ``is_fit``, or else all.
    """
    reasons = pd.Series("", profiles.values.index, dtype="str")
    if not profiles.are_abundances and _are_segments(profiles.values):
        return reasons + _COPY_NUMBERS
    markers = pd.concat([shipped("purity")[["stromal"]], shipped("tissue")], axis=1)
    measured = markers.loc[markers.index.intersection(profiles.values.columns)].count()
    if tissue == "any sample" or measured.min() < _LEAST_MARKERS or not profiles.are_abundances:
        return reasons
    scores, meant = enrichment(profiles, markers), f"The model is meant for {tissue}."
    whom, stroma = "The reference cohort", scores.stromal[profiles.is_reference]
    if stroma.empty:
        whom, stroma = "The file", scores.stromal if is_fit is None else scores.stromal[is_fit]
    if len(stroma) >= MIN_SAMPLES and stroma.median() < _LEAST_STROMA:
        reasons[:] = f"{whom} hardly expresses stromal genes, as in cell lines or blood. {meant}"
    is_blood = scores.max(axis=1) < _LEAST_IN_TISSUE
    return reasons.mask(is_blood, f"Neither epithelial nor stromal genes are expressed, as in blood. {meant}")


def _are_segments(values: pd.DataFrame) -> bool:
    """Whether most genes equal the gene that is most like them in most samples, as those of one segment do."""
    some = values.iloc[:_SAMPLES_SEEN, :: 1 + values.shape[1] // _GENES_SEEN]
    some = some.loc[:, some.std() > 0]
    if min(some.shape) < MIN_SAMPLES:
        return False
    likeness = np.corrcoef((some - some.mean()).fillna(0), rowvar=False)
    np.fill_diagonal(likeness, -1)
    # Genes that were not detected are equal too.
    seen = some.where(some.gt(some.min(axis=1), axis=0) & (some != 0)).to_numpy()
    is_shared = (seen == seen[:, likeness.argmax(axis=1)]).sum(axis=0) > (~np.isnan(seen)).sum(axis=0) / 2
    return bool(is_shared.mean() > 0.5)
