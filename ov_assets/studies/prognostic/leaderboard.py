"""Any list of genes as a risk score: against chance, and beside the clinical factors.

Importing this module imports numba.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from ov_assets.methods import survival
from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION
from ov_assets.methods.names import among
from ov_assets.methods.survival.concordance import leads
from ov_assets.methods.survival.meta import ratio_columns
from ov_assets.project.study_settings import StudySettings
from ov_assets.studies.core.outcomes.survival import compared
from ov_assets.studies.prognostic.data_steps import MIN_EVENTS
from ov_assets.studies.prognostic.learner import pooled_screen, screen
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.signatures import as_terms

_COLUMNS = [
    "cohort",
    "genes_measured",
    "status",
    "c_index",
    "ci_low",
    "ci_high",
    "n",
    "pairs",
    "random_median",
    "random_p",
]


@dataclass(frozen=True)
class Entry:
    """A signature to test.

    Attributes:
        weights: By gene, all NaN for a plain list.
        direction: 1 if a higher score is riskier, -1 if it is safer, and 0 if other cohorts have to tell.
        trained_on: The cohorts that it was learned from, if known.
        seen: The rows of the patients who are in those cohorts too.
    """

    name: str
    weights: pd.Series
    direction: int
    trained_on: Collection[str] | None
    seen: Collection[int] = ()

    @property
    def widening(self) -> float:
        """Of pooled intervals. Where cohorts give each other every gene's sign, they are not independent tests."""
        return float(CROSS_VALIDATION_INFLATION**0.5) if self.weights.isna().all() and not self.direction else 1.0


@dataclass(frozen=True)
class Board:
    """``samples`` are the rows of ``study_patients``, and ``values`` each cohort's standardised genes for them."""

    samples: pd.DataFrame
    values: dict[str, pd.DataFrame]
    settings: PrognosticSettings

    def rows(self, entry: Entry) -> pd.DataFrame:
        return self.tested(entry).table("leaderboard")

    def tested(self, entry: Entry, source: str = "signature") -> Results:
        """Rows of ``leaderboard`` for each cohort, and ``pooled`` if any could be scored; and the patients' scores."""
        counts = {name: int(among(entry.weights.index, values.columns).sum()) for name, values in self.values.items()}
        measured = [
            name for name, count in counts.items() if count >= self.settings.min_gene_share * len(entry.weights)
        ]
        status = {name: "scored" if name in measured else "too few genes" for name in counts}
        if not entry.direction and len(measured) == 1:
            status[measured[0]] = "no other cohort gives its direction"
        status |= {name: "trained on" for name in counts if name in (entry.trained_on or ())}
        scored = [name for name in counts if status[name] == "scored"]
        risks = {
            name: each.drop(entry.seen, errors="ignore") for name, each in self._risks(entry, measured, scored).items()
        }
        status |= {
            name: "trained on" for name, each in risks.items() if self.samples.event[each.index].sum() < MIN_EVENTS
        }
        rows, tallies = [], {name: self._tally(risks[name]) for name in scored if status[name] == "scored"}
        for name, count in counts.items():
            rows.append(
                (
                    name,
                    count,
                    status[name],
                    *(self._estimates([risks[name]], [tallies[name]]) if name in tallies else ()),
                )
            )
        added, scores = {}, pd.Series(dtype=float)
        if tallies:
            scored_risks = [risks[name] for name in tallies]
            rows.append(
                ("pooled", None, "scored", *self._estimates(scored_risks, list(tallies.values()), entry.widening))
            )
            added, scores = self._added(scored_risks, entry.widening), pd.concat(each[0] for each in scored_risks)
        table = pd.DataFrame([dict(zip(_COLUMNS, row, strict=False)) for row in rows], columns=_COLUMNS)
        table = table.assign(**{key: np.where(table.cohort == "pooled", value, np.nan) for key, value in added.items()})
        independence = "unknown" if entry.trained_on is None else "known"
        table = table.astype({"genes_measured": float}).assign(
            signature=entry.name, genes=len(entry.weights), independence=independence, source=source
        )
        patients = self.samples.loc[scores.index, ["cohort", "sample_id"]]
        patients = patients.assign(signature=entry.name, score=scores, inflation=entry.widening**2)
        return Results(tables={"leaderboard": table, "leaderboard_scores": patients})

    def _risks(self, entry: Entry, measured: list[str], scored: list[str]) -> dict[str, pd.DataFrame]:
        """For each scored cohort, patients by signatures: the entry's, then the random ones, all treated alike."""
        genes, draws = self._drawn(entry.weights.index)
        is_list, columns = entry.weights.isna().all(), np.repeat(np.arange(len(draws)), draws.shape[1])

        def sums(cohort: str, weights: np.ndarray) -> pd.DataFrame:
            entries = (np.broadcast_to(weights, draws.shape).ravel(), (draws.ravel(), columns))
            terms = as_terms(self.values[cohort].reindex(columns=genes))
            return pd.DataFrame(terms.to_numpy() @ csc_array(entries, (len(genes), len(draws))), terms.index)

        if entry.direction:
            return {name: sums(name, entry.direction * entry.weights.fillna(1).to_numpy()) for name in scored}
        if is_list:
            others = {
                name: pooled_screen([it for other, it in self._screens.items() if other != name]) for name in scored
            }
            return {
                name: sums(name, np.sign(it.log_hr.reindex(genes).fillna(0).to_numpy())[draws])
                for name, it in others.items()
            }
        raw = {name: sums(name, entry.weights.to_numpy()) for name in measured if scored}
        lead = {name: self._tally(risks)[0] for name, risks in raw.items()}
        return {name: raw[name] * np.where(sum(lead.values()) - lead[name] < 0, -1, 1) for name in scored}

    def _drawn(self, own: pd.Index) -> tuple[pd.Index, np.ndarray]:
        """Genes, and a row of positions in them for each signature. A stand-in is in the same cohorts as its gene."""
        rng, patterns = np.random.default_rng(self.settings.seed), self._patterns
        draws = np.full((self.settings.random_signatures + 1, len(own)), len(patterns))
        own_patterns = patterns.reindex(own).to_numpy()
        for pattern in np.unique(own_patterns[~np.isnan(own_patterns)]):
            pool, slots = np.flatnonzero(patterns == pattern), np.flatnonzero(own_patterns == pattern)
            draws[0, slots] = patterns.index.get_indexer(own[slots])
            draws[1:, slots] = [rng.choice(pool, len(slots), replace=False) for _ in draws[1:]]
        return patterns.index.append(pd.Index([""])), draws

    @cached_property
    def _patterns(self) -> pd.Series:
        """For each gene, a code for the cohorts that measure it."""
        measured = pd.DataFrame({name: pd.Series(1, values.columns) for name, values in self.values.items()}).fillna(0)
        return measured.sort_index().groupby(list(measured)).ngroup().astype(float)

    @cached_property
    def _screens(self) -> dict[str, pd.DataFrame]:
        return {name: screen(values, self.samples) for name, values in self.values.items()}

    def _tally(self, risks: pd.DataFrame) -> tuple[np.ndarray, float, int]:
        """The weighted lead of each signature, the weight of all pairs, and their number."""
        days, events, adjusted, strata = compared(self.samples.loc[risks.index], risks.to_numpy())
        lead, pairs = leads(days, events, adjusted, strata)
        return lead.sum(axis=0), pairs.sum(), round(pairs @ np.bincount(strata)[strata] / 2)

    def _estimates(
        self, risks: list[pd.DataFrame], tallies: list[tuple[np.ndarray, float, int]], widening: float = 1
    ) -> tuple[float, ...]:
        own = pd.concat(each[0] for each in risks)
        rows, (lead, weight, pairs) = self.samples.loc[own.index], map(sum, zip(*tallies, strict=True))
        indices = np.asarray((1 + lead / (weight or np.nan)) / 2)
        value, *ends, count = survival.c_index(*compared(rows, own.to_numpy()))
        estimate = value, *np.clip(value + widening * (np.array(ends) - value), 0, 1), count
        return (*estimate, pairs, float(np.median(indices[1:])), float(np.mean(~(indices < indices[0] - 1e-12))))

    def _added(self, risks: list[pd.DataFrame], widening: float) -> dict[str, float]:
        """The hazard ratio for one standard deviation of the score, beside the clinical risk."""
        own = pd.concat(each[0] / (each[0].std() or 1) for each in risks)
        rows = self.samples.loc[own.index].assign(score=own)
        fit = survival.cox(*compared(rows, rows[["score", "clinical_risk"]]))
        term = pd.DataFrame(ratio_columns(fit.terms.log_hr.to_numpy(), widening * fit.terms.se.to_numpy())).iloc[0]
        estimates = {"hr": term.hr, "ci_low": term.ci_low, "ci_high": term.ci_high, "p": term.p_value, "n": fit.n}
        return {f"adjusted_{name}": float(value) for name, value in estimates.items()}


def panel_entry(
    study: str, results: Results, settings: StudySettings, patients: pd.DataFrame, shared: pd.DataFrame
) -> Entry:
    """Another study's panel. ``shared`` is ``shared_patients``. A frozen model's cohorts may not be in `train`."""
    panel = results.table("panels", method="final").sort_values("rank").set_index("feature")
    sources = {*settings.train, *results.table("predictions", protocol="training").cohort}
    seen = {
        (pair[f"{side}_cohort"], pair[f"{side}_sample"])
        for _, pair in shared.iterrows()
        for side, other in (("first", "second"), ("second", "first"))
        if pair[f"{other}_cohort"] in sources
    }
    is_seen = [each in seen for each in zip(patients.cohort, patients.sample_id, strict=True)]
    weights = panel.reindex(columns=["weight"]).weight.astype(float)
    direction = int(isinstance(settings, PrognosticSettings))  # Its weights are log hazard ratios.
    return Entry(f"panel of {study}", weights, direction, sources, patients.index[is_seen])
