"""What the study's models and their inputs are called.

The inputs are one frame, with a row for each patient: the markers, then ``batch``, then the features of `wide`.
"""

import re
from collections.abc import Collection

import pandas as pd

from ov_assets.methods.classifiers.fitted import TITLES
from ov_assets.studies.imaging.measured import TUMOUR

SCANNER = "batch"
FINAL, COMBINED, MARKERS, HABITATS = "final", "combined", "markers", "habitats"
SCANNER_LEFT_OUT = "scanner_left_out"
"""The name in `performance` of the final procedure, when its folds are whole scanners."""

RIDGE = "ridge"
CLASSIFIERS = TITLES | {RIDGE: "Ridge on all features"}

_TITLES = {
    FINAL: "Registered",
    COMBINED: "Combined",
    MARKERS: "Markers",
    HABITATS: "All habitats",
    TUMOUR: "Whole tumour",
    SCANNER_LEFT_OUT: "Scanner left out",
}


def title(model: str) -> str:
    return _TITLES.get(model) or model.replace("_", " ").capitalize()


def in_order(names: Collection[str]) -> list[str]:
    """The models among them, the fullest first. ``final`` is not one: it stands for one of them."""
    single = sorted((name for name in names if name.startswith("habitat_")), key=lambda name: (len(name), name))
    return [name for name in (COMBINED, HABITATS, TUMOUR, *single, MARKERS) if name in names]


def parted(inputs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The markers, and the features."""
    at = inputs.columns.get_loc(SCANNER)
    return inputs.iloc[:, :at], inputs.iloc[:, at + 1 :]


def wide(radiomics: pd.DataFrame) -> pd.DataFrame:
    """Rows of `radiomics` as ``cohort`` and ``sample_id`` by features, which `column_names` names."""
    values = radiomics.set_index(["cohort", "sample_id", "region", "feature"])["value"].unstack(["region", "feature"])
    return values.set_axis(column_names(values.columns.to_frame()), axis=1).sort_index(axis=1)


def column_names(features: pd.DataFrame) -> list[str]:
    """From ``region`` and ``feature``. The whole tumour's keep their names, and a habitat's are ``habitat_1:NAME``."""
    pairs = features.reindex(columns=["region", "feature"]).to_numpy()
    return [feature if region == TUMOUR else f"{region}:{feature}" for region, feature in pairs]


def region_of(column: str) -> str:
    return found[1] if (found := re.match(r"(habitat_\d+):", column)) else TUMOUR


def scanner_keys(batches: pd.Series) -> pd.Series:
    """Scanners' names as they are compared: in any case, and 1.0 as 1. One that is not given is empty."""
    names = batches.astype("str").fillna("").str.strip().str.casefold()
    return names.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
