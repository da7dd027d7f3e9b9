"""The counts that ``expect`` states. Public records get edited, and a recipe must not follow an edit silently."""

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.project.source_settings import Expected


def require_expected(name: str, samples: pd.DataFrame, expected: Expected | None) -> None:
    if expected is None:
        return
    patients = samples["patient_id"]
    counts = {
        "samples": len(samples),
        "patients": patients.nunique(),
        "deaths": patients[samples["os_event"].fillna(False)].nunique(),
        "recurrences": patients[samples["rfs_event"].fillna(False)].nunique(),
    }
    problems = [
        f"{count:,} {what}, not {wanted:,}"
        for what, count in counts.items()
        if (wanted := getattr(expected, what)) not in (None, count)
    ]
    if expected.diagnosis is not None:
        found = samples["diagnosis"].fillna("").str.casefold().value_counts().to_dict()
        stated = {value.casefold(): count for value, count in expected.diagnosis.items()}
        problems += [
            f'{found.get(value, 0):,} samples with diagnosis "{value}", not {stated.get(value, 0):,}'
            for value in stated | found
            if found.get(value, 0) != stated.get(value, 0)
        ]
    if problems:
        raise InputError(
            f"ov.toml, [cohorts.{name}]: the cohort is not as `expect` says. It has {listed(problems, 8)}. If its "
            "source has changed, mend `fields` and `expect`."
        )
