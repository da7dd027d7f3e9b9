"""The response study on SciPy, scikit-learn and lifelines."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import kruskal, rankdata, zscore
from sklearn.linear_model import RidgeCV
from sklearn.svm import SVC, _libsvm

from benchmarks.plain.common import drawing, each, heatmap, held_out, read_cohorts, settings
from benchmarks.plain.survival import compare_groups, patients_of
from ov_assets.methods.genetic import evolve, random_panels

SIZE, GROUPS = 10, np.array(["low", "medium", "high"])


def scaled(training: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantile normalisation and z-scores, both learned from `training`."""
    quantiles = np.sort(training).mean(axis=0)
    training, new = (
        np.interp(rankdata(it, axis=1) - 1, np.arange(len(quantiles)), quantiles) for it in (training, new)
    )
    return zscore(training, ddof=1), (new - training.mean(axis=0)) / training.std(axis=0, ddof=1)


def filtered(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pool, best first, and every gene's statistic."""
    h, p_value = kruskal(*(values[groups == group] for group in range(3)))
    return np.argsort(-h.round(9), kind="stable")[: max((p_value < 0.01).sum(), 5 * SIZE)], h


def accuracies(values: np.ndarray, groups: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """By leaving one out, on libsvm's bare binding: the checks of `SVC` would take several times as long."""
    _libsvm.set_verbosity_wrap(0)
    trainings, classes = ~np.eye(len(groups), dtype=bool), groups.astype(float)

    def calls(part: np.ndarray) -> list[float]:
        fits = (_libsvm.fit(part[rows], classes[rows], gamma=1 / SIZE) for rows in trainings)
        return [_libsvm.predict(part[at : at + 1], *fit[:7], gamma=1 / SIZE)[0] for at, fit in enumerate(fits)]

    return np.mean(classes == [calls(np.ascontiguousarray(values[:, panel])) for panel in panels], axis=1)


def search(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    pool, h = filtered(values, groups)
    fitness = partial(accuracies, values[:, pool], groups)
    sizes = SIZE, settings()["population"], settings()["generations"]
    return pool[evolve(fitness, h[pool].round(9), *sizes, 0.1, np.random.default_rng(0)).panel]


def in_fold(values: np.ndarray, case: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    groups, rows = case
    training, new = scaled(values[~rows], values[rows])
    panel = search(training, groups[~rows])
    return SVC(gamma=1 / SIZE).fit(training[:, panel], groups[~rows]).predict(new[:, panel])


def main() -> dict[str, pd.Series]:
    keys, rng = settings(), np.random.default_rng(0)
    lines, screen = read_cohorts(keys["train"])[0], pd.read_csv(keys["drug_response"])
    response = screen.ActArea[screen.Compound == keys["drug"]].to_numpy()
    order = np.argsort(lines.index.str.removesuffix("_OVARY"))
    lines, response = lines.iloc[order], response[order]
    values, groups = lines.to_numpy(), response.argsort().argsort() * 3 // len(response)
    standard = scaled(values, values)[0]
    (pool, h), panel = filtered(standard, groups), search(standard, groups)
    heatmap("heatmap", lines.iloc[np.argsort(response), panel])

    def folds(groups: np.ndarray, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(groups, rows) for rows in held_out(groups == 2, groups, seed=seed)]

    nested = each(partial(in_fold, values), folds(groups))
    ids = np.concatenate([lines.index[rows] for _, rows in folds(groups)])
    for _, rows in folds(groups):
        training, new = scaled(values[~rows], values[rows])
        RidgeCV(values.shape[1] * np.logspace(-3, 1, 9)).fit(training, response[~rows]).predict(new)
    shuffles = [fold for _ in range(keys["permutations"]) for fold in folds(rng.permutation(groups))]
    resamples = [folds(groups, seed)[seed % 5] for seed in range(1, keys["resamples"] + 1)]
    each(partial(in_fold, values), shuffles + resamples)
    panels = random_panels(len(pool), SIZE, keys["random_panels"], rng)
    with drawing("random_panels") as axes:
        axes.hist(np.concatenate(each(partial(accuracies, standard[:, pool], groups), np.array_split(panels, 16))))

    tumours, sheet = read_cohorts(keys["validate"])
    sheet = sheet[(sheet.chemotherapy == "yes") & (sheet.os_days > 30)]
    svm = SVC(gamma=1 / SIZE).fit(standard[:, panel], groups)
    calls = pd.Series(GROUPS[svm.predict(zscore(tumours.loc[sheet.index].to_numpy()[:, panel], ddof=1))], sheet.index)
    for endpoint in ("rfs", "os"):
        compare_groups(endpoint, patients_of(sheet, endpoint), calls != "low")
        compare_groups(f"{endpoint}_extremes", patients_of(sheet[calls != "medium"], endpoint), calls == "high")
    return {
        "H": pd.Series(h, lines.columns),
        "panel": pd.Series(1, lines.columns[panel]),
        "nested calls": pd.Series(GROUPS[np.concatenate(nested)], ids),
        "external calls": calls,
        "shuffles": pd.Series({"n": keys["permutations"]}),
    }
