"""Six classifiers for two classes, fitted by their libraries and kept as plain numbers that score without them."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from ov_assets.methods.forest import Forest, Tree, tree_of

Name = Literal["logistic_regression", "random_forest", "xgboost", "adaboost", "decision_tree", "svm"]
TITLES: dict[Name, str] = {
    "logistic_regression": "Logistic regression",
    "random_forest": "Random forest",
    "xgboost": "XGBoost",
    "adaboost": "AdaBoost",
    "decision_tree": "Decision tree",
    "svm": "SVM",
}
THRESHOLD = 0.5
"""A score above it calls the positive class."""


def estimator(name: Name, seed: int = 0, trees: int = 100) -> Any:
    """The library's classifier, with its defaults. ``trees`` is the size of the random forest."""
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    if name == "xgboost":
        from xgboost import XGBClassifier

        # Exact splits lie midway between two samples. The default's lie on a sample, which leaves its class no margin.
        return XGBClassifier(tree_method="exact", base_score=0.5, n_jobs=1, random_state=seed)
    return {
        "logistic_regression": LogisticRegression(max_iter=1000),
        "random_forest": RandomForestClassifier(trees, random_state=seed),
        "adaboost": AdaBoostClassifier(random_state=seed),
        "decision_tree": DecisionTreeClassifier(random_state=seed),
        "svm": SVC(gamma="auto"),
    }[name]


def oversampled(values: np.ndarray, is_positive: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Equal classes by SMOTE, with as many of its five neighbours as there are. A lone sample is repeated."""
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    neighbours = min(5, np.bincount(is_positive).min() - 1)
    sampler = SMOTE(k_neighbors=neighbours, random_state=seed) if neighbours else RandomOverSampler(random_state=seed)
    more, classes = sampler.fit_resample(values, is_positive.astype(int))
    return more, classes == 1


@dataclass(frozen=True)
class Classifier:
    """A fitted classifier with its standardisation. ``vars`` of it is JSON, from which the constructor restores it.

    Attributes:
        centre: Each feature's mean in training, which also stands in for a missing value.
        numbers: The fields of a `Forest`; or ``weights`` and ``intercept``, and the SVM's support ``vectors``.
    """

    name: Name
    centre: list[float]
    spread: list[float]
    numbers: dict[str, Any] = field(repr=False)

    @classmethod
    def fit(cls, name: Name, values: np.ndarray, is_positive: np.ndarray, seed: int = 0, trees: int = 100) -> Self:
        """Standardise finite ``values`` (samples, features), oversample the smaller class, and fit."""
        centre, spread = values.mean(axis=0).round(9), values.std(axis=0).round(9)
        spread[spread == 0] = 1
        fitted = estimator(name, seed, trees).fit(*oversampled((values - centre) / spread, is_positive, seed))
        return cls(name, centre.tolist(), spread.tolist(), _numbers(name, fitted))

    def scores(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1 for each row: the library's probability or, for the SVM, the logistic of its margin."""
        standard, numbers = np.nan_to_num((values - self.centre) / self.spread), self.numbers
        if self.name == "svm":
            distances = [((standard - vector) ** 2).mean(axis=1) for vector in numbers["vectors"]]
            standard = np.exp(-np.column_stack(distances))
        if "weights" in numbers:
            margins = (standard * numbers["weights"]).sum(axis=1) + numbers["intercept"]
        else:
            margins = Forest(**numbers).scores(standard)
        is_share = self.name in ("random_forest", "decision_tree")
        return margins if is_share else (0.5 + np.tanh(margins / 2) / 2).round(12)


def _numbers(name: Name, fitted: Any) -> dict[str, Any]:
    if name in ("logistic_regression", "svm"):
        weights = fitted.dual_coef_ if name == "svm" else fitted.coef_
        arrays = {"weights": weights[0], "intercept": fitted.intercept_[0]}
        arrays |= {"vectors": fitted.support_vectors_} if name == "svm" else {}
        return {key: array.round(9).tolist() for key, array in arrays.items()}
    if name == "xgboost":
        return vars(Forest.of(_boosted_trees(fitted)))
    trees = [tree_of(each.tree_) for each in getattr(fitted, "estimators_", [fitted])]
    if name == "adaboost":
        # A forest averages its leaves, so each holds its stump's vote times the number of stumps.
        votes = 2 * len(trees) * fitted.estimator_weights_ / fitted.estimator_weights_.sum()
        trees = [
            tree._replace(value=np.where(tree.value > 0.5, vote, -vote))
            for tree, vote in zip(trees, votes, strict=False)
        ]
    return vars(Forest.of(trees))


def _boosted_trees(fitted: Any) -> list[Tree]:
    """XGBoost goes left below a split's value, keeps a leaf's value in the same place, and sums its leaves."""
    grown = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    trees = []
    for tree in grown:
        splits = np.array(tree["split_conditions"], dtype=np.float32)
        feature, left, right = (np.array(tree[key]) for key in ("split_indices", "left_children", "right_children"))
        below = np.nextafter(splits, np.float32(-np.inf))
        trees.append(Tree(feature, below.astype(float), left, right, splits.astype(float) * len(grown)))
    return trees
