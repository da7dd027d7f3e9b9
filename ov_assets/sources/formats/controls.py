"""Rows that stand among the genes in any format, but measure no gene of the sample."""

from dataclasses import replace

from ov_assets.sources.assay import Assay

_TALLIES = (
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|__[a-z_]+"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_SPIKE_INS = (
    r"g?(Spikein_)?ERCC[-_.]\d{5}\b.*|SIRV\d+"  # RNA-seq
    r"|(POS|NEG|LIG_POS|LIG_NEG)_[A-H]\b.*|NegProbe.*"  # NanoString
    r"|AFFX-(r2-\w\w-)?(Bio|Cre|Dap|Lys|Phe|Thr|Trp).*"  # Affymetrix
)

_CONTROL_CLASSES = r"(positive|negative|ligation|spikein|binding|purification|reserved|message).*"


def without_controls(assay: Assay) -> Assay:
    """They could enter a panel, and would count in a library's size."""
    is_tally = assay.matrix.columns.str.fullmatch(_TALLIES)
    if is_tally.any():
        assay = replace(assay, label=f"{assay.label} counts").without_features(is_tally, "tallies of unassigned reads")
    names = assay.matrix.columns
    is_control = names.str.fullmatch(_SPIKE_INS, case=False)
    if assay.classes:
        is_control |= names.map(lambda name: assay.classes.get(name, "")).str.fullmatch(_CONTROL_CLASSES, case=False)
    controls = assay.matrix.loc[:, is_control] if is_control.any() else None
    return replace(assay, controls=controls).without_features(is_control, "spike-in controls")
