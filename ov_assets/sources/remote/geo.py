"""A GEO series. Its files are handed to the readers as it serves them, unless platforms are joined or parted."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed
from ov_assets.sources.formats.geo.samples import Record, sample_sheet
from ov_assets.sources.formats.geo.series_matrix import read_series_records
from ov_assets.sources.formats.geo.soft import read_soft_records
from ov_assets.sources.remote.addresses import SERVICES, geo_folder
from ov_assets.sources.remote.columns import downloaded_table
from ov_assets.sources.remote.downloads import Downloads, NotFound, Remote
from ov_assets.sources.remote.geo_platforms import ACCESSION_FILES, family_genes, platform_genes
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.tables.text import open_text

_WEB = SERVICES["GEO_WEB"]
_COUNTED_GENES = "Human.GRCh38.p13.annot.tsv.gz"


@dataclass(frozen=True)
class SeriesFile:
    """Enough of a series matrix or a family file to tell which other files are needed.

    Attributes:
        platforms: Those of its own samples.
        all_platforms: Those of the whole series.
    """

    path: Path
    platforms: list[str]
    all_platforms: list[str]
    has_values: bool

    @property
    def is_family(self) -> bool:
        return "_family.soft" in self.path.name


def geo_files(series: str, platform: str | None) -> dict[str, RemoteFile]:
    def expression(downloads: Downloads) -> Path | pd.DataFrame:
        files = series_files(downloads, series, platform)
        if files[0].has_values:
            return files[0].path
        if platform:
            return _counts_of(downloads, series, platform, _records(downloads, files, platform))
        return _counts(downloads, series)

    def probes(downloads: Downloads) -> Path | pd.DataFrame | None:
        file = series_files(downloads, series, platform)[0]
        if not file.has_values:
            url = f"{_WEB}/download/?format=file&type=rnaseq_counts&file={_COUNTED_GENES}"
            return downloads.get(Remote(_COUNTED_GENES, url, is_fixed=True))
        if file.is_family and len(file.platforms) == 1:
            return family_genes(downloads, file.platforms[0], file.path)
        return platform_genes(downloads, platform or file.platforms[0])

    def samples(downloads: Downloads) -> Path | pd.DataFrame:
        files = series_files(downloads, series, platform)
        platforms = sorted({each for file in files for each in file.platforms})
        if len(platforms) == 1:
            return files[0].path
        if not platform:
            readings = {"to make each platform a batch": line("fields.batch", "platform_id"), **_lines(platforms)}
            downloads.note(
                f"The samples of {series} on {listed(platforms, 20)} were joined. To tell them apart, write in the "
                f"cohort's table of ov.toml:{choices(readings)}"
            )
        sheet = sample_sheet(series, _records(downloads, files, platform))
        return pd.DataFrame({header: sheet.text(at) for at, header in enumerate(sheet.header)}, dtype="str")

    own = (f"{series}[-_]*",)
    return {
        "expression": RemoteFile(f"The series matrix of {series} or, for RNA-seq, NCBI's counts.", expression, own),
        "probes": RemoteFile("The genes of its platform.", probes, (*own, "GPL*", "Human.GRCh38*", *ACCESSION_FILES)),
        "samples": RemoteFile("Its samples' characteristics.", samples, own),
    }


def series_files(downloads: Downloads, series: str, platform: str | None) -> list[SeriesFile]:
    """The series matrix of one platform or, where GEO has made none, the family SOFT file.

    Where none is chosen, a sequencing series gives that of each platform, since NCBI counts them all alike.
    """
    folder = geo_folder("series", series)
    matrices = [_matrix(series, platform), _matrix(series, None)] if platform else [_matrix(series, None)]
    family = Remote(f"{series}_family.soft.gz", f"{folder}/soft/{series}_family.soft.gz")
    path = downloads.at_hand(*matrices, family)
    if not (path or platform) and len(known := _platforms_at_hand(downloads, series)) > 1:
        return _each_platform(downloads, series, known)
    try:
        path = path or downloads.get(*matrices)
    except NotFound as absence:
        listing = downloads.look_up(f"{folder}/matrix/")
        if offered := sorted(set(re.findall(rf"{series}-(GPL\d+)_series_matrix\.txt\.gz", listing))):
            if not platform:
                return _each_platform(downloads, series, offered)
            if platform in offered:
                raise
            raise _choose(series, offered) from None
        try:
            path = downloads.get(family)
        except NotFound:
            raise InputError(f"GEO has no public series {series}, it seems. Check the accession. {absence}") from None
    file = _outline(downloads, path)
    if (platform not in file.platforms) if platform else (file.has_values and len(file.platforms) > 1):
        raise _choose(series, file.platforms)
    return [file]


def _matrix(series: str, platform: str | None) -> Remote:
    name = f"{series}{f'-{platform}' if platform else ''}_series_matrix.txt.gz"
    return Remote(name, f"{geo_folder('series', series)}/matrix/{name}")


def _platforms_at_hand(downloads: Downloads, series: str) -> list[str]:
    """The series' platforms, without a request, if the matrix of one of them is there."""
    for platform in re.findall(r"GPL\d+", " ".join(downloads.names_at_hand(f"{series}-GPL*_series_matrix.*"))):
        if path := downloads.at_hand(_matrix(series, platform)):
            return _outline(downloads, path).all_platforms
    return []


def _each_platform(downloads: Downloads, series: str, platforms: list[str]) -> list[SeriesFile]:
    files = []
    for platform in platforms:
        files.append(_outline(downloads, downloads.get(_matrix(series, platform))))
        if files[-1].has_values and len(platforms) > 1:
            raise _choose(series, platforms)
    return files


def _lines(platforms: list[str]) -> dict[str, str]:
    return {f"to read only the samples on {platform}": line("platform", platform) for platform in platforms}


def _choose(series: str, platforms: list[str]) -> InputError:
    return InputError(
        f"{series} is on {listed(platforms, 20)}. Choose one in the cohort's table of ov.toml:"
        + choices(_lines(platforms))
    )


def _outline(downloads: Downloads, path: Path) -> SeriesFile:
    own: set[str] = set()
    others: set[str] = set()
    has_values = False
    with open_text(downloads.folder.root, downloads.shown(path), newline="\n") as text:
        for row in text:
            if row.startswith(("!Sample_platform_id", "!Series_platform_id")):
                (own if row.startswith("!Sample") else others).update(re.findall("GPL[0-9]+", row))
            elif row.startswith("!sample_table_begin"):
                has_values = True
            elif row.startswith("!series_matrix_table_begin"):
                _header, first_row, *_ = [*text.peek(2), "!", "!"]
                has_values = not first_row.startswith("!")
                break
    if not own:
        raise InputError(f"{downloads.shown(path)} names no platform, so it is not one of GEO's. Download it again.")
    return SeriesFile(path, sorted(own), sorted(own | others), has_values)


def _records(downloads: Downloads, files: list[SeriesFile], platform: str | None) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for file in files:
        read = read_soft_records if file.is_family else read_series_records
        records |= read(downloads.folder.root, downloads.shown(file.path))
    return {sample: it for sample, it in records.items() if not platform or ("platform_id", platform) in it}


def _counts(downloads: Downloads, series: str) -> Path:
    # The page that lists these files is behind a check for humans. The files are not.
    name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    try:
        path = downloads.get(Remote(name, f"{_WEB}/download/?type=rnaseq_counts&acc={series}&format=file&file={name}"))
    except NotFound:
        raise _without_counts(downloads, series, "it") from None
    downloads.note(f"The series matrix of {series} has no values, so NCBI's RNA-seq counts were used.")
    return path


def _counts_of(downloads: Downloads, series: str, platform: str, samples: Collection[str]) -> pd.DataFrame:
    """NCBI's one table has the samples of all platforms."""
    table = downloaded_table(downloads, _counts(downloads, series))
    if not (own := [name for name in table.header if name in samples]):
        raise _without_counts(downloads, series, f"its samples on {platform}")
    genes = pd.Index(table.text(0), name=table.header[0])
    return pd.DataFrame(table.values(table.columns(*own)), genes, own).reset_index()


def _without_counts(downloads: Downloads, series: str, samples: str) -> InputError:
    folder = f"{geo_folder('series', series)}/suppl/"
    names = sorted(set(re.findall(rf'href="({series}_[\w.%+-]+)"', downloads.look_up(folder))))
    readings = {f"if {name} is the matrix": line("expression", folder + name) for name in names}
    advice = f"Name it in the cohort's table of ov.toml:{choices(readings)}" if names else "Make it the `expression`."
    return InputError(
        f"the series matrix of {series} has no values, and NCBI has made no counts for {samples}. Find the "
        f"submitter's matrix among the supplementary files at {folder}. {advice}"
    )
