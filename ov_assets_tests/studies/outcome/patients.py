"""Small simulated cohorts for outcome studies: expression that says little, and copy number that says much."""

import numpy as np
import pandas as pd

from ov_assets_tests.projects import InMemory

GENES = [f"G{number:03}X" for number in range(120)]


def simulate(name, n=120, seed=0, effect=1.0):
    """The sheet and the assays, samples by features. ``burden`` is the number behind ``status`` and ``kind``."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"{name}{number:03}" for number in range(n)], name="sample_id")
    cause, age = rng.normal(size=n), rng.integers(40, 80, n)
    burden = effect * cause + 0.5 * rng.normal(size=n)
    levels = np.random.default_rng(99).uniform(4, 12, len(GENES))
    expression = levels + rng.normal(size=(n, len(GENES))) + 0.25 * np.outer(cause, np.arange(len(GENES)) < 15)
    copies = 0.3 * (rng.normal(size=(n, 30)) + np.outer(cause, np.arange(30) < 6))
    sheet = {
        "age": age,
        "site": rng.choice(["Ovary", "omentum"], n),
        "burden": (40 + 10 * burden).round(1),
        "status": np.select(
            [burden > 1.2, burden > 0.3, burden > -1.6], ["Refractory", "resistant", "SENSITIVE"], "n/e"
        ),
        "kind": pd.qcut(burden, 3, ["a", "b", "c"]),
    }
    assays = {"expression": pd.DataFrame(expression, ids, GENES), "copy_number": pd.DataFrame(copies, ids, GENES[:30])}
    return pd.DataFrame(sheet, ids), {assay: values.round(3) for assay, values in assays.items()}


def declare(root, name, sheet, assays):
    sheet.to_csv(root / f"{name}.csv")
    lines = [f"[cohorts.{name}]", f'samples = "{name}.csv"']
    for assay, values in assays.items():
        values.rename_axis(index=None, columns="gene").T.to_csv(root / f"{name}_{assay}.csv")
        lines.append(f'{"assays." * (assay != "expression")}{assay} = "{name}_{assay}.csv"')
    return "\n".join(lines) + "\n"


def study(root, keys, **cohorts):
    """The study "study", which learns from ``lab`` unless the keys say otherwise."""
    cohorts = cohorts or {"lab": simulate("lab")}
    tables = "".join(declare(root, name, *data) for name, data in cohorts.items())
    keys += '\ntrain = ["lab"]' * ("train =" not in keys)
    (root / "ov.toml").write_text(f'{tables}[studies.study]\nkind = "outcome"\nrepeats = 1\n{keys}\n')
    return InMemory(root)
