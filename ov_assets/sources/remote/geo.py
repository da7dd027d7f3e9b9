"""GEO. Its files are handed to the readers as it serves them."""

import re
from pathlib import Path

from ov_assets.errors import InputError, listed
from ov_assets.sources.remote.addresses import SERVICES
from ov_assets.sources.remote.downloads import Downloads, NotFound, Remote
from ov_assets.sources.remote.supply import Supply
from ov_assets.sources.text import open_text

_FILES, _WEB = SERVICES["GEO_FILES"], SERVICES["GEO_WEB"]
_COUNTED_GENES = "Human.GRCh38.p13.annot.tsv.gz"


def geo_supplies(series: str, platform: str | None) -> dict[str, Supply]:
    def expression(downloads: Downloads) -> Path:
        path = series_file(downloads, series, platform)
        return path if _outline(downloads, path)[1] else _counts(downloads, series)

    def probes(downloads: Downloads) -> Path | None:
        path = series_file(downloads, series, platform)
        platforms, has_values = _outline(downloads, path)
        if has_values:
            has_own_table = "_family.soft" in path.name and len(platforms) == 1
            return None if has_own_table else _platform_table(downloads, platform or platforms[0])
        url = f"{_WEB}/download/?format=file&type=rnaseq_counts&file={_COUNTED_GENES}"
        return downloads.get(Remote(_COUNTED_GENES, url, is_fixed=True))

    own = (f"{series}[-_]*",)
    return {
        "expression": Supply(f"The series matrix of {series} or, for RNA-seq, NCBI's counts.", expression, own),
        "probes": Supply("The genes of its platform.", probes, (*own, "GPL*", "Human.GRCh38*")),
        "samples": Supply("Its samples' characteristics.", lambda it: series_file(it, series, platform), own),
    }


def platform_supply(platform: str) -> Supply:
    return Supply(f"GEO's annotation of {platform}.", lambda it: _platform_table(it, platform), (f"{platform}.*",))


def series_file(downloads: Downloads, series: str, platform: str | None) -> Path:
    """The series matrix of one platform or, where GEO has made none, the family SOFT file."""
    folder = _folder("series", series)

    def matrix(stem: str) -> Remote:
        return Remote(f"{stem}_series_matrix.txt.gz", f"{folder}/matrix/{stem}_series_matrix.txt.gz")

    matrices = [matrix(f"{series}-{platform}"), matrix(series)] if platform else [matrix(series)]
    family = Remote(f"{series}_family.soft.gz", f"{folder}/soft/{series}_family.soft.gz")
    try:
        path = downloads.at_hand(*matrices, family) or downloads.get(*matrices)
    except NotFound as absence:
        listing = downloads.look_up(f"{folder}/matrix/")
        if offered := sorted(set(re.findall(rf"{series}-(GPL\d+)_series_matrix\.txt\.gz", listing))):
            if platform in offered:
                raise
            raise _choose(series, offered) from None
        try:
            path = downloads.get(family)
        except NotFound:
            raise InputError(f"GEO has no public series {series}, it seems. Check the accession. {absence}") from None
    platforms = _outline(downloads, path)[0]
    if (platform and platform not in platforms) or (not platform and len(platforms) != 1):
        raise _choose(series, platforms)
    return path


def _choose(series: str, platforms: list[str]) -> InputError:
    if not platforms:
        return InputError(f"the file of {series} names no platform, so it is not one of GEO's. Download it again.")
    return InputError(f'{series} is on {listed(platforms, 20)}. Choose one, as in: platform = "{platforms[0]}"')


def _outline(downloads: Downloads, path: Path) -> tuple[list[str], bool]:
    """The samples' platforms, and whether any sample has values: enough to tell which other files are needed."""
    platforms: set[str] = set()
    has_values = False
    with open_text(downloads.folder.root, downloads.shown(path), newline="\n") as text:
        for line in text:
            if line.startswith("!Sample_platform_id"):
                platforms.update(re.findall("GPL[0-9]+", line))
            elif line.startswith("!sample_table_begin"):
                has_values = True
            elif line.startswith("!series_matrix_table_begin"):
                _header, first_row, *_ = [*text.peek(2), "!", "!"]
                has_values = not first_row.startswith("!")
                break
    return sorted(platforms), has_values


def _platform_table(downloads: Downloads, platform: str) -> Path:
    """NCBI's own annotation, which is newer and in one layout, or else the submitter's table."""
    return downloads.get(
        Remote(f"{platform}.annot.gz", f"{_folder('platforms', platform)}/annot/{platform}.annot.gz"),
        Remote(f"{platform}.txt", f"{_WEB}/query/acc.cgi?targ=self&acc={platform}&form=text&view=data"),
    )


def _counts(downloads: Downloads, series: str) -> Path:
    # The page that lists these files is behind a check for humans. The files are not.
    name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    try:
        path = downloads.get(Remote(name, f"{_WEB}/download/?type=rnaseq_counts&acc={series}&format=file&file={name}"))
    except NotFound:
        raise InputError(
            f"the series matrix of {series} has no values, and NCBI has made no counts for it. Find the submitter's "
            f'matrix among the supplementary files at {_folder("series", series)}/suppl/, and add expression = "URL" '
            "to the cohort."
        ) from None
    downloads.note(f"The series matrix of {series} has no values, so NCBI's RNA-seq counts were used.")
    return path


def _folder(section: str, accession: str) -> str:
    bucket = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"{_FILES}/{section}/{bucket}/{accession}"
