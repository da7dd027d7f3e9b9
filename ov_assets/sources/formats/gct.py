"""GCT, the format of GenePattern, GTEx and Morpheus, in its versions 1.2 and 1.3."""

from itertools import islice
from pathlib import Path

from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import damaged
from ov_assets.sources.tables.cells import is_count
from ov_assets.sources.tables.matrix_body import read_body, split_line
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import open_text


def read_gct(root: Path, path: str) -> Assay:
    """Version 1.3 may describe its samples in lines below the header, and its features in further columns."""
    with open_text(root, path) as text:
        _, sizes, header = (split_line(next(iter(text), "")) for _ in range(3))
        counts = " ".join(sizes).split()
        if len(counts) not in (2, 4) or not all(map(is_count, counts)):
            raise damaged(path, "line 2 does not give its numbers of rows and columns")
        height, width, about_features, about_samples = [*map(int, counts), 1, 0][:4]
        limits.check_matrix(path, width, height + about_samples)
        labels = 1 + about_features
        samples = list(filter(None, header[labels:]))
        if len(samples) != width or not width:
            raise damaged(path, f"line 2 announces {width:,} samples, and line 3 names {len(samples):,}")
        described = [split_line(line) + [""] * len(header) for line in islice(text, about_samples)]
        features, values = read_body(text, header, labels, width)
    if len(values) != height:
        raise damaged(path, f"line 2 announces {height:,} rows, and there are {len(values):,}")
    columns = [samples, *(row[labels : labels + width] for row in described)]
    sheet = Table.of(path, ["sample_id", *(row[0] for row in described)], columns) if described else None
    return Assay(labelled(values, samples, features.text(0)), "a GCT file", sheet, features)
