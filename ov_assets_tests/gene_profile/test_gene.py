import os
import pty

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.errors import InputError
from ov_assets.warehouse.catalogue import build_catalogue
from ov_assets.warehouse.manifests import Manifest, commit
from ov_assets.warehouse.store import Store
from ov_assets_tests.projects import ov_table, refreshed, start
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.slow
GENES = ["MUC16", "WFDC2", "CDKN2A", "H3P10", *(f"G{number}" for number in range(30))]
HGNC = (
    "symbol\talias_symbol\tentrez_id\nMUC16\tCA125\t94025\nWFDC2\tHE4\t\nCDKN2A\tp16\t\nH3P10\tp16\t\nERBB2\tHER2\t\n"
)
TUMOURS = {"big": 60, "small": 40, "tiny": 6}
SHARED = [f"small{number:02}" for number in range(1, 6)]


def cohort(name, seed):
    """Tumours, 8 normals, 3 borderline tumours, and a replicate of the first tumour."""
    rng, n = np.random.default_rng(seed), TUMOURS[name]
    diagnosis = ["tumor"] * n + ["healthy"] * 8 + ["borderline"] * 3 + ["tumor"]
    ids = pd.Index([f"{name}{number:02}" for number in range(len(diagnosis))], name="sample_id")
    values = pd.DataFrame(rng.normal(8, 1 + seed / 2, (len(ids), len(GENES))), ids, GENES).round(3)
    values["MUC16"] += np.equal(diagnosis, "tumor") * 1.5
    days = np.ceil(rng.exponential(20 * np.exp(-0.5 * seed * (values.MUC16 - 9) / values.MUC16.std()))) * 30
    sheet = pd.DataFrame({"diagnosis": diagnosis, "os_days": days, "os_event": rng.random(len(ids)) < 0.8}, ids)
    sheet["patient_id"], sheet["stage"] = "HOSPITAL-" + ids, rng.integers(1, 5, len(ids))
    sheet.iloc[-1] = sheet.iloc[0]
    values.iloc[9, 0] = np.nan
    return values, sheet


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root, sheets = tmp_path_factory.mktemp("genes"), []
    config = '[reference]\ngenes = "hgnc.txt"\ninteractions = "edges.csv"\n'
    (root / "hgnc.txt").write_text(HGNC + "".join(f"{gene}\t\t\n" for gene in GENES[4:]))
    (root / "edges.csv").write_text("gene_a,gene_b,score\nCA125,G1,0.5\nG2,MUC16,0.9\nG1,G2,0.7\n")
    for seed, name in enumerate(TUMOURS):
        values, sheet = cohort(name, seed)
        if name == "small":
            sheet.loc[SHARED, "patient_id"] = [f"HOSPITAL-big{number}" for number in range(20, 25)]
        values.T.to_csv(root / f"{name}.csv")
        sheet.to_csv(root / f"{name}_sheet.csv")
        config += f'[cohorts.{name}]\nexpression = "{name}.csv"\nsamples = "{name}_sheet.csv"\n'
        sheets.append(sheet.assign(cohort=name, value=values.MUC16).dropna().drop(SHARED, errors="ignore"))
    (root / "ov.toml").write_text(config)
    refreshed(root)
    return open_project(root), pd.concat(sheets)


def test_hazard_ratios_are_rs_on_one_primary_tumour_a_patient(lab, tmp_path):
    project, samples = lab
    tumours = samples[(samples.diagnosis == "tumor") & (samples.cohort != "tiny")].drop_duplicates("patient_id")
    code = """
        fits <- t(sapply(split(d, d$cohort), function(own)
            coef(summary(survival::coxph(survival::Surv(os_days, os_event) ~ scale(value), own)))[1, c(1, 3)]))
        pooled <- metafor::rma(fits[, 1], sei = fits[, 2], test = "knha", control = list(threshold = 1e-12))
        low <- c(fits[, 1] - qnorm(0.975) * fits[, 2], pooled$ci.lb)
        data.frame(hr = exp(c(fits[, 1], pooled$b)), ci_low = exp(unname(low)), i2 = pooled$I2 / 100)
    """
    expected = run_r(tmp_path, code, d=tumours.astype({"os_event": int}))
    printed = ov_table(project.folder.root, "gene", "ca125").query("section == 'survival'")
    for found in (project.gene("MUC16").survival, printed):
        assert list(zip(found.cohort, found.n, strict=True)) == [("big", 59), ("small", 34), ("pooled", 93)]
        np.testing.assert_allclose(found[["hr", "ci_low"]], expected[["hr", "ci_low"]], rtol=1e-6)
        assert found.i_squared.iloc[-1] == pytest.approx(expected.i2.iloc[0], abs=1e-6)
    assert "No hazard ratio can be estimated in tiny (os: " in " ".join(project.gene("MUC16").notes)


def test_tumours_against_normals_are_rs_on_patients_means(lab, tmp_path):
    project, samples = lab
    code = """
        d <- aggregate(value ~ patient_id + diagnosis + cohort, d, mean)
        t(sapply(split(d, d$cohort), function(own) {
            x <- own$value[own$diagnosis == "tumor"]; y <- own$value[own$diagnosis == "healthy"]
            c(length(x), length(y), mean(x) - mean(y), wilcox.test(x, y, exact = FALSE, correct = FALSE)$p.value)
        }))
    """
    found = project.gene("MUC16").tumour_normal.set_index("cohort")
    columns = ["tumours", "normals", "log2_fc", "p_value"]
    np.testing.assert_allclose(found.loc[list(TUMOURS), columns], run_r(tmp_path, code, d=samples), rtol=1e-6)
    assert found.ci_low["pooled"] > 0.5


def test_the_user_chooses_the_tumours_and_normals(lab):
    project, samples = lab
    found = project.gene("MUC16", tumour="Borderline", normal="tumor").tumour_normal.iloc[0]
    assert (found.tumours, found.normals) == (3, 59)
    late = samples.query("cohort == 'big' and diagnosis == 'tumor' and stage >= 3").patient_id.nunique()
    found = project.gene("MUC16", where="stage >= 3")
    assert (found.survival.n[0], found.tumour_normal.tumours[0], found.tumour_normal.normals[0]) == (late, late, 8)
    assert project.gene("MUC16", where="stage > 9").survival.empty
    with pytest.raises(InputError, match='Did you mean "healthy"'):
        project.gene("MUC16", normal="helthy")


def test_a_batch_gives_no_hazard_and_cell_lines_are_no_tumours(tmp_path):
    values, sheet = cohort("big", 0)
    is_early = sheet.os_days < sheet.os_days.median()
    values["G1"] += 4 * is_early
    lines, about_lines = cohort("small", 1)
    about_lines["diagnosis"] = about_lines.diagnosis.replace({"tumor": "cancer", "healthy": "control"})
    cohorts = {
        "big": (values, sheet.assign(batch=is_early)),
        "lines": (lines, about_lines.assign(histology="cell line")),
    }
    for name, (matrix, samples) in cohorts.items():
        matrix.T.to_csv(tmp_path / f"{name}.csv")
        samples.to_csv(tmp_path / f"{name}_sheet.csv")
    table = '[cohorts.{0}]\nexpression = "{0}.csv"\nsamples = "{0}_sheet.csv"\n'
    (tmp_path / "ov.toml").write_text("".join(map(table.format, cohorts)))
    refreshed(tmp_path)
    found = open_project(tmp_path).gene("G1")
    assert list(found.tumour_normal.cohort) == list(found.survival.cohort) == ["big"]
    assert found.survival.ci_low[0] < 1 < found.survival.ci_high[0]
    assert "The cell lines of lines are no tissue" in " ".join(found.notes)
    assert list(open_project(tmp_path).gene("G1", tumour="cancer").tumour_normal.cohort) == ["lines"]


def test_any_name_of_a_gene_leads_to_it_or_says_why_not(lab):
    project = lab[0]
    assert {project.gene(name).gene for name in (" muc16", "94025")} == {"MUC16"}
    refusals = {
        "p16": "several genes: CDKN2A, H3P10",
        "HER2": "which is ERBB2",
        "HE-4": "Near names: WFDC2",
        "WFCD2": "Near names: WFDC2",
        "": "No ",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            project.gene(name)


def test_drugs_neighbours_and_panels_reach_the_terminal_and_the_page(lab, tmp_path):
    project, samples = lab
    lines = samples[samples.cohort == "big"].iloc[1:21].rename_axis("sample_id").reset_index()
    lines["response"] = lines.value + np.random.default_rng(0).normal(size=len(lines))
    screen = lines[["cohort", "sample_id"]].assign(drug="<i>cisplatin", measure="IC50", sensitive="lower")
    tables = {
        "response_groups": screen.assign(value=lines.response),
        "drug_response": screen[["cohort", "sample_id"]].assign(drug="Paclitaxel", activity_area=lines.response),
        "network_edges": pd.DataFrame(
            {"study": "s", "network": "genes", "source": ["G3"], "target": "MUC16", "weight": -0.8}
        ),
        "panels": pd.concat(
            pd.DataFrame({"study": study, "method": method, "feature": ["G1", "MUC16"], "rank": [1, 2]})
            for study, method in [("s", "final"), ("s", "split_2"), ("noise", "final"), ("noise", "mrmr")]
        ).reset_index(drop=True),
        "splits": pd.DataFrame({"study": ["s"], "model": "split_2", "status": "unstable"}),
        "findings": pd.DataFrame({"study": ["noise"], "kind": "nothing_found", "severity": "warning"}),
    }
    stored = {name: Store(project.folder).put_frame(rows) for name, rows in tables.items()}
    commit(project.folder, Manifest("made up", stored), "project")
    build_catalogue(project.folder)

    found = project.gene("MUC16")
    rho = run_r(tmp_path, 'data.frame(rho = cor(d$value, d$response, method = "spearman"))', d=lines).rho[1]
    assert found.drugs.set_index("drug").rho.to_dict() == pytest.approx({"<i>cisplatin": -rho, "Paclitaxel": rho})
    assert list(found.neighbours.neighbour) == ["G2", "G3", "G1"]
    assert found.panels[["rank", "genes"]].to_numpy().tolist() == [[2, 2]]

    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal) as writer:
        said = start(project.folder.root, "gene", "MUC16", "--page", stdout=writer).communicate(timeout=600)[1]
        assert b"Hazard ratios for one standard deviation" in shown.read(4096)
    assert "The cell lines of big are no tissue" in said
    assert "It is in the panel of s." in said
    page = (project.folder.reports / "genes" / "MUC16.html").read_text()
    assert page.count("Save as SVG") == 4
    assert "big" not in set(found.tumour_normal.cohort)
    assert "&lt;i&gt;cisplatin" in page
    assert "<i>cisplatin" not in page
