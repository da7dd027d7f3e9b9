"""An outcome of two classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.classifiers.fitted import THRESHOLD
from ov_assets.methods.evaluation.delong import delong
from ov_assets.methods.evaluation.metrics import Estimate, Z, auc, auc_estimate, call_estimates, roc_curve
from ov_assets.studies.core.outcomes.base import BATCHES, Predictions, Protocol, numbers_in
from ov_assets.studies.core.outcomes.classes import Multiclass
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import cohort_parts
from ov_assets.studies.shared.samples import can_train, class_counts, for_auc, labels_of


@dataclass(frozen=True)
class Binary(Multiclass):
    """The negative class and then the positive one. Samples also get ``is_positive``, and a score rises with it."""

    columns: ClassVar[tuple[str, ...]] = ("group", "is_positive")
    metric: ClassVar[str] = "auc"
    intervals: ClassVar[str] = (
        f"{BATCHES} Intervals are 95%: Newcombe's for an AUC and Wilson's for a proportion, "
        "with the variance doubled under cross-validation."
    )

    @property
    def task(self) -> tuple[str, str]:
        return "tell", " from ".join(self.names[::-1])

    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        return super().read(sheet).assign(is_positive=lambda rows: rows.group == 1)

    def as_learned(self, positive: str, negative: str) -> Self:
        """Under a frozen model's names. ov.toml may have added others since, but swapped ones would invert the AUC."""
        for learned, others in zip((positive, negative), self.classes, strict=True):
            if crossed := [name for name in others if name.casefold() in learned.casefold().split(" or ")]:
                raise InputError(
                    f"The frozen model tells {positive} from {negative}, and ov.toml now puts {listed(crossed)} on the "
                    "other side. Restore `positive` and `negative`, or take out `freeze`."
                )
        return replace(self, classes=((negative,), (positive,)))

    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        estimates = {}
        if self.is_comparable(rows).any():
            estimates["auc"] = auc_estimate(*for_auc(rows, rows.score.to_numpy()), inflation)
        if len(called := rows.dropna(subset="call")):
            calls = (called.call == called.truth) == called.is_positive
            estimates |= call_estimates(calls.to_numpy(bool), labels_of(called), inflation)
        return estimates

    def gain(self, rows: pd.DataFrame) -> Estimate:
        scores, labels = for_auc(rows, rows[["score", "baseline_score"]].to_numpy())
        value, error = delong(scores[:, 0], scores[:, 1], labels)
        return Estimate(value, value - Z * error, value + Z * error, int(labels.is_comparable.sum()))

    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """Each model's ROC curve, for the samples that the first one scores."""
        from ov_assets.reports.figures import roc_plot

        scored = samples.loc[samples.index.intersection(next(iter(predictions.values())).score.dropna().index)]
        parts = cohort_parts(scored, by_cohort=protocol == "external")
        curves = {f"{cohort} (n = {len(rows)})": roc_curves(rows, predictions) for cohort, rows in parts.items()}
        panels = {title: panel for title, panel in curves.items() if panel}
        return Results(pictures={f"roc_{protocol}": roc_plot(panels)} if panels else {})

    def is_comparable(self, samples: pd.DataFrame) -> np.ndarray:
        return labels_of(samples).is_comparable

    def can_train(self, samples: pd.DataFrame) -> bool:
        return can_train(labels_of(samples))

    def check_training(self, samples: pd.DataFrame, sheet: pd.DataFrame, where: str | None) -> list[Finding]:
        if samples.group.nunique() < 2:
            present = samples.group.iloc[0]
            condition = f' that meet where = "{where}"' if where else ""
            raise InputError(
                f'The training samples{condition} are of one class only: {len(samples)} are "{self.names[present]}" '
                f'and none is "{self.names[1 - present]}". The values of {self.column} in `train` are '
                f"{listed(sheet[self.column].dropna().unique(), 10)}. Check the classes in ov.toml, or add a cohort "
                "with both."
            )
        findings = super().check_training(samples, sheet, where)
        for stratum, rows in samples[~self.is_comparable(samples)].groupby("stratum", sort=False):
            message = (
                f"{stratum} holds only {rows.truth.iloc[0]} samples ({len(rows)}). Class cannot be told from batch "
                "there, so they do not train the classifier, and add nothing to its AUC."
            )
            findings.append(Finding("one_class_batch", "warning", message, rows.cohort.iloc[0]))
        return findings

    def why_no_metric(self, samples: pd.DataFrame) -> str:
        if samples.truth.nunique() == 1:
            return f"all its samples are {samples.truth.iloc[0]}"
        return f"the classes are compared within a batch, and it has {class_counts(samples)}"

    def _scores(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities[:, 1]


@dataclass(frozen=True)
class Cut(Binary):
    """A number as two classes, of which the second is from the ``cut`` on."""

    cut: float = 0.0

    @property
    def reads_text(self) -> bool:
        return False

    @property
    def task(self) -> tuple[str, str]:
        return "tell", f"high from low {self.column} (cut at {self.cut:g})"

    def _written(self, sheet: pd.DataFrame) -> pd.Series:
        numbers = numbers_in(sheet, self.column)
        return (numbers >= self.cut).map(dict(zip((False, True), self.names, strict=True))).where(numbers.notna(), "")


def roc_curves(samples: pd.DataFrame, predictions: Predictions) -> dict[str, pd.DataFrame]:
    """For `roc_plot`: the curve of each model that has one on these samples, labelled with its AUC."""
    curves = {}
    for name, scores in predictions.items():
        rows = samples.join(scores.score.dropna(), how="inner")
        if labels_of(rows).is_comparable.any():
            compared = for_auc(rows, rows.score.to_numpy())
            curves[f"{name}: {auc(*compared):.3f}"] = roc_curve(*compared)
    return curves


def binary_calls(
    scores: np.ndarray, classes: Sequence[str], index: pd.Index, threshold: float = THRESHOLD
) -> pd.DataFrame:
    """``score`` and ``call``: the first of the ``classes`` above the threshold, and none without a score."""
    calls = pd.Series(np.where(scores > threshold, *classes), index, dtype="str")
    return pd.DataFrame({"score": scores, "call": calls.mask(np.isnan(scores))}, index)
