"""The steps that find splits. Survival has no part in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods.clustering.bimodality import TWO_GROUPS, bimodality
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.results import Results, panel_rows
from ov_assets.studies.subtypes.data_steps import Searchable
from ov_assets.studies.subtypes.settings import SubtypeSettings

STABLE, UNSTABLE, BATCH, PUBLISHED = "stable", "unstable", "follows batch", "published"
CONTINUUM, SIGNATURE = "continuum", "signature"
FOLLOWS_BATCH = 0.4
"""The share of a split's score that batch explains, from which on the split is taken to be no biology."""
_MOST_BATCH_SPLITS = 2


@dataclass(frozen=True, kw_only=True)
class Candidates(Results):
    """``members`` has a row of booleans for each split, by searched patient. ``scores`` are ISIS's."""

    members: pd.DataFrame
    scores: list[float]


@dataclass(frozen=True, kw_only=True)
class Splits(Results):
    """The tables ``splits`` and ``panels``, best first.

    Attributes:
        members: For discovered splits, whether each training ``patient`` is in each one's smaller group.
    """

    members: pd.DataFrame

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        panels = self.table("panels").groupby("method", sort=False)
        return {str(name): dict(zip(rows.feature, rows.weight, strict=True)) for name, rows in panels}


def candidate_splits(variable_genes: Searchable, settings: SubtypeSettings) -> Candidates:
    """ISIS: the two-way splits of the training set that a small set of genes supports best."""
    from ov_assets.methods.clustering.robust_isis import Search

    values = variable_genes.expression[~variable_genes.samples.is_selection.to_numpy()]
    members, scores = Search(settings.split_genes, settings.starts, settings.min_group)(values.to_numpy())
    return Candidates(members=pd.DataFrame(members).rename(columns=str), scores=scores.tolist())


def stable_splits(variable_genes: Searchable, candidate_splits: Candidates, settings: SubtypeSettings) -> Splits:
    """rISIS: the independent splits that repeated searches call alike in the selection set, and that part it."""
    from ov_assets.methods.clustering.isis import Discriminant
    from ov_assets.methods.clustering.robust_isis import Search, explained_share, independent, stabilities

    patients, values = variable_genes.samples, variable_genes.expression.to_numpy()
    training, selection = values[~patients.is_selection], values[patients.is_selection]
    members = candidate_splits.members.to_numpy()
    search = Search(settings.split_genes, settings.starts, settings.min_group)
    estimates, gene_shares, held_out = stabilities(
        training, selection, members, search, settings.resamples, settings.seed
    )
    rules = [Discriminant.of(training, split, settings.split_genes) for split in members]
    margins = np.array([rule.margins(values) for rule in rules])
    rows = pd.DataFrame({"stability": [each.value for each in estimates], "isis_score": candidate_splits.scores})
    rows["batch_share"] = [explained_share(scores, variable_genes.batches) for scores in margins]
    rows["status"] = np.where(rows.stability > settings.min_stability, STABLE, UNSTABLE)

    # Noise has high scores too, so the score only decides between stable variants.
    rows = rows.iloc[np.lexsort((-rows.isis_score, -rows.stability.where(rows.status == UNSTABLE, 2)))]
    rows = rows.iloc[independent(margins[rows.index])]
    rows["bimodality"] = [bimodality(held_out[at], settings.min_group / 2) for at in rows.index]
    rows["status"] = rows.status.mask((rows.status == STABLE) & (rows.bimodality < TWO_GROUPS), CONTINUUM)
    rows = _selected(rows, settings)
    rows["model"] = [f"split_{number + 1}" for number in range(len(rows))]
    genes, is_member, panels, metrics = variable_genes.expression.columns, {}, [], []
    for at, name in rows.model.items():
        is_member[name] = margins[at] > 0
        is_member[name][~patients.is_selection] = members[at]
        sign = -1 if is_member[name].mean() > 0.5 else 1
        is_member[name] ^= sign < 0
        rule = rules[at]
        shares, weights = gene_shares[at, rule.genes], sign * rule.weights
        panels.append(panel_rows(name, genes[rule.genes], stability=shares, weight=weights))
        metrics.append(performance_rows({variable_genes.cohort: {"stability": estimates[at]}}, name, "nested"))
    tables = {"splits": rows.reset_index(drop=True), "panels": pd.concat(panels), "performance": pd.concat(metrics)}
    members_by_patient = pd.DataFrame(is_member).assign(patient=patients.patient)
    return Splits(members=members_by_patient, tables=tables, findings=_findings(rows, settings))


def _selected(rows: pd.DataFrame, settings: SubtypeSettings) -> pd.DataFrame:
    """Stable splits, a continuum's cuts by bimodality, or else the best candidates; then any that follow batch."""
    follows = rows.batch_share >= FOLLOWS_BATCH
    own = rows[~follows].sort_values("stability", ascending=False, kind="stable")
    cuts = own[own.status == CONTINUUM].sort_values("bimodality", ascending=False, kind="stable")
    own = own if (own.status == UNSTABLE).all() else pd.concat([own[own.status == STABLE], cuts])
    return pd.concat([own.head(settings.splits), rows[follows].head(_MOST_BATCH_SPLITS).assign(status=BATCH)])


def _findings(rows: pd.DataFrame, settings: SubtypeSettings) -> list[Finding]:
    message = "{0.model} merely follows batch, which explains {0.batch_share:.0%} of its score. It is no subtype."
    findings = [
        Finding("batch_split", "warning", message.format(row)) for row in rows[rows.status == BATCH].itertuples()
    ]
    if not (rows.status == STABLE).any():
        aside = ", but for what follows batch" * bool(findings)
        groups = " and two groups of scores" * bool((rows.status == CONTINUUM).any())
        text = f"No split has a stability above {settings.min_stability:.0%}{groups}{aside}."
        findings.append(Finding("nothing_found", "warning", f"{text} The best candidates are shown."))
    message = (
        "{} does not count as a subtype: searches repeat it, but BIC shows no two groups of scores in held-out "
        "patients. Any set of correlated genes gives such a cut through a continuum."
    )
    continuous = rows.model[rows.status == CONTINUUM]
    return findings + [Finding("continuum", "info", message.format(name)) for name in continuous]
