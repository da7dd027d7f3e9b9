"""A drug screen, patients and qPCR plates whose truth is known.

Each line and tumour has a hidden sensitivity. It shifts the planted genes, and sets the line's response to the drug
and the patient's hazard.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.demo.simulator import Biology, SimulatedCohort, simulate_biology, simulate_cohort

DRUG = "Simulaxel"
REFERENCE_GENE = "GAPDH"
_WELLS = [f"{row}{column}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]


@dataclass(frozen=True)
class Screen:
    """The biology's markers are the planted genes, each with its log2 change for one deviation of sensitivity."""

    biology: Biology
    seed: int = 0

    @classmethod
    def of(cls, n_genes: int = 1000, n_planted: int = 20, effect: float = 1.2, seed: int = 0) -> Self:
        return cls(simulate_biology(n_genes, n_planted, effect, seed), seed)

    def lines(self, name: str, count: int) -> tuple[SimulatedCohort, pd.DataFrame]:
        """Cell lines of three levels of sensitivity, and a screen in CCLE's layout that spells them another way."""
        matrix, sensitivity, rng = self._specimens(name, count, in_groups=True)
        numbers = np.arange(1, count + 1)
        names = [f"SIMOV{number}_OVARY" for number in numbers]
        areas = {DRUG: 4.7 + 1.1 * sensitivity + rng.normal(0, 0.2, count), "Placebol": rng.normal(1, 0.3, count)}
        screen = pd.concat(
            pd.DataFrame(
                {"Primary Cell Line Name": [f"Sim-OV-{n}" for n in numbers], "Compound": drug, "ActArea": area}
            )
            for drug, area in areas.items()
        )
        return SimulatedCohort(name, matrix.set_axis(names, axis=1), pd.DataFrame({"sample_id": names})), screen.round(
            4
        )

    def patients(self, name: str, count: int, log_hr: float = -0.6) -> SimulatedCohort:
        """``log_hr`` is for one deviation of sensitivity, in those who had chemotherapy."""
        matrix, sensitivity, rng = self._specimens(name, count)
        is_treated, is_suboptimal = rng.random(count) < 0.93, rng.random(count) < 0.4
        stage = rng.choice([1, 2, 3, 4], count, p=[0.08, 0.08, 0.66, 0.18])
        hazard = np.exp(log_hr * sensitivity * is_treated + 0.5 * is_suboptimal + 0.6 * (stage >= 3) - 0.7)
        relapse = 800 * rng.weibull(1.3, count) / hazard ** (1 / 1.3)
        death, lost = relapse + rng.exponential(650, count) / hazard**0.5, rng.uniform(1000, 3300, count)
        sheet = {
            "sample_id": matrix.columns,
            "age": rng.normal(60, 11, count).clip(25, 89).astype(int),
            "histology": rng.choice(["serous", "endometrioid", "clear cell"], count, p=[0.7, 0.15, 0.15]),
            "stage": stage,
            "grade": rng.choice([1, 2, 3], count, p=[0.12, 0.18, 0.7]),
            "debulking": np.where(is_suboptimal, "suboptimal", "optimal"),
            "chemotherapy": np.where(is_treated, "yes", "no"),
            "rfs_days": np.ceil(np.minimum(relapse, lost)),
            "rfs_event": (relapse < lost).astype(int),
            "os_days": np.ceil(np.minimum(death, lost)),
            "os_event": (death < lost).astype(int),
            "planted_sensitivity": sensitivity.round(3),
        }
        return SimulatedCohort(name, matrix, pd.DataFrame(sheet))

    def interactions(self) -> pd.DataFrame:
        """As STRING exports them: the planted genes around three hubs, among random pairs."""
        rng, genes, planted = np.random.default_rng(self.seed), self.biology.baseline.index, self.biology.markers.index
        hubs = genes.difference(planted)[:3]
        pairs = [*zip(planted, np.resize(hubs, len(planted)), strict=True), (hubs[0], hubs[1])]
        pairs += [*rng.choice(planted, (len(planted), 2)), *rng.choice(genes, (2 * len(genes), 2))]
        edges = pd.DataFrame(map(tuple, pairs), columns=["node1", "node2"])
        return edges.assign(combined_score=rng.uniform(0.4, 1, len(edges)).round(3))

    def _specimens(
        self, name: str, count: int, in_groups: bool = False
    ) -> tuple[pd.DataFrame, np.ndarray, np.random.Generator]:
        rng = np.random.default_rng([self.seed, *name.encode()])
        matrix = simulate_cohort(self.biology, name, 0, count, seed=self.seed).matrix
        sensitivity = rng.normal(np.resize([-1.2, 0, 1.2], count), 0.2) if in_groups else rng.normal(size=count)
        return (matrix + np.outer(self.biology.fold_changes, sensitivity)).round(4), sensitivity, rng


def write_plates(matrix: pd.DataFrame, folder: Path, seed: int = 0) -> None:
    """Run log2 values of genes by samples in duplicate, on as many 384-well plates as it takes, as QuantStudio exports.

    Each sample has its own amount of RNA and each plate its own shift. One well in 200 fails.
    """
    rng, targets = np.random.default_rng(seed), [*matrix.index, REFERENCE_GENE]
    cts = pd.concat([34 - matrix, pd.DataFrame(19.0, [REFERENCE_GENE], matrix.columns)]) + rng.normal(
        0, 1, matrix.shape[1]
    )
    each = (len(_WELLS) - len(targets)) // (2 * len(targets))
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, matrix.shape[1], each), start=1):
        ct = cts.iloc[:, start : start + each].T.stack().repeat(2) + rng.normal(0, 0.5)
        ct = (ct + rng.normal(0, 0.1, len(ct))).round(3).mask(lambda ct: (ct >= 40) | (rng.random(len(ct)) < 0.005))
        samples = ct.rename_axis(["Sample Name", "Target Name"]).reset_index(name="CT").assign(Task="UNKNOWN")
        wells = pd.concat([samples, pd.DataFrame({"Target Name": targets, "Task": "NTC"})])
        wells = wells.assign(CT=wells.CT.astype(object).fillna("Undetermined"))
        table = wells.set_axis(pd.Index(_WELLS[: len(wells)], name="Well Position")).to_csv(
            sep="\t", lineterminator="\n"
        )
        opening = (
            f"* Experiment Name = Simulated plate {number}\n* Endogenous Control = {REFERENCE_GENE}\n\n[Results]\n"
        )
        (folder / f"plate_{number}.txt").write_text(opening + table, encoding="utf-8", newline="\n")
