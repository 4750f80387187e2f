"""Reading speed and citations found, against pubmed_parser with Punkt, in one process.

python -m benchmarks.corpus_parse ARTICLES [--every N]
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import pubmed_parser
from lxml import etree
from nltk.tokenize.punkt import PunktSentenceTokenizer

from stack.corpus.blocks import read_blocks
from stack.corpus.jats import read_documents
from stack.corpus.sources import iter_xml

TURN = 100  # articles. The readers take turns, so that a busy machine slows them alike
FLOATS = ("fig", "fig-group", "table-wrap", "supplementary-material", "caption", "fn")
PUNKT = PunktSentenceTokenizer()


def ours(path: Path) -> int:
    """Like `peer`, returns how many distinct (paragraph, reference) pairs it found."""
    documents = read_documents(path.read_bytes(), citing_only=True)
    blocks = [block for document in documents for block in read_blocks(document)]
    return len({(block.paragraph, key) for block in blocks for key in block.references})


def peer(path: Path) -> int:
    references = {reference["ref_id"] for reference in pubmed_parser.parse_pubmed_references(str(path)) or ()}
    found = 0
    for paragraph in pubmed_parser.parse_pubmed_paragraph(str(path)):
        PUNKT.tokenize(paragraph["text"])
        found += len(references.intersection(paragraph["reference_ids"]))
    return found


def lxml_alone(path: Path) -> int:
    etree.fromstring(path.read_bytes())
    return 0


def follow_links(xml: bytes) -> Counter[str]:
    """Points each link to a reference of its own as well, and looks for those references in the blocks."""
    article = etree.fromstring(xml)
    parts = list(article.iterchildren("front", "body", "back", "floats-group"))
    ids = {element.get("id") for part in parts for ref in part.iter("ref") for element in ref.iter()}
    probes = etree.SubElement(etree.SubElement(article, "back"), "ref-list")
    places = {}
    for link in [link for part in parts for link in part.iter("xref")]:
        if ids.intersection(link.get("rid", "").split()):
            around = {element.tag for element in link.iterancestors()}
            probe = f"probe-{len(places)}"
            places[probe] = "prose" if {"body", "p"} <= around and around.isdisjoint(FLOATS) else "other"
            link.set("rid", f"{link.get('rid')} {probe}")
            etree.SubElement(probes, "ref", id=probe).text = f"Probe {probe}"
    (document,) = read_documents(etree.tostring(article), citing_only=True)
    kept = {key for block in read_blocks(document) for key in block.references}
    return Counter(places.values()) + Counter(f"{places[key]} kept" for key in kept & places.keys())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", help="a folder or an archive")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth article")
    arguments = parser.parse_args()
    entries = islice(iter_xml([arguments.articles]), 0, None, arguments.every)
    readers = {"litstack": ours, "pubmed_parser and Punkt": peer, "lxml alone": lxml_alone}
    seconds, found, links, count = dict.fromkeys(readers, 0.0), Counter[str](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as scratch:
        while turn := list(islice(entries, TURN)):
            paths = [Path(scratch, f"{n}.xml") for n in range(len(turn))]
            for path, entry in zip(paths, turn, strict=True):
                path.write_bytes(entry.xml)
                links += follow_links(entry.xml)
            for name, read in readers.items():
                start = time.process_time()
                found[name] += sum(map(read, paths))
                seconds[name] += time.process_time() - start
            count += len(turn)
    print(f"{count:,} articles")
    for name in readers:
        ratio = seconds["pubmed_parser and Punkt"] / seconds[name]
        print(
            f"{name:<24} {count / seconds[name]:4.0f} a CPU second {ratio:5.2f}x {found[name]:>8,} citations"
        )
    every, kept = links["prose"] + links["other"], links["prose kept"] + links["other kept"]
    print(f"links in body prose: {links['prose']:,}, in a block: {links['prose kept'] / links['prose']:.3%}")
    print(f"all links: {every:,}, in a block: {kept / every:.3%}")


if __name__ == "__main__":
    main()
