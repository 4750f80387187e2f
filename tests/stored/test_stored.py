"""A workspace of each released format still opens, whole. Never make one of these archives again."""

import shutil
from pathlib import Path

import pytest

from stack import Reviewer, Searcher, Tagger, Workspace
from stack.corpus.tables import Corpus
from stack.workspace import FORMAT
from tests.library import WORKS, article
from tests.stored.make import STORY


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.tar.xz"), tmp_path / "stored")
    return Workspace(tmp_path / "stored")


def test_its_corpus_is_whole(stored, litstack):
    corpus = Corpus(stored)
    works = [work for shard in corpus.work_shards for work in corpus.works(shard).to_pylist()]
    assert {w["id"]: w["title"] for w in works} == {f"pmid:{n}": t for ws in WORKS.values() for n, t, _ in ws}
    assert sum(len(corpus.articles(shard)) for shard in corpus.shards) == 24
    assert sum(len(corpus.blocks(shard)) for shard in corpus.shards) == 72
    assert "Next: litstack review" in litstack("status", "-w", stored.uri)[1]


def test_its_index_and_models_answer(stored):
    searcher = Searcher(stored)
    for pmid, _, claim in (work for works in WORKS.values() for work in works):
        best = searcher.search(claim).works[0]
        assert (best.work.id, best.articles) == (f"pmid:{pmid}", 8)
        assert searcher.nearest(claim, 1)[0][0].works == (f"pmid:{pmid}",)
    (generated,) = Reviewer(searcher).review("malaria parasites", mode="generated").sections[0].statements
    assert generated.text
    assert [clause.label for clause in Tagger(stored).tag_clauses([list(STORY)]).clauses] == list(
        STORY.values()
    )


def test_it_takes_more_articles(stored, cluster, litstack, tmp_path):
    (tmp_path / "new.xml").write_text(article(2000, "rice"))
    assert litstack("build", tmp_path / "new.xml", "-w", stored.uri)[0] == 0
    assert Searcher(stored).search(WORKS["rice"][0][2]).works[0].articles == 9
    assert stored.require("index")["embedded"] <= 4  # its three sentences and its abstract
