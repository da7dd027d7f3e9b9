"""A path of ``ov.toml`` that is a URL, or the short name of a public reference file."""

import re
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from ov_assets.errors import InputError
from ov_assets.sources.remote.addresses import CCLE_DRUGS, SERVICES, mirrored, public, url_problem, without_login
from ov_assets.sources.remote.archives import is_archive, unpack
from ov_assets.sources.remote.downloads import Downloads, Remote, safe_name, short_digest
from ov_assets.sources.remote.remote_file import RemoteFile

MSIGDB_RELEASE = "2024.1.Hs"
_QUANTISEQ_COMMIT = "039eb16455373915ace33b3ecede09bde697d005"


def _msigdb(collection: str) -> Remote:
    name = f"{collection}.v{MSIGDB_RELEASE}.symbols.gmt"
    return Remote(name, f"{SERVICES['BROAD']}/gsea-msigdb/msigdb/release/{MSIGDB_RELEASE}/{name}", is_fixed=True)


NAMED = {
    "hgnc": Remote("hgnc_complete_set.txt", f"{SERVICES['HGNC']}/tsv/tsv/hgnc_complete_set.txt"),
    "hallmark": _msigdb("h.all"),
    "go_bp": _msigdb("c5.go.bp"),
    "go_cc": _msigdb("c5.go.cc"),
    "go_mf": _msigdb("c5.go.mf"),
    "reactome": _msigdb("c2.cp.reactome"),
    "wikipathways": _msigdb("c2.cp.wikipathways"),
    "til10": Remote(
        "TIL10_signature.txt",
        f"{SERVICES['QUANTISEQ']}/{_QUANTISEQ_COMMIT}/quantiseq/deconvolution/TIL10_signature.txt",
        is_fixed=True,
    ),
}
"""Openly licensed files that ``[reference]`` takes by name."""

DRUG_SCREEN = Remote(CCLE_DRUGS.rpartition("/")[2], CCLE_DRUGS, is_fixed=True)
"""A ``ccle`` cohort and a response study share one download of it."""


def named_file(name: str) -> RemoteFile:
    return _known_file(NAMED[name])


def _known_file(remote: Remote) -> RemoteFile:
    return RemoteFile(f"`{remote.url}`.", lambda downloads: downloads.get(remote), (f"{remote.name}*",))


def url_file(url: str) -> RemoteFile:
    """An archive stands for the folder, or the one file, that it holds."""
    if url == DRUG_SCREEN.url:
        return _known_file(DRUG_SCREEN)
    # Two addresses may end in the same name. A new password does not make a new file.
    own_folder = f"url-{short_digest(without_login(url))}"

    def make(downloads: Downloads) -> Path:
        if problem := url_problem(mirrored(url)):
            raise InputError(f"the URL {problem}.")
        name = _file_name(url)
        path = downloads.get(Remote(f"{own_folder}/{name}", url))
        if is_archive(name):
            path = unpack(downloads, path)
            while path.is_dir() and len(inside := list(path.iterdir())) == 1:
                path = inside[0]
        return path

    return RemoteFile(f"`{public(url)}`.", make, (f"{own_folder}/*",), url)


def _file_name(url: str) -> str:
    """Workbooks and archives are known by their suffix. ``#NAME.xlsx`` gives one to an address that has none."""
    parts = urlsplit(url)
    if re.fullmatch(r"[\w.-]+\.[A-Za-z]\w{1,4}", parts.fragment):
        return safe_name(parts.fragment)
    return safe_name(parse_qs(parts.query).get("file", [unquote(parts.path.rstrip("/"))])[0])
