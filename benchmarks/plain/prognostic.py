"""The prognostic study on lifelines and scikit-survival.

Only some genes are screened, and the rest of their time is booked. The later steps need all, and read screen.csv.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

from benchmarks.plain.common import heatmap, read_cohorts, settings
from benchmarks.plain.ledger import each
from benchmarks.plain.survival import compare_groups, cox, patients_of

CLINICAL = ["age", "late", "suboptimal"]


def log_hr(outcomes: pd.DataFrame, gene: pd.Series) -> float:
    return CoxPHFitter().fit(outcomes.assign(gene=gene), "time", "event").params_.gene


def c_index(patients: pd.DataFrame, risks: pd.Series) -> float:
    """The mean over the cohorts that have risks."""
    cohorts = patients.loc[risks.index].assign(risk=risks).groupby("cohort")
    areas = [concordance_index(rows.time, -rows.risk, rows.event) for _, rows in cohorts]
    return np.average(areas, weights=cohorts.size() ** 2)


def added_value(known: pd.DataFrame, new: pd.DataFrame) -> list[float]:
    """The C-index and the AUC at three years of the clinical, gene and combined models."""
    figures, outcomes = [], Surv.from_dataframe("event", "time", new)
    for terms in (CLINICAL, ["risk"], [*CLINICAL, "risk"]):
        risks = new[terms].astype(float) @ cox(known, terms).params_
        figures += [c_index(new, risks), cumulative_dynamic_auc(outcomes, outcomes, risks, 3 * 365.25)[1]]
    return figures


def main() -> dict[str, pd.Series]:
    keys, rng = settings(), np.random.default_rng(0)
    raw, sheet = read_cohorts(keys["train"] + keys["validate"])
    values = pd.concat((rows - rows.mean()) / rows.std() for _, rows in raw.groupby(sheet.cohort, sort=False))
    patients, train = patients_of(sheet), frozenset(keys["train"])
    cohorts = dict(list(patients.groupby("cohort")))

    tests = [(name, gene) for gene in values.columns for name in keys["train"]]
    some, outcomes = values.iloc[:, :25], patients[["time", "event"]]
    found = each("the screen", lambda it: log_hr(outcomes[sheet.cohort == it[0]], some[it[1]]), tests, most=100)
    screen, values = pd.read_csv("screen.csv", index_col=0, header=[0, 1]), values.clip(-4, 4)

    @cache
    def candidates(names: frozenset[str]) -> pd.DataFrame:
        """Genes by four meta-analysis scores, four ridge models and four elastic nets."""
        weights = screen.se[list(names)] ** -2
        pooled = (screen.log_hr[list(names)] * weights).sum(axis=1) / weights.sum(axis=1)
        genes, rows = (pooled.abs() * weights.sum(axis=1) ** 0.5).nlargest(200).index, patients.cohort.isin(names)
        data = values.loc[rows, genes], Surv.from_dataframe("event", "time", patients[rows])
        strongest = CoxnetSurvivalAnalysis(n_alphas=2, alpha_min_ratio=0.99).fit(*data).alphas_[0]
        nets = CoxnetSurvivalAnalysis(alphas=strongest * np.array([0.6, 0.35, 0.2, 0.1])).fit(*data)
        ridges = CoxnetSurvivalAnalysis(l1_ratio=1e-6, alphas=[10, 3, 1, 0.3]).fit(*data)
        scores = pooled[genes].to_numpy()[:, None] * (np.arange(len(genes))[:, None] < (10, 25, 60, 200))
        return pd.DataFrame(np.hstack([scores, ridges.coef_, nets.coef_]), genes)

    def risks(names: frozenset[str], cohort: str) -> pd.DataFrame:
        return values.loc[cohorts[cohort].index, candidates(names).index] @ candidates(names)

    def evaluated(names: frozenset[str], new: list[str]) -> pd.Series:
        """Choose by leaving out each of the named cohorts in turn, and score the new ones."""
        left_out = pd.concat(risks(names - {name}, name) for name in names)
        best = left_out.apply(partial(c_index, patients)).idxmax()
        scores = pd.concat(risks(names, name)[best] for name in new)
        added_value(
            patients.assign(risk=left_out[best]).dropna(subset="risk"),
            patients.join(scores.rename("risk"), how="inner"),
        )
        return scores

    external = evaluated(train, keys["validate"])
    nested = pd.concat(evaluated(train - {name}, [name]) for name in keys["train"])
    for name, scores in (("external", external), ("nested", nested)):
        compare_groups(name, patients.loc[scores.index], scores > 0)
    transfer = {to: [c_index(patients, risks(frozenset([it]), to)[6]) for it in train] for to in train}
    heatmap("transfer", pd.DataFrame(transfer))

    board = {}
    for name, declared in keys["signatures"].items():
        weights = pd.read_csv(declared["path"], index_col=0).weight
        board[name] = c_index(patients, values[weights.index] @ weights)
        cox(patients.assign(risk=values[weights.index] @ weights), ["risk", *CLINICAL]).summary.to_csv(f"{name}.csv")
        drawn = [rng.choice(values.shape[1], len(weights), replace=False) for _ in range(keys["random_signatures"])]
        random = [values.iloc[:, genes] @ weights.to_numpy() for genes in drawn]
        each("random signatures", partial(c_index, patients), random, most=50)
    everyone = pd.concat([nested, external])
    return {
        "screen": pd.Series(found[:: len(train)], some.columns),
        "C-indices": pd.Series({name: c_index(patients, everyone[rows.index]) for name, rows in cohorts.items()}),
        "signatures": pd.Series(board),
    }
