import json

import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import write
from ov_assets_tests.sources.remote import real_records
from ov_assets_tests.sources.remote.projects import Trial, place_by_hand
from ov_assets_tests.sources.remote.server import Reply
from ov_assets_tests.sources.remote.services import (
    BIOSTUDIES,
    noise,
    processed_matrix,
    serve_annotation,
    serve_design,
    zipped,
)

CONFIG = '[cohorts.c]\narrayexpress = "E-MTAB-7"\n'
FILES = f"{BIOSTUDIES}/files/E-MTAB-7"
GENES = {f"p{number}": f"GENE{number}" for number in range(30)}
VALUES = noise(GENES, ["hyb-A rep1", "hyb-A rep2", "hyb-B", "hyb-C"])
HEADER = ["Source Name", "Characteristics [SurvivalTime]", "Unit[TimeUnit]", "Term Source REF"]
HEADER += ["Characteristics[EventDeath]", "Term Source REF", "Scan Name", "Array Design REF", "Derived Array Data File"]
PATIENTS = [("A", "12", "1"), ("A", "12", "1"), ("B", "null", "0"), ("C", "24", "0")]


def sdrf(files=("m.txt",) * 4, designs=("A-MEXP-1",) * 4, scans=VALUES.columns):
    rows = [
        [patient, time, "month", "EFO", died, "NCIt", scan, design, file]
        for (patient, time, died), scan, design, file in zip(PATIENTS, scans, designs, files, strict=True)
    ]
    return "".join("\t".join(row) + "\r\n" for row in [HEADER, *rows])


@pytest.fixture
def study(mirror):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf())
    mirror.serve(f"{FILES}/m.txt", processed_matrix(VALUES, "ebi.ac.uk:MIAMExpress:Reporter:A-MEXP-1."))
    serve_design(mirror, "A-MEXP-1", GENES)


def assert_has_the_values(cohort):
    expected = VALUES.rename(index=GENES).T
    pd.testing.assert_frame_equal(cohort.expression, expected, check_like=True, check_names=False, atol=1e-5)


def test_repeated_arrays_share_a_patient_and_units_come_from_their_column(study, folder):
    cohort = Trial(folder, CONFIG).cohort()
    assert_has_the_values(cohort)
    assert cohort.samples.patient_id.tolist() == ["A", "A", "B", "C"]
    assert cohort.samples.os_days.fillna(-1).tolist() == [365.25, 365.25, -1, 730.5]
    assert cohort.samples.os_event.tolist() == [True, True, False, False]


def test_sources_that_are_merely_numbered_belong_to_their_study(study, mirror, folder):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf().replace("\nA\t", "\nSample 1\t"))
    assert Trial(folder, CONFIG).cohort().samples.patient_id.tolist() == ["E-MTAB-7 Sample 1"] * 2 + ["B", "C"]


def test_the_real_e_mtab_386_and_its_mirna(mirror, folder, reference_data):
    real_records.serve_mtab386(mirror, reference_data, probes=300)
    config = '[cohorts.c]\narrayexpress = "E-MTAB-386"\n[cohorts.m]\narrayexpress = "E-MTAB-386"\nplatform = "miRNA"'
    trial = Trial(folder, config)
    cohort, mirna = trial.cohort(), trial.cohort("m")
    samples = cohort.samples.set_index("patient_id")
    curated = real_records.curated(reference_data, "E.MTAB.386").rename(lambda name: name.replace(".", "-"))
    curated = curated.loc[samples.index]

    assert (len(samples), samples.os_event.sum()) == (129, 73)
    assert samples.os_event.tolist() == (curated.vital_status == "deceased").tolist()
    # The curators count 30 days to a month.
    assert (samples.os_days * 30 / 30.4375).tolist() == pytest.approx(curated.days_to_death.astype(float).tolist())
    assert samples.debulking.fillna("NA").tolist() == curated.debulking.tolist()
    assert samples.stage.astype(str).tolist() == curated.tumorstage.tolist()
    assert (samples.age - curated.age_at_initial_pathologic_diagnosis.astype(float)).abs().max() <= 0.5
    assert samples[["rfs_days", "rfs_event"]].isna().all(axis=None)
    assert cohort.expression.loc["RNA-hyb-DFCI-1", "EEF1A1"] == pytest.approx(15.0344)
    assert (set(mirna.samples.patient_id), "hsa-miR-7" in mirna.expression) == (set(samples.index), True)
    assert mirror.asked().count("E-MTAB-386.processed.1.zip") == 1


def test_files_are_found_where_the_studys_info_says(study, mirror, folder):
    link = "https://ftp.ebi.ac.uk/biostudies/fire/E-MTAB-/007/E-MTAB-7"
    mirror.serve(f"{BIOSTUDIES}/api/v1/studies/E-MTAB-7/info", json.dumps({"httpLink": link}))
    for name in ("E-MTAB-7.sdrf.txt", "m.txt"):
        mirror.serve(f"{link}/Files/{name}", mirror.files.pop(f"/www.ebi.ac.uk/biostudies/files/E-MTAB-7/{name}"))
    assert_has_the_values(Trial(folder, CONFIG).cohort())


def test_a_file_for_each_assay_in_an_archive(study, mirror, folder):
    files = {
        f"{name}.txt": VALUES[name].to_frame("VALUE").assign(ABS_CALL="P")[::-1].to_csv(sep="\t", index_label="ID_REF")
        for name in VALUES
    }
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf(files))
    mirror.serve(f"{FILES}/E-MTAB-7.processed.1.zip", zipped({f"sub/{name}": text for name, text in files.items()}))
    assert_has_the_values(Trial(folder, CONFIG).cohort())


def with_quantities(*quantities):
    parts = {(name, quantity): VALUES[name] / (1 + at) for name in VALUES for at, quantity in enumerate(quantities)}
    return pd.DataFrame(parts).rename_axis(columns=["Scan REF", "Reporter REF"]).to_csv(sep="\t")


def test_the_expression_is_picked_from_several_quantities_only_if_it_is_plain(study, mirror, folder):
    mirror.serve(f"{FILES}/m.txt", with_quantities("A", "B"))
    trial = Trial(folder, CONFIG)
    with pytest.raises(InputError, match="several quantities"):
        trial.cohort()
    mirror.serve(f"{FILES}/m.txt", with_quantities("AVG_Signal", "Detection Pval"))
    trial.recheck()
    assert_has_the_values(trial.cohort())


def test_two_designs_must_be_chosen_from(study, mirror, folder):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf(designs=["A-MEXP-2", "A-MEXP-2", "A-MEXP-1", "A-MEXP-1"]))
    trial = Trial(folder, CONFIG)
    trial = trial.pasted(trial.refusal(r"A-MEXP-1 \(2 rows\), A-MEXP-2 \(2 rows\). Choose one"))
    assert trial.cohort().samples.patient_id.tolist() == ["B", "C"]
    (note,) = [it.message for it in trial.make("c", "expression_file").findings]
    serve_design(mirror, "A-MEXP-2", GENES)
    assert Trial(folder, CONFIG).pasted(note).cohort().samples.patient_id.tolist() == ["A", "A"]


def test_the_common_reference_of_two_channels_is_no_patient(study, mirror, folder):
    pool = "".join(f"pool\t\t\t\t\t\t{scan}\tA-MEXP-1\tm.txt\n" for scan in VALUES)
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", (sdrf() + pool).replace("Scan Name", "Hybridization Name"))
    assert Trial(folder, CONFIG).cohort().samples.patient_id.tolist() == ["A", "A", "B", "C"]


def test_without_processed_data_a_local_matrix_takes_the_studys_samples(study, mirror, folder):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf(files=[""] * 4))
    trial = Trial(folder, CONFIG)
    refusal = trial.refusal("has no processed data")
    write(folder.root, advised(refusal)[0]["expression"], VALUES.rename(index=GENES))
    assert trial.pasted(refusal).cohort().samples.os_event.sum() == 2


@pytest.mark.parametrize("design", ["A-MEXP-1", "A-MEXP-931"])
def test_a_design_without_genes_asks_for_a_probe_map(study, mirror, folder, design):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf(designs=[design] * 4))
    serve_design(mirror, design, GENES, database="embl")
    serve_annotation(mirror, "GPL6104", GENES)
    write(folder.root, "data/A-MEXP-1_genes.csv", pd.Series(GENES, name="gene").rename_axis("probe").to_frame())
    trial = Trial(folder, CONFIG)
    assert_has_the_values(trial.pasted(trial.refusal(f"{design} names no genes")).cohort())


def test_an_empty_reply_means_that_the_file_is_in_the_archive(study, mirror, folder):
    mirror.serve(f"{FILES}/m.txt", b"", usually=Reply(has_length=False))
    mirror.serve(f"{FILES}/E-MTAB-7.processed.1.zip", zipped({"m.txt": processed_matrix(VALUES)}))
    assert_has_the_values(Trial(folder, CONFIG).cohort())


def test_a_file_name_in_the_sdrf_cannot_leave_the_cache(study, mirror, folder, tmp_path):
    mirror.serve(f"{FILES}/E-MTAB-7.sdrf.txt", sdrf(files=["../../../../../m.txt"] * 4))
    assert_has_the_values(Trial(folder, CONFIG).cohort())
    assert [path for path in tmp_path.rglob("m.txt") if path.is_file()] == [
        folder.state / "downloads/files/E-MTAB-7/m.txt"
    ]


def test_every_file_can_be_placed_by_hand(study, mirror, folder):
    files, trial = dict(mirror.files), Trial(folder, CONFIG)
    mirror.files.clear()
    for path, content in files.items():
        name = path.partition("/files/")[2]
        with pytest.raises(InputError, match=f"save it in the project as downloads/{name}"):
            trial.cohort()
        place_by_hand(folder, name, content)
    assert_has_the_values(trial.cohort())
