import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import standard_samples
from ov_assets.gene_profile.answer import answer
from ov_assets.gene_profile.profile import Profile
from ov_assets.gene_profile.statistics import hazard_ratios, late_stage_ratios
from ov_assets.lookup.samples import TUMOUR, Choice


def said(**tables):
    empty = dict.fromkeys(["tumour_normal", "drugs", "neighbours", "lines"], pd.DataFrame())
    empty |= {"survival": pd.DataFrame(columns=["endpoint"]), "panels": pd.DataFrame(columns=["study", "method"])}
    empty["late_stage"] = empty["survival"]
    samples = pd.DataFrame({"cohort": ["a", "b"]})
    return " ".join(
        answer(Profile("FN1", notes=[], choice=Choice(), samples=samples, data_version="", **empty | tables))
    )


def estimates(name, values, half):
    rows = pd.DataFrame({"cohort": ["a", "b", "pooled"], name: values})
    return rows.assign(ci_low=rows[name] - half, ci_high=rows[name] + half)


def test_cohorts_that_are_significant_in_opposite_directions_are_named():
    about = {"endpoint": "os", "n": 100, "i_squared": 0.9}
    opposed = said(survival=estimates("hr", [1.5, 0.6, 1.0], 0.2).assign(**about))
    assert "shorter overall survival in a, and with longer in b" in opposed
    assert "no clear link" not in opposed
    assert "no clear link" in said(survival=estimates("hr", [1.5, 0.9, 1.1], 0.2).assign(**about))

    tissues = said(tumour_normal=estimates("auc", [0.9, 0.2, 0.7], 0.1).assign(tumours=50, normals=20))
    assert "higher in a, and lower in b" in tissues
    assert "In tumours it is higher" not in tissues


def test_a_drug_is_named_with_its_direction_in_each_screen():
    rows = pd.DataFrame({"cohort": list("abc"), "drug": "cisplatin", "rho": [0.6, -0.6, 0.1], "fdr": [0.01, 0.01, 0.7]})
    assert "sensitivity to cisplatin in a and with resistance to cisplatin in b." in said(drugs=rows)
    assert "none shows a link" in said(drugs=rows[2:])


def test_a_gene_of_early_disease_is_shown_to_protect_nobody_of_late_stage():
    rng, is_early = np.random.default_rng(0), np.arange(400) < 150
    days = rng.exponential(np.where(is_early, 5000, 900))
    fields = pd.DataFrame({"stage": np.where(is_early, 1, 3), "os_days": days, "os_event": True}).rename(index=str)
    samples = standard_samples(fields.index, fields).reset_index()
    samples = samples.assign(
        cohort="a", patient=range(400), tissue=TUMOUR, is_repeat=False, value=rng.normal(2 * is_early)
    )
    everyone, late = hazard_ratios(samples)[0], late_stage_ratios(samples)
    assert everyone.ci_high.item() < 1
    assert late.ci_low.item() < 1 < late.ci_high.item()
    assert f"In 250 patients of stage III or IV, the hazard ratio is {late.hr.item():.2f}" in said(
        survival=everyone, late_stage=late
    )
    assert late_stage_ratios(samples[~is_early]).empty
