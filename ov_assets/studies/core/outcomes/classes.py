"""Outcomes that are classes."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.gains import balanced_accuracy_gain
from ov_assets.methods.evaluation.metrics import Estimate, class_estimates
from ov_assets.studies.core.outcomes.base import Outcome, Predictions, Protocol, shown_calls
from ov_assets.studies.core.outcomes.continuous import spearman_of
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import across_batches
from ov_assets.studies.shared.reporting.sentences import series
from ov_assets.studies.shared.samples import MIN_PATIENTS, class_counts


def class_key(value: object) -> str:
    """What two spellings of one value share. Letter case and spaces do not count, `_` is a space, and 3.0 is 3."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(str(value).casefold().replace("_", " ").split()))


@dataclass(frozen=True)
class Multiclass(Outcome):
    """Classes without an order. A sample's ``group`` is the position of its class.

    Attributes:
        column: A field, or a column of the sheets.
        classes: For each class, the values that belong to it, in any letter case.
        named_by_first: A class has the name of its first value, and not of all.
    """

    column: str
    classes: tuple[tuple[str, ...], ...]
    named_by_first: bool = False

    columns: ClassVar[tuple[str, ...]] = ("group",)
    metric: ClassVar[str] = "balanced_accuracy"
    intervals: ClassVar[str] = (
        "The balanced accuracy was rescaled so that calls by cohort or batch alone give chance. Intervals are 95%, and "
        "Wilson's, with the variance doubled under cross-validation."
    )

    @property
    def names(self) -> list[str]:
        """What results call the classes."""
        return [values[0] if self.named_by_first else " or ".join(values) for values in self.classes]

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def reads_text(self) -> bool:
        return True

    @property
    def chance(self) -> float:
        return 1 / len(self.classes)

    @property
    def task(self) -> tuple[str, str]:
        return "tell", f"{series(self.names)} apart"

    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        positions = {class_key(value): at for at, values in enumerate(self.classes) for value in values}
        rows = self._written(sheet).map(class_key).map(positions).dropna().astype(int).to_frame("group")
        return rows.assign(truth=self.truth(rows))

    def truth(self, samples: pd.DataFrame) -> np.ndarray:
        return np.take(self.names, samples.group.to_numpy(int))

    def target(self, samples: pd.DataFrame) -> pd.Series:
        return samples.group

    def strata(self, samples: pd.DataFrame) -> np.ndarray:
        return np.asarray(samples.group)

    def most_folds(self, samples: pd.DataFrame) -> int:
        """The patients of the smallest class."""
        return int(samples.groupby("group").patient.nunique().reindex(range(len(self.classes)), fill_value=0).min())

    def predict(self, estimator: Any, features: pd.DataFrame) -> pd.DataFrame:
        return self.from_probabilities(estimator.predict_proba(features), features.index)

    def from_probabilities(self, probabilities: np.ndarray, index: pd.Index) -> pd.DataFrame:
        """``score`` and ``call``, from samples by classes. The call is the most probable class."""
        if probabilities.shape[1] != len(self.classes):
            raise InputError("A fold leaves a class without a patient to train on. Add patients, or merge classes.")
        calls = np.take(self.names, probabilities.argmax(axis=1))
        return pd.DataFrame({"score": self._scores(probabilities), "call": calls}, index)

    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        called = rows.dropna(subset="call")
        is_right = (called.call == called.truth).to_numpy(bool)
        groups, luck = called.group.to_numpy(int), None
        if called.stratum.nunique() > 1:
            calls = (called.call.to_numpy(object)[:, None] == self.names).astype(float)
            adjusted, strata = across_batches(called, calls, np.eye(len(self.classes))[groups])
            shares = calls - adjusted + pd.DataFrame(adjusted).groupby(strata).transform("mean").to_numpy()
            luck = shares[np.arange(len(groups)), groups]
        estimates = class_estimates(is_right, groups, called.patient.nunique(), inflation, luck)
        # Without one of the classes, chance would give another balanced accuracy.
        return estimates if called.group.nunique() == len(self.classes) else {"accuracy": estimates["accuracy"]}

    def gain(self, rows: pd.DataFrame) -> Estimate:
        is_right = rows[["call", "baseline_call"]].eq(rows.truth, axis=0).to_numpy(bool)
        return balanced_accuracy_gain(is_right, rows.group.to_numpy(int), rows.patient.to_numpy())

    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """The confusion matrix."""
        from ov_assets.reports.figures.performance.confusion import confusion_plot

        if (rows := samples.join(shown_calls(predictions["final"]).dropna(), how="inner")).empty:
            return Results()
        calls = list(dict.fromkeys([*self.names, *rows.call]))
        counts = pd.crosstab(rows.truth, rows.call).reindex(index=self.names, columns=calls, fill_value=0)
        return Results(pictures={f"confusion_{protocol}": confusion_plot(counts)})

    def can_train(self, samples: pd.DataFrame) -> bool:
        return self.most_folds(samples) >= MIN_PATIENTS

    def check_training(self, samples: pd.DataFrame, sheet: pd.DataFrame, where: str | None) -> list[Finding]:
        if samples.group.nunique() > 1 and (samples.groupby("stratum").group.nunique() == 1).all():
            raise InputError(
                f"Batch is confounded with class: {class_counts(samples)}. A difference between the classes cannot be "
                "told from one between cohorts or batches. Add a cohort or batch that holds more than one class."
            )
        if not self.can_train(samples):
            lacks_a_class = samples.group.nunique() < len(self.classes) and self.column in sheet
            raise InputError(
                f"Cross-validation needs {MIN_PATIENTS} patients of each class ({listed(self.names, 20)}), in cohorts "
                f"and batches that hold more than one. The samples are: {class_counts(samples)}; replicates count once."
                + (f" {self.why_none_known(sheet)}" if lacks_a_class else "")
            )
        return []

    def why_unknown(self, sheet: pd.DataFrame) -> pd.Series:
        written = self._written(sheet)
        return f"its {self.column} is " + ('"' + written + '"').where(written != "", "not given")

    def why_none_known(self, sheet: pd.DataFrame) -> str:
        written = self._written(sheet)
        if not written.any():
            advice = f'Give it a sample sheet, and name the column with fields.{self.column} = "COLUMN".'
            return f"It has no {self.column}. {advice * (self.column in SAMPLE_DTYPES)}".strip()
        counts = listed((f'"{name}" ({count})' for name, count in written.value_counts().items()), 10)
        return f"Its values of {self.column} are {counts}; the classes are {series(self.names)}."

    def why_no_metric(self, samples: pd.DataFrame) -> str:
        return f"it takes a call of every class, and it has {class_counts(samples)}"

    def _written(self, sheet: pd.DataFrame) -> pd.Series:
        """As text, in which a stage of 3.0 is "3"."""
        return sheet[self.column].convert_dtypes().astype("str").fillna("")

    def _scores(self, probabilities: np.ndarray) -> np.ndarray:
        """The probability of the call."""
        return np.asarray(probabilities.max(axis=1))


@dataclass(frozen=True)
class Ordinal(Multiclass):
    """Classes from the lowest to the highest. A score should rise with a sample's ``value``.

    That is the position of its class, unless a study that cut a number into the classes puts the number there.
    """

    columns: ClassVar[tuple[str, ...]] = ("group", "value")

    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        return super().read(sheet).assign(value=lambda rows: rows.group.astype(float))

    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        return super().metrics(rows, inflation) | {"spearman": spearman_of(rows, inflation)}

    def _scores(self, probabilities: np.ndarray) -> np.ndarray:
        """The expected position."""
        return np.asarray(probabilities @ np.arange(len(self.classes)))
