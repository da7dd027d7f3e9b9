"""Tumours with planted subtypes, their survival, and a second assay of them."""

import zlib
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from ov_assets.demo.simulator import Biology, SimulatedCohort, simulate_cohort

HAZARD_RATIO = 2.0
"""Of the first planted subtype. The others have no bearing on survival."""
_CHANGE, _WITHIN = 2.4, 0.3
"""A planted module's activity: its difference between the groups, and its standard deviation within one."""


def simulate_tumours(
    biology: Biology, name: str, n: int, shares: tuple[float, ...] = (0.3, 0.45), seed: int = 0, **options: Any
) -> SimulatedCohort:
    """Patients in one independent two-way split for each share, which the sheet has as ``planted_1`` and so on.

    Each split raises one of the biology's modules. ``options`` are those of `simulate_cohort`.
    """
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), 1])
    planted = rng.random((n, len(shares))) < shares
    columns = {f"planted_{number}": np.where(each, "yes", "no") for number, each in enumerate(planted.T, 1)}
    return _with_subtypes(biology, name, planted, columns, rng, seed, options)


def simulate_groups(
    biology: Biology, name: str, n: int, shares: tuple[float, ...], seed: int = 0, **options: Any
) -> SimulatedCohort:
    """As `simulate_tumours`, but each patient is in one group: A, B and so on in the sheet's ``planted``."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), 1])
    groups = rng.choice(len(shares), n, p=shares)
    columns = {"planted": np.array(list(ascii_uppercase))[groups]}
    return _with_subtypes(biology, name, np.eye(len(shares), dtype=bool)[groups], columns, rng, seed, options)


def _with_subtypes(
    biology: Biology,
    name: str,
    planted: np.ndarray,
    columns: dict[str, np.ndarray],
    rng: np.random.Generator,
    seed: int,
    options: dict[str, Any],
) -> SimulatedCohort:
    """``planted`` is patients by the modules that are raised in them, and ``columns`` are for the sheet."""
    n, count = planted.shape
    damped = replace(biology, modules=biology.modules * np.where(biology.modules.columns < count, _WITHIN, 1))
    cohort = simulate_cohort(damped, name, n, 0, module_shifts=planted * _CHANGE / _WITHIN, seed=seed, **options)
    patient = pd.factorize(cohort.sheet.patient_id)[0]
    ages, is_suboptimal = cohort.sheet.age.groupby(patient).first().to_numpy(), rng.random(n) < 0.35
    log_hazard = np.log(HAZARD_RATIO) * planted[:, :1].sum(axis=1) + 0.02 * (ages - 60) + 0.3 * is_suboptimal
    death, last_seen = rng.exponential(60 / np.exp(log_hazard)), rng.uniform(24, 120, n)
    fields = {
        "grade": rng.choice([1, 2, 3], n, p=[0.05, 0.2, 0.75]),
        "debulking": np.where(is_suboptimal, "suboptimal", "optimal"),
        "os_months": np.minimum(death, last_seen).round(1),
        "vital_status": np.where(death < last_seen, "dead", "alive"),
        **columns,
    }
    return replace(cohort, sheet=cohort.sheet.assign(**{field: values[patient] for field, values in fields.items()}))


def with_platinum_status(tumours: SimulatedCohort) -> SimulatedCohort:
    """The second split raises the odds of resistance sevenfold, and suboptimal debulking nearly threefold."""
    rng, sheet = np.random.default_rng(zlib.crc32(tumours.name.encode())), tumours.sheet
    patient = pd.factorize(sheet.patient_id)[0]
    log_odds = -2 + 2 * (sheet.planted_2 == "yes") + (sheet.debulking == "suboptimal")
    is_resistant = log_odds > rng.logistic(size=patient.max() + 1)[patient]
    return replace(tumours, sheet=sheet.assign(platinum_status=np.where(is_resistant, "resistant", "sensitive")))


def simulate_mirna(
    tumours: SimulatedCohort, name: str, follows: str, n_features: int = 300, seed: int = 0
) -> SimulatedCohort:
    """One array for each patient, on which the first ten features follow one column of the sheet."""
    rng, patients = (
        np.random.default_rng([seed, zlib.crc32(name.encode())]),
        tumours.sheet.drop_duplicates("patient_id"),
    )
    values = rng.normal(rng.uniform(5, 12, (n_features, 1)), 0.8, (n_features, len(patients)))
    values[:10] += np.outer(np.resize([1.0, -1.0], 10), patients[follows] == "yes")
    sheet = pd.DataFrame({"sample_id": [f"{name}_A{row + 1:03}" for row in range(len(patients))]})
    features = pd.Index([f"sim-miR-{number + 1}" for number in range(n_features)], name="gene")
    matrix = pd.DataFrame(values.round(4), features, sheet.sample_id.to_list())
    return SimulatedCohort(name, matrix, sheet.assign(patient_id=patients.patient_id.array))
