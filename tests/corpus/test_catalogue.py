"""Shards and their catalogue, as ingest makes them, but without Ray."""

import os
from dataclasses import fields
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stack.corpus import shards as sharding
from stack.corpus.catalogue import write_catalogue
from stack.corpus.merging import merge
from stack.corpus.shards import read_batches, write_shard
from stack.corpus.sources import find_files
from stack.corpus.tables import ARTICLES, WORKS, Article, Corpus, Work
from stack.workspace import Workspace
from tests.corpus.made_up import article, reference, tar

TITLE = "Deep roots let pearl millet outlast a drought"
PLACE = "<volume>4</volume><fpage>17</fpage>"


@pytest.fixture
def add(tmp_path):
    """Makes a corpus with a shard for each article, and returns its articles, blocks and works."""

    def run(*articles, order=None):
        workspace, shards = Workspace(tmp_path / "workspace"), []
        with workspace.writing("corpus"):
            for n in order or range(len(articles)):
                name, xml = articles[n] if isinstance(articles[n], tuple) else (f"{n}.xml", articles[n])
                (tmp_path / name).write_text(xml)
                os.utime(tmp_path / name, (n, n))
                (batch,) = read_batches(find_files([str(tmp_path / name)]), np.empty(0))
                shards.append(write_shard(batch, workspace)["shard"])
            workspace.publish("corpus", write_catalogue(workspace, shards, "made") | {"catalogue": "made"})
        corpus = Corpus(workspace)
        return (
            {row["id"]: row for shard in corpus.shards for row in corpus.articles(shard).to_pylist()},
            sorted((row for shard in corpus.shards for row in corpus.blocks(shard).to_pylist()), key=str),
            {row["id"]: row for part in corpus.work_shards for row in corpus.works(part).to_pylist()},
        )

    return run


def citing(n, **described):
    return article(references=reference("r1", **{"title": TITLE} | described), pmid=n)


def ids(**given):
    return "".join(f'<article-id pub-id-type="{kind}">{value}</article-id>' for kind, value in given.items())


def test_the_row_types_have_the_tables_columns():
    assert [field.name for field in fields(Work)] == WORKS.names
    assert [field.name for field in fields(Article)] == ARTICLES.names


def test_a_work_has_one_id_and_its_earlier_ids_stay_aliases(add):
    forms = [
        citing(101, title=TITLE.upper() + "."),
        citing(102, doi="10.1000/A", more=PLACE),
        citing(103, pmid=5, doi="10.1000/a"),
        citing(104, title="Deep rots let it outlast", more=PLACE),
    ]
    (by_title,) = add(*forms[:1])[2]
    assert add(*forms[:2])[2]["doi:10.1000/a"]["aliases"] == [by_title]
    _, blocks, works = whole = add(*forms)
    assert [block["works"] for block in blocks] == [["pmid:5"]] * 4
    (work,) = works.values()
    assert {by_title, "doi:10.1000/a"} < set(work["aliases"])
    assert (work["pmid"], work["doi"], work["title"], work["pages"]) == ("5", "10.1000/a", TITLE, "17")
    assert add(*forms, order=[3, 2, 1, 0]) == add(*forms, order=[1, 3, 0, 2]) == whole


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"pmid": 5, "doi": "10.1000/a"}, {"pmid": 6, "doi": "10.1000/a"}),
        ({"doi": "10.1000/a"}, {"doi": "10.1000/b"}),
        ({"pmid": 5}, {"year": 2011}),
        ({"pmid": 5}, {"family": "Birch"}),
        ({"title": "Editorial", "more": PLACE}, {"title": "Editorial", "more": "<fpage>90</fpage>"}),
    ],
)
def test_different_works_stay_apart(add, first, second):
    assert len(add(citing(101, **first), citing(102, **second))[2]) == 2


def test_a_title_that_two_pmids_share_joins_neither(add):
    assert len(add(citing(101, pmid=5), citing(102, pmid=6), citing(103))[2]) == 3


def test_references_that_say_nothing_stay_apart(add):
    blank = '<ref id="r1"><mixed-citation>Ibid.</mixed-citation></ref>'
    assert len(add(article(references=blank, pmid=101), article("Rye [{1}].", blank, pmid=102))[2]) == 2


def test_an_article_of_the_corpus_joins_its_ids_and_a_sentence_cites_it_once(add):
    both = article("It grows [{1}, {2}].", reference("r1", pmid=5) + reference("r2", doi="10.1000/a"))
    _, blocks, works = add(both, article("No citation.", pmid=5, meta=ids(doi="10.1000/a")))
    assert [block["works"] for block in blocks] == [["pmid:5"]]
    assert list(works) == ["pmid:5"]


KEYS = st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 4), st.integers(0, 3))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(KEYS, min_size=1, max_size=12), st.randoms())
def test_merging_keeps_pmids_apart_gives_each_id_one_work_and_ignores_order(keys, random):
    def works(keys):
        dois = [f"10.1/{doi}" if doi else None for _, doi, _, _ in keys]
        own = [
            f"pmid:{k[0]}" if k[0] else f"doi:{d}" if d else f"title:{k[2]}"
            for k, d in zip(keys, dois, strict=True)
        ]
        columns = {"title_key": [key[2] for key in keys], "place_key": [key[3] for key in keys]}
        merged = merge(pa.table({"id": own, "doi": pa.array(dois, pa.string()), **columns}))
        names = [[merged.ids[work].as_py(), *merged.aliases[work].as_py()] for work in merged.work]
        assert all(id in its_names for id, its_names in zip(own, names, strict=True))
        every = [name for its_names in set(map(tuple, names)) for name in its_names]
        assert len(every) == len(set(every))
        assert not any(alias.startswith("pmid:") for _, *aliases in names for alias in aliases)
        return dict(zip(keys, names, strict=True))

    assert works(keys) == works(random.sample(keys, len(keys)))


OLD, NEW = "It is old [{1}].", "It is new [{2}]."


def dated(year):
    return f'<history><date date-type="corrected"><year>{year}</year></date></history>'


@pytest.mark.parametrize(
    "versions",
    [
        [article(OLD), article(NEW)],  # only the files' times differ
        [article(NEW, meta=dated(2021)), article(OLD, meta=dated(2020))],
        [
            article(NEW, meta=ids(**{"pmcid-ver": "PMC9.2"})),
            article(OLD, meta=ids(**{"pmcid-ver": "PMC9.1"})),
        ],
        [("PMC9.10.xml", article(NEW)), ("PMC9.9.xml", article(OLD))],
        [article(OLD, meta=ids(doi="10.1000/a")), article(NEW, pmid=None, meta=ids(doi="10.1000/A", pmc=9))],
        [article(NEW), article("Only an abstract.")],
        [article(NEW), article(OLD), article(NEW)],
    ],
    ids=range(7),
)
def test_the_newest_version_is_current_in_any_order(add, versions):
    for order in permutations(range(len(versions))):
        articles, blocks, works = add(*versions, order=order)
        assert (list(articles), list(works)) == (["pmid:100"], ["pmid:2"])
        assert [(block["article"], block["text"]) for block in blocks] == [("pmid:100", "It is new.")]


def test_articles_that_only_share_a_doi_are_two(add):
    abstracts = [article(pmid=None, meta=ids(doi="10.1000/supplement", pmc=n)) for n in (8, 9)]
    assert sorted(add(*abstracts)[0]) == ["pmcid:PMC8", "pmcid:PMC9"]


NOTICE = '<related-article related-article-type="retracted-article" ext-link-type="pubmed" xlink:href="5"/>'


@pytest.mark.parametrize(
    "news",
    [
        ("PMC9.1.retracted.xml", article(pmid=5)),
        article(pmid=5, meta="<title-group><article-title>RETRACTED: Millet</article-title></title-group>"),
        article("Withdrawn.", pmid=6, meta=NOTICE, kind="retraction"),
    ],
    ids=range(3),
)
def test_a_retraction_flags_the_article_and_the_cited_work(add, news):
    articles, _, works = add(news, article(pmid=5), citing(101, pmid=5))
    assert [id for id, row in articles.items() if row["retracted"]] == ["pmid:5"]
    assert [id for id, row in works.items() if row["retracted"]] == ["pmid:5"]


def test_the_counts_add_up_as_files_are_mended_and_overwritten(tmp_path, monkeypatch):
    workspace, shards = Workspace(tmp_path / "workspace"), []

    def counts(name, content):
        (tmp_path / name).write_bytes(content)
        (batch,) = read_batches(find_files([str(tmp_path / name)]), np.empty(0))
        shards.append(write_shard(batch, workspace)["shard"])
        report = write_catalogue(workspace, shards, "made")
        return report["files"], report["set_aside"], report["repeated"], report["articles"]

    archive = tar({"1.xml": article(pmid=101), "2.xml": article(pmid=102)}, "w")
    assert counts("x.tar", archive[: archive.index(b"2.xml")]) == (2, {"damaged archive": 1}, 0, 1)
    assert counts("x.tar", archive) == (2, {}, 0, 2)
    assert counts("a.xml", article(pmid=103).encode()) == (3, {}, 0, 3)
    assert counts("a.xml", article(NEW, pmid=103).encode()) == (4, {}, 1, 3)
    monkeypatch.setattr(sharding, "read_blocks", lambda document: [][0])
    assert counts("b.xml", article(pmid=104).encode()) == (5, {"a fault in litstack": 1}, 1, 3)
