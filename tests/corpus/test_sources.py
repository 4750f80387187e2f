import bz2
import gzip
import io
import zipfile

import pytest

from stack.corpus import sources
from stack.corpus.sources import iter_xml
from stack.workspace import Workspace
from tests.corpus.made_up import article, document, tar

ONE, TWO = article(pmid=1).encode(), article(pmid=2).encode()
BOTH = {"a/1.nxml": ONE, "a/1.jpg": b"\xff", "a/._1.nxml": b"\0", "2.xml.gz": gzip.compress(TWO)}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def read(*locations):
    entries = iter_xml([str(location) for location in locations])
    return [entry.problem.reason if entry.problem else document(entry.xml).article.pmid for entry in entries]


ARCHIVES = {
    "x.tar": tar(BOTH, "w"),
    "x.tar.gz": tar(BOTH),
    "x.TGZ": tar({f"./{name}": content for name, content in BOTH.items()}),
    "x.tar.xz": tar(BOTH, "w:xz"),
    "x.tar.bz2": tar(BOTH, "w:bz2"),
    "x.zip": zipped(BOTH | {"__MACOSX/a/1.nxml": b"\0"}),
    "nested.tar": tar({"1.tar.gz": tar({"1.xml": ONE}), "2.zip": zipped({"2.xml": TWO})}, "w"),
    "set.xml": b"<pmc-articleset>%s<error>gone</error>\n%s</pmc-articleset>" % (ONE, TWO),
    "set.1.gz": gzip.compress(b"<pmc-articleset>%s%s</pmc-articleset>" % (ONE, TWO)),
    "oai.xml": b'<OAI-PMH xmlns="urn:oai"><record>%s</record><record>%s</record></OAI-PMH>' % (ONE, TWO),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_every_container_gives_its_articles(tmp_path, name):
    (tmp_path / name).write_bytes(ARCHIVES[name])
    (tmp_path / "notes.txt").write_text("not an article")
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"1,2"))
    assert read(tmp_path / name) == read(tmp_path) == read(tmp_path, tmp_path / name) == ["1", "2"]


def test_sources_may_be_in_an_object_store(s3):
    store = Workspace(s3("sources"))
    for name in ("x.tar.xz", "x.zip"):
        with store.create(name) as file:
            file.write(ARCHIVES[name])
    assert read(s3("sources")) == ["1", "2", "1", "2"]
    assert next(iter_xml([s3("sources/x.zip")])).name == "s3://bucket/sources/x.zip/a/1.nxml"


def test_a_wrapper_is_cut_anywhere_and_outlives_a_broken_article(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_CHUNK", 7)
    monkeypatch.setattr(sources, "MAX_BYTES", 80_000)
    prefixed = TWO.replace(b"<body>", b'<body x:y="z">')
    parts = [*[ONE] * 30, ONE[:300], prefixed]
    (tmp_path / "set.xml").write_bytes(
        b'<pmc-articleset xmlns:x="urn:x">%s</pmc-articleset>' % b"".join(parts)
    )
    *whole, broken, last = iter_xml([str(tmp_path)])
    assert [document(entry.xml).article.pmid for entry in [*whole, last]] == ["1"] * 30 + ["2"]
    assert broken.name.endswith("set.xml#31")


PLAIN = tar({"1.xml": ONE, "2.xml": TWO}, "w")
SECOND = PLAIN.index(b"2.xml")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("x.tar", PLAIN[: SECOND + 100], ["1", "damaged archive"]),
        ("x.tar", PLAIN[:SECOND], ["1", "damaged archive"]),
        ("x.tar", PLAIN[: SECOND + 600], ["1", "damaged archive"]),
        ("x.tar", PLAIN.replace(b"2.xml", b"3.xml"), ["1", "damaged archive"]),
        ("x.tar.gz", tar(BOTH)[:200], ["damaged archive"]),
        ("x.tar.gz", b"", ["damaged archive"]),
        ("x.xml.bz2", bz2.compress(ONE)[::-1], ["damaged archive"]),
        ("x.xml.gz", ONE, ["damaged archive"]),
        ("x.zip", ARCHIVES["x.zip"][:-30], ["damaged archive"]),
        ("x.xml.gz", gzip.compress(b" " * 100_000), ["too large"]),
        ("x.tgz", tar({"b.tgz": tar({"c.tgz": tar({"d.tgz": tar(BOTH)})})}), ["too large"]),
    ],
    ids=range(11),
)
def test_damage_is_reported_and_what_came_before_it_is_kept(tmp_path, monkeypatch, name, content, expected):
    monkeypatch.setattr(sources, "MAX_BYTES", 80_000)
    (tmp_path / name).write_bytes(content)
    assert list(dict.fromkeys(read(tmp_path))) == expected
