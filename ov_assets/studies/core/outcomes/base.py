"""What folds, metrics and verdicts need to know of an outcome."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.batches import MANY_BATCHES
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.studies.results import Results
from ov_assets.studies.shared.scoring.flags import UNCLEAR

Protocol = Literal["nested", "external", "as_published", "training"]

Predictions = dict[str, pd.DataFrame]
"""By the name of a model, of which ``final`` is the registered one: ``score``, ``call`` and perhaps a ``note``, under
the index of the samples. Either may be missing for a sample. A frame without ``score`` gets no metrics, and is only
handed on to what describes the predictions. Where a frame says ``is_unclear``, the call counts in the metrics, and
is shown as unclear."""

MIN_PATIENTS = 10
BATCHES = (
    f"Patients were compared within a cohort and batch. With {MANY_BATCHES} batches or more they were compared within "
    "the cohort, less each batch's mean if batches differed in the score or the outcome."
)


class Outcome(ABC):
    """What a study predicts. ``samples`` is always a frame as in a `Dataset`.

    Attributes:
        columns: Those of `read` that hold the outcome. There is also ``truth``, the name of a sample's class.
        metric: The one that the verdict rests on.
        intervals: A sentence of a methods paragraph, on how the metrics were computed.
        by_cohort: Whether cross-validation gives metrics for each cohort, besides the pooled ones.
    """

    columns: ClassVar[tuple[str, ...]]
    metric: ClassVar[str]
    intervals: ClassVar[str]
    by_cohort: ClassVar[bool] = False

    @property
    @abstractmethod
    def sources(self) -> tuple[str, ...]:
        """The fields or sheet columns that it reads."""

    @property
    def reads_text(self) -> bool:
        """Whether it takes a column's cells as they are written, though they be numbers."""
        return False

    @property
    @abstractmethod
    def chance(self) -> float:
        """The `metric` of a model that knows nothing."""

    @property
    @abstractmethod
    def task(self) -> tuple[str, str]:
        """What a model does, as a verb and the rest: ``("tell", "tumor from healthy")``."""

    @abstractmethod
    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        """``truth`` and the `columns`, for those rows of a sheet whose outcome is known."""

    @abstractmethod
    def strata(self, samples: pd.DataFrame) -> np.ndarray:
        """A number for each sample, which folds spread evenly."""

    @abstractmethod
    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        """From samples with a ``score`` and a ``call``. Intervals are for a variance ``inflation`` times the usual."""

    @abstractmethod
    def gain(self, rows: pd.DataFrame) -> Estimate:
        """The `metric` of ``score`` and ``call``, less that of ``baseline_score`` and ``baseline_call``."""

    @abstractmethod
    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """Pictures of how well the predictions fit, each named ``NAME_PROTOCOL``."""

    def target(self, samples: pd.DataFrame) -> pd.Series | pd.DataFrame:
        """What an estimator gets as ``y``."""
        return samples[list(self.columns)].squeeze(axis=1)

    def predict(self, estimator: Any, features: pd.DataFrame) -> pd.DataFrame:
        """``score`` and ``call``, from one of scikit-learn's estimators that was fitted to the `target`."""
        return pd.DataFrame({"score": estimator.predict(features), "call": None}, features.index)

    def truth(self, samples: pd.DataFrame) -> np.ndarray | None:
        """The name of each sample's class, if there are classes."""
        return None

    def why_unknown(self, sheet: pd.DataFrame) -> pd.Series:
        """For rows that `read` leaves out, a clause on why."""
        return pd.Series(f"its {' or '.join(self.sources)} is not given", sheet.index)

    def why_none_known(self, sheet: pd.DataFrame) -> str:
        """A sentence for a sheet of which `read` leaves out every row."""
        return f"None has {' and '.join(self.sources)}."

    def most_folds(self, samples: pd.DataFrame) -> int:
        return int(samples.patient.nunique())

    def is_comparable(self, samples: pd.DataFrame) -> np.ndarray:
        """Whether a sample counts in the `metric`, which compares samples within a stratum."""
        return np.full(len(samples), True)

    def can_train(self, samples: pd.DataFrame) -> bool:
        return bool(samples.patient.nunique() >= MIN_PATIENTS)

    def check_training(self, samples: pd.DataFrame, sheet: pd.DataFrame, where: str | None) -> list[Finding]:
        """Findings on the training samples, or an `InputError` if nothing can be learned from them.

        Args:
            sheet: The training cohorts' rows, also those that were left out.
            where: The study's condition, for messages.
        """
        if not self.can_train(samples):
            count, sources = samples.patient.nunique(), listed(self.sources)
            raise InputError(f"Cross-validation needs {MIN_PATIENTS} patients with {sources}, and there are {count}.")
        return []

    def why_no_metric(self, samples: pd.DataFrame) -> str:
        """A clause on why these samples give no `metric`."""
        return f"its {len(samples)} samples are too few, or too alike in {listed(self.sources)}"


def shown_calls(scored: pd.DataFrame) -> pd.Series:
    """Those of one model's `Predictions`."""
    return scored.call.mask(scored.is_unclear, UNCLEAR) if "is_unclear" in scored else scored.call


def numbers_in(sheet: pd.DataFrame, column: str) -> pd.Series:
    """A field or column that must hold numbers."""
    numbers = pd.to_numeric(sheet[column], errors="coerce").astype(float)
    if len(words := sheet[column][sheet[column].notna() & ~np.isfinite(numbers)]):
        raise InputError(f'The outcome "{column}" must hold numbers, and {len(words)} of its cells do not.')
    return numbers
