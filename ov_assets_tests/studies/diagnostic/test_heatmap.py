import re

import numpy as np
import pandas as pd

from ov_assets.studies.core import Dataset
from ov_assets.studies.core.dataset import EXPRESSION
from ov_assets.studies.diagnostic.data_steps import expression_heatmap
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.results import Results


def test_the_heatmap_has_the_smallest_p_values_whatever_their_fold_change():
    genes = [f"GENE{number}" for number in range(50)]
    tests = pd.DataFrame({"gene": genes, "log2_fc": [2, 0.3] * 25, "p_value": np.logspace(-20, -5, 50), "fdr": 0.001})
    samples = pd.DataFrame({"is_positive": [True, False] * 3, "truth": ["tumor", "healthy"] * 3, "cohort": "lab"})
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 50)), columns=genes)
    drawn = expression_heatmap(
        Dataset(samples=samples, assays={EXPRESSION: values}),
        Results(tables={"differential_expression": tests}),
        DiagnosticSettings(kind="diagnostic", train=["lab"]),
    )
    assert set(re.findall(r"GENE\d+", drawn.pictures["heatmap"].svg)) == set(genes[:40])
