"""A library held in memory, so that a test can state its sentences and needs no Ray and no model."""

import math
import zlib
from dataclasses import replace

import numpy as np
import pytest

from stack.corpus.tables import Article, Work
from stack.index.keywords import words
from stack.index.ranking import Weights, votes, work_scores
from stack.index.results import Library, Passage
from stack.review.reviewer import Reviewer


class Shelf:
    """Stands in for Searcher, with bag-of-words vectors. It ranks by shared words and ignores filters."""

    def __init__(self):
        self.held, self.cited = {}, []
        self.manifest = {"summarizer": None}

    def add(self, *sentences, before="", section="Introduction", **fields):
        """One article. A sentence is its text, or (text, the number of the work that it cites)."""
        id = f"pmid:{9000 + len(self.held)}"
        article = Article(id, **{"title": "A study", "year": 2015, "authors": (f"Writer{id}, A",)} | fields)
        self.held[id] = article
        for place, sentence in enumerate(sentences):
            text, work = (sentence, 100 + len(self.cited)) if isinstance(sentence, str) else sentence
            block = f"{before} {text}".lstrip()
            where = {"section": section, "paragraph": place, "position": 0, "start": len(block) - len(text)}
            self.cited.append(
                Passage(
                    id,
                    article.title,
                    article.year,
                    **where,
                    end=len(block),
                    sentence=text,
                    text=block,
                    works=(f"pmid:{work}",),
                )
            )
        return id

    def review(self, sketch, tag=lambda sentences: [("fact", 1.0)] * len(sentences), **options):
        return Reviewer(self, tag).review(sketch, **options)

    @property
    def library(self):
        return Library(len(self.held), len(self.cited), 2015, 2015)

    def passages(self, text, k, filters):
        return _matching(self.cited, text, lambda passage: passage.text)[:k]

    def work_scores(self, text, passages):
        ranked = [replace(passage, score=-rank / 5) for rank, passage in enumerate(passages)]
        return work_scores(votes(ranked), {}, Weights())

    def first_hand(self, text, k, filters):
        return _matching(self.held.values(), text, lambda a: f"{a.title} {a.abstract}")[:k]

    def citing(self, id, k, filters):
        return [passage for passage in self.cited if id in passage.works][:k]

    def vectors(self, passages):
        vectors = np.zeros((len(passages), 512), np.float32)
        for vector, passage in zip(vectors, passages, strict=True):
            vector[[zlib.crc32(stem.encode()) % 512 for stem in words(passage.sentence)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)

    def works(self, ids):
        return {id: Work(id, title=found[0].sentence) for id in ids if (found := self.citing(id, 1, None))}

    def articles(self, ids):
        return {id: self.held[id] for id in ids if id in self.held}

    def idf(self, word):
        holding = sum(bool(set(words(word)) & set(words(passage.text))) for passage in self.cited)
        return math.log(100 / (10 + holding)) if words(word) else 0.0

    def prefetch(self, texts):
        pass


def _matching(items, query, text_of):
    shared = [(len(set(words(query)) & set(words(text_of(item)))), item) for item in items]
    return [item for count, item in sorted(shared, key=lambda pair: -pair[0]) if count]


@pytest.fixture(scope="session")
def new_shelf():
    return Shelf


@pytest.fixture
def shelf():
    return Shelf()
