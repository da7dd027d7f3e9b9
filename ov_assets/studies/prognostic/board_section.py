"""The leaderboard in words, as tables and as a figure."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Block, Figure, Page, Paragraph, Section, Table
from ov_assets.studies.core.verdict import SIGNIFICANT
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series
from ov_assets.studies.shared.survival.markers import Marker, cut_groups
from ov_assets.studies.shared.survival.section import ENDPOINTS

_MOST_CURVES = 4
BOARD_TRUST = (
    "Each signature is set against random genes, since those often predict survival too. Where several are tried, one "
    "can win by luck."
)
BOARD_ADVICE = "Test a signature that beats random genes on a further cohort. The others have no support here."


def ranked(rows: pd.DataFrame) -> pd.DataFrame:
    """The pooled rows of ``leaderboard``, best first, with ``beats_chance``, ``adds`` and the ``common`` C-index."""
    scored = rows[(rows.status == "scored") & (rows.cohort != "pooled")]
    common = scored[scored.groupby("cohort").signature.transform("size") == scored.signature.nunique()]
    index = (common.c_index * common.n).groupby(common.signature).sum() / common.n.groupby(common.signature).sum()
    pooled = rows[rows.cohort == "pooled"].set_index("signature").assign(common=index)
    pooled = pooled.reindex(columns=pooled.columns.union(["adjusted_hr", "adjusted_ci_low", "adjusted_ci_high"]))
    verdicts = {
        "beats_chance": (pooled.random_p <= SIGNIFICANT) & (pooled.ci_low > 0.5),
        "adds": pooled.adjusted_ci_low > 1,
    }
    return pooled.assign(**verdicts).sort_values(["common", "c_index"], ascending=False, kind="stable")


def board_verdict(rows: pd.DataFrame) -> str:
    best = ranked(rows)
    unscored = [name for name in rows.signature.unique() if name not in best.index]
    left = f" No cohort could score {listed(unscored)}." * bool(unscored)
    if best.empty:
        return left.strip()
    winners, adding = best.index[best.beats_chance], best.index[best.adds]
    sentences = [
        f"{number_of(len(best), 'signature')} {'was' if len(best) == 1 else 'were'} tested.",
        f"{_those(winners, 'predict', len(best))} survival better than random genes do.",
        f"{_those(adding, 'add', len(best))} to what the clinical factors tell." * bool(best.adjusted_hr.notna().any()),
    ]
    if len(unknown := best.index[(best.beats_chance | best.adds) & (best.independence == "unknown")]):
        sentences.append(f"It is not known whether these patients helped to build {_quoted(unknown)}.")
    return paragraph(*sentences) + left


def _quoted(names: pd.Index) -> str:
    """A name such as "planted" or "risk" would read as a word of the sentence."""
    return series(f"“{name}”" for name in names)


def _those(names: pd.Index, verb: str, tested: int) -> str:
    if names.empty:
        return f"It does not clearly {verb}" if tested == 1 else f"None clearly {verb}s"
    return f"The signature {_quoted(names)} {verb}s" if len(names) == 1 else f"The signatures {_quoted(names)} {verb}"


def board_blocks(rows: pd.DataFrame, settings: PrognosticSettings) -> list[Block]:
    from ov_assets.reports.figures import interval_plot

    best, cohorts = ranked(rows), rows[rows.cohort != "pooled"]
    text = (
        "A score is the weighted sum of standardised genes, and leaves out the cohorts and patients "
        "that it was trained on. A direction that ov.toml does not give, and the signs of unweighted genes, come from "
        f"the other cohorts. Random p is the share of {settings.random_signatures:,} random ones that do as well; "
        "each has as many genes in each cohort, and is treated alike. No p-value allows for testing several."
    )
    ratios = [
        MISSING
        if pd.isna(row.adjusted_hr)
        else f"{row.adjusted_hr:.2f}\n{row.adjusted_ci_low:.2f}–{row.adjusted_ci_high:.2f}"
        for row in best.itertuples()
    ]
    columns = {
        "C-index": [f"{row.c_index:.3f}\n{row.ci_low:.2f}–{row.ci_high:.2f}" for row in best.itertuples()],
        "n": best.n.astype(int),
        "Shared cohorts": best.common,
        "Random p": best.random_p,
        "Beats chance": best.beats_chance,
        "Adjusted HR": ratios,
        "Adds": best.adds.astype(object).where(best.adjusted_hr.notna()),
        "Training data": best.independence,
    }
    caption = (
        "Each signature on all the cohorts that can test it, and on those that all share. The hazard ratio is for one "
        "standard deviation, beside the clinical risk."
    )
    cells = cohorts.genes_measured.astype(int).astype(str) + " of " + cohorts.genes.astype(str) + "\n"
    cells += cohorts.c_index.map("{:.2f}".format).where(cohorts.status == "scored", cohorts.status)
    grid = cohorts.assign(cell=cells).pivot(index="cohort", columns="signature", values="cell")
    grid = grid.loc[cohorts.cohort.unique(), cohorts.signature.unique()].rename_axis(index="Cohort", columns=None)
    blocks: list[Block] = [Paragraph(text)]
    if len(best):
        own = best.assign(label=best.index, kind="signature", value=best.c_index)
        chance = pd.DataFrame({"label": " ", "kind": "median of its random signatures", "value": best.random_median})
        points = pd.concat([own, chance]).loc[best.index]
        blocks += [
            Table(pd.DataFrame(columns, best.index.rename("Signature")), caption),
            Figure("leaderboard", interval_plot(points, "C-index", 0.5), "Pooled C-indices, with 95% intervals."),
        ]
    return [*blocks, Table(grid, "The genes of each signature that each cohort measures, and its C-index there.")]


def board_page(study: str, results: Results, settings: PrognosticSettings) -> Page:
    """From the study's own rows of ``leaderboard``, and those of other studies' panels."""
    title, subtitle, home = f"Leaderboard of {study}", ENDPOINTS[settings.endpoint], "../index.html"
    if (rows := results.table("leaderboard")).empty:
        idle = "There is no signature, or panel of another study, to test on its patients' expression."
        waiting = f"{study} has no results yet, so nothing was tested. `ov status` says why."
        return Page(title, subtitle, [idle if results.tables else waiting], [], [], home=home)
    sections = [Section("Signatures and panels", board_blocks(rows, settings)), *_curves(results, settings)]
    return Page(title, subtitle, [board_verdict(rows)], [], sections, home=home, trust=BOARD_TRUST, advice=BOARD_ADVICE)


def _curves(results: Results, settings: PrognosticSettings) -> list[Section]:
    from ov_assets.reports.figures import survival_plot

    panels, patients = {}, results.table("study_patients").assign(batch=None)
    for name in ranked(results.table("leaderboard")).index[:_MOST_CURVES]:
        scores = results.table("leaderboard_scores", signature=name).rename(columns={"score": "value"})
        rows = patients.merge(scores, on=["cohort", "sample_id"])
        if len(rows):
            marker = Marker(name, settings.endpoint, rows.assign(group=cut_groups(rows.value, rows.cohort, "median")))
            panels[f"{name} (n = {len(rows):,})"] = marker.panel()
    if not panels:
        return []
    figures: list[Block] = []
    for number, (title, panel) in enumerate(panels.items(), 1):
        caption = (
            f"{title}: risk scores above and below each cohort's median, as `ov km` draws them. Hazard ratios are "
            "stratified by cohort, and not adjusted. Random genes can part the curves too; the table has that test."
        )
        figures.append(Figure(f"curves_{number}", survival_plot({title: panel}, ENDPOINTS[settings.endpoint]), caption))
    return [Section("Survival by the leading signatures", figures)]
