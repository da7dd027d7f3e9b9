"""The cell-line study on scikit-learn, imbalanced-learn, XGBoost, pylimma and networkx."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from scipy.stats import rankdata
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from benchmarks.plain.common import drawing, each, heatmap, held_out, limma, read_cohorts, settings
from benchmarks.plain.pruning import pruned

QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 513))) / 2


def normalized(values: pd.DataFrame, training: np.ndarray) -> pd.DataFrame:
    ranks = (rankdata(values, axis=1) - 0.5) / values.shape[1]
    curve = np.quantile(values[training], QUANTILES, axis=1, method="hazen").mean(axis=1)
    return pd.DataFrame(np.interp(ranks, QUANTILES, curve), values.index, values.columns)


def cascade(values: pd.DataFrame, classes: np.ndarray, rows: np.ndarray) -> pd.Index:
    """From the F-test to the LASSO. Each stage keeps the paper's number of genes, or its share."""
    values, classes = values[rows], classes[rows]

    def best(scores: np.ndarray, given: int, kept: int) -> pd.DataFrame:
        return values.iloc[:, np.argsort(-scores.round(10), kind="stable")[: size(given, kept)]]

    def size(given: int, kept: int) -> int:
        return max(round(kept * min(values.shape[1] / given, 1)), 20)

    values = best(f_classif(values, classes)[0], 8000, 5000)
    forest = RandomForestClassifier(settings()["trees"], class_weight="balanced", random_state=0)
    values = best(forest.fit(values.to_numpy(), classes).feature_importances_, 5000, 2000)
    rfe = RFE(SVC(kernel="linear", class_weight="balanced"), n_features_to_select=size(2000, 1000))
    values = values.loc[:, rfe.fit(scale(values), classes).support_]
    features, target = scale(values), classes - classes.mean()
    alpha = 0.3 * np.abs(target @ features).max() / len(target)
    lasso = Lasso(alpha, fit_intercept=False, tol=1e-7, max_iter=100_000).fit(features, target)
    return values.columns[np.abs((target - lasso.predict(features)) @ features) / len(target) >= 0.8 * alpha]


def panel_of(values: pd.DataFrame, classes: np.ndarray, is_shown: bool = False) -> list[str]:
    """The genes that survive in every fold, or else in the most. For show, the cascade runs on all rows too."""
    values = values[values.var().nlargest(round(values.shape[1] / 3)).index]
    values = values.iloc[:, pruned(values.to_numpy())]
    parts = [~rows for rows in held_out(classes)] + [np.full(len(classes), True)] * is_shown
    survivors = each(partial(cascade, values, classes), parts)[:5]
    counts = pd.Series(np.concatenate(survivors)).value_counts()
    return list(counts.index[: (counts == 5).sum() or 10])


def by_line(values: pd.DataFrame, sheet: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    lines = sheet.patient_id[values.index]
    return values.groupby(lines, sort=False).mean(), sheet.case.groupby(lines, sort=False).first().to_numpy(bool)


def classified(values: pd.DataFrame, sheet: pd.DataFrame, rows: np.ndarray) -> pd.Series:
    """The logistic regression's calls of the given rows, of six classifiers fitted on the others."""
    scaler = StandardScaler().fit(values[~rows])
    classifiers = [
        LogisticRegression(max_iter=1000),
        RandomForestClassifier(settings()["trees"], random_state=0),
        XGBClassifier(tree_method="exact", n_jobs=1),
        AdaBoostClassifier(random_state=0),
        DecisionTreeClassifier(random_state=0),
        SVC(gamma="auto"),
    ]
    balanced = SMOTE(random_state=0).fit_resample(scaler.transform(values[~rows]), sheet.case[~rows].astype(int))
    fitted = [classifier.fit(*balanced) for classifier in classifiers]
    calls = [classifier.predict(scaler.transform(values)) for classifier in fitted]
    return pd.Series(np.where(calls[0], "cancer", "control"), values.index)[rows]


def in_fold(values: pd.DataFrame, sheet: pd.DataFrame, rows: np.ndarray) -> pd.Series:
    values = normalized(values, ~rows)
    return classified(values[panel_of(*by_line(values[~rows], sheet))], sheet, rows)


def communities(profiles: pd.DataFrame, threshold: float) -> tuple[nx.Graph, pd.Series]:
    """A community is named after its first member."""
    weights = np.corrcoef(profiles) - np.eye(len(profiles))
    graph = nx.from_numpy_array(weights * (weights >= threshold), nodelist=list(profiles.index))
    parts = nx.community.louvain_communities(graph, seed=0)
    return graph, pd.Series({node: min(part) for part in parts for node in part})


def network(name: str, profiles: pd.DataFrame, threshold: float) -> pd.Series:
    """Its communities, and how they hold at other thresholds and in resamples."""
    (graph, found), rng = communities(profiles, threshold), np.random.default_rng(0)
    with drawing(name) as axes:
        nx.draw_networkx(graph, nx.spring_layout(graph, seed=0), ax=axes)
    others = [communities(profiles, other)[1] for other in np.linspace(0.01, 0.99, 10)]
    for _ in range(settings()["resamples"]):
        drawn = profiles.sample(frac=0.8, random_state=rng).sample(frac=1, replace=True, axis=1, random_state=rng)
        others.append(communities(drawn, threshold)[1])
    pd.Series([adjusted_rand_score(found[other.index], other) for other in others]).to_csv(f"{name}.csv")
    return found


def main() -> dict[str, pd.Series]:
    abundances, sheet = read_cohorts(settings()["train"])
    values, sheet["case"] = np.log2(abundances), sheet.diagnosis == "cancer"
    everyone = np.full(len(sheet), True)
    level, (means, classes) = normalized(values, everyone), by_line(values, sheet)
    tests, panel = limma(means, classes), panel_of(*by_line(level, sheet), is_shown=True)
    tests.to_csv("tests.csv")
    heatmap("heatmap", values[panel])
    classified(level[panel], sheet, ~everyone)

    folds = held_out(sheet.case, patients=pd.factorize(sheet.patient_id)[0])
    nested = each(partial(in_fold, values, sheet), folds)
    flattering = level[panel_of(level, sheet.case.to_numpy())]
    each(partial(classified, flattering, sheet), held_out(sheet.case))

    deviations = means - means[classes].mean()
    variable, rng = deviations[classes].var().nlargest(1000).index, np.random.default_rng(0)
    profiles = means.loc[classes, variable]
    chance = [np.corrcoef(rng.permuted(profiles, axis=0))[0, 1:] for _ in range(200)]
    groups = network("lines", profiles, np.quantile(chance, 0.99))
    network("genes", deviations[list(dict.fromkeys([*panel, *variable]))[:150]].T, 0.7)
    pd.concat(limma(means[classes], groups[profiles.index] == it).t.nlargest(100) for it in set(groups)).to_csv(
        "markers"
    )
    return {"t": tests.t, "panel": pd.Series(1, panel), "nested calls": pd.concat(nested), "groups": groups}
