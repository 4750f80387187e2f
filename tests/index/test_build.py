import copy
import shutil
from pathlib import Path

import pytest
import torch

from stack.index import build
from stack.index.search import Searcher
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace

NETS = "bed nets reduce malaria transmission"


def best(workspace, text):
    return [found.work.id for found in Searcher(workspace).search(text).works[:1]]


@pytest.fixture
def corpus(indexed, tmp_path):
    corpus = copy.deepcopy(indexed)
    corpus.workspace = Workspace(shutil.copytree(indexed.workspace.root, tmp_path / "copy"))
    return corpus


def test_each_distinct_text_is_embedded_once(indexed):
    sentences = [cite[0] for paper in indexed.papers.values() for cite in paper["cites"]]
    assert len(set(sentences)) < len(sentences)
    embedded = indexed.workspace.require("index")["embedded"]
    assert embedded == len(set(sentences)) + len(indexed.papers)


def test_an_update_embeds_only_what_is_new_and_drops_what_is_replaced(corpus):
    reader = Searcher(corpus.workspace)
    assert corpus.index() == reader.manifest
    corpus.add(2013, ("Sorghum stems store sugar.", 500))
    corpus.papers[2012]["retracted"] = True
    assert corpus.index()["embedded"] == 1
    assert best(corpus.workspace, "sorghum stems") == ["pmid:500"]
    assert best(corpus.workspace, "pearl") == best(corpus.workspace, "Eleusine") == []
    assert reader.search("pearl").works[0].work.id == "pmid:423"


def test_a_killed_build_shows_nothing_and_its_rerun_keeps_the_whole_parts(corpus, monkeypatch):
    def kill(*_):
        raise KeyboardInterrupt

    store = Path(corpus.workspace.path(corpus.workspace.require("index")["vectors"]))
    before = set(store.rglob("*.arrow"))
    corpus.add(2040, *[(f"Sorghum stems {n}.", 500) for n in range(4200)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(build, "write_neighbours", kill)
        corpus.index()
    assert best(corpus.workspace, "sorghum stems") == []
    last = min(set(store.rglob("*.arrow")) - before, key=lambda path: path.stat().st_size)
    last.write_bytes(last.read_bytes()[:-20])
    assert corpus.index()["embedded"] == 4201 - 4096
    assert best(corpus.workspace, "sorghum stems") == ["pmid:500"]


def test_centroids_are_kept_until_the_corpus_outgrows_them(corpus, monkeypatch):
    monkeypatch.setattr(build, "BLOCKS_PER_SHARD", 1500)
    first = corpus.index(exact_up_to=1000)
    assert (first["embedded"], list(first["centroids"])) == (0, ["passages"])
    corpus.add(2040, ("Sorghum stems store sugar.", 500))
    assert corpus.index(exact_up_to=1000)["centroids"] == first["centroids"]
    corpus.add(2041, *[(f"Oat hulls {n}.", 501) for n in range(2500)])
    assert corpus.index(exact_up_to=1000)["centroids"]["passages"]["vectors"] > 4800
    searcher = Searcher(corpus.workspace)
    for text, work in (("Sorghum stems store sugar.", 500), ("Oat hulls 7.", 501), (NETS, 201)):
        assert searcher.nearest(text, 1)[0][0].works == (f"pmid:{work}",)
    assert len(corpus.workspace.names("index/neighbours")) == 2


def test_changed_weights_are_another_encoder_in_an_object_store_too(
    cluster, shelve, s3, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    corpus, folder = shelve(s3("index")), shutil.copytree(tiny_encoder, tmp_path / "encoder")
    first = corpus.index(encoder=str(folder))
    encoder = Encoder(folder)
    with torch.no_grad():
        encoder.transformer.get_input_embeddings().weight.neg_()
    encoder.save(folder)
    assert corpus.index(encoder=str(folder))["embedded"] == first["embedded"]
    searcher = Searcher(corpus.workspace)
    passages = searcher.passages(NETS, 1)
    assert passages[0].works == ("pmid:201",)
    assert searcher.vectors(passages)[0] @ encoder.embed([passages[0].sentence])[0] > 0.999
