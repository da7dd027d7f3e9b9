"""One gene against tissue, survival and drug response. No cut-off is chosen anywhere."""

import numpy as np
import pandas as pd

from ov_assets.lookup.km import MIN_EVENTS, MIN_PATIENTS
from ov_assets.lookup.samples import TUMOUR, followed, in_first_cohort
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.methods.differential.strata import rank_correlations, rank_sum_test
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import auc_estimate
from ov_assets.methods.survival import cox
from ov_assets.methods.survival.meta import pooled_ratio, ratio_columns
from ov_assets.studies.core.outcomes.survival import compared
from ov_assets.studies.shared.patients import strata_of
from ov_assets.studies.shared.survival.section import ENDPOINTS

POOLED = "pooled"
MIN_LINES = 8

_TISSUE = ["cohort", "tumours", "normals", "log2_fc", "auc", "ci_low", "ci_high", "p_value"]
_SURVIVAL = ["endpoint", "cohort", "n", "events", "hr", "ci_low", "ci_high", "p_value", "i_squared"]
_DRUGS = ["cohort", "drug", "measure", "n", "rho", "p_value", "fdr"]


def tumour_against_normal(samples: pd.DataFrame) -> pd.DataFrame:
    """Within cohort and batch. The pooled row has no fold change, since platforms differ in their range."""
    samples = samples[~samples.is_repeat].dropna(subset="tissue")
    samples = in_first_cohort(samples[_labels(samples).is_comparable]) if len(samples) else samples
    samples = samples[_labels(samples).is_comparable] if len(samples) else samples
    parts = list(samples.groupby("cohort", sort=False))
    rows = []
    for cohort, part in [*parts, *[(POOLED, samples)] * (len(parts) > 1)]:
        labels = _labels(part)
        test, area = rank_sum_test(part[["value"]], labels).iloc[0], auc_estimate(part.value.to_numpy(), labels)
        normals, tumours = labels.class_sizes.sum(axis=0).round().astype(int)
        change = np.nan if part is samples else test.difference
        rows.append((cohort, tumours, normals, change, area.value, area.ci_low, area.ci_high, test.p_value))
    return pd.DataFrame(rows, columns=_TISSUE)


def _labels(samples: pd.DataFrame) -> Labels:
    strata = samples.groupby(["cohort", "batch"], dropna=False).ngroup()
    return Labels.of((samples.tissue == TUMOUR).to_numpy(), samples.patient.to_numpy(), strata.to_numpy())


def hazard_ratios(samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """For a standard deviation of each cohort, within batches, and pooled by random effects; and those left out."""
    rows, left_out = [], []
    for endpoint in ENDPOINTS:
        fits = []
        for cohort, part in followed(samples, endpoint).groupby("cohort", sort=False):
            values, events = part.value.to_numpy(), part.event.to_numpy()
            fit = cox(*compared(part.assign(stratum=strata_of(part.cohort, part.batch)), part[["value"]]))
            log_hr, se = fit.terms.log_hr.item(), fit.terms.se.item()
            if len(part) < MIN_PATIENTS or events.sum() < MIN_EVENTS or np.isnan(se):
                left_out.append(f"{cohort} ({endpoint}: {events.sum()} events in {len(part)} patients)")
            else:
                fits.append((cohort, len(part), events.sum(), log_hr * values.std(ddof=1), se * values.std(ddof=1)))
        own = pd.DataFrame(fits, columns=["cohort", "n", "events", "log_hr", "se"]).assign(endpoint=endpoint)
        estimates = own.log_hr.to_numpy(float), own.se.to_numpy(float)
        rows += own.assign(**ratio_columns(*estimates)).to_dict("records")
        if len(own) > 1:
            totals = {"endpoint": endpoint, "cohort": POOLED, "n": own.n.sum(), "events": own.events.sum()}
            rows.append(pooled_ratio(*estimates).to_dict() | totals)
    return pd.DataFrame(rows, columns=_SURVIVAL), left_out


def late_stage_ratios(samples: pd.DataFrame) -> pd.DataFrame:
    """`hazard_ratios` in stages III and IV, if any tumour is earlier: a gene of early disease would look protective."""
    is_early = (samples.stage[samples.tissue == TUMOUR] < 3).any()
    return hazard_ratios(samples[(samples.stage >= 3).fillna(False) & is_early])[0]


def drug_correlations(lines: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, from a row for each line and screen. Above 0, lines with more of the gene are more sensitive."""
    rows = []
    for screen, part in lines.groupby(["cohort", "drug", "measure"]):
        if len(part) >= MIN_LINES:
            rho, p_value = rank_correlations(part[["value"]], part[["sensitivity"]], np.zeros(len(part)))
            rows.append((*screen, len(part), rho.iloc[0, 0], p_value.iloc[0, 0]))
    found = pd.DataFrame(rows, columns=_DRUGS[:-1]).dropna().sort_values("p_value", ignore_index=True)
    return found.assign(fdr=benjamini_hochberg(found.p_value.to_numpy(float)))
