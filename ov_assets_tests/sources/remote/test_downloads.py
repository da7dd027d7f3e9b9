import gzip
import hashlib
import logging
import random
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from ov_assets.errors import InputError
from ov_assets.progress import listener
from ov_assets.sources import limits
from ov_assets.sources.remote import integrity, transfer
from ov_assets.sources.remote.addresses import SERVICES, mirrored, public
from ov_assets.sources.remote.downloads import Downloads, NotFound, Remote
from ov_assets_tests.sources.remote.projects import place_by_hand
from ov_assets_tests.sources.remote.server import HUMAN_CHECK, Reply

URL = "https://data.broadinstitute.org/table.txt.gz"
FILE = Remote("table.txt.gz", URL)
ROWS = "".join(f"p{row}\t{random.Random(row).random()}\t{row}\n" for row in range(40))
MATRIX = f'!Series_title\t"T"\n!series_matrix_table_begin\nID_REF\tA\tB\n{ROWS}!series_matrix_table_end\n'.encode()
PACKED = gzip.compress(MATRIX, mtime=0)


def kept(downloads):
    return [path.name for path in downloads.cache.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_with_its_provenance(mirror, folder, downloads):
    address = mirror.serve(URL, PACKED)
    heard = []
    token = listener.set(heard.append)
    assert downloads.get(FILE).read_bytes() == PACKED
    listener.reset(token)
    later = Downloads(folder)
    later.get(FILE)

    (origin,) = later.origins.values()
    assert len(mirror.requests) == 1
    assert (origin.address, origin.size, origin.sha256) == (address, len(PACKED), hashlib.sha256(PACKED).hexdigest())
    assert origin.retrieved.startswith(time.strftime("%Y-%m", time.gmtime()))
    assert heard[0].startswith("downloading table.txt.gz")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (HUMAN_CHECK, "web page instead of data"),
        (gzip.compress(HUMAN_CHECK), "web page instead of data"),
        (b'<?xml version="1.0"?><Error/>', "web page instead of data"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"", "empty"),
        (PACKED[:-9], "cut off"),
        (b"".join(MATRIX.splitlines(keepends=True)[:28]), "cut off before the line that ends its table"),
        (MATRIX[:18], "cut off before the line that ends its table"),
        (b"^PLATFORM = GPL1\n!platform_table_begin\nID\tGene\np1\tA\n", "cut off before the line"),
        (b"PK\x03\x04 and no more", "cut off"),
    ],
)
def test_what_is_not_whole_data_is_never_cached(mirror, downloads, body, reason):
    address = mirror.serve(URL, body)
    with pytest.raises(InputError, match=reason) as error:
        downloads.get(FILE)
    assert not isinstance(error.value, NotFound)
    assert f"download {address} by hand, and save it in the project as downloads/table.txt.gz" in str(error.value)
    assert kept(downloads) == []


def test_a_human_check_is_not_asked_again(mirror, downloads):
    mirror.serve(URL, PACKED, Reply(body=HUMAN_CHECK))
    with pytest.raises(InputError, match="web page"):
        downloads.get(FILE)
    assert len(mirror.requests) == 1


@pytest.mark.parametrize(("status", "action"), [(202, "challenge"), (405, "captcha")])
def test_a_firewalls_check_for_humans_is_named_and_not_asked_again(mirror, downloads, status, action):
    mirror.serve(URL, PACKED, Reply(status, b"", {"x-amzn-waf-action": action}))
    with pytest.raises(InputError, match=r"check that you are human.* by hand"):
        downloads.get(FILE)
    assert (len(mirror.requests), kept(downloads)) == (1, [])


@pytest.mark.parametrize("shift", range(-12, 2))
def test_the_end_marker_is_found_across_blocks(tmp_path, shift):
    head = b"!Series_title\n!series_matrix_table_begin\n".ljust(2**20 + shift - len("\n!series_matrix"), b"1")
    (tmp_path / "m").write_bytes(head)
    with pytest.raises(integrity.Unfit):
        integrity.check_body(tmp_path / "m", "m")
    (tmp_path / "m").write_bytes(head + b"\n!series_matrix_table_end\n")
    integrity.check_body(tmp_path / "m", "m")


@pytest.mark.parametrize(
    "fault",
    [
        Reply(body=PACKED[:200]),
        Reply(body=MATRIX[:500]),
        Reply(cut_at=200, has_length=False),
        Reply(cut_at=200, has_validators=False),
        Reply(500),
        Reply(503),
        Reply(429),
    ],
)
def test_a_passing_fault_ends_with_the_whole_file(mirror, downloads, fault):
    mirror.serve(URL, PACKED, fault)
    assert downloads.get(FILE).read_bytes() == PACKED


def test_content_length_counts_the_encoded_bytes(mirror, downloads):
    platform = b"^PLATFORM = GPL1\n!platform_table_begin\nID\tGene Symbol\n" + b"p\tG\n" * 30 + b"!platform_table_end\n"
    mirror.serve(URL, gzip.compress(platform), usually=Reply(headers={"Content-Encoding": "gzip"}))
    assert downloads.get(FILE).read_bytes() == platform
    assert len(mirror.requests) == 1


def test_a_cut_in_a_plain_table_without_a_length_is_noticed(mirror, downloads):
    mirror.serve(URL, ROWS, Reply(cut_at=ROWS.index("p25"), has_length=False), usually=Reply(has_length=False))
    assert downloads.get(FILE).read_text() == ROWS


def test_a_download_resumes_for_as_long_as_it_advances(mirror, downloads):
    mirror.serve(URL, PACKED, usually=Reply(cut_at=50))
    assert downloads.get(FILE).read_bytes() == PACKED
    assert len(mirror.requests) > 10
    assert sum(request.sent for request in mirror.requests) == len(PACKED)


@pytest.mark.parametrize(
    "second",
    [Reply(), Reply(takes_ranges=False), Reply(206, b"x" * 900, {"Content-Range": "bytes 100-999/1000"})],
    ids=["changed", "no ranges", "If-Range ignored"],
)
def test_parts_of_two_versions_are_never_joined(mirror, downloads, second):
    mirror.serve(URL, ROWS, Reply(body=b"o" * 1000, cut_at=100), second)
    assert downloads.get(FILE).read_text() == ROWS


def test_silence_times_out_and_resumes(mirror, downloads, monkeypatch):
    monkeypatch.setattr(transfer, "SILENCE_SECONDS", 0.3)
    mirror.serve(URL, PACKED, Reply(cut_at=100, hangs=True))
    assert downloads.get(FILE).read_bytes() == PACKED
    assert mirror.requests[1].headers["Range"] == "bytes=100-"


def test_waits_grow_and_obey_the_server(mirror, downloads, waits):
    in_a_minute = formatdate(time.time() + 60, usegmt=True)
    refusals = [Reply(503), Reply(503), Reply(429, headers={"Retry-After": "17"})]
    mirror.serve(URL, PACKED, *refusals, Reply(429, headers={"Retry-After": in_a_minute}), usually=Reply(502))
    with pytest.raises(InputError, match="502 Bad Gateway"):
        downloads.get(FILE)
    assert [wait for wait in waits if wait > 0.5] == [1, 2, 17, pytest.approx(60, abs=5)]


def test_a_long_retry_after_is_reported_not_slept(mirror, downloads):
    mirror.serve(URL, PACKED, Reply(429, headers={"Retry-After": "3600"}))
    with pytest.raises(InputError, match="left alone for 60 minutes"):
        downloads.get(FILE)


def test_only_geo_is_asked_again_after_a_404(mirror, downloads):
    at_geo = Remote("a.gz", "https://ftp.ncbi.nlm.nih.gov/geo/a.gz")
    for remote in (at_geo, FILE):
        mirror.serve(remote.url, PACKED, Reply(404))
    assert downloads.get(at_geo).read_bytes() == PACKED
    with pytest.raises(NotFound):
        downloads.get(FILE)


def test_no_more_than_three_requests_a_second(mirror, downloads, monkeypatch):
    clock, moments = [1e9], []
    monkeypatch.setattr(transfer, "_last_request", {})
    monkeypatch.setattr(transfer, "monotonic", lambda: clock[0])
    monkeypatch.setattr(transfer, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    for number in range(5):
        mirror.serve(f"{URL}{number}", PACKED)
        downloads.get(Remote(str(number), f"{URL}{number}"))
        moments.append(clock[0])
    assert [later - earlier for earlier, later in pairwise(moments)] == pytest.approx([1 / 3] * 4, abs=1e-3)


def test_a_second_form_is_tried_only_if_the_first_does_not_exist(mirror, downloads):
    other = Remote("other.gz", f"{URL}.other")
    mirror.serve(other.url, PACKED)
    mirror.serve(URL, PACKED, usually=Reply(503))
    with pytest.raises(InputError, match="503"):
        downloads.get(FILE, other)
    mirror.files.pop("/data.broadinstitute.org/table.txt.gz")
    assert downloads.get(FILE, other).name == "other.gz"


def test_a_published_md5_is_checked(mirror, downloads):
    mirror.serve(URL, PACKED)
    with pytest.raises(InputError, match="MD5"):
        downloads.get(Remote(FILE.name, URL, md5="0" * 32))
    assert downloads.get(Remote(FILE.name, URL, md5=hashlib.md5(PACKED).hexdigest())).exists()


def test_a_declared_size_past_the_limit_is_refused_unread(mirror, downloads):
    mirror.serve(URL, b"x", usually=Reply(headers={"Content-Length": 100 * 2**30}, hangs=True))
    with pytest.raises(InputError, match="more than 4,294,967,296 bytes, which is the limit"):
        downloads.get(FILE)
    assert kept(downloads) == []


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=b"1" * 50_000, has_length=False),
        Reply(body=gzip.compress(b"1" * 50_000)),
        Reply(body=gzip.compress(b"1" * 50_000), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["endless", "packed", "encoded"],
)
def test_limits_hold_against_what_arrives(mirror, downloads, monkeypatch, reply):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    mirror.serve(URL, b"", usually=reply)
    with pytest.raises(InputError, match="more than 10,000 bytes"):
        downloads.get(FILE)
    assert (kept(downloads), len(mirror.requests)) == ([], 1)


def test_a_damaged_cache_is_downloaded_again(mirror, folder, downloads):
    mirror.serve(URL, PACKED)
    downloads.get(FILE).write_bytes(gzip.compress(b"other"))
    assert Downloads(folder).get(FILE).read_bytes() == PACKED


@pytest.mark.parametrize(("name", "content"), [("table.txt.gz", PACKED), ("table.txt", MATRIX)])
def test_a_file_placed_by_hand_needs_no_server(folder, downloads, name, content):
    with pytest.raises(InputError, match="cannot be reached"):
        downloads.get(FILE)
    path = place_by_hand(folder, name, content)
    assert downloads.get(FILE) == path
    assert downloads.origins[FILE.name].retrieved == ""


def test_a_page_saved_by_hand_is_refused(folder, downloads):
    place_by_hand(folder, FILE.name, HUMAN_CHECK)
    with pytest.raises(InputError, match=r"downloads/table\.txt\.gz cannot be used: .*web page"):
        downloads.get(FILE)


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_has_a_mirror_of_its_own(mirror, downloads, monkeypatch, service):
    monkeypatch.setenv(f"OV_MIRROR_{service}", f"{mirror.url}/own/")
    mirror.serve("own/a/b.txt", "data")
    assert downloads.get(Remote("b.txt", f"{SERVICES[service]}/a/b.txt")).read_text() == "data"


def test_geos_ftp_links_are_asked_over_http(mirror):
    assert mirrored("ftp://ftp.ncbi.nlm.nih.gov/geo/a.gz") == f"{mirror.url}/ftp.ncbi.nlm.nih.gov/geo/a.gz"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:secret@lab.example/a.tsv#secret", "https://lab.example/a.tsv"),
        ("https://me:p@secret@lab.example/a.tsv", "https://lab.example/a.tsv"),
        ("https://lab.example/a?acc=GSE1&token=secret&secret", "https://lab.example/a?acc=GSE1&…"),
        ("https://me:se/cret@lab.example/a.tsv", "https://…"),
        ("https://lab.example/repo@v1/a.tsv", "https://lab.example/repo@v1/a.tsv"),
    ],
)
def test_addresses_are_shown_without_credentials(url, shown):
    assert public(url) == shown


def test_a_mirrors_login_and_a_redirects_signature_are_not_recorded(mirror, downloads, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    mirror.login = b"me:secret"
    monkeypatch.setenv("OV_MIRROR", mirror.url.replace("//", "//me:secret@"))
    mirror.serve(URL, b"", usually=Reply(302, headers={"Location": "/store/a?X-Amz-Signature=secret"}))
    mirror.serve("store/a?X-Amz-Signature=secret", PACKED)
    assert downloads.get(FILE).read_bytes() == PACKED
    (receipt,) = downloads.cache.rglob("*.json")
    assert "/store/a?…" in receipt.read_text()
    assert "secret" not in receipt.read_text() + caplog.text
