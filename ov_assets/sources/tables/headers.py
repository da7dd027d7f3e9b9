"""What the name of a matrix's row or column says that it holds. No approved gene symbol fits any of these patterns."""

import re

from ov_assets.sources.tables.cells import name_key

# These are for `name_key`.
FEATURE_ID = re.compile(
    r"(gene|probe|probeset|feature|transcript|symbol|genesymbol|hugosymbol|hgncsymbol|ensembl|ensemblgene|entrez"
    r"|entrezgene|mirna|protein|uniprot|reporter|locus|analyte)s?(id|name)?|(target|tracking)(id|name)|idref"
)
SAMPLE_ID = re.compile(r"(sample|patient|specimen|subject|case|array|cellline|model|depmap)s?(id|name)?|barcode")
_ANNOTATION = re.compile(
    r"(gene|transcript|exon|tx)?(name|description|title|type|biotype|len|length|version|size)(bp|kb)?|notes?|comments?"
    r"|eff(ective)?length|width|(gene)?(chr|chrom|chromosome|strand)(name)?|seqnames|cytoband|index|unnamed0"
    r"|(gene|tx|chrom)?(start|end|stop)(position|pos|bp)?|.*gccontent|arrayaddressid|(ncbi|hgnc|tax)(gene)?id"
)
# What limma, edgeR, DESeq2 and the arrays' scanners write beside the values.
_STATISTIC = re.compile(
    r".*(log(2|10)?fc|foldchange|basemean|lfcse|pvalue|qvalue|padj|adjp(val)?).*|log2?cpm|aveexpr|stat|ttest"
    r"|.*([pq]val|fdr|detectionp?|abscall|beadstd(err|ev)|avgnbeads|narrays|arraystdev)\d*"
)
_CLINICAL = re.compile(
    r"age(at(initialpathologic)?diagnosis)?(years)?|(figo|tumou?r)?(stage|grade)|figo|batch|class|label|group|target"
    r"|diagnosis|histology|debulking|chemotherapy|sex|gender|(vital)?status|event|dead|death|recurrence|(fu)?time"
    r"|fustat|(os|rfs|pfs|dfs|(overall)?survival|followup)(time|event|status)?(days|weeks|months|years)?|daysto[a-z]+"
    r"|outcome|response|condition|cluster|subtype|relapse|censor(ed)?|pfi|dss|dfi|y|rin|(tumou?r)?purity|lib(rary)?size|(total|mapped)reads"
)
# These are for the words of a name.
_CLINICAL_WORDS = frozenset(
    {"os", "pfs", "rfs", "dfs", "dss", "pfi", "dfi", "survival", "status", "event", "stage", "grade", "outcome"}
    | {"days", "months", "mths", "years", "yrs", "platinum", "recurrence", "relapse", "residual"}
)
_SUMMARY_WORDS = frozenset(
    {"mean", "means", "average", "avg", "median", "medians", "sums", "stdev", "stddev", "variance", "statistic"}
    | {"detected", "expressed"}
)
# SD a may be a patient with stable disease.
_DOUBTFUL_WORDS = frozenset(
    {"sd", "std", "se", "sem", "cv", "var", "iqr", "mad", "min", "max", "sum", "total", "ave", "ratio", "vs"}
    | {"fc", "lfc", "score", "rank", "stat", "tstat"}
)
_TEST_STATISTICS = frozenset({"t", "B", "F", "LR", "z", "Z", "W", "df", "p", "q"})


def is_label(name: str) -> bool:
    """Whether a column holds ids or facts about its rows, even where they are numbers."""
    key = name_key(name)
    return names_ids(name) or any(pattern.fullmatch(key) for pattern in (_ANNOTATION, _STATISTIC))


def names_ids(name: str) -> bool:
    """Whether a column's name says that it holds ids."""
    key = name_key(name)
    return key == "id" or any(pattern.fullmatch(key) for pattern in (FEATURE_ID, SAMPLE_ID))


def is_clinical(name: str) -> bool:
    """Whether a feature is a fact about the patient, which must not pass for a gene or sway the scale."""
    if _CLINICAL.fullmatch(name_key(name)):
        return True
    # OS-9 is a gene.
    return not (name.isalnum() or any(map(str.isdigit, name))) and not _CLINICAL_WORDS.isdisjoint(_words(name))


def summaries(header: list[str]) -> list[bool]:
    """Which columns, where samples are expected, are statistics over samples. MAX is a gene, and no sample.

    A name that could be a sample's counts only in a table that has other statistics, and never with a number in it.
    """
    sure, doubtful, tests, follows = [], [], set(), False
    for name in header:
        # GenomeStudio's AVG_Signal is a mean over one sample's beads.
        words, is_test = _words(name.replace("AVG_Signal", "")), bool(_STATISTIC.fullmatch(name_key(name)))
        # limma's t and B are known by where they stand, since a sample may be named B.
        follows = is_test or (follows and name in _TEST_STATISTICS and name not in tests)
        tests |= {name} if follows else set()
        sure.append(follows or not _SUMMARY_WORDS.isdisjoint(words) or name_key(name) in _DOUBTFUL_WORDS)
        doubtful.append(not _DOUBTFUL_WORDS.isdisjoint(words) and not any(map(str.isdigit, words)))
    return [is_sure or (is_doubtful and any(sure)) for is_sure, is_doubtful in zip(sure, doubtful, strict=True)]


def _words(name: str) -> list[str]:
    """Of ``log2FC``, ``meanTumor`` or ``Avg Count``."""
    return [word.casefold() for word in re.findall(r"(?i:log(?:2|10))|[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+", name)]
