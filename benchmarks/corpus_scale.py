"""Time and the driver's memory when `litstack ingest` gets ten times the articles, in one archive.

python -m benchmarks.corpus_scale ARTICLES SCRATCH [--copies 10]

Each copy has new ids for its articles and for all that they cite, but every tenth link also cites one work.
"""

import argparse
import contextlib
import io
import re
import subprocess
import sys
import tarfile
import time
from itertools import count
from pathlib import Path

import psutil
import pyarrow.compute as pc

from stack.corpus.sources import iter_xml
from stack.corpus.tables import Corpus
from stack.workspace import Workspace

POPULAR = (
    b'<ref id="popular"><element-citation><pub-id pub-id-type="pmid">7</pub-id></element-citation></ref>'
)


def disguise(xml: bytes, copy: int) -> bytes:
    xml = re.sub(
        rb'-type="(pmid|pmcid|pmc)">(?:PMC)?(\d+)',
        lambda m: b'-type="%s">%d' % (m[1], int(m[2]) + copy * 50_000_000),
        xml,
    )
    xml = re.sub(rb"10\.\d{4,5}/", lambda m: m[0] + b"c%d." % copy, xml)
    xml = re.sub(rb"<(?:surname|article-title)>", lambda m: m[0] + b"%c" % (ord("A") + copy), xml)
    links = count()
    xml = re.sub(
        rb'<xref(?=[^>]*"bibr")[^>]* rid="[^"]*', lambda m: m[0] + b" popular" * (next(links) % 10 == 0), xml
    )
    return xml.replace(b"</ref-list>", POPULAR + b"</ref-list>", 1)


def write_archives(articles: str, archives: dict[int, Path]) -> None:
    with contextlib.ExitStack() as stack:
        tars = {
            n: stack.enter_context(tarfile.open(path, "w:gz", compresslevel=1))
            for n, path in archives.items()
        }
        for number, entry in enumerate(iter_xml([articles])):
            for copy in range(max(archives)):
                xml = disguise(entry.xml, copy)
                member = tarfile.TarInfo(f"{number}-{copy}.xml")
                member.size = len(xml)
                for copies, tar in tars.items():
                    if copy < copies:
                        tar.addfile(member, io.BytesIO(xml))


def watch(archive: Path, workspace: Path) -> dict[str, float]:
    """Samples the driver and all of Ray's processes. Memory is resident and unshared, in MB."""
    start = time.monotonic()
    command = [sys.executable, "-m", "stack", "ingest", str(archive), "-w", str(workspace)]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
    cpu: dict[int, float] = {}
    memory: dict[int, float] = {}
    while driver.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in (driver, *driver.children(recursive=True)):
                with contextlib.suppress(psutil.Error), process.oneshot():
                    used = process.memory_info()
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    memory[process.pid] = max(memory.get(process.pid, 0), (used.rss - used.shared) / 2**20)
        time.sleep(0.5)
    if driver.returncode:
        sys.exit(driver.returncode)
    return {
        "wall seconds": time.monotonic() - start,
        "CPU seconds": sum(cpu.values()),
        "driver's peak MB": memory.pop(driver.pid),
        "a worker's peak MB": max(memory.values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles")
    parser.add_argument("scratch", type=Path, help="for the archives, which are kept, and the workspaces")
    parser.add_argument("--copies", type=int, default=10, choices=range(2, 20))
    arguments = parser.parse_args()
    archives = {n: arguments.scratch / f"x{n}.tar.gz" for n in (1, arguments.copies)}
    if not all(path.exists() for path in archives.values()):
        arguments.scratch.mkdir(parents=True, exist_ok=True)
        write_archives(arguments.articles, archives)
    results = []
    for copies, archive in archives.items():
        workspace = arguments.scratch / f"x{copies}-{time.time():.0f}"
        result = watch(archive, workspace)
        corpus = Corpus(Workspace(workspace))
        cited = (pc.list_flatten(corpus.blocks(shard)["works"]) for shard in corpus.shards)
        result |= {name: corpus.manifest[name] for name in ("articles", "blocks", "works")}
        result["citations of one work"] = sum(pc.sum(pc.equal(ids, "pmid:7")).as_py() for ids in cited)
        results.append(result)
    for name, small in results[0].items():
        print(f"{name:<22} {small:>12,.0f} {results[1][name]:>12,.0f} {results[1][name] / small:6.2f}x")


if __name__ == "__main__":
    main()
