"""TCGA's barcodes: ``TCGA-site-participant-sample-portion-plate-centre``, or any start of that down to the patient."""

import re
from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from ov_assets.findings import Finding

_BARCODE = re.compile(
    r"TCGA[-._](\w\w)[-._]([A-Z0-9]{4})(?![A-Z0-9])"
    r"(?:[-._](\d\d)([A-Z])?(?:[-._](\d\d)([A-Z])?(?:[-._]([A-Z0-9]{4})(?:[-._](\d\d))?)?)?)?"
)
_PRIMARY = ("01", "03")
_TYPES = {"02": "a recurrence", "06": "a metastasis", "10": "normal blood", "11": "normal tissue"}


class Barcode(NamedTuple):
    """A part is empty where the barcode was shortened."""

    patient: str
    sample_type: str
    vial: str
    portion: str
    analyte: str
    plate: str
    centre: str

    @property
    def is_primary(self) -> bool:
        return self.sample_type in ("", *_PRIMARY)

    @property
    def preference(self) -> tuple[object, ...]:
        """The Broad's rule for RNA: analyte H, then R, then T; next the later plate; last the highest barcode."""
        return self.is_primary, {"H": 3, "R": 2, "T": 1}.get(self.analyte, 0), self.plate, tuple(self)


def barcode(name: str) -> Barcode | None:
    """The barcode within a name, whatever its case and its separators."""
    if found := _BARCODE.search(name.upper()):
        site, participant, *rest = found.groups("")
        return Barcode(f"TCGA-{site}-{participant}", *rest)
    return None


def pair_barcodes(ids: list[str], samples: list[str]) -> dict[str, str]:
    """For each sample, the most specific of a sheet's ids that is its barcode, shortened or lengthened."""
    by_patient = defaultdict(list)
    for text in dict.fromkeys(ids):
        if code := barcode(text):
            by_patient[code.patient].append((code, text))
    pairs = {}
    for sample in samples if by_patient else ():
        if own := barcode(sample):
            fitting = [
                (sum(bool(a and b) for a, b in zip(own, code, strict=True)), code.preference, text)
                for code, text in by_patient[own.patient]
                # A column named after the patient alone holds her tumour.
                if all(a == b or not (a and b) for a, b in zip(own, code, strict=True))
                and (own.sample_type or code.is_primary)
            ]
            if fitting:
                pairs[sample] = max(fitting)[-1]
    return pairs


def by_specimen(names: list[str]) -> dict[str, str]:
    """The names by what two assays share of them. Of a specimen's aliquots, the preferred one stays.

    The RNA and the DNA of a tumour differ after its sample type. A patient's barcode alone stands for her tumour.
    """
    chosen: dict[str, tuple[tuple[object, ...], str]] = {}
    for name in names:
        code = barcode(name)
        key, claim = (f"{code.patient}-{code.sample_type or '01'}", code.preference) if code else (name, ())
        chosen[key] = max(chosen.get(key, (claim, name)), (claim, name))
    return {key: name for key, (_, name) in chosen.items()}


def surplus_samples(diagnosis: pd.Series) -> list[Finding]:
    """A finding for each TCGA sample to leave out: repeat aliquots, and whatever could pass for a primary tumour.

    Args:
        diagnosis: Of each sample, by its id. A normal or a recurrence stays if no primary tumour has its diagnosis.
    """
    codes = {sample: code for sample in diagnosis.index if (code := barcode(sample))}
    primary = [sample for sample, code in codes.items() if code.is_primary]
    is_told_apart = diagnosis.notna() & ~diagnosis.isin(diagnosis[primary].dropna())
    findings, chosen = [], dict[tuple[str, str], str]()
    for sample, code in sorted(codes.items(), key=lambda item: item[1].preference, reverse=True):
        if primary and not code.is_primary and not is_told_apart[sample]:
            what = f"{_TYPES.get(code.sample_type, 'no primary tumour')} (type {code.sample_type})"
            reason = f"it is {what}, and no diagnosis in the sheet tells it from the primary tumours"
        elif (preferred := chosen.setdefault((code.patient, code.sample_type), sample)) != sample and code.sample_type:
            reason = f"it is another aliquot of {preferred}"
        else:
            continue
        findings.append(Finding("tcga_samples", "info", f"{sample} was left out: {reason}.", sample_id=sample))
    return sorted(findings, key=lambda finding: str(finding.sample_id))
