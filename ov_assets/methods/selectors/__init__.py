"""Feature selectors for scikit-learn that also rank their choice, so that one fit serves every smaller panel."""

from ov_assets.methods.selectors.hsic_lasso import HsicLasso
from ov_assets.methods.selectors.mrmr import Mrmr
from ov_assets.methods.selectors.svm_rfe import SvmRfe

__all__ = ["HsicLasso", "Mrmr", "SvmRfe"]
