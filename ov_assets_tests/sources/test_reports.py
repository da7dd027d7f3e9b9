"""Producers' files that hold more than one value for each sample and feature, and folders of the GDC's."""

import numpy as np
import pytest

from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.project.study_folders import study_keys
from ov_assets.sources.matrices import read_assay
from ov_assets_tests.formats import tar, write
from ov_assets_tests.rscript import run_r

VALUES = {"A": {"TP53": 100, "MYC": 300}, "B": {"TP53": 200, "MYC": 400}}
CELLS = [(sample, gene, value) for sample, genes in VALUES.items() for gene, value in genes.items()]
MAF = "Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification\n"
GROUPS = "Protein IDs,Majority protein IDs,Gene names"


def long(head, *rows):
    return head + "\n" + "".join(row.format(*cell) + "\n" for cell in CELLS for row in rows)


def read(folder, path, **keys):
    return read_assay(folder, path, {"TP53", "MYC"}, settings=MatrixSettings(**keys))


def calls(assay):
    return assay.matrix.fillna(-1).T.to_dict("list")


LAYOUTS = {
    "spectronaut, by precursor": long(
        "R.FileName,R.Replicate,PG.ProteinAccessions,PG.Genes,PG.Quantity,FG.Quantity",
        "{0},1,P{1},{1},{2},7",
        "{0},1,P{1},{1},{2},9",
        "{0},1,P{1},{1},NaN,Filtered",
    ),
    "spectronaut, with other measures": "PG.Genes,[1] A.raw.PG.Qvalue,[1] A.raw.PG.Quantity,[2] B.d.PG.Quantity\n"
    "TP53,0.001,100,200\nMYC,0.002,300,400\n",
    "dia-nn's report": long(
        "Run,Protein.Group,Genes,PG.Quantity,PG.MaxLFQ,Stripped.Sequence,Global.PG.Q.Value",
        "{0},P{1},{1},5,{2},AK,0.001",
        "{0},P{1},{1},5,{2},AR,0.001",
        "{0},Q1,WT1,5,6,CK,0.2",
    ),
    "dia-nn's genes": "Genes,N.Sequences,N.Proteotypic.Sequences,A,B\nTP53,4,3,100,200\nMYC,9,9,300,400\n",
    "a long table with p-values": long("sample,gene,pvalue,value", "{0},{1},0.{2},{2}"),
    "salmon's files, one below another": long(
        "sample,Name,Length,EffectiveLength,TPM,NumReads", "{0},{1},900,800,1.5,{2}"
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_one_value_for_each_sample_and_protein(tmp_path, name):
    assert read(tmp_path, write(tmp_path, "m.csv", LAYOUTS[name])).matrix.to_dict("index") == VALUES


@pytest.mark.parametrize(
    ("headers", "samples"),
    [
        ([f"Reporter intensity corrected {it}" for it in ("1", "2", "1 run", "2 run")], ["1 run", "2 run"]),
        (["Ratio H/L", "Intensity L", "Intensity A", "Intensity L A", "Intensity H A"], ["L A", "H A"]),
    ],
)
def test_maxquants_sums_are_no_samples(tmp_path, headers, samples):
    text = f"{GROUPS},{','.join(headers)}\nP1,P1,TP53{',500' * len(headers)}\n"
    assert read(tmp_path, write(tmp_path, "m.csv", text)).matrix.index.tolist() == samples


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Protein.Group,Genes,Stripped.Sequence,Precursor.Charge,A\nP1,TP53,AK,2,100\n", "Give report.pg_matrix.tsv"),
        ("Sequence,Proteins,Leading razor protein,Mass,Intensity A\nAK,P1,P1,217.1,5\n", "Give proteinGroups.txt"),
        ("target_id,length,eff_length,est_counts,tpx\nENST1,900,800,7,2.5\n", 'kallisto output, but for "tpm"'),
        (long("R.FileName,PG.Genes,PG.Quantity", "{0},{1},{2}", "{0},{1},1"), "A and TP53 have a second row"),
    ],
)
def test_what_has_no_such_value_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, write(tmp_path, "m.csv", text))


def test_rsems_tpm_is_read_without_its_list_of_transcripts(tmp_path):
    text = "gene_id,length,effective_length,expected_count,TPM,FPKM\nTP53,900,800,7,2.5,1.5\n"
    assert read(tmp_path, write(tmp_path, "A.csv", text)).matrix.to_dict("index") == {"A": {"TP53": 2.5}}


def test_a_folder_of_mafs(tmp_path):
    write(tmp_path, "gdc/1/a.maf", MAF + "TP53,A,Missense_Mutation\nMYC,A,Targeted_Region\n")
    write(tmp_path, "gdc/2/b.maf", MAF + "WT1,B,Nonsense_Mutation\n")
    write(tmp_path, "gdc/3/c.maf", MAF)
    assay = read(tmp_path, "gdc")
    assert (assay.type, calls(assay)) == ("mutations", {"A": [1, -1, 0], "B": [0, 0, 1]})


def test_the_gdcs_copy_numbers_are_the_tumours(tmp_path):
    head = "gene_id,gene_name,chromosome,start,end,copy_number,min_copy_number,max_copy_number\n"
    write(tmp_path, f"gdc/1/{(name := 'a.gene_level_copy_number.v36.tsv')}", head + "ENSG1.1,MYC,chr8,1,9,5,4,6\n")
    write(tmp_path, "gdc/gdc_sample_sheet.tsv", f"File Name\tSample ID\n{name}\tTCGA-ZZ-0001-10A, TCGA-ZZ-0001-01A\n")
    assert read(tmp_path, "gdc").matrix.to_dict("index") == {"TCGA-ZZ-0001-01A": {"MYC": 5}}


def test_a_gene_outside_a_samples_panel_is_unknown(tmp_path):
    rows = "".join(f"{gene},{it},Missense_Mutation\n" for gene, it in zip(("TP53", "MYC", "WT1"), "ABC", strict=True))
    path = write(tmp_path, "data_mutations.maf", MAF + rows + "MYC,D,Silent\n")
    write(tmp_path, "data_gene_panel_matrix.txt", "SAMPLE_ID\tmutations\nA\tsmall\nB\tother\nC\tNA\nD\tother\n")
    write(tmp_path, "data_gene_panel_small.txt", "stable_id: small\ngene_list: TP53\tWT1\n")
    expected = {"A": [1, -1, 0], "B": [-1, 1, -1], "C": [0, 0, 1], "D": [-1, 0, -1]}
    assert calls(read(tmp_path, path, assay="mutations")) == expected
    write(tmp_path, "data_clinical_sample.txt", "SAMPLE_ID\nA\n")
    assert study_keys(tmp_path, ".")["assays"]["mutations"]["path"] == path


def test_only_a_lines_default_run_counts(tmp_path):
    text = "ModelID,IsDefaultEntryForModel,HugoSymbol,VariantInfo\nA,Yes,TP53,stop_gained\nA,No,MYC,stop_gained\n"
    assert read(tmp_path, write(tmp_path, "m.csv", text), assay="mutations").matrix.columns.tolist() == ["TP53"]


def test_a_packed_study_is_told_to_be_unpacked(tmp_path):
    (tmp_path / "ov.tar").write_bytes(tar({"ov/data_clinical_sample.txt": b"SAMPLE_ID\n", "ov/data_cna.txt": b"x\n"}))
    with pytest.raises(InputError, match=r"cBioPortal study\. Unpack it"):
        read(tmp_path, "ov.tar")


def test_a_sparse_matrix_has_its_zeros(tmp_path):
    code = """m <- matrix(c(0, 3, 0, 0, 7, NA), 2, dimnames = list(c("TP53", "MYC"), c("A", "B", "C")))
        saveRDS(as(Matrix::Matrix(m, sparse = TRUE), "generalMatrix"), "m.rds")
        m"""
    expected = run_r(tmp_path, code)
    np.testing.assert_array_equal(read(tmp_path, "m.rds").matrix.loc[list("ABC"), ["TP53", "MYC"]], expected.T)
