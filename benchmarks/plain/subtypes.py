"""The subtype study on NumPy, SciPy, scikit-learn and lifelines. No Python library has ISIS."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.stats import chi2_contingency, zscore
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import NearestCentroid

from benchmarks.plain.common import drawing, each, heatmap, read_cohorts, settings
from benchmarks.plain.survival import compare_groups, patients_of

GENES = 100


def weights_of(values: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """Splits by standardised genes: the discriminant's weights, zero but for the genes with the largest t."""
    sums, sizes, n = splits @ values, splits.sum(axis=1, keepdims=True), len(values)
    differences = sums * n / (sizes * (n - sizes))
    is_best = np.abs(sums) >= np.partition(np.abs(sums), -GENES, axis=1)[:, [-GENES]]
    return is_best * differences / (n - 1 - differences * sums)


def peak(values: np.ndarray, split: np.ndarray) -> tuple[float, tuple[bool, ...]]:
    """Climb to a local maximum, with all flips of one sample scored at once."""
    n = len(values)
    flips, least = np.eye(n + 1, n, -1, dtype=bool), round(0.1 * n)
    while True:
        splits = split ^ flips
        projections, sizes = weights_of(values, splits) @ values.T, splits.sum(axis=1)
        between = (projections * splits).sum(axis=1) ** 2 * n / (sizes * (n - sizes))
        scores = between / ((projections**2).sum(axis=1) - between) * (np.minimum(sizes, n - sizes) >= least)
        if scores.argmax() == 0:
            return scores[0], tuple(split ^ (split.mean() > 0.5))
        split = splits[scores.argmax()]


def isis(values: np.ndarray) -> np.ndarray:
    """The distinct peaks, best first, from cuts of the mean profiles of gene clusters."""
    values, n, starts = zscore(values, ddof=1), len(values), []
    sizes = np.arange(round(0.1 * n), n - round(0.1 * n) + 1)
    merges = to_tree(linkage(values.T, "ward"), rd=True)[1][::-1][: settings()["starts"] // 2]
    for cluster in (child for merge in merges for child in (merge.left, merge.right)):
        profile = values[:, cluster.pre_order()].mean(axis=1)
        between = np.sort(profile).cumsum()[sizes - 1] ** 2 / (sizes * (n - sizes))
        starts.append(profile.argsort().argsort() < sizes[between.argmax()])
    peaks = each(partial(peak, values), starts)
    return np.array(list(dict.fromkeys(split for _, split in sorted(peaks, reverse=True))))


def margins(values: np.ndarray, splits: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Splits by new samples."""
    weights = weights_of(zscore(values, ddof=1), splits) / values.std(axis=0)
    own = weights @ values.T
    middle = (np.average(own, axis=1, weights=splits) + np.average(own, axis=1, weights=~splits)) / 2
    return weights @ new.T - middle[:, None]


def agreement(training: np.ndarray, selection: np.ndarray, splits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How often the most similar split of a search on some rows calls the selection set as each split does."""
    found = isis(training[rows])
    likeness = zscore(splits[:, rows] * 1.0, axis=1) @ zscore(found * 1.0, axis=1).T
    nearest = np.abs(likeness).argmax(axis=1)
    signed = margins(training[rows], found[nearest], selection) * likeness[range(len(splits)), nearest][:, None]
    return ((signed > 0) == (margins(training, splits, selection) > 0)).mean(axis=1)


def to_ends(values: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    low, high = values.quantile(0.025), values.quantile(0.975)
    return 2 * (values - low) / (high - low) - 1


def support(mirna: pd.DataFrame, calls: pd.Series) -> float:
    """Nested cross-validation of shrunken centroids."""
    grid = {"shrink_threshold": np.linspace(0.01, 3, 10)}
    tuned = GridSearchCV(NearestCentroid(), grid, cv=10, scoring="balanced_accuracy")
    return cross_val_score(tuned, mirna.to_numpy(), calls, cv=10, scoring="balanced_accuracy").mean()


def main() -> dict[str, pd.Series]:
    keys, rng = settings(), np.random.default_rng(0)
    everything, sheet = read_cohorts(keys["train"] + keys["validate"])
    values = everything[sheet.cohort.isin(keys["train"])]
    is_selection = values.index.isin(values.sample(frac=1, random_state=0).index[: round(47 / 129 * len(values))])
    values = values[values[~is_selection].var().nlargest(1000).index]
    training, selection = values[~is_selection].to_numpy(), values[is_selection].to_numpy()

    splits = isis(training)
    subsets = [rng.choice(len(training), round(0.8 * len(training)), replace=False) for _ in range(keys["resamples"])]
    stability = np.mean(each(partial(agreement, training, selection, splits), subsets), axis=0)
    alike, kept = np.abs(np.corrcoef(margins(training, splits, values.to_numpy()))) > 0.5, []
    for split in np.argsort(-np.where(stability > 0.95, 2, stability), kind="stable"):
        kept += [] if alike[split, kept].any() else [split]
    kept, calls = ([split for split in kept if stability[split] > 0.95] or kept)[:4], []

    for number, weights in enumerate(weights_of(zscore(training, ddof=1), splits[kept])):
        signature = pd.Series(weights, values.columns)[weights != 0]
        by_cohort = everything[signature.index].groupby(sheet.cohort)
        scores = pd.concat(to_ends(to_ends(rows) @ signature) for _, rows in by_cohort).to_frame()
        mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(scores.loc[values.index])
        calls.append(pd.Series(mixture.predict(scores) == mixture.weights_.argmin(), scores.index))
        heatmap(f"heatmap_{number}", values.loc[scores.loc[values.index, 0].sort_values().index, signature.index])
        compare_groups(f"split_{number}", patients_of(sheet[~sheet.index.isin(values.index)]), calls[-1])
        with drawing(f"scores_{number}") as axes:
            axes.hist(scores)
        for field in ("stage", "grade", "debulking"):
            chi2_contingency(pd.crosstab(calls[-1], sheet[field]))
    supports = each(partial(support, read_cohorts([keys["mirna"]])[0]), [it[values.index] for it in calls])
    return {"calls": calls[np.argmax(supports)].map({False: "g0", True: "g1"})}
