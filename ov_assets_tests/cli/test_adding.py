"""`ov add`, on made-up files."""

import os
import pty
import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.cohort import Cohort
from ov_assets.orchestration.check import check_project
from ov_assets.project.folder import Folder
from ov_assets_tests import formats
from ov_assets_tests.advice import advised_lines
from ov_assets_tests.formats import log_matrix, write
from ov_assets_tests.projects import ov, start

GENES = ["PAX8", "WT1", "TP53", "ESR1", "MYC"]
MATRIX = log_matrix(GENES, 4)
SHEET = "sample_id,stage,os_months,vital_status\nS0,IIIC,16,Dead\nS1,IV,48,Alive\nS2,I,32,Alive\nS3,II,8,Dead\n"
OPEN = "sample_id,os_days,os_status\nS0,487,2\nS1,1461,1\nS2,974,1\nS3,240,2\n"
BEFORE = b'\xef\xbb\xbf# Ours\r\n[studies.risk]  # of a cohort to come\r\nkind = "prognostic"\r\ntrain = ["lab"]'


@pytest.fixture
def root(tmp_path):
    write(root := tmp_path / "project", "ov.toml", "")
    write(root, "m.csv", MATRIX)
    return root


def declared(root):
    return tomllib.loads((root / "ov.toml").read_text("utf-8-sig"))["cohorts"]["lab"]


def assays(root):
    checked = check_project(Folder.open(root), lambda _: None)
    assert not checked.problems
    return {it.assay: it for it in checked.outputs.values() if isinstance(it, Cohort)}


def test_a_tx2gene_table_is_the_map_of_a_folder_of_transcripts(root):
    header = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    for sample in (1, 2):
        rows = "".join(f"ENST{at}\t900\t700\t{at * sample}.5\t{at * 40}\n" for at in range(5))
        write(root, f"salmon/S{sample}/quant.sf", header + rows)
    pairs = "".join(f"ENST{at}\t{gene}\n" for at, gene in enumerate(GENES))
    ov(root, "add", "lab", "salmon", write(root, "map.tsv", "transcript_id\tgene_id\n" + pairs))
    assert declared(root) == {"expression": "salmon", "probes": "map.tsv"}


def test_the_decisions_are_appended_and_change_nothing(root):
    write(root, "probed.csv", MATRIX.T.set_axis([f"p{at}_at" for at in range(5)], axis=1).rename_axis("sample_id"))
    write(root, "map.tsv", "ID\tGene Symbol\n" + "".join(f"p{at}_at\t{gene}\n" for at, gene in enumerate(GENES)))
    write(root, "ov.toml", BEFORE)
    ov(root, "add", "lab", write(root, "s.csv", SHEET), "map.tsv", root / "probed.csv")
    text = (root / "ov.toml").read_bytes()
    assert text.startswith(BEFORE + b"\r\n\r\n[cohorts.lab]\r\n")
    files = {"expression": "probed.csv", "probes": "map.tsv", "samples": "s.csv"}
    assert declared(root) == files | {
        "assay": "rna",
        "samples_in": "rows",
        "scale": "log2",
        "fields": {
            "sample_id": "sample_id",
            "stage": "stage",
            "os_days": {"column": "os_months", "unit": "months"},
            "os_event": {"column": "vital_status", "values": {"alive": False, "dead": True}},
        },
    }
    written, inferred = formats.load(root, **declared(root)), formats.load(root, **files)
    pd.testing.assert_frame_equal(written.expression, inferred.expression)
    pd.testing.assert_frame_equal(written.samples, inferred.samples)


def test_a_line_that_would_change_the_cohort_is_not_written(root):
    mistyped = log_matrix(200, 6)
    mistyped.iloc[3, 2] = 812.5
    done = ov(root, "add", "lab", write(root, "m.csv", mistyped))
    assert 'change the cohort: scale = "log2"' in done.stderr
    assert np.isnan(assays(root)["expression"].expression.loc["S2", "G3"])


def test_further_assays_are_told_apart(root):
    write(root, "small.csv", log_matrix([f"hsa-miR-{at}" for at in range(9)], 4))
    write(root, "gistic.csv", (MATRIX % 3).astype(int) - 1)
    write(root, "v.txt", "Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification\nTP53,S1,Missense_Mutation\n")
    write(root, "purity.csv", "sample_id,purity,ploidy,site\nS0,0.5,2.1,ovary\nS1,0.7,3.4,omentum\n")
    ov(root, "add", "lab", "small.csv", "gistic.csv", "v.txt", "m.csv", write(root, "s.csv", SHEET), "purity.csv")
    assert (declared(root)["expression"], declared(root)["samples"]) == ("m.csv", ["s.csv", "purity.csv"])
    assert {it.type for it in assays(root).values()} == {"rna", "mirna", "copy_number", "mutations"}


def test_cbioportals_two_downloads_are_told_apart(root):
    write(root, "b.txt", MATRIX.T.rename_axis("SAMPLE_ID").assign(STUDY_ID="ov"))
    write(root, "a.csv", "Study ID,Patient ID,Sample ID,Diagnosis Age\nov,P0,S0,61\nov,P1,S1,54\n")
    ov(root, "add", "lab", "a.csv", "b.txt")
    assert (declared(root)["expression"], declared(root)["samples"]) == ("b.txt", "a.csv")


def test_files_of_single_samples_are_given_as_their_folder(root):
    files = [write(root, f"lanes/{name}.RCC", formats.rcc(it)) for name, it in (2**MATRIX).astype(int).items()]
    assert "has 4 samples, and 3 were given" in ov(root, "add", "lab", *files[1:], fails=True).stderr
    ov(root, "add", "lab", *files)
    assert declared(root)["expression"] == "lanes"


def test_without_a_terminal_the_choices_are_named_and_one_can_be_set(root):
    command = ("add", "lab", "m.csv", write(root, "s.csv", OPEN))
    refusal = ov(root, *command, fails=True).stderr
    assert (len(advised_lines(refusal)), (root / "ov.toml").read_text()) == (2, "")
    ov(root, *command, *shlex.split(refusal.rpartition("as in: ")[2]))
    events = declared(root)["fields"]["os_event"]["values"]
    assert assays(root)["expression"].samples.os_event.tolist() == [events[it] for it in "2112"]


def test_the_choices_for_a_further_assay_are_its_own(root):
    write(root, "other.csv", ",S0,S1,S2\nS3,1.5,2,3\nS4,1,2.5,3\n")
    write(root, "ov.toml", '[cohorts.lab]\nexpression = "m.csv"\nassays.protein = "other.csv"\n')
    choice = advised_lines(ov(root, "check", fails=True).stderr)[1]
    write(root, "ov.toml", f'[cohorts.lab]\nexpression = "m.csv"\n{choice}\n')
    assert assays(root)["protein"].expression.loc["S1"].tolist() == [2, 2.5]


@pytest.mark.slow
def test_on_a_terminal_it_asks(root):
    write(root, "other.csv", MATRIX + 1)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b'99\n3\nfields.os_event = { column = "os_status", values = { 1 = false, 2 = true } }\n')
    process = start(
        root, "add", "lab", "m.csv", "other.csv", write(root, "s.csv", OPEN), stdin=terminal, stderr=terminal
    )
    process.communicate(timeout=120)
    shown = os.read(keyboard, 100_000).decode()
    for end in (keyboard, terminal):
        os.close(end)
    assert process.returncode == 0, shown
    assert "Give a number from 1 to 9" in shown
    found = assays(root)
    assert (found["other"].type, found["other"].samples.os_event.tolist()) == ("protein", [True, False, False, True])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["old", "m.csv"], "has a cohort old already"),
        (["OLD", "m.csv"], "letter case"),
        (["a/b", "m.csv"], "Rename it"),
        (["lab", "absent.csv"], "does not exist"),
        (["lab", "m.csv", "--set", "scale = log2"], "no line for ov.toml"),
        (["lab", "m.csv", "--set", 'scael = "log2"'], 'Did you mean "scale"'),
        (["lab", "m.csv", "--set", "assays = 3"], "assays must be a table"),
    ],
)
def test_a_refusal_leaves_the_file_alone(root, arguments, cause):
    write(root, "ov.toml", before := '[cohorts.old]\nexpression = "m.csv"\n')
    assert cause in ov(root, "add", *arguments, fails=True).stderr
    assert (root / "ov.toml").read_text() == before


@pytest.mark.parametrize("is_added", [False, True])
def test_a_cbioportal_study_folder_is_a_whole_cohort(root, is_added):
    genes = MATRIX.rename_axis("Hugo_Symbol")
    files = {
        "clinical_sample": "PATIENT_ID\tSAMPLE_ID\n" + "".join(f"P{at // 2}\tS{at}\n" for at in range(4)),
        "clinical_patient": "PATIENT_ID\tOS_STATUS\tOS_MONTHS\nP1\t0:LIVING\t48\nP0\t1:DECEASED\t16\n",
        "mrna_seq_v2_rsem": 2**genes,
        "mrna_seq_v2_rsem_zscores_ref_all_samples": genes - 8,
        "mrna_agilent_microarray": genes + 1,
        "cna": (genes % 3).astype(int) - 1,
    }
    for name, content in files.items():
        write(root, f"study/data_{name}.txt", content)
    if is_added:
        ov(root, "add", "lab", "study")
    else:
        write(root, "ov.toml", '[cohorts.lab]\nexpression = "study"\n')
    found = assays(root)
    assert set(found) == {"expression", "microarray", "copy_number"}
    np.testing.assert_allclose(found["expression"].expression[GENES], MATRIX.T)
    assert found["copy_number"].samples.os_days.tolist() == [487, 487, 1461, 1461]


def test_image_features_are_not_taken_for_expression(root):
    names = [f"texture_{first}{second}" for first in "abcdefghijk" for second in "abcdefghij"]
    table = (log_matrix(names, 4).T - 8).rename_axis("sample_id")
    path = write(root, "ct.csv", table.assign(age=[61, 50, 70, 45], stage="III"))
    refusal = ov(root, "add", "lab", path, fails=True).stderr
    assert [tomllib.loads(it)["assay"] for it in advised_lines(refusal)] == ["features", "rna"]
