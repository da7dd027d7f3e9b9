"""Where the services are, how a mirror takes their place, and how an address may be shown."""

import os
import re
from urllib.parse import urlsplit

from ov_assets.errors import InputError

SERVICES = {
    "GEO_FILES": "https://ftp.ncbi.nlm.nih.gov/geo",
    "GEO_WEB": "https://www.ncbi.nlm.nih.gov/geo",
    "BIOSTUDIES": "https://www.ebi.ac.uk/biostudies",
    "EBI_FILES": "https://ftp.ebi.ac.uk",
    "XENA_TCGA": "https://tcga.xenahubs.net",
    "XENA_GDC": "https://gdc.xenahubs.net",
    "GDC": "https://api.gdc.cancer.gov",
    "BROAD": "https://data.broadinstitute.org",
    "HGNC": "https://storage.googleapis.com/public-download-files/hgnc",
    "UCSC": "https://hgdownload.soe.ucsc.edu",
    "QUANTISEQ": "https://raw.githubusercontent.com/icbi-lab/quanTIseq",
}
CCLE_DRUGS = f"{SERVICES['BROAD']}/ccle_legacy_data/pharmacological_profiling/CCLE_NP24.2009_Drug_data_2015.02.24.csv"

# The services' own query keys. The value of any other may be a token or a signature.
_HARMLESS_KEYS = {"acc", "expand", "file", "filters", "form", "format", "from", "size", "sort", "targ", "type", "view"}


def geo_folder(section: str, accession: str) -> str:
    bucket = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"{SERVICES['GEO_FILES']}/{section}/{bucket}/{accession}"


def is_url(declared: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", declared) is not None


def mirrored(url: str) -> str:
    """The address to ask: under ``OV_MIRROR_<SERVICE>``, or else under ``OV_MIRROR``, if the URL is a service's."""
    # NCBI's and EBI's records give ftp:// links, and the same paths are served over HTTPS.
    url = re.sub(r"^ftp://(?=ftp\.(ncbi\.nlm\.nih\.gov|ebi\.ac\.uk)/)", "https://", url)
    for service, base in SERVICES.items():
        if url.startswith(f"{base}/"):
            if own := _mirror(f"OV_MIRROR_{service}"):
                return own + url.removeprefix(base)
            if shared := _mirror("OV_MIRROR"):
                return f"{shared}/{url.removeprefix('https://')}"
    return url


def _mirror(variable: str) -> str:
    base = os.environ.get(variable, "").strip().rstrip("/")
    if base and (problem := url_problem(base)):
        raise InputError(f"The environment variable {variable} {problem}.")
    return base


def url_problem(url: str) -> str | None:
    """Why the URL cannot be asked for, as the end of a sentence that does not repeat it."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            return "must start with https:// or http://"
        if parts.hostname and parts.port != 0 and url.isprintable():
            return None
    except ValueError:
        pass
    return "is not a valid address; in a password, write / as %2F, ? as %3F and # as %23"


def without_login(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def public(url: str) -> str:
    """The URL without what could be a credential: all that messages, findings and receipts may hold."""
    url = without_login(url)
    if re.search(r"://[^/?#]*:.*@", url, re.DOTALL):  # An unescaped / in a password hides where the login ends.
        return f"{url.partition('://')[0]}://…"
    place, _, query = url.partition("#")[0].partition("?")
    pairs = [pair if pair.partition("=")[0] in _HARMLESS_KEYS else "…" for pair in query.split("&") if pair]
    return f"{place}?{'&'.join(dict.fromkeys(pairs))}" if pairs else place
