import csv
import random
import shutil
from pathlib import Path

import pytest

from stack.corpus import plan
from stack.corpus.tables import Corpus
from stack.errors import ConfigError
from stack.workspace import Workspace
from tests.corpus.made_up import article, reference, tar

pytestmark = pytest.mark.usefixtures("cluster")


def write(folder, pmids):
    folder.mkdir(exist_ok=True)
    for pmid in pmids:
        (folder / f"{pmid}.xml").write_text(article(f"Trial {pmid} grew [{{1}}–{{3}}].", pmid=pmid))
    return folder


def blocks(workspace):
    corpus = Corpus(Workspace(workspace))
    return sorted((row for shard in corpus.shards for row in corpus.blocks(shard).to_pylist()), key=str)


def test_the_report_adds_up_and_a_second_run_parses_only_what_is_new(litstack, tmp_path):
    folder, workspace = write(tmp_path / "in", [101, 102]), tmp_path / "workspace"
    shutil.copy(folder / "101.xml", folder / "copy.nxml")
    bad = {"cut.xml": article()[:99], "page.xml": "<html/>", **{f"empty{n}.xml": "" for n in range(4)}}
    for name, content in bad.items():
        (folder / name).write_text(content)
    code, _, report = litstack("ingest", folder, "-w", workspace)
    first = Workspace(workspace).require("corpus")
    assert code == 0
    assert first["set_aside"] == {"empty": 4, "not JATS": 1, "not well-formed XML": 1}
    counts = [first[name] for name in ("files", "repeated", "articles", "citations", "blocks", "works")]
    assert counts == [9, 1, 2, 6, 2, 3]
    assert f"set aside {folder}/cut.xml: not well-formed XML" in report
    with Path(report.split()[-1]).open(newline="") as listed:
        assert {Path(row["path"]).name for row in csv.DictReader(listed)} == set(bad)

    assert "0 of them parsed" in litstack("ingest", folder, "-w", workspace)[2]
    assert Workspace(workspace).require("corpus") == first

    stored = {path: path.stat().st_mtime_ns for path in (workspace / first["shards"][0]).iterdir()}
    (folder / "cut.xml").write_text(article(pmid=103))
    (folder / "more.tgz").write_bytes(
        tar({"old.xml": (folder / "102.xml").read_text(), "new.xml": article()})
    )
    assert "2 of them parsed" in litstack("ingest", folder, "-w", workspace)[2]
    second = Workspace(workspace).require("corpus")
    assert (second["files"], second["repeated"], second["articles"]) == (11, 2, 4)
    assert "not well-formed XML" not in second["set_aside"]
    assert second["shards"][0] == first["shards"][0]
    assert stored == {path: path.stat().st_mtime_ns for path in stored}


def test_a_large_archive_is_shared_out_and_a_killed_run_resumes(litstack, tmp_path):
    members = {
        f"{n}.xml": article(references=reference("r1", pmid=n % 7 + 1), pmid=n) for n in range(100, 700)
    }
    archive = tmp_path / "large.tar"
    archive.write_bytes(tar({"scan.pdf": random.randbytes(plan.LARGE), **members}, "w"))
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    litstack("ingest", archive, "-w", whole)
    shards = Corpus(Workspace(whole)).shards
    assert len(shards) == 3
    assert [block["article"] for block in blocks(whole)] == [f"pmid:{n}" for n in range(100, 700)]

    # What a kill can leave: a shard that is finished, one that is half written, and half a manifest.
    shutil.copytree(whole, killed)
    shutil.rmtree(killed / shards[0])
    (killed / shards[1] / "done.json").write_text('{"entr')
    (killed / shards[1] / "blocks.parquet").write_bytes(b"PAR1")
    (killed / "corpus/manifests/000001.json").write_text('{"fil')
    (killed / "corpus/shards/of-another-run").mkdir()
    finished = (killed / shards[2] / "blocks.parquet").stat().st_mtime_ns
    litstack("ingest", archive, "-w", killed)
    assert blocks(killed) == blocks(whole)
    assert (killed / shards[2] / "blocks.parquet").stat().st_mtime_ns == finished
    assert sorted(f"corpus/shards/{path.name}" for path in (killed / "corpus/shards").iterdir()) == shards


def test_sources_and_workspace_may_be_in_an_object_store(litstack, s3):
    with Workspace(s3("ingest/in")).create("a.tar.gz") as file:
        file.write(tar({"1.xml": article()}))
    assert litstack("ingest", s3("ingest/in"), "-w", s3("ingest/workspace"))[0] == 0
    assert [block["works"] for block in blocks(s3("ingest/workspace"))] == [["pmid:1"]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"paper.pdf": "%PDF"}, "found no JATS article. Give"),
        ({"page.xml": "<html/>"}, "page.xml: not JATS"),
        ({"abstract.xml": article("No citation.")}, "no article cites anything"),
    ],
)
def test_nothing_usable_is_an_error(litstack, tmp_path, files, cause):
    folder = write(tmp_path / "in", [])
    for name, content in files.items():
        (folder / name).write_text(content)
    code, _, errors = litstack("ingest", folder, "-w", tmp_path / "workspace")
    assert code == 1
    assert cause in errors
    assert Workspace(tmp_path / "workspace").manifest("corpus") is None


def test_a_source_that_a_worker_cannot_see_is_an_error(tmp_path, monkeypatch):
    from stack.corpus import ingest

    def gone_once_the_driver_has_seen_it(source):
        shutil.rmtree(source)
        return source

    folder = write(tmp_path / "in", [101])
    monkeypatch.setattr(ingest, "locate", gone_once_the_driver_has_seen_it)
    with pytest.raises(ConfigError, match=r"on a worker node.*every node mounts"):
        ingest.ingest([str(folder)], Workspace(tmp_path / "workspace"))
