"""A `Dataset`'s samples with classes, as the methods take them and as messages count them."""

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.folds import Labels
from ov_assets.studies.shared.patients import across_batches

MIN_PATIENTS = 3
"""In each class: one to test on, and two for the folds within a fold."""
_MOST_STRATA = 4


def labels_of(samples: pd.DataFrame) -> Labels:
    return Labels.of(samples.is_positive.to_numpy(), samples.patient.to_numpy(), samples.stratum.to_numpy())


def for_auc(samples: pd.DataFrame, scores: np.ndarray) -> tuple[np.ndarray, Labels]:
    """Scores and labels, for an AUC that owes nothing to batch. Ranks keep a batch's skew from passing for a shift."""
    is_positive, ranks = samples.is_positive.to_numpy(), pd.DataFrame(scores).rank().to_numpy().reshape(scores.shape)
    ranks, strata = across_batches(samples, ranks, is_positive)
    return ranks, Labels.of(is_positive, samples.patient.to_numpy(), strata)


def can_train(labels: Labels, least: int = MIN_PATIENTS) -> bool:
    """Whether each class has so many patients in the strata that hold both."""
    return bool(
        labels.is_comparable.any() and labels[labels.is_comparable].class_sizes.sum(axis=0).min().round() >= least
    )


def class_counts(samples: pd.DataFrame) -> str:
    """For a message: ``lab (12 tumor, 3 healthy), ...``. Many batches are summed by the classes that they hold."""

    def described(name: object, truths: pd.Series) -> str:
        return f"{name} ({', '.join(f'{count} {truth}' for truth, count in truths.value_counts().items())})"

    by_stratum = samples.groupby("stratum", sort=False).truth
    if by_stratum.ngroups <= _MOST_STRATA:
        return ", ".join(described(*each) for each in by_stratum)
    held = by_stratum.transform("first").radd("only ").where(by_stratum.transform("nunique") == 1, "both classes")
    return ", ".join(
        described(f"{(count := rows.stratum.nunique())} batch{'es' * (count > 1)} with {classes}", rows.truth)
        for classes, rows in samples.groupby(held, sort=False)
    )
