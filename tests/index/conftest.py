"""A corpus held in memory, so that a test can state its articles and needs no ingest."""

import dataclasses
import sys

import pyarrow as pa
import pytest
import ray.cloudpickle

from stack.corpus.tables import ARTICLES, BLOCKS, WORKS
from stack.index.build import build_index
from stack.index.config import IndexConfig
from stack.index.search import Searcher
from stack.workspace import Workspace
from tests import library

ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])

TITLES = {work: title for works in library.WORKS.values() for work, title, _ in works}
TITLES |= {450: "Mosaic virus", 451: "Cyanide in tubers"}
OWN_SENTENCE = (
    "Myelin sheaths speed the conduction of impulses along axons, whereas tiny squid, lampreys, hagfish, "
    "jellyfish, leeches, snails, sponges, rotifers and tardigrades manage without."
)


@dataclasses.dataclass
class Shelved:
    """Stands in for Corpus. `papers` maps an article's number to its fields and its (sentence, works)."""

    workspace: Workspace
    papers: dict
    serial: int = 1
    shards = ("0", "1")
    work_shards = ("works",)

    @property
    def manifest(self):
        return {"serial": self.serial, "blocks": sum(len(p["cites"]) for p in self.papers.values())}

    def add(self, number, *cites, **fields):
        self.papers[number] = {"title": f"Study {number}", "year": 2015, "cites": cites} | fields
        self.serial += 1

    def articles(self, shard):
        defaults = {"authors": [], "type": "research-article", "licence": "CC BY", "retracted": False}
        rows = [defaults | paper | {"id": f"pmid:{n}"} for n, paper in self._papers(shard)]
        return pa.Table.from_pylist(rows, ARTICLES)

    def blocks(self, shard):
        rows = [
            {"article": f"pmid:{n}", "section": "Introduction", "paragraph": at, "position": 1}
            | {"text": f"It is so. {sentence}", "start": 10, "end": 10 + len(sentence)}
            | {"works": [f"pmid:{work}" for work in works]}
            for n, paper in self._papers(shard)
            for at, (sentence, *works) in enumerate(paper["cites"])
        ]
        return pa.Table.from_pylist(rows, BLOCKS)

    def works(self, _part):
        cited = {work for paper in self.papers.values() for _, *works in paper["cites"] for work in works}
        rows = [
            {"id": f"pmid:{n}", "title": TITLES.get(n), "authors": ["Ito, A"], "aliases": [f"doi:10.1/w{n}"]}
            for n in sorted(cited)
        ]
        retracted = {f"pmid:{n}" for n, paper in self.papers.items() if paper.get("retracted")}
        return pa.Table.from_pylist([row | {"retracted": row["id"] in retracted} for row in rows], WORKS)

    def index(self, **options):
        return build_index(IndexConfig(**options), self)

    def _papers(self, shard):
        return [(n, paper) for n, paper in self.papers.items() if n % 2 == int(shard)]


def three_topics(location):
    corpus = Shelved(Workspace(location), {})
    for n in range(24):
        works = list(library.WORKS.values())[n % 3]
        cites = [(f"{claim}{library.ENDINGS[n % 5]}.", work) for work, _, claim in works]
        corpus.add(1000 + n, *cites, year=2000 + n)
    return corpus


@pytest.fixture
def shelve():
    return three_topics


@pytest.fixture(scope="session")
def indexed(cluster, tiny_encoder, tmp_path_factory):
    corpus = three_topics(tmp_path_factory.mktemp("indexed"))
    corpus.add(2000, *[(f"Barley roots exude citrate into acid soil, trial {n}.", 401) for n in range(12)])
    for n in range(5):
        corpus.add(2001 + n, (f"Barley roots exude citrate into acid soil, trial {n + 20}.", 402))
    corpus.add(
        2010,
        ("The gene OsHKT1;5 protects rice leaves from salt stress.", 410),
        ("The gene OsHKT2;1 protects rice leaves from salt stress.", 411),
    )
    corpus.add(
        2011,
        ("Finger millet leaves survive salt stress.", 420, 421),
        type="review-article",
        licence="CC0",
        year=1990,
    )
    corpus.add(2012, ("Eleusine leaves survive salt stress.", 422), year=None)
    corpus.add(2013, ("Each finger of pearl millet leaves survives salt stress.", 423))
    # More near misses than either index is asked for.
    corpus.add(2014, *[(f"Rice leaves survive salt stress {n}.", 430, 431) for n in range(2300)])
    corpus.add(
        2020,
        ("Garlic extract cures malaria in children.", 440),
        title="Garlic cures malaria",
        retracted=True,
    )
    corpus.add(2021, ("Garlic extract was said to cure malaria in children.", 2020))
    corpus.add(2022, ("Cassava cyanide and cassava mosaic are well studied.", 450, 451))
    corpus.add(2030, title="Teff tolerates lodging", abstract="A dwarf teff line stood upright in storms.")
    corpus.add(2031, (OWN_SENTENCE, 460), year=2000)
    corpus.index(encoder=tiny_encoder)
    return corpus


@pytest.fixture(scope="session")
def searcher(indexed):
    return Searcher(indexed.workspace)
