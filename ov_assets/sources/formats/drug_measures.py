"""What the header of a drug screen's column says: the measure, and whether it is a mean, a replicate or an error."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ov_assets.sources.tables.cells import name_key

Direction = Literal["higher", "lower"]


class Measure(NamedTuple):
    """``sensitive`` says which values mean sensitive. Concentrations are averaged and modelled as logs."""

    sensitive: Direction
    is_concentration: bool = False


MEASURES: dict[str, tuple[str, Direction | None]] = {
    "ActArea": (r"act(ivity)? ?area|\baac\b|\baoc\b|area (above|over)( the)? curve", "higher"),
    "IC50": ("ic ?50", "lower"),
    "AUC": (r"\bauc\b|area under( the)? curve", None),
    **{f"{dose.upper()}50": (f"{dose} ?50", "lower") for dose in ("ec", "gi", "gr", "lc", "ld")},
    "Amax": (r"\bamax\b|max ?activity", "lower"),
    "viability": ("viability", "lower"),
    "DSS": (r"\bs?dss\d?\b", "higher"),
    "inhibition": ("inhibition(?! ?conc)", "higher"),
}
"""In the order of preference, each with its pattern and its sensitive end. An AUC can be of viability or inhibition."""

_MINUS = re.compile(r"(?i)((?<![^\W_])[-−–—]|(?<![^(\[])[-−–—]\s+)(?=log|ln)|\bn(?=log(gi|lc|ic)50)")
"""A dash that joins two words, or stands between spaces, is no sign. NCI-60 writes the sign as in NLOGGI50."""
_PARTS = {
    "logarithm": r"\b(neg(ative)?|minus)? ?(ln|lg|log ?(2|10)?)\b|\bp(?= +@)",
    "unit": r"\b([munpμ]?g (per )?[mu]?l|[munpμ]?mol( l)?|[munpμ]?m|(micro|nano) ?molar|percent|pct)\b",
    "average": r"\b(mean|average|avg|geomean|geometric|median)\b",
    "spread": r"\b(sem?|s e m|s [de]|sd|std(ev|err)?|stddev|dev(iation)?|err(or)?|[lu]?ci ?\d*|[lu]cl|conf\w*|low(er)?"
    r"|upper|high|min|max|var(iance)?|cv|iqr|range|n|count|p ?val(ue)?|p|rmse|units?|flag|qualifier|relation)\b",
    "replicate": r"\b(rep(l|licate|eat)?|exp(t|eriment)?|run|trial|plate|bio ?rep|r|n(?=\d))( ?\d+| [a-h])?\b"
    r"|\b(1st|2nd|3rd|\dth|first|second|third|fourth)\b",
}
_FILLER = re.compile(r"\b(values?|of|in|the|for|response|cell)\b|@")
_TURNING = re.compile(r"neg|minus|invers|recipro|reduc|loss|decreas|above|sensitivity|^x\b|log(\d|\b)")
"""Words beside a measure's name that may turn it round, as in "viability loss". R writes a leading minus as X."""
_METHOD = re.compile(
    r"\d+(h|hrs?|d)?|[23]d|h|hrs?|hours?|d|days?|at|after|by|abs(olute)?|rel(ative)?|fitted|calculated|estimated|final"
    r"|assay|[mx]t[ts]|srb|wst\d?|cck\d?|ctg|atp|(cell)?titer(glo)?|glo|resazurin|(alamar|presto)(blue)?|blue|crystal"
    r"|violet|clonogenic|colony|formation|growth|proliferation|monolayer|spheroids?|drug"
)
_COMBINED = re.compile(r"(?i)\+(?!\s*/?-)|(?<![a-z])(plus|with|and|combo|combination|nab)(?![a-z])")


@dataclass(frozen=True)
class Heading:
    """The parts of one header. Each is empty where the header has none.

    Attributes:
        measure: A key of `MEASURES`.
        qualifier: The words that are left, such as ``48h``. Columns that differ in them measure different things.
        may_be_turned: The header's other words leave it open which end is sensitive.
    """

    measure: str
    logarithm: str
    unit: str
    average: str
    spread: str
    replicate: str
    qualifier: str
    may_be_turned: bool

    @property
    def is_half_dose(self) -> bool:
        """Whether it is a dose of half the effect, which a resistant line may never reach."""
        return self.measure.endswith("50")

    @property
    def is_negated(self) -> bool:
        return self.logarithm.startswith(("neg", "minus", "p"))

    @property
    def may_name_a_drug(self) -> bool:
        """Any word may, but for those that say how or when the response was measured."""
        return not all(map(_METHOD.fullmatch, self.qualifier.split()))

    @property
    def sensitive(self) -> Direction | None:
        if not self.measure or self.may_be_turned or (self.is_negated and not self.is_half_dose):
            return None
        return "higher" if self.is_negated else MEASURES[self.measure][1]

    @property
    def preference(self) -> tuple[int, ...]:
        return list(MEASURES).index(self.measure), not self.is_negated, not self.logarithm


def heading(header: str) -> Heading:
    text = re.sub(r"(?i)\bn\s*=\s*\d+|(±|\+/?-)\s*[a-z.]+", " ", _MINUS.sub(" neg", header))
    text = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z]{2})", " ", text).casefold()))
    measures, parts = [], {}
    for name, (pattern, _) in MEASURES.items():
        text, count = re.subn(pattern, " @ ", text)
        measures += [name] * bool(count)
    is_inverse = bool(re.match(r"\s*1\s*[-−–/]", header))
    for part, pattern in _PARTS.items():
        parts[part] = "".join(name_key(found[0]) for found in re.finditer(pattern, text)).replace("μ", "u")
        text = re.sub(pattern, " ", text)
    words = _FILLER.sub(" ", text).split()
    if words and not is_inverse and not parts["replicate"] and re.fullmatch(r"\d{1,2}|[a-h]|i{1,3}|iv", words[-1]):
        # The letter of "72 h" is a unit.
        parts["replicate"] = "" if words[-1] in "dh" and "".join(words[-2:-1]).isdigit() else words.pop()
    is_turned = is_inverse or len(measures) > 1 or bool(_TURNING.search(" ".join(words)))
    parts["logarithm"] = parts["logarithm"] or next((it for it in words if re.search(r"log\d*$", it)), "")
    return Heading(next(iter(measures), ""), **parts, qualifier=" ".join(words), may_be_turned=is_turned)


def with_carried_measures(headings: dict[int, Heading]) -> dict[int, Heading]:
    """In "IC50 rep 1, rep 2, mean", the measure goes on to the columns that follow."""
    carried = dict(headings)
    for at, it in headings.items():
        goes_on = not (it.measure or it.qualifier or it.spread) and (it.average or it.replicate[-1:].isdigit())
        if goes_on and (before := carried.get(at - 1)) and before.measure and not before.spread:
            carried[at] = replace(before, average=it.average, replicate=it.replicate)
    return carried


def with_true_replicates(headings: dict[int, Heading]) -> dict[int, Heading]:
    """Replicates count up from the start. A number on its own is an hour or a dose, and R2 is of the fit."""
    checked, labels = {}, {it.replicate.lstrip("0") or "1" for it in headings.values()}
    for at, it in headings.items():
        found = re.fullmatch(r"(r?)(\d+)", it.replicate)
        if found and not {f"{found[1]}{before}" for before in range(1, int(found[2]))} <= labels:
            checked[at] = replace(it, replicate="", qualifier=f"{it.qualifier} {it.replicate}".strip())
        else:
            checked[at] = it
    return checked


def without_drug(header: str, drug: str) -> str | None:
    """The rest of a header that names the drug in whole words, and not as a part of a combination. Else None."""
    letters = r"[\W_]*".join(map(re.escape, name_key(drug)))
    signed = _MINUS.sub(" neg", header)
    joined = "|".join(pattern.replace(r"\b", "") for pattern, _ in MEASURES.values())
    rest, count = re.subn(
        rf"(?i)(?:(?<![^\W_])|(?<=50)){letters}(?=[\W_]|$|(p|ln|log\d*)?({joined}))[-−–—]?", " ", signed
    )
    return rest if letters and count and not _COMBINED.search(rest) else None
