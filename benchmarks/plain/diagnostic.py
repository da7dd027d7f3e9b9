"""The diagnostic study on pylimma, scikit-learn, pyHSICLasso, mrmrs and gseapy."""

from collections import Counter
from functools import partial

import gseapy
import numpy as np
import pandas as pd
import polars
from mrmrs import mrmr
from pylimma import remove_batch_effect
from scipy.stats import mannwhitneyu, norm
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.metrics import RocCurveDisplay, roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.plain.cibersort import cibersort
from benchmarks.plain.common import drawing, each, heatmap, held_out, limma, project, read_cohorts, settings
from benchmarks.plain.hsic import hsic_order
from ov_assets.methods.evaluation.folds import Labels

PANEL, SHORTLIST, SHIFT = 20, 100, 0.3


def corrected(values: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    design = np.column_stack([np.ones(len(sheet)), sheet.case])
    level = remove_batch_effect(values.to_numpy().T, pd.factorize(sheet.cohort)[0], design=design).T
    return pd.DataFrame(level, values.index, values.columns)


def weights_of(sheet: pd.DataFrame) -> np.ndarray:
    return Labels.of(sheet.case, strata=sheet.cohort).balanced_weights


def linear_rule(ranks: pd.DataFrame, sheet: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's midpoint and weight."""
    values, weights = corrected(ranks, sheet).to_numpy(), weights_of(sheet) * np.array([~sheet.case, sheet.case])
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ values
    return means.mean(axis=0), (means[1] - means[0]) / ((weights @ values**2 - means**2).mean(axis=0) + SHIFT**2)


def selected(ranks: pd.DataFrame, sheet: pd.DataFrame, rows: np.ndarray) -> list[list[str]]:
    """By each of the three selectors, best first."""
    ranks, sheet = ranks[rows], sheet[rows]
    tests = limma(ranks, sheet.case, sheet.cohort)
    genes = tests.index[np.lexsort((-tests.t.abs(), -tests.coefficients.abs() * (tests.fdr < 0.05)))[:SHORTLIST]]
    values, classes = scale(corrected(ranks[genes], sheet)), sheet.case.to_numpy(int)
    rfe = RFE(SVC(kernel="linear", class_weight="balanced"), n_features_to_select=1).fit(values, classes)
    chosen = mrmr(polars.DataFrame(values, list(genes), orient="row"), polars.Series(classes), PANEL, "classification")
    orders = np.argsort(rfe.ranking_)[:PANEL], hsic_order(values, classes, PANEL)
    return [*(list(genes[order]) for order in orders), [feature.name for feature in chosen]]


def search(ranks: pd.DataFrame, sheet: pd.DataFrame) -> list[list[str]]:
    """The consensus panel, and each selector's."""
    parts = [~rows for seed in (1, 2) for rows in held_out(sheet.case, sheet.cohort, seed=seed)]
    parts, weights = parts[: settings()["resamples"]], weights_of(sheet)
    found = each(partial(selected, ranks, sheet), [np.full(len(sheet), True), *parts])

    def best_size(orders: list[list[str]]) -> int:
        errors, largest = [], min(map(len, orders))
        for rows, order in zip(parts, orders[1:], strict=True):
            values = ranks[order[:largest]]
            midpoint, weight = linear_rule(values[rows], sheet[rows])
            margins = np.cumsum((values[~rows].to_numpy() - midpoint) * weight, axis=1)
            chances = norm.cdf(margins / SHIFT / np.sqrt(np.cumsum(weight**2)))
            errors.append(weights[~rows] @ np.abs(chances - sheet.case.to_numpy()[~rows, None]))
        error = sum(errors) / sum(weights[~rows].sum() for rows in parts)
        return int(np.argmax(error <= error.min() + 1e-3)) + 1

    sizes = [best_size(list(orders)) for orders in zip(*found, strict=True)]
    panels = [[order[:size] for order, size in zip(orders, sizes, strict=True)] for orders in found]
    votes, consensus = [Counter(gene for panel in three for gene in panel) for three in panels], []
    for split, orders in enumerate(found):
        places = pd.DataFrame([{gene: at for at, gene in enumerate(order)} for order in orders]).fillna(PANEL).sum()
        stability = Counter() if split else sum(votes[1:], Counter())
        standing = {gene: (-votes[split][gene], -stability[gene], place) for gene, place in places.items()}
        consensus.append(sorted(standing, key=standing.get)[:PANEL])
    return [consensus[0][: best_size(consensus)], *panels[0]]


def forest_scores(ranks: pd.DataFrame, sheet: pd.DataFrame, new: pd.DataFrame, panel: list[str]) -> pd.Series:
    forest = RandomForestClassifier(settings()["trees"], random_state=0)
    forest.fit(corrected(ranks[panel], sheet), sheet.case, weights_of(sheet))
    return pd.Series(forest.predict_proba(new[panel])[:, 1], new.index)


def random_aucs(ranks: pd.DataFrame, sheet: pd.DataFrame, new: pd.DataFrame, truth: pd.Series, size: int) -> list:
    (midpoint, weight), rng = linear_rule(ranks, sheet), np.random.default_rng(0)
    votes = (new.to_numpy() - midpoint) * weight
    panels = (rng.choice(len(weight), size, replace=False) for _ in range(settings()["random_panels"]))
    return [roc_auc_score(truth, votes[:, panel].sum(axis=1)) for panel in panels]


def in_fold(ranks: pd.DataFrame, sheet: pd.DataFrame, is_nested: bool, rows: np.ndarray) -> pd.Series:
    training = ranks[~rows], sheet[~rows]
    panels = search(*training)
    if is_nested:
        random_aucs(*training, ranks[rows], sheet.case[rows], len(panels[0]))
    scores = [forest_scores(*training, ranks[rows], panel) for panel in panels[: 4 if is_nested else 1]]
    return scores[0]


def as_published(ranks: pd.DataFrame, sheet: pd.DataFrame, case: tuple[np.ndarray, list[str]]) -> pd.Series:
    rows, panel = case
    return forest_scores(ranks[~rows], sheet[~rows], corrected(ranks[panel], sheet)[rows], panel)


def gsea(sets: dict[str, list[str]], contrast: tuple[pd.DataFrame, pd.Series] | pd.Series) -> pd.DataFrame:
    """Preranked for a series, and else of two classes."""
    options = {"gene_sets": sets, "min_size": 5, "max_size": 5000, "threads": 1}
    options["permutation_num"] = settings()["gsea_permutations"]
    if isinstance(contrast, pd.Series):
        return gseapy.prerank(contrast, **options).res2d.set_index("Term")
    classes = list(np.where(contrast[1], "a", "b"))
    return gseapy.gsea(contrast[0].T, cls=classes, method="t_test", **options).res2d.set_index("Term")


def pathways(values: pd.DataFrame, sheet: pd.DataFrame, tests: pd.DataFrame, panel: list[str]) -> pd.Series:
    sets = gseapy.read_gmt(project()["reference"]["gene_sets"]["sets"])
    for sign in (1, -1):
        genes = tests.index[(tests.fdr < 0.05) & (sign * tests.coefficients >= 1)]
        gseapy.enrich(list(genes), sets, background=list(tests.index)).results.to_csv(f"ora_{sign}.csv")
    tumours = values[sheet.case]
    halves = [(tumours, tumours[gene] > tumours[gene].median()) for gene in panel]
    between, preranked, *others = each(partial(gsea, sets), [(values, sheet.case), tests.t, *halves])
    pd.concat([between, preranked, *others]).to_csv("gsea.csv")
    gseapy.ssgsea(values.T, {name: sets[name] for name in between.index[:50]}, min_size=5).res2d.to_csv("ssgsea.csv")
    return preranked.ES.astype(float)


def immune(values: pd.DataFrame, sheet: pd.DataFrame, panel: list[str]) -> pd.Series:
    signature = pd.read_csv(project()["reference"]["cell_signature"], sep="\t", index_col=0)
    mixtures, fit = 2 ** values[signature.index].to_numpy(), partial(cibersort, signature.to_numpy())
    shape = settings()["cell_permutations"] * sheet.cohort.nunique(), len(signature)
    each(fit, np.random.default_rng(0).choice(mixtures.ravel(), shape))
    fractions = pd.DataFrame([shares for shares, _ in each(fit, mixtures)], values.index)
    mannwhitneyu(fractions[sheet.case], fractions[~sheet.case])
    heatmap("cells", fractions.join(values[panel]).corr("spearman").fillna(0))
    return fractions[0]


def main() -> dict[str, pd.Series]:
    everything, whole = read_cohorts(settings()["train"] + settings()["validate"])
    whole["case"], is_new = whole.diagnosis == "tumor", whole.cohort.isin(settings()["validate"])
    all_ranks = (everything.rank(axis=1) - 0.5) / everything.shape[1]
    values, ranks, sheet, new = everything[~is_new], all_ranks[~is_new], whole[~is_new], all_ranks[is_new]

    tests, level = limma(values, sheet.case, sheet.cohort), corrected(values, sheet)
    tests.to_csv("tests.csv")
    for name, view in (("before", values), ("after", level)):
        with drawing(name) as axes:
            axes.scatter(*PCA(2).fit_transform(view).T, c=pd.factorize(sheet.cohort)[0])
    with drawing("volcano") as axes:
        axes.scatter(tests.coefficients, -np.log10(tests.p_value), rasterized=True)
    heatmap("heatmap", level[tests.p_value.nsmallest(40).index])

    panels, folds = search(ranks, sheet), held_out(sheet.case, sheet.cohort)
    external = each(partial(forest_scores, ranks, sheet, new), panels)[0]
    random_aucs(ranks, sheet, new, whole.case[is_new], len(panels[0]))
    with drawing("roc") as axes:
        RocCurveDisplay.from_predictions(whole.case[is_new], external, ax=axes)
    cohorts = [sheet.cohort.isin(settings()["train"][start::5]).to_numpy() for start in range(5)]
    nested = pd.concat(each(partial(in_fold, ranks, sheet, True), folds))
    each(partial(in_fold, ranks, sheet, False), cohorts)
    each(partial(as_published, ranks, sheet), [(rows, it) for rows in folds for it in panels])
    return {
        "t": tests.t,
        "panel": pd.Series(1, panels[0]),
        "nested calls": (nested > 0.5).map({True: "tumor", False: "healthy"}),
        "external calls": (external > 0.5).map({True: "tumor", False: "healthy"}),
        "enrichment scores": pathways(level, sheet, tests, panels[0]),
        "cell fractions": immune(everything, whole, panels[0]),
    }
