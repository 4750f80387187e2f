"""Against local stand-ins for Europe PMC and, through moto, for PMC's bucket."""

import gzip
import hashlib
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import boto3
import httpx
import pytest

from stack.corpus import bucket, download
from stack.corpus.config import FetchConfig
from stack.corpus.sources import iter_xml
from stack.corpus.tables import Corpus
from stack.workspace import Workspace
from tests.corpus.made_up import article

CUT = "cut"  # a fault: the connection closes before the body is whole


class Server(ThreadingHTTPServer):
    """Answers with `answer(path, parameters)`, after any faults that are queued for the path."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.faults, self.requests = answer, {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def paths(self, suffix):
        return sorted(path for path, _ in self.requests if path.endswith(suffix))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, time.monotonic()))
        queued = self.server.faults.get(url.path)
        fault = queued.pop(0) if queued else None
        parameters = {name: values[0] for name, values in parse_qs(url.query).items()}
        status, body = fault if isinstance(fault, tuple) else self.server.answer(url.path, parameters)
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        if status == 429:
            self.send_header("Retry-After", 1)
        self.end_headers()
        self.wfile.write(body[:20] if fault == CUT else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE", 0.001)


def full_text(n):
    terms = "by" if n % 2 else "by-nc"
    return article(
        pmid=n, meta=f'<license xlink:href="https://creativecommons.org/licenses/{terms}/4.0/"/>'
    ).encode()


@pytest.fixture
def europe():
    def answer(path, parameters):
        if path != "/rest/search":
            return 200, full_text(int(path.split("/")[2][3:]))
        server.queries.append(parameters["query"])
        start = int(parameters["cursorMark"].replace("*", "0"))
        results = [{"pmcid": f"PMC{n}"} for n in server.hits[start : start + 3]]
        cursor = (
            parameters["cursorMark"] if server.repeats and start + 3 >= len(server.hits) else str(start + 3)
        )
        page = {
            "hitCount": 999,
            "nextCursorMark": cursor,
            "resultList": {"result": results and [*results, {}]},
        }
        return 200, json.dumps(page).encode()

    with Server(answer) as server:
        server.hits, server.queries, server.repeats = list(range(1, 8)), [], False
        yield server
        server.shutdown()


@pytest.fixture
def fetch(litstack, europe, tmp_path):
    def run(query, *options):
        europe.requests.clear()
        local = ("--europe-pmc", f"{europe.url}/rest", "--bucket", europe.url)
        code, _, errors = litstack("fetch", query, "--to", tmp_path / "to", *local, "--rate", 1000, *options)
        return code, errors, sorted(int(path.stem[3:]) for path in tmp_path.glob("to/*.xml"))

    return run


@pytest.mark.parametrize("repeats", [False, True])
def test_a_query_is_paged_to_its_end_and_a_rerun_gets_only_what_is_new(fetch, europe, tmp_path, repeats):
    europe.repeats = repeats
    assert fetch("millet OR rye", "--max", 2)[2] == [1, 2]
    assert europe.queries == ["(millet OR rye) AND OPEN_ACCESS:y AND IN_EPMC:y"]
    _, report, fetched = fetch("millet OR rye")
    assert fetched == europe.hits
    assert "5 fetched, 2 already there" in report
    assert len(europe.paths("fullTextXML")) == 5
    assert (tmp_path / "to/PMC7.xml").read_bytes() == full_text(7)


def test_faults_are_retried_and_a_missing_article_is_counted(fetch, europe):
    europe.faults = {
        "/rest/search": [(200, b'{"errCode": 500, "errMsg": "busy"}'), (502, b"")],
        "/rest/PMC1/fullTextXML": [(503, b""), CUT, (200, full_text(1)[:50]), (500, b"")],
        "/rest/PMC2/fullTextXML": [(404, b"")],
        "/rest/PMC3/fullTextXML": [(200, b"")],
        "/rest/PMC4/fullTextXML": [(500, b"")] * 5,
        "/rest/PMC5/fullTextXML": [(503, b"")] * 5,
    }
    code, report, fetched = fetch("millet")
    assert (code, fetched) == (0, [1, 6, 7])
    assert "3 fetched, 3 without full text, 1 failed. Run the same command again" in report
    assert fetch("millet")[2] == europe.hits


def test_requests_keep_to_the_rate_and_wait_when_told_to(fetch, europe):
    europe.faults = {"/rest/search": [(429, b"")]}
    fetch("millet", "--rate", 20)
    times = [when for _, when in europe.requests]
    assert times[1] - times[0] >= 1
    assert times[-1] - times[0] >= 1 + (len(times) - 2) / 20


def test_what_the_licence_filter_refused_is_not_downloaded_again(fetch, europe):
    assert fetch("millet", "--licence", "cc-by", "--max", 3)[2] == [1, 3, 5]
    _, report, fetched = fetch("millet", "--licence", "cc-by")
    assert (fetched, len(europe.paths("fullTextXML"))) == ([1, 3, 5, 7], 2)
    assert "3 under other licences" in report
    assert fetch("millet", "--licence", "cc-by-nc")[2] == europe.hits


@pytest.mark.parametrize(
    "content",
    [
        "PMC3\nPMC5\n",
        "\ufeffpmc3\r\n\r\n# wanted\r\n PMC5 \r\nPMC3",
        'My list\rPMID;PMCID\r11;"PMC3"\r12;\r13;PMC5.1\r;;\r',
        "https://europepmc.org/article/PMC/PMC3, PMC5",
    ],
)
def test_a_file_of_pmcids_is_read_as_people_save_it(fetch, europe, tmp_path, content):
    (tmp_path / "ids").write_bytes(content.encode())
    assert fetch(tmp_path / "ids")[2] == [3, 5]
    assert europe.queries == []


def test_a_mistake_or_an_outage_gets_a_line_with_its_cause(fetch, europe, tmp_path):
    def error(*arguments):
        code, errors, fetched = fetch(*arguments)
        assert code != 0
        assert fetched == []
        return errors.rpartition("error: ")[2]

    (tmp_path / "pmids.txt").write_text("PMC1\n31234567\n")
    assert "line 2: 31234567 may be a PMID" in error(tmp_path / "pmids.txt")
    assert "absent.txt" in error(tmp_path / "absent.txt")
    assert "either a QUERY" in error("millet", "--all")
    europe.faults = {"/rest/search": [(200, b'{"errCode": 404, "errMsg": "bad syntax"}')] * 5}
    assert "bad syntax" in error("millet (")
    europe.hits = []
    assert "no open-access article matches" in error("millet")
    europe.hits = list(range(1, 100))
    europe.faults = {f"/rest/PMC{n}/fullTextXML": [(503, b"")] for n in europe.hits}
    assert "downloads in a row from 127.0.0.1 failed" in error("millet", "--attempts", 1)
    assert len(europe.paths("fullTextXML")) < 30


@pytest.fixture
def pmc(s3):
    """A public bucket in moto, behind a server that can add faults."""
    endpoint, name = f"http://{parse_qs(urlsplit(s3('')).query)['endpoint_override'][0]}", uuid.uuid4().hex
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    client, listed = boto3.client("s3", endpoint_url=endpoint, **keys), {}
    client.create_bucket(Bucket=name, ACL="public-read")

    def put(key, body):
        return client.put_object(Bucket=name, Key=key, Body=body, ACL="public-read")["ETag"].strip('"')

    def add(n, version=1, **metadata):
        xml, stem = article(f"Version {version} grew [{{1}}].", pmid=n).encode(), f"PMC{n}.{version}"
        put(f"{stem}/{stem}.xml", xml)
        url = f"s3://pmc-oa-opendata/{stem}/{stem}.xml?md5={hashlib.md5(xml).hexdigest()}"
        record = {
            "pmcid": f"PMC{n}",
            "license_code": "CC BY",
            "is_retracted": None,
            "xml_url": url,
        } | metadata
        listed[f"metadata/{stem}.json"] = put(f"metadata/{stem}.json", json.dumps(record))

    def take_inventory(day):
        root = "inventory-reports/pmc-oa-opendata/metadata"
        rows = [
            f'"pmc-oa-opendata","{key}","2026-01-{day}T00:00:00.000Z","{tag}"\n'
            for key, tag in listed.items()
        ]
        files = [{"key": f"{root}/data/{day}-{part}.csv.gz"} for part in (0, 1)]
        for part, file in enumerate(files):
            put(file["key"], gzip.compress("".join(rows[part::2]).encode()))
        put(f"{root}/2026-01-{day}T01-00Z/manifest.json", json.dumps({"files": files}))
        put(f"{root}/2026-01-{day + 1}T01-00Z/unfinished", b"")
        put(f"{root}/hive/symlink.txt", b"")

    def answer(path, parameters):
        assert path != "/" or parameters["prefix"].startswith("inventory-reports/")
        response = moto.get(
            f"{endpoint}/{name}{path}", params=parameters | ({"max-keys": 1} if parameters else {})
        )
        return response.status_code, response.content

    with Server(answer) as server, httpx.Client() as moto:
        server.add, server.take_inventory, server.listed = add, take_inventory, listed
        yield server
        server.shutdown()


def packed(folder):
    return sorted(entry.name.rpartition("/")[2] for entry in iter_xml([str(folder)]))


def test_the_mirror_takes_one_checked_version_of_each_article(pmc, tmp_path, monkeypatch):
    def run(**options):
        pmc.requests.clear()
        config = FetchConfig(bucket=pmc.url, rate=1000, attempts=2, **options)
        packs, counts = bucket.write_plan(Workspace(tmp_path), config)
        for pack in packs:
            counts.update(bucket.write_pack(pack, Workspace(tmp_path), config, 1000))
        return dict(+counts)

    monkeypatch.setattr(bucket, "PACK", 3)
    pmc.add(1)
    pmc.add(1, 2)
    pmc.add(2)
    pmc.add(2, 2, is_manuscript=True)
    pmc.add(3, license_code="TDM")
    pmc.add(4, xml_url=None, license_code=None)
    pmc.add(5)
    pmc.add(6)
    pmc.listed["metadata/PMC7.1.json"] = "since-removed"
    pmc.take_inventory(10)
    pmc.faults = {
        "/PMC5.1/PMC5.1.xml": [(200, b"<garbled/>")] * 2,
        "/PMC6.1/PMC6.1.xml": [(200, b"<garbled/>")],
    }
    missing, excluded = {"without full text": 2}, {"under other licences": 1}
    assert run(licence=("cc-by",)) == {"fetched": 3, "failed": 1} | missing | excluded
    assert packed(tmp_path) == ["PMC1.2.xml", "PMC2.1.xml", "PMC6.1.xml"]

    assert run(licence=("cc-by",)) == {"fetched": 1, "already there": 3} | missing | excluded
    assert pmc.paths(".xml") == ["/PMC5.1/PMC5.1.xml"]
    assert "/metadata/PMC3.1.json" not in pmc.paths(".json")

    # A kill between a pack and its ledger, a pack that was deleted, and no filter.
    min(tmp_path.glob(".ledger/*")).unlink()
    next(path for path in tmp_path.glob("*.gz") if packed(path) == ["PMC5.1.xml"]).unlink()
    assert run() == {"fetched": 4, "already there": 1} | missing
    assert packed(tmp_path) == ["PMC1.2.xml", "PMC2.1.xml", "PMC3.1.xml", "PMC5.1.xml", "PMC6.1.xml"]
    assert run(max=2) == {"already there": 2}


def test_a_mirror_on_ray_feeds_ingest_and_brings_news_of_a_retraction(pmc, cluster, litstack, tmp_path):
    def mirror(day):
        pmc.take_inventory(day)
        return litstack(
            "fetch", "--all", "--to", tmp_path / "to", "--bucket", pmc.url, "--europe-pmc", pmc.url
        )[2]

    pmc.add(11)
    pmc.add(12)
    assert "2 fetched" in mirror(10)
    pmc.add(12, is_retracted=True)
    assert "1 fetched, 1 already there" in mirror(20)
    litstack("ingest", tmp_path / "to", "-w", tmp_path / "workspace")
    corpus = Corpus(Workspace(tmp_path / "workspace"))
    articles = [row for shard in corpus.shards for row in corpus.articles(shard).to_pylist()]
    assert {row["id"]: row["retracted"] for row in articles} == {"pmid:11": False, "pmid:12": True}
