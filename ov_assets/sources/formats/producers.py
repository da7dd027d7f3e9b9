"""The tables of expression values that programs and portals write. Each is known by its whole set of headers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ov_assets.project.matrix_settings import AssayType, WrittenScale


@dataclass(frozen=True)
class Producer:
    """Headers are compared without case, spacing or punctuation. Patterns are regular expressions, without case.

    Attributes:
        signature: Headers that it always writes. The first is that of the ids.
        values: Patterns of the columns of values, in the order of preference. A group ``sample`` names the sample, and
            without one the file holds a single sample. If there is no pattern, the rest is read as a plain table.
        annotation: A pattern of the columns that hold numbers but no samples, where there are no ``values``.
        genes: The headers of gene symbols, which take the place of the ids where they are filled.
        samples: The header of samples in a long table or, if it is that of the ids, in a table with samples in rows.
        counts: The header of estimated counts, beside TPM.
        transcripts_of: The header of each transcript's gene.
        set_aside: For a header, a pattern of its cells in the rows that are controls, decoys or repeats.
        repeats: It may have a row for each peptide, and then gives its protein's value in every one.
        q_values: The header of q-values. Rows above 1% are left out, as the producer leaves them out of its matrices.
        instead: The file to give in place of this one, which is refused.
        classes: The header of each probe's class, which tells controls and housekeepers.
        tallies: The rows by which a file without a header is known. ``signature`` then names its columns.
        file: A pattern of the files of single samples in a folder, with a group ``sample``.
    """

    name: str
    signature: tuple[str, ...]
    values: tuple[str, ...] = ()
    annotation: str = ""
    genes: tuple[str, ...] = ()
    samples: str = ""
    counts: str = ""
    has_transcripts: bool = False
    transcripts_of: str = ""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    repeats: bool = False
    q_values: str = ""
    instead: str = ""
    classes: str = ""
    tallies: tuple[str, ...] = ()
    type: AssayType = "rna"
    scale: WrittenScale | None = None
    file: str = ""


def _file(ending: str) -> str:
    return rf"(?P<sample>.*?)[._-]?{ending}"


_MAXQUANT_FLAGS = dict.fromkeys(("Reverse", "Potential contaminant", "Contaminant", "Only identified by site"), r"\+")
_SPECTRONAUT_IDS = ("PG.ProteinGroups", "PG.ProteinAccessions", "PG.Genes")

PRODUCERS = (
    Producer(
        "Salmon output",
        ("Name", "Length", "EffectiveLength", "TPM", "NumReads"),
        values=("TPM",),
        counts="NumReads",
        has_transcripts=True,
        scale="linear",
        file=_file(r"(quant)?(?<!\.genes)\.sf"),
    ),
    Producer(
        "kallisto output",
        ("target_id", "length", "eff_length", "est_counts", "tpm"),
        values=("tpm",),
        counts="est_counts",
        has_transcripts=True,
        scale="linear",
        file=_file(r"(?<!gene[._])abundance\.(tsv|txt)"),
    ),
    Producer(
        "RSEM output for genes",
        ("gene_id", "transcript_id(s)", "effective_length", "expected_count", "TPM", "FPKM"),
        values=("TPM",),
        counts="expected_count",
        scale="linear",
        file=_file(r"(rsem\.)?genes\.results(\.txt|\.tsv)?"),
    ),
    Producer(
        "RSEM output for isoforms",
        ("transcript_id", "gene_id", "effective_length", "expected_count", "TPM", "FPKM", "IsoPct"),
        values=("TPM",),
        counts="expected_count",
        has_transcripts=True,
        transcripts_of="gene_id",
        scale="linear",
        file=_file(r"(rsem\.)?isoforms\.results(\.txt|\.tsv)?"),
    ),
    Producer(
        "GDC STAR counts",
        ("gene_id", "gene_name", "gene_type", "unstranded", "stranded_first", "stranded_second"),
        values=("unstranded",),
        scale="counts",
        file=_file(r"(rna_seq\.)?(augmented_)?star_gene_counts\.(tsv|txt)"),
    ),
    Producer(
        "the GDC's copy number by gene",
        ("gene_id", "gene_name", "copy_number", "min_copy_number", "max_copy_number"),
        values=("copy_number",),
        genes=("gene_name",),
        type="copy_number",
        file=_file(r"gene_level_copy_number(\.v\d+)?\.tsv"),
    ),
    Producer(
        "the GDC's RPPA",
        ("peptide_target", "AGID", "protein_expression"),
        values=("protein_expression",),
        type="protein",
        scale="relative",
    ),
    Producer(
        "STAR's reads per gene",
        ("gene", "unstranded", "first strand", "second strand"),
        values=("unstranded",),
        tallies=("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
        scale="counts",
        file=_file(r"ReadsPerGene\.out\.tab"),
    ),
    Producer(
        "htseq-count output",
        ("gene", "count"),
        values=("count",),
        tallies=("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
        scale="counts",
    ),
    Producer(
        "StringTie's gene abundances",
        ("Gene ID", "Gene Name", "Reference", "Strand", "Start", "End", "Coverage", "FPKM", "TPM"),
        values=("TPM",),
        scale="linear",
        file=_file(r"gene[._]abund(ance)?s?\.(tab|txt|tsv|out)"),
    ),
    Producer(
        "StringTie's transcripts for Ballgown",
        ("t_name", "t_id", "num_exons", "gene_id", "cov", "FPKM"),
        values=("FPKM",),
        has_transcripts=True,
        transcripts_of="gene_id",
        scale="linear",
        file=_file(r"t_data\.ctab"),
    ),
    # Ballgown's table has these headers too, and so comes first.
    Producer("featureCounts output", ("Geneid", "Chr", "Start", "End", "Strand", "Length")),
    *(
        Producer("nf-core's table of transcripts", (ids, "gene_id"), has_transcripts=True, transcripts_of="gene_id")
        for ids in ("tx", "transcript_id")
    ),
    Producer(
        "Cufflinks output",
        ("tracking_id", "class_code", "nearest_ref_id", "gene_id", "gene_short_name", "tss_id", "locus"),
        values=("FPKM", "(?P<sample>.+)_FPKM"),
        genes=("gene_short_name",),
        scale="linear",
        file=_file(r"genes\.fpkm_tracking(\.txt)?"),
    ),
    Producer("cBioPortal's download, with samples in rows", ("SAMPLE_ID", "STUDY_ID"), samples="SAMPLE_ID"),
    Producer(
        "DepMap's matrix, with samples in rows",
        ("ModelID", "SequencingID", "IsDefaultEntryForModel"),
        samples="ModelID",
        set_aside={"IsDefaultEntryForModel": "no|false"},
    ),
    Producer(
        "a NanoString RCC file",
        ("Name", "CodeClass", "Accession", "Count"),
        values=("Count",),
        classes="CodeClass",
        type="nanostring",
        scale="counts",
        file=_file(r"\.rcc"),
    ),
    Producer(
        "a NanoString table",
        ("Name", "Code Class"),
        classes="Code Class",
        type="nanostring",
    ),
    Producer(
        "NanoString nSolver's export",
        ("Probe Name", "Class Name"),
        annotation=r"annotation|ns.probe.id|target.sequence|.*samples.above.threshold|.*\bcv|std.*dev.*|.*flag",
        classes="Class Name",
        type="nanostring",
    ),
    Producer(
        "MaxQuant's protein groups, with SILAC",
        ("Majority protein IDs", "Protein IDs", "Ratio H/L"),
        values=tuple(
            rf"{measure}[ .](?P<sample>[LMH]{experiment})"
            for measure in ("LFQ.intensity", "Intensity")
            for experiment in ("[ .].+", "")
        ),
        genes=("Gene names",),
        set_aside=_MAXQUANT_FLAGS,
        type="protein",
    ),
    Producer(
        "MaxQuant's protein groups",
        ("Majority protein IDs", "Protein IDs"),
        values=(
            r"LFQ.intensity[ .](?P<sample>.+)",
            # With experiments, the columns that name a channel alone hold its sum over them.
            r"Reporter.intensity.corrected[ .](?P<sample>\d+[ .].+)",
            *(rf"{it}[ .](?P<sample>.+)" for it in ("Reporter.intensity.corrected", "Intensity", "iBAQ(?!.peptides)")),
        ),
        genes=("Gene names",),
        set_aside=_MAXQUANT_FLAGS,
        type="protein",
    ),
    Producer("MaxQuant's peptides", ("Sequence", "Proteins", "Leading razor protein"), instead="proteinGroups.txt"),
    Producer(
        "FragPipe's combined proteins",
        ("Protein ID", "Entry Name", "Gene", "Protein Probability"),
        values=("(?P<sample>.+) MaxLFQ Intensity", "(?P<sample>.+?)(?<!Unique)(?<!Total) Intensity"),
        genes=("Gene",),
        set_aside={"Protein": "(contam|rev)_.*"},
        type="protein",
    ),
    Producer(
        "DIA-NN's main report",
        ("Protein.Group", "Run", "Stripped.Sequence"),
        values=(r"PG\.MaxLFQ", r"PG\.Normalised", r"PG\.Quantity"),
        genes=("Genes",),
        samples="Run",
        repeats=True,
        q_values="Global.PG.Q.Value",
        type="protein",
    ),
    Producer("DIA-NN's precursors", ("Protein.Group", "Stripped.Sequence"), instead="report.pg_matrix.tsv"),
    Producer(
        "DIA-NN's protein groups",
        ("Protein.Group", "Genes"),
        annotation=r"n\..*sequences",
        genes=("Genes",),
        type="protein",
    ),
    Producer("DIA-NN's genes", ("Genes", "N.Proteotypic.Sequences"), annotation=r"n\..*sequences", type="protein"),
    *(
        Producer(
            "Spectronaut's protein groups",
            (ids,),
            values=tuple(
                rf"(\[\d+\] )?(?P<sample>.+?)(\.(raw|d|wiff|htrms))?\.PG\.{it}Quantity" for it in ("", "MS2", "MS1")
            ),
            genes=("PG.Genes",),
            repeats=True,
            type="protein",
        )
        for ids in _SPECTRONAUT_IDS
    ),
    *(
        Producer(
            "Spectronaut's long report",
            (ids, run),
            values=(r"PG\.Quantity",),
            genes=("PG.Genes",),
            samples=run,
            repeats=True,
            type="protein",
        )
        for ids in _SPECTRONAUT_IDS
        for run in ("R.FileName", "R.Label")
    ),
    Producer(
        "Olink's NPX table",
        ("OlinkID", "SampleID", "UniProt", "Assay", "NPX"),
        values=("NPX",),
        genes=("Assay",),
        samples="SampleID",
        set_aside={
            "SampleID": "(control_sample|neg_ctrl|plate_ctrl).*",
            "Sample_Type": ".*control",
            "AssayType": ".*_ctrl",
        },
        type="protein",
        scale="log2",
    ),
)
