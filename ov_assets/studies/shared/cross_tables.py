"""Groups of patients against another variable, as rows of ``cross_tables``. Importing this module imports SciPy."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ov_assets.methods.differential.exact import fisher_exact, stratified_exact
from ov_assets.studies.shared.patients import once

_COLUMNS = ["cohort", "call", "level", "n", "p_value", "stratified_p"]


def cross_tables(
    samples: pd.DataFrame, groups: pd.Series, variable: pd.Series, pool: Collection[str], seed: int
) -> pd.DataFrame:
    """Counts of patients and their exact test in each cohort, and pooled if several of ``pool`` have patients.

    Args:
        groups: Named categories. They and the named ``variable`` have the index of ``samples``.
    """
    patients = once(samples[["cohort", "patient"]].assign(call=groups, level=variable).dropna())
    cohort_codes, cohorts = pd.factorize(patients.cohort)
    level_codes, levels = pd.factorize(patients.level, sort=True)
    counts = np.zeros((len(cohorts), len(groups.cat.categories), len(levels)), dtype=int)
    np.add.at(counts, (cohort_codes, patients.call.cat.codes, level_codes), 1)
    tables = {cohort: (table, np.nan) for cohort, table in zip(cohorts, counts, strict=True)}
    if len(pooled := counts[cohorts.isin(list(pool))]) > 1:
        tables["pooled"] = (pooled.sum(axis=0), stratified_exact(list(pooled), seed))
    rows = []
    for cohort, (table, stratified_p) in tables.items():
        p_value = fisher_exact(table, seed)
        rows += [
            (cohort, groups.cat.categories[call], str(levels[level]), count, p_value, stratified_p)
            for (call, level), count in np.ndenumerate(table)
            if table[:, level].any()
        ]
    return pd.DataFrame(rows, columns=_COLUMNS).assign(model=groups.name, variable=variable.name)
