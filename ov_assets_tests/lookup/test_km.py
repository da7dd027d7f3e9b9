import re
import struct
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.errors import InputError
from ov_assets.lookup.samples import Choice
from ov_assets.lookup.variables import published_variables
from ov_assets.reports.colours import legend_of
from ov_assets.reports.page import figures_in
from ov_assets.studies.shared.survival.markers import Marker, cut_groups
from ov_assets_tests.projects import ov, ov_table, refreshed, start
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.slow
MODELS = """
    library(survival)
    d$z <- ave(d$x, d$cohort, FUN = function(x) scale(x)[, 1])
    d$group <- factor(ave(d$x, d$cohort, FUN = function(x) cut(x, quantile(x, 0:K / K), FALSE, include.lowest = TRUE)))
    parts <- c(split(d, d$cohort)[unique(d$cohort)], list(d))
    do.call(rbind, lapply(c("group", "z", "group + age + stage", "z + age + stage"), function(terms)
        do.call(rbind, lapply(parts, function(own) {
            model <- as.formula(paste("Surv(os_days, os_event) ~", terms, "+ strata(cohort)"))
            fit <- coxph(model, own, control = coxph.control(eps = 1e-11))
            s <- summary(fit); rows <- grep("^(group|z)", names(coef(fit)))
            data.frame(hr = s$conf.int[rows, 1], ci_low = s$conf.int[rows, 3], p_value = s$coefficients[rows, 5],
                n = fit$n, events = fit$nevent,
                log_rank_p = if (terms == "group") survdiff(model, own)$pvalue else NA, row.names = NULL)
        }))))
"""


def patients_of(samples):
    return samples[samples.diagnosis == "tumor"].drop_duplicates("patient_id")


def assert_equals_r(found, tmp_path, patients, groups):
    columns = ["cohort", "os_days", "os_event", "age", "stage", "x"]
    expected = run_r(tmp_path, MODELS.replace("K", str(groups)), d=patients[columns])
    np.testing.assert_allclose(found[list(expected)].astype(float), expected, rtol=1e-6)


@pytest.mark.parametrize(("cut", "groups"), [("Median", 2), ("tertiles", 3), ("quartiles", 4)])
def test_every_row_is_rs_on_each_patient_once(lab, tmp_path, cut, groups):
    project, samples = lab
    found = ov_table(project.folder.root, "km", "muc16", "--cut", cut, "--adjust", "age, Stage")
    assert list(found.analysis.unique()) == ["groups", "continuous", "adjusted"]
    assert found.query("analysis == 'continuous'").n.tolist() == [78, 43, 121]
    assert_equals_r(found, tmp_path, patients_of(samples).assign(x=samples.MUC16), groups)


def test_real_cohorts_give_rs_ratios(reference_data, tmp_path):
    config, parts = "", []
    for name in ("GSE51088", "GSE8842"):
        sheet, matrix = (reference_data / "cohorts" / name / f"{it}.tsv.gz" for it in ("clinical", "expression"))
        genes = pd.read_csv(matrix, sep="\t", index_col=0)
        genes.iloc[::40].drop("WFDC2", errors="ignore").T.join(genes.loc["WFDC2"]).T.to_csv(tmp_path / f"{name}.csv")
        config += f'[cohorts.{name}]\nexpression = "{name}.csv"\nsamples = "{sheet}"\n'
        rows = pd.read_csv(sheet, sep="\t", index_col=0).query("sample_type == 'tumor'")
        fields = {"os_days": rows.days_to_death, "os_event": rows.vital_status.map({"deceased": 1, "living": 0})}
        fields |= {"age": rows.age_at_initial_pathologic_diagnosis, "stage": rows.tumorstage, "x": genes.loc["WFDC2"]}
        parts.append(pd.DataFrame(fields).dropna(subset=["os_days", "os_event", "x"]).assign(cohort=name))
    (tmp_path / "ov.toml").write_text(config)
    refreshed(tmp_path)
    found = open_project(tmp_path).km("HE4", adjust="age,stage")
    assert_equals_r(found.hazard_ratios, tmp_path, pd.concat(parts), 2)


def test_curves_and_random_effects_are_rs(lab, tmp_path):
    found = lab[0].km("MUC16")
    code = """
        s <- survival::survfit(survival::Surv(days, event) ~ 1, d, conf.type = "log-log")
        data.frame(days = s$time, survival = s$surv, ci_low = s$lower, at_risk = s$n.risk)
    """
    expected = run_r(tmp_path, code, d=found.patients.query("group == 'high'").astype({"event": int}))
    curve = found.curves.query("cohort == 'pooled' and level == 'high' and days > 0")
    np.testing.assert_allclose(curve[list(expected)], expected, rtol=1e-6)

    rows = found.hazard_ratios.query("analysis == 'continuous'")
    code = """
        fits <- lapply(c("knha", "z"), function(test) metafor::rma(d$log_hr, sei = d$se, test = test))
        data.frame(hr = exp(fits[[1]]$b[1]), low = exp(min(fits[[1]]$ci.lb, fits[[2]]$ci.lb)))
    """
    expected = run_r(tmp_path, code, d=rows[["log_hr", "se"]][:2])
    np.testing.assert_allclose(rows[["random_hr", "random_ci_low"]][2:], expected, rtol=1e-4)


def test_a_cohort_alone_keeps_the_patients_that_it_shares(lab):
    found = lab[0].km("MUC16", cohort="SMALL").hazard_ratios
    assert list(zip(found.cohort, found.n, strict=True)) == [("small", 48)] * 2


def test_columns_mutations_and_scores_give_their_own_groups(lab):
    project, samples = lab
    patients = patients_of(samples).set_index("sample_id")

    def groups(name, **options):
        return project.km(name, **options).patients.set_index("sample_id").group

    assert groups("SITE").astype(str).to_dict() == patients.site.to_dict()
    assert groups("site").cat.categories[0] == "ovary"
    assert groups("site", reference="Tube").cat.categories[0] == "tube"
    assert groups("column:TP53").cat.categories[0] == "no"
    assert list(groups("stage").cat.categories) == ["2", "3", "4"]
    assert (groups("hrd", cut=42) == "high").to_dict() == (patients.HRD >= 42).to_dict()
    assert (groups("somatic:brca1") == "mutated").to_dict() == (patients.BRCA1.dropna() == 1).to_dict()
    assert (groups("verhaak") == "DIF").to_dict() == (patients.G3 > 8).to_dict()
    assert groups("Verhaak.mes").equals(groups("G2"))
    assert set(project.km("somatic:BRCA1").hazard_ratios.term) == {"somatic:BRCA1: mutated vs wild type"}


def test_any_variable_can_choose_the_patients_or_adjust(lab):
    project, samples = lab
    conditions = {
        "site = 'Ovary' AND hrd < 50": (samples.site == "ovary") & (samples.HRD < 50),
        "NOT somatic:BRCA1 AND site != 'somatic:x'": samples.BRCA1 == 0,
        '"somatic:BRCA1" = 1 OR CCNE1 > 9': (samples.BRCA1 == 1) | (samples.CCNE1 > 9),
        "verhaak.MES > 8 OR verhaak = 'pro'": (samples.G2 > 8) | (samples.G3 <= 8),
        "TP53 = 'yes'": samples.TP53 == "yes",
    }
    for where, is_met in conditions.items():
        assert set(project.km("MUC16", where=where).patients.sample_id) == set(patients_of(samples[is_met]).sample_id)
    found = project.km("MUC16", adjust=["somatic:BRCA1", "verhaak.MES", "site"])
    adjusted = found.hazard_ratios.query("analysis == 'adjusted'")
    assert set(zip(adjusted.cohort, adjusted.n, adjusted.lost, strict=True)) == {("big", 70, 8), ("pooled", 70, 51)}
    assert {"verhaak.MES, per SD", "site: tube vs ovary"} < set(found.covariate_ratios.term)
    assert any("In small there is no adjusted model" in note for note in found.notes)


def test_a_study_is_judged_on_no_patient_that_it_learned_from(lab):
    found = lab[0].km("risk")
    assert (set(found.patients.cohort), len(found.patients)) == ({"small"}, 43)
    assert found.hazard_ratios.term.tolist() == ["risk: a vs b", "risk, per SD"]
    with pytest.raises(InputError, match="No sample of these cohorts has a value of risk"):
        lab[0].km("risk", cohort="big")


def test_mutations_are_known_by_their_assays_type_and_not_by_a_message(lab):
    with published_variables(lab[0].folder, Choice()) as variables:
        variables.warehouse.execute("CREATE TEMP TABLE findings AS FROM findings LIMIT 0")
        assert list(variables.find("somatic:BRCA1").groups.cat.categories) == ["wild type", "mutated"]


def test_cross_validated_patients_widen_the_interval(lab):
    marker = lab[0].km("MUC16").marker
    widened = Marker("MUC16", "os", marker.patients.assign(inflation=2.0)).overall()
    np.testing.assert_allclose(widened.se, marker.overall().se * 2**0.5)


def test_a_signature_is_a_sum_of_z_scores_without_its_training_patients(lab):
    project, samples = lab
    path, config = project.folder.root / "signature.csv", project.folder.root / "ov.toml"
    found = project.km(path, cohort="big")
    genes = patients_of(samples).query("cohort == 'big'")[["WFDC2", "CCNE1"]]
    np.testing.assert_allclose(found.patients.value, (genes - genes.mean()) / genes.std() @ [1, -0.5])
    assert any("is not known" in note for note in found.notes)

    before = config.read_text()
    study = '[studies.s]\nkind = "prognostic"\nvalidate = "small"\n'
    config.write_text(before + study + 'signatures.mine = { path = "signature.csv", trained_on = "BIG" }\n')
    try:
        for name in (path, "Mine"):
            assert project.km(name).patients.cohort.tolist() == ["small"] * 43
    finally:
        config.write_text(before)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Centre", {}, 'columns = ["site", "HRD", "TP53", "centre"]   # under [cohorts.big]'),
        ("MUC16", {"where": "centre = 'north'"}, '"TP53", "centre"]'),
        ("MUC16", {"adjust": "centre"}, '"TP53", "centre"]'),
        ("HE4", {}, "give WFDC2"),
        ("tp53", {}, "column:tp53, expression:TP53"),
        ("BRCA1", {}, "somatic:BRCA1"),
        ("stagee", {}, 'Did you mean "stage"'),
        ("somatik:BRCA1", {}, 'Did you mean "somatic"'),
        ("verhaak.MESS", {}, 'Did you mean "verhaak.MES"'),
        ("none.csv", {}, "There is no file"),
        ("somatic:NF1", {}, "does not divide"),
        ("patient_id", {}, "different values"),
        ("MUC16", {"cut": "best"}, "No cut is searched for"),
        ("MUC16", {"cut": 99}, "Its values run from"),
        ("site", {"cut": "median"}, "no number to cut"),
        ("MUC16", {"endpoint": "PFS"}, "`--endpoint` can be os"),
        ("MUC16", {"cohort": "bigg"}, 'Did you mean "big"'),
        ("MUC16", {"adjust": "muc16"}, "for itself"),
        ("MUC16", {"where": "stage > 9"}, "meets the condition"),
        ("MUC16", {"where": "true; DROP TABLE samples"}, "not a valid condition"),
    ],
)
def test_a_question_that_cannot_be_answered_says_how_to_mend_it(lab, name, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        lab[0].km(name, **options)


def test_ties_at_a_cut_stay_together_and_each_cohort_has_its_own():
    values = pd.Series([0.1, 0.1, 0.1, 0.7, 11, 12, 13, np.nan])
    groups = cut_groups(values, pd.Series(list("aaaabbbb")), "median")
    assert groups.cat.codes.tolist() == [0, 0, 0, 1, 0, 0, 1, -1]


def test_the_figure_has_the_numbers_at_risk_in_each_format(lab, tmp_path):
    project, found = lab[0], lab[0].km("site")
    ov(project.folder.root, "km", "site", "--years", 3, "--out", tmp_path / "new" / "km.SVG")
    texts = [text.strip() for text in ElementTree.parse(tmp_path / "new" / "km.SVG").getroot().itertext()]
    texts = list(filter(None, texts))
    for level, days in found.patients.groupby("group").days:
        at_risk = [str((days >= 365.25 * years).sum()) for years in np.arange(0, 3.1, 0.5)]
        assert texts[texts.index(level) + 1 :][:7] == at_risk
    found.save(tmp_path / "km.pdf")
    found.save(tmp_path / "km.png")
    assert (tmp_path / "km.pdf").read_bytes().startswith(b"%PDF")
    assert struct.unpack(">I", (tmp_path / "km.png").read_bytes()[16:20]) == (3.6 * 600,)
    assert ".pdf, .svg or .png" in ov(project.folder.root, "km", "site", "--out", "km.jpg", fails=True).stderr


def test_the_figure_says_that_a_hazard_ratio_cannot_be_estimated(lab):
    found = lab[0].km("MUC16")
    patients = found.marker.patients.assign(event=lambda rows: rows.event & (rows.group == "high"))
    marker = Marker("MUC16", "os", patients)
    drawn = replace(found, marker=marker, hazard_ratios=marker.overall()).picture().svg
    assert "HR high vs low: cannot be estimated" in drawn
    assert re.search(r"HR per SD: \d", drawn)


def test_a_group_keeps_its_colour_in_every_subgroup_and_figure(lab):
    project = lab[0]
    figures = [project.km("site"), project.km("site", where="site != 'ovary'"), project.plot("MUC16", by="site")]
    first, *others = (legend_of(it.picture().svg) for it in figures)
    assert len(set(first.values())) == 3
    assert all(it and it.items() <= first.items() for it in others)


def test_a_new_process_imports_nothing_slow(lab):

    program = (sys.executable, "-X", "importtime", "-c", "from ov_assets.cli.main import main; main()")
    printed, imports = start(lab[0].folder.root, "km", "MUC16", program=program).communicate(timeout=600)
    assert "pooled,os,groups" in printed
    assert not re.findall(r"\| +(numba|scipy\.stats|sklearn|matplotlib|dagster|mlflow)$", imports, re.M)


def test_a_filtered_gene_page_stands_beside_the_plain_one_with_the_same_curves(lab):
    project = lab[0]
    for options in ((), ("--where", "site = 'ovary'")):
        ov(project.folder.root, "gene", "MUC16", "--page", *options)
    filtered, plain = (page.read_text() for page in sorted(project.folder.reports.glob("genes/MUC16*.html")))
    assert "<h1>MUC16</h1>" in plain
    assert "<h1>MUC16, in tumours where site = " in filtered
    drawn = next(it for it in figures_in(plain).values() if it.name == "curves_os").picture.svg
    assert f"HR high vs low: {project.km('MUC16').hazard_ratios.hr[2]:.2f} (95% CI" in drawn
