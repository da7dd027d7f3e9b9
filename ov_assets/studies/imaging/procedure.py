"""The whole learning procedure as one estimator, which evaluation clones."""

from typing import Self

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.methods.evaluation.delong import delong
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import auc
from ov_assets.methods.evaluation.risks import prevalence
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.outcomes.binary import binary_calls
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.imaging.agreement import agreed
from ov_assets.studies.imaging.comparisons import with_region
from ov_assets.studies.imaging.measured import TUMOUR
from ov_assets.studies.imaging.model import ImagingModel, Signature
from ov_assets.studies.imaging.names import (
    COMBINED,
    HABITATS,
    MARKERS,
    RIDGE,
    SCANNER,
    in_order,
    parted,
    region_of,
    scanner_keys,
)
from ov_assets.studies.imaging.risk import SCORE, Risk
from ov_assets.studies.imaging.search import Patients, Search, Tuned
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.shared.samples import can_train, class_counts, labels_of

_FEWEST = 2


class ImagingClassifier(Procedure):
    """Harmonise, filter, select and tune for each region; choose the classifier; combine its score with the markers.

    As in the paper, the classifier is chosen once, on all habitats if there are any, and serves every region.

    Parameters:
        second: A second reader's features. Only those of the patients that it is fitted on count.
        test_set: Inputs and samples on which to choose the classifier, as the paper does, in place of the folds.

    Attributes:
        model_: The fitted `ImagingModel`.
        searches_: By region, as is ``tuned_``.
        rivals_: Each classifier on the region where they were compared, tuned and then fitted on all patients.
    """

    def __init__(
        self,
        settings: ImagingSettings,
        second: pd.DataFrame | None = None,
        test_set: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    ) -> None:
        self.settings = settings
        self.second = second
        self.test_set = test_set

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        """From the inputs that `names` describes, whether each patient is positive, and their code and stratum."""
        settings, labels = self.settings, labels_of(samples)
        markers, features = parted(X)
        features = features if self.second is None else agreed(features, self.second, settings.min_icc)
        has_markers, has_scan = (each.notna().any(axis=1).to_numpy() for each in (markers, features))
        self.searches_: dict[str, Search] = {}
        self.tuned_: dict[str, Tuned] = {}
        self.rivals_: dict[str, tuple[Tuned, Signature]] = {}
        risks, region = {}, ""
        if (rows := _comparable(labels, has_markers)).any() and (risk := Risk.fit(markers[rows], labels[rows])).terms:
            risks[MARKERS] = risk
        if (rows := _comparable(labels, has_scan)).any():
            self._search(Patients(features[rows], scanner_keys(X[SCANNER])[rows].to_numpy(), labels[rows], settings))
        for name, tuned in self.tuned_.items():
            risks[name] = Risk.fit(pd.DataFrame({SCORE: tuned.scores}), labels[rows])
        if self.tuned_:
            whole = [name for name in (HABITATS, TUMOUR) if name in self.tuned_]
            region = whole[0] if self.test_set else max(whole, key=lambda name: self.tuned_[name].auc)
        if region and MARKERS in risks and (both := _comparable(labels[rows], has_markers[rows])).any():
            inputs = markers.loc[rows, [term.name for term in risks[MARKERS].terms]]
            risks[COMBINED] = Risk.fit(inputs.assign(**{SCORE: self.tuned_[region].scores})[both], labels[rows][both])
        if not risks:
            raise InputError(
                "No image feature or marker varies among enough patients of both classes, within a scanner. One fold "
                f"of training has {class_counts(samples)}. Add patients, or fill in their values."
            )
        signatures = {name: self.searches_[name].signature(tuned) for name, tuned in self.tuned_.items()}
        threshold = settings.threshold or prevalence(labels[_comparable(labels, has_markers | has_scan)])
        self.model_ = ImagingModel(settings.class_names, settings.extraction, signatures, region, risks, threshold)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        """``score`` and ``call`` of each model, and of each classifier."""
        scored = self.model_.scored(X)
        for name, (_, signature) in self.rivals_.items():
            has_scan = scored[self.model_.region].score.notna()
            scored[name] = binary_calls(signature.scores(X), self.settings.class_names, X.index).where(has_scan, axis=0)
        return with_region(scored, self.model_.region)

    def _search(self, patients: Patients) -> None:
        self.searches_ = {name: Search(patients, columns) for name, columns in _regions(patients.features).items()}
        if not self.searches_:
            return
        first, search = next(iter(self.searches_.items()))
        rivals = in_parallel(_rival, self.settings.classifiers, "classifier", search, python_bound=True)
        self.rivals_ = {rival[0].name: rival for rival in rivals}
        best = self._chosen(patients.labels)
        self.tuned_ = {name: best if name == first else it.tuned(best.name) for name, it in self.searches_.items()}

    def _chosen(self, labels: Labels) -> Tuned:
        """The best of many fits after a LASSO is flattered by the choice, and must beat ridge by a standard error."""
        sparse = [rival for name, rival in self.rivals_.items() if name != RIDGE]
        best = max(sparse or self.rivals_.values(), key=lambda rival: round(self._merit(*rival), 9))[0]
        if RIDGE not in self.rivals_ or self.test_set:  # The paper has no ridge.
            return best
        gain = delong(best.scores, (ridge := self.rivals_[RIDGE][0]).scores, labels)
        return ridge if gain.value < gain.standard_error else best

    def _merit(self, tuned: Tuned, signature: Signature) -> float:
        if self.test_set is None or not labels_of(self.test_set[1]).is_comparable.any():
            return tuned.auc
        return float(auc(signature.scores(self.test_set[0]), labels_of(self.test_set[1])))


def _rival(name: str, search: Search) -> tuple[Tuned, Signature]:
    return (tuned := search.tuned(name)), search.signature(tuned)


def _comparable(labels: Labels, rows: np.ndarray) -> np.ndarray:
    """Those of ``rows`` whose stratum has both classes among them, or none if they are too few to learn from."""
    selected = rows.copy()
    selected[rows] = labels[rows].is_comparable
    return selected & can_train(labels[rows], _FEWEST)


def _regions(features: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each radiomics model's columns: those that vary, and that at least half of the patients have."""
    values = features.to_numpy(float)
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    usable = np.flatnonzero(varies & (np.isfinite(values).mean(axis=0) >= 0.5))
    regions = np.array([region_of(name) for name in features.columns[usable]], dtype=object)
    columns = {
        HABITATS: usable[regions != TUMOUR],
        **{name: usable[regions == name] for name in in_order(set(regions))},
    }
    return {name: each for name, each in columns.items() if len(each)}
