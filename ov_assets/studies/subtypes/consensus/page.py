"""The report of consensus clustering, from its results alone."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.reports.page import Block, Paragraph, Section, Table
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import figures
from ov_assets.studies.shared.scoring.flags import UNCLEAR
from ov_assets.studies.subtypes.answer import place_of, theme
from ov_assets.studies.subtypes.consensus.answer import chosen, overall
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS
from ov_assets.studies.subtypes.consensus.group_steps import LEVEL
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import STABLE

_ORDER = "Patients are in the order of their nearest centroid, and then of their margin. Grey is missing."


def group_sections(results: Results, settings: SubtypeSettings) -> list[Section]:
    is_found, compares = chosen(results).status == STABLE, not results.table("agreements").empty
    return [
        Section("How many groups", _counts(results, settings)),
        Section("The groups" if is_found else "The candidate groups", _groups(results)),
        Section("In each cohort", _cohorts(results)),
        Section("Agreement with published subtypes", _agreements(results, settings) if compares else []),
    ]


def _counts(results: Results, settings: SubtypeSettings) -> list[Block]:
    rows = results.table("group_counts")
    columns = {
        "Groups": rows.groups,
        "Status": rows.status,
        "Consensus": rows.consensus,
        "p, against the null": rows.p_value,
        "p, of the gaps": rows.gap_p_value,
        "Stability": rows.stability,
        "Smallest group": rows.smallest_share.map("{:.0%}".format),
        "Explained by batch": rows.batch_share.map("{:.0%}".format),
    }
    taken = "The number was given as `groups`" if settings.groups else "The largest number that passes all is taken"
    text = (
        "Consensus is the agreement between k-means clusterings of resampled patients. It is high in any cloud of "
        "correlated genes, so it is tested against data without groups that have the same correlations. A skewed "
        "continuum can pass that too, so each two groups must also have fewer patients halfway between them than at "
        f"their centres. Both tests are at {LEVEL:g}. {taken}. Survival and published subtypes had no part in it. "
        "Stability is how often a patient whom a resample leaves out keeps their group. Here it is optimistic, since "
        "all these patients helped to choose the genes and the number."
    )
    caption = "The number that is shown below is shaded. A status other than stable is the first test that it fails."
    captions = {"consensus": "Left: consensus against the null. Right: how often two patients share a group."}
    return [
        Table(pd.DataFrame(columns), caption, [list(rows.is_chosen).index(True)]),
        Paragraph(" ".join([*results.messages("variable_genes"), text])),
        *figures(results, captions),
    ]


def _groups(results: Results) -> list[Block]:
    centroids, calls = results.table("centroids"), results.table("predictions", model="final", protocol="training").call
    rows = [
        (
            name,
            (calls == name).sum(),
            listed(genes[genes.t > 0].nlargest(4, "t").gene),
            listed(genes[genes.t < 0].nsmallest(4, "t").gene),
            theme(results, str(name)),
        )
        for name, genes in centroids.groupby("call")
    ]
    table = pd.DataFrame(rows, columns=["Group", "Samples", "Highest genes", "Lowest genes", "Gene set"])
    centres = centroids.pivot(index="gene", columns="call", values="centre").loc[results.panel].rename_axis("Gene")
    captions = {
        "components": "The clustered groups on the first two principal components. Others may part them too.",
        "groups_training": f"The panel in the training patients, whose groups chose it. {_ORDER}",
    }
    return [
        Table(table, f"The training samples by call; {(calls == UNCLEAR).sum():,} more are unclear."),
        *figures(results, captions),
        Table(centres, f"The centroids, over {len(centres)} genes.", collapsed=True),
    ]


def _cohorts(results: Results) -> list[Block]:
    cohorts, calls = results.table("split_cohorts").set_index("cohort"), results.table("predictions", model="final")
    table = cohorts[["genes", "patients"]].rename(columns=str.capitalize).join(pd.crosstab(calls.cohort, calls.call))
    table["Median margin"] = calls.groupby("cohort").score.median()
    if len(gaps := results.table("group_gaps")):
        table["p, of the gaps"] = gaps.set_index("cohort").gap_p_value
    if len(stabilities := results.table("performance", protocol="external", metric="stability")):
        table["Stability"] = stabilities.set_index("cohort").value
    text = (
        "In each cohort, every gene is centred, and scaled so that its central 95% spans a range of 2. This takes a "
        "cohort to be an unselected mix of the groups. A sample goes to the nearest centroid. Its margin is 0 on the "
        "border with another group, and 1 at its centroid. With a low margin it is unclear, and is left out of "
        "survival and of the cross-tables. A validation cohort's stability is how often clustering it afresh, on the "
        "panel, puts a left-out patient in the group of their nearest centroid."
    )
    caption = "The panel's genes that each cohort measures, and its samples' calls. Small cohorts seldom show gaps."
    return [
        Paragraph(" ".join([text, *results.messages("not_scored")[:10]])),
        Table(table.rename_axis("Cohort"), caption),
        *figures(results, {"groups_validation": f"The panel in the validation patients. {_ORDER}"}),
    ]


def _agreements(results: Results, settings: SubtypeSettings) -> list[Block]:
    # A classification that few cohorts record has no pooled row.
    pairs = results.table("agreements").groupby(["first", "second"], sort=False)
    rows = pd.concat(overall(pair, settings) for _, pair in pairs)
    columns = {
        "Classification": rows["first"],
        "Against": rows.second,
        "Cohort": rows.cohort,
        "Agreement (95% CI)": [f"{it.agreement:.0%} ({it.ci_low:.0%} to {it.ci_high:.0%})" for it in rows.itertuples()],
        "Adjusted Rand": rows.adjusted_rand,
        "n": rows.n,
    }
    text = (
        "Groups are matched one to one so that most patients agree. Those in a group without a partner disagree, so "
        "unequal numbers of groups lower the estimate. The adjusted Rand index needs no matching, and is about 0 by "
        "chance. The shaded rows put every patient with the nearest centroid. Those marked clear leave out "
        "the unclear patients, who are the hardest, so they are not comparable with the others."
    )
    caption = f"Pooled rows are of {place_of('pooled', settings)}. The warehouse's agreements table has every cohort."
    own = [at for at, name in enumerate(rows["first"]) if name == CONSENSUS]
    table = pd.DataFrame(columns)
    matched = table[["Classification", "Against"]].assign(Matched=rows.matching)
    return [Paragraph(text), Table(table, caption, own), Table(matched, "The matched groups.", collapsed=True)]
