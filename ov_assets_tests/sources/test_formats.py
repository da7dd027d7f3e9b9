"""Made-up files in each producer's layout, in archives, and in the files of R, SPSS and Stata."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources import limits
from ov_assets.sources.matrices import read_assay, read_matrix
from ov_assets_tests import formats
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import load, log_matrix, tar, write
from ov_assets_tests.rscript import run_r

LOGS = log_matrix(["PAX8", "WT1", "TP53", "ESR1", "MYC"], 3)
COUNTS = (2**LOGS).round().astype(int)
TABLES = {
    f"GSM{at}_{name}_counts.txt.gz": gzip.compress(COUNTS[name].to_csv().encode()) for at, name in enumerate(COUNTS)
}


def assert_holds(matrix, values):
    assert matrix.to_dict("index") == {name: pytest.approx(it) for name, it in values.to_dict().items()}


@pytest.mark.parametrize("name", formats.producers(COUNTS))
def test_a_producers_file_gives_its_values(tmp_path, name):
    assay = read_assay(tmp_path, write(tmp_path, name, formats.producers(COUNTS)[name]))
    assert_holds(assay.matrix, COUNTS[["S0"]] if name.startswith("S0") else COUNTS)


def test_nf_cores_transcripts_add_up_and_a_long_table_of_them_is_not_its(tmp_path):
    text = "transcript_id,gene_id,A,B\nt1,PAX8,100,300\nt2,PAX8,28,212\nt3,WT1,64.5,32\n"
    assert load(tmp_path, expression=write(tmp_path, "m.csv", text)).expression.PAX8.tolist() == [7, 9]
    long = "transcript_id,gene_id,sample,tpm\nt1,PAX8,A,1\nt1,PAX8,B,2\nt2,WT1,A,3\nt2,WT1,B,4\n"
    assert read_matrix(tmp_path, write(tmp_path, "long.csv", long)).to_numpy().tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("header", ["", "Code Class,Name,Accession\n", "Code Class,Name,Accession,9000,8000,7000\n"])
@pytest.mark.parametrize("name", ["raw.csv", "raw.xlsx"])
def test_nsolvers_lanes_are_named_by_their_files_or_as_the_sheet_names_them(tmp_path, header, name):
    text = formats.nsolver_raw(COUNTS, header)
    write(tmp_path, "raw.csv", text)
    pd.DataFrame(dict(enumerate(line.split(","))) for line in text.splitlines()).to_excel(
        tmp_path / "raw.xlsx", header=False, index=False
    )
    assert_holds(read_matrix(tmp_path, name), COUNTS.add_prefix("lane_"))
    assert_holds(read_matrix(tmp_path, name, known_samples=["S0", "S1"]), COUNTS)


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["GSE1_RAW.tar", "all.tar.gz", "all.zip", "renamed"])
def test_an_archive_is_read_as_a_folder_and_nothing_is_unpacked(tmp_path, name):
    files = TABLES | {
        "README.txt": "Ours",
        "GSM0_S0.bw": b"\0",
        "__MACOSX/._a.txt": b"\0",
        "../GSM9_S9_counts.txt": "x",
    }
    content = zipped(files) if "zip" in name else tar(files, "w:gz" if "gz" in name else "w")
    sheet = write(tmp_path, "s.csv", "geo_accession,age\nGSM2,70\nGSM0,50\nGSM1,60\n")
    matrix = read_matrix(tmp_path, write(tmp_path, name, content))
    assert_holds(matrix, COUNTS.set_axis(["GSM0_S0", "GSM1_S1", "GSM2_S2"], axis=1))
    assert load(tmp_path, expression=name, samples=sheet).samples.age.tolist() == [50, 60, 70]
    assert {it.name for it in tmp_path.iterdir()} == {name, sheet}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tar(TABLES)[:2048], "cut off"),
        (tar(TABLES | {"GSM0_S0_fpkm.txt.gz": b""}), "several files for one sample"),
        (tar({"GSM1.CEL.gz": b"", "GSM2.CEL.gz": b""}), r"it has \.CEL files"),
        (tar({"a.tar": tar(TABLES), "b.tar": tar(TABLES)}), "within an archive"),
    ],
    ids=["cut between files", "two measures", "raw arrays", "nested"],
)
def test_a_faulty_archive_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_matrix(tmp_path, write(tmp_path, "RAW.tar", content))


@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_MEMBER_BYTES"])
def test_an_archive_has_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="the limit"):
        read_matrix(tmp_path, write(tmp_path, "RAW.tar", tar(TABLES)))


def test_a_files_content_counts_and_not_its_name(tmp_path):
    LOGS.to_excel(workbook := io.BytesIO(), engine="xlsxwriter")
    files = {"text.xls": LOGS.to_csv(sep="\t"), "book.csv": workbook.getvalue(), "m.parquet": LOGS.to_parquet()}
    for name, content in (files | {"book.xlsx.gz": gzip.compress(workbook.getvalue())}).items():
        assert_holds(read_matrix(tmp_path, write(tmp_path, name, content)), LOGS)


@pytest.mark.parametrize("name", ["sheet.sav", "sheet.dta"])
def test_spss_and_stata_give_their_labels(tmp_path, name):
    formats.write_labelled(tmp_path / name)
    samples = load(tmp_path, samples=name).samples
    assert (samples.os_days.tolist(), samples.os_event.tolist()) == ([487, 1461, 974], [True, False, False])
    assert samples.age.tolist() == [61, 54, pd.NA]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder, and edgeR's log-CPM."""
    code = """counts <- as.matrix(counts)
    about <- data.frame(stage = factor(c("IIIC", "IV", NA)), age = c(61, 54, 70), row.names = colnames(counts))
    saveRDS(experiment(list(tpm = counts / 8, counts = counts), about), "experiment.rds")
    saveRDS(y <- edgeR::DGEList(counts, samples = about), "dge.rds")
    saveRDS(list(abundance = counts, counts = 2 * counts, countsFromAbundance = "no"), "txi.rds")
    saveRDS(t(counts), "turned.rds")
    saveRDS(about, "about.rds")
    saveRDS(data.frame(gene = rownames(counts), counts, padj = 0.5, row.names = NULL), "frame.rds")
    values <- data.frame(counts); halved <- counts / 2; notes <- data.frame(note = "none")
    save(values, halved, file = "two.rda")
    save(notes, about, file = "sheets.RData")
    other <- y; other$samples$age <- 41:43; save(y, other, file = "lists.rda")
    edgeR::cpm(edgeR::calcNormFactors(y), log = TRUE)"""
    folder = tmp_path_factory.mktemp("r")
    return folder, run_r(folder, formats.EXPERIMENT + code, counts=COUNTS)


@pytest.mark.parametrize("name", ["experiment.rds", "dge.rds", "txi.rds", "turned.rds", "frame.rds"])
def test_r_objects_give_their_matrix(saved, name):
    assert_holds(read_matrix(saved[0], name, known_features=COUNTS.index), COUNTS)


@pytest.mark.parametrize("name", ["experiment.rds", "dge.rds", "about.rds", "sheets.RData"])
def test_r_objects_give_their_sheet(saved, name):
    samples = load(saved[0], **{"samples" if name[0] in "as" else "expression": name}).samples
    assert (samples.age.to_dict(), samples.stage.tolist()) == ({"S0": 61, "S1": 54, "S2": 70}, [3, 4, pd.NA])


def test_a_dgelist_gives_edgers_log_cpm(saved):
    assert_holds(load(saved[0], expression="dge.rds").expression, saved[1])


def test_one_of_several_r_objects_is_chosen_by_its_line(saved):
    def read(path, **keys):
        return read_assay(saved[0], path, COUNTS.index, settings=CohortSettings(expression=path, **keys)).matrix

    with pytest.raises(InputError) as refusal:
        read("two.rda")
    for keys, values in zip(advised(refusal.value), (COUNTS, COUNTS / 2), strict=True):
        assert_holds(read("two.rda", **keys), values)
    assert_holds(read("experiment.rds", object="x$tpm"), COUNTS / 8)
    assert load(saved[0], expression="lists.rda", object="other$counts").samples.age.tolist() == [41, 42, 43]


def test_results_without_samples_are_named_as_such(tmp_path):
    text = ",baseMean,log2FoldChange,lfcSE,stat,pvalue,padj\nPAX8,300.5,1.5,0.2,7.5,0.01,0.1\n"
    with pytest.raises(InputError, match="statistics, but no samples"):
        read_matrix(tmp_path, write(tmp_path, "m.csv", text))


def test_a_total_below_a_producers_table_is_no_gene(tmp_path):
    text = formats.producers(COUNTS)["S0.genes.results"] + "Total\t\t\t35\t1835\t5\n"
    assert_holds(read_matrix(tmp_path, write(tmp_path, "S0.genes.results", text)), COUNTS[["S0"]])


def test_counts_without_a_header_may_end_in_a_delimiter(tmp_path):
    text = formats.producers(COUNTS)["S0.counts"].replace("\n", "\t\n")
    assert_holds(read_matrix(tmp_path, write(tmp_path, "S0.counts", text)), COUNTS[["S0"]])


@pytest.mark.parametrize("space", [" ", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"])
def test_a_column_of_thousands_with_any_space_is_a_sample(tmp_path, space):
    text = "gene;A;B\nPAX8;2_889,5;2_596\nWT1;2_003;1_535\nMYC;416,5;1_001\n".replace("_", space)
    matrix = read_matrix(tmp_path, write(tmp_path, "m.csv", text))
    assert matrix.to_numpy().tolist() == [[2889.5, 2003, 416.5], [2596, 1535, 1001]]


def test_p_values_are_noticed_beside_genes_that_repeat(tmp_path):
    path = write(tmp_path, "m.csv", log_matrix(["PAX8", *(f"G{at}" for at in range(40)), "PAX8"], 4))
    write(tmp_path, path, pd.read_csv(tmp_path / path, index_col=0).assign(chance=[at / 50 for at in range(42)]))
    assert read_matrix(tmp_path, path, known_samples=["S0", "S1", "S2", "S3"]).shape == (4, 42)
