"""Made-up matrices in the layouts of programs and people. Each gives its values, or is refused with lines that do."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.qpcr.exports import is_export
from ov_assets.sources.matrices import read_assay
from ov_assets.sources.tables.cells import is_summary, is_word
from ov_assets.sources.tables.headers import is_clinical, is_label
from ov_assets_tests.advice import advised, pasted
from ov_assets_tests.formats import load, log_matrix, messages, write

GENES = ["KRT7", "NOCT", "CP", "MAX"]
LINEAR = pd.DataFrame({"A1": [4096, 32, 512, 128], "B": [1024, 64, 256, 128]}, GENES, dtype=float)
LOGS = np.log2(LINEAR)


def rows(head, layout, values=LINEAR, foot=""):
    body = (layout.format(*each, gene=gene, n=n) for n, (gene, each) in enumerate(values.iterrows()))
    return "\n".join([head, *body, foot]).lstrip("\n").replace("|", "\t")


def long(head, layout):
    cells = enumerate(LINEAR.stack().items())
    return "\n".join([head, *(layout.format(gene=g, sample=s, value=v, n=n, age=len(s)) for n, ((g, s), v) in cells)])


LAYOUTS = {
    "long": long("gene,sample,value", "{gene},{sample},{value}"),
    "long, sample first, with fields": long(",id,age,site,Var2,v", "{n},{sample},{age},ovary,{gene},{value}"),
    "long, with two measures": long("sample,gene,FPKM,TPM", "{sample},{gene},{n},{value}"),
    "long, with many fields": long("gene,sample,v,age,a,b,c,d,e", "{gene},{sample},{value}" + ",{age}" * 6),
    "limma": rows("gene,A1,B,logFC,AveExpr,t,P.Value,adj.P.Val,B", "{gene},{0},{1},1.5,5,3.1,0.01,<0.1,-2"),
    "edgeR first": rows("gene,logFC,logCPM,F,PValue,FDR,A1,B", "{gene},1.5,5,3.1,0.01,0.1,{0},{1}"),
    "a lab's statistics": rows("gene,A1,B,meanTumor,SD,Fold change T/N,t-test p value", "{gene},{0},{1},3,1,2,0.5"),
    "two measures": rows("gene,A1_FPKM,B_FPKM,A1_TPM,B_TPM", "{gene},1.5,2.5,{0},{1}"),
    "a second header": rows("REF,A1,A1,B,B\nid,TPM,FPKM,TPM,FPKM", "{gene},{0},1.5,{1},2.5"),
    "calls between samples": rows("gene,A1,call,B,call", "{gene},{0},P,{1},A"),
    "a constant first column": rows("Species,Symbol,A1,B", "human,{gene},{0},{1}"),
    "spike-ins": rows("gene,A1,B", "{gene},{0},{1}", foot="ERCC-00002,9e4,8e4\nPOS_A(128),3e4,3e4\nNEG_A,8,9"),
    "NanoString": rows(
        "Code.Class,Name,Accession,A1,B", "Endogenous,{gene},NM_{n},{0},{1}", foot="Positive,P1,ERCC_1,3e4,3e4"
    ),
    "nSolver": rows(
        "Probe Name|Annotation|Accession #|Class Name|% Samples above Threshold|Avg Count|Max Count|A1|B",
        "{gene}|NA|NM_{n}|Endogenous|100|7|9|{0}|{1}",
        foot="N1|NA|X|Negative|0|7|9|5|9",
    ),
    "MaxQuant": rows(
        "Protein IDs|Majority protein IDs|Gene names|Intensity|Intensity A1|LFQ intensity A1|LFQ intensity B|Reverse",
        "X{n};Y|X{n}|{gene}|9|9|{0}|{1}|",
        foot="REV__X|REV__X||9|9|9|9|+",
    ),
    "DIA-NN": rows("Protein.Group|Genes|N.Sequences|A1|B", "X{n}|{gene}|4|{0}|{1}"),
    "Spectronaut": rows(
        "PG.ProteinGroups,PG.Genes,[1] A1.raw.PG.Quantity,[2] B.raw.PG.Quantity",
        "X{n},{gene},{0},{1}",
        foot="Y,WT1,Filtered,Filtered",
    ),
    "Cuffdiff": rows(
        "tracking_id|class_code|nearest_ref_id|gene_id|gene_short_name|tss_id|locus|A1_FPKM|A1_conf_lo|B_FPKM",
        "XLOC_{n}|-|-|XLOC_{n}|{gene}|-|chr1:1-2|{0}|1|{1}",
    ),
    "cBioPortal": rows("STUDY_ID|SAMPLE_ID|" + "|".join(GENES), "ov|{gene}|{0}|{1}|{2}|{3}", LINEAR.T),
    "DepMap": rows(
        ",SequencingID,ModelID,IsDefaultEntryForModel," + ",".join(GENES),
        "{n},CDS-{n},{gene},Yes,{0},{1},{2},{3}",
        LOGS.T,
        foot="2,CDS-9,B,No,1,1,1,1",
    ),
    "Olink": "SampleID;OlinkID;UniProt;Assay;LOD;NPX\n"
    + "".join(f"{s};OID{g};Q1;{g};1.5;{v}\n" for (g, s), v in LOGS.stack().items()),
    "fields and genes": rows(
        "id,CA 125,Grade,Stage,PFI mths," + ",".join(GENES), "{gene},350,3,IIIC,14,{0},{1},{2},{3}", LINEAR.T
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_values(tmp_path, name):
    settings = CohortSettings(expression=write(tmp_path, "m.txt", LAYOUTS[name]))
    found = read_measurements(tmp_path, "lab", settings, packaged_nomenclature()).expression
    pd.testing.assert_frame_equal(found.T, LOGS, check_names=False)


ONE_SAMPLE = {
    "{}.genes.results": (
        "gene_id|transcript_id(s)|length|effective_length|expected_count|TPM|FPKM",
        "{gene}|T1,T2|900|800|7.5|{0}|1",
    ),
    "{}/gene_abund.tab": (
        "Gene ID|Gene Name|Reference|Strand|Start|End|Coverage|FPKM|TPM",
        "{gene}|x|chr1|+|1|9|2.5|1.5|{0}",
    ),
    "{}_ReadsPerGene.out.tab": (
        "\n".join(f"N_{it}|9|9|9" for it in ("unmapped", "multimapping", "noFeature", "ambiguous")),
        "{gene}|{0:.0f}|1|2",
    ),
    "{}.htseq.counts": ("", "{gene}|{0:.0f}"),
    "{}.featureCounts.txt": (
        "# Program:featureCounts\nGeneid|Chr|Start|End|Strand|Length|bams/x.bam",
        "{gene}|1;1|1;5|4;9|+;+|8|{0:.0f}",
    ),
    "{}_table.csv": ("gene,length,count,FPKM", "{gene},900,{0:.0f},1.5"),
    "{}.RCC": (
        "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\nNegative,N,E,4",
        "Endogenous,{gene},NM_{n},{0:.0f}",
    ),
}


@pytest.mark.parametrize("file", ONE_SAMPLE)
def test_a_samples_own_file_is_one_sample_alone_and_in_a_folder(tmp_path, file):
    for sample, genes in (("A1", GENES), ("B", GENES[::-1])):
        text = rows(*ONE_SAMPLE[file], LINEAR.loc[genes, [sample]], foot="</Code_Summary>" * file.endswith("RCC"))
        write(tmp_path, "out/" + file.format(sample), text)
    write(tmp_path, "out/README.md", "Made up.")
    pd.testing.assert_frame_equal(read_assay(tmp_path, "out").matrix.T, LINEAR, check_names=False)
    lone = read_assay(tmp_path, "out/" + file.format("A1")).matrix
    assert lone.to_numpy().tolist() == [LINEAR["A1"].tolist()]


def test_kallistos_transcripts_add_up_to_genes(tmp_path):
    write(tmp_path, "out/A/abundance.tsv", "target_id,length,eff_length,est_counts,tpm\nt1,9,8,70,10\nt2,9,8,50,21\n")
    cohort = load(tmp_path, expression="out", probes=write(tmp_path, "map.csv", "tx,gene\nt1,WT1\nt2,WT1\n"))
    assert cohort.expression.to_dict("index") == {"A": {"WT1": 5}}


def test_a_folder_of_whole_matrices_is_refused(tmp_path):
    for name in ("a.tsv", "b.tsv"):
        write(tmp_path, f"out/{name}", LOGS)
    with pytest.raises(InputError, match=r"out/a\.tsv is a table .* of 2 samples"):
        load(tmp_path, expression="out")


def readings(folder, path):
    """The matrices that the lines of a refusal give."""
    settings = CohortSettings(expression=path)
    with pytest.raises(InputError) as refusal:
        read_measurements(folder, "lab", settings)
    declared = (pasted(settings, refusal.value, at) for at in range(len(advised(refusal.value))))
    return [read_measurements(folder, "lab", each).expression for each in declared]


def test_a_table_that_could_lie_either_way_is_refused_with_both_lines(tmp_path):
    as_rows, as_columns = readings(tmp_path, write(tmp_path, "m.csv", ",a,b,c\nx,1.5,2,3\ny,1,2.5,3\n"))
    assert (list(as_rows.index), list(as_columns.index)) == (["x", "y"], ["a", "b", "c"])


def test_a_long_table_with_two_unknown_measures_is_refused_with_both_lines(tmp_path):
    text = long("gene,sample,ours,theirs", "{gene},{sample},{value},1{n}.5")
    ours, theirs = readings(tmp_path, write(tmp_path, "m.csv", text))
    assert (ours.loc["A1", "KRT7"], theirs.loc["A1", "KRT7"]) == (12, 10.5)


def test_a_long_tables_samples_may_be_numbered(tmp_path):
    text = long("gene,donor,value", "{gene},10{age},{value}")
    assert load(tmp_path, expression=write(tmp_path, "m.csv", text)).expression.loc["102"].tolist() == [12, 5, 9, 7]


@pytest.mark.parametrize("other", [{"resistant": [0, 1] * 4}, {"CA125": [35, 900, 410, 77] * 2}, {"RIN": 7.5}])
def test_a_label_or_marker_beside_the_genes_is_none_of_them(tmp_path, other):
    values = log_matrix(20, 8).T.rename_axis("sample")
    found = load(tmp_path, expression=write(tmp_path, "m.csv", values.assign(**other))).expression
    pd.testing.assert_frame_equal(found, values, check_names=False)


def test_a_long_table_may_not_repeat_a_cell(tmp_path):
    with pytest.raises(InputError, match="line 10: CP and B have a second row"):
        load(tmp_path, expression=write(tmp_path, "m.csv", LAYOUTS["long"] + "\nCP,B,5"))


def test_a_column_unlike_the_samples_is_refused_unless_the_sheet_says_which_are_samples(tmp_path):
    values = log_matrix(200, 6)
    path = write(tmp_path, "m.tsv", values.assign(Wilcoxon=np.random.default_rng(0).random(200)))
    assert [len(it) for it in readings(tmp_path, path)] == [6, 7]
    sheet = write(tmp_path, "s.csv", "sample_id,age\n" + "".join(f"{name},60\n" for name in values))
    cohort = load(tmp_path, expression=path, samples=sheet)
    assert list(cohort.samples.index) == list(values)
    assert "Wilcoxon" in " ".join(messages(cohort, "source"))


def test_two_worksheets_of_the_same_genes_are_refused_with_both_lines(tmp_path):
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        LOGS.rename_axis("gene").to_excel(book, sheet_name="raw")
        (LOGS + 1).rename_axis("gene").to_excel(book, sheet_name="corrected")
    assert [it.loc["A1", "KRT7"] for it in readings(tmp_path, "m.xlsx")] == [12, 13]


@pytest.mark.parametrize(
    "samples",
    [["CT", "KO"], ["A", "C"], ["SD_1", "PD_1"], ["C2", "C3"], ["Total RNA 1", "B"], ["SD_a", "PR_a"], ["VS1", "A1"]],
)
def test_a_samples_name_decides_nothing(tmp_path, samples):
    text = rows(f"gene,name,{','.join(samples)}", "probe_{n},text,{0},{1}", LOGS)
    assay = read_assay(tmp_path, write(tmp_path, "m.csv", text), packaged_nomenclature().known_names)
    assert assay.matrix.T.to_numpy().tolist() == LOGS.to_numpy().tolist()
    assert list(assay.matrix.index) == samples


@pytest.mark.parametrize("samples_in", ["columns", "rows"])
def test_every_approved_symbol_is_safe_as_a_row_and_as_a_column(tmp_path, samples_in):
    symbols = sorted(packaged_nomenclature().symbols())
    values = log_matrix(symbols, ["x", "y", "z"]).rename_axis("gene")
    written = values if samples_in == "columns" else values.T.rename_axis("sample_id")
    settings = CohortSettings(expression=write(tmp_path, "m.tsv", written))
    found = read_measurements(tmp_path, "lab", settings, packaged_nomenclature()).expression
    assert list(found) == symbols
    np.testing.assert_array_equal(found.T, values)


def test_no_approved_symbol_heads_a_format_or_anything_but_a_gene():
    """In a small table a name stands among the first rows and columns, which are the ones that tell a format."""

    def is_misread(symbol):
        headers = [["sample", "well", symbol], [symbol, "Ct", "sample"]] if len(symbol) < 7 else []
        return (
            not is_word(symbol) or is_summary(symbol) or is_label(symbol) or is_clinical(symbol) or is_export(headers)
        )

    assert [symbol for symbol in packaged_nomenclature().symbols() if is_misread(symbol)] == []
