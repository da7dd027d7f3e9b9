"""The procedure fitted on all training patients, and what it chose."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.core import evaluate_predictions
from ov_assets.studies.imaging.data_steps import Patients
from ov_assets.studies.imaging.model import ImagingModel, RankRidge, Signature
from ov_assets.studies.imaging.names import FINAL
from ov_assets.studies.imaging.nomogram import nomogram
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets.studies.results import Results, Trained, combined

if TYPE_CHECKING:
    from ov_assets.studies.imaging.procedure import ImagingClassifier
    from ov_assets.studies.imaging.search import Search

_HEAVIEST = 20


def model(training_set: Patients, settings: ImagingSettings) -> Trained:
    """For each region: ComBat, the correlation filter, the LASSO and a tuned classifier, or else ridge on all
    features. Then a logistic regression on the markers and the out-of-fold radiomics score."""
    from ov_assets.studies.imaging.procedure import ImagingClassifier

    values, samples = training_set.values, training_set.samples
    fitted = ImagingClassifier(settings, training_set.second).fit(values, samples.is_positive, samples)
    trained = fitted.model_
    parts = [
        evaluate_predictions(samples, {FINAL: trained.scored(values)[FINAL]}, settings.target, "training"),
        Results(tables={"panels": _panels(fitted), "radiomics_models": _choices(fitted)}),
        nomogram(trained),
        Results(findings=_unused(trained, settings)),
        *([_weight_pictures(fitted.searches_[trained.region], trained)] if trained.region else []),
    ]
    return Trained(model=trained.to_json(), **vars(combined(parts)))


def _unused(trained: ImagingModel, settings: ImagingSettings) -> list[Finding]:
    used = [term.name for term in trained.risks[trained.lead].terms]
    unused = [name for name in settings.markers if name not in used]
    message = f"The model lacks {listed(unused)}: no differing values in both classes of its training patients."
    return [Finding("unused_markers", "warning", message)] * bool(unused)


def _selected(search: "Search", signature: Signature) -> pd.DataFrame:
    if isinstance(ridge := signature.classifier, RankRidge):
        rows = pd.DataFrame({"feature": signature.features, "stability": np.nan, "weight": ridge.weights})
        return rows.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)
    selected, *in_folds = search.selected
    weights = pd.Series(search.path.weights[:, search.best], search.filtered)[selected].to_numpy()
    stability = np.mean([np.isin(selected, each) for each in in_folds], axis=0)
    return pd.DataFrame(
        {"feature": search.patients.features.columns[selected], "stability": stability, "weight": weights}
    )


def _panels(fitted: "ImagingClassifier") -> pd.DataFrame:
    trained = fitted.model_
    panels = {region: _selected(search, trained.signatures[region]) for region, search in fitted.searches_.items()}
    used = [term.name for term in trained.risks[trained.lead].terms if term.name in trained.markers]
    markers = pd.DataFrame({"feature": pd.array(used, dtype="str"), "stability": np.nan, "weight": np.nan})
    panels[FINAL] = pd.concat([markers, panels.get(trained.region)], ignore_index=True)
    return pd.concat([rows.assign(method=name, rank=rows.index + 1) for name, rows in panels.items()])


def _choices(fitted: "ImagingClassifier") -> pd.DataFrame:
    rows = []
    for at, (region, search) in enumerate(fitted.searches_.items()):
        chosen = fitted.tuned_[region]
        for tuned, signature in [(chosen, fitted.model_.signatures[region])] if at else fitted.rivals_.values():
            row = {
                "region": region,
                "features": len(search.columns),
                "uncorrelated": len(search.filtered),
                "penalty": search.deviance.index[search.best],
                "kept": len(signature.features),
                "classifier": tuned.name,
                "parameters": ", ".join(f"{key} = {value:g}" for key, value in tuned.parameters.items()),
                "tuning_auc": tuned.auc,
                "is_chosen": tuned is chosen,
                "is_registered": tuned is chosen and region == fitted.model_.region,
            }
            if isinstance(ridge := signature.classifier, RankRidge):
                row |= {"uncorrelated": None, "penalty": None, "parameters": f"penalty = {ridge.ridge.penalty:.2g}"}
            rows.append(row)
    return pd.DataFrame(rows).astype({"uncorrelated": "Int64", "penalty": float} if rows else {})


def _weight_pictures(search: "Search", trained: ImagingModel) -> Results:
    from ov_assets.reports.figures import lasso_plot, weight_plot

    signature, (positive, negative) = trained.signatures[trained.region], (f"Higher in {it}" for it in trained.classes)
    weights = _selected(search, signature).set_index("feature").weight
    if isinstance(signature.classifier, RankRidge):
        return Results(pictures={"ridge_weights": weight_plot(weights[:_HEAVIEST], (positive, negative), "Ridge")})
    path = pd.DataFrame(search.path.weights[search.path.weights.any(axis=1)].T, search.deviance.index)
    return Results(
        pictures={
            "lasso_path": lasso_plot(path, search.deviance, path.index[search.best]),
            "lasso_weights": weight_plot(weights, (positive, negative)),
        }
    )
