"""The error rates of the checks on new samples that docs/reference/accuracy.md gives. `pytest -s` prints them."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.normalization import RankReference
from ov_assets.studies.shared.scoring.direction import require_file_direction
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.flags import UNCLEAR
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler
from ov_assets.studies.shared.scoring.transfer import LEAST_HOLDING, share_holding, shifted_samples
from ov_assets.studies.versions import load_model
from ov_assets_tests.studies.prognostic import test_study as prognostic
from ov_assets_tests.studies.subtypes.running import DISCOVERY, local, run

pytestmark = pytest.mark.slow

ABUNDANCES = (
    "cohorts/E-MTAB-386 cohorts/GSE12470 cohorts/GSE14764 cohorts/TCGA-881-genes assays/TCGA-OV outcomes/GSE26712 "
    "outcomes/GSE6822 outcomes/GSE146963-paired-NACT outcomes/GSE146965-multisite outcomes/GSE158508-platelets "
    "outcomes/GSE201600-paired-NACT outcomes/GSE227100-paired-NACT outcomes/GSE165897-pseudobulk"
)
RATIOS = "cohorts/GSE51088 cohorts/GSE8842 cohorts/four-cohorts-rfs outcomes/GSE12418"


def expression(data, folder):
    probes = {"probes": f"{folder}/features.tsv.gz"} if (data / folder / "features.tsv.gz").exists() else {}
    return local(data, "real", expression=f"{folder}/expression.tsv.gz", **probes).expression


@pytest.fixture(scope="module")
def training(reference_data):
    files = {"expression": "cohorts/GSE38666/expression.tsv.gz", "probes": "reference/GPL570_probe_to_gene.tsv.gz"}
    values = local(reference_data, "training", **files).expression
    ranks = RankReference.fit(values.to_numpy(), np.ones(len(values)), np.zeros(len(values)))
    return Features(list(values.columns)).with_profile([values]), RankScaler(ranks)


def is_refused(values, features):
    try:
        require_file_direction(values, values, features.profile, [])
    except InputError:
        return True
    return False


@pytest.mark.parametrize("folder", [*ABUNDANCES.split(), *RATIOS.split()])
def test_log2_ratios_and_delta_ct_are_told_apart(reference_data, training, folder):
    features, scaler = training
    values = features.of(expression(reference_data, folder))
    flags = scaler.scaled(values.reindex(columns=features.genes), same_reference=False).flags
    alone = sum(is_refused(values[row : row + 1], features) for row in range(min(len(values), 30)))
    print(folder, flags.value_counts().to_dict(), "refused alone:", alone)
    assert not is_refused(values, features)
    assert not is_refused((values - values.mean()) / values.std(), features)
    if folder in RATIOS:
        assert (flags != "").all()
        unlogged = scaler.scaled(2 ** values.reindex(columns=features.genes), same_reference=False).flags
        print("unlogged", unlogged.value_counts().to_dict())
        assert (unlogged != "").mean() > 0.95
    else:
        assert "ratios" not in set(flags)
        assert (flags == "").mean() > 0.98
        assert is_refused(15 - values, features)


@pytest.fixture(scope="module")
def cohorts(reference_data):
    return {
        it.name: local(reference_data, it.name, expression=f"{it}/expression.tsv.gz", samples=f"{it}/clinical.tsv.gz")
        for it in sorted((reference_data / "subtype-cohorts").iterdir())
    }


@pytest.fixture(scope="module", params=["consensus", "risis", "prognostic"])
def scaled(request, cohorts):
    """A predictor that learned from TCGA, and each cohort under its names."""
    train, keys = [cohorts["TCGA"]], {"split_genes": 30, "resamples": 6, "starts": 20}
    if request.param == "prognostic":
        train += [cohorts["GSE9891"], cohorts["GSE26712"]]
        outputs = prognostic.run(train, only={"training_set", "patients", "risk_score", "model"})
    else:
        keys = keys if request.param == "risis" else {"method": "consensus", "groups": 4, "resamples": 20}
        outputs = run(train, only=DISCOVERY | {"groups"}, **keys)
    model = load_model(outputs["model"].model)
    return model.predictors[model.lead], {name: model.expression_of(cohort) for name, cohort in cohorts.items()}


def test_the_guard_on_a_reference_over_all_pairs_of_cohorts(scaled):
    predictor, values = scaled
    statistics, rows = {name: predictor.statistics(each) for name, each in values.items()}, []
    for file, reference in permutations(values, 2):
        own, given = (predictor.scored(statistics[it].scaled(values[file])).call for it in (file, reference))
        holding = (given == own)[own != UNCLEAR].groupby(own).mean().mean()
        files = {"whole": values[file], "five": values[file][:5], "one": values[file][:1]}
        accepted = {it: share_holding(files[it], statistics[reference], predictor) >= LEAST_HOLDING for it in files}
        rows.append({"holds": holding >= LEAST_HOLDING, "pairs": 1, **accepted})
    accepted = pd.DataFrame(rows).groupby("holds").sum()
    print(accepted)
    shares = accepted.div(accepted.pairs, axis=0)
    assert shares.whole[True] > 0.95
    assert shares.whole[False] < 0.05
    assert shares.one[False] < 0.2


def test_selected_patients_of_the_references_own_platform_are_accepted(scaled):
    predictor, values = scaled
    files, singles = [], []
    for each in (it for it in values.values() if len(it) >= 75):
        statistics, others = predictor.statistics(each[::2]), each[1::2]
        for _, rows in others.groupby(predictor.scored(statistics.scaled(others)).call):
            files.append(share_holding(rows, statistics, predictor) < LEAST_HOLDING)
        singles += [share_holding(others[at : at + 1], statistics, predictor) < LEAST_HOLDING for at in range(30)]
    print(f"Refused: {sum(files)} of {len(files)} files of one class, {sum(singles)} of {len(singles)} patients")
    assert np.mean(files) < 0.1
    assert np.mean(singles) < 0.05


def test_few_sound_samples_of_an_accepted_file_lose_their_score(scaled):
    predictor, values = scaled
    statistics = {name: predictor.statistics(each) for name, each in values.items()}
    files = {
        "own platform": [(it[1::2], predictor.statistics(it[::2])) for it in values.values() if len(it) >= 75],
        "another cohort": [(values[file][:60], statistics[reference]) for file, reference in permutations(values, 2)],
    }
    for name, pairs in files.items():
        accepted = [it for it in pairs if share_holding(*it, predictor) >= LEAST_HOLDING]
        lost, count = sum(len(shifted_samples(*it, predictor)) for it in accepted), sum(len(it[0]) for it in accepted)
        print(f"Against {name}, no score for {lost} of {count} samples")
        assert lost <= 0.05 * count
