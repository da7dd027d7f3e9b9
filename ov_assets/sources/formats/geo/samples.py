"""GEO's description of each sample, as a sample sheet."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import Table

Record = list[tuple[str, str]]
"""One sample's ``!Sample_`` lines in order, as key and value, such as ``("characteristics_ch1", "stage: III")``."""

_DESCRIBING = re.compile(r"(characteristics|source_name)_ch([12])")
_MIRRORED, _ENOUGH_PROBES = -0.3, 50


def sample_sheet(path: str, records: dict[str, Record]) -> Table:
    """A row for each accession. A characteristic is a column ``key:ch1``, and ``key`` too on the specimen's channel.

    Each cell is read by its own key, because GEO moves a sample's later cells up where it lacks one.
    """
    spelling: dict[str, str] = {}
    own: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    general: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (sample, record), specimen in zip(records.items(), _specimen_channels(records), strict=True):
        for key, value in record:
            facts = _facts(value) if key.startswith("characteristics_ch") else []
            for written, rest in facts:
                name, channel = spelling.setdefault(written.casefold(), written), key.removeprefix("characteristics_")
                for column in [name] * (channel == specimen) + [f"{name}:{channel}"]:
                    own[column][sample].append(rest)
            if value and not facts and key != "geo_accession":
                general[key][sample].append(value)
    # A characteristic named "status" or "type" says more than GEO's bookkeeping of the same name.
    taken = set(map(name_key, own))
    columns = {key: cells for key, cells in general.items() if name_key(key) not in taken} | own
    texts = (["; ".join(dict.fromkeys(filter(None, cells[it]))) for it in records] for cells in columns.values())
    return Table.of(path, ["geo_accession", *columns], [list(records), *texts])


def _facts(cell: str) -> list[tuple[str, str]]:
    """The keys and values of a characteristic. Older series put several in one cell, or write ``key=value``."""
    mark = ":" if ":" in cell else "="
    parts = cell.rstrip("; ").split(";")
    are_several = len(parts) > 1 and all(re.match(rf"\s*[^\W\d][^:=]*{mark}", part) for part in parts)
    pairs = (part.partition(mark) for part in (parts if are_several else [cell]))
    return [(name.strip(), value.strip()) for name, found, value in pairs if found and name.strip()]


def is_two_channel(records: dict[str, Record]) -> bool:
    return any(("channel_count", "2") in record for record in records.values())


def dye_swaps(path: str, records: dict[str, Record], matrix: pd.DataFrame) -> list[Finding]:
    """Where the reference changes channels, GEO does not say whether those ratios were inverted. Their genes do."""
    is_second = np.array(_specimen_channels(records)) == "ch2"
    if is_second.all() or not is_second.any():
        return []
    where = f"specimen is on channel 1 of {(~is_second).sum():,} arrays and on channel 2 of {is_second.sum():,}"
    profiles = pd.concat([matrix[side].median().reset_index(drop=True) for side in (is_second, ~is_second)], axis=1)
    if profiles.corr("spearman", min_periods=_ENOUGH_PROBES).iloc[0, 1] < _MIRRORED:
        raise InputError(
            f"{path}: the {where}, and the two sets' ratios run opposite ways. Give as `expression` a matrix in which "
            "all are specimen over reference, and this file as `samples`."
        )
    message = (
        f"The {where}. The values were taken as given: check in the series' data_processing that all are specimen "
        "over reference."
    )
    return [Finding("scale", "warning", message)]


def _specimen_channels(records: dict[str, Record]) -> list[str]:
    """A common reference is described alike on most arrays, and at less length than the specimens."""
    described = [
        [
            tuple(value for key, value in record if value and (it := _DESCRIBING.fullmatch(key)) and it[2] == channel)
            for channel in "12"
        ]
        for record in records.values()
    ]
    counts = Counter(description for pair in described for description in pair if description)
    if not any(second for _, second in described):
        return ["ch1"] * len(described)
    variety = [(len({pair[at] for pair in described}), sum(len(pair[at]) for pair in described)) for at in (0, 1)]
    usual = "ch2" if variety[1] > variety[0] else "ch1"
    reference = next((it for it in counts if all((it == one) != (it == two) for one, two in described)), None)
    if reference is None or len(counts) < 3:
        return [usual] * len(described)
    return ["ch2" if first == reference else "ch1" for first, _ in described]
