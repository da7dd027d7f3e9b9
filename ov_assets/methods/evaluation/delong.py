"""Whether two scores of the same patients differ in AUC."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ov_assets.methods.differential.strata import without_replicates
from ov_assets.methods.evaluation.folds import Labels


class Difference(NamedTuple):
    """The first AUC less the second."""

    value: float
    standard_error: float

    def p_value(self, inflation: float = 1.0) -> float:
        """Two-sided, with the variance multiplied by ``inflation``. Without any variance, only equality is sure."""
        if not self.standard_error > 1e-12:
            return 1.0 if abs(self.value) < 1e-12 else np.nan
        return float(2 * ndtr(-abs(self.value) / self.standard_error / np.sqrt(inflation)))


def delong(first: np.ndarray, second: np.ndarray, labels: Labels) -> Difference:
    """Patients are compared within their stratum, and a patient's replicates are averaged.

    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837. With one stratum it equals pROC's ``roc.test``.

    Args:
        first: (samples,), one model's scores.
        second: (samples,), another's.
        labels: The `Labels` of the samples: their classes, patients and strata.

    Returns:
        The first AUC less the second as `value`, with its `standard_error` and `p_value()`.

    Example:
        >>> from ov_assets.methods.evaluation.folds import Labels
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> gain = delong(expression["G0"].to_numpy(), expression["G9"].to_numpy(), Labels.of(is_tumour))
        >>> round(gain.value, 2), gain.p_value() < 0.05
        (0.47, True)
    """
    scores, labels = without_replicates(pd.DataFrame({"first": first, "second": second}), labels)
    scores, labels = scores[labels.is_comparable], labels[labels.is_comparable]
    if not len(labels):
        return Difference(np.nan, np.nan)
    cells, positive = [labels.strata, labels.is_positive], labels.is_positive
    own, others = (labels.class_sizes[labels.strata, side.astype(int)] for side in (positive, ~positive))
    below = scores.groupby(labels.strata).rank() - scores.groupby(cells).rank()
    # For each patient: the share of the other class that the first score puts in order, less the second's.
    gains = (below["first"] - below["second"]) / others * np.where(positive, 1, -1)
    weights = others / (own + others)  # As in `Labels.pair_weights`.
    pairs = weights[positive].sum()
    value = float((gains * weights)[positive].sum() / pairs)
    # A patient who is alone in a class and stratum can only be held against the whole.
    deviations = gains - gains.groupby(cells).transform("mean").where(own > 1, value)
    variance = ((deviations * weights / pairs) ** 2 * own / (own - 1).clip(1)).sum()
    return Difference(value, float(np.sqrt(variance)))
