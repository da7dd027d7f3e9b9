"""What a sample is of: a primary malignant tumour, or something else. Every study asks here."""

import re
from collections.abc import Sequence

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.barcodes import barcode
from ov_assets.cohorts.clinical.headings import words_of
from ov_assets.errors import InputError, listed

PRIMARY, NORMAL, CELL_LINE = "primary", "normal", "cell line"

_DISEASE = r"(tumou?r|cancer|carcinoma|malignan|neoplas|lesion|disease)"
_NOT = r"\b(non ?|(no|not|without|never|free of|negative for) (\w+ ){0,2}?)"
_NEGATED_DETAIL = re.compile(rf"{_NOT}(metasta|recurr|relaps|serous|mucinous|epithelial|small|ascites)\w*")
# The first that fits counts.
_KINDS = {
    CELL_LINE: r"cell ?lines?|cell culture|organoid",
    "xenograft": r"xenograft|\bpdx\b",
    "borderline": r"border ?line|\b(lmp|[sm]?bot|sbt)\b|low malignan|atypical(ly)? proliferat",
    "benign": r"benign",
    "stroma": r"\bstroma\b|fibroblast",
    NORMAL: (
        rf"(?<!ab)normal|healthy|adjacent|\b(para|peri|juxta) ?{_DISEASE}|{_NOT}{_DISEASE}"
        rf"|{_DISEASE}\w* (free|negative)|\b(un|non ?)(affected|involved)"
    ),
    "precursor": rf"\bpre ?{_DISEASE}|in situ|intraepithelial|\bstic\b",
    "metastatic": r"metasta|ascites|effusion",
    "recurrent": r"recurr|relaps",
}
_BENIGN_LESION = re.compile(r"(adeno|fibro|myo|theco)ma\b|\b(cysts?|polyps?|mature teratoma)\b|endometrio(sis|ma)\b")
_MALIGNANT = re.compile(
    r"tumou?r(s|al|ous)?|cancer(s|ous)?|\w*(carcinoma|sarcoma)s?|malignan(t|cy)|serous|endometrioid|mucinous"
    r"|clear(cell)?|[hl]gs(o?c)?|e?oc|ovca|occc"
)
_CELLS = re.compile(r"\b(cells?|epitheli(al|um|a)|surface)\b")
"""Primary cells are fresh from any tissue, whereas a primary sample is a tumour."""
_HEALTHY_LINING = re.compile(
    r"(surface|tub(e|al)|fimbri\w+) (secretory )?epitheli(um|a|al cells?)\b|mesotheli(um|al cells?)\b"
)
_MARKS = {r"[(\[]\s*[-−–]\s*[)\]]": " negative ", r"\?|[-−–]\s*$|^\s*[-−–]|(?<=[a-z])[\s:=(]+0\)?$": " doubtful "}
"""Signs that deny the word before them, or may."""
_DETAIL = re.compile(
    r"primary|\d+|[a-c]|g|(i{1,3}|iv)[a-c]?|ovar(y|ies|ian)|fallopian|tub(e|al)|periton(eal|eum)|epitheli(al|um|a)|cells?|solid"
    r"|tissues?|samples?|specimens?|biops(y|ies)|human|patients?|high|low|grade|late|early|advanced|stage|figo|invasive"
    r"|papillary|seromucinous|mixed|(un|de)?differentiated|poorly|moderately|well|transitional|squamous|m[uü]llerian"
    r"|surface|nos|of|the|from|with|and|type|frozen|fresh|ffpe|bulk|laser|captured?|microdissected|lcm|component|left"
    r"|right|bilateral|untreated|treatment|chemo|naive|platinum|sensitive|resistant|refractory|breast|lung|colon"
    r"|colorectal|endometrial|uterine|cervical|gastric|pancreatic|prostate|ductal|lobular|infiltrating"
)
# These say what a sample is only as its diagnosis. In another column, "control" may be a trial's arm.
_LABELS = {
    NORMAL: re.compile(r".*\b(controls?|ctrl)\b.*|n|nt|nat|hc|h?ose|fte|.*surface epitheli(um|a)( ose)?"),
    "metastatic": re.compile("mets?"),
    PRIMARY: re.compile("t|mal|cases?|patients?"),
}
_OF_SOMETHING_ELSE = re.compile(
    r"\b(vital|death|cause|outcome|events?|follow|last|current|new|second\w*|other|prior|previous|history|family|mother"
    r"|sister|recur\w*|relaps\w*|progress\w*|response|cytolog\w*|wash\w*|ascites|fluid|nodes?|lymph|margins?|omentum"
    r"|contralateral|left|right|endometri\w+|appendix|section|(pre|intra) ?op\w*|imaging|ultrasound|ct|mri|predict\w*"
    r"|calls?|test|ca 125|matched|paired|reference|ch 2|m|metasta\w+|(tumou?r|cancer) status)\b"
)
_OF_COURSE = re.compile(r"(?i)free\b|^with\b|evidence")
_MOST_DESCRIPTIONS = 40
_MOST_CHOICES = 6
_OF_HISTOLOGY = (NORMAL, "benign", "borderline", "metastatic", CELL_LINE)
_OF_BARCODES = {"01": PRIMARY, "02": "recurrent", "06": "metastatic", "07": "metastatic", "10": NORMAL, "11": NORMAL}


def specimen_type(text: str) -> str | None:
    """What a description says that a sample is. It is a primary tumour only if every word is known and agrees.

    >>> [specimen_type(it) for it in ("High-grade serous carcinoma", "no cancer", "tumour margin")]
    ['primary', 'normal', None]
    """
    said = _NEGATED_DETAIL.sub("", _in_words(text))
    if kind := next((kind for kind, pattern in _KINDS.items() if re.search(pattern, said)), None):
        return kind
    if _BENIGN_LESION.search(said) and not re.search("carcinoma|sarcoma|cancer|malignan", said):
        return "benign"
    others = [word for word in said.split() if not _MALIGNANT.fullmatch(word)]
    is_malignant = len(others) < len(said.split())
    if not is_malignant and _HEALTHY_LINING.search(said):
        return NORMAL
    is_tumour = is_malignant or ("primary" in others and not _CELLS.search(said))
    return PRIMARY if is_tumour and all(map(_DETAIL.fullmatch, others)) else None


def _in_words(text: str) -> str:
    for mark, word in _MARKS.items():
        text = re.sub(mark, word, text)
    return " ".join(words_of(text))


def describes_specimens(header: str, cells: Sequence[str]) -> bool:
    """Whether a column's values plainly tell tumours from other specimens.

    The same words can tell a patient's course, or what was found elsewhere in her. Then its header or values say so.
    """
    distinct = set(cells)
    if len(distinct) > _MOST_DESCRIPTIONS or _OF_SOMETHING_ELSE.search(" ".join(words_of(header))):
        return False
    types = {text: specimen_type(text) for text in distinct if not _OF_COURSE.search(text)}
    known = [kind for text in cells if (kind := types.get(text))]
    return len(known) >= 0.8 * len(cells) and PRIMARY in known and not set(known) <= {PRIMARY, "recurrent"}


def type_of_diagnosis(text: str) -> str | None:
    """As `specimen_type`, and also for the labels of a study's groups, such as ``T`` or ``control``."""
    said = _in_words(text)
    return specimen_type(text) or next((kind for kind, label in _LABELS.items() if label.fullmatch(said)), None)


def agreed_type(descriptions: Sequence[pd.Series], ids: pd.Index | None = None) -> pd.Series:
    """Each sample's type by some columns, and by any TCGA barcodes among the ids. Any other type outranks primary."""
    types = [cells.map({text: specimen_type(text) for text in cells.dropna().unique()}) for cells in descriptions]
    if ids is not None:
        types.append(pd.Series([code and _OF_BARCODES.get(code.sample_type) for code in map(barcode, ids)], ids))
    agreed = []
    for said in zip(*types, strict=True):
        known = [kind for kind in said if isinstance(kind, str)]
        agreed.append(min(known, key=lambda kind: kind == PRIMARY, default=None))
    return pd.Series(agreed, types[0].index, dtype="string")


def why_not_primary(
    samples: pd.DataFrame, cohort: str, diagnoses: Sequence[str] | None, beside: Sequence[str] = ()
) -> pd.Series:
    """For each sample that is no primary malignant tumour, the reason.

    Args:
        diagnoses: The only values of ``diagnosis`` to keep. What the sheet says elsewhere still counts, unless such a
            value itself names another type, as ``borderline`` does.
        beside: The diagnoses of the study's other cohorts, which an advised list must not shut out.
    """
    diagnosis, histology, stated = (
        samples.reindex(columns=[field])[field].astype("string").fillna("").astype(object)
        for field in ("diagnosis", "histology", "specimen_type")
    )
    own = diagnosis.map({text: type_of_diagnosis(text) or "" for text in diagnosis.unique()})
    reasons = pd.Series(index=samples.index, dtype="str")
    reasons = reasons.mask(~stated.isin(["", PRIMARY]), 'its specimen_type is "' + stated + '"')
    if diagnoses is None:
        is_other = histology.map({text: specimen_type(text) in _OF_HISTOLOGY for text in histology.unique()})
        reasons = reasons.mask(is_other.astype(bool), 'its histology is "' + histology + '"')
    if not diagnosis.any():
        return reasons
    is_other = ~own.isin(["", PRIMARY])
    if diagnoses is None:
        is_selected = (own == PRIMARY) | (~is_other & (stated == PRIMARY))
        if (is_unclear := ~is_selected & ~is_other & (diagnosis != "") & reasons.isna()).any():
            known = [*diagnosis[is_selected].unique(), *(text for text in beside if type_of_diagnosis(text) == PRIMARY)]
            raise _unclear(cohort, diagnosis[is_unclear].unique().tolist(), known)
    else:
        is_selected = diagnosis.str.casefold().isin([name.casefold() for name in diagnoses])
        reasons = reasons.mask(is_other)
    wording = ('its diagnosis is "' + diagnosis + '"').where(diagnosis != "", "its diagnosis is not given")
    return reasons.where(is_selected | (reasons.notna() & ~is_other), wording)


def _unclear(cohort: str, unknown: list[str], known: list[str]) -> InputError:
    known = list(filter(None, dict.fromkeys(known)))
    readings = {"they are not": line("diagnoses", known)} if known else {}
    if 1 < len(unknown) <= _MOST_CHOICES:
        readings |= {f"only {text} is": line("diagnoses", [*known, text]) for text in unknown}
    return InputError(
        f'Cohort "{cohort}": it is not clear whether the diagnoses {listed(map(repr, unknown))} are primary malignant '
        "tumours. In the study's table of ov.toml, name those that are:"
        + choices(readings | {"they are": line("diagnoses", known + unknown)})
    )
