"""One vocabulary for the histotypes of ovarian carcinoma, from the words that sheets have for them."""

import re

from ov_assets.cohorts.clinical.headings import words_of

_TYPES = {
    "serous": r"(pap)?ser(ous)?|[hl]gs(o?c|ca|ec)?",
    "endometrioid": r"endo|endometri?oid|enoc",
    "clear cell": r"clear( ?cell)?|o?ccc|ccoc",
    "mucinous": r"muc(inous)?|moc",
    "seromucinous": r"sero ?mucinous",
    "undifferentiated": r"undiff(erentiated)?",
}
_CARCINOSARCOMA = r"carcinosarcoma|mmmt|mixed (m[uü]e?llerian|mesodermal)"
_GRADES = {"high-grade serous": r"high grade|hg|hgs\w*", "low-grade serous": r"low grade|lg|lgs\w*"}


def histotype(text: str) -> str | None:
    """Serous is high-grade or low-grade only where the text says so.

    >>> [histotype(it) for it in ("ser", "HGSOC", "clearcell", "serous and endometrioid", "non-serous")]
    ['serous', 'high-grade serous', 'clear cell', 'mixed', None]
    """
    said = re.sub(r"\bsero mucinous", "seromucinous", " ".join(words_of(text)))

    def says(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", said))

    if says(_CARCINOSARCOMA):
        return "carcinosarcoma"
    if says(r"non|or|not(?! otherwise)|versus|vs"):
        return None
    types = [name for name, pattern in _TYPES.items() if says(pattern)]
    if len(types) > 1 or says("mix(ed)?"):
        return "mixed"
    grades = [name for name, pattern in _GRADES.items() if says(pattern)]
    if types == ["serous"] and len(grades) == 1:
        return grades[0]
    return next(iter(types), "other" if said in ("other", "others") else None)
