"""What one model gains over another on the same patients: the table ``gains``, and a sentence on it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.studies.core.evaluation import inflation_of
from ov_assets.studies.core.outcomes.base import MIN_PATIENTS, Outcome, Predictions, Protocol
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.patients import cohort_parts

CLINICAL, COMBINED = "clinical", "combined"
"""The model of the covariates, and the stack of it and every assay's."""
_BASELINE = {"score": "baseline_score", "call": "baseline_call"}


def without(name: str) -> str:
    """The name of the stack that lacks one model."""
    return f"without {name}"


def only_as_baseline(scored: pd.DataFrame) -> pd.DataFrame:
    """An entry of `Predictions` that `paired_gains` reads, and that gets no rows of its own in other tables."""
    return scored[list(_BASELINE)].rename(columns=_BASELINE)


def usual_pairs(models: Iterable[str]) -> list[tuple[str, str]]:
    """Each assay against the covariates; and the stack against each of its models, and against itself without it."""
    parts = list(models)
    over_clinical = [(name, CLINICAL) for name in parts if name != CLINICAL]
    return [*((COMBINED, other) for other in (*parts, *map(without, parts))), *over_clinical]


def paired_gains(
    samples: pd.DataFrame,
    predictions: Predictions,
    outcome: Outcome,
    protocol: Protocol,
    pairs: Iterable[tuple[str, str]],
) -> Results:
    """Rows of ``gains`` for each model and baseline that are both among the predictions, on the samples of both."""
    rows = []
    for model, baseline in pairs:
        if model not in predictions or baseline not in predictions:
            continue
        other = predictions[baseline].rename(columns=_BASELINE)[list(_BASELINE.values())]
        both = samples.join(predictions[model][list(_BASELINE)], how="inner").join(other, how="inner")
        for cohort, part in cohort_parts(
            both.dropna(subset=["score", "baseline_score"]), protocol == "external"
        ).items():
            if part.patient.nunique() >= MIN_PATIENTS and not np.isnan((gain := outcome.gain(part)).value):
                rows.append((model, baseline, protocol, cohort, outcome.metric, *gain.inflated(inflation_of(protocol))))
    columns = ["model", "baseline", "protocol", "cohort", "metric", *Estimate._fields]
    return Results(tables={"gains": pd.DataFrame(rows, columns=columns)})


def overall_gains(results: Results, protocol: str) -> pd.DataFrame:
    """One row for each model and baseline, which are its index: pooled, or of the only cohort."""
    return (
        results.table("gains", protocol=protocol)
        .drop_duplicates(["model", "baseline"])
        .set_index(["model", "baseline"])
    )


def gain_sentence(results: Results, protocol: str, model: str = COMBINED, baseline: str = CLINICAL) -> str:
    """Whether the model beats the baseline, or nothing if they were not compared."""
    if (model, baseline) not in (gains := overall_gains(results, protocol)).index:
        return ""
    gain = gains.loc[model, baseline]
    verb = "beats" if gain.ci_low > 0 else "does worse than" if gain.ci_high < 0 else "does not clearly beat"
    numbers = f"{gain.value:+z.3f} (95% CI {gain.ci_low:z.3f} to {gain.ci_high:z.3f})".replace("-", "−")
    place = "In validation" if protocol == "external" else "In the training cohorts"
    return (
        f"{place}, the {model} model {verb} the {baseline} model: on the same {gain.n:,} samples, the {protocol} "
        f"{METRICS[gain.metric]} differs by {numbers}."
    )
