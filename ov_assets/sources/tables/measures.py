"""Several measures of each sample in one table, such as ``T1_count`` beside ``T1_FPKM``, of which one is read."""

import re
from collections import Counter, defaultdict

from ov_assets.project.matrix_settings import WrittenScale

_MEASURES: dict[str, tuple[str, WrittenScale | None]] = {
    "counts": (r"(?:(?:raw|read|expected|est|total|unique)[ _.]?)?(?:gene[ _.])?(?:counts?|reads)|raw", "counts"),
    "": ("", None),
    "TPM": ("tpm", "linear"),
    "FPKM": (r"[fr]pkm(?:[ _.-]?uq)?", "linear"),
    "CPM": (r"[cr]pm|reads_per_million\w*", "linear"),
    "normalised": (r"(?:tmm|norm(?:ali[sz]ed)?)(?:[ _.]?counts?)?|scaled_estimate", "linear"),
    "LFQ intensity": (r"(?:max)?lfq[ _.]intensity", "linear"),
    "intensity": (r"intensity|ibaq|(?:avg[ _.])?signal", "linear"),
    "log": (r"log2?(?:[ _.(]?(?:cpm|tpm|[fr]pkm)\)?)?|vst|rlog", "log2"),
    "coverage": (r"cov(?:erage)?|median_length_normalized", None),
}
"""The pattern and the scale of each, in the order of preference. A name without a measure stands second."""
_ANY = "|".join(f"(?:{pattern})" for pattern, _ in _MEASURES.values() if pattern)
_GAP = r"[ _.:|(-]+"
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<sample>)(?P<measure>{_ANY})",
        rf"(?P<sample>.+?){_GAP}(?P<measure>{_ANY})\)?",
        rf"(?P<measure>{_ANY}){_GAP}(?P<sample>.+?)\)?",
    )
]


def one_measure(names: list[str], scale: WrittenScale | None) -> tuple[dict[int, str], str]:
    """The positions to read, each with its sample's name, and the measure that they hold, if the names say.

    A name that is a measure alone gives an empty one. Names stay whole unless samples have several measures.

    Args:
        scale: The cohort's, which picks among the measures.
    """
    by_measure: dict[str, dict[int, str]] = defaultdict(dict)
    for at, name in enumerate(names):
        sample, measure = _split(name)
        by_measure[measure][at] = sample
    measured = Counter(sample for samples in by_measure.values() for sample in set(samples.values()))
    repeated = {sample for sample, count in measured.items() if count > 1}
    rivals = [measure for measure in _MEASURES if repeated.intersection(by_measure.get(measure, {}).values())]
    if len(repeated) <= len(measured) / 2:
        is_lone = list(measured) == [""] and len(names) == 1
        return {0: ""} if is_lone else dict(enumerate(names)), next(iter(by_measure)) if len(by_measure) == 1 else ""
    chosen = next((measure for measure in rivals if scale and _MEASURES[measure][1] == scale), rivals[0])
    # Without a measure in its name, and without a twin that has one, a column is a group's mean or the like.
    return {at: sample for at, sample in by_measure[chosen].items() if chosen or sample in repeated}, chosen


def _split(name: str) -> tuple[str, str]:
    if found := next(filter(None, (pattern.fullmatch(name) for pattern in _NAMED)), None):
        kinds = (kind for kind, (pattern, _) in _MEASURES.items() if re.fullmatch(pattern, found["measure"], re.I))
        return found["sample"], next(kinds)
    return name, ""
