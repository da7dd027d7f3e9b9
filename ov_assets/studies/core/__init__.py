"""The centre of every study: a `Dataset`, an `Outcome`, `evaluate`, and the `Analysis`. Nothing here knows a kind.

A sample goes from its cohort into a `Dataset` (`samples`), into a fold (`folds`), through an estimator (`evaluation`)
or the registered model (`external`), and into the report's first sentence (`verdict`).
"""

from ov_assets.studies.core.analysis import Analysis, Step
from ov_assets.studies.core.dataset import Dataset
from ov_assets.studies.core.evaluation import cross_validate, evaluate, evaluate_predictions
from ov_assets.studies.core.external import CannotValidate, evaluate_external
from ov_assets.studies.core.folds import Folds
from ov_assets.studies.core.opening import Opening, model_opening
from ov_assets.studies.core.outcomes.base import Outcome, Predictions, Protocol
from ov_assets.studies.core.outcomes.binary import Binary
from ov_assets.studies.core.outcomes.classes import Multiclass, Ordinal
from ov_assets.studies.core.outcomes.continuous import Continuous
from ov_assets.studies.core.outcomes.survival import Survival

__all__ = [
    "Analysis",
    "Binary",
    "CannotValidate",
    "Continuous",
    "Dataset",
    "Folds",
    "Multiclass",
    "Opening",
    "Ordinal",
    "Outcome",
    "Predictions",
    "Protocol",
    "Step",
    "Survival",
    "cross_validate",
    "evaluate",
    "evaluate_external",
    "evaluate_predictions",
    "model_opening",
]
