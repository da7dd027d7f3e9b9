"""Simulated cohorts with any columns, and a comparison's steps in memory."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort, Counts
from ov_assets.studies.compare.differential import differential_expression
from ov_assets.studies.compare.samples import compared_samples
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.results import combined


def noise(sheet, genes=200, seed=0):
    """Genes of unequal variance, half of which is their patient's, with a shift for each batch."""
    rng, sheet = np.random.default_rng(seed), pd.DataFrame(sheet)
    values = rng.normal(size=(len(sheet), genes))
    for name in ("patient_id", "batch"):
        if name in sheet:
            values += rng.normal(size=(len(sheet), genes))[pd.factorize(sheet[name])[0]]
    return values * np.sqrt(1 / rng.chisquare(8, genes))


def cohort(sheet, values=None, name="lab", counts=False, **more):
    """Its samples keep all the columns of `sheet`, where `given` finds them."""
    sheet = pd.DataFrame(sheet)
    values = noise(sheet) if values is None else values
    ids = pd.Index([f"{name}{at}" for at in range(len(sheet))], name="sample_id")
    sheet = sheet.set_axis(ids).assign(patient_id=lambda it: name + it.get("patient_id", ids.to_series()).astype(str))
    samples = sheet.reindex(columns=[*SAMPLE_DTYPES, *sheet.columns.difference(list(SAMPLE_DTYPES))])
    matrix = pd.DataFrame(values, ids, [f"G{at}" for at in range(values.shape[1])])
    made = replace(Cohort.of_samples(name, samples.astype(SAMPLE_DTYPES)), expression=matrix, **more)
    if not counts:
        return made
    rng = np.random.default_rng(1)
    means = 2**values * rng.lognormal(4, 2, values.shape[1]) * rng.uniform(0.5, 2, (len(ids), 1))
    reads = pd.DataFrame(rng.poisson(means), ids, matrix.columns, dtype=float)
    counted = Counts(reads)
    return replace(made, expression=np.log2(reads + 2), counts=counted, from_counts=True)


def given(*cohorts, **keys):
    """The parameters of the steps."""
    settings = CompareSettings(kind="compare", cohorts=list({it.name: 0 for it in cohorts}), **{"by": "arm"} | keys)
    cells = [
        pd.DataFrame(
            {"cohort": it.name, "column": name, "text": values.astype(str), "value": number, "number": number}
        ).assign(is_word=number.isna())
        for it in {it.name: it for it in cohorts}.values()
        for name in settings.sheet_columns
        for values in [it.samples[name].dropna()]
        for number in [pd.to_numeric(values, errors="coerce")]
    ]
    columns = SheetColumns(pd.concat(cells).reset_index()) if cells else None
    return {"train_assays": list(cohorts), "settings": settings, "sheet_columns": columns}


def compare(*cohorts, **keys):
    cohorts, settings, columns = given(*cohorts, **keys).values()
    samples = compared_samples(cohorts, settings, columns)
    return combined([samples, differential_expression(cohorts, samples, settings)])


def rows_of(results, contrast, cohort="lab"):
    return results.table("differential_expression", contrast=contrast, cohort=cohort).set_index("gene")
