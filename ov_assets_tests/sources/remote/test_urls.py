import gzip
import io
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import traceback
from pathlib import Path

import pytest

from ov_assets.errors import InputError
from ov_assets.orchestration.digests import file_digest
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.nodes.references import reference_nodes
from ov_assets.project.folder import Folder
from ov_assets.sources import limits
from ov_assets.sources.remote import archives
from ov_assets_tests.sources.remote.projects import Trial, place_by_hand
from ov_assets_tests.sources.remote.server import Reply
from ov_assets_tests.sources.remote.services import zipped

TABLE = "gene\ts1\ts2\ts3\nA\t5.5\t6\t7\nB\t8\t9.5\t10\nC\t4\t4.5\t5\nD\t7\t7.5\t6\n"
NEWER = TABLE.replace("5.5", "6.5")


def declaring(folder, url):
    return Trial(folder, f'[cohorts.c]\nexpression = "{url}"')


def in_another_process(folder, code):
    start = "import sys, pathlib; from ov_assets.project.folder import Folder\n"
    start += "from ov_assets_tests.sources.remote.projects import Trial\n"
    start += "trial = Trial(Folder(pathlib.Path(sys.argv[1])))\n"
    return subprocess.Popen([sys.executable, "-c", start + code, str(folder.root)], cwd=Path(__file__).parents[3])


def tarred(members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            if text.startswith("->"):
                member.type, member.linkname = tarfile.SYMTYPE, text[2:]
            else:
                member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def test_a_fresh_project_asks_nothing_and_does_not_import_httpx(mirror, folder):
    trial = declaring(folder, mirror.serve("lab/m.tsv", TABLE))
    assert (trial.state(), mirror.requests) == ("stale", [])
    assert trial.cohort().expression.loc["s1", "A"] == 5.5
    code = "assert trial.state() == 'fresh'; trial.cohort(); assert not trial.computed and 'httpx' not in sys.modules"
    assert in_another_process(folder, code).wait() == 0
    assert len(mirror.requests) == 1


@pytest.mark.parametrize("server", ["usual", "no HEAD", "no validators"])
def test_an_update_is_noticed_by_a_recheck_alone(mirror, folder, server):
    reply, mirror.takes_head = Reply(has_validators=server != "no validators"), server != "no HEAD"
    trial = declaring(folder, mirror.serve("lab/m.tsv", TABLE, usually=reply))
    trial.cohort()
    trial.recheck()
    assert trial.state() == "fresh"
    assert len(mirror.asked("GET")) == (1 if server == "usual" else 2)

    mirror.serve("lab/m.tsv", NEWER, usually=reply)
    assert trial.state() == "fresh"
    trial.recheck()
    assert trial.state() == "stale"
    assert trial.cohort().expression.loc["s1", "A"] == 6.5
    trial.recheck()
    assert trial.state() == "fresh"


def test_new_headers_on_the_same_bytes_recompute_nothing_below(mirror, folder):
    trial = declaring(folder, mirror.serve("lab/m.tsv", TABLE))
    trial.cohort()
    mirror.serve("lab/m.tsv", TABLE, usually=Reply(headers={"ETag": '"rebuilt"'}))
    trial.recheck()
    trial.cohort()
    assert trial.computed == ["expression_file"]


def test_the_cached_copy_serves_until_an_update_can_be_had(mirror, folder):
    trial = declaring(folder, mirror.serve("lab/m.tsv", TABLE))
    trial.cohort()
    for content in (TABLE, NEWER):
        mirror.serve("lab/m.tsv", content, usually=Reply(503))
        trial.recheck()
        assert trial.cohort().expression.loc["s1", "A"] == 5.5
        (finding,) = trial.make("c", "expression_file").findings
        assert (finding.kind, finding.severity, trial.state()) == ("outdated_source", "warning", "fresh")
        mirror.serve("lab/m.tsv", content)
        trial.recheck()
        assert trial.make("c", "expression_file").findings == []
    assert trial.cohort().expression.loc["s1", "A"] == 6.5


def test_a_run_rechecks_only_the_sources_that_it_needs(mirror, folder):
    urls = {name: mirror.serve(f"lab/{name}.tsv", TABLE) for name in "cd"}
    trial = Trial(folder, "".join(f'cohorts.{name}.expression = "{url}"\n' for name, url in urls.items()))
    for name in urls:
        trial.cohort(name)
        mirror.serve(f"lab/{name}.tsv", NEWER)
    assert trial.make("c", "cohort", rechecks=True).expression.loc["s1", "A"] == 6.5
    assert trial.state("d") == "fresh"


def test_two_cohorts_of_one_file_follow_it_together(mirror, folder):
    url = mirror.serve("lab/m.tsv", TABLE)
    trial = Trial(folder, f'cohorts.c.expression = "{url}"\ncohorts.d.expression = "{url}"')
    trial.cohort("c"), trial.cohort("d")
    mirror.serve("lab/m.tsv", NEWER)
    trial.graph[Key("c", "expression_file")].recheck()
    trial.cohort("c")
    assert trial.state("d") == "stale"
    assert trial.cohort("d").expression.loc["s1", "A"] == 6.5
    assert len(mirror.asked()) == 2


def test_a_failure_waits_for_a_file_placed_by_hand(mirror, folder):
    trial = declaring(folder, mirror.serve("lab/m.tsv", TABLE, usually=Reply(503)))
    with pytest.raises(InputError, match=r"ov\.toml, \[cohorts\.c\]: expression") as error:
        trial.cohort()
    assert trial.state("c", "expression_file") == "failed"
    path = place_by_hand(folder, str(error.value).rpartition(" as downloads/")[2], NEWER)
    assert any(path.is_relative_to(watched) for watched in trial.graph[Key("c", "expression_file")].watched)
    assert trial.state("c", "expression_file") == "stale"
    assert trial.cohort().expression.loc["s1", "A"] == 6.5


def test_addresses_that_end_alike_are_different_files(mirror, folder):
    urls = [mirror.serve("lab/m.tsv?id=1", TABLE), mirror.serve("lab/m.tsv?id=2", NEWER)]
    assert [declaring(folder, url).cohort().expression.loc["s1", "A"] for url in urls] == [5.5, 6.5]


def test_a_moved_project_needs_no_download_and_a_deleted_cache_is_refilled(mirror, folder, tmp_path):
    declaring(folder, mirror.serve("lab/m.tsv", TABLE)).cohort()
    moved = Trial(Folder(folder.root.rename(tmp_path / "elsewhere")))
    assert moved.state() == "fresh"
    shutil.rmtree(moved.records.root)
    moved.cohort()
    assert len(mirror.requests) == 1
    shutil.rmtree(moved.folder.state / "downloads")
    assert moved.state() == "stale"
    assert moved.cohort().expression.shape == (3, 4)


@pytest.mark.slow
def test_a_killed_download_is_resumed(mirror, folder):
    table = TABLE + "".join(f"G{row}\t5.25\t6\t7\n" for row in range(5000))
    trial = declaring(folder, mirror.serve("lab/m.tsv", table, Reply(cut_at=30_000, hangs=True)))
    process, deadline = in_another_process(folder, "trial.cohort()"), time.monotonic() + 60
    partial = folder.state / "downloads" / "partial"
    while not any(path.stat().st_size == 30_000 for path in partial.glob("*")) and time.monotonic() < deadline:
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert trial.state() == "stale"
    assert trial.cohort().expression.shape == (3, 5004)
    assert [request.sent for request in mirror.requests] == [30_000, len(table) - 30_000]


def test_credentials_are_sent_and_never_kept_or_shown(mirror, folder):
    url = mirror.serve("lab/m.tsv?token=s3cret", TABLE).replace("//", "//me:s3cret@")
    trial, mirror.login = declaring(folder, url), b"me:other"
    with pytest.raises(InputError, match="401") as error:
        trial.cohort()
    mirror.login = b"me:s3cret"
    trial.make("c", "published")
    mirror.serve("lab/m.tsv?token=s3cret", NEWER)
    trial.recheck()
    assert trial.cohort().expression.loc["s1", "A"] == 6.5

    texts = ["".join(traceback.format_exception(error.value)), *(node.description for node in trial.graph.values())]
    assert "s3cret" not in "".join(texts)
    holders = [path.name for path in folder.root.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    assert holders == ["ov.toml"]


@pytest.mark.parametrize(
    ("url", "problem"), [("s3://bucket/m.tsv", "must start with https://"), ("http://me:s3/cret@", "not a valid")]
)
def test_a_url_that_cannot_be_asked_for(folder, url, problem):
    with pytest.raises(InputError, match=problem) as error:
        declaring(folder, url).cohort()
    assert "cret" not in str(error.value)


@pytest.mark.parametrize(("pack", "name"), [(zipped, "q.zip"), (tarred, "q.tar.gz")])
def test_an_archive_stands_for_its_folder_or_its_one_file(mirror, folder, pack, name):
    members = {"run/a/quant.sf": "1", "run/b/quant.sf": "2", "__MACOSX/run/._a": "x"}
    file = declaring(folder, mirror.serve(name, pack(members))).make("c", "expression_file")
    assert (folder.root / file.path / "b" / "quant.sf").read_text() == "2"
    nameless = mirror.serve("files/123", pack({"d/m.tsv": TABLE}))
    assert declaring(folder, f"{nameless}#{name}").cohort().expression.shape == (3, 4)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("member", ["../../../escaped", "a/../../../../escaped", "..\\..\\escaped", "{tmp}/escaped"])
def test_no_member_lands_outside_the_cache(mirror, folder, tmp_path, pack, member):
    url = mirror.serve("q.zip" if pack is zipped else "q.tgz", pack({"m": "1", member.format(tmp=tmp_path): "1"}))
    with pytest.raises(InputError, match="points outside the archive"):
        declaring(folder, url).cohort()
    assert not list(tmp_path.rglob("*escaped"))


def test_a_link_in_an_archive_is_refused(mirror, folder, tmp_path):
    url = mirror.serve("q.tgz", tarred({"out": f"->{tmp_path}", "out/escaped": "1"}))
    with pytest.raises(InputError, match="is a link"):
        declaring(folder, url).cohort()
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(("module", "name", "limit"), [(limits, "MAX_BYTES", 5000), (archives, "MAX_MEMBERS", 10)])
def test_an_archive_past_a_limit_is_refused(mirror, folder, monkeypatch, module, name, limit):
    monkeypatch.setattr(module, name, limit)
    url = mirror.serve("q.zip", zipped({str(number): "1" * 500 for number in range(11)}))
    with pytest.raises(InputError, match=rf"more than {limit:,} (files|bytes when unpacked), which is the limit"):
        declaring(folder, url).cohort()


def reference(folder, declared):
    trial = Trial(folder, f'reference.gene_sets."Mine 2.0" = "{declared}"')
    node = reference_nodes(trial.project)[0]
    return node, trial.make(*node.key)


MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2024.1.Hs"
QUANTISEQ = "https://raw.githubusercontent.com/icbi-lab/quanTIseq/039eb16455373915ace33b3ecede09bde697d005"


@pytest.mark.parametrize(
    ("name", "address", "real"),
    [
        (
            "HGNC",
            "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt",
            "reference/hgnc_complete_set.txt.gz",
        ),
        ("hallmark", f"{MSIGDB}/h.all.v2024.1.Hs.symbols.gmt", "reference/gene-sets/hallmark_v7.1.gmt"),
        ("go_cc", f"{MSIGDB}/c5.go.cc.v2024.1.Hs.symbols.gmt", "reference/gene-sets/go_cc.gmt"),
        ("reactome", f"{MSIGDB}/c2.cp.reactome.v2024.1.Hs.symbols.gmt", "reference/gene-sets/reactome_2021.gmt"),
        ("til10", f"{QUANTISEQ}/quantiseq/deconvolution/TIL10_signature.txt", "immune/TIL10.tsv"),
    ],
)
def test_reference_files_by_name(mirror, folder, reference_data, name, address, real):
    content = (reference_data / real).read_bytes()
    mirror.serve(address, content := gzip.decompress(content) if real.endswith(".gz") else content)
    node, file = reference(folder, name)
    assert (folder.root / file.path).read_bytes() == content
    node.recheck()
    assert len(mirror.asked("HEAD")) == (name == "HGNC")


def test_a_misspelt_name_gets_the_nearest(folder):
    with pytest.raises(InputError, match='Did you mean "hallmark"'):
        reference(folder, "hallmarks")


def test_a_folders_digest_follows_its_visible_files(tmp_path):
    (sample := tmp_path / "run" / "a").mkdir(parents=True)
    (sample / "quant.sf").write_text("1")
    first = file_digest(tmp_path / "run")
    (sample / "quant.sf").touch()
    (sample / ".DS_Store").write_text("x")
    (sample / "ring").symlink_to("..")
    run = (tmp_path / "run").rename(tmp_path / "moved")
    assert file_digest(run) == first
    (run / "a" / "quant.sf").write_text("2")
    second = file_digest(run)
    (run / "a").rename(run / "b")
    third = file_digest(run)
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "quant.sf").write_text("3")
    (run / "c").symlink_to(tmp_path / "work")
    assert len({first, second, third, file_digest(run)}) == 4
