"""A series matrix: a line for each fact about the samples, then their values."""

from pathlib import Path

from ov_assets.errors import InputError, listed
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import damaged
from ov_assets.sources.formats.geo.samples import Record, dye_swaps, is_two_channel, sample_sheet
from ov_assets.sources.tables.cells import is_count
from ov_assets.sources.tables.matrix_body import read_body, split_line
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import Text, open_text

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def read_series_matrix(root: Path, path: str) -> Assay:
    """The values and the samples. A sequencing series has no features."""
    # Only a line feed ends a line: summaries hold bare carriage returns.
    with open_text(root, path, newline="\n") as text:
        records = _records(text)
        header = split_line(next(iter(text), ""))
        samples = list(filter(None, header[1:]))
        if samples != list(records):
            raise damaged(path, f"line {text.line:,} does not name the samples of !Sample_geo_accession")
        probes, values = read_body(text, header, 1, len(samples), _END)
        for _ in text:  # A compressed file's checksum is at its very end.
            pass
    declared = {value for record in records.values() for key, value in record if key == "data_row_count"}
    # The table is the union of the samples' rows, so it may be longer than each but never shorter than all.
    if len(values) < min((int(count) for count in declared if is_count(count)), default=0):
        raise damaged(path, f"it has {len(values):,} rows, and data_row_count says {listed(sorted(declared))}")
    matrix = labelled(values, samples, probes.text(0))
    return Assay(
        matrix,
        "a GEO series matrix",
        sample_sheet(path, records),
        is_two_channel=is_two_channel(records),
        findings=dye_swaps(path, records, matrix),
    )


def read_series_samples(root: Path, path: str) -> Table:
    """The samples alone, without reading the values."""
    return sample_sheet(path, read_series_records(root, path))


def read_series_records(root: Path, path: str) -> dict[str, Record]:
    with open_text(root, path, newline="\n") as text:
        return _records(text)


def _records(text: Text) -> dict[str, Record]:
    lines = []
    for line in text:
        key, *cells = split_line(line)
        if key.lower() == _BEGIN:
            break
        if key.lower().startswith("!sample_"):
            lines.append((key.lower().removeprefix("!sample_"), cells))
            limits.check_matrix(text.path, len(cells), len(lines))
    else:
        raise damaged(text.path, f"it ends at line {text.line:,}, without {_BEGIN}")
    samples = list(filter(None, dict(lines).get("geo_accession", [])))
    if not samples:
        raise InputError(f"{text.path} has no line !Sample_geo_accession. Download the series matrix again.")
    if len(set(samples)) < len(samples):
        raise damaged(text.path, "!Sample_geo_accession names a sample twice")
    for key, cells in lines:
        if any(cells[len(samples) :]):
            raise damaged(text.path, f"!Sample_{key} has more cells than there are samples")
    return {sample: [(key, cells[at]) for key, cells in lines if at < len(cells)] for at, sample in enumerate(samples)}
