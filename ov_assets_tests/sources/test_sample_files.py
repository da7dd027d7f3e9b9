import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets_tests.formats import load, messages, salmon_quant, star_counts, write
from ov_assets_tests.rscript import run_r

COUNTS = {"ENSG90000000001.4": 200, "ENSG90000000002.11": 500, "ENSG90000000002.11_PAR_Y": 0, "ENSG90000000003.1": 1300}
TPM = pd.Series({"ENST1.2": 10.0, "ENST2.1": 21.0, "ENST3.5": 7.0})
TX2GENE = "ENST1,ENSG1.9\nENST2,ENSG1.9\nENST3,ENSG2.1\n"


def test_star_tallies_versions_and_par_y_rows_are_no_genes(tmp_path):
    cohort = load(tmp_path, expression=write(tmp_path, "OV1.star_gene_counts.tsv", star_counts(COUNTS)))
    expected = np.log2((np.array([200, 500, 1300]) + 2) / (2000 + 4) * 1e6)
    assert list(cohort.expression) == ["ENSG90000000001", "ENSG90000000002", "ENSG90000000003"]
    assert cohort.expression.loc["OV1"].tolist() == pytest.approx(expected)
    assert "Library sizes run from 2,000 to 2,000" in messages(cohort, "scale")[0]


def test_a_gdc_download_is_named_by_its_folders_or_by_its_sample_sheet(tmp_path):
    rows = ["File ID\tFile Name\tCase ID\tSample ID\tSample Type"]
    for at, code in enumerate(["0001-01A", "0001-01A", "0001-11A", "0002-01B"]):
        name = f"file{at}.rna_seq.augmented_star_gene_counts.tsv"
        write(tmp_path, f"gdc/id{at}/{name}", star_counts({gene: n + at for gene, n in COUNTS.items()}))
        kind = "Solid Tissue Normal" if "11A" in code else "Primary Tumor"
        rows.append(f"id{at}\t{name}\tTCGA-ZZ-{code[:4]}\tTCGA-ZZ-{code}\t{kind}")
    outside = load(tmp_path, expression="gdc", samples=write(tmp_path, "sheet.tsv", "\n".join(rows)))
    assert outside.samples["patient_id"].to_dict() == {f"id{at}": f"TCGA-ZZ-000{1 + at // 3}" for at in range(4)}
    write(tmp_path, "gdc/gdc_sample_sheet.2025-01-01.tsv", "\n".join(rows))
    assert list(load(tmp_path, expression="gdc").samples.index) == ["TCGA-ZZ-0001-01A", "TCGA-ZZ-0002-01B"]


@pytest.mark.parametrize("pattern", ["{}/quant.sf", "{}/salmon/quant.sf", "run/{}/quant.sf", "{}.quant.sf", "{}.sf"])
def test_salmon_transcripts_add_up_to_genes(tmp_path, pattern):
    write(tmp_path, "out/" + pattern.format("A"), salmon_quant(TPM))
    write(tmp_path, "out/" + pattern.format("B"), salmon_quant(TPM[::-1] * 0 + [3, 0, 1]))
    cohort = load(tmp_path, expression="out", probes=write(tmp_path, "map.csv", TX2GENE))
    assert cohort.expression.to_dict("index") == {"A": {"ENSG1": 5, "ENSG2": 3}, "B": {"ENSG1": 1, "ENSG2": 2}}


def test_salmon_needs_a_map_unless_its_folder_or_its_names_hold_one(tmp_path):
    write(tmp_path, "out/A/quant.sf", salmon_quant(TPM))
    with pytest.raises(InputError, match="tx2gene"):
        load(tmp_path, expression="out")
    write(tmp_path, "out/tx2gene.csv", TX2GENE)
    long_names = ["ENST1.2|ENSG1.9|x", "ENST2.1|ENSG1.9|y", "ENST3.5|ENSG2|"]
    write(tmp_path, "gencode/A/quant.sf", salmon_quant(TPM.set_axis(long_names)))
    for folder in ("out", "gencode"):
        assert load(tmp_path, expression=folder).expression.loc["A"].to_dict() == {"ENSG1": 5, "ENSG2": 3}


def test_a_folder_must_hold_quantifications_of_one_reference(tmp_path):
    write(tmp_path, "out/README.txt", "none")
    with pytest.raises(InputError, match="a folder without a file for each sample"):
        load(tmp_path, expression="out")
    write(tmp_path, "out/A/quant.sf", salmon_quant(TPM))
    write(tmp_path, "out/B/quant.sf", salmon_quant(TPM[:2]))
    with pytest.raises(InputError, match=r"B/quant.sf lists other features \(2\)"):
        load(tmp_path, expression="out")


def test_real_salmon_output_equals_tximport(reference_data, tmp_path):
    # The first 30,000 transcripts of each sample keep the test short.
    folder = tmp_path / "salmon"
    for file in (reference_data / "lab/salmon").glob("*/quant.sf.gz"):
        write(
            folder, f"{file.parent.name}/quant.sf.gz", quants := pd.read_csv(file, sep="\t", index_col=0, nrows=30_000)
        )
    genes = pd.read_csv(next(file.parents[1].glob("tx2gene*")), sep="\t", index_col=0)
    write(folder, "tx2gene.tsv", genes[genes.index.isin(quants.index)])
    expected = run_r(
        tmp_path,
        f"""
        files <- Sys.glob("{folder}/*/quant.sf.gz"); names(files) <- basename(dirname(files))
        map <- read.delim(Sys.glob("{folder}/tx2gene*"))
        read <- function(file) read.delim(file, colClasses = c("character", rep("numeric", 4)))
        genes <- tximport::tximport(files, "salmon", tx2gene = map, dropInfReps = TRUE, importer = read)
        kept <- !grepl("PAR_Y", rownames(genes$counts))
        counts <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(genes$counts[kept, ])), log = TRUE)
        cbind(tpm = data.frame(genes$abundance[kept, ]), cpm = data.frame(counts))
        """,
    ).rename(index=lambda gene: gene.partition(".")[0])
    abundances, counts = (load(folder, False, expression=".", scale=scale).expression.T for scale in (None, "counts"))
    assert set(abundances.index) == set(expected.index)
    assert abundances.shape[1] == 4
    np.testing.assert_allclose(2 ** abundances.loc[expected.index] - 1, expected.filter(like="tpm"), 1e-9, 1e-9)
    np.testing.assert_allclose(counts.loc[expected.index], expected.filter(like="cpm"), atol=1e-6)
