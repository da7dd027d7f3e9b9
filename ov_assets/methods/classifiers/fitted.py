"""Classifiers for two classes, fitted by their libraries and stored as plain numbers, or as a booster's own text."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ov_assets.errors import InputError
from ov_assets.methods.classifiers.forest import Forest, grown_trees, tree_of

TITLES = {
    "logistic_regression": "Logistic regression",
    "naive_bayes": "Naive Bayes",
    "svm": "SVM",
    "random_forest": "Random forest",
    "extra_trees": "Extra trees",
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
    "mlp": "MLP",
    "adaboost": "AdaBoost",
    "decision_tree": "Decision tree",
}
THRESHOLD = 0.5
"""A score above it calls the positive class."""

# The MLP is meant to stop early. Folds run in threads, which cannot each set and restore a filter.
warnings.filterwarnings("ignore", "lbfgs failed to converge", module="sklearn.neural_network")


def estimator(name: str, seed: int = 0, trees: int = 100) -> Any:
    """The library's classifier, with its defaults where they suit few samples. ``trees`` is the size of a forest."""
    from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    if name == "xgboost":
        from xgboost import XGBClassifier

        # Exact splits lie midway between two samples. The default's lie on a sample, which leaves its class no margin.
        return XGBClassifier(tree_method="exact", base_score=0.5, n_jobs=1, random_state=seed)
    if name == "lightgbm":
        # With its usual leaves of 20 samples, it would not split a small cohort at all.
        small = {"min_child_samples": 3, "min_data_in_bin": 1, "force_col_wise": True}
        return _lightgbm().LGBMClassifier(n_jobs=1, random_state=seed, verbose=-1, **small)
    return {
        "logistic_regression": LogisticRegression(max_iter=1000),
        "naive_bayes": GaussianNB(),
        "random_forest": RandomForestClassifier(trees, random_state=seed),
        "extra_trees": ExtraTreesClassifier(trees, random_state=seed),
        "adaboost": AdaBoostClassifier(random_state=seed),
        "decision_tree": DecisionTreeClassifier(random_state=seed),
        "svm": SVC(gamma="auto"),
        "mlp": MLPClassifier((16,), solver="lbfgs", max_iter=60, random_state=seed),
    }[name]


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM needs the system's OpenMP library ({error}). Install it, by `apt install libgomp1` or `brew "
            'install libomp`, or give the study `classifiers` without "lightgbm".'
        ) from None
    return lightgbm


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
        mean: Of each feature in training, as is the ``sd``. It also stands in for a missing value.
        numbers: A ``booster`` in its library's text format; or the fields of a ``forest``; or ``weights`` and
            ``intercept``, and the SVM's support ``vectors`` or the MLP's ``hidden`` layer; or naive Bayes's ``means``
            and ``variances``, and its ``intercept``.
    """

    name: str
    mean: list[float]
    sd: list[float]
    numbers: dict[str, Any] = field(repr=False)

    @classmethod
    def fit(
        cls,
        name: str,
        values: np.ndarray,
        is_positive: np.ndarray,
        seed: int = 0,
        trees: int = 100,
        weights: np.ndarray | None = None,
        parameters: Mapping[str, float] | None = None,
    ) -> Self:
        """Standardise finite ``values`` (samples, features), and fit with the library's ``parameters``.

        Without ``weights`` for the samples, the smaller class is oversampled.
        """
        mean, sd = values.mean(axis=0).round(9), values.std(axis=0).round(9)
        sd[sd == 0] = 1
        standard, fitted = (values - mean) / sd, estimator(name, seed, trees).set_params(**parameters or {})
        if weights is None:
            standard, is_positive = oversampled(standard, is_positive, seed)
        if name in ("random_forest", "extra_trees"):
            grower = fitted.estimator.set_params(**{key: getattr(fitted, key) for key in fitted.estimator_params})
            grown = grown_trees(grower, standard, is_positive, weights, fitted.n_estimators, seed, fitted.bootstrap)
            numbers = {"forest": vars(Forest.of(list(map(tree_of, grown))))}
        else:
            numbers = _numbers(name, fitted.fit(standard, is_positive, sample_weight=weights))
        return cls(name, mean.tolist(), sd.tolist(), numbers)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1 for each row: the library's probability or, for the SVM, the logistic of its margin."""
        standard, numbers = np.nan_to_num((values - self.mean) / self.sd), self.numbers
        if self.name == "svm":
            distances = [((standard - vector) ** 2).mean(axis=1) for vector in numbers["vectors"]]
            standard = np.exp(-np.column_stack(distances))
        if self.name == "mlp":
            units = [(standard * unit[:-1]).sum(axis=1) + unit[-1] for unit in numbers["hidden"]]
            standard = np.column_stack(units).clip(0)
        if self.name == "naive_bayes":
            squares = ((standard[:, None] - numbers["means"]) ** 2 / numbers["variances"]).sum(axis=2)
            margins = (squares[:, 0] - squares[:, 1]) / 2 + numbers["intercept"]
        elif "weights" in numbers:
            margins = (standard * numbers["weights"]).sum(axis=1) + numbers["intercept"]
        elif "booster" in numbers:
            margins = _booster_margins(self.name, numbers["booster"], standard)
        else:
            margins = Forest(**numbers["forest"]).scores(standard)
        is_share = self.name in ("random_forest", "extra_trees", "decision_tree")
        return margins if is_share else (0.5 + np.tanh(margins / 2) / 2).round(12)


def _numbers(name: str, fitted: Any) -> dict[str, Any]:
    if name in ("logistic_regression", "svm"):
        weights = fitted.dual_coef_ if name == "svm" else fitted.coef_
        arrays = {"weights": weights[0], "intercept": fitted.intercept_[0]}
        arrays |= {"vectors": fitted.support_vectors_} if name == "svm" else {}
        return {key: array.round(9).tolist() for key, array in arrays.items()}
    if name == "mlp":
        hidden = np.vstack([fitted.coefs_[0], fitted.intercepts_[0]]).T  # A unit's weights, then its intercept.
        arrays = {"hidden": hidden, "weights": fitted.coefs_[1][:, 0], "intercept": fitted.intercepts_[1][0]}
        return {key: array.round(9).tolist() for key, array in arrays.items()}
    if name == "naive_bayes":
        variances = fitted.var_.clip(1e-9)
        negative, positive = np.log(fitted.class_prior_) - np.log(variances).sum(axis=1) / 2
        return {"means": fitted.theta_.tolist(), "variances": variances.tolist(), "intercept": positive - negative}
    if name == "lightgbm":
        return {"booster": fitted.booster_.model_to_string()}
    if name == "xgboost":
        return {"booster": fitted.get_booster().save_raw("json").decode()}
    trees = [tree_of(each.tree_) for each in getattr(fitted, "estimators_", [fitted])]
    if name == "adaboost":
        # A forest averages its leaves, so each holds its stump's vote times the number of stumps.
        votes = 2 * len(trees) * fitted.estimator_weights_ / fitted.estimator_weights_.sum()
        trees = [
            tree._replace(value=np.where(tree.value > 0.5, vote, -vote))
            for tree, vote in zip(trees, votes, strict=False)
        ]
    return {"forest": vars(Forest.of(trees))}


def _booster_margins(name: str, text: str, values: np.ndarray) -> np.ndarray:
    if name == "lightgbm":
        return np.asarray(_lightgbm().Booster(model_str=text).predict(values, raw_score=True, num_threads=1))
    from xgboost import Booster

    booster = Booster({"nthread": 1}, model_file=bytearray(text.encode()))
    return np.asarray(booster.inplace_predict(values, predict_type="margin"), dtype=float)
