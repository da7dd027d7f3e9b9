import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.measurements import advising_assay, read_measurements
from ov_assets.cohorts.assays.roster import assay_cohort, cohort_roster
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import load, log_matrix, messages, write

MAF = "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\n"
GENES = ["TP53", "BRCA1", "CCNE1", "SEPT9"]


def load_assays(folder, **keys):
    """The roster, and each of the `assays` as a cohort."""
    settings, names = CohortSettings(**keys), packaged_nomenclature()
    matrix = read_measurements(folder, "lab", settings, names) if settings.expression else None
    cohort = assemble_cohort(folder, "lab", settings, matrix) if settings.files else None
    read = {}
    for assay in settings.assays:
        with advising_assay(settings, assay):
            read[assay] = read_measurements(folder, "lab", settings.of_assay(assay), names)
    ids = {name: it.expression.index.tolist() for name, it in read.items()}
    roster = cohort_roster(folder, "lab", ids, cohort, settings, matrix)
    return roster, {name: assay_cohort("lab", name, it, roster) for name, it in read.items()}


def one(folder, kind, content, name="values.tsv", **keys):
    return load_assays(folder, assays={kind: {"path": write(folder, name, content), **keys}})[1][kind]


def test_a_patient_may_lack_an_assay_and_where_holds_for_all(tmp_path):
    proteins = log_matrix(["P-a", "P-b", "P-c"], ["s3", "S2", "S4", "S5"]).rename_axis("protein")
    roster, assays = load_assays(
        tmp_path,
        expression=write(tmp_path, "rna.tsv", log_matrix(40, ["S1", "S2", "S3"])),
        samples=write(tmp_path, "s.csv", "id,age\nS1,41\nS2,82\nS3,43\nS4,44\nS5,85\nS6,46\n"),
        assays={"protein": write(tmp_path, "ms.tsv", proteins)},
        where="age < 80",
    )
    assert roster.samples.age.to_dict() == {"S1": 41, "S3": 43, "S4": 44}
    assert assays["protein"].expression["P-a"].to_dict() == {"S3": proteins.s3["P-a"], "S4": proteins.S4["P-a"]}
    assert assays["protein"].samples.age.tolist() == [43, 44]


def test_an_assay_is_joined_by_the_column_of_its_own_ids_or_refused(tmp_path):
    proteins = log_matrix(["P-a", "P-b", "P-c"], ["run8", "run9"]).rename_axis("protein")
    keys = {"expression": write(tmp_path, "rna.tsv", log_matrix(40, 3))}
    keys["assays"] = {"protein": write(tmp_path, "ms.tsv", proteins)}
    with pytest.raises(InputError, match="shares no sample with the cohort"):
        load_assays(tmp_path, **keys)
    sheet = write(tmp_path, "s.csv", "sample,ms_run\nS0,run9\nS1,\nS2,run8\n")
    values = load_assays(tmp_path, samples=sheet, **keys)[1]["protein"].expression
    assert values["P-b"].to_dict() == {"S0": proteins.run9["P-b"], "S2": proteins.run8["P-b"]}


def test_a_maf_gives_genes_by_tumours_and_the_unsequenced_are_unknown(tmp_path):
    rna = [f"TCGA-AA-000{it}-11R-1111-13" for it in ("1-01A", "1-11A", "2-01A", "3-01A", "4-01A")]
    rows = [("TP53", 1, "Missense_Mutation"), ("TP53", 2, "Silent"), ("BRCA1", 2, "Frame_Shift_Del")]
    maf = MAF + "".join(f"{gene}\tTCGA-AA-000{at}-01A-21D-2222-08\t{kind}\n" for gene, at, kind in rows)
    write(tmp_path, "case_lists/cases_sequenced.txt", "case_list_ids: TCGA-AA-0003-01\n")
    sheet = "id,diagnosis\n" + "".join(f"{it},{'normal' if '11A' in it else 'tumor'}\n" for it in rna)
    roster, assays = load_assays(
        tmp_path,
        expression=write(tmp_path, "rna.tsv", log_matrix(40, rna)),
        samples=write(tmp_path, "s.csv", sheet),
        assays={"mutations": write(tmp_path, "data_mutations.txt", maf)},
    )
    assert roster.samples.index.tolist() == rna
    assert assays["mutations"].expression.T.to_dict("list") == {rna[0]: [1, 0], rna[2]: [0, 1], rna[3]: [0, 0]}


@pytest.mark.parametrize("written", [lambda it: it, lambda it: 100 * it, lambda it: np.log2(it / (1 - it))])
def test_methylation_becomes_beta_values(tmp_path, written):
    probes = pd.Index([f"cg0000{at:04}" for at in range(30)], name="ID_REF")
    betas = pd.DataFrame(np.random.default_rng(0).uniform(0.01, 0.99, (30, 3)), probes, list("ABC"))
    assay = one(tmp_path, "methylation", written(betas))
    np.testing.assert_allclose(assay.expression.T, betas)
    assert assay.contents == "30 features as beta values"


@pytest.mark.parametrize(
    ("values", "unit"),
    [([-2, 0, 1, 0], "calls"), ([2, 0, 40, 3], "numbers of copies"), ([-0.9, 0.0, 2.4, 0.1], "log ratios")],
)
def test_copy_number_keeps_its_values_and_gets_approved_symbols(tmp_path, values, unit):
    table = pd.DataFrame({"Locus ID": range(4), "Cytoband": "1p36", "A": values, "B": values[::-1], "C": values})
    assay = one(tmp_path, "copy_number", table.set_axis(pd.Index(GENES, name="Gene Symbol")))
    assert assay.expression.loc["A"].to_dict() == dict(zip([*GENES[:3], "SEPTIN9"], values, strict=True))
    assert assay.unit.startswith(unit)
    assert assay.samples.index.tolist() == list("ABC")


def test_segments_are_no_genes(tmp_path):
    rows = "".join(f"S{at % 2}\t{at // 2 + 1}\t{at + 1}000000\t{at + 5}000000\t50\t0.{at}\n" for at in range(8))
    with pytest.raises(InputError):
        one(tmp_path, "copy_number", "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n" + rows)


def test_proteins_keep_their_names_and_their_gaps(tmp_path):
    names = ["CA125", "HE4", "MSLN", "CXCL8", "IL6", "KLK6", "FOLR1"]
    intensities = (2 ** (log_matrix(names, 4) + 14)).round()
    intensities.iloc[:3, 0] = 0
    assay = one(tmp_path, "protein", intensities)
    assert assay.expression.columns.tolist() == names
    np.testing.assert_allclose(assay.expression.T, np.log2(intensities.mask(intensities == 0)))
    assert not messages(assay, "missing_values", "warning")


def test_features_are_neither_logged_nor_taken_for_cycles(tmp_path):
    table = "sample_id,CA125,volume,HU\nA,3500,21.5,-30\nB,12,0,44\nC,640,33.1,25\nD,90,28,31\n"
    assert one(tmp_path, "features", table, "f.csv").expression.loc["B"].to_dict() == {
        "CA125": 12,
        "volume": 0,
        "HU": 44,
    }


def test_features_beside_text_stay_and_standard_fields_go(tmp_path):
    rows = "".join(f"S{at},{at}.5,ovary,{at % 2},{50 + at},{at}.1,{at}.2,{at}.3\n" for at in range(8))
    with pytest.raises(InputError, match="could be the samples") as refusal:
        one(tmp_path, "features", "id,volume,site,ascites,os_months,a,b,c\n" + rows, "f.csv")
    assay = load_assays(tmp_path, **advised(refusal.value)[0])[1]["features"]
    assert assay.expression.columns.tolist() == ["volume", "ascites", "a", "b", "c"]


def test_a_refusal_advises_the_line_of_its_assay(tmp_path):
    cycles = log_matrix(["hsa-miR-21-5p", "hsa-miR-200c-3p", "RNU48"], 5) + 18
    with pytest.raises(InputError, match="may be Ct values") as refusal:
        one(tmp_path, "mirna", cycles.rename({"RNU48": "hsa-miR-93-5p"}))
    (as_logs,) = [it for it in advised(refusal.value) if it["assays"]["mirna"].get("scale")]
    np.testing.assert_allclose(load_assays(tmp_path, **as_logs)[1]["mirna"].expression.T, cycles)


def lanes(folder, scaled):
    probes = {f"POS_{it}(1)": ("Positive", 4**at * 30) for at, it in enumerate("EDCBA")}
    probes |= {"NEG_A(0)": ("Negative", 4), "NEG_B(0)": ("Negative", 8), "WFDC2": ("Endogenous", 1600)}
    probes |= {"ACTB": ("Housekeeping", 800), "TBP": ("Housekeeping", 50), "PUM1": ("Housekeeping", 200)}
    for lane, (rna, controls) in scaled.items():
        rows = "".join(
            f"{kind},{name},NM_1,{count * (controls if kind == 'Positive' else rna):.0f}\n"
            for name, (kind, count) in probes.items()
        )
        head = "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
        write(folder, f"rcc/{lane}.RCC", f"{head}{rows}</Code_Summary>\n")
    return "rcc"


def test_nanostring_is_scaled_by_its_housekeepers_and_checked_by_its_controls(tmp_path):
    path = lanes(tmp_path, {"A": (1, 1), "B": (4, 1), "C": (2, 0.1)})
    cohort = load(tmp_path, expression=path)
    np.testing.assert_allclose(2**cohort.expression, [[8000, 4000, 250, 1000]] * 3)
    assert [it.sample_id for it in cohort.findings if it.severity == "warning"] == ["C"]
    np.testing.assert_allclose(2 ** load(tmp_path, expression=path, reference_genes="ACTB").expression.WFDC2, 2000)
    assert "CPM" in messages(load(tmp_path, expression=path, scale="counts"), "scale")[0]


@pytest.mark.parametrize(
    ("assays", "problem"),
    [
        ({"rppa": "a.tsv"}, 'say what "rppa" measured'),
        ({"expression": {"path": "a.tsv", "assay": "rna"}}, "rename"),
        ({"methylation": {"path": "a.tsv", "scale": "log2"}}, "takes no `scale`"),
    ],
)
def test_an_assay_needs_a_type_and_keys_that_fit_it(assays, problem):
    with pytest.raises(ValueError, match=problem):
        CohortSettings(assays=assays)


def test_tcga_is_one_cohort_of_seven_assays(reference_data):
    files = {"rna": "rnaseq_rsem_1000genes", "mirna": "mirna_array", "copy_number": "copy_number"}
    assays = {kind: f"{file}.tsv.gz" for kind, file in (files | {"protein": "proteome_cptac"}).items()}
    assays["rppa"] = {"path": "rppa.tsv.gz", "assay": "protein"}
    assays["mirna_seq"] = {"path": "mirna_counts.tsv.gz", "assay": "mirna"}
    folder = reference_data / "assays/TCGA-OV"
    roster, found = load_assays(folder, expression="expression.tsv.gz", samples="clinical.tsv", assays=assays)
    shapes = [(304, 1000), (554, 799), (579, 24776), (83, 5162), (425, 208), (453, 705)]
    assert [it.expression.shape for it in found.values()] == shapes
    assert found["copy_number"].samples.os_event.sum() == 336
    assert found["rppa"].samples.debulking.value_counts().to_dict() == {"optimal": 259, "suboptimal": 110}
    assert roster.samples.index.is_unique


def test_counts_are_stored_by_gene(tmp_path):
    write(tmp_path, "counts.tsv", "id\tA\tB\tC\nf1\t10\t0\t7\nf2\t30\t5\t1\nf3\t200\t100\t50\nf4\t1000\t2000\t3000\n")
    write(tmp_path, "map.tsv", "probe\tgene\nf1\tTP53\nf2\tMYC\nf3\tAR\nf4\t\n")
    settings = CohortSettings(expression="counts.tsv", probes="map.tsv", scale="counts", where="sample_id <> 'B'")
    counts = assemble_cohort(tmp_path, "lab", settings, read_measurements(tmp_path, "lab", settings)).counts
    assert counts.reads.T.to_dict() == {"A": {"TP53": 10, "MYC": 30, "AR": 200}, "C": {"TP53": 7, "MYC": 1, "AR": 50}}
    assert read_measurements(tmp_path, "lab", settings.model_copy(update={"scale": "linear"})).counts is None


def test_outcomes_beside_clinical_fields_are_no_features(tmp_path):
    head = "sample_id,volume,cell_death,age,crs,deceased_1_or_alive_0\n"
    keys = {"assay": "features", "samples_in": "rows"}
    path = write(tmp_path, "m.csv", head + "A,1.5,2.5,61,3,1\nB,2.5,0.5,50,1,0\n")
    assert load(tmp_path, expression=path, **keys).expression.columns.tolist() == ["volume"]
    path = write(tmp_path, "m.csv", "sample_id,hypoxia,cell_death\nA,1.5,2.5\nB,2.5,0.5\n")
    assert load(tmp_path, expression=path, **keys).expression.columns.tolist() == ["hypoxia", "cell_death"]


@pytest.mark.parametrize("run", [r"D:\raw\{}.raw", "/data/{}.mzML", r"R:\runs\{}.d", "{}.wiff.dia"])
def test_a_sheet_names_a_run_without_its_folder_and_ending(tmp_path, run):
    path = write(tmp_path, "m.tsv", log_matrix(GENES, [run.format(it) for it in ("T1", "T2")]))
    cohort = load(tmp_path, expression=path, samples=write(tmp_path, "s.csv", "id,age\nT2,50\nT1,60\n"))
    assert cohort.samples.age.tolist() == [60, 50]
