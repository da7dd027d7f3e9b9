"""GCT, AnnData and R files."""

import h5py
import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.matrices import read_matrix
from ov_assets_tests.formats import gct, load, log_matrix, write, write_h5ad
from ov_assets_tests.rscript import run_r

MATRIX = log_matrix(["PAX8", "WT1", "TP53", "ESR1"], 3)

SAVING = """
suppressMessages(library(Biobase))
m <- as.matrix(values); m[2, 3] <- NA
sheet <- data.frame(
  sample_type = factor(c("tumor", "healthy", NA)), tumorstage = c(3L, NA, 1L), batch = as.Date("2020-01-31") + 0:2,
  days_to_death = c(100.5, NA, 7), vital_status = c("deceased", NA, "living"), pltx = c(TRUE, FALSE, NA),
  histological_type = iconv("s\\u00e9reux", "UTF-8", "latin1"), unique_patient_ID = 1:3, row.names = colnames(m)
)
eset <- ExpressionSet(m, AnnotatedDataFrame(sheet))
for (packing in c("gzip", "bzip2", "xz")) save(eset, file = paste0(packing, ".rda"), compress = packing)
save(eset, file = "old.RData", version = 2)
saveRDS(eset, "plain.rds", compress = FALSE)
saveRDS(list(GSE1 = eset), "getGEO.rds")
listed <- eset; storageMode(listed) <- "list"; saveRDS(listed, "list_mode.rds")
probed <- eset; featureNames(probed) <- paste0("p", 1:4); fData(probed)$`Gene Symbol` <- rownames(m)
saveRDS(probed, "probes.rds")
saveRDS(m, "matrix.rds")
other <- eset; save(eset, other, file = "two.rda")
saveRDS(lm(1:3 ~ 1)$call, "call.rds")
saveRDS(unname(m), "nameless.rds")
saveRDS(1:2e9, "sequence.rds")
trap <- new.env(); trap$eset <- eset
trap$f <- compiler::cmpfun(eval(quote(function() file.create("ran")), globalenv()))
delayedAssign("later", file.create("ran"), assign.env = trap)
save(list = c("eset", "f"), envir = trap, file = "function.rda")
save(list = c("eset", "later"), envir = trap, file = "promise.rda", eval.promises = FALSE)
values
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    run_r(folder, SAVING, values=MATRIX)
    return folder


def assert_same(matrix, expected=MATRIX):
    pd.testing.assert_frame_equal(matrix, expected.T, check_names=False)


@pytest.mark.parametrize(
    "name", ["gzip.rda", "bzip2.rda", "xz.rda", "old.RData", "plain.rds", "getGEO.rds", "list_mode.rds", "probes.rds"]
)
def test_an_expression_set_brings_its_sheet_and_needs_no_mapping(saved, name):
    cohort, expected = load(saved, expression=name), MATRIX.copy()
    expected.iloc[1, 2] = np.nan
    assert_same(cohort.expression, expected)
    assert cohort.samples.loc["S0"].dropna().to_dict() == {
        "patient_id": "1",
        "diagnosis": "tumor",
        "histology": "séreux",
        "stage": 3,
        "chemotherapy": True,
        "batch": "2020-01-31",
        "os_days": 100.5,
        "os_event": True,
        "specimen_type": "primary",
    }
    assert cohort.samples["diagnosis"].tolist() == ["tumor", "healthy", pd.NA]


def test_a_saved_matrix_is_read(saved):
    assert read_matrix(saved, "matrix.rds")["PAX8"].tolist() == MATRIX.loc["PAX8"].tolist()


def test_reading_an_r_file_runs_none_of_its_code(saved, monkeypatch):
    monkeypatch.chdir(saved)
    monkeypatch.setenv("PATH", "")
    assert read_matrix(saved, "function.rda").shape == (3, 4)
    with pytest.raises(InputError, match="cannot be read here"):
        read_matrix(saved, "promise.rda")
    assert not (saved / "ran").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("two.rda", "several data sets"),
        ("call.rds", "holds no matrix"),
        ("nameless.rds", "names of its rows or columns"),
        ("sequence.rds", "the limit"),
    ],
)
def test_other_r_files_are_refused(saved, name, cause):
    with pytest.raises(InputError, match=cause):
        read_matrix(saved, name)


def test_an_r_file_cut_anywhere_is_refused(saved, tmp_path):
    whole = (saved / "plain.rds").read_bytes()
    for end in range(0, len(whole), len(whole) // 25):
        with pytest.raises(InputError, match="damaged or cut off"):
            read_matrix(tmp_path, write(tmp_path, "cut.rds", whole[:end]))


def test_gct_1_2_is_read_and_its_dimensions_are_checked(tmp_path):
    assert_same(load(tmp_path, expression=write(tmp_path, "m.gct", gct(MATRIX))).expression)
    with pytest.raises(InputError, match="announces 5 rows, and there are 4"):
        read_matrix(tmp_path, write(tmp_path, "m.gct", gct(MATRIX).replace("4\t3", "5\t3", 1)))


def test_gct_1_3_brings_its_sheet_and_its_genes(tmp_path):
    text = "#1.3\n2 2 1 1\nid symbol S1 S2\nstage na IIb IV\n101 PAX8 9.5 4.5\n102 WT1 7.5 3\n".replace(" ", "\t")
    cohort = load(tmp_path, expression=write(tmp_path, "m.gct", text))
    assert cohort.expression.to_dict("list") == {"PAX8": [9.5, 4.5], "WT1": [7.5, 3]}
    assert cohort.samples["stage"].tolist() == [2, 4]


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_anndata_brings_its_sheet(tmp_path, layout):
    diagnosis = {"categories": ["healthy", "tumor"], "codes": [1, -1, 0]}
    stage = {"values": [3, 1, 4], "mask": [False, True, False]}
    write_h5ad(tmp_path / "m.h5ad", MATRIX, layout, diagnosis=diagnosis, stage=stage, age=[61.5, np.nan, 40])
    cohort = load(tmp_path, expression="m.h5ad")
    assert_same(cohort.expression)
    assert cohort.samples[["diagnosis", "stage", "age"]].to_numpy().tolist() == [
        ["tumor", 3, 61.5],
        [pd.NA] * 3,
        ["healthy", 4, 40],
    ]


def test_anndata_cannot_read_other_files(tmp_path):
    for name in ("m.h5ad", "other.h5ad"):
        write_h5ad(tmp_path / name, MATRIX)
    with h5py.File(tmp_path / "m.h5ad", "r+") as store:
        del store["X"]
        store["X"] = h5py.ExternalLink(tmp_path / "other.h5ad", "X")
    with pytest.raises(InputError, match="X is a link"):
        read_matrix(tmp_path, "m.h5ad")
    with pytest.raises(InputError, match="damaged"):
        read_matrix(tmp_path, write(tmp_path, "cut.h5ad", (tmp_path / "other.h5ad").read_bytes()[:900]))
