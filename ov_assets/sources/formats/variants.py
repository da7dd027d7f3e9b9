"""What kind of alteration a cell of a table describes, in the words of MAF, cBioPortal, VEP, ANNOVAR or HGVS."""

import re

from ov_assets.sources.tables.cells import is_missing, name_key

MUTATION, COPY_NUMBER = "mutation", "copy number"
WILD_TYPE, UNKNOWN = "wild type", "unknown"
ASSAY_OF = dict.fromkeys(["truncating", "splice", "in frame", "missense", "mutation"], MUTATION) | dict.fromkeys(
    ["deletion", "amplification"], COPY_NUMBER
)
"""The kinds of alteration, the gravest first, each with the assay that finds it."""

_WORDS = {
    WILD_TYPE: "wt|wildtype|none|no|false|negative|noalteration|notaltered|diploid|neutral|gain|hetloss"
    "|shallow(del|deletion)|silent|synonymous(snv|coding)?|intron(ic)?|([35]|five|three)(prime)?(utr.*|flank)|utr[35]"
    "|igr|(linc|maturemi)?rna|ncrna.*|(up|down)stream(gene)?|int(er|ra)genic(region)?|(non)?coding(transcript)?exon"
    "|(nc|nmd|noncoding|coding)transcript|(start|stop)retained|incompleteterminalcodon|tfbindingsite"
    "|(tfbs|regulatoryregion)(ablation|amplification)?|splice(region|donor(region|5thbase)|polypyrimidinetract)",
    # vcf2maf writes Targeted_Region for any consequence that has no class in a MAF.
    UNKNOWN: "np|ns|nd|nt|unknown|not(profiled|sequenced|tested|done|determined|available)|couldnotdetermine"
    "|targetedregion|(coding)?sequence|exon(ic)?",
    "truncating": "nonsense.*|frameshift.*|nonstop.*|trunc.*|stop(gain|los[st]|codon).*|translationstartsite"
    "|start(los[st]|codon).*|initiatorcodon|denovostartoutofframe|transcriptablation|exonloss",
    "splice": "(essential)?splic(e|ing)(site)?(acceptor|donor)?(mutation|snp|ins|del)?",
    "in frame": "(disruptive|conservative)?inframe.*|nonframeshift.*|itd|denovostartinframe",
    "missense": "(conservative)?missense.*|nonsynonymous(snv|coding)?|rareaminoacid",
    "mutation": "mut|mutant|mutated|mutation|yes|true|(gene)?fusion|indel|proteinaltering"
    "|feature(elongation|truncation)|transcriptamplification",
    "deletion": "del|deletion|deleted|homdel|(deep|homozygous)del(etion)?",
    "amplification": "amp|amplification|amplified",
}
"""Patterns for `name_key`, without a last "variant". Ensembl's consequences of low impact count as wild type."""
_CHANGES = {
    "mutation": r"c\..+",
    WILD_TYPE: r"(p\.)?(([A-Z*]|[A-Z][a-z]{2})\d+(=|\3))",
    "splice": r".*\d_splice",
    "truncating": r"(p\.)?[A-Za-z*]+\d.*(fs.*|\*|Ter|\dX|ext.*|\?)|(p\.)?[A-Z]\d+X",
    "in frame": r"(p\.)?([A-Z][a-z]{0,2}\d\w*|[A-Z]+\d*|\d+_\d+)(del|ins|dup).*|(p\.)?\d+_\d+[A-Z]+>[A-Z]+",
    "missense": r"(p\.)?([A-Z]\d+[A-Z]|[A-Z][a-z]{2}\d+[A-Z][a-z]{2})",
}
_TERMS = re.compile(r"\w+_\w+(\s*[;,&|]\s*\w+_\w+)+")
_REMARK = re.compile(r"\([a-z_ ]+\)|\b(MUT|CNA):")


def kinds_in(text: str) -> list[str] | None:
    """Keys of `ASSAY_OF`, or `WILD_TYPE` or `UNKNOWN` alone. None if the text is not understood.

    Silent and non-coding variants, single gains and shallow deletions count as wild type.
    """
    text = _REMARK.sub("", text).strip()
    if whole := _word(text) if not re.search(r"[;,&|]", text) else None:
        return [whole]
    if is_missing(text):
        return [UNKNOWN]
    kinds = []
    for part in filter(None, map(str.strip, re.split(r"[;,&|]", text))):
        kinds += [word] if (word := _word(part)) else [_word(each) or _change(each) for each in part.split()]
    altered = [kind for kind in ASSAY_OF if kind in kinds]
    # A variant has all the consequences that are listed, so a new term takes nothing from one that is known.
    if not kinds or not (all(kinds) or (altered and _TERMS.fullmatch(text))):
        return None
    return altered or [UNKNOWN if UNKNOWN in kinds else WILD_TYPE]


def _word(text: str) -> str:
    key = name_key(text).removesuffix("variant")
    return next((kind for kind, pattern in _WORDS.items() if re.fullmatch(pattern, key)), "")


def _change(text: str) -> str:
    return next((kind for kind, pattern in _CHANGES.items() if re.fullmatch(pattern, text)), "")
