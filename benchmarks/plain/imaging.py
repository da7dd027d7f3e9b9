"""The imaging study on SimpleITK, pyradiomics, scikit-learn, XGBoost and LightGBM."""

import logging
from functools import partial

import numpy as np
import pandas as pd
import SimpleITK as sitk
from lightgbm import LGBMClassifier
from radiomics.featureextractor import RadiomicsFeatureExtractor
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import RocCurveDisplay, calinski_harabasz_score, log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from benchmarks.plain.common import drawing, each, held_out, settings
from benchmarks.plain.pruning import pruned

BOOSTING = {"n_estimators": 60, "learning_rate": 0.1, "n_jobs": 1}
TRANSFORMS = ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")


def in_body(image: sitk.Image, near_tumour: sitk.Image) -> np.ndarray:
    values, away = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(near_tumour) == 0
    low, high = np.percentile(values[away], [1, 99])
    return away & (values > low + 0.1 * (high - low))


def corrected(image: sitk.Image, mask: sitk.Image) -> sitk.Image:
    """By N4 on a coarse grid, and then in hundredths of the standard deviation of the body round the tumour."""
    near = sitk.BinaryDilate(mask, [round(4 / spacing) for spacing in mask.GetSpacing()], sitk.sitkBox)
    extent = np.multiply(image.GetSize(), image.GetSpacing())
    step = max((extent.prod() / 10_000) ** (1 / 3), 6)
    strides = [max(round(step / spacing), 1) for spacing in image.GetSpacing()]
    box = tuple(slice((n - 1) % by // 2, n, by) for n, by in zip(image.GetSize(), strides, strict=True))
    coarse = image[box]
    body = sitk.GetImageFromArray(in_body(coarse, near[box]).astype(np.uint8))
    body.CopyInformation(coarse)
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations([50] * int(np.clip(1 + np.log2(extent.max() / 80), 1, 3)))
    n4.SetBiasFieldFullWidthAtHalfMaximum(0.3)
    n4.SetConvergenceThreshold(0)
    n4.Execute(coarse, body)
    field = sitk.Exp(n4.GetLogBiasFieldAsImage(coarse))
    image = sitk.Divide(image, sitk.Resample(field, image, useNearestNeighborExtrapolator=True))
    values = sitk.GetArrayFromImage(image)[in_body(image, near)]
    return (image - float(values.mean())) * float(100 / values.std())


def measured(patient: pd.Series) -> pd.Series:
    """By region and feature."""
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    mask = sitk.ReadImage(patient["mask"])
    image = corrected(sitk.ReadImage(patient["image"], sitk.sitkFloat32), mask)
    spacing, corners = np.array(image.GetSpacing()), np.argwhere(sitk.GetArrayFromImage(mask))[:, ::-1]
    low, high = np.floor(corners.min(axis=0) * spacing) - 12, (corners.max(axis=0) + 1) * spacing + 12
    origin = image.GetOrigin() + (1 - spacing) / 2 + low
    grid = {"size": (high - low).astype(int).tolist(), "outputOrigin": origin.tolist(), "outputSpacing": [1.0] * 3}
    crop = sitk.Resample(image, **grid, useNearestNeighborExtrapolator=True)
    inside = sitk.GetArrayFromImage(sitk.Resample(mask, **grid, outputPixelType=sitk.sitkFloat32)) > 0.499

    values = sitk.GetArrayFromImage(crop)[inside, None]
    fits = [KMeans(count, random_state=0).fit(values) for count in range(2, 21)]
    max(calinski_harabasz_score(values, it.labels_) for it in fits)
    bright = sitk.GetArrayFromImage(crop) >= KMeans(2, tol=0, random_state=0).fit(values).cluster_centers_.mean()
    extractor, found = RadiomicsFeatureExtractor(additionalInfo=False, binCount=32), {}
    extractor.enableImageTypes(Wavelet={}, LoG={"sigma": [1.0, 2.0, 3.0]}, **{name: {} for name in TRANSFORMS})
    for region, voxels in {"tumour": inside, "habitat_1": inside & bright, "habitat_2": inside & ~bright}.items():
        labels = sitk.GetImageFromArray(voxels.astype(np.uint8))
        labels.CopyInformation(crop)
        features = extractor.execute(crop, labels).items()
        found |= {(region, name): float(np.real(value)) for name, value in features}
    return pd.Series(found, name=patient.name).rename_axis(["region", "feature"])


def grids() -> list[list[BaseEstimator]]:
    trees = {"n_estimators": settings()["trees"], "random_state": 0}
    return [
        [LogisticRegression(C=cost, max_iter=1000) for cost in (0.1, 1, 10)],
        [GaussianNB(var_smoothing=share) for share in (0.3, 1e-9)],
        [SVC(C=cost, gamma="auto") for cost in (0.3, 1, 3)],
        [RandomForestClassifier(min_samples_leaf=size, **trees) for size in (5, 1)],
        [ExtraTreesClassifier(min_samples_leaf=size, **trees) for size in (5, 1)],
        [XGBClassifier(max_depth=depth, tree_method="exact", **BOOSTING) for depth in (1, 3)],
        [LGBMClassifier(num_leaves=leaves, min_child_samples=3, verbose=-1, **BOOSTING) for leaves in (2, 6)],
        [MLPClassifier((16,), alpha=penalty, solver="lbfgs", max_iter=60, random_state=0) for penalty in (3, 0.3)],
    ]


def filled(values: pd.DataFrame, others: pd.Series) -> np.ndarray:
    """As `fillna`, which takes seconds over thousands of columns."""
    return np.where(values.isna(), others, values)


def harmonised(features: pd.DataFrame, scanners: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Long tails tamed, and each scanner standardised, as the given rows have it."""
    values = features.to_numpy()
    low, middle, high = np.quantile(values[rows], [0.25, 0.5, 0.75], axis=0)
    tamed = np.arcsinh((values - middle) / np.where(high > low, high - low, np.inf))
    groups = pd.DataFrame(tamed[rows]).groupby(scanners.to_numpy()[rows])
    means, spreads = (filled(it.reindex(scanners), it.mean()) for it in (groups.mean(), groups.std()))
    return np.nan_to_num((tamed - means) / spreads)


def lasso_choices(parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]], classes: np.ndarray) -> list[np.ndarray]:
    """For each part, the columns that pass the correlation filter and the LASSO at the penalty that does best."""
    paths, losses = [], []
    for rows, tested, values in parts:
        closeness = np.abs((classes[rows] - classes[rows].mean()) @ values[rows])
        order = np.argsort(-closeness)[: np.count_nonzero(closeness)]
        columns = order[pruned(values[np.ix_(rows, order)], either_sign=True)]
        lasso = partial(LogisticRegression, l1_ratio=1, solver="liblinear", random_state=0)
        costs = np.geomspace(1, 20, 25)[1:] / closeness.max()
        fits = [lasso(C=cost).fit(values[np.ix_(rows, columns)], classes[rows]) for cost in costs]
        paths.append([columns[it.coef_[0] != 0] if it.coef_.any() else columns[:1] for it in fits])
        losses.append([log_loss(classes[tested], it.predict_proba(values[np.ix_(tested, columns)])) for it in fits])
    return [path[np.sum(losses[1:], axis=0).argmin()] for path in paths]


def risks(features: pd.DataFrame, sheet: pd.DataFrame, is_new: np.ndarray) -> pd.Series:
    """Of the given patients, by the whole procedure on the others."""
    classes, known = sheet.case.to_numpy(int), sheet[~is_new]
    folds = [sheet.index.isin(known.index[rows]) for rows in held_out(known.case, known.batch)]
    masks = [(~is_new, np.full(len(sheet), True)), *((~is_new & ~fold, fold) for fold in folds)]
    scaled = [harmonised(features, sheet.batch, rows) for rows, _ in masks]

    def tuned(region: str, rivals: list[list[BaseEstimator]]) -> tuple[float, list[BaseEstimator], np.ndarray]:
        """The best AUC, its grid, and scores: a training patient's from the fold that held them out."""
        columns = features.columns.get_level_values("region").str.startswith(region)
        parts = [(*pair, values[:, columns]) for pair, values in zip(masks, scaled, strict=True)]
        kept, found = lasso_choices(parts, classes), []

        def scored(classifier: BaseEstimator, part: int) -> np.ndarray:
            rows, tested, values = parts[part]
            fitted = clone(classifier).fit(values[np.ix_(rows, kept[part])], classes[rows])
            new = values[np.ix_(tested, kept[part])]
            return fitted.decision_function(new) if isinstance(fitted, SVC) else fitted.predict_proba(new)[:, 1]

        for grid in rivals:
            scores = np.zeros((len(grid), len(sheet)))
            for part, fold in enumerate(folds, 1):
                scores[:, fold] = [scored(classifier, part) for classifier in grid]
            best = np.argmax(areas := [roc_auc_score(known.case, row[~is_new]) for row in scores])
            found.append((areas[best], grid, np.where(is_new, scored(grid[best], 0), scores[best])))
        return max(found, key=lambda it: it[0])

    habitats = tuned("habitat", grids())
    tumour, *_ = [tuned(region, [habitats[1]]) for region in ("tumour", "habitat_1", "habitat_2")]
    inputs = np.column_stack([max(habitats, tumour, key=lambda it: it[0])[2], np.log(sheet.HE4)])
    inputs /= inputs[~is_new].std(axis=0)
    combined = LogisticRegression().fit(inputs[~is_new], known.case)
    return pd.Series(combined.predict_proba(inputs)[:, 1], sheet.index)[is_new]


def main() -> dict[str, pd.Series]:
    sheet = pd.read_csv("lab.csv", index_col=0).assign(case=lambda it: it.diagnosis == "malignant")
    features = pd.concat(each(measured, [row for _, row in sheet.iterrows()]), axis=1).T
    found = features.unstack().reorder_levels([2, 0, 1])
    found.index = found.index.map(" ".join)
    features = pd.DataFrame(filled(features, features.median()), features.index, features.columns)
    folds = held_out(sheet.case, sheet.batch)
    paper = sheet.index.isin(sheet.sample(frac=0.3, random_state=0).index)
    others = [np.full(len(sheet), False), paper, *((sheet.batch == it).to_numpy() for it in sheet.batch.unique())]
    nested = pd.concat(each(partial(risks, features, sheet), folds + others)[: len(folds)])
    with drawing("roc") as axes:
        RocCurveDisplay.from_predictions(sheet.case[nested.index], nested, ax=axes)
    return {
        "unfiltered features": np.log(found.filter(like=" original_").abs().clip(lower=1e-9)),
        "nested calls": (nested > sheet.case.mean()).map({True: "malignant", False: "borderline"}),
    }
