"""What is cached of one patient's scan, so that it is read only once."""

import io
import json
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ov_assets.findings import Finding

TUMOUR = "tumour"


@dataclass(frozen=True)
class Measured:
    """It names no patient, so it serves whichever row lists the same files.

    Attributes:
        features: Regions by features. ``second`` has those of the second reader's mask, if there is one.
        facts: Its row of the table ``scans``.
        findings: They go on from the patient's name.
        view: One slice, as grey levels and as habitats.
        habitats: The content of a NIfTI file.
    """

    features: pd.DataFrame
    second: pd.DataFrame
    facts: dict[str, Any]
    findings: list[Finding]
    view: np.ndarray
    habitats: bytes = b""

    def to_bytes(self) -> bytes:
        frames = {"features": self.features, "second": self.second}
        axes = {name: [list(axis) for axis in frame.axes] for name, frame in frames.items()}
        text = json.dumps([axes, self.facts, list(map(asdict, self.findings))])
        arrays: dict[str, Any] = {name: frame.to_numpy(float) for name, frame in frames.items()}
        arrays |= {"text": np.frombuffer(text.encode(), np.uint8), "habitats": np.frombuffer(self.habitats, np.uint8)}
        np.savez_compressed(content := io.BytesIO(), view=self.view, **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            axes, facts, findings = json.loads(arrays["text"].tobytes())
            features, second = (pd.DataFrame(arrays[name], *axes[name]) for name in ("features", "second"))
            findings = [Finding(**fields) for fields in findings]
            return cls(features, second, facts, findings, arrays["view"], arrays["habitats"].tobytes())
