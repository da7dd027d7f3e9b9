"""HTTP: resumed, retried and paced. The only importer of httpx, and imported only when a request is due."""

import gzip
import hashlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from time import monotonic, sleep

import httpx
from socksio import SOCKSError

from ov_assets.progress import listener
from ov_assets.sources import limits
from ov_assets.sources.remote import integrity
from ov_assets.sources.remote.addresses import SERVICES, mirrored, public
from ov_assets.sources.remote.faults import RETRIES, Absent, Fault, Unfit
from ov_assets.sources.remote.receipts import Stamp

SILENCE_SECONDS = 60.0
REQUESTS_A_SECOND = 3
LONGEST_WAIT_SECONDS = 300
LONGEST_TEXT_BYTES = 2**20
LARGEST_COMPARED_BYTES = 20 * 2**20

_PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"
_last_request: dict[str, float] = {}


def download(url: str, partial: Path, label: str, check: Callable[[Path], None]) -> Stamp:
    """Complete the file ``partial``, going on from what an earlier process left there. Raises `Fault`."""
    failures, most, unframed = 0, _size(partial), set()
    while True:
        try:
            stamp, is_framed = _receive(url, partial, label)
            # BioStudies only logs a file that it cannot find, and answers 200.
            if not _size(partial) and url.startswith(SERVICES["BIOSTUDIES"]):
                raise Absent("the server sent nothing, as it does for a file that it lacks", retries=1)
            check(partial)
            # Only the closing of the connection ends such a body, so a cut shows only against a second copy.
            if (
                not is_framed
                and not integrity.is_packed(partial)
                and (seen := integrity.checksum(partial)) not in unframed
            ):
                unframed.add(seen)
                raise Unfit("the server gives no length, and sends other bytes each time", RETRIES)
        except Fault as fault:
            if isinstance(fault, Unfit) or not _size(partial) or not _stamp_path(partial).exists():
                _discard(partial)
            failures, most = (0, _size(partial)) if _size(partial) > most else (failures, most)
            if failures >= fault.retries:
                raise
            wait, failures = max(fault.wait, 2.0**failures), failures + 1
            listener.get()(f"{label}: {fault}; trying again in {wait:.0f} s")
            sleep(wait)
        else:
            _stamp_path(partial).unlink(missing_ok=True)
            return stamp


def read_text(url: str) -> str:
    """A short reply that only helps to find a file, such as a folder's listing. Raises `Fault`."""
    body = b""
    with _response("GET", url) as response:
        for block in response.iter_bytes():
            if len(body := body + block) > LONGEST_TEXT_BYTES:
                raise Fault("the reply is too long")
    return body.decode(errors="replace")


def has_changed(url: str, known: Stamp, sha256: str, size: int) -> bool:
    """Compare the headers or, if the server gives none to go by, a small file's bytes. Raises `Fault`."""
    if known.etag or known.modified:
        try:
            with _response("HEAD", url) as response:
                now = _stamp(response)
        except Fault as fault:
            if fault.retries and not isinstance(fault, Absent):
                raise
            # Some servers and signed addresses take no HEAD. Closing a GET after its headers costs as little.
            with _response("GET", url) as response:
                now = _stamp(response)
        return not now.is_same_file(known)
    if size > LARGEST_COMPARED_BYTES:
        return True
    content = hashlib.sha256()
    with _response("GET", url) as response:
        for block in response.iter_bytes():
            content.update(block)
            if (size := size - len(block)) < 0:
                return True
    return content.hexdigest() != sha256


def _receive(url: str, partial: Path, label: str) -> tuple[Stamp, bool]:
    """One attempt. Also says whether HTTP itself vouches for the body's end."""
    earlier = Stamp.read(_stamp_path(partial))
    held = _size(partial) if earlier else 0
    resuming = {"Range": f"bytes={held}-", "If-Range": earlier.validator} if earlier and held else {}
    with _response("GET", url, resuming) as response:
        stamp, encoding = _stamp(response), response.headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise Unfit("the server compresses it by an unknown method")
        if stamp.length > limits.MAX_BYTES:
            raise _too_large()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            _discard(partial)
            held = 0
            if stamp.validator and encoding == "identity":
                _stamp_path(partial).write_text(stamp.model_dump_json())
        elif not (earlier and stamp.is_same_file(earlier) and _range(response)[0] == held):
            raise Unfit("the server sent another part than was asked for", RETRIES)
        _append(response, partial, held, stamp.length, label)
    if encoding != "identity":
        _decode(partial)
    return stamp, bool(stamp.length) or encoding != "identity" or "Transfer-Encoding" in response.headers


def _append(response: httpx.Response, partial: Path, size: int, total: int, label: str) -> None:
    announced = -1.0
    with partial.open("ab") as file:
        for block in response.iter_raw():
            size += len(block)
            if size > limits.MAX_BYTES:
                raise _too_large()
            file.write(block)
            file.flush()  # What a killed process has received is then there to resume from.
            if monotonic() - announced > 0.5:
                announced = monotonic()
                listener.get()(f"downloading {label}: {size / 1e6:.1f}{f' of {total / 1e6:.1f}' if total else ''} MB")
    if size < total:
        raise Fault("it was cut off", RETRIES)


def _decode(partial: Path) -> None:
    decoded = partial.with_suffix(".decoded")
    try:
        with integrity.unpacking(), decoded.open("wb") as file:
            file.writelines(integrity.blocks([gzip.GzipFile(partial)]))
        decoded.replace(partial)
    finally:
        decoded.unlink(missing_ok=True)


@contextmanager
def _response(method: str, url: str, headers: dict[str, str] | None = None) -> Iterator[httpx.Response]:
    """A successful response. No exception of httpx gets past, since its text and its request hold the whole URL."""
    patience = httpx.Timeout(SILENCE_SECONDS, connect=15)
    try:
        with _client().stream(method, mirrored(url), headers=headers, timeout=patience) as response:
            # Amazon's firewall, which is before figshare, sends its challenge as an empty 202.
            if "x-amzn-waf-action" in response.headers:
                raise Fault("the service asks for a check that you are human, which only a browser can pass")
            if not response.is_success:
                raise _refusal(response, is_geo=url.startswith((SERVICES["GEO_FILES"], SERVICES["GEO_WEB"])))
            yield response
    except (httpx.ProxyError, SOCKSError):
        raise Fault(f"the proxy did not pass the request on; check {_PROXY_VARIABLES}", retries=1) from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise Fault("the server's certificate is not trusted; SSL_CERT_FILE names your own authority") from None
        raise Fault("the server cannot be reached", retries=1) from None
    except httpx.TimeoutException:
        raise Fault(f"the server was silent for {SILENCE_SECONDS:g} s", retries=2) from None
    except (httpx.NetworkError, httpx.RemoteProtocolError, httpx.DecodingError):
        raise Fault("it was cut off", RETRIES) from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise Fault("the address, or where it leads, is not valid") from None


def _refusal(response: httpx.Response, is_geo: bool) -> Fault:
    status = response.status_code
    answer = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if is_geo and status == httpx.codes.FORBIDDEN:  # A passing fault there, which says nothing of the file.
        return Fault(answer, RETRIES)
    if status in (403, 404, 410):  # Amazon S3, which is behind Xena, answers 403 for a file that it lacks.
        return Absent(answer, retries=1 if is_geo else 0)  # At GEO, a 404 too has been known to pass.
    if status == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
        return Unfit(answer, RETRIES)
    if status not in (408, 429) and (status < 500 or status == httpx.codes.NOT_IMPLEMENTED):
        return Fault(answer)
    asked, wait = response.headers.get("Retry-After", ""), 0.0
    with suppress(ValueError):
        wait = float(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
    if wait > LONGEST_WAIT_SECONDS:
        return Fault(f"{answer}, and asks to be left alone for {wait / 60:.0f} minutes")
    return Fault(answer, RETRIES, wait)


@cache
def _client() -> httpx.Client:
    for library in ("httpx", "httpcore"):  # They log each URL whole.
        logging.getLogger(library).setLevel(logging.WARNING)
    # A range counts the bytes as encoded, and validators vary with the encoding.
    headers = {"User-Agent": f"ov-assets/{version('ov-assets')}", "Accept-Encoding": "identity"}
    try:
        return httpx.Client(headers=headers, follow_redirects=True, event_hooks={"request": [_pace]})
    except OSError:
        raise Fault("SSL_CERT_FILE names no file of certificates") from None
    except (ValueError, httpx.InvalidURL):
        raise Fault(f"{_PROXY_VARIABLES} take an address that starts with http://, https:// or socks5://") from None


def _pace(request: httpx.Request) -> None:
    host = request.url.host
    if host in _last_request and (wait := _last_request[host] + 1 / REQUESTS_A_SECOND - monotonic()) > 0:
        sleep(wait)
    _last_request[host] = monotonic()


def _stamp(response: httpx.Response) -> Stamp:
    headers = response.headers
    is_part = response.status_code == httpx.codes.PARTIAL_CONTENT
    return Stamp(
        final_address=public(str(response.url)),
        etag=headers.get("ETag", ""),
        modified=headers.get("Last-Modified", ""),
        length=_range(response)[1] if is_part else int(headers.get("Content-Length", 0)),
    )


def _range(response: httpx.Response) -> tuple[int, int]:
    """Where a part starts, and the length of the whole."""
    found = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
    return (int(found[1]), int(found[2])) if found else (-1, 0)


def _too_large() -> Unfit:
    return Unfit(f"it has more than {limits.MAX_BYTES:,} bytes, which is the limit")


def _stamp_path(partial: Path) -> Path:
    return partial.with_suffix(".stamp")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _discard(partial: Path) -> None:
    partial.unlink(missing_ok=True)
    _stamp_path(partial).unlink(missing_ok=True)
