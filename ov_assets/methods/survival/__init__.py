"""Time-to-event statistics.

``days`` and ``events`` are arrays with one entry a patient. ``strata`` name each patient's cohort: patients are then
compared within one only.
"""

from ov_assets.methods.survival.concordance import c_index
from ov_assets.methods.survival.cox import CoxFit, cox
from ov_assets.methods.survival.curves import kaplan_meier, log_rank
from ov_assets.methods.survival.meta import meta_analysis

__all__ = ["CoxFit", "c_index", "cox", "kaplan_meier", "log_rank", "meta_analysis"]
