"""What a rerun needs and a reader must not see: settings that name patients, and checksums of patients' tables.

A plain digest would not do, since ids and classes are few enough to be guessed. They are encrypted, and the key is made
from the bytes of the local inputs, so whoever can open them has the patients' data already.
"""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cryptography.fernet import Fernet, InvalidToken
from pydantic import JsonValue, ValidationError

from ov_assets.orchestration.digests import files_below
from ov_assets.project.settings import Settings

Checksum = dict[str, str | list[float]]


class Sealed(Settings):
    """``settings`` has the withheld values in their order, and ``tables`` a checksum of each that is left out."""

    settings: list[JsonValue]
    tables: dict[str, Checksum]

    def locked(self, inputs: Iterable[Path]) -> str:
        return _cipher(inputs).encrypt(self.model_dump_json().encode()).decode()


def unlocked(token: str, inputs: Iterable[Path]) -> Sealed | None:
    """None if these are not the inputs that locked it."""
    try:
        return Sealed.model_validate_json(_cipher(inputs).decrypt(token.encode()))
    except (InvalidToken, ValidationError):
        return None


def checksum(rows: pd.DataFrame) -> Checksum:
    """By column. Sums of numbers, unlike their digest, can be compared to within rounding."""
    weights, found = 1 + np.cos(np.arange(len(rows))) / 2, Checksum()
    for name, column in rows.infer_objects().items():
        if pd.api.types.is_float_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
            finite = np.where(np.isfinite(values), values, 0)
            parts = finite.clip(0), -finite.clip(None, 0), ~np.isfinite(values)
            found[str(name)] = [float(weights @ part) for part in parts]
        else:
            found[str(name)] = hashlib.sha256(column.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
    return found


def _cipher(inputs: Iterable[Path]) -> Fernet:
    """Its hash is not the SHA-256 that the bundle gives of each input."""
    key, new = hashlib.blake2b(digest_size=32), partial(hashlib.blake2b, person=b"ov bundle")
    for path in inputs:
        for file in files_below(path) if path.is_dir() else [path]:
            with file.open("rb") as content:
                key.update(hashlib.file_digest(content, new).digest())
    return Fernet(urlsafe_b64encode(key.digest()))
