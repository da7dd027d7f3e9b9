"""The outcome study on scikit-learn: the model, nested validation, stable features and the learning curve."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import RocCurveDisplay, roc_auc_score

from benchmarks.plain.common import drawing, each, held_out, read_cohorts, settings
from benchmarks.plain.stacked_ridge import fitted_stack
from ov_assets.methods.evaluation.folds import assign_folds

PENALTIES = np.geomspace(10, 1e-5, 13)


def dealt(classes: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    return assign_folds(np.arange(len(classes)), classes, 0 * classes, count, seed)


def fitted(assays: list[np.ndarray], classes: np.ndarray, rows: tuple[np.ndarray, np.ndarray]) -> tuple:
    train, test = ([values[each] for values in assays] for each in rows)
    return fitted_stack(train, test, classes[rows[0]], dealt(classes[rows[0]], 5), PENALTIES)


def main() -> dict[str, pd.Series]:
    values, sheet = read_cohorts(settings()["train"])
    assays = [values, pd.read_csv("mirna.csv", index_col=0).T.loc[values.index]]
    classes = (sheet.platinum_status == "resistant").to_numpy(int)
    fit, folds = partial(fitted, [it.to_numpy() for it in assays], classes), held_out(classes)

    halves = [dealt(classes, 2, seed) == half for seed in range(5) for half in range(2)]
    fits = each(fit, [(rows, rows) for rows in [np.full(len(classes), True), *halves]])
    for at, assay in enumerate(assays):
        whole, *others = (assay.columns[np.argsort(-np.abs(weights[at]))[:20]] for _, weights in fits)
        pd.Series(np.mean([whole.isin(it) for it in others], axis=0), whole).to_csv(f"stable_{at}.csv")

    # The curve's last point is the nested estimate.
    quarters = np.full((len(folds), len(classes)), 4)
    for quarter, rows in zip(quarters, folds, strict=True):
        quarter[~rows] = dealt(classes[~rows], 4)
    cases = [(count, at) for count in range(4) for at in range(len(folds))]
    fits, scores = each(fit, [(quarters[at] <= count, folds[at]) for count, at in cases]), np.empty((4, len(classes)))
    for (count, at), (probabilities, _) in zip(cases, fits, strict=True):
        scores[count, folds[at]] = probabilities
    with drawing("learning_curve") as axes:
        axes.plot([roc_auc_score(classes, row) for row in scores])
    with drawing("roc") as axes:
        RocCurveDisplay.from_predictions(classes, scores[-1], ax=axes)
    return {"nested probabilities": pd.Series(scores[-1], values.index)}
