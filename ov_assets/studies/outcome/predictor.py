"""What an outcome study learns: a model for the covariates and for each assay, and the stacks of their scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.arrays import Array
from ov_assets.methods.classifiers.learners import LEARNERS, RIDGE, Path, Rule, best_learner
from ov_assets.methods.classifiers.ridge import Task
from ov_assets.methods.classifiers.stacking import Loss, Stack, class_loss, log_probabilities, squared_loss
from ov_assets.methods.evaluation.batches import comparison_strata
from ov_assets.methods.preprocessing.normal_scores import Normaliser
from ov_assets.studies.core import Multiclass, Predictions
from ov_assets.studies.core.assays import Values, can_learn
from ov_assets.studies.core.gains import CLINICAL, COMBINED, only_as_baseline, without
from ov_assets.studies.outcome.settings import ALL_FEATURES, FINAL, PredictionSettings
from ov_assets.studies.shared.scoring.assays import LEAST_SHARE

PROBABILITY = "probability_"
"""With a class's name, a column of a prediction."""
CLEAR_LEAD = 1.25
"""How many times as probable as any other a class must be for a clear call."""
_UNLIKE = 1.5
"""How many times as far from the mean as 99% of the training samples a sample may lie."""


@dataclass(frozen=True)
class Part:
    """One assay's model, or the covariates'.

    Attributes:
        means: Those of the standardised features, about which the rule learned. Cutting off a rare feature's large
            values moves its mean from zero, and thousands of mutations move the same way.
        farthest: The most that a sample's features may deviate.
    """

    features: list[str]
    normaliser: Normaliser
    means: Array
    learner: str
    rule: Rule
    farthest: float

    @classmethod
    def fit(
        cls, values: pd.DataFrame, task: Task, paths: Mapping[str, Path], most: int | None, seed: int
    ) -> tuple[Self, np.ndarray]:
        """It also gives the samples' held-out scores."""
        numbers = values.to_numpy(float)
        standard = (normaliser := Normaliser.fit(numbers))(numbers)
        learner, selected, rule, held_out = best_learner(standard, task, paths, most, seed)
        if len(selected) < numbers.shape[1]:
            normaliser, standard = Normaliser.fit(numbers[:, selected]), standard[:, selected]
        means = task.weights @ standard / task.weights.sum()
        farthest = _UNLIKE * np.quantile(_deviation(standard - means), 0.99)
        return cls(values.columns[selected].tolist(), normaliser, means, learner, rule, float(farthest)), held_out

    def standard(self, values: pd.DataFrame) -> np.ndarray:
        return self.normaliser(self._numbers(values)) - self.means

    def scores(self, values: pd.DataFrame, least_share: float) -> tuple[np.ndarray, np.ndarray]:
        """NaN for a sample with too few values; and whether each is unlike the training samples."""
        standard, share = self.standard(values), np.isfinite(self._numbers(values)).mean(axis=1)
        has_it = share >= max(least_share, 1e-9)
        is_unlike = has_it & (_deviation(standard) > self.farthest * np.sqrt(share))
        return np.where(has_it[:, None], self.rule.scores(standard), np.nan), is_unlike

    def _numbers(self, values: pd.DataFrame) -> np.ndarray:
        """A fold's values have all the features, of which a panel has some."""
        return np.asarray(values if values.shape[1] == len(self.features) else values[self.features], float)


def _deviation(standard: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", standard, standard) / standard.shape[1]))


@dataclass(frozen=True)
class Blend:
    """The stack of some of the parts."""

    parts: list[str]
    stack: Stack


@dataclass(frozen=True)
class Predictor:
    """Everything that is fitted to the training samples.

    Attributes:
        blends: By the model's name in the results. The last is the registered one.
        shares: Of each class in training. A number has none.
        mean: Of a number in training, as is its ``sd``.
    """

    parts: dict[str, Part]
    blends: dict[str, Blend]
    shares: dict[str, float]
    mean: float = 0.0
    sd: float = 1.0

    def predict(self, values: Values) -> Predictions:
        """``score``, ``call``, ``is_unclear``, ``is_unlike`` and each class's probability, by every model."""
        index, (scores, is_unlike), predictions = next(iter(values.values())).index, self._scores(values), {}
        for name, blend in self.blends.items():
            margins = blend.stack.margins(np.stack([scores[it] for it in blend.parts], axis=1))
            rows = self._called(margins).assign(is_unlike=np.any([is_unlike[it] for it in blend.parts], axis=0))
            rows = rows.assign(is_unclear=(rows.is_unclear | rows.is_unlike) & rows.call.notna()).set_axis(index)
            predictions[name] = only_as_baseline(rows) if name.startswith(without("")) else rows.dropna(subset="score")
        return {FINAL: rows} | predictions

    def effects(self, values: Values, name: str, groups: np.ndarray) -> np.ndarray:
        """One sample's score, less what it would be if a group of one part's features were average.

        Args:
            groups: Masks, (groups, features).
        """
        blend, part = list(self.blends.values())[-1], self.parts[name]
        altered = np.where(np.vstack([np.zeros_like(groups[:1]), groups]), 0, part.standard(values[name]))
        scores = {it: np.repeat(own, len(altered), axis=0) for it, own in self._scores(values)[0].items()}
        scores[name] = part.rule.scores(altered)
        rows = self._called(blend.stack.margins(np.stack([scores[it] for it in blend.parts], axis=1)))
        moved = rows[PROBABILITY + rows.call[0] if len(self.shares) > 2 else "score"].to_numpy()
        return np.asarray(moved[0] - moved[1:])

    def _scores(self, values: Values) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        index, scores, is_unlike = next(iter(values.values())).index, {}, {}
        for name, part in self.parts.items():
            own = values[name] if name in values else pd.DataFrame(np.nan, index, part.features)
            scores[name], is_unlike[name] = part.scores(own, LEAST_SHARE * (name != CLINICAL))
        return scores, is_unlike

    def _called(self, margins: np.ndarray) -> pd.DataFrame:
        """The call is the class whose probability most exceeds its share, so that a rare class gets calls too."""
        if not self.shares:
            return pd.DataFrame({"score": self.mean + self.sd * margins[:, 0], "call": None, "is_unclear": False})
        is_scored = np.isfinite(margins).all(axis=1)
        probabilities = np.exp(log_probabilities(np.nan_to_num(margins)))
        ratios = probabilities / np.array(list(self.shares.values())).clip(1e-9)
        is_call = ratios.argmax(axis=1)[:, None] == np.arange(len(self.shares))
        leads = [
            each[is_call] / np.where(is_call, 0, each).max(axis=1).clip(1e-300) for each in (probabilities, ratios)
        ]
        rows = {
            "score": probabilities[:, 1] if len(self.shares) == 2 else probabilities[is_call],
            "call": pd.array(np.take(list(self.shares), is_call.argmax(axis=1)), "str"),
            **{PROBABILITY + name: column for name, column in zip(self.shares, probabilities.T, strict=True)},
        }
        return pd.DataFrame(rows).where(pd.Series(is_scored), axis=0).assign(is_unclear=np.minimum(*leads) < CLEAR_LEAD)


def fitted_predictors(
    values: Values,
    samples: pd.DataFrame,
    settings: PredictionSettings,
    compares: bool = True,
    own_paths: Mapping[str, Path] | None = None,
) -> dict[str, Predictor]:
    """``final``, and beside a panel the predictor that may use ``all_features``. None if the samples are too few.

    Args:
        compares: Fit the blends that the registered one is compared with, too.
        own_paths: By name, learners that each get a predictor like ``final``, in which they take the others' place.
    """
    task, loss, scale = _task(samples, settings)

    def fitted(
        sizes: Mapping[str, int | None], paths: Mapping[str, Path], known: Mapping[str, tuple[Part, np.ndarray]]
    ) -> dict[str, tuple[Part, np.ndarray]]:
        parts = {}
        for name, most in sizes.items():
            has_it = np.isfinite(values[name].to_numpy(float)).any(axis=1)
            if name in known and (most is None or most >= len(known[name][0].features)):
                parts[name] = known[name]
            elif can_learn(has_it, task.folds):
                held_out, own = np.full(task.targets.shape, np.nan), values[name]
                learners = paths if name != CLINICAL or len(values) == 1 else {RIDGE: LEARNERS[RIDGE]}
                part, held_out[has_it] = Part.fit(
                    own if has_it.all() else own[has_it], task[has_it], learners, most, settings.seed
                )
                parts[name] = part, held_out
        return parts

    def stacked(parts: Mapping[str, tuple[Part, np.ndarray]]) -> Predictor:
        groups = {name: [name] for name in parts}
        if len(values) > 1:
            groups |= {without(name): [it for it in parts if it != name] for name in parts if len(parts) > 2}
            groups[COMBINED] = list(parts)
        blends = {}
        for name, names in list(groups.items())[0 if compares else -1 :]:
            held_out = np.stack([parts[it][1] for it in names], axis=1)
            has_any = np.isfinite(held_out).any(axis=(1, 2))
            blends[name] = Blend(names, Stack.fit(held_out[has_any], loss(has_any)))
        return Predictor({name: part for name, (part, _) in parts.items()}, blends, *scale)

    competitors = {name: LEARNERS[name] for name in settings.competitors}
    sizes: dict[str, int | None] = dict.fromkeys(values)
    if not (whole := fitted(sizes, competitors, {})):
        return {}
    predictors = {FINAL: stacked(whole)}
    if settings.max_features:
        sizes = _panel_sizes(predictors[FINAL], settings.max_features)
        predictors = {FINAL: stacked(fitted(sizes, competitors, whole)), ALL_FEATURES: predictors[FINAL]}
    return predictors | {name: stacked(fitted(sizes, {name: path}, {})) for name, path in (own_paths or {}).items()}


def _task(
    samples: pd.DataFrame, settings: PredictionSettings
) -> tuple[Task, Callable[[np.ndarray], Loss], tuple[dict[str, float], float, float]]:
    """What the parts learn; the loss of a stack on some of the samples; and the last fields of a `Predictor`."""
    outcome, patients = settings.target, samples.patient.to_numpy()
    strata = comparison_strata(pd.factorize(samples.cohort)[0], pd.factorize(samples.stratum)[0])
    if isinstance(outcome, Multiclass):
        classes = samples.group.to_numpy(int)
        task = Task.of_classes(classes, patients, strata, settings.seed, len(outcome.classes))
        # A batch of one class shows nothing of how scores go with class.
        weights = task.weights * (pd.Series(classes).groupby(strata).transform("nunique") > 1).to_numpy().clip(1e-6)
        shares = np.bincount(classes, weights, len(outcome.classes)) / weights.sum()
        named = dict(zip(outcome.names, shares.tolist(), strict=True))
        return task, lambda rows: class_loss(classes[rows], weights[rows]), (named, 0.0, 1.0)
    numbers = samples.value.to_numpy(float)[:, None]
    task = Task.of_number(Normaliser.fit(numbers)(numbers)[:, 0], patients, strata, settings.seed)
    mean, sd = float(numbers.mean()), float(numbers.std()) or 1.0
    return task, lambda rows: squared_loss((numbers[rows, 0] - mean) / sd, task.weights[rows]), ({}, mean, sd)


def _panel_sizes(unlimited: Predictor, total: int) -> dict[str, int | None]:
    """The features go to the assays in proportion to their weights in the stack. The covariates do not count."""
    blend = list(unlimited.blends.values())[-1]
    weights = {name: it for name, it in zip(blend.parts, blend.stack.weights, strict=True) if name != CLINICAL}
    sizes = dict.fromkeys(weights, 0)
    for _ in range(min(total, sum(len(unlimited.parts[name].features) for name in weights))):
        has_room = [name for name in weights if sizes[name] < len(unlimited.parts[name].features)]
        sizes[max(has_room, key=lambda name: weights[name] / (sizes[name] + 1))] += 1
    return {name: sizes.get(name) for name in blend.parts if sizes.get(name) != 0}
