"""The steps that evaluate the procedure on cell lines: as the paper does, and honestly."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.methods.genetic import random_panels
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.core import evaluate, evaluate_predictions
from ov_assets.studies.core.evaluation import held_out_predictions, performance_rows, typical_split
from ov_assets.studies.core.verdict import REPEATED, against_shuffles
from ov_assets.studies.response.lines import RESPONSE, Lines
from ov_assets.studies.response.model import scored
from ov_assets.studies.response.panel_results import in_its_role
from ov_assets.studies.response.panel_steps import Candidates, Panel
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.patients import cohort_parts

_ENOUGH_MATCHES = 10
_PANELS_AT_ONCE = 2000


def as_published(cell_lines: Lines, gene_filter: Candidates, panel: Panel, settings: ResponseSettings) -> Results:
    """The paper's protocol, which flatters: leave-one-out after the genes were chosen on all lines, and random panels
    from the same filtered genes."""
    from ov_assets.methods.classifiers.ordered_svm import fit_svm, leave_one_out
    from ov_assets.studies.response.procedure import ScaledLines

    lines, values = cell_lines.samples, panel.scores.to_numpy()
    groups = lines.group.to_numpy()
    calls = pd.concat(
        scored(fit_svm(values[~row], groups[~row], *settings.svm), values[row], lines.index[row])
        for row in np.eye(len(lines), dtype=bool)
    )
    pool = ScaledLines.fit(cell_lines.expression.to_numpy(), lines, settings).values[:, gene_filter.features.index]
    panels = random_panels(pool.shape[1], settings.size, settings.random_panels, np.random.default_rng(settings.seed))
    blocks = [panels[start : start + _PANELS_AT_ONCE] for start in range(0, len(panels), _PANELS_AT_ONCE)]
    hits = in_parallel(lambda block: leave_one_out(pool, groups, block, *settings.svm).sum(axis=1), blocks, "block")
    null, observed = np.concatenate(list(hits)), (calls.call == lines.truth).sum()
    against = _against(lines, null, observed, (null >= observed).mean(), "random_panel", "Random panels")
    results = evaluate_predictions(lines, {"final": calls}, RESPONSE, "as_published")
    return in_its_role(combined([results, against]), settings)


def nested_validation(cell_lines: Lines, candidate_genes: Candidates, settings: ResponseSettings) -> Results:
    """Normalisation, filter, search and SVM repeated inside each fold, and evaluated on the lines that it holds out."""
    from ov_assets.studies.response.procedure import PanelSvm

    # The verdict is left to `label_permutation`, since an interval says little of so few lines.
    procedure = PanelSvm(settings, candidate_genes.features, settings.seed)
    predictions, findings = typical_split(procedure, cell_lines, RESPONSE, settings.line_folds)
    results = evaluate_predictions(cell_lines.samples, predictions, RESPONSE, "nested")
    return in_its_role(replace(results, findings=[it for it in findings if it.kind == REPEATED]), settings)


def ridge_baseline(cell_lines: Lines, candidate_genes: Candidates, settings: ResponseSettings) -> Results:
    """The model to beat, validated alike: ridge regression of the continuous response on every candidate gene."""
    from ov_assets.studies.response.procedure import RidgeBaseline

    procedure = RidgeBaseline(settings, candidate_genes.features)
    return evaluate(procedure, cell_lines, RESPONSE, settings.line_folds, model="ridge")


def label_permutation(
    cell_lines: Lines, candidate_genes: Candidates, nested_validation: Results, settings: ResponseSettings
) -> Results:
    """The nested estimate again, with the groups shuffled within each cohort and batch. It stops when ten shuffles have
    done as well."""
    from ov_assets.studies.response.procedure import PanelSvm

    lines = cell_lines.samples
    procedure, rng = PanelSvm(settings, candidate_genes.features, settings.seed), np.random.default_rng(settings.seed)
    calls = nested_validation.table("predictions")
    observed, null = int((calls.call == calls.truth).sum()), list[int]()

    # A shuffle gets one split. That varies more than the typical one of many, so the test errs on the safe side.
    def right_calls(groups: pd.Series) -> int:
        shuffled = replace(cell_lines, samples=lines.assign(group=groups).assign(truth=RESPONSE.truth))
        try:
            held_out = held_out_predictions(procedure, shuffled, RESPONSE, settings.line_folds)["final"]
        except InputError:  # A shuffle that cannot be fitted counts against the result.
            return observed
        return int(held_out.call.eq(shuffled.samples.truth).sum())

    strata, total = lines.groupby("stratum").group, settings.permutations
    shuffles = (strata.transform(lambda it: rng.permutation(it.to_numpy())) for _ in range(total))
    for count in in_parallel(right_calls, shuffles, "permutation", total=total):
        null.append(count)
        if (matches := sum(hits >= observed for hits in null)) == _ENOUGH_MATCHES:
            break
    # Besag and Clifford's sequential p-value.
    p_value = matches / len(null) if matches == _ENOUGH_MATCHES else (matches + 1) / (len(null) + 1)
    results = _against(lines, np.array(null), observed, p_value, "permutation", "Shuffled labels")
    findings = against_shuffles(matches, len(null), p_value, matches < _ENOUGH_MATCHES)
    return in_its_role(replace(results, findings=findings), settings)


def _against(lines: pd.DataFrame, null: np.ndarray, observed: int, p_value: float, name: str, label: str) -> Results:
    """From counts of right calls. The interval of the null's accuracy holds 95% of its draws."""
    from ov_assets.reports.figures.performance.response import hits_plot

    low, high = np.quantile(null, [0.025, 0.975]) / len(lines)
    estimates = {
        f"{name}_accuracy": Estimate(null.mean() / len(lines), low, high, len(null)),
        f"{name}_p": Estimate(p_value, np.nan, np.nan, len(null)),
    }
    by_cohort = dict.fromkeys(cohort_parts(lines, by_cohort=False), estimates)
    rows = performance_rows(by_cohort, "final", "nested" if name == "permutation" else "as_published")
    return Results(tables={"performance": rows}, pictures={name: hits_plot(null, observed, len(lines), label)})
