"""The steps that hold the groups against new patients and published subtypes. Nothing here feeds the model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.methods.evaluation.metrics import proportion
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import once, with_pooled
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS, Centroids
from ov_assets.studies.subtypes.outcome_steps import Calls, published
from ov_assets.studies.subtypes.scoring import scaled_patients, scores_of, subtype_patients
from ov_assets.studies.subtypes.settings import SubtypeSettings

CLEAR = f"{CONSENSUS} (clear)"


def separation(calls: Calls, train: list[Cohort], validation: list[Cohort], settings: SubtypeSettings) -> Results:
    """Heatmaps of the panel by group, and whether gaps part the groups in the validation patients too."""
    from ov_assets.methods.clustering.consensus import gap_p_value
    from ov_assets.reports import figures

    fitted = calls.model.predictors[CONSENSUS]
    assert isinstance(fitted, Centroids)
    scored = once(calls.of(CONSENSUS)).sort_values(["nearest", "score"], ascending=[True, False])
    genes = np.lexsort((-fitted.matrix.max(axis=0), fitted.matrix.argmax(axis=0)))
    pictures = {}
    for role, cohorts in (("training", train), ("validation", validation)):
        patients = scored[scored.cohort.isin([cohort.name for cohort in cohorts])]
        if patients.empty:
            continue
        values = scaled_patients(calls.model, cohorts, calls.samples).reindex(patients.index)
        tracks = patients[["call", *["cohort"] * (patients.cohort.nunique() > 1)]].rename(columns=str.capitalize)
        pictures[f"groups_{role}"] = figures.heatmap(values.iloc[:, genes].dropna(axis=1, how="all"), tracks)
    gaps = [
        (cohort, gap_p_value(values.to_numpy(), nearest, fitted.matrix), len(values))
        for cohort, values, nearest in _validation_patients(calls, train, validation, settings)
    ]
    return Results(tables={"group_gaps": pd.DataFrame(gaps, columns=["cohort", "gap_p_value", "n"])}, pictures=pictures)


def replication(calls: Calls, train: list[Cohort], validation: list[Cohort], settings: SubtypeSettings) -> Results:
    """Stability in the validation patients: whether clustering them afresh, on the panel, gives the model's groups."""
    from ov_assets.methods.clustering.consensus import Consensus, components

    count, estimates = len(calls.model.predictors[CONSENSUS].groups), {}
    for cohort, values, nearest in _validation_patients(calls, train, validation, settings):
        if len(values) >= MIN_SAMPLES:
            afresh = Consensus.of(components(values.fillna(0).to_numpy()), count, settings.resamples, settings.seed)
            estimates[cohort] = {"stability": afresh.stability(nearest)}
    return Results(tables={"performance": performance_rows(estimates, "final", "external")})


def _validation_patients(
    calls: Calls, train: list[Cohort], validation: list[Cohort], settings: SubtypeSettings
) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """For each cohort and pooled: the patients' scaled panel, and the number of each one's nearest group.

    A cohort in which the groups do not show gets no calls, but counts here. Otherwise only cohorts that bear the
    groups out could test them.
    """
    centroids = replace(calls.model.predictors[CONSENSUS], trained_coherence=0.0)
    model = replace(calls.model, predictors={CONSENSUS: centroids}, min_gene_share=settings.min_gene_share)
    scaled_by = subtype_patients(calls.samples, train, validation, settings)
    patients = once(scores_of(model, validation, calls.samples, scaled_by)[0])
    values = scaled_patients(model, validation, calls.samples)
    for cohort, rows in with_pooled(patients[patients.index.isin(values.index)], settings.pooled).items():
        yield cohort, values.loc[rows.index], rows.nearest.map(centroids.groups.index).to_numpy(int)


def agreements(calls: Calls, sheet_columns: SheetColumns, settings: SubtypeSettings) -> Results:
    """Agreement after the best matching of groups, and the adjusted Rand index: with and between published subtypes."""
    others = published(calls.samples, settings, sheet_columns)
    own = [calls.of(CONSENSUS).nearest.rename(CONSENSUS), calls.groups(CONSENSUS).rename(CLEAR)]
    rows = []
    for first, second in [*((ours, theirs) for ours in own for theirs in others), *combinations(others, 2)]:
        patients = once(calls.samples[["cohort", "patient"]].assign(one=first, other=second).dropna())
        rows += [
            {"cohort": cohort, "first": first.name, "second": second.name} | _agreement(part.one, part.other)
            for cohort, part in with_pooled(patients, settings.pooled).items()
        ]
    return Results(tables={"agreements": pd.DataFrame(rows)} if rows else {})


def _agreement(first: pd.Series, second: pd.Series) -> dict[str, object]:
    from ov_assets.methods.evaluation.agreement import adjusted_rand, best_matching, contingency

    (ones, names), (others, other_names) = (pd.factorize(each.astype(str), sort=True) for each in (first, second))
    counts = contingency(ones, others, (len(names), len(other_names)))
    matched = dict(zip(*best_matching(counts), strict=True))
    share = proportion(np.array([matched.get(one) for one in ones]) == others, np.ones(len(ones)))
    return dict(zip(("agreement", "ci_low", "ci_high", "n"), share, strict=True)) | {
        "adjusted_rand": adjusted_rand(counts),
        "matching": ", ".join(f"{names[one]} = {other_names[other]}" for one, other in matched.items()),
    }
