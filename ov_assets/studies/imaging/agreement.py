"""The features on which two readers agree."""

import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods.evaluation.icc import icc
from ov_assets.studies.imaging.measured import Measured
from ov_assets.studies.results import Results

MIN_PATIENTS = 5
_ADVISED_PATIENTS = 30
"""Koo and Li 2016, doi:10.1016/j.jcm.2016.02.012."""


def agreed(first: pd.DataFrame, second: pd.DataFrame, least: float) -> pd.DataFrame:
    """The first reader's patients by features, less the features on which the two disagree in those patients."""
    twice = first.index.intersection(second.index)
    if len(twice) < MIN_PATIENTS:
        return first
    return first.loc[
        :, icc(first.loc[twice].to_numpy(), second.reindex(twice, columns=first.columns).to_numpy()) >= least
    ]


def reader_agreement(patients: list[Measured], least: float) -> Results:
    """The table ``reader_agreement``, from the patients that have a second mask."""
    twice = [patient for patient in patients if patient.second.size]
    if not twice:
        return Results()
    if len(twice) < MIN_PATIENTS:
        message = (
            f"Only {len(twice)} training patients have a second reader's mask, and an ICC needs {MIN_PATIENTS}. "
            "All features were kept."
        )
        return Results(findings=[Finding("reader_agreement", "warning", message)])
    first = pd.concat([patient.features.stack() for patient in twice], axis=1).dropna(how="all")
    second = pd.concat([patient.second.stack() for patient in twice], axis=1).reindex(first.index)
    rows = pd.DataFrame({"icc": icc(first.T.to_numpy(), second.T.to_numpy()), "n": (first + second).count(axis=1)})
    rows = rows.assign(is_kept=rows.icc >= least).rename_axis(["region", "feature"]).reset_index()
    message = (
        f"Two readers outlined {len(twice)} training patients, and {rows.is_kept.sum():,} of {len(rows):,} features "
        f"have an ICC of at least {least:g}."
    ) + f" An ICC from fewer than {_ADVISED_PATIENTS} patients is rough." * (len(twice) < _ADVISED_PATIENTS)
    finding = Finding("reader_agreement", "info" if rows.is_kept.any() else "warning", message)
    return Results(tables={"reader_agreement": rows}, findings=[finding])
