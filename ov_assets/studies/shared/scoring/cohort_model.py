"""A fitted model that scales new samples against a reference cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import pandas as pd

from ov_assets.advice import choices
from ov_assets.cohorts.assays.scale_evidence import OpenScale, written_scale
from ov_assets.cohorts.assays.scales import to_log2
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.errors import InputError, listed
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.direction import require_cohort_direction
from ov_assets.studies.shared.scoring.explanation import signed
from ov_assets.studies.shared.scoring.fitted import FittedModel
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.model import SAY_WHICH, Origin
from ov_assets.studies.shared.scoring.reference import Reference
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, CohortPredictor, Statistics
from ov_assets.studies.shared.scoring.transfer import is_selection, require_holding, shift, shifted_samples
from ov_assets.studies.shared.survival.patients import primary_tumours
from ov_assets.studies.shared.survival.settings import TumourSettings

_FAR = 3


@dataclass(frozen=True, kw_only=True)
class CohortModel(FittedModel):
    """Knows the statistics of the study's cohorts, and can be given those of any other."""

    typical = 0.0

    scaler: CohortScaler
    predictors: Mapping[str, CohortPredictor]

    def _scale_new_samples(self, matrix: pd.DataFrame, values: pd.DataFrame, origin: Origin) -> Iterator[Scaled]:
        written, predictor = scale_of(matrix, origin), self.predictors[self.lead]
        logs = self.features.of(to_log2(matrix, written, "")[0]).reindex(columns=self.features.genes)
        prints = self.scaler.fingerprints(logs)
        for name, rows in logs.groupby(self.scaler.cohorts_of(prints, origin)):
            if not name:
                if isinstance(own := self._statistics(logs), str):
                    raise InputError(f"The file cannot be its own reference: {own}.")
                yield replace(own.scaled(rows), flags=pd.Series("own_reference", rows.index))
                continue
            reference = self.scaler.references[str(name)]
            as_reference = reference.logged(values.loc[rows.index], prints[rows.index], written)
            rows = rows if as_reference is None else as_reference
            # However the reference's own samples were selected, they were measured as it was.
            new = rows[~reference.holds(prints[rows.index], rows.reindex(columns=self.scaler.telling_genes))]
            require_holding(new, reference.statistics, predictor, str(name))
            scaled, shifted = reference.statistics.scaled(rows), shifted_samples(new, reference.statistics, predictor)
            yield replace(scaled, flags=scaled.flags.mask(rows.index.isin(shifted), "shifted"), reference=str(name))

    def _in_words(self, values: pd.Series, part: Scaled) -> tuple[pd.Series, list[str]]:
        deviations = values / self.predictors[self.lead].scaled_sd
        remark = (
            f"Those over {_FAR} standard deviations (SD) from the mean of {part.reference or 'this file'}: "
            f"{listed(values.index[deviations.abs() > _FAR]) or 'none'}."
        )
        return deviations.map(lambda it: f"{signed(it, 1, '+')} SD"), [remark]

    def scores_in(self, cohort: Cohort, ids: pd.Index) -> pd.DataFrame:
        return self.score(self.scaler.references[cohort.name].statistics.scaled(self.expression_of(cohort).loc[ids]))

    def _statistics(self, expression: pd.DataFrame, name: str = "") -> Statistics | str:
        """Of these samples as their own reference, or why they cannot be."""
        predictor = self.predictors[name or self.lead]
        if lacking := self.lacking(expression.columns[expression.notna().any()], name):
            return lacking
        statistics = predictor.statistics(expression)
        return self.lacking(statistics.means, name) or predictor.objection(statistics.scaled(expression)) or statistics

    def expression_of(self, cohort: Cohort) -> pd.DataFrame:
        """All genes of a cohort, under the model's names for those of any predictor."""
        features = self.features.with_genes(gene for each in self.predictors.values() for gene in each.panel)
        matrix, is_as_written = features.matrix_of(cohort)
        expression = self._features_for(features, matrix.columns, is_as_written).renamed(matrix)
        require_cohort_direction(cohort, expression, features.profile)
        return expression

    def statistics_of(self, cohort: Cohort, samples: pd.DataFrame, name: str = "") -> Statistics | str:
        """What a study scales a cohort by, or why nothing will do.

        That is the statistics that the model holds for it, unless it has been processed anew, or else those of its
        patients among ``samples``, with any from whom the cohort's `where` selected them.
        """
        name, expression = name or self.lead, self.expression_of(cohort)
        patients = samples[samples.cohort == cohort.name]
        known = self.scaler.references.get(cohort.name) if name == self.lead else None
        values = expression.loc[self.predictors[name].typical(patients).sample_id]
        if known and not (self.lacking(expression.columns) or shift(values, known.statistics, self.predictors[name])):
            return known.statistics
        if len(patients) < MIN_SAMPLES:
            return f"scaling takes {MIN_SAMPLES} patients, and it has {len(patients)}"
        others = self._unselected(cohort, cohort.samples.loc[patients.sample_id], self.predictors[name])
        if (
            len(others)
            and not self.lacking(values.columns, name)
            and is_selection(values, others, self.predictors[name])
        ):
            values = pd.concat([values, others])
        return self._statistics(values, name)

    def _unselected(self, cohort: Cohort, patients: pd.DataFrame, predictor: CohortPredictor) -> pd.DataFrame:
        """The genes of further patients with such tumours, whom a `where` other than training's leaves out."""
        rest = cohort.unselected
        if rest.expression.empty or self.scaler.is_population(rest.where):
            return pd.DataFrame()
        alike = rest.samples.reset_index().merge(patients[["diagnosis", "specimen_type"]].drop_duplicates())
        everyone = pd.concat([patients.reset_index(), alike], ignore_index=True).drop_duplicates("patient_id")
        ids = rest.samples.index.intersection(predictor.typical(everyone).sample_id)
        whole = replace(cohort, expression=pd.concat([cohort.expression, rest.expression]))
        return self.expression_of(whole).loc[ids]

    def scaled_cohort(
        self, cohort: Cohort, rows: pd.DataFrame, scaled_by: pd.DataFrame, name: str = ""
    ) -> Scaled | str:
        """Some ``rows`` of a study's samples, by `statistics_of` their cohort in ``scaled_by``; or why it has none."""
        if isinstance(statistics := self.statistics_of(cohort, scaled_by, name), str):
            return statistics
        return statistics.scaled(self.expression_of(cohort).loc[rows.sample_id].set_axis(rows.index))

    def with_reference(self, cohort: Cohort, statistics: Statistics) -> Self:
        """The model that knows a cohort by these statistics."""
        telling = self.values_of(cohort).reindex(columns=self.scaler.telling_genes)
        reference = Reference.of(cohort, statistics, self.scaler.fingerprints(telling).tolist())
        reference = replace(reference, levels=telling.mean(axis=1).fillna(0).round(3).tolist())
        genes = [*statistics.anchors, *(reference.depth.anchors if reference.depth else ())]
        return replace(
            self,
            features=self.features.with_genes(genes),
            scaler=replace(self.scaler, references=self.scaler.references | {cohort.name: reference}),
        )

    def with_cohorts(self, cohorts: Sequence[Cohort], samples: pd.DataFrame) -> Self:
        """The model that knows each of a study's cohorts that it can scale, by their patients among ``samples``."""
        model = self
        for cohort in cohorts:
            if not isinstance(statistics := self.statistics_of(cohort, samples), str):
                model = model.with_reference(cohort, statistics)
        return replace(model, features=model.features.with_probes(agreed_probes(cohorts))) if cohorts else model

    def with_default(self, cohort: str) -> Self:
        return replace(self, scaler=replace(self.scaler, default=cohort))

    def against(self, cohort: Cohort, diagnoses: tuple[str, ...] | None = None) -> Self:
        """The model whose default reference is any cohort, by one primary tumour of each of its patients."""
        model = self.with_default(cohort.name)
        if cohort.name in self.scaler.references or not self.predictors:
            return model
        settings = TumourSettings(kind=self.kind, train=(cohort.name,), diagnoses=diagnoses)
        patients = once(primary_tumours([cohort], settings)[0])
        if isinstance(statistics := self.statistics_of(cohort, patients), str):
            raise InputError(f'Cohort "{cohort.name}" cannot be a reference: {statistics}.')
        model = model.with_reference(cohort, statistics)
        return replace(model, features=model.features.with_probes(agreed_probes([cohort])))


def scale_of(matrix: pd.DataFrame, origin: Origin) -> WrittenScale:
    if origin.scale:
        return cast(WrittenScale, "relative" if origin.scale == "delta_ct" else origin.scale)
    try:
        return written_scale(matrix)
    except OpenScale as open_scale:
        if "counts" in open_scale.readings.values() and not origin.as_cohort:
            return "linear"  # The reference knows whether it is of counts.
        options = {meaning: f"--scale {scale}" for meaning, scale in open_scale.readings.items()}
        raise InputError(f"{open_scale.evidence} {SAY_WHICH}{choices(options)}") from None


def scaling_patients(
    cohorts: Sequence[Cohort], patients: pd.DataFrame, train: Sequence[Cohort], settings: TumourSettings
) -> pd.DataFrame:
    """Those whose statistics scale each cohort: the study's ``patients``, and those whom only its `where` leaves out.

    A selection that was scaled by itself would be cut in two. But if `where` narrows the tumours of ``train`` too, it
    defines the population that the model learned from, and every cohort is scaled by that population.
    """
    if not settings.where:
        return patients
    everyone = once(primary_tumours(cohorts, settings.model_copy(update={"where": None}))[0])
    left_out = everyone[~matching(everyone, settings.where, "ov.toml, the study's where")]
    defines_population = left_out.cohort.isin([each.name for each in train]).any()
    return patients if defines_population else pd.concat([patients, left_out], ignore_index=True)
