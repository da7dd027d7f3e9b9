"""Alterations and ddPCR, on simulated and on real lines."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact

from ov_assets.demo.cell_lines import simulate_ddpcr, simulate_lines, simulate_maf
from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.droplets import concentrations
from ov_assets.studies.cell_lines import alteration_steps, ddpcr_steps
from ov_assets.studies.references import StudyFile
from ov_assets_tests.studies.cell_lines.lines import BIOLOGY, cohort, read, settings, study

LINES = simulate_lines(BIOLOGY, groups=(5, 4, 2), n_controls=3)
GROUPS = ["training_set", "line_means", "variance", "pruning", "f_test", "forest_importance", "svm_rfe", "lasso"]
GROUPS += ["panel", "sample_network"]


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    return study(cohort(tmp_path_factory.mktemp("lines"), LINES), settings(), GROUPS)


def measured(grouped, folder, plate, **keys):
    plate.to_csv(folder / "plate.csv", index=False)
    return ddpcr_steps.ddpcr(grouped["training_set"], StudyFile(folder, "plate.csv"), settings(**keys))


def test_a_line_that_was_not_sequenced_is_unknown_and_in_no_test(grouped, tmp_path):
    maf = simulate_maf(LINES)
    maf.assign(Tumor_Sample_Barcode=maf.Tumor_Sample_Barcode.str.replace("-", "") + "_OVARY").to_csv(tmp_path / "a.maf")
    (tmp_path / "b.csv").write_text("gene,lines-OV5,lines-OV6\nDRIVER1,0,-2\n")
    files = StudyFile(tmp_path, "a.maf"), StudyFile(tmp_path, "b.csv")
    found = alteration_steps.alterations(grouped["training_set"], files[0], settings(), files[1])
    assert set(found.table("alterations", line="lines-OV5", assay="mutation").kind) == {"unknown"}
    copies = found.table("alterations", gene="DRIVER1", assay="copy number").kind.tolist()
    assert copies == ["unknown"] * 4 + ["wild type", "deletion"] + ["unknown"] * 5
    tests = alteration_steps.oncoprint(found, grouped["sample_network"], settings())
    (row,) = tests.table("alteration_tests", gene="DRIVER1", kind="mutation", community=1).itertuples()
    assert (row.altered, row.n, row.others_altered, row.others_n) == (4, 4, 0, 6)
    assert row.p_value == pytest.approx(fisher_exact([[4, 0], [0, 6]]).pvalue)


def test_the_interval_is_the_exact_one_of_the_droplet_counts():
    found = concentrations(np.array([0, 7, 9000, 15000]), np.array([15000] * 4), 0.85)
    for row, positives in enumerate([0, 7, 9000]):
        shares = [positives / 15000, *binomtest(positives, 15000).proportion_ci()]
        np.testing.assert_allclose(found.iloc[row], -np.log1p(-np.array(shares)) / 0.00085, rtol=1e-6)
    assert found.iloc[3].isna().tolist() == [True, False, True]


def test_ddpcr_agrees_with_expression_once_its_reference_removes_the_loading(grouped, tmp_path):
    genes = BIOLOGY.markers.index[:2]
    plate = simulate_ddpcr(LINES, genes).assign(TargetType="Unknown")
    reference = plate.drop_duplicates("Sample").assign(Target="REF", TargetType="Reference", Concentration=300.0)
    plate = pd.concat([plate, reference])
    loading = 2 ** np.random.default_rng(0).uniform(-5, 1, 14)[pd.factorize(plate.Sample)[0]]
    positives = (-20000 * np.expm1(-plate.Concentration * loading * 0.00085)).round()
    plate = plate.assign(Positives=positives, Negatives=20000 - positives, Target=plate.Target.str.lower() + "_FAM")
    wells = measured(grouped, tmp_path, plate.drop(columns="Concentration"))
    rows = ddpcr_steps.ddpcr_agreement(grouped["training_set"], wells).table("ddpcr_agreement")
    assert (rows.gene.tolist(), set(rows.reference), wells.findings) == (list(genes), {"ref_FAM"}, [])
    assert (rows.r > 0.95).all()
    np.testing.assert_allclose(rows.ddpcr_log2_fc, rows.expression_log2_fc, atol=0.5)


def test_doubtful_wells_are_named_and_merged_ones_not_counted_twice(grouped, tmp_path):
    rows = [("A01", "lines-OV1", 50, 5000), ("A02", "lines-OV1", 12000, 0), ("A03", "NTC", 9, 15000)]
    rows += [("A04", "other", 5, 15000), ("M01", "lines-OV1", 12050, 5000)]
    plate = pd.DataFrame(rows, columns=["Well", "Sample", "Positives", "Negatives"]).assign(Target="SIM0001")
    found = measured(grouped, tmp_path, plate)
    assert found.table("ddpcr").well.tolist() == ["A01", "A02", "A03", "A04"]
    assert [finding.message.split()[-1] for finding in found.findings] == ["A01.", "A02.", "A03.", "other."]
    with pytest.raises(InputError, match='line 3, column "Positives": the well'):
        measured(grouped, tmp_path, plate.replace({12000: -1}))
    with pytest.raises(InputError, match=r'no column "Positives"\. Export the table of results'):
        measured(grouped, tmp_path, plate.drop(columns="Positives"))


@pytest.mark.parametrize(
    ("name", "nanolitres", "tolerance"), [("quantasoft_results.csv", 0.91, 5e-3), ("qx_manager_smn2.csv", 0.85, 1e-6)]
)
def test_concentrations_equal_the_instruments(grouped, reference_data, name, nanolitres, tolerance):
    folder = reference_data / "lab" / "ddpcr"
    wells = ddpcr_steps.ddpcr(grouped["training_set"], StudyFile(folder, name), settings()).table("ddpcr")
    export = pd.read_csv(folder / name)
    assert set(wells.nanolitres) == {nanolitres}
    np.testing.assert_allclose(wells.concentration, export.filter(regex="^Conc").squeeze(), rtol=tolerance)
    np.testing.assert_allclose(wells[["ci_low", "ci_high"]], export[["PoissonConfMin", "PoissonConfMax"]], rtol=0.02)


def test_real_lines_fall_into_their_histotypes_and_keep_their_mutations(reference_data):
    lines = read(reference_data, "gdsc", expression="cell-lines/gdsc_expr_z_6163genes_ovary.tsv.gz")
    names = "cbioportal_mutations_ccle_2019.txt.gz", "CCLE_OV_CNA.txt.gz"
    mutations, copies = (StudyFile(reference_data / "alterations", name) for name in names)
    whole = study(lines, settings(), alterations_file=mutations, alterations_2_file=copies)["whole"]
    group = whole.table("cell_lines").set_index("line").community
    serous, clear_cell = group[["KURAMOCHI", "OVCAR3", "OVCAR4", "CAOV4"]], group[["OVISE", "OVTOKO", "RMGI", "TOV21G"]]
    assert (serous.nunique(), clear_cell.nunique(), pd.concat([serous, clear_cell]).nunique()) == (1, 1, 2)
    tp53 = whole.table("alterations", gene="TP53", assay="mutation").set_index("line")
    assert tp53.kind[["OVCAR3", "TOV21G", "PEO1"]].tolist() == ["missense", "wild type", "unknown"]
    assert tp53.change["OVCAR3"] == "R248Q"
    assert {"network_samples", "network_genes", "oncoprint"} <= whole.pictures.keys()
