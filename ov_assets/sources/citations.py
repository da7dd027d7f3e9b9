"""How a paper names a source of data. Nothing here holds a folder's path, a login or a token."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from ov_assets.errors import InputError
from ov_assets.project.source_settings import SourceSettings
from ov_assets.sources.remote.addresses import is_url, public
from ov_assets.sources.remote.urls import MSIGDB_RELEASE, NAMED
from ov_assets.sources.tables.text import open_text

_CCLE = "Barretina et al. 2012, doi:10.1038/nature11003"
_TCGA_OV = "The Cancer Genome Atlas Research Network 2011, doi:10.1038/nature10166"
_GDC = "Grossman et al. 2016, doi:10.1056/NEJMp1607591"
_MSIGDB = f"MSigDB {MSIGDB_RELEASE} (Liberzon et al. {{}})"
_REFERENCES = {
    **{
        name: _MSIGDB.format("2011, doi:10.1093/bioinformatics/btr260") for name in NAMED if "msigdb" in NAMED[name].url
    },
    "hallmark": _MSIGDB.format("2015, doi:10.1016/j.cels.2015.12.004"),
    "hgnc": "HGNC's complete set",
    "til10": "quanTIseq's TIL10 (Finotello et al. 2019, doi:10.1186/s13073-019-0638-6)",
}
_HEADER_LINES = 200


def file_name(declared: str) -> str:
    """A path's last part, or a URL's and its host. A share link's secret may stand anywhere between."""
    if not is_url(declared):
        return Path(declared).name
    return f"{name_in_url(declared)} from {urlsplit(public(declared)).hostname}"


def name_in_url(url: str) -> str:
    """Its last part, if that is a file's name."""
    name = Path(urlsplit(public(url)).path.partition(";")[0]).name
    return name if Path(name).suffix else "a file"


def named_reference(declared: str) -> str | None:
    """What a short name of ``[reference]`` stands for."""
    return _REFERENCES.get(declared.casefold())


def public_source(settings: SourceSettings, root: Path, paths: Iterable[str]) -> str | None:
    """A cohort's accession and publications. GEO's files name their own, so local copies of them count too."""
    platform = f", platform {settings.platform}" * bool(settings.platform)
    if settings.arrayexpress:
        return f"ArrayExpress {settings.arrayexpress}{platform}"
    if settings.tcga:
        return f"{settings.tcga}{platform} ({f'{_TCGA_OV}; ' * (settings.tcga == 'TCGA-OV')}GDC, {_GDC})"
    if settings.ccle:
        return f"the Cancer Cell Line Encyclopedia, site {settings.ccle.lower()} ({_CCLE})"
    header = [line for path in paths for line in _series_lines(root, path)]
    series = settings.geo or next((value for key, value in header if key == "geo_accession"), None)
    papers = ", ".join(dict.fromkeys(value for key, value in header if key == "pubmed_id" and value.isdecimal()))
    return f"GEO {series}{platform}{f' (PubMed {papers})' * bool(papers)}" if series else None


def _series_lines(root: Path, path: str) -> list[tuple[str, str]]:
    """The keys and values that a series matrix or a SOFT file opens with. Any other file or folder has none."""
    with suppress(InputError), open_text(root, path) as text:
        lines = [line.removeprefix("!Series_") for line in islice(text, _HEADER_LINES) if line.startswith("!Series_")]
        return [(line.split()[0], line.split()[-1].strip('"')) for line in lines]
    return []
