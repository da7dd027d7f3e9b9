"""Write made-up matrices, given as features by samples, in the formats that users bring."""

import io
import tarfile

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature, packaged_nomenclature
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.hgnc import read_hgnc

EXPERIMENT = """
suppressMessages(library(S4Vectors))
here <- new.env(parent = globalenv())
Assays <- setClass("SimpleAssays", representation(data = "SimpleList"), where = here)
slots <- representation(assays = "SimpleAssays", colData = "DFrame", NAMES = "character", elementMetadata = "DFrame")
Experiment <- setClass("SummarizedExperiment", slots, where = here)
experiment <- function(assays, samples) Experiment(
  assays = Assays(data = SimpleList(lapply(assays, unname))),
  colData = DataFrame(samples), NAMES = rownames(assays[[1]])
)
"""
"""R code for objects with the slots of a SummarizedExperiment, which needs no more than S4Vectors."""


def write(folder, name, content):
    """Write text, bytes or a frame, and return the name."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content.to_csv(path, sep="," if name.endswith(".csv") else "\t")
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def load(folder, genes=True, **keys):
    """The cohort that these keys of ov.toml declare."""
    settings = CohortSettings(**keys)
    nomenclature = packaged_nomenclature() if genes else None
    if isinstance(genes, str):
        nomenclature = Nomenclature(read_hgnc(folder, genes))
    measurements = read_measurements(folder, "lab", settings, nomenclature) if settings.expression else None
    return assemble_cohort(folder, "lab", settings, measurements)


def messages(cohort, kind, severity=None):
    return [it.message for it in cohort.findings if it.kind == kind and severity in (None, it.severity)]


def log_matrix(features, samples, seed=0):
    """Log2 abundances. Either side is a list of names or a count."""
    features = [f"G{at}" for at in range(features)] if isinstance(features, int) else features
    samples = [f"S{at}" for at in range(samples)] if isinstance(samples, int) else samples
    rng = np.random.default_rng(seed)
    levels = np.random.default_rng(0).normal(8, 2, (len(features), 1))
    values = levels + rng.normal(0, 0.6, (len(features), len(samples)))
    return pd.DataFrame(values.round(4), pd.Index(features, name="gene"), samples)


def series_matrix(matrix, *facts):
    """Each fact is a key of ``!Sample_`` and a cell for each sample."""

    def line(start, cells):
        return "\t".join([start, *(f'"{cell}"' for cell in cells)]) + "\n"

    head = "".join(line(f"!Sample_{key}", cells) for key, *cells in [("geo_accession", *matrix.columns), *facts])
    body = matrix.rename(index='"{}"'.format).to_csv(sep="\t", header=False, quoting=3, na_rep="null")
    table = line('"ID_REF"', matrix.columns) + body
    return f'!Series_title\t"Made up"\n\n{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n'


def platform(name, rows):
    table = "".join("\t".join(row) + "\n" for row in rows)
    return f"^PLATFORM = {name}\n#ID = \n!platform_table_begin\n{table}!platform_table_end\n"


def soft_samples(matrix, platform_id="GPL1"):
    return "".join(
        f"^SAMPLE = {sample}\n!Sample_platform_id = {platform_id}\n!Sample_characteristics_ch1 = stage: IIIc\n"
        "!sample_table_begin\nID_REF\tVALUE\tABS_CALL\n"
        + "".join(f"{probe}\t{value}\tP\n" for probe, value in values.dropna().items())
        + "!sample_table_end\n"
        for sample, values in matrix.items()
    )


def gct(matrix):
    body = matrix.set_index(matrix.index.map(lambda _: "na").rename("Description"), append=True)
    return "#1.2\n{}\t{}\n".format(*matrix.shape) + body.rename_axis(["Name", "Description"]).to_csv(sep="\t")


def star_counts(counts):
    """One sample's file, from its counts by versioned Ensembl id."""
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded".replace(" ", "\t")
    tallies = "".join(f"N_{it}\t\t\t750\t750\t750\t\n" for it in ("unmapped", "multimapping", "noFeature", "ambiguous"))
    rows = "".join(f"{gene}\tX\tprotein_coding\t{n}\t{n // 2}\t{n // 2}\t1.5\n" for gene, n in counts.items())
    return f"# gene-model: GENCODE v36\n{header}\n{tallies}{rows}"


def salmon_quant(tpm, reads=None):
    columns = {"Length": 1200, "EffectiveLength": 1000.5, "TPM": tpm, "NumReads": 20 * tpm if reads is None else reads}
    return pd.DataFrame(columns).rename_axis("Name").to_csv(sep="\t")


def write_h5ad(path, matrix, layout="dense", **obs):
    """As anndata's specification has it. A column of ``obs`` is an array, or a dict of a group's arrays."""

    def frame(store, name, index, columns):
        group = store.create_group(name)
        group.attrs.update({"_index": "_index", "encoding-type": "dataframe"})
        group.attrs["column-order"] = np.array(list(columns), dtype=h5py.string_dtype())
        group["_index"] = list(index)
        for key, column in columns.items():
            for part, values in column.items() if isinstance(column, dict) else [("", column)]:
                group[f"{key}/{part}".rstrip("/")] = values

    with h5py.File(path, "w") as store:
        if layout == "dense":
            store["X"] = matrix.T.to_numpy()
        else:
            packed, group = sparse.csr_array(matrix.T.to_numpy()).asformat(layout), store.create_group("X")
            group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": packed.shape})
            group.update({name: getattr(packed, name) for name in ("data", "indices", "indptr")})
        frame(store, "obs", matrix.columns, obs)
        frame(store, "var", matrix.index, {})


def tar(files, mode="w"):
    """The bytes of an archive of texts or bytes, by name."""
    with io.BytesIO() as packed:
        with tarfile.open(fileobj=packed, mode=mode) as archive:
            for name, content in files.items():
                member, content = tarfile.TarInfo(name), content if isinstance(content, bytes) else content.encode()
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return packed.getvalue()


def rcc(counts):
    probes = "".join(f"Endogenous,{gene},NM_1.1,{count}\n" for gene, count in counts.items())
    return (
        "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
        f"{probes}Positive,POS_A(128),ERCC_1.1,30000\nNegative,NEG_A(0),ERCC_2.1,2\n</Code_Summary>\n"
    )


def nsolver_raw(counts, above_probes=""):
    """Its lanes are files ``lane_NAME.RCC``, with the samples' names as their ids."""

    def lanes(label, cell):
        return f"{label},,," + ",".join(cell.format(name) for name in counts) + "\n"

    block = "File Attributes\n" + lanes("File name", "lane_{}.RCC") + lanes("Sample ID", "{}") + "\nLane Attributes\n"
    block += lanes("FOV Count", "280") + lanes("FOV Counted", "278") + lanes("Binding Density", "0.8") + above_probes
    probes = pd.MultiIndex.from_product([["Endogenous"], counts.index, ["NM_1.1"]])
    return block + counts.set_axis(probes).to_csv(header=False) + lanes("Negative", "2").replace(",,", ",NEG_A,E", 1)


def olink_wide(values):
    def assays(label, cell, last=""):
        return f"{label}," + "".join(cell.format(gene, at) + "," for at, gene in enumerate(values.index)) + last + "\n"

    block = "Ours,Olink NPX Signature\nNPX data\n" + assays("Panel", "Oncology", "Oncology")
    block += assays("Assay", "{0}", "Plate ID") + assays("Uniprot ID", "P0000{1}") + assays("OlinkID", "OID0000{1}")
    samples = values.T.assign(plate="plate 1").to_csv(header=False) + assays("CONTROL_SAMPLE_AS 1", "1.5", "plate 1")
    return block + "\n" + samples + "\n" + assays("LOD", "0.5") + assays("Missing Data freq.", "3%")


def write_labelled(path):
    """A sheet as SPSS or Stata keeps it, with codes for words. In SPSS, 999 is declared missing."""
    import pyreadstat

    sheet = pd.DataFrame({"id": ["A", "B", "C"], "os_months": [16, 48, 32], "vital_status": [2, 1, 1]})
    labels = {"variable_value_labels": {"vital_status": {1: "alive", 2: "dead"}}}
    if path.suffix == ".sav":
        pyreadstat.write_sav(sheet.assign(age=[61, 54, 999]), path, missing_ranges={"age": [999]}, **labels)
    else:
        pyreadstat.write_dta(sheet.assign(age=[61, 54, None]), path, **labels)


def producers(values):
    """By a file's name, the text in which a producer would write these whole numbers, or the first sample's."""

    def text(head, row, samples="{}", comma="\t"):
        """``row`` is filled with the gene, its number and its values. Without ``samples``, it has the value."""
        lines = [[head, *(samples.format(name) for name in values if samples)]]
        for at, (gene, *cells) in enumerate(values.itertuples()):
            lines.append([row.format(gene, at, *cells), *(str(cell) for cell in cells if samples)])
        return "".join(",".join(line) + "\n" for line in lines).replace(",", comma)

    first, long = values.columns[0], values.stack().reset_index()
    one = {
        f"{first}.genes.results": (
            "gene_id,transcript_id(s),effective_length,expected_count,TPM,FPKM",
            "{0},t,9,7,{2},1",
        ),
        f"{first}.abundance.tsv": ("target_id,length,eff_length,est_counts,tpm", "{0},900,800,7,{2}"),
        f"{first}.gene.abundance.txt": (
            "Gene ID,Gene Name,Reference,Strand,Start,End,Coverage,FPKM,TPM",
            "{0},-,1,+,1,9,2.5,1.5,{2}",
        ),
        f"{first}.t_data.ctab": (
            "t_id,chr,strand,start,end,t_name,num_exons,length,gene_id,gene_name,cov,FPKM",
            "{1},1,+,1,9,{0},2,9,of{0},.,2.5,{2}",
        ),
    }
    files = {name: text(*layout, samples="") for name, layout in one.items()}
    files[f"{first}.counts"] = values[first].to_csv(sep="\t", header=False) + "".join(
        f"__{it}\t5\n" for it in ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
    )
    return files | {
        "featureCounts.txt": "# Program:featureCounts\n" + text("Geneid,Chr,Start,End,Strand,Length", "{0},1,1,9,+,9"),
        "transcript_counts.tsv": text("tx,gene_id", "{0},of{0}"),
        "nsolver.txt": text("Probe Name,Accession #,Class Name,Avg Count", "{0},NM_1.1,Endogenous,7.5"),
        "nsolver_raw.csv": nsolver_raw(values).replace("lane_", ""),
        f"{first}.RCC": rcc(values[first]),
        "proteinGroups.txt": text(
            "Protein IDs,Majority protein IDs,Gene names,Reverse", "P{1},P{1},{0},", "Intensity {}"
        ),
        "pg_matrix.tsv": text("Protein.Group,Genes,N.Sequences", "P{1},{0},4"),
        "spectronaut.csv": text("PG.ProteinGroups,PG.Genes", "P{1},{0}", "[1] {}.raw.PG.Quantity", comma=","),
        "gg_matrix.tsv": text("Genes,N.Sequences,N.Proteotypic.Sequences", "{0},4,3"),
        "report.tsv": "Run\tProtein.Group\tGenes\tStripped.Sequence\tPG.MaxLFQ\tGlobal.PG.Q.Value\n"
        + "".join(f"{it}\tP{gene}\t{gene}\tAK\t{value}\t0.001\n" for _, gene, it, value in long.itertuples()),
        "spectronaut_long.csv": "R.FileName,R.Replicate,PG.ProteinGroups,PG.Genes,PG.Quantity\n"
        + "".join(f"{it},1,P{gene},{gene},{value}\n" for _, gene, it, value in long.itertuples()),
        "olink_wide.csv": olink_wide(values),
        "olink.csv": "SampleID,OlinkID,UniProt,Assay,NPX\n"
        + "".join(f"{sample},OID{gene},P1,{gene},{value}\n" for _, gene, sample, value in long.itertuples()),
        "long.csv": long.set_axis(["gene", "sample", "count"], axis=1).to_csv(index=False),
        "cbioportal.txt": values.T.rename_axis("SAMPLE_ID").assign(STUDY_ID="ov").to_csv(sep="\t"),
        "depmap.csv": values.T.rename_axis("ModelID").assign(SequencingID="C", IsDefaultEntryForModel="Yes").to_csv(),
    }
