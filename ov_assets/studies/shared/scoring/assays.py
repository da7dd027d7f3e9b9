"""A model of several assays, of which a new patient may lack some. Each assay has its own features and reference."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, suggestion
from ov_assets.methods.arrays import Array
from ov_assets.methods.names import among
from ov_assets.methods.preprocessing.levels import drawn_genes
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.matrix_settings import NOT_ABUNDANCES, NOT_GENES, AssayType
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.fitted import FINAL
from ov_assets.studies.shared.scoring.flags import NO_SCORE, Scaled
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin, with_ids
from ov_assets.studies.shared.scoring.statistics import CohortPredictor, Statistics

LEAST_SHARE = 0.5
"""Of an assay's features, how many a cohort or a sample must have."""
_TELLING_FEATURES = 100


@dataclass(frozen=True)
class Directions(CohortPredictor):
    """An assay's weights (features, scores), as far as it takes to tell whether calls would hold under a reference."""

    weights: Array

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame(self.weights, self.panel)

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        sums = scaled.values.reindex(columns=self.panel).fillna(0).to_numpy() @ self.weights
        calls = sums[:, 0] > 0 if sums.shape[1] == 1 else sums.argmax(axis=1)
        return pd.DataFrame({"score": sums.max(axis=1), "call": calls.astype(str)}, scaled.values.index)


@dataclass(frozen=True, kw_only=True)
class AssayInput(CohortModel):
    """From one assay's matrix to the values that a model learned from.

    Abundances are z-scores against a reference cohort. Other types have a ``unit``, and are taken as they are written.
    """

    predictors: Mapping[str, Directions]
    type: AssayType
    unit: str
    diagnoses: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, panel: list[str], weights: np.ndarray, train: Sequence[Cohort]) -> Self:
        """As yet without references. ``train`` is the assay in the cohorts that the model learned from."""
        first, is_scaled = train[0], train[0].type not in NOT_ABUNDANCES
        shared = first.expression.columns
        for cohort in train[1:]:
            shared = shared[among(shared, cohort.expression.columns)]
        telling = drawn_genes(panel, _TELLING_FEATURES)
        if is_scaled:
            telling = list(dict.fromkeys([*telling, *drawn_genes(shared, _TELLING_FEATURES - len(telling))]))
        features = Features(panel, harmonises=first.type not in NOT_GENES).with_genes(telling)
        return cls(
            features=features.with_profile(cohort.expression for cohort in train if is_scaled),
            scaler=CohortScaler.of(telling, train),
            predictors={FINAL: Directions(panel, (weights / max(np.abs(weights).max(), 1e-300)).round(3))},
            min_gene_share=LEAST_SHARE,
            type=first.type,
            unit=first.unit * (not is_scaled),
        )

    @property
    def is_scaled(self) -> bool:
        return self.type not in NOT_ABUNDANCES

    def with_training(self, cohort: Cohort, ids: pd.Index) -> Self:
        """The input that knows a training cohort by the samples that scaled it, however few they are."""
        statistics = Statistics.of(cohort.expression.loc[ids].reindex(columns=self.panel))
        diagnoses = sorted({*self.diagnoses, *map(str, cohort.samples.diagnosis[ids])})
        return replace(self.with_reference(cohort, statistics), diagnoses=diagnoses) if self.is_scaled else self

    def against(self, cohort: Cohort, diagnoses: tuple[str, ...] | None = None) -> Self:
        """The input whose default reference is any cohort, by its samples that have a diagnosis of training."""
        if cohort.name in self.scaler.references:
            return self.with_default(cohort.name)
        samples = pd.DataFrame({"cohort": cohort.name, "sample_id": scaling_ids(cohort, diagnoses or self.diagnoses)})
        statistics = unlike(cohort, self.type, self.unit) or self.statistics_of(cohort, samples)
        if isinstance(statistics, str):
            raise InputError(f'The {cohort.assay} of cohort "{cohort.name}" cannot be a reference: {statistics}.')
        known = self.with_reference(cohort, statistics).with_default(cohort.name)
        return replace(known, features=known.features.with_probes(cohort.probes))

    def of_cohort(self, cohort: Cohort, ids: pd.Index) -> pd.DataFrame | str:
        """All of a cohort's samples by the panel, or why it will not do. Those of ``ids`` give its statistics."""
        if other := unlike(cohort, self.type, self.unit):
            return other
        if not self.is_scaled:
            values = self.values_of(cohort).dropna(axis=1, how="all")
            return self._too_few(values.columns) or values.reindex(columns=self.panel)
        if lacking := self._too_few((expression := self.expression_of(cohort)).columns):
            return lacking
        statistics = self.statistics_of(cohort, pd.DataFrame({"cohort": cohort.name, "sample_id": ids}))
        if isinstance(statistics, str):
            return statistics
        return statistics.scaled(expression).values.reindex(columns=self.panel)

    def _too_few(self, features: pd.Index) -> str:
        count, whole = int(among(pd.Index(self.panel), features).sum()), len(self.panel)
        reason = f"it shares too few features with the model ({count:,} of {whole:,}, and half are needed)"
        return reason * (count < LEAST_SHARE * whole)

    def of_new_samples(self, matrix: pd.DataFrame, origin: Origin) -> Scaled:
        """Samples by the panel, under the matrix's index."""
        if self.is_scaled:
            parts = list(self._scaled(matrix, origin))
            values = pd.concat(it.values for it in parts).sort_index().set_axis(matrix.index)
            flags = pd.concat(it.flags for it in parts).sort_index().set_axis(matrix.index)
            return Scaled(values.reindex(columns=self.panel).mask(flags.isin(NO_SCORE), axis=0), flags)
        values = self.features.of(matrix)
        if lacking := self.lacking(set(values.columns)):
            raise InputError(f"{lacking}.")
        return Scaled(values.reindex(columns=self.panel).astype(float), pd.Series("", matrix.index))


def unlike(cohort: Cohort, kind: AssayType, unit: str) -> str:
    """Why a cohort's assay cannot stand for one of this type and unit, if it cannot."""
    if {cohort.type, kind}.isdisjoint(NOT_ABUNDANCES) or (cohort.type, cohort.unit) == (kind, unit):
        return ""
    own, wanted = (it[1] if it[0] in NOT_ABUNDANCES else it[0] for it in ((cohort.type, cohort.unit), (kind, unit)))
    return f"it holds {own}, and the model learns from {wanted}"


def scaling_ids(cohort: Cohort, diagnoses: Collection[object]) -> pd.Index:
    """The samples whose statistics scale a cohort: those with one of a study's diagnoses, or all if it has none."""
    wanted = {str(each).casefold() for each in diagnoses}
    is_alike = cohort.samples.diagnosis.map(lambda each: str(each).casefold() in wanted).to_numpy(bool)
    return cohort.samples.index[is_alike] if is_alike.any() else cohort.samples.index


@dataclass(frozen=True, kw_only=True)
class AssaysModel(Model):
    """The matrix that `predict` takes is of the ``lead`` assay, and others come as the `Origin`'s ``assays``."""

    inputs: Mapping[str, AssayInput]

    @property
    def lead(self) -> str:
        """``expression``, or else the first assay. A model without any takes its sample sheet for the matrix."""
        return EXPRESSION if EXPRESSION in self.inputs else next(iter(self.inputs), "")

    @property
    def identifiers(self) -> list[str]:
        return self.inputs[self.lead].identifiers if self.inputs else list(self.covariates)

    def count_known(self, names: pd.Index) -> int:
        return self.inputs[self.lead].count_known(names) if self.inputs else super().count_known(names)

    def named(self, assay: str) -> str:
        """One of its assays, however the user spelled it."""
        for name in self.inputs:
            if name.casefold() == assay.strip().casefold():
                return name
        raise InputError(f'--assay: the model has no assay "{assay}". {suggestion(assay, self.inputs)}')

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN, **said: Any) -> pd.DataFrame:
        """For the matrix's samples, and then for those that only other assays have."""
        whole, origin = self.aligned(matrix, replace(origin, **said))
        return with_ids(self._predict(whole, origin), whole)

    def aligned(self, matrix: pd.DataFrame, origin: Origin) -> tuple[pd.DataFrame, Origin]:
        """The matrix with an empty row for each of those, and the origin with the model's names for its assays."""
        if not self.inputs and matrix.size and not origin.has_sheet:
            origin = replace(origin, samples=matrix.set_axis(matrix.index.astype(str)))
        given = {self.named(name): it.set_axis(it.index.astype(str)) for name, it in origin.assays.items()}
        if self.lead in given and matrix.size:
            raise InputError(f"The matrix is the model's {self.lead}, and --assay gives that again. Give it once.")
        ids = matrix.index.astype(str)
        for name, other in given.items():
            if other.index.has_duplicates:
                raise InputError(f"The assay {name} has {other.index[other.index.duplicated()][0]} twice.")
            ids = ids.append(other.index[~other.index.isin(ids)])
        return matrix.reset_index(drop=True).reindex(range(len(ids))).set_axis(ids), replace(origin, assays=given)

    def scaled_assays(self, matrix: pd.DataFrame, origin: Origin) -> dict[str, Scaled]:
        """What `_predict` was given, by assay. Each has the samples that it measured, indexed by their position."""
        scaled = {}
        for name, values in ({self.lead: matrix} | dict(origin.assays)).items():
            values = values if values is matrix else values.reindex(matrix.index)
            if not name or (values := values.reset_index(drop=True).dropna(how="all")).empty:
                continue
            # What is said of the scale is said of the matrix alone.
            own = origin if name not in origin.assays else replace(origin, scale="")
            try:
                scaled[name] = self.inputs[name].of_new_samples(values, own)
            except InputError as error:
                raise InputError(f"Read as the assay {name}: {error}" if len(self.inputs) > 1 else str(error)) from None
        return scaled

    def against(self, reference: str, assays: Iterable[Cohort]) -> Self:
        """The model whose default reference is any cohort. ``assays`` are those of it that the model has not met."""
        inputs = {
            name: it.with_default(reference) if reference in it.scaler.references else it
            for name, it in self.inputs.items()
        }
        for cohort in assays:
            inputs[cohort.assay] = inputs[cohort.assay].against(cohort)
        return replace(self, inputs=inputs)
