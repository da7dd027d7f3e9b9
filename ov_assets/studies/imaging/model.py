"""The registered model, and the models that it is compared with."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.detection_limits import limited_numbers
from ov_assets.errors import InputError, listed
from ov_assets.methods.classifiers.fitted import Classifier
from ov_assets.methods.classifiers.ridge import Ridge, Task
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.studies.core.outcomes.binary import binary_calls
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.imaging.measured import TUMOUR
from ov_assets.studies.imaging.names import COMBINED, FINAL, MARKERS, SCANNER, region_of, scanner_keys
from ov_assets.studies.imaging.risk import SCORE, Risk
from ov_assets.studies.imaging.scaling import ScannerScaler
from ov_assets.studies.shared.scoring.explanation import Explanation, effects, steadiness
from ov_assets.studies.shared.scoring.model import Model, Origin, with_ids

RADIOMICS_SCORE = "radiomics_score"
NO_INPUT = "No score: the model's image features or markers are missing."
NO_SCAN = "Scored by the markers alone: the image features are missing."
NO_MARKERS = "Scored by the image alone: the markers are missing."
FEWER_MARKERS = "A marker is missing, or has a value that training did not have, and counts as the training mean."
FEWER_FEATURES = "Some image features are missing, as an empty habitat's are, and count for neither class."
OTHER_SCANNER = "Not harmonised: `batch` names no scanner of the training patients."
NO_CALL = f"{OTHER_SCANNER} The call is withheld, since it would depend on the scanner."


@dataclass(frozen=True)
class RankRidge:
    """Ridge regression of the class on the normal scores of every feature's ranks, for a signal that is spread thin.

    Attributes:
        sd: Of its held-out scores. The penalty shrinks them, so only in this unit are two fits' scores alike.
    """

    ridge: Ridge
    sd: float

    @classmethod
    def fit(cls, values: np.ndarray, labels: Labels, weights: np.ndarray, seed: int) -> Self:
        task = Task.of_classes(labels.is_positive, labels.patients, labels.strata, seed)
        ridge, held_out = Ridge.fit(values, replace(task, weights=weights), ranks_all=True)
        middle = np.average(labels.is_positive, weights=weights)
        return cls(replace(ridge, intercepts=ridge.intercepts - middle), float(held_out.std()) or 1.0)

    @property
    def weights(self) -> np.ndarray:
        """On the log odds of the score, for one SD of each feature."""
        return np.asarray(self.ridge.weights[:, 0] / self.sd)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1, as a `Classifier`'s."""
        return np.asarray(0.5 + np.tanh(self.ridge.scores(values)[:, 0] / self.sd / 2) / 2).round(9)


@dataclass(frozen=True)
class Signature:
    """Features of one region, which are the LASSO's or else all, and what makes a radiomics score of them."""

    features: list[str]
    scaling: ScannerScaler
    classifier: Classifier | RankRidge

    def scores(self, inputs: pd.DataFrame) -> np.ndarray:
        values = inputs.reindex(columns=self.features).to_numpy(float)
        return self.classifier.scores(self.scaling.apply(values, scanner_keys(inputs[SCANNER]).to_numpy()))


@dataclass(frozen=True)
class ImagingModel(Model):
    """Every patient is scored alone.

    Attributes:
        classes: The names of the positive and the negative class.
        extraction: How the training patients' scans became features.
        signatures: By region.
        region: The one whose radiomics score the registered model uses, if there are features.
        risks: Each model's last stage: ``combined``, ``markers``, and one for each of the signatures.
    """

    kind = "imaging"

    classes: tuple[str, str]
    extraction: Extraction
    signatures: dict[str, Signature]
    region: str
    risks: dict[str, Risk]
    threshold: float

    @property
    def lead(self) -> str:
        """The model that scores a patient who has every input."""
        return COMBINED if COMBINED in self.risks else self.region or MARKERS

    @property
    def markers(self) -> list[str]:
        return [term.name for term in self.risks[MARKERS].terms] if MARKERS in self.risks else []

    @property
    def image_features(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.signatures.values() for name in each.features))

    @property
    def features(self) -> list[str]:
        return [*self.markers, SCANNER, *self.image_features]

    @property
    def identifiers(self) -> list[str]:
        return self.features

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        """Score patients by markers, as numbers or as a laboratory writes them, ``batch``, and image features."""
        return self.explain(matrix, origin).drop(columns=["sample_id", RADIOMICS_SCORE], errors="ignore")

    def explain(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        """`predict` and, if the model has one, the radiomics score, without which its nomogram cannot be read."""
        inputs = self.read(matrix).reset_index(drop=True)
        inputs[SCANNER] = scanner_keys(inputs[SCANNER]).replace("", origin.cohort)
        scored = self.scored(inputs)
        if self.region:
            scores = self.signatures[self.region].scores(inputs)
            scored[FINAL][RADIOMICS_SCORE] = np.where(scored[self.region].score.notna(), scores, np.nan)
        return with_ids(scored[FINAL], matrix)

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        inputs = self.read(matrix).reset_index(drop=True)
        inputs[SCANNER] = scanner_keys(inputs[SCANNER]).replace("", origin.cohort)
        return [self._explanation(inputs.loc[[at]], result) for at, result in self.predict(matrix, origin).iterrows()]

    def _explanation(self, row: pd.DataFrame, result: pd.Series) -> Explanation:
        """A missing input counts as typical, so one's effect is that of leaving it out of the stage that scored her."""
        features, risks = self.signatures[self.region].features if self.region else [], self._risks(row).iloc[0]
        values = row[[*self.markers, *features]].iloc[0].dropna()
        quality = [f"She has {len(values)} of the model's {len(self.markers) + len(features)} inputs."]
        if pd.isna(result.score):
            return Explanation(result, quality=quality)
        stage = risks.reindex([COMBINED, self.region, MARKERS]).first_valid_index()

        def scored(masks: np.ndarray) -> pd.DataFrame:
            rows = row.iloc[[0] * len(masks)].reset_index(drop=True)
            rows[values.index] = rows[values.index].mask(masks)
            by_image = self.signatures[self.region].scores(rows) if self.region else np.nan
            margins = self.risks[stage].intercept + self.risks[stage].effects(rows.assign(**{SCORE: by_image})).sum(
                axis=1
            )
            return binary_calls(0.5 + np.tanh(margins.to_numpy() / 2) / 2, self.classes, rows.index, self.threshold)

        words = [it if isinstance(it, str) else f"{it:.4g}" for it in values]
        moved = pd.DataFrame({"value": words, "effect": effects(scored, len(values))}, values.index)
        uncertainty = steadiness(scored, len(values), result, "inputs")
        return Explanation(result, effects=moved, uncertainty=uncertainty, quality=quality)

    def scored(self, inputs: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """``score`` and ``call`` of each model. ``final`` is the fullest that a patient's inputs allow, with a note."""
        inputs = inputs.reindex(columns=self.features)
        risks = self._risks(inputs)
        scored = {
            name: binary_calls(risks[name].to_numpy(), self.classes, risks.index, self.threshold) for name in risks
        }
        notes = pd.Series("", inputs.index)
        if MARKERS in risks:
            notes[self.risks[MARKERS].effects(inputs).isna().any(axis=1)] = FEWER_MARKERS
        if COMBINED in risks:
            notes[risks[MARKERS].isna()], notes[risks[self.region].isna()] = NO_MARKERS, NO_SCAN
        notes[risks[FINAL].isna()] = NO_INPUT
        if self.region:
            on_scanners = self._on_scanners(inputs, risks)
            has_gaps = inputs[self.signatures[self.region].features].isna().any(axis=1) & risks[self.region].notna()
            notes = (notes + np.where(has_gaps, f" {FEWER_FEATURES} ", " ") + on_scanners).str.strip()
            scored[FINAL]["call"] = scored[FINAL].call.mask(on_scanners == NO_CALL)
        return scored | {FINAL: scored[FINAL].assign(note=notes.where(notes != "").astype("str"))}

    def _risks(self, inputs: pd.DataFrame) -> pd.DataFrame:
        risks = pd.DataFrame(index=inputs.index)
        has_habitats = inputs[[name for name in self.image_features if region_of(name) != TUMOUR]].notna().any(axis=1)
        if MARKERS in self.risks:
            risks[MARKERS] = self.risks[MARKERS].risks(inputs)
        for region, signature in self.signatures.items():
            # One habitat may be empty, and that is no missing scan.
            has_most = inputs[signature.features].notna().mean(axis=1) > 0.5
            has_scan = has_most if region == TUMOUR else has_habitats
            with_score = inputs[self.markers].assign(**{SCORE: np.where(has_scan, signature.scores(inputs), np.nan)})
            risks[region] = self.risks[region].risks(with_score)
            if region == self.region and COMBINED in self.risks:
                risks[COMBINED] = self.risks[COMBINED].risks(with_score).where(has_scan & risks[MARKERS].notna())
        fullest = risks.reindex(columns=[COMBINED, self.region, MARKERS]).bfill(axis=1)[COMBINED]
        return risks.assign(**{FINAL: fullest})

    def _on_scanners(self, inputs: pd.DataFrame, risks: pd.DataFrame) -> pd.Series:
        """Another scanner's patient keeps a call only if it would be the same on each of the known ones."""
        known, names = self.signatures[self.region].scaling.scanners, scanner_keys(inputs[SCANNER])
        is_other = ~names.isin([*known, ""] if len(known) == 1 else known) & risks[self.region].notna()
        notes, others = pd.Series(np.where(is_other, OTHER_SCANNER, ""), inputs.index), inputs[is_other]
        for scanner in known if len(others) else ():
            as_known = self._risks(others.assign(**{SCANNER: scanner}))[FINAL]
            differs = (as_known > self.threshold) != (risks[FINAL][is_other] > self.threshold)
            notes[differs.index[differs]] = NO_CALL
        return notes

    def read(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """The columns that it uses, in any letter case, with numbers where it needs them."""
        spelled = {name.casefold(): name for name in self.features} | {name: name for name in self.features}
        matrix = matrix.rename(columns=lambda name: spelled.get(name) or spelled.get(str(name).strip().casefold(), ""))
        matrix = matrix.loc[:, matrix.columns != ""]
        if matrix.columns.has_duplicates:
            raise InputError(f"There are two columns for {listed(matrix.columns[matrix.columns.duplicated()])}.")
        if absent := [name for name in self.markers if name not in matrix]:
            raise InputError(f"There is no column for {listed(absent, 20)}. Add it, empty where nothing was measured.")
        inputs = matrix.reindex(columns=self.features)
        terms = self.risks[MARKERS].terms if self.markers else []
        for name in (*(term.name for term in terms if term.levels is None), *self.image_features):
            inputs[name] = _numbers(inputs[name])
        return inputs


def _numbers(cells: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float).replace([np.inf, -np.inf], np.nan).to_numpy()
    read = limited_numbers(cells, ".", f'Column "{cells.name}"')
    if len(words := cells[read.is_word.to_numpy()]):
        examples = listed(f'"{str(text)[:30]}" ({sample})' for sample, text in words.items())
        raise InputError(f'Column "{cells.name}" must hold numbers, but has {examples}. Mend or empty those.')
    return read["value"].to_numpy()
