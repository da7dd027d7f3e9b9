"""The report of an outcome study: its opening, its sections and its methods."""

from ov_assets.methods.classifiers.ridge import INNER_FOLDS
from ov_assets.reports.page import Block, Figure, Paragraph, Section, Table
from ov_assets.studies.core import Binary, Multiclass, Opening
from ov_assets.studies.core.assays import ASSAY_LEFT_OUT
from ov_assets.studies.core.gains import CLINICAL, gain_sentence, overall_gains
from ov_assets.studies.core.opening import model_opening
from ov_assets.studies.core.verdict import beats_chance, is_found, verdict
from ov_assets.studies.outcome.data_steps import COUNTED, FEW_FEATURES
from ov_assets.studies.outcome.describing import WINNERS
from ov_assets.studies.outcome.insight_steps import HALVES
from ov_assets.studies.outcome.leaks import ALLOWED
from ov_assets.studies.outcome.model_steps import BY_COHORT
from ov_assets.studies.outcome.predictor import CLEAR_LEAD
from ov_assets.studies.outcome.settings import ALL_FEATURES, FINAL, LEARNER_TITLES, OWN, PredictionSettings, is_part
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting import sentences
from ov_assets.studies.shared.reporting.estimates import headline_facts, interval, with_interval
from ov_assets.studies.shared.reporting.gains import gain_blocks, titled, which_matters
from ov_assets.studies.shared.reporting.sections import figures, headed, paragraphs, performance_table, samples_table
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_PROTOCOLS = {"external": "in the validation cohorts", "nested": "in nested cross-validation"}
_COLUMNS = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "spearman": "Spearman",
}
_STILL_RISING = 0.02


def _parts(results: Results) -> list[str]:
    """The clinical model and each assay's."""
    models = results.table("performance", protocol="nested").model.unique()
    return list(filter(is_part, models))


def opening(results: Results, settings: PredictionSettings) -> Opening:
    outcome, parts = settings.target, _parts(results)
    subject = f"A panel of {len(results.panel)} features" if results.panel else f"A model of {titled(parts)}"
    scored = set(results.table("predictions", protocol="external").cohort)
    left_out = [it.message for it in results.findings if it.kind == "not_validated" and it.cohort not in scored]
    limits = [*left_out, *results.messages(FEW_FEATURES, ASSAY_LEFT_OUT, ALLOWED)]
    summary = [
        verdict(results, outcome, subject),
        paragraph(
            *(gain_sentence(results, it) for it in _PROTOCOLS),
            which_matters(results, outcome, parts),
            _panel_cost(results),
        ),
        *(_own_learner(results, settings, OWN + name) for name in settings.own_names),
    ]
    others = {f"{name.replace('_', ' ').capitalize()}, nested": name for name in parts if len(parts) > 1}
    facts = headline_facts(results, outcome.metric, others)
    top = model_opening(results, outcome, f"Outcome study: {settings.outcome}", summary, facts, limits)
    return top._replace(advice=paragraph(top.advice, _more_patients(results) * is_found(results)))


def _own_learner(results: Results, settings: PredictionSettings, name: str) -> str:
    if (nested := results.estimate(settings.target.metric, "nested", name)) is None:
        return ""
    return paragraph(
        f"Your own learner, {name}, has a nested {METRICS[settings.target.metric]} of {with_interval(nested)}.",
        *(gain_sentence(results, it, name, FINAL) for it in _PROTOCOLS),
        "Its model is not stored, since that would store code, so it cannot score new samples.",
    )


def _panel_cost(results: Results) -> str:
    if (FINAL, ALL_FEATURES) not in (gains := overall_gains(results, "nested")).index:
        return ""
    gain, whole = gains.loc[FINAL, ALL_FEATURES], results.estimate(gains.metric.iloc[0], "nested", ALL_FEATURES)
    change = f"{gain.value:+z.3f}".replace("-", "−")
    return (
        f"With all features the nested {METRICS[gain.metric]} is {with_interval(whole)}, and keeping to the panel "
        f"changes it by {change} (95% CI {interval(gain)})."
    )


def _more_patients(results: Results) -> str:
    curve = results.table("learning_curve").set_index("share")
    if not {0.5, 1.0} <= set(curve.index):
        return ""
    half, whole = curve.loc[0.5], curve.loc[1.0]
    change = f"from {half.value:z.2f} with {half.patients:,} patients to {whole.value:z.2f} with {whole.patients:,}"
    if not is_found(results):
        return f"The learning curve goes {change}, too near chance to say whether more patients would help."
    if whole.value - half.value >= _STILL_RISING:
        return f"More patients would probably help: the learning curve rises {change}."
    return f"More patients would probably add little: the learning curve goes {change}."


def sections(results: Results, settings: PredictionSettings) -> list[Section]:
    outcome, parts = settings.target, _parts(results)
    titles = {FINAL: "Final"} | {name: name for name in (*parts * (len(parts) > 1), ALL_FEATURES)}
    titles |= {OWN + name: OWN + name for name in settings.own_names}
    columns = {name: title for name, title in _COLUMNS.items() if len(results.table("performance", metric=name))}
    table = performance_table(results, titles, columns)
    caption = "Estimates, with 95% intervals below. Each model is evaluated on the samples that it can score."
    if isinstance(outcome, Multiclass):
        caption += " An unclear sample counts with the class that it leans to."

    def pictures(**captions: str) -> list[Block]:
        each = {
            f"{name}_{it}": text.format(where) for name, text in captions.items() for it, where in _PROTOCOLS.items()
        }
        return figures(results, each)

    curves = pictures(
        roc="ROC curves {}, with each model's AUC.",
        precision_recall="Precision and recall {}, with the average precision. The flat line is chance.",
        predicted="Predicted against observed values {}.",
    )
    calls = pictures(
        confusion="How many samples of each true class got each call {}.",
        calibration="Predicted and observed shares {}, in groups of patients, with 95% intervals.",
        decision="Net benefit {}: true positives for each patient, less false ones at the odds of the threshold.",
    )
    counts = [samples_table(results)] if isinstance(outcome, Multiclass) else []
    curve = f"Ridge models that learn from part of each fold, with the range over splits. {_more_patients(results)}"
    return [
        Section("Does it beat chance?", [Table(table.frame, caption, table.emphasis), *curves]),
        Section("What each model adds", [*gain_blocks(results, settings.target), *paragraphs(results, WINNERS)]),
        Section("Calls and probabilities", [*_unclear(results), *calls]),
        Section("Where it holds", _subgroups(results, settings)),
        Section("Stable features", _features(results, settings)),
        Section("Would more patients help?", figures(results, {"learning_curve": curve})),
        Section("Samples", [*counts, *paragraphs(results, COUNTED, "candidate_genes", "missing_covariate")]),
    ]


def _unclear(results: Results) -> list[Block]:
    texts = []
    for protocol, where in _PROTOCOLS.items():
        share, right = (results.estimate(it, protocol) for it in ("share_unclear", "accuracy_when_clear"))
        if share is not None:
            others = "" if right is None else f", and {right.value:.0%} of the other calls were right"
            texts.append(f"{share.value:.0%} of the samples were unclear {where}{others}.")
    return [Paragraph(paragraph(*texts))] if texts else []


def _subgroups(results: Results, settings: PredictionSettings) -> list[Block]:
    from ov_assets.reports.figures import interval_plot

    if (rows := results.table("subgroup_performance")).empty:
        return []
    outcome, labels = settings.target, [f"{it.subgroup} (n = {it.n:,})" for it in rows.itertuples()]
    picture = interval_plot(rows.assign(label=labels, kind=rows.protocol), METRICS[outcome.metric], outcome.chance)
    caption = "The final model by cohort and subgroup. Among so many intervals, some differ by chance."
    return [Figure("subgroups", picture, caption)]


def _features(results: Results, settings: PredictionSettings) -> list[Block]:
    blocks: list[Block] = []
    outcome, rows = settings.target, results.table("panels")
    rises = outcome.names[1] if isinstance(outcome, Binary) else f"a higher {settings.outcome}"
    for name, part in rows[rows.method != FINAL].groupby("method", sort=False):
        headings = {"feature": "Feature", "stability": "Stability", "weight": "Weight"}
        caption = (
            f"The leading features of {titled([str(name)])}. Stability is the share of {HALVES} random halves of the "
            "patients in which a feature leads too. Weights are relative to the largest"
            + (
                f", and a positive one goes with {rises}."
                if isinstance(outcome, Binary) or not settings.classes
                else "."
            )
        )
        has_merit = beats_chance(results.estimate(outcome.metric, "nested", str(name)), outcome)
        warning = " This model does not clearly beat chance, so they may be noise." * (not has_merit)
        blocks.append(Table(headed(part, headings), caption + warning, collapsed=not has_merit))
    return blocks


def methods(results: Results, settings: PredictionSettings) -> str:
    outcome, parts = settings.target, _parts(results)
    what = f"{settings.outcome}{f' ({series(outcome.names)})' if isinstance(outcome, Multiclass) else ''}"
    rivals = series(LEARNER_TITLES.get(name, name) for name in settings.competitors[1:])
    whole = bool(results.messages(BY_COHORT))
    return paragraph(
        f"The outcome was {what}{f', high from {settings.cut:g} on' if settings.cut is not None else ''}.",
        f"The covariates were {series(settings.covariates)}." * (CLINICAL in parts),
        "Abundances were standardised within their cohort." * bool(set(parts) - {CLINICAL}),
        "In each training fold, features with a skewness beyond 1 were replaced by normal scores of their ranks, all "
        "were standardised and limited to 4 standard deviations, and missing values were set to the mean.",
        f"A least-squares ridge model with an intercept for each cohort and batch was fitted to "
        f"{'each of ' * (len(parts) > 1)}{titled(parts)}, and its penalty chosen in {INNER_FOLDS} inner folds.",
        f"It competed there with {rivals}; the simplest within one standard error of the best was kept." * bool(rivals),
        f"For comparison, the procedure was repeated with {series(settings.own_names)} of defs.py as the only learner."
        * bool(settings.own_names),
        f"At most {settings.max_features} features were kept, in the order in which they entered an elastic net."
        * bool(settings.max_features),
        f"The inner folds' scores were {'stacked and ' * (len(parts) > 1)}calibrated by "
        f"{'logistic' if isinstance(outcome, Multiclass) else 'linear'} regression with non-negative weights.",
        "The score of a missing assay was imputed from the patient's other scores." * (len(parts) > 1),
        (
            "The call was the class whose probability most exceeded its share in training. It was unclear unless that "
            f"class led by a factor of {CLEAR_LEAD:g} both so and in probability."
        )
        * isinstance(outcome, Multiclass),
        sentences.samples_used(results),
        sentences.validation(
            results,
            len(settings.train) if whole else settings.folds,
            outcome.intervals,
            "cohort" if whole else "patient",
        ),
    )
