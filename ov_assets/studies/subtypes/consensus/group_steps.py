"""The steps that find the groups, and make a model of them. Survival has no part in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.results import Results, Trained, combined, panel_rows
from ov_assets.studies.shared.pathways.collections import MeasuredSets
from ov_assets.studies.subtypes.biology_steps import named_by_sets
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS, Centroids
from ov_assets.studies.subtypes.data_steps import Searchable, Tumours
from ov_assets.studies.subtypes.model_steps import registered
from ov_assets.studies.subtypes.scoring import draft, scaled_patients
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import BATCH, FOLLOWS_BATCH, STABLE, UNSTABLE

LEVEL = 0.05
NOISE, SMALL, NO_GAP = "as in noise", "small group", "no gap"
_MOST_DRAWN = 300
_MARKED = 3
"""The t statistic from which a gene of the panel counts as higher or lower in a group."""


@dataclass(frozen=True, kw_only=True)
class Groups(Results):
    """``members`` has each training ``patient``'s ``group``, from 0; ``t`` is the panel's genes by the groups."""

    members: pd.DataFrame
    t: pd.DataFrame


def groups(variable_genes: Searchable, settings: SubtypeSettings) -> Groups:
    """Consensus clustering: the most groups that are steadier than correlated noise, lie apart, and are stable."""
    from ov_assets.methods.clustering import consensus
    from ov_assets.methods.clustering.robust_isis import explained_share
    from ov_assets.reports import figures

    patients, values = variable_genes.samples, variable_genes.expression.to_numpy(float)
    scores, counts = consensus.components(values), range(2, max(settings.max_groups, settings.groups or 0) + 1)
    rows, null = consensus.against_null(scores, counts, settings.resamples, settings.nulls, settings.seed)
    rows["null_low"], rows["null_high"] = np.quantile(null, [0.05, 0.95], axis=0)
    fits = {k: consensus.Consensus.of(scores, k, settings.resamples, settings.seed) for k in counts}
    voted = {k: fit.groups() for k, fit in fits.items()}
    for k, (labels, stability) in voted.items():
        centroids = consensus.centres_of(scores, labels)
        lines = consensus.positions(scores, centroids).values()
        rows.loc[k, "stability"] = stability.value
        rows.loc[k, "smallest_share"] = np.bincount(labels, minlength=k).min() / len(labels)
        rows.loc[k, "gap_p_value"] = consensus.gap_p_value(scores, labels, centroids)
        rows.loc[k, "batch_share"] = max(explained_share(places, variable_genes.batches) for places in lines)
    rows["status"] = _statuses(rows, settings)
    chosen = settings.groups or _chosen(rows, settings.min_group)
    rows = rows.assign(groups=rows.index, is_chosen=rows.index == chosen)

    labels, stability = voted[chosen]
    genes, t = consensus.markers(values, labels, settings.split_genes)
    names = np.array([f"c{number + 1}" for number in range(len(t))])
    drawn = np.argsort(labels, kind="stable")[np.unique(np.linspace(0, len(labels) - 1, _MOST_DRAWN).astype(int))]
    shares = scores[:, :2].var(axis=0) / values.var(axis=0).sum()
    plane = {"x": scores[:, 0], "y": scores[:, 1], "x_share": shares[0], "y_share": shares[1]}
    points = pd.DataFrame(plane).assign(group=names[labels], kind=names[labels])
    # Not nested: the patients that a resample leaves out helped to choose the genes, the components and the number.
    performance = performance_rows({variable_genes.cohort: {"stability": stability}}, "final", "as_published")
    return Groups(
        members=patients[["patient"]].assign(group=labels),
        t=pd.DataFrame(t.T, variable_genes.expression.columns, names).iloc[genes],
        tables={"group_counts": rows.reset_index(drop=True), "performance": performance},
        pictures={
            "consensus": figures.consensus_plot(rows, fits[chosen].matrix(drawn)),
            "components": figures.pca_plot({"Training patients": points}),
        },
        findings=_findings(rows, chosen, settings),
    )


def _statuses(rows: pd.DataFrame, settings: SubtypeSettings) -> np.ndarray:
    failures = {
        NOISE: rows.p_value > LEVEL,
        SMALL: rows.smallest_share < settings.min_group,
        BATCH: rows.batch_share >= FOLLOWS_BATCH,
        NO_GAP: rows.gap_p_value > LEVEL,
        UNSTABLE: rows.stability <= settings.min_stability,
    }
    return np.select(list(failures.values()), list(failures), STABLE)


def _chosen(rows: pd.DataFrame, min_group: float) -> int:
    """The largest stable number, since merging true groups is stable too. Else the one farthest above the null."""
    if (rows.status == STABLE).any():
        return int(rows.index[rows.status == STABLE].max())
    sizeable = rows[rows.smallest_share >= min_group]
    return int((sizeable if len(sizeable) else rows).z.idxmax())


def _findings(rows: pd.DataFrame, chosen: int, settings: SubtypeSettings) -> list[Finding]:
    findings, row = [], rows.loc[chosen]
    if row.status != STABLE:
        reason = {
            NOISE: f"are no steadier than in groupless data with the same correlations (p = {row.p_value:.2f})",
            SMALL: f"include one with {row.smallest_share:.0%} of the patients, below `min_group`",
            BATCH: f"merely follow cohort or batch, which explains {row.batch_share:.0%} of a difference between them",
            NO_GAP: (
                f"are steadier than chance (p = {row.p_value:.2f}), but no clear gap parts them all "
                f"(p = {row.gap_p_value:.2f}), so they may be cuts through a continuum"
            ),
            UNSTABLE: f"have a stability of {row.stability:.0%}, not above {settings.min_stability:.0%}",
        }[row.status]
        which = "asked for" if settings.groups else "of the best candidate"
        findings.append(Finding("nothing_found", "warning", f"The {chosen} groups {which} {reason}."))
    if len(batch := rows[rows.status == BATCH]):
        first = batch.loc[chosen] if row.status == BATCH else batch.iloc[0]
        message = (
            f"With {first.groups} groups, some merely follow cohort or batch ({first.batch_share:.0%} explained). "
            "They are no subtypes, and may hide some."
        )
        findings.append(Finding("batch_split", "warning", message))
    return findings


def enrichment(
    groups: Groups, measured_sets: MeasuredSets, variable_genes: Searchable, settings: SubtypeSettings
) -> Results:
    """Hypergeometric tests of each group's higher and lower genes, against the genes that were clustered."""
    background = variable_genes.expression.columns
    marked = {str(name): t[t.abs() >= _MARKED].sort_values(key=abs, ascending=False) for name, t in groups.t.items()}
    return combined(
        named_by_sets(name, changes, background, (name, "the rest"), measured_sets, settings)
        for name, changes in marked.items()
    )


def model(
    groups: Groups,
    patients: Tumours,
    train: list[Cohort],
    validation: list[Cohort],
    settings: SubtypeSettings,
    reference: list[Cohort] | None = None,
) -> Trained:
    """The groups' centroids in the training patients, over the genes that tell them apart best."""
    blank = Centroids(list(groups.t.index), [], list(groups.t.columns), settings.min_margin)
    values = scaled_patients(draft(CONSENSUS, blank, settings.min_gene_share), train, patients.samples)
    labels = patients.samples.patient[values.index].map(groups.members.set_index("patient").group)
    centroids = values.groupby(labels).mean().reindex(range(len(blank.groups))).dropna(axis=1).T
    if centroids.empty:
        raise InputError("The genes of the groups hardly vary in the training cohorts, so they give no centroids.")
    fitted = Centroids(list(centroids.index), centroids.to_numpy().tolist(), blank.groups, blank.min_margin)
    status = groups.table("group_counts", is_chosen=True).status.iloc[0]
    caveats = {STABLE: "", BATCH: "The groups merely follow batch, so the calls mean nothing."}
    caveat = caveats.get(status, "No distinct groups were found, so the calls may mean nothing.")
    whole = registered({CONSENSUS: fitted}, CONSENSUS, caveat, patients, train, validation, reference, settings)
    cells = {"centre": centroids.set_axis(blank.groups, axis=1).stack(), "t": groups.t.loc[centroids.index].stack()}
    tables = {
        "panels": panel_rows("final", centroids.index),
        "centroids": pd.DataFrame(cells).rename_axis(["gene", "call"]).reset_index(),
    }
    return Trained(model=whole.to_json(), tables=tables)
