import json
from pathlib import Path

import numpy as np

from ov_assets.methods.classifiers.fitted import Classifier
from ov_assets.studies.migrations import _name_means_and_sds, _nest_forests


def test_the_trees_of_format_1_give_exactly_the_scores_that_they_gave():
    stored = json.loads(Path(__file__).with_name("classifiers-format-1.json").read_text())
    classifiers = _name_means_and_sds(_nest_forests(stored))["classifiers"]
    assert {"xgboost", "lightgbm"} <= classifiers.keys()
    for name, fields in classifiers.items():
        assert Classifier(**fields).scores(np.array(stored["values"])).tolist() == stored["scores"][name]
