"""How the models compare: ROC curves, DeLong's tests, calibration and decision curves."""

from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION, auc, auc_estimate
from ov_assets.studies.core import Predictions, Protocol
from ov_assets.studies.core.outcomes.binary import roc_curves
from ov_assets.studies.imaging.names import CLASSIFIERS, COMBINED, FINAL, MARKERS, in_order, title
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.samples import for_auc, labels_of

SEEN = "as_published_training"
"""In place of a protocol: the training set of the paper's split, which its models have seen."""
REGION = "region"
_THRESHOLDS = np.arange(1, 100) / 100


def described(samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
    """All of it for one protocol. The radiomics score that is compared is of the region that most folds chose."""
    from ov_assets.reports.figures import roc_plot

    panels, regions = roc_panels(samples, predictions), list(predictions[REGION].region)
    results = compare(samples, predictions, protocol, max(regions, key=regions.count))
    results.pictures.update({f"roc_{protocol}": roc_plot(panels)} if panels else {})
    is_new = protocol == "external"
    if protocol != "as_published" and samples.scanner.nunique() > (samples.cohort.nunique() if is_new else 1):
        return combined([results, by_scanner(samples, {FINAL: predictions[FINAL]}, protocol)])
    return results


def with_region(predictions: Predictions, region: str) -> Predictions:
    """They then also say, in one row, which region's radiomics score their model uses."""
    return predictions | {REGION: pd.DataFrame({"region": [region]})}


def compare(samples: pd.DataFrame, scored: Predictions, protocol: str, region: str) -> Results:
    """DeLong's tests of all models; calibration and decisions of the markers, ``region``, and both."""
    scores = pd.DataFrame({name: scored[name].score for name in in_order(scored)}).dropna(axis=1, how="all")
    if scores.empty:
        return Results()
    samples, main = samples.loc[scores.index], [name for name in (COMBINED, region, MARKERS) if name in scores]
    main, parts = main or list(scores)[:1], []
    # All on the same patients, or the curves could not be compared.
    common = scores[main].dropna()
    if samples.is_positive[common.index].nunique() == 2:
        parts += [each(samples.loc[common.index], common, protocol) for each in (_calibration, _decisions)]
    return combined([*parts, _comparisons(samples, scores, protocol)])


def roc_panels(samples: pd.DataFrame, scored: Predictions, group: str = "") -> dict[str, dict[str, pd.DataFrame]]:
    """For `roc_plot`: the models, and the classifiers if there are several."""
    classifiers = {CLASSIFIERS[name]: rows for name, rows in scored.items() if name in CLASSIFIERS}
    panels = {"models": {title(name): scored[name] for name in in_order(scored)}}
    panels |= {"classifiers": classifiers} if len(classifiers) > 1 else {}
    drawn = {}
    for what, of in panels.items():
        count = max((rows.score.count() for rows in of.values()), default=0)
        if curves := roc_curves(samples, of):
            drawn[f"{f'{group} {what}'.strip().capitalize()} (n = {count:,})"] = curves
    return drawn


def by_scanner(samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
    rows = [
        (model, protocol, scanner, *auc_estimate(of.score.to_numpy(), labels_of(of), _inflation(protocol))[:3], len(of))
        for model, scored in predictions.items()
        for scanner, of in samples.join(scored.score.dropna(), how="inner").groupby("scanner")
    ]
    columns = ["model", "protocol", "scanner", "auc", "ci_low", "ci_high", "n"]
    return Results(tables={"scanner_performance": pd.DataFrame(rows, columns=columns)})


def _inflation(protocol: str) -> float:
    return CROSS_VALIDATION_INFLATION if protocol == "nested" else 1.0


def _comparisons(samples: pd.DataFrame, scores: pd.DataFrame, protocol: str) -> Results:
    from ov_assets.methods.evaluation.delong import delong
    from ov_assets.reports.figures import pair_plot

    rows = []
    for first, second in combinations(scores, 2):
        both = scores[[first, second]].dropna()
        if labels_of(samples.loc[both.index]).is_comparable.any():
            ranks, labels = for_auc(samples.loc[both.index], both.to_numpy())
            test = delong(ranks[:, 0], ranks[:, 1], labels)
            rows.append((protocol, first, second, len(both), *test, test.p_value(), test.p_value(_inflation(protocol))))
    if not rows:
        return Results()
    columns = ["protocol", "model", "other", "n", "difference", "standard_error", "p_value", "p_cautious"]
    tests = pd.DataFrame(rows, columns=columns)
    known = {name: values.dropna() for name, values in scores.items()}
    areas = pd.Series({name: float(auc(*for_auc(samples.loc[it.index], it.to_numpy()))) for name, it in known.items()})
    p_values = tests.set_index(["other", "model"]).p_cautious.unstack().reindex(index=areas.index, columns=areas.index)
    titled = areas.rename(title), p_values.rename(index=title, columns=title)
    picture = pair_plot({"DeLong's test: p-values": titled})
    return Results(tables={"model_comparisons": tests}, pictures={f"delong_{protocol}": picture})


def _calibration(samples: pd.DataFrame, risks: pd.DataFrame, protocol: str) -> Results:
    from ov_assets.methods.evaluation.risks import calibration_groups, hosmer_lemeshow
    from ov_assets.reports.figures import calibration_plot

    labels = labels_of(samples)
    groups = {name: calibration_groups(values.to_numpy(), labels) for name, values in risks.items()}
    briers = np.average((risks.to_numpy() - labels.is_positive[:, None]) ** 2, axis=0, weights=labels.patient_weights)
    found = [hosmer_lemeshow(rows, is_fitted=protocol == SEEN) for rows in groups.values()]
    tests = pd.DataFrame(found, columns=["chi_square", "df", "p_value"])
    groups = {name: rows.assign(n=rows.n.round().astype(int)) for name, rows in groups.items()}
    tables = {
        "calibration": pd.concat(rows.assign(model=name, protocol=protocol) for name, rows in groups.items()),
        "calibration_tests": tests.assign(model=list(groups), protocol=protocol, n=len(samples), brier=briers),
    }
    picture = calibration_plot({title(name): rows for name, rows in groups.items()}, "risk")
    return Results(tables=tables, pictures={f"calibration_{protocol}": picture})


def _decisions(samples: pd.DataFrame, risks: pd.DataFrame, protocol: str) -> Results:
    from ov_assets.methods.evaluation.risks import net_benefit, prevalence
    from ov_assets.reports.figures import decision_plot

    labels, risks = labels_of(samples), risks.assign(treat_all=1.0)
    benefits = pd.DataFrame({name: net_benefit(it.to_numpy(), labels, _THRESHOLDS) for name, it in risks.items()})
    benefits = benefits.set_axis(pd.Index(_THRESHOLDS, name="threshold"))
    rows = benefits.reset_index().melt("threshold", var_name="model", value_name="net_benefit")
    curves = benefits.drop(columns="treat_all").rename(columns=title)
    return Results(
        tables={"decision_curves": rows.assign(protocol=protocol)},
        pictures={f"decisions_{protocol}": decision_plot({f"n = {len(samples):,}": (curves, prevalence(labels))})},
    )
