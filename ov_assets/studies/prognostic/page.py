"""The study's report, from its results alone."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Block, Bullets, Fact, Figure, Paragraph, Section, Table
from ov_assets.studies.core import Opening, model_opening
from ov_assets.studies.core.folds import FEWEST_COHORTS
from ov_assets.studies.core.verdict import SIGNIFICANT, is_found, verdict
from ov_assets.studies.prognostic.board_section import BOARD_ADVICE, BOARD_TRUST, board_blocks, board_verdict
from ov_assets.studies.prognostic.chances import FEWEST_PATIENTS, MOST_ERROR, YEARS, CohortCheck, Support
from ov_assets.studies.prognostic.clinical import MODELS
from ov_assets.studies.prognostic.settings import FAMILY_TITLES, PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import facts, headline_facts, interval
from ov_assets.studies.shared.reporting.sections import figures
from ov_assets.studies.shared.reporting.sentences import series
from ov_assets.studies.shared.survival.section import hazard_table, ratio_text

PROTOCOLS = ("external", "nested")
_TITLES = {"final": "Chosen in each fold"} | FAMILY_TITLES
_TOP_GENES = 25


def opening(results: Results, settings: PrognosticSettings) -> Opening:
    board = results.table("leaderboard")
    subtitle, signatures = f"Prognostic study: {settings.target.title}", board_verdict(board) if len(board) else ""
    if results.panel:
        summary, limits = [_answer(results, settings)], study_limits(results)
        own = model_opening(results, settings.target, subtitle, summary, _facts(results), limits, "score")
        others = f"The study also looks at signatures from elsewhere. {signatures}" * bool(signatures)
        return own._replace(summary=[*own.summary, others])
    if not signatures:
        idle = "The study has neither `train` nor `signatures`. Its leaderboard tests the panels of the other studies."
        return Opening(subtitle, [idle], advice="Open its leaderboard, which is linked above.")
    return Opening(subtitle, [signatures], _facts(results), BOARD_TRUST, BOARD_ADVICE)


def study_limits(results: Results, *kinds: str) -> list[str]:
    limits = results.messages("too_few_outcomes", "not_validated", "few_genes", "frozen_model", *kinds)[:3]
    cohorts = results.table("predictions", protocol="training").cohort.nunique()
    if cohorts >= FEWEST_COHORTS and results.estimate("c_index", "external") is None:
        limits.append("The nested estimate did leave out whole cohorts in turn, which is nearly as hard a test.")
    return limits


def score_sections(results: Results, settings: PrognosticSettings) -> list[Section]:
    if not results.panel:
        return []
    return [
        Section("The risk score", _score(results)),
        Section("What genes add to the clinical factors", _added(results, settings)),
        Section("Chances of survival", chance_blocks(results)),
        Section("Every gene by itself", _screen(results)),
    ]


def signature_sections(results: Results, settings: PrognosticSettings) -> list[Section]:
    if (board := results.table("leaderboard")).empty:
        return []
    elsewhere = "The leaderboard, which is linked at the top, adds the panels of the project's other studies."
    return [Section("Signatures", [*board_blocks(board, settings), Paragraph(elsewhere)])]


def _covariates(results: Results, settings: PrognosticSettings) -> str:
    return series(settings.covariates) + ", where recorded" * bool(results.messages("not_recorded"))


def _answer(results: Results, settings: PrognosticSettings) -> str:
    found = int((_screened(results).fdr < SIGNIFICANT).sum())
    genes = f"Tested singly, {found:,} of the genes had an FDR below {SIGNIFICANT}." * bool(found)
    answer = verdict(results, settings.target, f"A score of {number_of(len(results.panel), 'gene')}", besides=genes)
    if not is_found(results):
        return answer
    for protocol in PROTOCOLS:
        if "c_index_gain" in (both := results.overall(protocol, "combined")).index:
            gain, alone = both.loc["c_index_gain"], results.overall(protocol, "clinical").value["c_index"]
            adds = "adds to" if gain.ci_low > 0 else "does not clearly add to"
            answer += (
                f" The score {adds} {_covariates(results, settings)}: "
                f"the {protocol} C-index, in the {gain.n:,} patients who have them, goes from {alone:.3f} to "
                f"{both.value['c_index']:.3f} (95% CI of the gain, {interval(gain)})."
            )
            break
    return answer


def _facts(results: Results) -> list[Fact]:
    lead = next((each for each in PROTOCOLS if len(results.overall(each, "combined"))), "nested")
    models, own = MODELS[::-1], results.estimate("c_index", lead)
    others = {f"{it.capitalize()}, {lead}": results.estimate("c_index", lead, it) for it in models}
    # The covariates' tiles need one of the genes on the same patients, unless the headline is that.
    if own is not None and set(results.overall(lead, "genes").n) == {own.n}:
        del others[f"Genes, {lead}"]
    return headline_facts(results, "c_index") + facts(others)


def cell(rows: pd.DataFrame, metric: str) -> str:
    return f"{rows.value[metric]:z.3f}\n{interval(rows.loc[metric])}" if metric in rows.index else MISSING


def _score(results: Results) -> list[Block]:
    text = (
        "Each gene is standardised within its cohort, and the C-index gives no credit for cohort or batch. A "
        "nested estimate repeats the screen, the fits and the choice between them without the patients that it scores. "
        "Its interval has twice the usual variance, since the folds train each other."
    )
    notes = results.messages("risk_model")
    families = [(title, cell(results.overall("nested", model), "c_index")) for model, title in _TITLES.items()]
    across = "C-indices of a ridge model with a fixed penalty, from one cohort alone."
    genes = results.table("panels", method="final")[["feature", "weight"]].set_axis(
        ["Gene", "Log hazard ratio"], axis=1
    )
    return [
        Paragraph(" ".join([*notes, text])),
        cohort_figure(results),
        Table(pd.DataFrame(families, columns=["Model", "Nested C-index"]), "Each family, tuned inside the folds.", [0]),
        *group_blocks(results),
        *figures(results, {"cohort_matrix": across}),
        Table(genes, "The model's weights, for one standard deviation.", collapsed=True),
    ]


def cohort_figure(results: Results) -> Figure:
    from ov_assets.reports.figures import interval_plot

    rows = results.table("performance", model="final", metric="c_index")
    rows = rows.assign(label=rows.cohort + " (n = " + rows.n.astype(str) + ")", kind=rows.protocol)
    caption = "The score's C-index in each cohort, with 95% intervals."
    return Figure("c_index", interval_plot(rows, "C-index", 0.5), caption)


def group_blocks(results: Results) -> list[Block]:
    ratios = results.table("hazard_ratios", method="univariate")
    ratios = ratios[(ratios.cohort == "pooled") | ~ratios.variable.duplicated(keep=False)]
    captions = {
        f"groups_{each}": f"Patients above and below their cohort's mean risk, by {each} scores." for each in PROTOCOLS
    }
    captions["groups_nested"] += (
        " The hazard ratio's interval and p-value allow for cross-validation. The log-rank test does not, so its "
        "p-value is too small."
    )
    return [*figures(results, captions), hazard_table(ratios, "The high against the low group.")]


def _added(results: Results, settings: PrognosticSettings) -> list[Block]:
    rows = []
    for protocol in PROTOCOLS:
        if len(both := results.overall(protocol, "combined")):
            for model in MODELS[::-1]:
                cells = [
                    cell(results.overall(protocol, model), it) for it in ("c_index", "time_auc", "calibration_slope")
                ]
                rows.append((protocol, model.capitalize(), both.n.max(), *cells))
            rows.append(
                (
                    protocol,
                    "Gain from genes",
                    both.n.max(),
                    cell(both, "c_index_gain"),
                    cell(both, "time_auc_gain"),
                    " ",
                )
            )
    if not settings.covariates and not rows:
        return [Paragraph("The study names no `covariates`.")]
    if not rows:
        return [Paragraph(f"Too few patients have, or differ in, the covariates ({listed(settings.covariates)}).")]
    text = (
        f"The covariates are {series(settings.covariates)}. All three models are evaluated on the same patients: those "
        "who have every covariate that their cohort records. One that a cohort does not record counts as the training "
        "mean. The combined model is fitted on held-out gene scores. A calibration slope of 1 is right."
    )
    years = next(iter(results.table("calibration").years), settings.years)  # A frozen model keeps its own.
    if results.table("performance", metric="time_auc").empty:
        text += f" An AUC needs an event by {years:g} years and a patient followed for longer: check `years`."
    headings = ["Protocol", "Model", "n", "C-index", f"AUC at {years:g} years", "Calibration slope"]
    caption = "Calibration of {} predictions: groups of patients, with Kaplan–Meier estimates and their 95% intervals."
    plots = figures(results, {f"calibration_{protocol}": caption.format(protocol) for protocol in PROTOCOLS})
    return [Paragraph(text), Table(pd.DataFrame(rows, columns=headings), "Estimates, with 95% intervals."), *plots]


def chance_blocks(results: Results) -> list[Block]:
    if results.table("performance", model="clinical").empty:
        return []
    rows, verdicts = results.table("cohort_calibration"), []
    for years in YEARS:
        support = Support.of(CohortCheck.all_of(rows), years)
        verdicts.append(
            f"Chances at {years} years are withheld from new patients: {support.objection}."
            if support.objection
            else f"New patients get chances at {years} years: beyond sampling error, those of a left-out cohort were "
            f"typically off by {100 * support.error:.1f} percentage points."
        )
    if rows.empty:
        return [Bullets(verdicts)]
    rows = rows.sort_values("years", kind="stable")
    shown = {
        "Years": rows.years.astype(int),
        "Left-out cohort": rows.cohort,
        "Protocol": rows.protocol,
        "n": rows.n,
        "Predicted": rows.predicted.map("{:.0%}".format),
        "Observed (95% CI)": [f"{it.observed:.0%} ({it.ci_low:.0%} to {it.ci_high:.0%})" for it in rows.itertuples()],
    }
    caption = (
        "The combined model's mean chance beside the Kaplan–Meier estimate. Marked rows differ clearly, and by over "
        f"{100 * MOST_ERROR:.0f} points. Patients whose reference is such a cohort get no chance, and a cohort of "
        f"{FEWEST_PATIENTS} or more decides for its own."
    )
    off = [at for at, check in enumerate(CohortCheck.all_of(rows)) if check.is_off]
    return [Bullets(verdicts), Table(pd.DataFrame(shown), caption, off)]


def _screened(results: Results) -> pd.DataFrame:
    """Each gene's test: of all training cohorts together, or of the only one."""
    pooled = results.table("hazard_ratios", method="screen_random_effects")
    return pooled if len(pooled) else results.table("hazard_ratios", method="screen")


def _screen(results: Results) -> list[Block]:
    rows = _screened(results)
    pooled = rows[rows.cohort == "pooled"]
    how = "The cohorts' Cox models are combined with random effects. " * bool(len(pooled))
    text = f"{how}{(rows.fdr < SIGNIFICANT).sum():,} of {len(rows):,} genes have an FDR below {SIGNIFICANT}."
    top = rows.nsmallest(_TOP_GENES, "p_value")
    columns = {"Gene": top.term, "HR (95% CI)": [ratio_text(row) for row in top.itertuples()], "p": top.p_value}
    columns |= {"FDR": top.fdr, "n": top.n} | ({"I²": top.i_squared} if len(pooled) else {})
    caption = f"The {len(top)} smallest p-values, for one standard deviation. The warehouse's hazard_ratios has all."
    plots = figures(results, {"screen": "Each gene's hazard ratio in the training cohorts."})
    return [Paragraph(text), *plots, Table(pd.DataFrame(columns), caption, collapsed=True)]
