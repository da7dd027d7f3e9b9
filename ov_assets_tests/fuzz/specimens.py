"""A small, sound, made-up file for each reader."""

import gzip
import io
import json
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from ov_assets.cohorts.clinical.cell_line_names import line_key
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.project.folder import Folder
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.formats.alterations import read_alterations
from ov_assets.sources.formats.ddpcr import read_ddpcr
from ov_assets.sources.formats.drug_response import read_drug_response
from ov_assets.sources.formats.gene_sets import read_gene_sets
from ov_assets.sources.formats.gene_weights import read_mixture, read_weights
from ov_assets.sources.formats.hgnc import read_hgnc
from ov_assets.sources.formats.interactions import read_interactions
from ov_assets.sources.formats.signatures import read_signature
from ov_assets.sources.matrices import read_assay
from ov_assets.sources.remote import gdc, magetab
from ov_assets.sources.tables.table import read_table
from ov_assets_tests import formats
from ov_assets_tests.formats import load
from ov_assets_tests.rscript import run_r


@dataclass(frozen=True)
class Specimen:
    """
    Attributes:
        read: From the folder and the file's name, to a series of the values under their names.
        reach: How many of those values one cell or line of the file bears on.
        others: Files that stay sound.
    """

    name: str
    content: str | bytes
    read: Callable
    reach: float = 1
    others: dict = field(default_factory=dict)


ANY = float("inf")
MATRIX = formats.log_matrix(7, ["GSM1", "GSM2", "GSM3"])
COUNTS = (2**MATRIX).round().astype(int).set_axis([f"ENSG{at:011}.1" for at in range(7)])
WHOLE = COUNTS.set_axis(MATRIX.index)
TRANSCRIPTS = COUNTS.set_axis([f"ENST{at}|ENSG{at // 2}|" for at in range(7)])


def tabs(text):
    return text.replace(",", "\t")


def cells(frame):
    """By row and column."""
    return pd.Series(frame.to_numpy(object).ravel(), pd.MultiIndex.from_product([frame.index.to_flat_index(), frame]))


def matrix(root, name):
    """As it is written. The cohort is made too, for its errors."""
    name = name.partition("/")[0]
    load(root, expression=name)
    return cells(read_assay(root, name).matrix)


def producer(root, name):
    """With several damaged headers it is a plain table, whose counts are read and not its TPM, as `ov check` says."""
    if "abundance.tsv" not in name:  # Its transcripts have no map here.
        load(root, expression=name)
    assay = read_assay(root, name)
    return cells(assay.matrix.add_suffix(" TPM" * (assay.reads is not None)))


def mutations(root, name):
    """The mutated genes. A lost variant may take its sample's or its gene's zeros along."""
    found = cells(read_assay(root, name, settings=MatrixSettings(assay="mutations")).matrix)
    return found[found == 1]


def repacked(root, _):
    """A workbook whose checksums are sound."""
    Path(shutil.make_archive(root / "book", "zip", root / "book")).replace(root / "m.xlsx")
    return matrix(root, "m.xlsx")


def sheet(root, name):
    return cells(load(root, samples=name).samples)


def probes(root, name):
    return load(root, expression="m.csv", probes=name).probes.set_index("probe").gene


def alterations(root, name):
    def match(names, _):
        return {it: line_key(it) for it in names if line_key(it) in ("OVCAR3", "SKOV3", "A2780")}

    return pd.concat(it.events for it in read_alterations(root, name, match)).set_index(["line", "gene"]).kind


def response(root, name):
    screen = read_drug_response(root, name, "Paclitaxel")
    return screen.values.set_axis(screen.names.iloc[:, 0] + screen.column)


def gene_sets(root, name):
    return read_gene_sets(root, name)[0].astype(str).value_counts()


def interactions(root, name):
    return read_interactions(root, name.partition("/")[0])[0].set_index(["source", "target"]).weight


def hgnc(root, name):
    names = ["TP53", "p53", "7157", "SEPT9", "9-Sep", "ENSG00000136997", "HGNC:7553"]
    return pd.Series([it.gene for it in Nomenclature(read_hgnc(root, name)).match_all(names)], names)


def mage_tab(root, _):
    sdrf = read_table(root, "sdrf.txt")
    rows = magetab.sdrf_rows(sdrf)
    magetab.sample_sheet(sdrf, rows)
    return cells(magetab.processed_values(read_table(root, "data.txt"), sdrf, rows)[0])


def design(root, name):
    genes = magetab.design_genes(root, name)
    return pd.Series() if genes is None else genes.set_index("probe").gene


def cases(root, name):
    found = gdc.read_cases(SimpleNamespace(get=lambda _: root / name, shown=str), "TCGA-OV")
    gdc.treatments(found)
    return cells(gdc.patients(found))


def config(root, _):
    project = load_project(Folder(root))
    build_graph(project)
    return pd.Series({name: repr(it) for name, it in (project.cohorts | project.studies).items()})


def where(root, name):
    samples = pd.DataFrame({"stage": [1, 3, 4], "histology": ["serous", "Serous", None]}, ["A", "B", "C"])
    return pd.Series(matching(samples, (root / name).read_text("utf-8-sig", "replace"), "where"))


def case(patient, status, days):
    therapy = {"treatment_type": "Chemotherapy", "therapeutic_agents": "Carboplatin", "days_to_treatment_start": 20}
    return {
        "submitter_id": patient,
        "demographic": {"vital_status": status, "days_to_death": days, "age_at_index": 61},
        "diagnoses": [{"figo_stage": "IIIC", "days_to_last_follow_up": 300, "treatments": [therapy]}],
    }


CASES = {"data": {"hits": [case("TCGA-1", "Dead", 400), case("TCGA-2", "Alive", None)], "pagination": {"total": 2}}}
SHEET = """sample_id,patient,diagnosis,stage,grade,age,batch,os_months,vital_status,debulking
A,P1,tumor,IIIc,G3,61,1,12.5,dead,optimal
B,P2,tumor,IV,2,70,1,30,alive,>1 cm
C,P3,healthy,,,55,2,7,alive,
D,P4,tumor,Ia,1,48,2,44,dead,R0
"""
DATES = """id,date of diagnosis,date of death,last follow-up date
A,31/01/2019,15/03/2020,01/03/2020
B,2018-05-02,,14 Feb 2021
C,43500,,25/12/2021
"""
WELLS = "* Endogenous Control = GAPDH\n\n[Results]\nWell,Omit,Sample Name,Target Name,Task,CT\n" + "".join(
    f"{3 * row + at + 1},false,P{row},{gene},UNKNOWN,{18.25 + 4 * at + row * at}\n"
    for row in range(3)
    for at, gene in enumerate(["GAPDH", "TP53", "MYC"])
)
DROPLETS = """Well,Sample,TypeAssay,Assay,Concentration,Positives,Negatives,MergedWells
A01,SKOV3,Ch1Unknown,TP53,120.5,1500,13900
B01,A2780,Ch1Unknown,TP53,60.1,700,13400
C01,NTC,Ch1NTC,TP53,0,0,15000
"""
MAF = """#version 2.4
Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification,HGVSp_Short
TP53,OVCAR3,Missense_Mutation,p.R248Q
ARID1A,SKOV3,Nonsense_Mutation,p.Q586*
PTEN,A2780,In_Frame_Del,p.K128_R130del
"""
SCREEN = """Cell line,Compound,IC50 (uM),ActArea
OVCAR3,Paclitaxel,0.01,5.5
SKOV3,Paclitaxel,>8,3.25
A2780,Paclitaxel,0.2,6.125
A2780,Topotecan,0.4,2.5
"""
HGNC = """hgnc_id,symbol,status,alias_symbol,prev_symbol,entrez_id,ensembl_gene_id
HGNC:11998,TP53,Approved,p53|LFS1,,7157,ENSG00000141510
HGNC:7323,SEPTIN9,Approved,MSF,SEPT9,10801,ENSG00000184640
HGNC:7553,MYC,Approved,c-Myc,,4609,ENSG00000136997
"""
SDRF = """Source Name,Characteristics[age],Unit[time unit],Characteristics[disease],Hybridization Name
P1,61,year,tumor,H1
P2,70,year,tumor,H2
"""
PROCESSED = "Hybridization REF,H1,H2\nReporter REF,log2,log2\np1,7.5,8.25\np2,3.5,4.75\np3,9.5,6.125\n"
DESIGN = "Array Design Name,Made up\n\n[main]\nReporter Name,Reporter Database Entry[hugo]\np1,TP53\np2,MYC\n"
CONFIG = """title = "Ours"
[reference]
gene_sets = { own = "sets.gmt" }
[refresh]
[cohorts.lab]
expression = "m.csv"
where = "stage>2"
fields = { os_time = { column = "t", unit = "months" }, stage = { column = "s", patterns = { 'a(.)' = '\\1' } } }
[cohorts.public]
geo = "GSE1"
[studies.markers]
kind = "diagnostic"
train = [ "lab" ]
folds = 3
[studies.risk]
kind = "prognostic"
validate = [ "public" ]
signatures = { own = { path = "genes.txt", direction = "risk" } }
"""


def _binary(root):
    workbook = io.BytesIO()
    MATRIX.to_excel(workbook, engine="xlsxwriter")
    yield Specimen("m.xlsx", workbook.getvalue(), matrix)
    with zipfile.ZipFile(workbook) as archive:
        parts = {f"book/{name}": archive.read(name).decode().replace("\n", "") for name in archive.namelist()}
    for name in ("book/xl/worksheets/sheet1.xml", "book/xl/sharedStrings.xml"):
        yield Specimen(name, parts[name].replace("><", ">\n<") + "\n", repacked, ANY, parts)
    yield Specimen("m.tsv.gz", gzip.compress(MATRIX.to_csv(sep="\t").encode(), mtime=0), matrix)
    lanes = {f"{name}.RCC.gz": gzip.compress(formats.rcc(it).encode(), mtime=0) for name, it in WHOLE.items()}
    yield Specimen("RAW.tar", formats.tar(lanes).rstrip(b"\0") + bytes(2048), matrix)
    yield Specimen("RAW.tar.gz", gzip.compress(formats.tar(lanes), mtime=0), matrix)
    yield Specimen("m.parquet", MATRIX.to_parquet(), matrix, ANY)
    for name in ("sheet.sav", "sheet.dta"):
        formats.write_labelled(root / name)
        yield Specimen(name, (root / name).read_bytes(), sheet, ANY)
    formats.write_h5ad(root / "m.h5ad", MATRIX, "csr", stage={"codes": [0, 1, -1], "categories": ["I", "IV"]})
    code = (
        """m <- matrix(1:12 + 0.5, 4, dimnames = list(paste0("G", 1:4), paste0("S", 1:3)))
        saveRDS(m, "m.rds", compress = FALSE)
        about <- data.frame(stage = factor(c("I", "IV", NA)), seen = as.Date("2020-01-31"), row.names = colnames(m))
        set <- Biobase::ExpressionSet(m, Biobase::AnnotatedDataFrame(about))
        save(set, file = "m.rda", compress = FALSE)
        saveRDS(edgeR::DGEList(round(2^m), samples = about), "m.counts.rds", compress = FALSE)
        saveRDS(Matrix::Matrix(m * (m > 4), sparse = TRUE), "m.sparse.rds", compress = FALSE)
        saveRDS(data.frame(m), "m.frame.rds", compress = FALSE)
        """
        + formats.EXPERIMENT
        + """
        saveRDS(experiment(list(tpm = m), about), "m.experiment.rds", compress = FALSE)
        m"""
    )
    run_r(root, code)
    # Without a checksum, one byte can move every value.
    yield from (Specimen(file.name, file.read_bytes(), matrix, ANY) for file in sorted(root.glob("m.*")))


def specimens(root):
    """``root`` is for scratch files."""
    facts = [
        ("title", "a", "b", "c"),
        ("data_row_count", 7, 7, 7),
        ("characteristics_ch1", "stage: I", "stage: IV; grade: 3", ""),
    ]
    platform = formats.platform("GPL1", [["ID", "Gene Symbol"], *([it, f"N{it}"] for it in MATRIX.index)])
    described = "#1.3\n7,3,1,1\nid,symbol,GSM1,GSM2,GSM3\nstage,na,I,II,IV\n"
    described += MATRIX.set_index(MATRIX.index + "A", append=True).to_csv(header=False)
    mage = {"sdrf.txt": tabs(SDRF), "data.txt": tabs(PROCESSED)}
    string = {
        "string/protein.links.txt": "protein1 protein2 combined_score\n9.ENSP1 9.ENSP2 900\n9.ENSP2 9.ENSP3 450\n",
        "string/protein.info.txt": tabs("#string_protein_id,preferred_name\n9.ENSP1,TP53\n9.ENSP2,MYC\n9.ENSP3,RB1\n"),
    }
    salmon = {f"salmon/{name}/quant.sf": formats.salmon_quant(tpm) for name, tpm in TRANSCRIPTS.items()}
    star = {f"star/{name}.star_gene_counts.tsv": formats.star_counts(counts) for name, counts in COUNTS.items()}
    return [
        Specimen("genes.csv", MATRIX.to_csv(), matrix),
        Specimen("samples.tsv", MATRIX.T.rename_axis("sample_id").to_csv(sep="\t"), matrix),
        Specimen("commas.csv", "Our data;;;\n" + MATRIX.to_csv(sep=";", decimal=","), matrix),
        Specimen("series.txt", formats.series_matrix(MATRIX, *facts), matrix),
        Specimen("family.soft", platform + formats.soft_samples(MATRIX), matrix),
        Specimen("plain.gct", formats.gct(MATRIX), matrix),
        Specimen("described.gct", tabs(described), matrix),
        Specimen(*next(iter(salmon.items())), matrix, others=salmon),
        Specimen(*next(iter(star.items())), matrix, others=star),
        *(Specimen(name, text, producer) for name, text in formats.producers(WHOLE).items()),
        Specimen("wells.txt", tabs(WELLS), matrix, reach=3),
        Specimen(
            "cycles.csv",
            "sample_id,GAPDH,TP53,MYC\nP1,18.5,24.25,Undetermined\nP2,19,26.5,30\nP3,17,25,31\n",
            matrix,
            reach=3,
        ),
        Specimen(
            "probes.tsv",
            tabs("ID,Gene Symbol\nG0,TP53\nG1,MYC\nG2,A /// B\nG3,RB1\n"),
            probes,
            others={"m.csv": MATRIX},
        ),
        Specimen("sheet.csv", SHEET, sheet, reach=8),
        Specimen("dates.csv", DATES, sheet, reach=6),
        Specimen("droplets.csv", DROPLETS, lambda *file: read_ddpcr(*file).set_index("well").droplets),
        Specimen("mutations.maf", tabs(MAF), alterations),
        Specimen("somatic.maf", tabs(MAF), mutations),
        Specimen(
            "changes.csv",
            "gene,OVCAR3,SKOV3,A2780\nTP53,R248Q,S90fs,WT\nMYC,WT,AMP,NA\nPTEN,WT,WT,HOMDEL\n",
            alterations,
        ),
        Specimen("data_cna.txt", tabs("Hugo_Symbol,OVCAR3,SKOV3\nMYC,2,0\nPTEN,-1,-2\nRB1,-2,2\n"), alterations),
        Specimen("screen.csv", SCREEN, response),
        Specimen(
            "drugs.csv", "line,Paclitaxel IC50,Cisplatin IC50\nOVCAR3,0.5,3\nSKOV3,1.5,9\nA2780,0.25,1\n", response
        ),
        Specimen("sets.gmt", tabs("ONE,about,TP53,MYC,RB1\nTWO,na,MYC,PTEN\n"), gene_sets),
        Specimen(
            "cells.tsv", (2**MATRIX).round(1).to_csv(sep="\t"), lambda *file: cells(read_signature(*file)[0]), reach=3
        ),
        Specimen(
            "weights.csv",
            "gene,entrez,weight\nTP53,7157,0.5\nMYC,4609,-1.25\nRB1,5925,2\n",
            lambda *file: read_weights(*file, False).set_index("gene").weight,
        ),
        Specimen(
            "mixture.csv",
            "component,proportion,mean,variance\na,0.7,-0.4,0.1\nb,0.3,0.5,0.1\n",
            lambda *file: pd.Series(read_mixture(*file)[1].means),
            reach=2,
        ),
        Specimen(
            "edges.tsv", tabs("#node1,node2,combined_score\nTP53,MYC,0.9\nMYC,RB1,0.45\nRB1,PTEN,0.7\n"), interactions
        ),
        *(Specimen(*file, interactions, others=string) for file in string.items()),
        Specimen("hgnc.txt", tabs(HGNC), hgnc, reach=ANY),
        *(Specimen(*file, mage_tab, others=mage) for file in mage.items()),
        Specimen("adf.txt", tabs(DESIGN), design),
        Specimen("cases.json", json.dumps(CASES, indent=1) + "\n", cases, reach=2),
        Specimen("ov.toml", CONFIG, config, reach=2),
        Specimen("where.sql", "stage >= 3 AND ( histology = 'serous' OR sample_id IN ( 'C' , 'D' ) )\n", where, ANY),
        *_binary(root),
    ]
