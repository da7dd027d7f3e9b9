"""Tables and figures of held-out predictions: gains, probabilities, calibration, and performance by subgroup."""

import numpy as np
import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import Estimate, proportion
from ov_assets.methods.evaluation.risks import calibration_groups, net_benefit, precision_recall, prevalence
from ov_assets.studies.core import Binary, Multiclass, Outcome, Predictions, Protocol
from ov_assets.studies.core.evaluation import inflation_of, performance_rows
from ov_assets.studies.core.gains import paired_gains, usual_pairs
from ov_assets.studies.outcome.data_steps import SUBGROUP
from ov_assets.studies.outcome.predictor import PROBABILITY
from ov_assets.studies.outcome.settings import ALL_FEATURES, FINAL, LEARNER_TITLES, OWN, PredictionSettings, is_part
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.patients import cohort_parts
from ov_assets.studies.shared.reporting.sentences import series

WINNERS = "winners"
"""Among a fold's predictions, the learner that won for each model; and the kind of finding that counts them."""
_SMALLEST_SUBGROUP = 15
_THRESHOLDS = np.linspace(0.01, 0.95, 95)


def described(
    samples: pd.DataFrame, predictions: Predictions, protocol: Protocol, settings: PredictionSettings
) -> Results:
    """All that the report shows of one protocol, beyond each model's metrics."""
    outcome = settings.target
    scored = {name: it.dropna(subset="score") for name, it in predictions.items() if "score" in it}
    parts = [name for name in scored if is_part(name)]
    own = [name for name in scored if name.startswith(OWN)]
    # One part is the final model itself, as the stack of several is.
    drawn = (FINAL, *own, *parts * (len(parts) > 1))
    shown = {name: it for name, it in scored.items() if len(it) and name in drawn}
    rows = samples.join(scored[FINAL], how="inner")
    pairs = [*usual_pairs(parts), (FINAL, ALL_FEATURES), *((name, FINAL) for name in own)]
    results = [
        paired_gains(samples, predictions, outcome, protocol, pairs),
        Results(tables=probability_rows(samples, scored, protocol) | _by_subgroup(rows, outcome, protocol)),
        outcome.figures(samples, shown, protocol),
        Results(findings=_winners(predictions[WINNERS]) if settings.competitors[1:] and WINNERS in predictions else []),
    ]
    if isinstance(outcome, Multiclass):
        results += [_unclear(rows, protocol), _calibration(rows, outcome, protocol)]
    if isinstance(outcome, Binary):
        results += [Multiclass.figures(outcome, samples, shown, protocol), _decisions(samples, shown, protocol)]
    return combined(results)


def probability_rows(samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> dict[str, pd.DataFrame]:
    """The table ``class_probabilities``."""
    rows = pd.concat(
        samples[["cohort", "sample_id"]]
        .join(scored.filter(like=PROBABILITY).dropna(), how="inner")
        .melt(["cohort", "sample_id"], var_name="class", value_name="probability")
        .assign(model=name, protocol=protocol)
        for name, scored in predictions.items()
    )
    names = rows["class"].astype("str").str.removeprefix(PROBABILITY)
    return {"class_probabilities": rows.assign(**{"class": names}).reset_index(drop=True)} if len(rows) else {}


def _by_subgroup(rows: pd.DataFrame, outcome: Outcome, protocol: Protocol) -> dict[str, pd.DataFrame]:
    groups = [("cohort " + rows.cohort).where([rows.cohort.nunique() > 1] * len(rows))]
    groups += [rows[name] for name in rows if name.startswith(SUBGROUP)]
    found = [
        (protocol, name, outcome.metric, *estimate)
        for each in groups
        for name, part in rows.groupby(each)
        if _SMALLEST_SUBGROUP <= part.patient.nunique() < rows.patient.nunique()
        and (estimate := outcome.metrics(part, inflation_of(protocol)).get(outcome.metric))
        and not np.isnan(estimate.value)
    ]
    return {"subgroup_performance": pd.DataFrame(found, columns=["protocol", "subgroup", "metric", *Estimate._fields])}


def _winners(winners: pd.DataFrame) -> list[Finding]:
    findings = []
    for name, learners in winners.learner.groupby(level=0, sort=False):
        counts = series(f"{LEARNER_TITLES.get(it, it)} in {count}" for it, count in learners.value_counts().items())
        findings.append(Finding(WINNERS, "info", f"For {name}, the {len(learners)} folds chose {counts}."))
    return findings


def _unclear(rows: pd.DataFrame, protocol: Protocol) -> Results:
    """How many calls are unclear, and how right the others are."""

    def estimates(part: pd.DataFrame) -> dict[str, Estimate]:
        weights, is_unclear = (
            1 / part.groupby("patient").patient.transform("size").to_numpy(),
            part.is_unclear.to_numpy(bool),
        )
        is_right, inflation = (part.call == part.truth).to_numpy(bool), inflation_of(protocol)
        return {
            "share_unclear": proportion(is_unclear, weights, inflation),
            "accuracy_when_clear": proportion(is_right[~is_unclear], weights[~is_unclear], inflation),
        }

    by_cohort = {cohort: estimates(part) for cohort, part in cohort_parts(rows, protocol == "external").items()}
    return Results(tables={"performance": performance_rows(by_cohort, FINAL, protocol)})


def _calibration(rows: pd.DataFrame, outcome: Multiclass, protocol: Protocol) -> Results:
    """Of the positive class's probability or, with several classes, of the call's."""
    from ov_assets.reports.figures import calibration_plot

    is_binary = isinstance(outcome, Binary)
    happened = rows.is_positive if is_binary else rows.call == rows.truth
    groups = calibration_groups(rows.score.to_numpy(float), Labels.of(happened.to_numpy(bool), rows.patient.to_numpy()))
    what = f"probability of {outcome.names[1] if is_binary else 'the call'}"
    return Results(
        tables={"calibration": groups.assign(model=FINAL, protocol=protocol, n=groups.n.round().astype(int))},
        pictures={f"calibration_{protocol}": calibration_plot({protocol.capitalize(): groups}, what)},
    )


def _decisions(samples: pd.DataFrame, shown: Predictions, protocol: Protocol) -> Results:
    """Precision and recall; and the net benefit of the final model and of each that scores nearly all its samples."""
    from ov_assets.reports.figures import decision_plot
    from ov_assets.reports.figures.performance.precision import precision_plot

    def labels(index: pd.Index) -> Labels:
        return Labels.of(samples.is_positive[index].to_numpy(), samples.patient[index].to_numpy())

    if samples.is_positive[everyone := shown[FINAL].index].nunique() < 2:
        return Results()
    curves, common = {}, everyone
    whole = {name: it for name, it in shown.items() if len(it) >= 0.9 * len(everyone)}
    for it in whole.values():
        common = common.intersection(it.index)
    for name, it in whole.items():
        curve, area = precision_recall(it.score[common].to_numpy(float), labels(common))
        curves[f"{name}: {area:.3f}"] = curve
    benefits = {
        name: net_benefit(it.score[common].to_numpy(float), labels(common), _THRESHOLDS) for name, it in whole.items()
    }
    title, share = f"{protocol.capitalize()} (n = {len(common):,})", prevalence(labels(common))
    pictures = {
        f"precision_recall_{protocol}": precision_plot(title, curves, share),
        f"decision_{protocol}": decision_plot({title: (pd.DataFrame(benefits, _THRESHOLDS), share)}),
    }
    return Results(pictures=pictures)
