"""Feature selectors for scikit-learn that also rank their choice, so that one fit serves every smaller panel."""

from ov_assets.methods.selectors.embedded import ForestImportance, LassoSelector
from ov_assets.methods.selectors.filters import CorrelationPruner, FTest, VarianceFilter
from ov_assets.methods.selectors.hsic_lasso import HsicLasso
from ov_assets.methods.selectors.mrmr import Mrmr
from ov_assets.methods.selectors.svm_rfe import SvmRfe

__all__ = [
    "CorrelationPruner",
    "FTest",
    "ForestImportance",
    "HsicLasso",
    "LassoSelector",
    "Mrmr",
    "SvmRfe",
    "VarianceFilter",
]
