"""Small projects beside the real data, each in a layout that was once misread or refused, read as `ov check` does."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.cohort import Cohort
from ov_assets.orchestration.check import check_project
from ov_assets.project.folder import Folder
from ov_assets.sources.matrices import read_matrix
from ov_assets_tests.advice import advised_lines
from ov_assets_tests.projects import ov, query

NAN = np.nan
MATRICES = {
    "cbioportal_web_expression_download": ((4, 3), {"TCGA-ZZ-0001-01": {"WFDC2": 11, "MUC16": 6}}),
    "depmap_expression_2025": ((3, 3), {"ACH-900002": {"WFDC2": 4.5}, "ACH-900001": {"WFDC2": 9.5}}),
    "fields_and_genes_in_one_sheet": ((4, 3), {"A02": {"POSTN": 4}, "A01": {"POSTN": -2}}),
    "gene_noct_refuses_counts": ((4, 5), {"N1": {"WFDC2": np.log2(127)}}),
    "gene_noct_reverses_values": ((4, 7), {"T1": {"WFDC2": 14, "NOCT": 9.5}, "N1": {"WFDC2": 9}}),
    "htseq_folder": ((3, 3), {}),
    "kallisto_folder": (
        (3, 2),
        {"T1": {"WFDC2": 10, "PAX8": 8}, "T2": {"WFDC2": 9, "PAX8": 7}, "N1": {"WFDC2": 3, "PAX8": 4}},
    ),
    "long_table_becomes_one_sample": ((3, 3), {"T1": {"WFDC2": 11}, "T2": {"WFDC2": 12}, "N1": {"WFDC2": 5}}),
    "maxquant_protein_groups": (
        (2, 3),
        {"T1": {"WFDC2": 25, "MUC16": 24, "PAX8": 23}, "N1": {"WFDC2": 21, "MUC16": 22, "PAX8": NAN}},
    ),
    "nanostring_rcc_folder": ((3, 3), {}),
    "nsolver_normalised_export": ((3, 4), {"T1": {"WFDC2": 11}, "T2": {"WFDC2": 12}, "N1": {"WFDC2": 6}}),
    "olink_long_npx": ((3, 3), {"T1": {"WFDC2": 8.25}, "N1": {"WFDC2": 5.5}, "T2": {"MUC16": 7.25}}),
    "rsem_file_as_three_samples": ((1, 3), {"T1": {"WFDC2": 10, "PAX8": 8, "MUC16": 6}}),
    "rsem_folder": ((3, 3), {"T1": {"WFDC2": 10}, "T2": {"WFDC2": 9}, "N1": {"WFDC2": 3}}),
    "spectronaut_filtered": ((3, 3), {"T1": {"WFDC2": 11}, "N1": {"WFDC2": NAN, "MUC16": 6}}),
}
THREE = {"age": [61, 54, 70], "os_days": [487, 1461, 974], "os_event": [True, False, False]}
STAGES = {"stage": [3, 4, 1]}
SHEETS = {
    "cbioportal_stage_columns": STAGES | {"grade": [None] * 3, "os_days": [487, 1461, 974]},
    "cbioportal_study_folder": THREE | {"patient_id": ["P-A", "P-B", "P-C"]},
    "cbioportal_web_clinical_download": THREE | STAGES,
    "gdc_age_in_days": {"age": [60, 48, 72]},
    "gdc_clinical_2025": THREE | STAGES | {"grade": [3, 2, 1], "os_days": [900, 1500, 400]},
    "redcap_longitudinal": THREE | STAGES,
    "stata_sheet": {"os_days": [487, 1461, 974], "os_event": [True, False, False]},
    "survival_headers_with_unit_letter": {
        "os_days": [1217.5, 487, 1461],
        "os_event": [False, True, False],
        "debulking": ["optimal", "suboptimal", "optimal"],
    },
    "xena_unit_and_indicator_columns": {
        "rfs_days": [300, 1500, 250],
        "rfs_event": [True, False, True],
        "os_days": [900, 1500, 400],
    },
}
SCREENS = {
    "gdsc_with_depmap_ids": {"ACH-900001": (-5.0, "high"), "ACH-900015": (-0.8, "low")},
    "pharmacogx_drugs_in_rows": {"ZZ1": (0.05, "low"), "ZZ15": (0.61, "high")},
    "prism_secondary_screen": {"ACH-900001": (0.30, "high"), "ACH-900015": (0.86, "low")},
}
SCANS = {
    "dicom_seg_mask": {"original_shape_VoxelVolume": 216, "original_firstorder_Mean": 479.3704},
    "rtstruct_overlapping_contours": {"original_shape_VoxelVolume": 336},
}
OTHERS = {"advice_with_backslashes", "gdc_maf_aliquot_barcodes", "nanostring_controls_as_genes", "ods_with_a_far_cell"}


@pytest.fixture
def case(reference_data, tmp_path):
    return lambda name: shutil.copytree(reference_data.parent / "cases" / name, tmp_path / name)


def checked(root):
    return check_project(Folder.open(root), lambda _: None)


def cohort_of(root):
    result = checked(root)
    assert not result.problems
    return next(it for it in result.outputs.values() if isinstance(it, Cohort))


def table_of(root, name):
    return next(it.tables[name] for it in checked(root).outputs.values() if name in getattr(it, "tables", ()))


def test_every_case_is_tested(reference_data):
    cases = {file.parent.name for file in (reference_data.parent / "cases").glob("*/ov.toml")}
    assert cases == {*MATRICES, *SHEETS, *SCREENS, *SCANS, *OTHERS}


@pytest.mark.parametrize("name", MATRICES)
def test_matrices(case, name):
    expression, (shape, values) = cohort_of(case(name)).expression, MATRICES[name]
    assert expression.shape == shape
    for sample, genes in values.items():
        assert expression.loc[sample, list(genes)].to_dict() == pytest.approx(genes, nan_ok=True)


@pytest.mark.parametrize("name", SHEETS)
def test_sheets(case, name):
    samples = cohort_of(case(name)).samples
    for field, values in SHEETS[name].items():
        assert [None if pd.isna(it) else it for it in samples[field]] == pytest.approx(values, abs=0.01), field


def test_fields_beside_genes(case):
    samples = cohort_of(case("fields_and_genes_in_one_sheet")).samples
    assert samples.loc["A02", ["stage", "os_days", "os_event"]].tolist() == [4, 547.875, True]
    assert samples.loc["A01", ["os_days", "os_event"]].tolist() == [1461, False]


def test_a_downloads_histology_is_kept_as_written(case):
    samples = cohort_of(case("cbioportal_web_clinical_download")).samples
    assert (samples.filter(like="histology") == "Serous Cystadenocarcinoma").fillna(False).all().any()


def test_folders_of_counts(case):
    counts = read_matrix(case("htseq_folder"), "counts").loc[["T1", "T2", "N1"]]
    assert (counts.max(axis=1).tolist()[:2], counts.sum(axis=1).tolist()) == ([9000, 16000], [10_000, 20_000, 5_000])
    assert counts.loc["N1", counts.loc["T1"].idxmax()] == 500
    assert read_matrix(case("nanostring_rcc_folder"), "rcc").WFDC2.to_dict() == {"T1": 2048, "T2": 4096, "N1": 64}


def test_nanostrings_controls_are_listed(case):
    cohort = cohort_of(case("nanostring_controls_as_genes"))
    assert set(cohort.expression) == {"WFDC2", "PAX8", "MUC16", "TBP"}
    assert any("Set aside" in it.message and "POS_A" in it.message and "NEG_A" in it.message for it in cohort.findings)


@pytest.mark.parametrize("name", SCREENS)
def test_drug_screens(case, name):
    lines = table_of(case(name), "response_groups").set_index("sample_id")
    assert lines.response.value_counts().tolist() == [5, 5, 5]
    for sample, (value, group) in SCREENS[name].items():
        assert (lines.value[sample], lines.response[sample]) == (pytest.approx(value), group)


def test_a_maf_of_aliquots(case):
    calls = table_of(case("gdc_maf_aliquot_barcodes"), "alterations")
    mutated = calls[calls.kind != "wild type"].groupby("gene").line.agg(lambda lines: sorted(it[8:12] for it in lines))
    assert mutated.to_dict() == {"BRCA1": ["0004", "0005", "0006"], "TP53": ["0001", "0002"]}
    assert calls.line.nunique() == 6


def test_advice_about_a_windows_path_can_be_pasted(case):
    root = case("advice_with_backslashes")
    (warning,) = checked(root).warnings
    with (root / "ov.toml").open("a") as config:
        config.write(f"\n{advised_lines(warning.message)[0]}\n")
    assert len(cohort_of(root).samples) == 11


def test_a_far_cell_is_named(case):
    (problem,) = checked(case("ods_with_a_far_cell")).problems
    assert "a worksheet reaches row" in problem


@pytest.mark.slow
@pytest.mark.parametrize("name", SCANS)
def test_masks(case, name):
    """One patient gives features, and then too few classes."""
    ov(root := case(name), "run", fails=True)
    features = query(root, "SELECT feature, value FROM radiomics").set_index("feature").value
    assert {it: features[it] for it in SCANS[name]} == pytest.approx(SCANS[name], abs=1e-4)
