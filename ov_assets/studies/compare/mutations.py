"""Exact tests of how often each gene is mutated."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.methods.differential.exact import fisher_exact, odds_ratio_tests
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.methods.evaluation.metrics import Z
from ov_assets.studies.compare.design import ANY, BY, Design, Question, covariate
from ov_assets.studies.compare.variables import is_number

EXACT = "exact"
LEAST_MUTATED = 3
_MOST_VALUES = 8


def exact_tests(cohort: Cohort, design: Design, question: Question) -> tuple[str, dict[str, pd.DataFrame]]:
    """As `linear_tests`. A patient is mutated if any of her samples in a group is, and covariates are strata."""
    covariates = design.rows[[covariate(name) for name in question.covariates if name in design.terms]]
    measures = [name for name, it in covariates.items() if is_number(it) and it.nunique() > _MOST_VALUES]
    if question.modifier or not question.by.levels or measures:
        named = [*(each.name for each in question.variables.values()), *(it.partition(":")[2] for it in measures)]
        raise InputError(
            f'Cohort "{cohort.name}": mutations get exact tests, which compare groups within strata. They take no '
            f"trend, interaction or continuous covariate. Check {listed(named)}, or drop {cohort.assay} from `assays`."
        )
    mutated = cohort.expression.loc[design.rows.sample_id].groupby(design.units).max()
    mutated = mutated.loc[:, mutated.sum() >= LEAST_MUTATED].rename_axis(columns="gene")
    groups = design.rows[BY].groupby(design.units).first()
    cells = covariates.assign(block=design.blocks).groupby(design.units).first()
    strata = cells.groupby(list(cells)).ngroup().to_numpy()

    tests = {}
    for name, pair in question.by.pairs(groups).items():
        chosen = groups.isin(pair).to_numpy()
        found = odds_ratio_tests(mutated[chosen], (groups == pair[0]).to_numpy()[chosen], strata[chosen])
        estimate, se = found.log_odds_ratio / np.log(2), found.se / np.log(2)
        columns = {"log2_fc": estimate, "se": se, "ci_low": estimate - Z * se, "ci_high": estimate + Z * se}
        tests[name] = _rows(mutated[chosen], found.p_value.to_numpy()).assign(**columns)
    if len(tests) > 1 and not strata.any():
        tables = np.stack([(mutated == state).groupby(groups).sum().T for state in (0, 1)], axis=1)
        distinct, at = np.unique(tables, axis=0, return_inverse=True)
        tests[ANY] = _rows(mutated, np.array([fisher_exact(table) for table in distinct])[at.ravel()])
    return EXACT, tests


def _rows(mutated: pd.DataFrame, p_value: np.ndarray) -> pd.DataFrame:
    columns = {"p_value": p_value, "fdr": benjamini_hochberg(p_value), "mean": mutated.mean(), "n": mutated.count()}
    return pd.DataFrame(columns, mutated.columns)
