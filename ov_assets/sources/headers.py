"""What the name of a matrix's row or column says that it holds. The patterns are for `name_key`."""

import re

from ov_assets.sources.cells import name_key

FEATURE_ID = re.compile(
    r"(gene|probe|probeset|feature|transcript|symbol|genesymbol|hugosymbol|hgncsymbol|ensembl|ensemblgene|entrez"
    r"|entrezgene|mirna|protein|reporter|locus)s?(id|name)?|idref"
)
SAMPLE_ID = re.compile(r"(sample|patient|specimen|subject|case|array|cellline|model|depmap)s?(id|name)?|barcode")
_ANNOTATION = re.compile(
    r"(gene|transcript)?(name|description|title|type|biotype|length|version)|notes?|comments?|effectivelength|width"
    r"|chr|chrom|chromosome(name)?|seqnames|cytoband|(gene)?(start|end)(position|bp)?|strand|.*gccontent|arrayaddressid"
)
# What limma, edgeR, DESeq2 and the arrays' scanners write beside the values.
_STATISTIC = re.compile(
    r"log2?(fc|foldchange|cpm)|foldchange|aveexpr|basemean|lfcse|stat|(adj)?[pq]val(ue)?|padj|fdr"
    r"|.*(detection(p|pval|pvalue)?|abscall|beadstd(err|ev)|avgnbeads|narrays|arraystdev)\d*"
)
# OS9, OSM and AGER are genes.
_CLINICAL = re.compile(
    r"age(at(initialpathologic)?diagnosis)?(years)?|(figo|tumou?r)?(stage|grade)|figo|batch|class|label|group|target"
    r"|diagnosis|histology|debulking|chemotherapy|sex|(vital)?status|event|dead|death|recurrence|(fu)?time|fustat"
    r"|(os|rfs|pfs|dfs|(overall)?survival|followup)(time|event|status)?(days|weeks|months|years)?|daysto[a-z]+"
)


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
    return _CLINICAL.fullmatch(name_key(name)) is not None
